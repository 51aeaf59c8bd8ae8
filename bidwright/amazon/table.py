"""A table of text cells under known headers, and the reading of each kind of cell."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import date
from functools import cache

import polars as pl

from ad_account.errors import Refusal
from ad_account.marketplaces import MICROS
from bidwright.amazon.headers import HEADERS
from bidwright.amazon.spellings import decimal_mark, read_date, read_number
from bidwright.amazon.vocabulary import Vocabulary

_NO_VALUE = ["-", "--", "–", "—", "n/a", "na", "#n/a", "null", "none", "nan", "?"]
_PLAIN_NUMBER = r"^([0-9]+(\.([0-9]{1,2}|[0-9]{4,}))?|0\.[0-9]+)$"
_DECIMAL_COMMA_CURRENCIES = ("EUR", "BRL", "SEK", "PLN", "TRY", "ZAR")
_NUMERIC = (
    "spend",
    "sales",
    "total_sales",
    "estimated_fees",
    "bid",
    "price",
    "unit_cost",
    "fees",
    "impressions",
    "clicks",
    "stock",
    "units_per_day",
)
_LARGEST = 1e12
Period = tuple[date, date]


@dataclass(frozen=True)
class Table:
    """`cells` has a column per field found, trimmed and null where empty, and each row's `line`.

    `usual_mark` is the decimal mark that the kind of file implies, where it implies one.
    """

    sheet: str | None
    cells: pl.DataFrame
    headers: Mapping[str, str]
    usual_mark: str | None
    file: pl.DataFrame  # every row, however `cells` is narrowed
    vocabulary: Vocabulary

    def __len__(self) -> int:
        return len(self.cells)

    def has(self, *fields: str) -> bool:
        return all(field in self.headers for field in fields)

    def where(self, condition: pl.Expr | pl.Series) -> Table:
        return replace(self, cells=self.cells.filter(condition))

    def with_field(self, field: str, cells: pl.Expr | pl.Series, header: str) -> Table:
        """Add or replace a field. Refusals place its cells under `header`."""
        changed = self.cells.with_columns(cells.alias(field))
        return replace(self, cells=changed, headers={**self.headers, field: header})

    def stacked(self, field: str, other: str) -> Table:
        """One field's cells and then another's, so that both are read in one style."""
        cells = pl.concat(self.cells.select("line", pl.col(name).alias(field)) for name in (field, other))
        return replace(
            self, cells=cells, headers={field: f"{self.headers[field]}” or “{self.headers[other]}"}
        )

    def require(self, *fields: str, remedy: str) -> None:
        if missing := [HEADERS[field][0] for field in fields if not self.has(field)]:
            raise Refusal(
                f"There is no {' or '.join(missing)} column.",
                remedy,
                place=self.sheet and f"sheet “{self.sheet}”",
            )

    def refuse(self, field: str, wrong: pl.Series, cause: str, remedy: str) -> None:
        """Refuse the first row that is `wrong`. `{}` in `cause` stands for its cell."""
        if (rows := wrong.fill_null(False).arg_true()).len():
            cell = self.text(field)[rows[0]]
            place = (
                f"row {self.cells['line'][rows[0]]}, column “{self.headers.get(field, HEADERS[field][0])}”"
            )
            more = f" The same goes for {len(rows) - 1:,} more." if len(rows) > 1 else ""
            shown = f"“{cell[:60]}”" if cell else "An empty cell"
            raise Refusal(
                cause.replace("{}", shown) + more,
                remedy,
                place=f"sheet “{self.sheet}”, {place}" if self.sheet else place,
            )

    def text(self, field: str) -> pl.Series:
        return (
            self.cells[field] if self.has(field) else pl.repeat(None, len(self), dtype=pl.String, eager=True)
        )

    def _by_distinct(self, field: str, read: Callable[[pl.Series], pl.Series]) -> pl.Series:
        """Read each distinct cell once. A daily report repeats most of its cells many times."""
        text = self.text(field)
        distinct = text.unique()
        values = read(distinct)
        return text.replace_strict(distinct, values, default=None, return_dtype=values.dtype)

    def plain(self, field: str) -> pl.Series:
        """Values in English, with letter case, spacing and punctuation taken out."""
        return self._by_distinct(
            field,
            lambda cells: pl.Series(
                [cell and self.vocabulary.value(cell) for cell in cells], dtype=pl.String
            ),
        )

    def choice(self, field: str, meanings: Mapping[str, str], *, required: bool = True) -> pl.Series:
        values = self.plain(field).replace_strict(dict(meanings), default=None, return_dtype=pl.String)
        wrong = values.is_null() & (self.text(field).is_not_null() | required)
        self.refuse(
            field,
            wrong,
            "{} is not a value that Bidwright knows here.",
            "Use the file as Amazon made it. For another language, name a file "
            "of aliases in BIDWRIGHT_ALIASES.",
        )
        return values

    def ids(self, field: str, *, required: bool = True) -> pl.Series:
        def bare(cells: pl.Series) -> pl.Series:
            unwrapped = cells.str.normalize("NFKC").str.replace_all(r"""^(="|')|"$|\.0{1,2}$""", "")
            return unwrapped.str.replace_all(r"[,.\s]", "").replace("", None)

        if not len(self) or not (required or self.has(field)):
            return self.text(field)
        ids = self._by_distinct(field, bare)
        remedy = "Use the file as downloaded, or format its id columns as text before saving."
        rounded = self.text(field).str.contains(r"^\d([.,]\d+)?[eE]\+?\d+$")
        self.refuse(field, rounded, "{} is an id that a spreadsheet has rounded.", remedy)
        self.refuse(field, ids.is_null() & required, "{} stands where an id should.", remedy)
        return ids

    def numbers(self, field: str, currency: str | None = None, *, whole: bool = False) -> pl.Series:
        """Numbers however they are spelt: null where a cell has no value, NaN where it is no number."""
        text = self.text(field)
        distinct = text.unique().sort()
        unusual = distinct.filter(~distinct.str.contains(_PLAIN_NUMBER))
        odd = {cell: read_number(cell) for cell in unusual if cell.lower() not in _NO_VALUE}
        foreign = [cell for cell, number in odd.items() if currency and not number.fits(currency)]
        self.refuse(
            field,
            text.is_in(foreign),
            f"{{}} is not in {currency}, this account's currency.",
            "Use this account's own file.",
        )

        values: dict[str, float | None] = dict.fromkeys(unusual)
        mark_shown = cache(lambda: self._mark_in([field]) or self._mark_in([field, *_NUMERIC]))
        has_bare_integers = cache(lambda: self.file[field].str.contains(r"^\d+$").any())
        for cell, number in odd.items():
            readings = [value for value in (number.with_point, number.with_comma) if value is not None]
            if len(set(readings)) < 2:
                values[cell] = readings[0] if readings else float("nan")
            elif whole and (min(readings, key=abs) % 1 or has_bare_integers()):
                values[cell] = max(readings, key=abs)
            elif mark := self._settle_mark(cell, mark_shown(), currency):
                values[cell] = readings[mark == ","]
            else:
                cause = "{} could hold a decimal mark or a thousands mark."
                self.refuse(field, text == cell, cause, "Write numbers like 1234.50.")
        return text.replace_strict(
            values, default=text.cast(pl.Float64, strict=False), return_dtype=pl.Float64
        )

    def _settle_mark(self, cell: str, shown: str | None, currency: str | None) -> str | None:
        """The decimal mark for a cell like 1,250 or 1.250, given the one that the file has `shown`."""
        if "," in cell:
            return shown or (None if currency in _DECIMAL_COMMA_CURRENCIES else self.usual_mark)
        if not re.search(r"0\D*$", cell):
            return shown or self.usual_mark
        # A workbook's number never ends in a spare zero, so this was typed, in a style of its own.
        return None if self.sheet and shown == "." else shown

    def _mark_in(self, fields: Iterable[str]) -> str | None:
        """The decimal mark on which some columns of the whole file agree."""
        cells = pl.concat(self.file[field] for field in fields if self.has(field)).drop_nulls().unique()
        # Digits do not matter beyond whether they are zero, so a few patterns stand for every cell.
        patterns = cells.filter(cells.str.contains("[.,]")).str.replace_all("[1-9]", "1").unique()
        return decimal_mark(map(read_number, patterns))

    def quantities(
        self, field: str, currency: str | None = None, *, required: bool = True, whole: bool = False
    ) -> pl.Series:
        if not len(self) or not (required or self.has(field)):
            return self.text(field).cast(pl.Float64)
        values = self.numbers(field, currency, whole=whole)
        self.refuse(
            field, values.is_nan() | (values >= _LARGEST), "{} is not a usable number.", "Correct it."
        )
        self.refuse(field, values < 0, "{} is negative.", "Correct it.")
        self.refuse(field, (values % 1 != 0) & whole, "{} is not a whole number.", "Correct it.")
        remedy = "Download the file again with this column filled in."
        self.refuse(
            field,
            values.is_null() & required,
            "{} stands where a figure should, and missing is not zero.",
            remedy,
        )
        return values

    def counts(self, field: str, *, required: bool = True) -> pl.Series:
        return self.quantities(field, required=required, whole=True).cast(pl.Int64)

    def amounts(self, field: str, currency: str, *, required: bool = True) -> pl.Series:
        """Money, in micros."""
        return (self.quantities(field, currency, required=required) * MICROS).round().cast(pl.Int64)

    def dates(self, field: str, *, required: bool = True, within: Period | None = None) -> pl.Series:
        """Dates however they are spelt. `within` settles whether days or months come first."""
        text = self.text(field)
        readings = {cell: read_date(cell) for cell in text.drop_nulls().unique(maintain_order=True)}
        remedy = "Write dates like 2026-01-31."
        unread = text.is_in([cell for cell, days in readings.items() if not any(days)]) | (
            text.is_null() & required
        )
        self.refuse(field, unread, "{} is not a date.", remedy)
        orders = [{cell: days[side] for cell, days in readings.items()} for side in (0, 1)]
        whole = [order for order in orders if all(order.values())]
        possible = [
            order
            for order in whole
            if within and all(day and within[0] <= day <= within[1] for day in order.values())
        ] or whole
        if not possible or possible[0] != possible[-1]:
            unclear = text.is_in([cell for cell, days in readings.items() if days[0] != days[1]])
            self.refuse(
                field,
                unclear,
                "{} could have the day or the month first.",
                f"{remedy} For a report, --period also settles it.",
            )
        return text.replace_strict(possible[0], default=None, return_dtype=pl.Date)
