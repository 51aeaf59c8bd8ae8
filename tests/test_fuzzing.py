"""Damaged files give a refusal or the right figures, and never a traceback."""

import os
from collections import Counter
from decimal import Decimal
from io import BytesIO
from zipfile import ZipFile

import openpyxl
import polars as pl
import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st
from openpyxl.utils.escape import unescape

from ad_account.marketplaces import MARKETPLACES, MICROS
from bidwright import Refusal
from bidwright.amazon.recognise import recognise
from bidwright.amazon.upload_sheet import read_updates
from bidwright.amazon.workbook import workbook
from intents.goals_file import parse_goals
from tests.shop import (
    END,
    FAIR,
    SHEET,
    THREE,
    TODAY,
    acos,
    bulk_rows,
    days_until,
    grid,
    hourly_rows,
    report_rows,
    term_rows,
    write_csv,
    write_workbook,
)

fuzzing = settings(max_examples=int(os.environ.get("BIDWRIGHT_TEST_EXAMPLES", 25)))
US, PERIOD = MARKETPLACES["US"], (days_until(END, 30)[0], END)
TABLES = {
    "sheet": grid(bulk_rows(THREE)),
    "upload": grid([row | {"Operation": "Update"} for row in bulk_rows(THREE)]),
    "daily": grid(report_rows(FAIR, days_until(END, 4))),
    "hourly": grid(hourly_rows(FAIR, END, range(4))),
    "terms": grid(term_rows(FAIR, {"tall mug": (10, 1), "red mug": (20, 0)})),
    "catalog": [
        ["sku", "title", "price", "unit_cost", "stock"],
        ["A", "Mug", 30, 8, 5],
        ["B", "Pot", 9.5, 2, 0],
    ],
}
AWKWARD = [
    "",
    "-",
    "-1",
    "1e400",
    "9" * 30,
    "0",
    "nan",
    "1,2,3",
    "٣",
    "\0",
    '"',
    "=1+1",
    "0001-01-01",
    "9999-12-31",
    "0001-01-01T00:00+10:00",
    "31/02/2026",
    "24",
    "Total",
    "²",
]
CELLS = (
    st.sampled_from(AWKWARD)
    | st.text(st.characters(codec="utf-8"), max_size=8)
    | st.text("0123456789.,-$%e/: ", max_size=10)
)


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzzing") / "file.csv"


def read(path, kind):
    try:
        return read_updates(path, US) if kind == "upload" else recognise(path).read(US, PERIOD, TODAY)[0]
    except Refusal:
        return None


# Where, how many bytes go, and what comes instead. None repeats them.
DAMAGE = st.lists(
    st.tuples(
        st.integers(0, 10**4),
        st.sampled_from([0, 1, 5, 60]),
        st.none() | st.binary(max_size=3) | CELLS.map(str.encode),
    ),
    min_size=1,
    max_size=4,
)


def damaged(content, damage):
    for place, length, scrap in damage:
        start = place * 7919 % (len(content) + 1)
        content = (
            content[:start]
            + (2 * content[start : start + length] if scrap is None else scrap)
            + content[start + length :]
        )
    return content


@pytest.mark.parametrize("kind", TABLES)
@fuzzing
@given(data=st.data())
def test_damage_to_some_cells_leaves_the_other_rows_figures_alone(path, kind, data):
    rows = [list(row) for row in TABLES[kind]]
    clean, number = read(write_csv(path, rows), kind), data.draw(st.integers(1, len(rows) - 2))
    for column in data.draw(st.sets(st.integers(0, len(rows[0]) - 1), min_size=1, max_size=3)):
        rows[number][column] = data.draw(CELLS)

    record = read(write_csv(path, rows), kind)

    assert clean is not None
    if record is not None and kind != "upload":
        table = {"sheet": "targets", "catalog": "products"}.get(kind, "rows")
        found, wanted = (
            getattr(each, table).select(pl.col("^(clicks|spend|sales|orders|price|stock)$"))
            for each in (record, clean)
        )
        assert (Counter(wanted.rows()) - Counter(found.rows())).total() <= 1


@pytest.mark.parametrize("kind", TABLES)
@fuzzing
@given(damage=DAMAGE)
def test_damaged_text_is_read_or_refused(path, kind, damage):
    assert read(write_csv(path, TABLES[kind]), kind) is not None

    path.write_bytes(damaged(path.read_bytes(), damage))

    read(path, kind)


@fuzzing
@given(damage=DAMAGE, part=st.sampled_from(["", "sheet1.xml", "workbook.xml", "Strings.xml", "styles.xml"]))
def test_a_damaged_workbook_is_read_or_refused(path, damage, part):
    assert read(write_workbook(path, {SHEET: TABLES["sheet"]}), "sheet") is not None

    with ZipFile(BytesIO(path.read_bytes())) as clean, ZipFile(path, "w") as book:
        for name in clean.namelist():
            book.writestr(name, damaged(clean.read(name), damage if part and name.endswith(part) else []))
    path.write_bytes(damaged(path.read_bytes(), [] if part else damage))

    read(path, "sheet")


@fuzzing
@given(
    cents=st.lists(st.integers(0, 10**9), min_size=4, max_size=4),
    marks=st.sampled_from([",.", ".,", " ,", "\xa0,", "'.", " ."]),
    layout=st.sampled_from(["{}", "${}", "{} USD", " {} ", "US${}"]),
    separator=st.sampled_from(",;\t"),
)
def test_an_amount_is_read_as_it_was_meant_or_refused(path, cents, marks, layout, separator):
    rows = [list(row) for row in TABLES["daily"]]
    for row, amount in zip(rows[1:], cents, strict=True):
        row[rows[0].index("Spend")] = layout.format(
            f"{Decimal(amount) / 100:,.2f}".translate(str.maketrans(",.", marks))
        )

    record = read(write_csv(path, rows, delimiter=separator), "daily")

    assert record is not None or marks != ",."
    assert record is None or record.rows.sort("day")["spend"].to_list() == [
        amount * MICROS // 100 for amount in cents
    ]


GOALS = yaml.safe_dump(
    {
        "brand_terms": ["tolvane"],
        "goals": [
            acos("30%", scope={"skus": ["A"], "exclude": {"match_types": ["broad"]}}),
            {"kind": "budget", "amount": 900, "period": "month", "window": {"start": "2026-03-01"}},
            {"kind": "bid_limits", "max_bid": 1.5, "min_bid": 0.2},
            {"kind": "stock_guard", "min_days_cover": 10},
        ],
    }
)


@settings(fuzzing, max_examples=4 * fuzzing.max_examples)
@given(damage=DAMAGE)
def test_a_damaged_goals_file_is_refused_or_means_what_it_is_written_back_as(damage):
    try:
        goals = parse_goals(damaged(GOALS.encode(), damage).decode(errors="replace"))
    except Refusal:
        return
    assert goals.model_validate(goals.as_written()) == goals


@fuzzing
@given(
    rows=st.lists(
        st.tuples(st.none() | CELLS.filter(bool) | st.just("a_x000D_<&>"), st.none() | st.integers(0, 10**9)),
        max_size=5,
    )
)
def test_a_workbook_gives_back_its_text_and_numbers(rows):
    rows = [*((text, cents and cents / 100) for text, cents in rows), ("last", 1.0)]
    content = workbook(pl.DataFrame(rows, {"Text": pl.String, "Bid": pl.Float64}, orient="row"), SHEET)

    sheet = openpyxl.load_workbook(BytesIO(content), read_only=True)[SHEET]

    assert (sheet.max_row, sheet.max_column) == (len(rows) + 1, 2)
    assert [
        (text and unescape(text), bid) for text, bid in sheet.iter_rows(min_row=2, values_only=True)
    ] == rows
    assert all(text.data_type != "f" for text, _ in sheet.iter_rows())
