"""Closed-loop trials: Bidwright and other bidders in the markets of `ad_market`."""
