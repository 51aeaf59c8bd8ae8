"""Tell what a file is from its content, and read it."""

from dataclasses import dataclass
from datetime import date
from pathlib import Path

from ad_account.errors import Refusal
from ad_account.marketplaces import Marketplace
from ad_account.records import BulkSheet, Catalog, Record, SalesReport, UploadErrors
from bidwright.amazon.bulk_sheet import read_bulk_sheet
from bidwright.amazon.business_report import read_business_report
from bidwright.amazon.catalog import FACTS, has_own_facts, read_catalog, source_of
from bidwright.amazon.files import Source
from bidwright.amazon.headers import ERROR_SHEET, SHEET_NAME
from bidwright.amazon.report_rows import marketplace_shown, sponsored_products
from bidwright.amazon.reports import kind_of_report, read_report
from bidwright.amazon.table import Period, Table
from bidwright.amazon.upload_errors import read_upload_errors
from bidwright.amazon.vocabulary import Vocabulary, built_in

_WHAT_IS_READ = (
    "Bidwright reads bulk sheets, Sponsored Products reports, Business Reports and catalogs, in English, "
    "German, Spanish, Japanese and Chinese. For other headers, name a file of aliases in BIDWRIGHT_ALIASES."
)


@dataclass(frozen=True)
class Recognised:
    source: Source
    kind: str
    tables: list[Table]

    @property
    def marketplace(self) -> Marketplace | None:
        return marketplace_shown(self.tables[0]) if self.kind.endswith("report") else None

    def read(self, market: Marketplace, period: Period | None, today: date) -> tuple[Record, list[str]]:
        """The file's record, and anything its owner should know about how it was read."""
        match self.kind:
            case BulkSheet.kind:
                return read_bulk_sheet(self.source, self.tables, market, period, today)
            case UploadErrors.kind:
                return read_upload_errors(self.tables, today), []
            case SalesReport.kind:
                return read_business_report(self.tables[0], market, period)
            case Catalog.kind:
                return read_catalog(self.tables[0], market, today)
        return read_report(self.tables[0], market, period)


def recognise(path: Path, vocabulary: Vocabulary | None = None) -> Recognised:
    source = Source(path, vocabulary or built_in())
    # A large account's campaigns can run over several sheets.
    campaigns = [table for table in source.sheets(SHEET_NAME) if table.has("entity")]
    both = [*source.sheets(ERROR_SHEET), *campaigns]
    if errors := [table for table in both if _kind_of(table) == UploadErrors.kind]:
        return Recognised(source, UploadErrors.kind, errors)
    if tables := [table for table in campaigns if _kind_of(table) == BulkSheet.kind]:
        return Recognised(source, BulkSheet.kind, tables)
    refusal = Refusal("No header row in this file is one that Bidwright knows.", _WHAT_IS_READ)
    for table in source.sheets():
        kind = _kind_of(table)
        if isinstance(kind, Refusal):
            refusal = kind
        elif kind and (kind != BulkSheet.kind or len(sponsored_products(table)) or table.sheet is None):
            return Recognised(source, kind, [table])
    raise refusal


def _kind_of(table: Table) -> str | Refusal | None:
    if table.has("record_type"):
        return Refusal(
            "This is the bulk 1.0 layout, which Amazon retired in 2023.", "Download a new bulk sheet."
        )
    if table.has("error_message") and (table.has("record_number") or table.has("entity")):
        return UploadErrors.kind
    if table.has("entity"):
        return BulkSheet.kind if len(table.headers) > 2 else None
    if table.has("total_sales") and not has_own_facts(table):
        return SalesReport.kind
    if (table.has("keyword_id") or table.has("operation")) and not table.has("search_term"):
        return Refusal(
            "This looks like a bulk sheet, but it has no Entity column.",
            "Use the sheet with all its columns.",
        )
    if any(map(table.has, ("search_term", "targeting", "target_id", "clicks"))):
        return kind_of_report(table)
    if any(table.has(key) for key in ("sku", "asin")):
        if table.has("sku", "asin") or any(map(table.has, FACTS)) or source_of(table) != "own":
            return Catalog.kind
        return Refusal(
            "This lists products but no facts about them.", f"Add any of the columns {', '.join(FACTS)}."
        )
    if sum(table.has(fact) for fact in FACTS) > 1:
        return Refusal("This looks like a catalog, but it has no sku or asin column.", "Add one.")
    return None
