"""From a workbook or a delimited file to the tables in it."""

import csv
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from pathlib import Path

import fastexcel
import polars as pl

from ad_account.errors import Refusal
from ad_account.limits import LARGEST_FILE, MEGABYTE
from bidwright.amazon.headers import plain
from bidwright.amazon.sizes import DAMAGED, require_small_grid, require_small_workbook
from bidwright.amazon.table import Table
from bidwright.amazon.vocabulary import Vocabulary

_WORKBOOK_MARKS = (b"PK", b"\xd0\xcf\x11\xe0")
_SEPARATORS = ",;\t|"
_HEADER_SEARCH_ROWS = 40
_AGAIN = "Download or save it again."


def read_bytes(path: Path, largest: int = LARGEST_FILE) -> bytes:
    try:
        # A pipe has no size to ask for.
        with path.open("rb") as file:
            chunks = (
                []
                if (size := path.stat().st_size) > largest
                else list(islice(iter(partial(file.read, size or MEGABYTE), b""), largest // MEGABYTE + 1))
            )
    except OSError as error:
        raise Refusal(f"It cannot be read: {error.strerror}.", "Check the path.") from error
    if max(size, sum(map(len, chunks))) > largest:
        raise Refusal(
            f"It is over {largest // MEGABYTE:,} MB, the most that Bidwright reads of such a file.",
            "Split it, or use a smaller one.",
        )
    return b"".join(chunks)


def decode(content: bytes) -> str:
    """UTF-8 or UTF-16. Older code pages cannot be told apart, and a wrong guess would garble names."""
    try:
        return content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        place = f"line {len(content[: error.start + 1].splitlines())}"
        remedy = "Save it with the encoding UTF-8 (in Excel, “CSV UTF-8”), or as .xlsx."
        raise Refusal("This is neither a workbook nor UTF-8 text.", remedy, place=place) from error


class Source:
    """One file. A workbook's sheets are read only when asked for."""

    def __init__(self, path: Path, vocabulary: Vocabulary) -> None:
        self.path, self._content, self._vocabulary = path, read_bytes(path), vocabulary
        if not self._content or self._content.isspace():
            raise Refusal("The file is empty.", _AGAIN)
        if self._content.startswith(b"PK"):
            require_small_workbook(self._content)
        try:
            self._book = (
                fastexcel.read_excel(self._content) if self._content.startswith(_WORKBOOK_MARKS) else None
            )
        except fastexcel.FastExcelError as error:
            raise Refusal(DAMAGED, _AGAIN) from error

    def sheets(self, prefix: str = "") -> Iterator[Table]:
        """The tables on sheets whose names start with `prefix`. A delimited file has one, unnamed."""
        if self._book is None:
            yield from [] if prefix else _delimited(decode(self._content), self._vocabulary)
            return
        for name in self._book.sheet_names:
            if plain(self._vocabulary.english(re.sub(r"\s+\d+$", "", name))).startswith(plain(prefix)):
                try:
                    grid = self._book.load_sheet(
                        name, header_row=None, skip_rows=0, dtypes="string"
                    ).to_polars()
                except fastexcel.FastExcelError as error:
                    raise Refusal(f"Sheet “{name}” is damaged.", _AGAIN) from error
                if header := _find_header(grid.head(_HEADER_SEARCH_ROWS).rows(), self._vocabulary):
                    yield _table(
                        name, grid.slice(header[1] + 1), header[2], header[1] + 2, ".", self._vocabulary
                    )


def _find_header(
    rows: Iterable[Sequence[str | None]], vocabulary: Vocabulary
) -> tuple[int, int, list[str]] | None:
    """The row that names the most fields: how many, its index and its cells."""
    best = None
    for index, row in enumerate(rows):
        cells = [(cell or "").strip() for cell in row]
        known = len({found[0] for cell in cells if cell and (found := vocabulary.field_of(cell))})
        if known > (best[0] if best else 0):
            best = known, index, cells
    return best


def _delimited(text: str, vocabulary: Vocabulary) -> Iterator[Table]:
    text = text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text
    lines = [line[:20_000] for line in text[:1_000_000].split("\n")[:_HEADER_SEARCH_ROWS]]
    headers = {
        separator: header
        for separator in _SEPARATORS
        if (
            header := _find_header(
                (next(csv.reader([line], delimiter=separator, skipinitialspace=True), []) for line in lines),
                vocabulary,
            )
        )
    }
    if not headers:
        return
    separator = max(headers, key=lambda separator: headers[separator][0])
    _, index, names = headers[separator]
    require_small_grid(text.count("\n"), len(names), len(text))
    body = "".join(text.split("\n", index + 1)[index + 1 :])
    # Spare columns catch a row with more cells than the header, which means that its cells have shifted.
    columns = [f"column_{number}" for number in range(len(names) + 3)]
    # Amazon's tab-separated reports quote nothing, so a quotation mark in a title is text.
    if separator == "\t" and '"' in body:
        body = re.sub(r'"(?:[^"\t]|"")*"(?=\t|\n|$)|[^\t\n]+', _quoted_whole, body)
    # polars takes a quote after ", " for text, where a person meant it to open a cell.
    elif ' "' in body:
        body = re.sub(
            rf'{re.escape(separator)} +"(?!")(?=[^{re.escape(separator)}\n])', f'{separator}"', body
        )
    try:
        grid = pl.read_csv(
            f"{separator.join(columns)}\n{body}".encode(),
            separator=separator,
            infer_schema=False,
            truncate_ragged_lines=True,
        )
    except pl.exceptions.PolarsError as error:
        raise Refusal("A quotation mark is out of place, or the file is cut short.", _AGAIN) from error
    spilt = (
        grid.select(pl.any_horizontal(pl.col(columns[len(names) :]).str.strip_chars() != ""))
        .to_series()
        .arg_true()
    )
    if len(spilt):
        remedy = f"Put quotes round any cell that holds a “{separator}”."
        raise Refusal("This row has more cells than the header.", remedy, place=f"row {index + 2 + spilt[0]}")
    yield _table(None, grid, names, index + 2, "." if separator == "," else None, vocabulary)


def _quoted_whole(cell: re.Match[str]) -> str:
    text = cell[0].strip(" ")
    if '"' not in text or re.fullmatch(r'"(?:[^"]|"")*"', text):
        return text
    return '"' + text.replace('"', '""') + '"'


def _table(
    sheet: str | None,
    grid: pl.DataFrame,
    names: list[str],
    first_line: int,
    usual_mark: str | None,
    vocabulary: Vocabulary,
) -> Table:
    found = sorted(
        (*known, index) for index, name in enumerate(names) if (known := vocabulary.field_of(name))
    )
    columns: dict[str, tuple[int, int]] = {}
    for field, rank, index in found:
        best_rank, best = columns.setdefault(field, (rank, index))
        if best_rank == rank and not grid.to_series(best).equals(grid.to_series(index)):
            cause = f"Columns “{names[best]}” and “{names[index]}” mean the same and hold different values."
            raise Refusal(cause, "Remove one.", place=sheet and f"sheet “{sheet}”")
    headers = {field: names[index] for field, (_, index) in columns.items()}
    cells = grid.select(
        pl.nth(index).str.strip_chars().replace("", None).alias(field)
        for field, (_, index) in columns.items()
    )
    empty = pl.all_horizontal(pl.col(field).is_null() for field in headers)
    header_again = pl.all_horizontal(pl.col(field).eq_missing(name) for field, name in headers.items())
    cells = cells.with_row_index("line", first_line).filter(~empty, ~header_again)
    return Table(sheet, cells, headers, usual_mark, cells, vocabulary)
