"""Daily report rows joined to the targets of the bulk sheets."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from ad_account.columns import Floats, Mask
from ad_account.joining import Directory
from ad_account.lag import learn_lag
from ad_account.records import HOURLY_ROWS, METRICS, DailyReport, HourlyReport

_RESTATES = (pl.col("sequence") > pl.col("sequence_right")) & (pl.col("orders") > pl.col("orders_right"))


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
    rows, campaigns = latest(reports, directory, ["day"])

    # Clicks in a sheet but never a row: the report knows this target by another name.
    reported = places["row"].is_in(rows["row"].drop_nulls().unique().implode())
    joined = reported | (targets["clicks"] == 0)
    coverage = tuple(
        Coverage(
            report.start,
            report.end,
            (targets["campaign_id"].is_in(listed.implode()) & joined).to_numpy(),
        )
        for report, listed in zip(reports, campaigns, strict=True)
    )
    windows = [report.attribution_days for report in reports if report.attribution_days]
    return Daily(
        rows=rows.filter(pl.col("row").is_not_null()).select("row", "day", "bid", *METRICS),
        strays=rows.filter(pl.col("row").is_null()).select("campaign_id", "day", *METRICS),
        coverage=coverage,
        lag=learn_lag(reports, windows[-1] if windows else usual_window),
    )


def latest(
    reports: Sequence[DailyReport | HourlyReport], directory: Directory, by: Sequence[str]
) -> tuple[pl.DataFrame, list[pl.Series]]:
    """The newest figure for each target and value of `by`, and the campaigns that each report lists.

    A report carries no download time. The last of `reports`, which ends last, is taken as the newest, unless
    one imported after it shows more orders, as a fresh download of earlier days would. They are totalled
    one at a time, since daily syncs store each day twenty times over.
    """
    stated = [(report.rows, report.sequence) for report in reversed(reports)]
    newest_first = (
        directory.totals(rows, by).with_columns(sequence=sequence)
        for rows, sequence in stated or [(pl.DataFrame(schema=HOURLY_ROWS), 0)]
    )
    key, newest, restated = ["row", "stray", *by], next(newest_first), []
    campaigns = [newest["campaign_id"].unique()] if reports else []
    for older in newest_first:
        campaigns.insert(0, older["campaign_id"].unique())
        known = newest.select(*key, "sequence", "orders").filter(
            pl.col("day").is_in(older["day"].unique().implode())
        )
        both = older.join(known, on=key, how="left", nulls_equal=True)
        restated.append(both.filter(_RESTATES).select(newest.columns))
        newest = pl.concat([newest, both.filter(pl.col("sequence_right").is_null()).select(newest.columns)])
    if any(map(len, restated)):
        newest = pl.concat([*restated, newest]).unique(key, keep="first")
    return newest, campaigns
