"""A run in the course of a day: what hourly rows say has been spent, and how much of the day is to come."""

from dataclasses import dataclass
from datetime import datetime, time, timedelta

import numpy as np
import polars as pl

from ad_account.columns import Mask, divide
from ad_account.marketplaces import MICROS
from intents.plan import Plan

_DAYS_FOR_PROFILE = 14
# An even spread over the hours counts as this many days' evidence.
_EVEN_DAYS = 0.5


@dataclass(frozen=True)
class DaySoFar:
    """`gone` and `next_hour` are shares of a usual day's spend, which is not spread evenly over its hours."""

    hour: int
    spent: float
    gone: float
    next_hour: float


def hour_now(plan: Plan) -> int:
    """How many of today's hours are reported."""
    through = plan.account.hourly.through
    return through.hour if through and through.date() == plan.today else 0


def earlier_hours(plan: Plan) -> tuple[pl.DataFrame, int]:
    """Hourly rows of whole stretches of 24 hours before today, and how many stretches those are."""
    rows, through = plan.account.hourly.rows, plan.account.hourly.through
    if through is None or rows.is_empty():
        return rows, 0
    start = pl.col("day").cast(pl.Datetime) + pl.duration(hours=pl.col("hour"))
    end = min(through, datetime.combine(plan.today, time()))
    days = min(max((end - rows.select(start.min()).item()).days, 0), _DAYS_FOR_PROFILE)
    return rows.filter(start.is_between(end - timedelta(days), end, closed="left")), days


def day_so_far(plan: Plan, targets: Mask) -> DaySoFar | None:
    if not (hour := hour_now(plan)):
        return None
    earlier, days = earlier_hours(plan)
    usual = _spend_by_hour(plan, earlier, targets)
    shares = (days * divide(usual, usual.sum(keepdims=True), 1 / 24) + _EVEN_DAYS / 24) / (days + _EVEN_DAYS)
    spent = _spend_by_hour(plan, plan.account.hourly.rows.filter(day=plan.today), targets).sum()
    return DaySoFar(hour, float(spent), float(shares[:hour].sum()), float(shares[hour]))


def shown_last_hour(plan: Plan) -> Mask:
    """Targets that had an impression in today's latest hour, or whose campaign had."""
    last = plan.account.hourly.rows.filter(pl.col("impressions") > 0, day=plan.today, hour=hour_now(plan) - 1)
    shown = plan.account.among("campaign_id", last.filter(pl.col("row").is_null())["campaign_id"]).copy()
    shown[last["row"].drop_nulls().to_numpy()] = True
    return shown


def _spend_by_hour(plan: Plan, rows: pl.DataFrame, targets: Mask) -> np.typing.NDArray[np.float64]:
    """A campaign's row counts by the scope's share of that campaign's spend."""
    own = plan.account.targets.select("campaign_id", inside=targets, spend=plan.history.total("spend") + 1e-9)
    shares = own.group_by("campaign_id").agg(share=pl.col("spend").dot("inside") / pl.col("spend").sum())
    share = pl.coalesce(
        pl.lit(pl.Series(targets)).gather("row").cast(pl.Float64), "share", float(targets.all())
    )
    counted = rows.join(shares, on="campaign_id", how="left").select(
        "hour", spend=share * pl.col("spend") / MICROS
    )
    return np.bincount(counted["hour"].to_numpy(), counted["spend"].to_numpy(), 24).astype(np.float64)
