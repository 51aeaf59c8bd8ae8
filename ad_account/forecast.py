"""What bids are expected to bring, as plain data that any layer may read."""

from dataclasses import dataclass

import numpy as np

from ad_account.columns import Floats, Mask

HORIZON_DAYS = 7


@dataclass(frozen=True)
class Outlook:
    """Each target's expected results per day, in currency units."""

    clicks: Floats
    spend: Floats
    orders: Floats
    sales: Floats

    def replaced(self, targets: Mask, other: Outlook) -> Outlook:
        """This outlook, with `other`'s figures for some targets."""
        return Outlook(
            **{name: np.where(targets, vars(other)[name], own) for name, own in vars(self).items()}
        )


@dataclass(frozen=True)
class Range:
    """An expected value, inside an 80% range."""

    low: float
    mid: float
    high: float


@dataclass(frozen=True)
class Forecast:
    """The account's mean per day over the next seven days."""

    spend: Range
    sales: Range
    clicks: float
    orders: float
