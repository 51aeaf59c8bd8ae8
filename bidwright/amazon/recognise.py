"""Tell what a file is from its content, and read it."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Literal

from ad_account.errors import Refusal
from ad_account.marketplaces import Marketplace
from ad_account.records import Record
from bidwright.amazon.bulk_sheet import read_bulk_sheet, sponsored_products
from bidwright.amazon.catalog import FACTS, read_catalog
from bidwright.amazon.files import Source
from bidwright.amazon.reports import marketplace_shown, read_report
from bidwright.amazon.table import Period, Table

Kind = Literal["bulk_sheet", "targeting_report", "hourly_report", "catalog"]
SHEET_NAME = "Sponsored Products Campaigns"
_WHAT_IS_READ = "Bidwright reads bulk sheets, daily targeting reports and catalogs, with English headers."


@dataclass(frozen=True)
class Recognised:
    source: Source
    kind: Kind
    tables: list[Table]

    @property
    def marketplace(self) -> Marketplace | None:
        return marketplace_shown(self.tables[0]) if self.kind.endswith("report") else None

    def read(self, market: Marketplace, period: Period | None, today: date) -> tuple[Record, list[str]]:
        """The file's record, and anything its owner should know about how it was read."""
        if self.kind == "bulk_sheet":
            return read_bulk_sheet(self.source, self.tables, market, period, today), []
        if self.kind.endswith("report"):
            return read_report(self.tables[0], market, period)
        return read_catalog(self.tables[0], market, today)


def recognise(path: Path) -> Recognised:
    source = Source(path)
    # A large account's campaigns can run over several sheets.
    if tables := [table for table in source.sheets(SHEET_NAME) if _kind_of(table) == "bulk_sheet"]:
        return Recognised(source, "bulk_sheet", tables)
    refusal = Refusal("No header row in this file is one that Bidwright knows.", _WHAT_IS_READ)
    for table in source.sheets():
        kind = _kind_of(table)
        if isinstance(kind, Refusal):
            refusal = kind
        elif kind and (kind != "bulk_sheet" or len(sponsored_products(table)) or table.sheet is None):
            return Recognised(source, kind, [table])
    raise refusal


def _kind_of(table: Table) -> Kind | Refusal | None:
    if table.has("record_type"):
        return Refusal(
            "This is the bulk 1.0 layout, which Amazon retired in 2023.", "Download a new bulk sheet."
        )
    if table.has("entity"):
        return "bulk_sheet" if len(table.headers) > 2 else None
    if table.has("search_term"):
        return Refusal(
            "This is a search term report, which leaves out most impressions.",
            "Download the targeting report.",
        )
    if table.has("hour", "clicks"):
        return "hourly_report"
    if table.has("targeting") or table.has("target_id"):
        return "targeting_report"
    if table.has("keyword_id") or table.has("operation"):
        return Refusal(
            "This looks like a bulk sheet, but it has no Entity column.",
            "Use the sheet with all its columns.",
        )
    if table.has("clicks"):
        return Refusal("This report has no Targeting or Target ID column.", _WHAT_IS_READ)
    if any(table.has(key) for key in ("sku", "asin")):
        if table.has("sku", "asin") or any(table.has(fact) for fact in FACTS):
            return "catalog"
        return Refusal(
            "This lists products but no facts about them.", f"Add any of the columns {', '.join(FACTS)}."
        )
    if sum(table.has(fact) for fact in FACTS) > 1:
        return Refusal("This looks like a catalog, but it has no sku or asin column.", "Add one.")
    return None
