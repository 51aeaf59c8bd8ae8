"""Refusing a table that is too large, before reading it could take the machine's memory."""

import zlib
from collections.abc import Iterator
from io import BytesIO
from string import ascii_letters
from zipfile import BadZipFile, ZipFile

import polars as pl

from ad_account.errors import Refusal
from ad_account.limits import LARGEST_UNPACKED, MEGABYTE, MOST_ROWS

_SMALLER = "Download a shorter period or fewer campaigns, and import the parts."
DAMAGED = "This workbook is damaged, cut short or locked with a password."
_CHUNK, _OVERLAP = 4 * MEGABYTE, 200
_CELLS_OF_ANY_FILE, _COLUMNS_TO_BZ = 4_000_000, 78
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
                name, size = part.filename, part.file_size // 2
                if "sheets/" in name.lower() and _may_reach_far(book, name, size):
                    require_small_grid(*_extent(book, name), size)
    except (BadZipFile, EOFError, RuntimeError, ValueError, zlib.error) as error:
        raise Refusal(DAMAGED, "Download or save it again.") from error


def _pieces(book: ZipFile, name: str) -> Iterator[pl.Series]:
    """A sheet's XML, in pieces that overlap so that each cell's tag is whole in one."""
    tail = b""
    with book.open(name) as sheet:
        while chunk := sheet.read(_CHUNK):
            yield pl.Series([(tail + chunk).decode("latin-1")])
            tail = chunk[-_OVERLAP:]


def _may_reach_far(book: ZipFile, name: str, size: int) -> bool:
    """A quick search for any cell past column BZ, or past the rows that are safe at that width."""
    safe = str(min(MOST_ROWS, (_CELLS_OF_ANY_FILE + size) // _COLUMNS_TO_BZ))
    far_row = f"[{safe[0]}-9][0-9]{{{len(safe) - 1}}}|[0-9]{{{len(safe) + 1}}}"
    far_cell = rf'\sr="(?i-u:[a-z]{{3}}|[c-z][a-z]|[a-z]+(?:{far_row}))'
    return any(text.str.contains(far_cell).item() for text in _pieces(book, name))


def _extent(book: ZipFile, name: str) -> tuple[int, int]:
    """The last row and column with a value. A sheet's own statement of them may be wrong."""
    rows, columns = 0, {""}
    for text in _pieces(book, name):
        filled = text.str.extract_all(_FILLED_CELL).explode().drop_nulls()
        cells = filled.str.slice(4).str.splitn('"', 2).struct[0]
        columns |= set(cells.str.strip_chars_end("0123456789").unique())
        numbers = cells.str.strip_chars_start(ascii_letters).cast(pl.Int64, strict=False)
        rows = max([rows, *numbers.fill_null(MOST_ROWS + 1).top_k(1)])
    last = max(columns, key=lambda letters: (len(letters), letters)).upper()[:9]
    return rows, sum((ord(letter) - ord("@")) * 26**place for place, letter in enumerate(reversed(last)))
