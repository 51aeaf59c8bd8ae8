"""A one-sheet workbook in which text stays text, whatever it looks like.

XlsxWriter makes everything but the rows. It writes them cell by cell, ten times slower than polars.
"""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
lazy import xlsxwriter
lazy from xlsxwriter.utility import xl_col_to_name

from ad_account.errors import Refusal
from bidwright.amazon.headers import SHEET_NAME

_SHEET, _MOST_ROWS, _ROWS_AT_ONCE = "xl/worksheets/sheet1.xml", 1_048_575, 20_000
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"} | {
    chr(code): f"_x{code:04X}_" for code in (*range(9), 11, 12, *range(14, 32), 0xFFFE, 0xFFFF)
}


def workbook(rows: pl.DataFrame, sheet_name: str = SHEET_NAME) -> bytes:
    if len(rows) > _MOST_ROWS:
        raise Refusal(
            f"A sheet holds {_MOST_ROWS:,} rows, and there are {len(rows):,}.",
            "Narrow the goals to some of the campaigns.",
        )
    frame, content = _with_header_only(rows, sheet_name), BytesIO()
    with ZipFile(frame) as parts, ZipFile(content, "w", ZIP_DEFLATED, compresslevel=3) as book:
        for name in parts.namelist():
            with book.open(name, "w") as part:
                head, end, tail = parts.read(name).partition(b"</sheetData>")
                if name == _SHEET:
                    last = xl_col_to_name(rows.width - 1)
                    head = head.replace(
                        b'ref="A1:%b1"' % last.encode(), b'ref="A1:%b%d"' % (last.encode(), len(rows) + 1)
                    )
                part.write(head)
                for first in range(0, len(rows) if name == _SHEET else 0, _ROWS_AT_ONCE):
                    part.write(_xml(rows.slice(first, _ROWS_AT_ONCE), first + 2))
                part.write(end + tail)
    return content.getvalue()


def _with_header_only(rows: pl.DataFrame, sheet_name: str) -> BytesIO:
    """Its one format, which is number 1, is that of text."""
    content = BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        sheet, as_text = book.add_worksheet(sheet_name), book.add_format({"num_format": "@"})
        sheet.freeze_panes(1, 0)
        for column, (name, kind) in enumerate(rows.schema.items()):
            sheet.set_column(column, column, 20, as_text if kind == pl.String else None)
            sheet.write_string(0, column, name, as_text)
    return content


def _xml(rows: pl.DataFrame, first_number: int) -> bytes:
    number = (pl.int_range(pl.len()) + first_number).cast(pl.String)

    def cell(column: int) -> pl.Expr:
        value, opening = pl.nth(column), f'<c r="{xl_col_to_name(column)}{{}}"'
        if rows.dtypes[column] != pl.String:
            return pl.format(opening + "><v>{}</v></c>", number, value.cast(pl.String).str.strip_suffix(".0"))
        text = value.str.replace_all("_(x[0-9A-Fa-f]{4}_)", "_x005F_${1}").str.replace_many(_ESCAPES)
        return pl.format(
            opening + ' s="1" t="inlineStr"><is><t xml:space="preserve">{}</t></is></c>', number, text
        )

    row = pl.concat_str(
        pl.format('<row r="{}">', number), *map(cell, range(rows.width)), pl.lit("</row>"), ignore_nulls=True
    )
    return str(rows.select(row.str.join()).item()).encode()
