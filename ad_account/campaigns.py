"""Each campaign's placement adjustments and budget, and the days from which they were in force."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ad_account.columns import Floats, Integers, Mask, aligned, ordinals
from ad_account.records import BulkSheet
from ad_account.sheet_rows import PLACEMENTS

# Clicks by placement, as pseudo-counts for a campaign whose sheet shows few or none.
USUAL_CLICKS = {"top": 4.0, "rest": 3.5, "product_page": 2.5}
# What up-and-down bidding usually does to the bid. At most it doubles it.
_USUAL_DYNAMIC_RAISE = 1.3


def with_uplifts(campaigns: pl.DataFrame, adjustments: pl.DataFrame) -> pl.DataFrame:
    """Add each campaign's usual and highest ratio of effective bid to bid."""

    def of(placement: str, column: str) -> pl.Expr:
        return pl.col(column).filter(pl.col("placement") == placement).max().fill_null(0)

    factor = {name: 1 + of(name, "percent") / 100 for name in (*PLACEMENTS, "business", "audience")}
    clicks = {name: of(name, "clicks") + usual for name, usual in USUAL_CLICKS.items()}
    boosts = adjustments.group_by("campaign_id").agg(
        usual=pl.sum_horizontal(factor[name] * clicks[name] for name in clicks)
        / pl.sum_horizontal(clicks.values()),
        most=pl.max_horizontal(factor[name] for name in clicks) * factor["business"] * factor["audience"],
    )
    dynamic = pl.col("strategy").is_in(["up_and_down", "rule_based"]).fill_null(False)
    return campaigns.join(boosts, on="campaign_id", how="left", maintain_order="left").select(
        *campaigns.columns,
        uplift=pl.col("usual").fill_null(1) * pl.when(dynamic).then(_USUAL_DYNAMIC_RAISE).otherwise(1.0),
        max_uplift=pl.col("most").fill_null(1) * pl.when(dynamic).then(2.0).otherwise(1.0),
    )


def by_placement(
    campaigns: pl.DataFrame, rows: pl.DataFrame, value: pl.Expr, key: str = "placement"
) -> Floats:
    """(campaign, placement) values, each aggregated over its rows. NaN where there are none."""
    sums = rows.group_by("campaign_id").agg(
        pl.when((pl.col(key) == name).any())
        .then(value.filter(pl.col(key) == name).sum())
        .cast(pl.Float64)
        .alias(name)
        for name in PLACEMENTS
    )
    return aligned(campaigns, sums, on="campaign_id").select(PLACEMENTS).to_numpy()


@dataclass(frozen=True)
class Campaigns:
    """`table` has a row for each campaign with targets, and `of_target` is each target's place in it.

    Attributes:
        adjustments: every campaign's newest, as `ADJUSTMENTS`.
        seen_on: (sheet,) the ordinal from which each sheet is known to hold.
        factors: (sheet, campaign, placement) one plus the adjustment that each sheet shows.
        since: (sheet, campaign) the ordinal from which they held: our export's day, or else midway
            between two sheets, in which case `undated` is set.
        settled: (campaign,) the ordinal by which its adjustments or budget last changed, or 0.
        shares: (campaign, placement) of its clicks.
    """

    table: pl.DataFrame
    of_target: Integers
    adjustments: pl.DataFrame
    seen_on: list[int]
    factors: Floats
    since: Integers
    undated: Mask
    settled: Integers
    shares: Floats

    def __len__(self) -> int:
        return len(self.table)

    def sum(self, values: Floats | Mask) -> Floats:
        """Add up each campaign's targets."""
        return np.asarray(np.bincount(self.of_target, values, len(self)), np.float64)

    def places(self, campaign_ids: pl.Series) -> pl.Series:
        """Each id's place in `table`, or null."""
        return aligned(campaign_ids.to_frame("campaign_id"), self.table.with_row_index(), on="campaign_id")[
            "index"
        ]

    def mean_factors(self, campaign: Integers, first: Integers, stop: Integers) -> Floats:
        """(row, placement) the mean factors of each row's campaign from one ordinal up to another."""
        edges = np.clip(self.since[:, campaign], first, stop)
        days = np.diff(edges, axis=0, append=stop[None])
        return np.asarray((days[..., None] * self.factors[:, campaign]).sum(axis=0) / (stop - first)[:, None])

    def worth_then(self, day: int) -> Floats:
        """(campaign,) what a bid counted for on `day`, over what it counts for under today's adjustments."""
        sheet, campaign = (self.since <= day).sum(axis=0) - 1, np.arange(len(self))
        later = min(max(bisect_right(self.seen_on, day), 1), len(self.seen_on) - 1)
        # As with a bid, a change of unknown date counts half on every day on which it might have been made.
        unsure = self.undated[later] & (self.seen_on[later - 1] <= day < self.seen_on[later])
        midway = np.sqrt(self.factors[later - 1] * self.factors[later])
        then = np.where(unsure[:, None], midway, self.factors[sheet, campaign])
        return np.asarray(np.exp((self.shares * np.log(then / self.factors[-1])).sum(axis=1)))


def trace_campaigns(sheets: Sequence[BulkSheet], targets: pl.DataFrame, exports: pl.DataFrame) -> Campaigns:
    columns = ["campaign_id", *sheets[0].campaigns.drop("campaign_id", "clicks", "spend").columns]
    table = targets.select(columns).unique("campaign_id").sort("campaign_id")
    listed = pl.concat(sheet.adjustments.with_columns(sheet=number) for number, sheet in enumerate(sheets))
    adjustments = listed.filter(pl.col("sheet") == pl.col("sheet").max().over("campaign_id")).drop("sheet")
    # Sheets that 0.2 stored are read as it read them, at today's adjustments, so that its runs replay.
    traced = [sheet for sheet in sheets[:-1] if sheet.placements is not None] + [sheets[-1]]

    percent = pl.col("percent").fill_null(0)
    factors = np.stack([1 + by_placement(table, sheet.adjustments, percent) / 100 for sheet in traced])
    budgets = np.stack(
        [
            aligned(table, sheet.campaigns, on="campaign_id")["daily_budget"].cast(pl.Float64).to_numpy()
            for sheet in traced
        ]
    )
    factors[-1] = np.nan_to_num(1 + by_placement(table, adjustments, percent) / 100, nan=1)
    since, undated = np.zeros(factors.shape[:2], np.int64), np.zeros(factors.shape[:2], np.bool_)
    settled = np.zeros(len(table), np.int64)
    sent = exports.filter(entity="placement").with_columns(
        campaign_id=pl.col("id").str.split("/").list.first()
    )
    for later in reversed(range(1, len(traced))):
        earlier = later - 1
        factors[earlier] = np.where(np.isnan(factors[earlier]), factors[later], factors[earlier])
        first, last = sorted(traced[index].seen_on.toordinal() for index in (earlier, later))
        between = sent.filter(
            pl.col("after_import").is_between(traced[earlier].sequence, traced[later].sequence - 1)
        )
        exported = ordinals(
            aligned(table, between.unique("campaign_id", keep="last"), on="campaign_id")["day"]
        )
        ours, moved = exported >= first - 1, (factors[earlier] != factors[later]).any(axis=1)
        since[later], undated[later] = (
            np.where(ours, np.clip(exported, first, last), (first + last) // 2),
            moved & ~ours,
        )
        changed = moved | (np.abs(budgets[earlier] - budgets[later]) > 0)
        settled = np.maximum(settled, np.where(changed, np.where(moved, since[later], first), 0))
    clicks = np.nan_to_num(by_placement(table, adjustments, pl.col("clicks"))) + list(USUAL_CLICKS.values())
    of_target = aligned(targets, table.with_row_index(), on="campaign_id")["index"].cast(pl.Int64).to_numpy()
    return Campaigns(
        table,
        of_target,
        adjustments,
        [sheet.seen_on.toordinal() for sheet in traced],
        factors,
        since,
        undated,
        settled,
        clicks / clicks.sum(axis=1, keepdims=True),
    )
