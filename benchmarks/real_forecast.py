"""Forecasts of a real account's last ten days from the days before, against two averages.

Takes a folder with a daily `sp-targeting.xlsx` and the same account's bid changes in `history.csv`.
"""

import sys
from dataclasses import replace
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import numpy as np
import polars as pl

from ad_account import records
from ad_account.account import assemble
from ad_account.columns import Floats, folded
from ad_account.marketplaces import MARKETPLACES, MICROS
from bidwright.amazon.recognise import recognise
from bidwright.simulation.records import conformed
from controller.front import Controller
from intents.goals import NO_GOALS
from intents.plan import make_plan

US, HELD_OUT_DAYS = MARKETPLACES["US"], 10
NAMES, FIGURES = ["campaign", "ad_group", "text", "match_type"], ("clicks", "spend", "orders")
# A target's own average is often zero, which no count survives. It gets the best of these many days' prior.
PRIOR_DAYS = (0.01, 0.03, 0.1, 0.3, 1, 3, 10)


def bid_changes(path: Path) -> pl.DataFrame:
    facts, match = pl.col("metadata").str.json_path_match, pl.col("matchType").str.to_lowercase()
    changes = pl.read_csv(path, infer_schema=False, null_values="null").filter(facts("$.programType") == "SP")
    return changes.select(
        pl.from_epoch(pl.col("time").cast(pl.Int64), "ms")
        .dt.convert_time_zone(US.time_zone)
        .dt.replace_time_zone(None),
        (pl.col("from", "to").cast(pl.Float64) * MICROS).round().cast(pl.Int64),
        campaign=folded(facts("$.campaignName")),
        ad_group=folded(facts("$.adGroupName")),
        text=folded(pl.coalesce("targetingSecondary", "name")),
        match_type=match.replace(
            {"targeting_expression": "product", "targeting_expression_predefined": "auto"}
        ),
    ).sort("time")


def every_day(rows: pl.DataFrame, changes: pl.DataFrame, cut: date) -> pl.DataFrame:
    """A row for each day and each target seen before the cut, with its bid at noon."""
    rows = rows.with_columns(folded(pl.col(NAMES))).group_by(*NAMES, "day").agg(pl.col(records.METRICS).sum())
    seen = (
        rows.filter(pl.col("day") < cut)
        .group_by(NAMES)
        .agg(cost=pl.col("spend").sum() / pl.col("clicks").sum())
    )
    days = rows.select(pl.date_range(pl.col("day").min(), pl.col("day").max()))
    grid = (
        seen.join(days, how="cross")
        .with_columns(time=pl.col("day").dt.combine(time(12)).cast(changes["time"].dtype))
        .sort("time")
    )
    for side, strategy in [("to", "backward"), ("from", "forward")]:
        grid = grid.join_asof(
            changes.select(*NAMES, "time", side),
            on="time",
            by=NAMES,
            strategy=strategy,
            check_sortedness=False,
        )
    # A bid that never changed is not on record. Any constant serves, so its cost per click stands in.
    bid = (
        pl.coalesce("to", "from", pl.col("cost").fill_nan(None), pl.col("to").median())
        .cast(pl.Int64)
        .clip(US.min_bid)
    )
    return (
        grid.join(rows, on=[*NAMES, "day"], how="left")
        .with_columns(
            pl.col(records.METRICS).fill_null(0),
            bid=bid,
            target_id=pl.struct(NAMES).rank("dense").cast(pl.String),
            campaign_id="campaign",
            ad_group_id=pl.concat_str("campaign", "ad_group"),
        )
        .sort("day", "target_id")
    )


def sheet_of(past: pl.DataFrame, cut: date) -> records.BulkSheet:
    """The bulk sheet that the report implies. Budgets and adjustments are not known."""
    targets = past.group_by("target_id", "campaign_id", "ad_group_id", *NAMES).agg(
        pl.col(records.METRICS).sum(), pl.col("bid").last()
    )
    targets = targets.with_columns(
        **dict.fromkeys(("state", "ad_group_state", "campaign_state"), pl.lit("enabled"))
    )
    return records.BulkSheet(
        start=past["day"][0],
        end=cut - timedelta(1),
        downloaded=datetime.combine(cut, time(), UTC),
        downloaded_on=cut,
        download_errors=(),
        # Clicks there cost up to twice the bid, as with up-and-down bidding.
        campaigns=conformed(
            targets.unique("campaign_id").with_columns(strategy=pl.lit("up_and_down")), records.CAMPAIGNS
        ),
        adjustments=pl.DataFrame(schema=records.ADJUSTMENTS),
        ads=pl.DataFrame(schema=records.ADS),
        targets=conformed(targets, records.TARGETS),
    )


def deviance(seen: Floats, expected: Floats) -> float:
    """Poisson's, which for spend is the quasi-likelihood's."""
    expected = np.maximum(expected, 1e-9)
    return float(2 * (seen * np.log(np.maximum(seen, 1e-9) / expected) - seen + expected).sum())


def compare(folder: Path) -> dict[str, dict[str, float]]:
    report, _ = recognise(folder / "sp-targeting.xlsx").read(US, None, date.max)
    assert isinstance(report, records.DailyReport)
    cut = report.end - timedelta(HELD_OUT_DAYS - 1)
    rows = every_day(report.rows, bid_changes(folder / "history.csv"), cut)
    past, future = (rows.filter(side) for side in (pl.col("day") < cut, pl.col("day") >= cut))
    training = replace(report, end=cut - timedelta(1), rows=conformed(past, records.DAILY_ROWS))
    account = assemble(US, [sheet_of(past, cut), training], pl.DataFrame(schema=records.EXPORTS))
    # The report was downloaded long after the cut, so these days' orders had all arrived.
    account = replace(account, daily=replace(account.daily, lag=np.ones(1)))
    plan = make_plan(account, NO_GOALS, cut)
    controller, days = Controller(plan, "cpu"), past["day"].n_unique()
    outlooks = [controller.outlook(day["bid"].to_numpy(), plan.running) for day in future.partition_by("day")]
    unchanged, table = controller.outlook(account.bids, plan.running), {}
    for name in FIGURES:
        before, seen = (
            each.group_by("target_id").agg(pl.col(name).sum()).sort("target_id")[name].to_numpy()
            / (MICROS if name == "spend" else 1)
            for each in (past, future)
        )
        usual = before.mean() / days
        table[name] = {
            "Bidwright": deviance(seen, sum(getattr(each, name) for each in outlooks)),
            "Bidwright, not told later bids": deviance(seen, HELD_OUT_DAYS * getattr(unchanged, name)),
            "target's average": min(
                deviance(seen, HELD_OUT_DAYS * (before + prior * usual) / (days + prior))
                for prior in PRIOR_DAYS
            ),
            "account's average": deviance(seen, np.full(len(seen), HELD_OUT_DAYS * usual)),
            "total seen": seen.sum(),
            "total forecast": sum(getattr(each, name).sum() for each in outlooks),
        }
    return table


if __name__ == "__main__":
    for figure, row in compare(Path(sys.argv[1])).items():
        print(f"{figure}: " + "; ".join(f"{name} {value:,.0f}" for name, value in row.items()))
