"""The tea shop's account after sixty days in a simulated market."""

from dataclasses import dataclass, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

import polars as pl

from ad_account.marketplaces import MARKETPLACES
from ad_account.records import (
    PRODUCTS,
    REPORT_ROWS,
    Breakdown,
    BulkSheet,
    Catalog,
    DailyReport,
    PlacementReport,
    SearchTermReport,
)
from ad_market.market import ATTRIBUTION_DAYS, Market, Report
from ad_market.placed import PlacedMarket, with_varied_placements
from ad_market.shop import TARGETS_IN_ONE_RANGE, tea_shop
from ad_market.terms import divide_among, draw_terms
from ad_market.trial import run_history
from ad_market.world import HISTORY_DAYS, Preset, draw_world
from bidwright.amazon.writing import write_record
from bidwright.simulation.records import Exporter, as_metrics, conformed, placement_rows

_US = MARKETPLACES["US"]
_MARKET = Preset(
    spread=(0.4, 0.5), clicks=(1.4, 1.4), inequality=(1.1, 1.1), conversion=(0.055, 0.055), acos=(0.33, 0.33)
)


_ADJECTIVES = (
    "red blue green white pink steel copper wooden tiny huge used free broken "
    "electric kids camping plastic antique rental spare"
).split()
_USES = (
    "set|lid|cover|parts|stand|gift|sale|bulk|kit|filter|handle|holder|with tray|for "
    "two|for work|for parties|repair|review|near me|refill"
).split("|")
# In the catalog, and in no campaign.
_NEW_PRODUCT = {
    "sku": "CUP-STONE",
    "title": "Tolvane Stoneware Tea Cup, 200 ml",
    "brand": "Tolvane",
    "category": "Accessories",
    "price": 18_500_000,
    "unit_cost": 3_900_000,
    "fees": 6_800_000,
    "stock": 600,
}


@dataclass(frozen=True)
class SampleAccount:
    sheet: BulkSheet
    report: DailyReport
    catalog: Catalog
    breakdowns: tuple[Breakdown, ...] = ()

    def write(self, folder: Path) -> list[Path]:
        records: list[BulkSheet | DailyReport | Catalog | Breakdown] = [self.sheet, self.report, self.catalog]
        return [write_record(record, folder, _US, "demo") for record in [*records, *self.breakdowns]]


def sample_account(end: date, *, copies: int = 1, seed: int = 0, whole: bool = False) -> SampleAccount:
    """`copies` repeats the shop's range, each with a market of its own, to make a larger account.

    With `whole`, it also has what suggestions need: placements, search terms and a product without ads.
    """
    world = draw_world(tea_shop(copies * TARGETS_IN_ONE_RANGE), _MARKET, seed)
    market = PlacedMarket(with_varied_placements(world, seed), seed) if whole else Market(world, seed)
    run_history(market, seed)
    exporter, seen = Exporter(world, end - timedelta(HISTORY_DAYS - 1), _US), market.report(0)
    sheet, catalog = exporter.bulk_sheet(seen, HISTORY_DAYS), exporter.catalog(HISTORY_DAYS)
    account = SampleAccount(sheet, exporter.daily_report(seen, HISTORY_DAYS, HISTORY_DAYS), catalog)
    if not isinstance(market, PlacedMarket):
        return account
    facts: dict[str, Any] = {"start": sheet.start, "end": sheet.end, "attribution_days": ATTRIBUTION_DAYS}
    return replace(
        account,
        catalog=replace(
            catalog, products=pl.concat([catalog.products, conformed(pl.DataFrame([_NEW_PRODUCT]), PRODUCTS)])
        ),
        breakdowns=(
            PlacementReport(**facts, rows=conformed(placement_rows(market, sheet, seen), REPORT_ROWS)),
            SearchTermReport(
                **facts, rows=conformed(_search_terms(exporter, market, sheet, seen, seed), REPORT_ROWS)
            ),
        ),
    )


def _search_terms(
    exporter: Exporter, market: Market, sheet: BulkSheet, seen: Report, seed: int
) -> pl.DataFrame:
    terms = draw_terms(market.world, seed)
    totals = {name: values.sum(dim=0) for name, values in vars(seen).items() if name != "bids"}
    clicks, orders = divide_among(terms, totals["clicks"], totals["orders"], seed)
    figures = {
        name: (totals[name] / totals[by].clamp(min=1))[terms.target].double() * shares
        for by, shares, names in [
            ("clicks", clicks, ("impressions", "spend")),
            ("orders", orders, ("units", "sales")),
        ]
        for name in names
    }
    first, last = (
        pl.Series(words).gather(place.numpy())
        for words, place in [(_ADJECTIVES, terms.word % 20), (_USES, terms.word // 20)]
    )
    loose = pl.col("match_type").is_in(["broad", "auto"])
    rows = exporter.targets[terms.target.numpy()].with_columns(
        detail=pl.when(loose).then(pl.format("{} {} {}", first, "ad_group", last)).otherwise("text"),
        start=sheet.start,
        end=sheet.end,
        **as_metrics(figures | {"clicks": clicks, "orders": orders}),
    )
    return rows.filter(pl.col("clicks") > 0, pl.col("match_type") != "product")
