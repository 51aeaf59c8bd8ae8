"""Daily report rows joined to the targets of the bulk sheets."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

import polars as pl

from ad_account.columns import Floats, Mask, folded
from ad_account.lag import learn_lag
from ad_account.records import DAILY_ROWS, METRICS, BulkSheet, DailyReport

_NAMES = ["campaign", "ad_group", "text", "match_type"]
_IDENTITY = ["target_id", "campaign_id", "ad_group_id", *_NAMES]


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


def join_reports(reports: Sequence[DailyReport], sheets: Sequence[BulkSheet], targets: pl.DataFrame) -> Daily:
    reports = sorted(reports, key=lambda report: (report.end, report.sequence))
    names = _names(sheets if reports else sheets[:1])
    places = targets.select("target_id").with_row_index("row")
    revisions = [
        _identify(report.rows, names, places).with_columns(rank=rank, sequence=report.sequence)
        for rank, report in enumerate(reports)
    ]
    empty = _identify(pl.DataFrame(schema=DAILY_ROWS), names.clear(), places).with_columns(rank=0, sequence=0)
    rows = pl.concat([empty, *revisions])
    if len(reports) > 1:
        rows = _latest(rows)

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
        lag=learn_lag(reports, windows[-1] if windows else 7),
    )


def _names(sheets: Sequence[BulkSheet]) -> pl.DataFrame:
    """Every name each target has gone by, so that a rename does not orphan older reports."""
    listed = pl.concat(
        sheet.targets.join(sheet.campaigns.select("campaign_id", "campaign"), on="campaign_id").select(
            *_IDENTITY, "resolved_text", "impressions"
        )
        for sheet in sheets
    )
    resolved = listed.filter(pl.col("resolved_text").is_not_null()).with_columns(text="resolved_text")
    return pl.concat([resolved, listed]).sort("impressions", "target_id").select(_IDENTITY)


def _identify(rows: pl.DataFrame, names: pl.DataFrame, places: pl.DataFrame) -> pl.DataFrame:
    """Give report rows their target's `row` and campaign, by id where there is one, else by names."""
    distinct = rows.select(_IDENTITY).unique(maintain_order=True)
    names = names if len(distinct) else names.clear()
    names, keys = (frame.with_columns(folded(pl.col(_NAMES))) for frame in (names, distinct))

    def look_up(column: str, by: list[str]) -> pl.Series:
        known = names.unique(by, keep="last").select(*by, found=column)
        return keys.join(known, on=by, how="left", maintain_order="left")["found"]

    found = keys.select(
        target_id=pl.coalesce(
            look_up("target_id", ["target_id"]),
            look_up("target_id", ["ad_group_id", "text", "match_type"]),
            look_up("target_id", _NAMES),
        ),
        campaign=pl.coalesce("campaign_id", look_up("campaign_id", ["campaign"])),
        name=pl.coalesce("target_id", pl.concat_str(_NAMES, separator="\n", ignore_nulls=True)),
    )
    owners = names.unique("target_id").select("target_id", owner="campaign_id")
    found = found.join(places, on="target_id", how="left", maintain_order="left").join(
        owners, on="target_id", how="left", maintain_order="left"
    )
    distinct = distinct.hstack(
        found.select(
            "row", owner=pl.coalesce("owner", "campaign"), stray=pl.when(pl.col("row").is_null()).then("name")
        )
    )
    return (
        rows.join(distinct, on=_IDENTITY, nulls_equal=True)
        .group_by("row", "stray", "day")
        .agg(
            pl.col("bid").max(),
            pl.col(*(name for name in METRICS if name != "units")).sum(),
            units=pl.coalesce("units", "orders").sum(),
            campaign_id=pl.col("owner").first(),
        )
    )


def _latest(revisions: pl.DataFrame) -> pl.DataFrame:
    """Keep the newest figure for each target and day.

    A report carries no download time. The one that ends last is taken as the newest, unless one
    imported after it shows more orders, as a fresh download of earlier days would.
    """
    key = ["row", "stray", "day"]
    ranked = revisions.sort("rank")
    restates = (pl.col("sequence") > pl.col("sequence").last().over(key)) & (
        pl.col("orders") > pl.col("orders").last().over(key)
    )
    return ranked.sort(restates, "rank").unique(key, keep="last")
