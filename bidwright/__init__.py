"""Bidwright sets Amazon Sponsored Products bids from stated goals."""

lazy from ad_account.errors import Refusal
lazy from bidwright.api import Bidwright
lazy from bidwright.auctionnet import AuctionNetBidder
lazy from intents.goals import GoalSet

__all__ = ["AuctionNetBidder", "Bidwright", "GoalSet", "Refusal"]
__version__ = "0.3.0"
