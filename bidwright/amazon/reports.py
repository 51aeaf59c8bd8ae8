"""Advertising reports, classic or Unified, to records."""

from zoneinfo import ZoneInfo

import polars as pl

from ad_account.errors import Refusal
from ad_account.marketplaces import MARKETPLACES, Marketplace, marketplace_named
from ad_account.records import DAILY_ROWS, HOURLY_ROWS, METRICS, DailyReport, HourlyReport
from ad_account.wording import count
from bidwright.amazon import headers
from bidwright.amazon.bulk_sheet import match_type_of, read_metrics, sponsored_products
from bidwright.amazon.spellings import read_hour
from bidwright.amazon.table import Period, Table

_TARGET = ["target_id", "campaign_id", "ad_group_id", "campaign", "ad_group", "match_type", "text"]
# Columns that split one target's day into several rows.
_BREAKDOWNS = ("placement", "advertised", "hour", "retailer")
_DAILY = "Download it again with the time unit set to Daily."


def marketplace_shown(table: Table) -> Marketplace | None:
    """The marketplace, if the report's country or currency leaves only one."""
    named = {marketplace_named(country) for country in table.text("country").drop_nulls().unique()}
    currencies = set(table.plain("currency").drop_nulls().unique())
    possible = named or {market for market in MARKETPLACES.values() if market.currency.lower() in currencies}
    return possible.pop() if len(possible) == 1 and len(currencies) <= 1 else None


def read_report(
    table: Table, market: Marketplace, period: Period | None
) -> tuple[DailyReport | HourlyReport, list[str]]:
    remedy = "Download the report again with it."
    table.require("impressions", "clicks", "spend", "sales", "orders", remedy=remedy)
    by_target = table.has("target_id") or table.has("targeting")
    names = ("campaign", "ad_group", "targeting") if by_target else ("campaign",)
    if not table.has("target_id" if by_target else "campaign_id"):
        table.require(*names, remedy=remedy)
    # A totals row names no target.
    named = ("target_id", "targeting", "ad_group") if by_target else ("hour",)
    table = table.where(pl.any_horizontal(pl.col(field).is_not_null() for field in named if table.has(field)))
    if not len(table):
        raise Refusal("This report has no rows.", "Download it for days on which ads ran.")
    table, notes = _own_rows(table, market)
    table = _with_days(_with_hours(table, market) if table.has("hour") else table, period)
    ids = ("target_id", "ad_group_id") if by_target else ("campaign_id",)
    nameless = table.where(pl.all_horizontal(table.text(field).is_null() for field in ids))
    for field in names:
        nameless.refuse(field, nameless.text(field).is_null(), "{} leaves this row's target unknown.", remedy)

    keyword_match = table.plain("match_type").replace_strict(
        headers.MATCH_TYPES, default=None, return_dtype=pl.String
    )
    rows = pl.DataFrame(
        {
            **{name: table.ids(name, required=False) for name in ("target_id", "campaign_id", "ad_group_id")},
            **{name: table.text(name) for name in ("campaign", "ad_group")},
            "text": table.text("targeting"),
            "day": table.dates("day", within=period),
            "bid": table.amounts("bid", market.currency, required=False).replace(0, None),
            **read_metrics(table, market.currency),
        }
    ).with_columns(match_type=pl.coalesce(keyword_match, match_type_of(pl.col("text"))))
    split = [table.text(field).alias(field) for field in _BREAKDOWNS]
    # When the clocks go back, an hour comes twice.
    moment = pl.col("day").cast(pl.Datetime) + pl.duration(hours=pl.col("hour").cast(pl.Int64).fill_null(12))
    once = moment.dt.replace_time_zone(market.time_zone, ambiguous="null", non_existent="null").is_not_null()
    repeated = rows.with_columns(split).select(
        ~pl.struct(*_TARGET, "day", *_BREAKDOWNS).is_first_distinct() & pl.col("text").ne_missing("*") & once
    )
    table.refuse(
        "day",
        repeated.to_series(),
        "This target already has a row for {}.",
        "Import each download as a file of its own.",
    )

    # Amazon does not say whether a report's bid is that day's or today's. Only one that varies is history.
    if (
        rows["bid"].count()
        and not rows.select((pl.col("bid").drop_nulls().n_unique().over(_TARGET) > 1).any()).item()
    ):
        rows = rows.with_columns(bid=pl.lit(None, pl.Int64))
    start, end = rows.select(start=pl.col("day").min(), end=pl.col("day").max()).row(0)
    facts = {"start": start, "end": end, "attribution_days": headers.attribution_days(table.headers["sales"])}
    if not table.has("hour"):
        return DailyReport(
            **facts, rows=rows.select(DAILY_ROWS.names()).sort("day", *_TARGET, *METRICS)
        ), notes
    rows = rows.with_columns(hour=table.text("hour").cast(pl.Int64)).select(HOURLY_ROWS.names())
    if not by_target:
        rows = rows.with_columns(
            pl.lit(None, pl.String).alias(name) for name in ("ad_group_id", "ad_group", "match_type")
        )
    return HourlyReport(
        **facts, by_target=by_target, rows=rows.sort("day", "hour", *_TARGET, *METRICS)
    ), notes


def _with_hours(table: Table, market: Marketplace) -> Table:
    """Put each row's local hour in `hour` as a number, and its day in `day` if the same cell gives it."""
    text, zone = table.text("hour"), ZoneInfo(market.time_zone)
    read = {cell: found for cell in text.drop_nulls().unique() if (found := read_hour(cell, zone))}
    hours = text.replace_strict({cell: str(hour) for cell, (_, hour) in read.items()}, default=None)
    table.refuse("hour", hours.is_null(), "{} is not the start of an hour.", "Write hours like 13:00.")
    if all(day for day, _ in read.values()):
        days = text.replace_strict({cell: str(day) for cell, (day, _) in read.items()})
        table = table.with_field("day", days, table.headers["hour"])
    elif table.has("start") and not table.has("day"):
        table = table.with_field("day", table.text("start"), table.headers["start"])
    return table.with_field("hour", hours, table.headers["hour"])


def _own_rows(table: Table, market: Marketplace) -> tuple[Table, list[str]]:
    """Leave out other ad products and marketplaces, which a Unified report can mix in."""
    ours = sponsored_products(table)
    if not len(ours):
        raise Refusal(
            "This report has no Sponsored Products rows.", "Download the Sponsored Products targeting report."
        )
    countries = ours.text("country")
    abroad = [
        name for name in countries.drop_nulls().unique() if marketplace_named(name) not in (None, market)
    ]
    for field, foreign in [
        ("currency", ours.plain("currency") != market.currency.lower()),
        ("country", countries.is_in(abroad)),
    ]:
        if foreign.fill_null(False).all():
            cause = (
                f"{{}} does not belong to this account, which is on Amazon "
                f"{market.code} in {market.currency}."
            )
            ours.refuse(field, foreign.head(1), cause, "Use --account to keep a second account.")
    local = (ours.plain("currency") == market.currency.lower()).fill_null(True) & ~countries.is_in(
        abroad
    ).fill_null(False)
    ours = ours.where(local)
    advertisers = ours.ids("advertiser", required=False)
    if advertisers.drop_nulls().n_unique() > 1:
        raise Refusal(
            "This report mixes several advertiser accounts.", "Download it for one account at a time."
        )
    left_out = len(table) - len(ours)
    return ours, [
        f"Left out {count(left_out, 'row')} of other ad products or marketplaces."
    ] if left_out else []


def _with_days(table: Table, period: Period | None) -> Table:
    """Put each row's one day in `day`, however the report states it."""
    if table.has("day"):
        return table
    if table.has("day_of_month", "month", "year"):
        day = pl.concat_str(pl.col("year", "month", "day_of_month").str.strip_suffix(".0"), separator="-")
        header = "Year, Month, Day of Month"
    elif table.has("date_range"):
        ends = pl.col("date_range").str.replace(r"\s+(-|–|to)\s+", "\n").str.split("\n")
        spans = table.cells.select(ends.list.first() != ends.list.last()).to_series()
        table.refuse("date_range", spans, "{} is a total over several days.", _DAILY)
        day, header = ends.list.first(), table.headers["date_range"]
    elif table.has("start", "end"):
        spans = table.dates("start", within=period) != table.dates("end", within=period)
        table.refuse("end", spans, "This row is a total over several days.", _DAILY)
        day, header = pl.col("start"), table.headers["start"]
    elif period and period[0] == period[1]:
        day, header = pl.lit(period[0].isoformat()), "--period"
    else:
        raise Refusal("This targeting report has no Date column.", _DAILY)
    return table.with_field("day", day, header)
