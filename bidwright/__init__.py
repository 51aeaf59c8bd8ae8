"""Bidwright sets Amazon Sponsored Products bids from stated goals."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ad_account.errors import Refusal
    from bidwright.api import Bidwright
    from bidwright.auctionnet import AuctionNetBidder
    from intents.goals import GoalSet

__all__ = ["AuctionNetBidder", "Bidwright", "GoalSet", "Refusal"]
__version__ = "0.3.0"

# Loaded on first use, so that the command line starts at once.
_HOMES = {
    "AuctionNetBidder": "bidwright.auctionnet",
    "Bidwright": "bidwright.api",
    "GoalSet": "intents.goals",
    "Refusal": "ad_account.errors",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'bidwright' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
