"""A Business Report, by date or by product, to a `SalesReport`."""

from calendar import monthrange
from datetime import date, timedelta
from itertools import pairwise

import polars as pl

from ad_account.marketplaces import Marketplace
from ad_account.records import SALES_ROWS, SalesReport
from bidwright.amazon.report_rows import AGAIN_WITH_IT, local_rows, without_totals
from bidwright.amazon.spellings import read_date
from bidwright.amazon.table import Period, Table

_NO_PERIOD = (
    "It does not say which days it covers, so it gives titles and prices only. For units a day and a "
    "tacos goal, import it with --period."
)


def read_business_report(
    table: Table, market: Marketplace, period: Period | None
) -> tuple[SalesReport, list[str]]:
    names = ("sku", "asin", "parent_asin", "day")
    if not any(map(table.has, names)):
        table.require("day", "asin", remedy=AGAIN_WITH_IT)
    table = local_rows(without_totals(table, *names), market)
    rows = pl.DataFrame(
        {
            **{name: table.text(name) for name in ("sku", "title")},
            "asin": table.text("asin" if table.has("asin") else "parent_asin"),
            "sales": table.amounts("total_sales", market.currency),
            **{
                name: table.counts(f"total_{name}", required=table.has(f"total_{name}"))
                for name in ("orders", "units")
            },
        }
    )
    if table.has("day"):
        days = table.dates("day", within=period or _as_consecutive_days(table, market))
        again = ~rows.select("sku", "asin", day=days).to_struct().is_first_distinct()
        table.refuse("day", again, "{} has a row already.", "Import each download as a file of its own.")
        rows = rows.with_columns(start=days, end=days.replace_strict(_last_days(sorted(set(days)))))
    else:
        first, last = period or (None, None)
        rows = rows.with_columns(start=pl.lit(first, pl.Date), end=pl.lit(last, pl.Date))
    start, end = rows.select(pl.col("start").min(), pl.col("end").max()).row(0)
    report = SalesReport(start=start, end=end, rows=rows.select(SALES_ROWS.names()).sort(pl.all()))
    return report, [] if start else [_NO_PERIOD]


def _as_consecutive_days(table: Table, market: Marketplace) -> Period | None:
    """The period of dates like 3/4/26, if in the marketplace's own order they follow one another."""
    days = {read_date(cell)[market.code != "US"] for cell in table.text("day").drop_nulls().unique()}
    known = sorted(day for day in days if day)
    consecutive = len(known) > 1 and (known[-1] - known[0]).days == len(days) - 1
    return (known[0], known[-1]) if consecutive else None


def _last_days(starts: list[date]) -> dict[date, date]:
    """A report by week or by month dates each row by its first day."""
    step = min((later - earlier for earlier, later in pairwise(starts)), default=timedelta(1))
    if step.days >= 28:
        return {day: day.replace(day=monthrange(day.year, day.month)[1]) for day in starts}
    return {day: day + timedelta(6 if step.days == 7 else 0) for day in starts}
