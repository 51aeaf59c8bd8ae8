"""What all advertising reports share, classic or Unified: whose rows they are, their days and metrics."""

from zoneinfo import ZoneInfo

import polars as pl

from ad_account.errors import Refusal
from ad_account.marketplaces import MARKETPLACES, Marketplace, marketplace_named
from ad_account.records import REPORT_ROWS
from ad_account.wording import count
from bidwright.amazon import headers
from bidwright.amazon.spellings import read_hour, read_number
from bidwright.amazon.table import Period, Table

AGAIN_WITH_IT = "Download the report again with it."
_TOTAL = r"(?i)^(grand )?totals?:?$|^(gesamt|summe|合計|总计|合计)$"


def sponsored_products(table: Table) -> Table:
    """The rows that belong to Sponsored Products, or name no ad product."""
    product = table.plain("ad_product")
    return table.where(product.is_null() | product.is_in(headers.SPONSORED_PRODUCTS))


def marketplace_shown(table: Table) -> Marketplace | None:
    """The marketplace, if the report's country or currency leaves only one."""
    named = {marketplace_named(country) for country in table.plain("country").drop_nulls().unique()} - {None}
    currencies = set(table.plain("currency").drop_nulls().unique())
    amounts = [read_number(cell) for cell in table.text("total_sales").drop_nulls().head(1)]
    possible = named or {
        market
        for market in MARKETPLACES.values()
        if market.currency.lower() in currencies
        or any(each.sign and each.fits(market.currency) for each in amounts)
    }
    return possible.pop() if len(possible) == 1 and len(currencies) <= 1 else None


def without_totals(table: Table, *names: str) -> Table:
    """Leave out rows that name nothing in the fields `names`, or only say “Total”."""
    cells = [pl.col(field) for field in names if table.has(field)]
    filled = pl.sum_horizontal(cell.is_not_null() for cell in cells)
    is_total = pl.any_horizontal(cell.str.contains(_TOTAL) for cell in cells).fill_null(False)
    table = table.where(filled > is_total)
    if not len(table):
        raise Refusal("This report has no rows.", "Download it for days that have figures.")
    return table


def own_rows(table: Table, market: Marketplace) -> tuple[Table, list[str]]:
    """Leave out other ad products and marketplaces, which a Unified report can mix in."""
    ours = sponsored_products(table)
    if not len(ours):
        raise Refusal("This report has no Sponsored Products rows.", "Download a Sponsored Products report.")
    ours = local_rows(ours, market)
    if ours.ids("advertiser", required=False).drop_nulls().n_unique() > 1:
        raise Refusal(
            "This report mixes several advertiser accounts.", "Download it for one account at a time."
        )
    left_out = len(table) - len(ours)
    return ours, [f"Left out {count(left_out, 'row')} of other ad products or marketplaces."] * bool(left_out)


def local_rows(table: Table, market: Marketplace) -> Table:
    countries = table.plain("country")
    abroad = [
        name for name in countries.drop_nulls().unique() if marketplace_named(name) not in (None, market)
    ]
    foreign = {
        "currency": (table.plain("currency") != market.currency.lower()).fill_null(False),
        "country": countries.is_in(abroad).fill_null(False),
    }
    local = ~foreign["currency"] & ~foreign["country"]
    for field, rows in foreign.items() if not local.any() else ():
        cause = (
            f"{{}} does not belong to this account, which is on Amazon {market.code} in {market.currency}."
        )
        table.refuse(field, rows.head(1), cause, "Use --account to keep a second account.")
    return table.where(local)


def read_metrics(table: Table, currency: str) -> dict[str, pl.Series]:
    metrics = {"impressions": table.counts("impressions", required=table.has("impressions")).fill_null(0)}
    metrics |= {name: table.counts(name) for name in ("clicks", "orders")}
    metrics |= {name: table.amounts(name, currency) for name in ("spend", "sales")}
    if metrics["sales"].sum() > 0 and metrics["orders"].sum() == 0:
        cause = "This row has sales, yet no row has an order."
        table.refuse("orders", metrics["sales"] > 0, cause, "Download the file again.")
    return metrics | {"units": table.counts("units", required=False)}


def match_type_of(expression: pl.Expr) -> pl.Expr:
    return (
        pl.when(expression.str.to_lowercase().is_in(headers.AUTO_TARGETS))
        .then(pl.lit("auto"))
        .when(expression.is_not_null())
        .then(pl.lit("product"))
    )


def report_rows(
    table: Table, currency: str, days: tuple[pl.Series, pl.Series], detail: pl.Series | None
) -> pl.DataFrame:
    """Rows as `REPORT_ROWS`. The bulk workbook's search term sheet names things in its own way."""

    def ids(*fields: str) -> pl.Expr:
        return pl.coalesce(table.ids(field, required=False) for field in fields)

    def text(*fields: str) -> pl.Expr:
        return pl.coalesce(table.text(field) for field in fields)

    targeting = text("targeting", "keyword", "expression")
    keyword_match = table.plain("match_type").replace_strict(
        headers.MATCH_TYPES, default=None, return_dtype=pl.String
    )
    rows = pl.DataFrame(read_metrics(table, currency)).with_columns(
        target_id=ids("target_id", "keyword_id", "product_targeting_id"),
        campaign_id=ids("campaign_id"),
        ad_group_id=ids("ad_group_id"),
        campaign=text("campaign", "campaign_info"),
        ad_group=text("ad_group", "ad_group_info"),
        text=targeting,
        match_type=pl.coalesce(keyword_match, match_type_of(targeting)),
        detail=pl.lit(detail, pl.String),
        start=days[0],
        end=days[1],
    )
    return rows.select(REPORT_ROWS.names())


def with_hours(table: Table, market: Marketplace) -> Table:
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


def days_of_rows(table: Table, period: Period | None) -> tuple[pl.Series, pl.Series]:
    """Each row's first and last day, however the report states them."""
    if table.has("day_of_month", "month", "year") and not table.has("day"):
        day = pl.concat_str(pl.col("year", "month", "day_of_month").str.strip_suffix(".0"), separator="-")
        table = table.with_field("day", day, "Year, Month, Day of Month")
    if table.has("day"):
        days = table.dates("day", within=period)
        return days, days
    if table.has("date_range"):
        ends = pl.col("date_range").str.replace(r"\s+(-|–|to)\s+", "\n").str.split("\n")
        for field, cells in [("start", ends.list.first()), ("end", ends.list.last())]:
            table = table.with_field(field, cells, table.headers["date_range"])
    # Where an End Date is missing, the two columns are the campaign's own dates and not the row's.
    if table.has("start", "end") and table.text("end").str.contains(r"\d").fill_null(False).all():
        both = table.stacked("start", "end").dates("start", within=period)
        first, last = both.head(len(table)), both.tail(len(table))
        table.refuse(
            "end", last < first, "{} is before this row's first day.", "Use the report as downloaded."
        )
        return first, last
    if not period:
        remedy = "Download it again with the time unit set to Daily, or pass --period 2026-11-01:2026-12-30."
        raise Refusal("This report does not say which days it covers.", remedy)
    first, last = (pl.repeat(day, len(table), eager=True) for day in period)
    return first, last
