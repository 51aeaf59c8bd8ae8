"""The tea shop's account after sixty days in a simulated market."""

from dataclasses import dataclass
from datetime import date, timedelta
from pathlib import Path

from ad_account.marketplaces import MARKETPLACES
from ad_account.records import BulkSheet, Catalog, DailyReport
from ad_market.shop import TARGETS_IN_ONE_RANGE, tea_shop
from ad_market.trial import with_history
from ad_market.world import HISTORY_DAYS, Preset, draw_world
from bidwright.amazon.writing import write_record
from bidwright.simulation.records import Exporter

_US = MARKETPLACES["US"]
_MARKET = Preset(
    spread=(0.4, 0.5), clicks=(1.4, 1.4), inequality=(1.1, 1.1), conversion=(0.055, 0.055), acos=(0.33, 0.33)
)


@dataclass(frozen=True)
class SampleAccount:
    sheet: BulkSheet
    report: DailyReport
    catalog: Catalog

    def write(self, folder: Path) -> list[Path]:
        return [
            write_record(record, folder, _US, "demo") for record in (self.sheet, self.report, self.catalog)
        ]


def sample_account(end: date, *, copies: int = 1, seed: int = 0) -> SampleAccount:
    """`copies` repeats the shop's range, each with a market of its own, to make a larger account."""
    world = draw_world(tea_shop(copies * TARGETS_IN_ONE_RANGE), _MARKET, seed)
    exporter, seen = (
        Exporter(world, end - timedelta(HISTORY_DAYS - 1), _US),
        with_history(world, seed).report(0),
    )
    return SampleAccount(
        exporter.bulk_sheet(seen, HISTORY_DAYS),
        exporter.daily_report(seen, HISTORY_DAYS, HISTORY_DAYS),
        exporter.catalog(HISTORY_DAYS),
    )
