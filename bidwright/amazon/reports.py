"""Advertising reports to records."""

import polars as pl

from ad_account import records
from ad_account.joining import IDENTITY
from ad_account.marketplaces import Marketplace
from ad_account.records import DAILY_ROWS, HOURLY_ROWS, METRICS, Breakdown, DailyReport, HourlyReport
from ad_account.wording import listing
from bidwright.amazon import headers
from bidwright.amazon.report_rows import (
    AGAIN_WITH_IT,
    days_of_rows,
    own_rows,
    report_rows,
    with_hours,
    without_totals,
)
from bidwright.amazon.table import Period, Table

# Columns that split one target's day into several rows.
_SPLITS = ("placement", "advertised_sku", "advertised_asin", "hour", "retailer")
_NAMES = ("campaign", "campaign_id", "campaign_info", "ad_group", "targeting", "target_id")
_DETAILS = ("search_term", "placement", "advertised_sku", "advertised_asin")


def kind_of_report(table: Table) -> str:
    """A Unified report may have the columns of several kinds. It is read as the finest of them."""
    kinds: list[tuple[type[records.Record], tuple[str, ...]]] = [
        (records.SearchTermReport, ("search_term",)),
        (HourlyReport, ("hour",)),
        (DailyReport, ("targeting", "target_id")),
        (records.PlacementReport, ("placement",)),
        (records.ProductReport, ("advertised_sku", "advertised_asin")),
    ]
    return next((kind for kind, fields in kinds if any(map(table.has, fields))), records.CampaignReport).kind


def read_report(
    table: Table, market: Marketplace, period: Period | None
) -> tuple[DailyReport | HourlyReport | Breakdown, list[str]]:
    kind = kind_of_report(table)
    table.require("clicks", "spend", "sales", "orders", remedy=AGAIN_WITH_IT)
    if not any(map(table.has, ("campaign_id", "campaign_info", "target_id"))):
        table.require("campaign", remedy=AGAIN_WITH_IT)
    table, notes = own_rows(without_totals(table, *_NAMES, *_DETAILS), market)
    table = with_hours(table, market) if kind == HourlyReport.kind else table
    detail = _detail(table, kind, notes)
    rows = report_rows(table, market.currency, days_of_rows(table, period), detail)
    nameless = rows.select(
        pl.all_horizontal(pl.col("campaign", "campaign_id", "target_id").is_null())
    ).to_series()
    table.refuse(
        "campaign",
        nameless & (kind in records.BREAKDOWNS),
        "{} leaves this row's campaign unknown.",
        AGAIN_WITH_IT,
    )
    start, end = rows.select(pl.col("start").min(), pl.col("end").max()).row(0)
    facts = {"start": start, "end": end, "attribution_days": headers.attribution_days(table.headers["sales"])}
    if kind == HourlyReport.kind:
        by_target = table.has("target_id") or table.has("targeting")
        rows = _by_day(table, rows, market, by_target).with_columns(hour=table.text("hour").cast(pl.Int64))
        if not by_target:
            rows = rows.with_columns(
                pl.lit(None, pl.String).alias(name) for name in ("ad_group_id", "ad_group")
            )
        rows = rows.select(HOURLY_ROWS.names()).sort("day", "hour", *IDENTITY, *METRICS)
        return HourlyReport(**facts, by_target=by_target, rows=rows), notes
    if kind == DailyReport.kind:
        if rows["start"].equals(rows["end"]):
            rows = _by_day(table, rows, market, True).select(DAILY_ROWS.names())
            order = ["day", *IDENTITY[:5], "match_type", "text", *METRICS]
            return DailyReport(**facts, rows=rows.sort(order)), notes
        kind = records.TargetingSummary.kind
        notes.append(
            "Its rows are totals over several days, which a bulk sheet gives too, so no bid rests on it. "
            "To sharpen forecasts, download it with the time unit set to Daily."
        )
    return records.BREAKDOWNS[kind](**facts, rows=rows.sort(pl.all())), notes


def _detail(table: Table, kind: str, notes: list[str]) -> pl.Series | None:
    match kind:
        case records.SearchTermReport.kind:
            return table.text("search_term")
        case records.ProductReport.kind:
            return table.text("advertised_sku").fill_null(table.text("advertised_asin"))
        case records.PlacementReport.kind:
            known = table.plain("placement").replace_strict(
                headers.PLACEMENTS, default=None, return_dtype=pl.String
            )
            if (
                others := table.text("placement")
                .filter(known.is_null())
                .drop_nulls()
                .unique()
                .sort()
                .to_list()
            ):
                named = listing(f"“{name}”" for name in others)
                notes.append(f"Rows for {named} count in the totals, but toward no placement adjustment.")
            return known
    return None


def _by_day(table: Table, rows: pl.DataFrame, market: Marketplace, by_target: bool) -> pl.DataFrame:
    """Check that each row names its target and is the only one for its time, and add its `day` and `bid`."""
    table.require("impressions", remedy=AGAIN_WITH_IT)
    table.refuse("end", rows["start"] != rows["end"], "This row is a total over several days.", AGAIN_WITH_IT)
    if by_target and not table.has("target_id"):
        table.require("campaign", "ad_group", "targeting", remedy=AGAIN_WITH_IT)
    ids = ("target_id", "ad_group_id") if by_target else ("campaign_id",)
    nameless = table.where(pl.all_horizontal(table.text(field).is_null() for field in ids))
    for field in ("campaign", "ad_group", "targeting") if by_target else ("campaign",):
        cause = "{} leaves this row's target unknown."
        nameless.refuse(field, nameless.text(field).is_null(), cause, AGAIN_WITH_IT)

    rows = rows.with_columns(
        day="start", bid=table.amounts("bid", market.currency, required=False).replace(0, None)
    )
    # When the clocks go back, an hour comes twice.
    moment = pl.col("day").cast(pl.Datetime) + pl.duration(hours=pl.col("hour").cast(pl.Int64).fill_null(12))
    once = moment.dt.replace_time_zone(market.time_zone, ambiguous="null", non_existent="null").is_not_null()
    repeated = rows.with_columns(table.text(field).alias(field) for field in _SPLITS).select(
        ~pl.struct(*IDENTITY, "day", *_SPLITS).is_first_distinct() & pl.col("text").ne_missing("*") & once
    )
    remedy = "Import each download as a file of its own."
    table.refuse("day", repeated.to_series(), "This target already has a row for this time.", remedy)
    # Amazon does not say whether a report's bid is that day's or today's. Only one that varies is history.
    varies = (pl.col("bid").drop_nulls().n_unique().over(IDENTITY) > 1).any()
    return rows.with_columns(bid=pl.when(varies).then("bid")) if rows["bid"].count() else rows
