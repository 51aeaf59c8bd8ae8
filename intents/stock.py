"""How far a stock guard lowers each bid."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ad_account.account import Account
from ad_account.columns import Floats, Mask, aligned
from ad_account.products import AD_WEIGHT
from intents.goals import StockGuard
from intents.reach import Reach

# A token presence is kept, so that the bid can be told from one parked by hand.
_SHARE_KEPT_AT_NO_STOCK = 0.3


@dataclass(frozen=True)
class Scarcity:
    """`kept` is the share of its unguarded bid that a `low` target may keep."""

    low: Mask
    kept: Floats
    unknown: Mask


def scarcity(guard: StockGuard, reach: Reach, account: Account) -> Scarcity:
    """One low product stops its ad group's raises. It cuts the bids by its share of the group's clicks."""
    stock = pl.col("stock").clip(lower_bound=0)
    levels: list[pl.Expr] = [pl.when(stock == 0).then(0.0)]
    if guard.min_units:
        levels.append(stock / guard.min_units)
    if guard.days_cover:
        levels.append(pl.when(stock > 0).then(stock / pl.col("units_per_day") / guard.days_cover))
    level = pl.when("guarded").then(pl.min_horizontal(levels).clip(upper_bound=1))
    by_group = (
        account.ads.with_columns(guarded=reach.ads)
        .filter("shown")
        .group_by("ad_group_id")
        .agg(lowest=level.min(), mean=(level.fill_null(1) * AD_WEIGHT).sum() / AD_WEIGHT.sum())
    )
    groups = aligned(account.targets, by_group, on="ad_group_id")
    lowest, mean = groups["lowest"].to_numpy(), groups["mean"].fill_null(1).to_numpy()
    return Scarcity(
        low=reach.targets & (lowest < 1),
        kept=_SHARE_KEPT_AT_NO_STOCK + (1 - _SHARE_KEPT_AT_NO_STOCK) * mean,
        unknown=reach.targets & np.isnan(lowest),
    )
