"""Simulated sponsored search, and bidders to compare in it. It needs only torch."""
