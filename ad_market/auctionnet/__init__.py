"""A second market, under the rules of AuctionNet (Su et al. 2024): one day, 48 ticks, 48 advertisers."""
