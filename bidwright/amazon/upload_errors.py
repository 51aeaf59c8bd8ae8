"""The workbook in which Amazon reports an upload's failed rows, to `UploadErrors`."""

from collections.abc import Sequence
from datetime import date

import polars as pl

from ad_account.errors import Refusal
from ad_account.records import UPLOAD_ERRORS, UploadErrors
from bidwright.amazon.sheet_rows import identify
from bidwright.amazon.table import Table


def read_upload_errors(tables: Sequence[Table], dated: date) -> UploadErrors:
    """The summary numbers the failed rows, and the campaigns sheet, if it is there, says what they were."""
    parts = [_errors(table) for table in sorted(tables, key=lambda table: not table.has("entity"))]
    rows = pl.concat([pl.DataFrame(schema=UPLOAD_ERRORS), *parts], how="diagonal").select(
        UPLOAD_ERRORS.names()
    )
    named = rows.drop_nulls("entity")
    rows = pl.concat([named, rows.filter(pl.col("entity").is_null()).join(named, on="line", how="anti")])
    if rows.is_empty():
        raise Refusal("This error report lists no failed row.", "There is nothing in it to import.")
    return UploadErrors(dated=dated, rows=rows.unique().sort(pl.all()))


def _errors(table: Table) -> pl.DataFrame:
    table = table.where(table.text("error_message").is_not_null())
    # Without a record number, a failed row stands where it stood in the upload.
    line = table.counts("record_number", required=not table.has("entity")).fill_null(table.cells["line"])
    said = pl.concat_str(
        table.text("error_code"), table.text("error_message"), separator=": ", ignore_nulls=True
    )
    rows = pl.DataFrame({"line": line.cast(pl.Int64)}).with_columns(message=said)
    return rows.hstack(identify(table).select("entity", "id")) if table.has("entity") else rows
