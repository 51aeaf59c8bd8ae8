"""Daily report rows joined to the targets of the bulk sheets."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from ad_account.columns import Floats, Mask
from ad_account.joining import Directory
from ad_account.lag import learn_lag
from ad_account.records import DAILY_ROWS, METRICS, DailyReport


@dataclass(frozen=True)
class Coverage:
    """The days and targets for which a report's missing row means no traffic."""

    start: date
    end: date
    targets: Mask


@dataclass(frozen=True)
class Daily:
    """`rows` has one row per target and day, with `row` its place among the account's targets.

    `strays` has the rows of targets that no sheet lists, with their `campaign_id` where it is known.
    `lag` is the share of a day's orders reported 0, 1, ... days later, up to all of them.
    """

    rows: pl.DataFrame
    strays: pl.DataFrame
    coverage: tuple[Coverage, ...]
    lag: Floats


def join_reports(reports: Sequence[DailyReport], directory: Directory, usual_window: int) -> Daily:
    reports, targets = sorted(reports, key=lambda report: (report.end, report.sequence)), directory.targets
    places = targets.select("target_id").with_row_index("row")
    revisions = [
        directory.totals(report.rows, ["day"]).with_columns(rank=rank, sequence=report.sequence)
        for rank, report in enumerate(reports)
    ]
    empty = directory.totals(pl.DataFrame(schema=DAILY_ROWS), ["day"]).with_columns(rank=0, sequence=0)
    rows = pl.concat([empty, *revisions])
    if len(reports) > 1:
        rows = latest(rows, ["day"])

    # Clicks in a sheet but never a row: the report knows this target by another name.
    reported = places["row"].is_in(rows["row"].drop_nulls().unique().implode())
    joined = reported | (targets["clicks"] == 0)
    coverage = tuple(
        Coverage(
            report.start,
            report.end,
            (targets["campaign_id"].is_in(found["campaign_id"].unique().implode()) & joined).to_numpy(),
        )
        for report, found in zip(reports, revisions, strict=True)
    )
    windows = [report.attribution_days for report in reports if report.attribution_days]
    return Daily(
        rows=rows.filter(pl.col("row").is_not_null()).select("row", "day", "bid", *METRICS),
        strays=rows.filter(pl.col("row").is_null()).select("campaign_id", "day", *METRICS),
        coverage=coverage,
        lag=learn_lag(reports, windows[-1] if windows else usual_window),
    )


def latest(revisions: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
    """Keep the newest figure for each target and value of `by`.

    A report carries no download time. The one that ends last is taken as the newest, unless one
    imported after it shows more orders, as a fresh download of earlier days would.
    """
    key = ["row", "stray", *by]
    ranked = revisions.sort("rank")
    restates = (pl.col("sequence") > pl.col("sequence").last().over(key)) & (
        pl.col("orders") > pl.col("orders").last().over(key)
    )
    return ranked.sort(restates, "rank").unique(key, keep="last")
