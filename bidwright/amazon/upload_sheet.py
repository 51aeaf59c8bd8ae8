"""Upload sheets: writing ours, and reading the Update rows of anyone's."""

from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

import polars as pl
import xlsxwriter

from ad_account.errors import Refusal
from ad_account.marketplaces import MICROS, Marketplace
from ad_account.records import KEYWORD_MATCH_TYPES, UPDATES
from ad_account.wording import count
from bidwright.amazon import headers
from bidwright.amazon.bulk_sheet import campaign_rows
from bidwright.amazon.headers import SHEET_NAME
from bidwright.amazon.recognise import recognise
from bidwright.amazon.table import Table

# For each entity that is judged: what it is to us, and the fields of its id and its bid.
_JUDGED = {
    "keyword": ("target", "keyword_id", "bid"),
    "product_target": ("target", "product_targeting_id", "bid"),
    "ad_group": ("ad_group", "ad_group_id", "default_bid"),
    "ad": ("ad", "ad_id", None),
}


def workbook(rows: pl.DataFrame, sheet_name: str = SHEET_NAME) -> bytes:
    """A one-sheet workbook in which text stays text, whatever it looks like."""
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet, as_text = book.add_worksheet(sheet_name), book.add_format({"num_format": "@"})
        sheet.freeze_panes(1, 0)
        for column, values in enumerate(rows.iter_columns()):
            is_text = values.dtype == pl.String
            sheet.set_column(column, column, 20, as_text if is_text else None)
            sheet.write_string(0, column, values.name)
            write = sheet.write_string if is_text else sheet.write_number
            for row, value in enumerate(values.to_list(), start=1):
                if value is not None:
                    write(row, column, value)
    return content.getvalue()


def upload_sheet(changes: pl.DataFrame) -> bytes:
    """Only what Amazon needs: ids, the state, and always a bid, since an empty one has no known meaning."""
    is_ad, is_keyword = (
        pl.col("entity") == "ad",
        pl.col("match_type").is_in(KEYWORD_MATCH_TYPES).fill_null(False),
    )
    columns = {
        "ad_product": pl.lit("Sponsored Products"),
        "entity": pl.when(is_ad)
        .then(pl.lit("Product Ad"))
        .when(is_keyword)
        .then(pl.lit("Keyword"))
        .otherwise(pl.lit("Product Targeting")),
        "operation": pl.lit("Update"),
        "campaign_id": pl.col("campaign_id"),
        "ad_group_id": pl.col("ad_group_id"),
        "ad_id": pl.when(is_ad).then("id"),
        "keyword_id": pl.when(is_keyword).then("id"),
        "product_targeting_id": pl.when(~is_ad & ~is_keyword).then("id"),
        "state": pl.coalesce("state", "old_state"),
        "bid": (pl.col("bid") / MICROS).round(6),
    }
    return workbook(
        changes.select(value.alias(headers.HEADERS[field][0]) for field, value in columns.items())
    )


def read_updates(path: Path, market: Marketplace) -> tuple[pl.DataFrame, list[str]]:
    """The Update and Archive rows that the filters can judge, and notes on any others."""
    file = recognise(path)
    if file.kind != "bulk_sheet":
        raise Refusal(
            f"This is a {file.kind.replace('_', ' ')}, not an upload sheet.", "Use `bidwright import` for it."
        )
    parts, marked = [pl.DataFrame(schema=UPDATES)], 0
    for table in map(campaign_rows, file.tables):
        table.require("operation", remedy="Amazon acts only on rows whose Operation is filled in.")
        rows = table.where(table.text("operation").is_not_null())
        marked += len(rows)
        parts += _updates(rows.where(rows.choice("operation", headers.OPERATIONS) != "create"), market)
    updates = pl.concat(parts, how="diagonal")
    notes = [] if marked else ["No row has an Operation, so Amazon would ignore this whole sheet."]
    if marked > len(updates):
        notes.append(
            f"Not judged: {count(marked - len(updates), 'row')} that create something, or "
            "change a campaign, placement or negative."
        )
    if stateless := updates["state"].null_count():
        notes.append(f"Amazon requires a State, which is missing from {count(stateless, 'row')}.")
    if bidless := len(updates.filter(pl.col("bid").is_null(), entity="target", state="enabled")):
        notes.append(
            f"The Bid is empty on {count(bidless, 'row')}. Amazon does not say what "
            "that does; it was judged as no change."
        )
    return updates, notes


def _updates(rows: Table, market: Marketplace) -> Iterator[pl.DataFrame]:
    entity = rows.choice("entity", headers.ENTITIES)
    for name, (ours, id_field, bid_field) in _JUDGED.items():
        part = rows.where(entity == name)
        update = pl.DataFrame(
            {"id": part.ids(id_field), "state": part.plain("state"), "operation": part.plain("operation")}
        )
        if bid_field:
            bid = (part.numbers(bid_field, market.currency) * MICROS).round()
            update = update.with_columns(
                bid=bid.set(bid.is_null() & part.text(bid_field).is_not_null(), float("nan"))
            )
        archived = pl.when(operation="archive").then(pl.lit("archived")).otherwise("state")
        yield update.with_columns(
            entity=pl.lit(ours), state=archived, line=part.cells["line"].cast(pl.Int64)
        ).drop("operation")
