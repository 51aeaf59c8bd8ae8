"""Refusing a table that is too large, before reading it could take the machine's memory."""

import zlib
from io import BytesIO
from string import ascii_letters
from zipfile import BadZipFile, ZipFile

import polars as pl

from ad_account.errors import Refusal
from ad_account.limits import LARGEST_UNPACKED, MEGABYTE, MOST_ROWS

_SMALLER = "Download a shorter period or fewer campaigns, and import the parts."
DAMAGED = "This workbook is damaged, cut short or locked with a password."
_CHUNK, _OVERLAP = 4 * MEGABYTE, 200
_CELLS_OF_ANY_FILE = 4_000_000
_FILLED_CELL = r'\sr="[A-Za-z]+\d+"[^>/]*>'


def require_small_grid(rows: int, columns: int, size: int) -> None:
    """A table is read as one block, out to its last row and column, however few of its cells are filled."""
    if rows > MOST_ROWS:
        raise Refusal(f"It has over {MOST_ROWS:,} rows.", _SMALLER)
    if rows * columns > _CELLS_OF_ANY_FILE + size:
        raise Refusal(
            f"Its cells reach to row {rows:,} and column {columns:,}, though nearly all between are empty.",
            "Delete any stray cells far from the table.",
        )


def require_small_workbook(content: bytes) -> None:
    try:
        with ZipFile(BytesIO(content)) as book:
            if sum(part.file_size for part in book.infolist()) > LARGEST_UNPACKED:
                raise Refusal(f"This workbook unpacks to over {LARGEST_UNPACKED // MEGABYTE:,} MB.", _SMALLER)
            for part in book.infolist():
                if "sheets/" in part.filename.lower():
                    require_small_grid(*_extent(book, part.filename), part.file_size // 2)
    except (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error) as error:
        raise Refusal(DAMAGED, "Download or save it again.") from error


def _extent(book: ZipFile, name: str) -> tuple[int, int]:
    """The last row and column with a value. A sheet's own statement of them may be wrong."""
    rows, columns, tail = 0, {""}, b""
    with book.open(name) as sheet:
        while chunk := sheet.read(_CHUNK):
            text, tail = pl.Series([(tail + chunk).decode("latin-1")]), chunk[-_OVERLAP:]
            cells = (
                text.str.extract_all(_FILLED_CELL)
                .explode()
                .drop_nulls()
                .str.slice(4)
                .str.splitn('"', 2)
                .struct[0]
            )
            columns |= set(cells.str.strip_chars_end("0123456789").unique())
            numbers = cells.str.strip_chars_start(ascii_letters).cast(pl.Int64, strict=False)
            rows = max([rows, *numbers.fill_null(MOST_ROWS + 1).top_k(1)])
    last = max(columns, key=lambda letters: (len(letters), letters)).upper()[:9]
    return rows, sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(reversed(last)))
