"""Files as people save them give the clean file's result, or a message that names the cause."""

from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from ad_account.marketplaces import MARKETPLACES
from bidwright import Refusal
from bidwright.amazon.recognise import recognise
from bidwright.amazon.spellings import read_date, read_number
from tests.shop import (
    END,
    FAIR,
    GOOD,
    SHEET,
    THREE,
    TODAY,
    after,
    bulk_rows,
    days_until,
    grid,
    id_of,
    report_rows,
    write_csv,
    write_workbook,
)

BULK_NAME = "bulk-a1shop-20260214-20260315"
BIG = FAIR.but(text="tasse à café, “grande”", clicks=1234, orders=100, cpc=1.01, price=12.345)
REPORT = grid(report_rows(BIG, days_until(END, 20)))


def read(path, market="US", period=None):
    return recognise(path).read(MARKETPLACES[market], period, TODAY)[0]


def each_cell(rows, change, kind=object):
    return [
        rows[0],
        *([change(cell) if isinstance(cell, kind) else cell for cell in row] for row in rows[1:]),
    ]


def with_dates(layout):
    return [REPORT[0], *([date.fromisoformat(row[0]).strftime(layout), *row[1:]] for row in REPORT[1:])]


def german(number):
    return f"{number:,}".translate(str.maketrans(",.", ".,"))


SAVED_AS = {
    "semicolons and decimal commas": (each_cell(REPORT, german, int | float), {"delimiter": ";"}),
    "tabs in UTF-16": (REPORT, {"delimiter": "\t", "encoding": "utf-16"}),
    "a byte order mark": (REPORT, {"encoding": "utf-8-sig"}),
    "old Mac line ends": (REPORT, {"lineterminator": "\r"}),
    "a title and empty rows": (
        [["Targeting report, March"], [], *REPORT[:5], [], [""] * 12, *REPORT[5:], []],
        {},
    ),
    "shouted headers": ([[" " + name.upper().replace(" ", "\xa0") for name in REPORT[0]], *REPORT[1:]], {}),
    "columns reversed": ([row[::-1] for row in REPORT], {}),
    "dollars and thousands": (each_cell(each_cell(REPORT, "${:,.2f}".format, float), "{:,}".format, int), {}),
    "a totals row": ([*REPORT, ["Total", *[""] * 5, *[1] * 6]], {}),
    "the header twice": ([*REPORT[:4], REPORT[0], *REPORT[4:]], {}),
    "trailing separators": ([[*row, ""] for row in REPORT], {}),
    **{
        f"dates like {layout}": (with_dates(layout), {})
        for layout in ["%b %d, %Y", "%m/%d/%y", "%d/%m/%Y", "%d.%m.%Y", "%d-%b-%y", "%Y%m%d"]
    },
}


@pytest.mark.parametrize("way", SAVED_AS)
def test_a_report_reads_the_same_however_it_is_saved(shop, way):
    rows, dialect = SAVED_AS[way]
    clean = read(write_csv(shop.path("clean.csv"), REPORT))
    assert clean.rows.row(0, named=True)["spend"] == 1_246_340_000
    assert read(write_csv(shop.path("saved.txt"), rows, **dialect)).rows.equals(clean.rows)


def test_a_workbook_with_date_cells_on_a_later_sheet_reads_the_same(shop):
    typed = [REPORT[0], *([datetime.fromisoformat(row[0]), *row[1:]] for row in REPORT[1:])]
    book = write_workbook(shop.path("report.dat"), {"Notes": [["for Sam"]], "Data": [[], ["March"], *typed]})
    assert read(book).rows.equals(read(write_csv(shop.path("clean.csv"), REPORT)).rows)


def test_a_bulk_sheet_reads_the_same_as_csv_with_numeric_ids_or_split_over_sheets(shop):
    rows = grid(bulk_rows([each.but(id=f"{each.id}456789012345") for each in THREE]))
    early = [
        [name.replace(" ID", " Id").replace("Keyword Id", "Keyword Id (Read only)") for name in rows[0]],
        *rows[1:],
    ]
    numeric = each_cell(
        rows,
        lambda cell: (
            float(cell) if cell.isdigit() else cell.upper() if cell in ("enabled", "Keyword") else cell
        ),
        str,
    )
    clean, *others = (
        read(file)
        for file in [
            write_workbook(shop.path(f"{BULK_NAME}.xlsx"), {SHEET: rows}),
            write_csv(shop.path(f"{BULK_NAME}.csv"), early, delimiter=";"),
            write_workbook(shop.path(f"{BULK_NAME} (1).XLSX"), {"Sheet1": numeric}),
            write_workbook(
                shop.path(f"{BULK_NAME}.xlsx"), {f"{SHEET} 1": rows[:6], f"{SHEET} 2": rows[:1] + rows[6:]}
            ),
        ]
    )
    assert clean.targets["target_id"][0] == "101456789012345"
    for other in others:
        assert other.targets.equals(clean.targets)
        assert other.campaigns.equals(clean.campaigns)


def unified(keyword, day, **cells):
    metrics = dict(
        zip(
            ["Impressions", "Clicks", "Total cost", "Sales", "Purchases", "Units sold"],
            keyword.metrics.values(),
            strict=True,
        )
    )
    ids = {
        "Campaign ID": f'="{id_of("Main")}"',
        "Ad group ID": id_of("Main", "mugs"),
        "Target ID": f'="{keyword.id}"',
    }
    target = {"Targeting": keyword.words, "Targeting match type": "EXACT"}
    return {
        "Date": f"{day:%b %d, %Y}",
        "Budget currency": "USD",
        "Ad product": "Sponsored Products",
        **ids,
        **target,
        **metrics,
        "Sales (promoted)": 1,
        **cells,
    }


def test_a_unified_report_joins_by_id_or_text_and_leaves_out_other_products_and_currencies(shop):
    day = FAIR.but(clicks=5, orders=1)
    rows = [
        unified(day, each, **{"Placement classification": place})
        for each in days_until(END, 30)
        for place in ("Top", "Other")
    ]
    rows += [unified(GOOD, END, **{"Target ID": ""})]
    rows += [
        unified(FAIR, END, **{"Ad product": "Sponsored Brands"}),
        unified(FAIR, END, **{"Budget currency": "CAD"}),
    ]
    report = shop.run(shop.sheet(), shop.csv(rows))
    assert (report.files[1].clicks, report.files[1].notes) == (
        600,
        ["Left out 2 rows of other ad products or marketplaces."],
    )
    assert (shop.api().explain(FAIR.id).evidence.orders, shop.api().explain(GOOD.id).evidence.orders) == (
        60,
        75,
    )


@pytest.mark.parametrize(
    "cells",
    [
        {"Date range": "Mar 15, 2026 - Mar 15, 2026"},
        {"Day of Month": 15, "Month": 3, "Year": 2026},
        {"Day of Month": 15, "Month": "March", "Year": 2026},
        {"Date": "2026年3月15日"},
    ],
)
def test_a_unified_report_may_state_its_day_in_other_ways(shop, cells):
    row = {name: value for name, value in unified(FAIR, END).items() if name != "Date"} | cells
    assert read(shop.csv([row])).end == END


@pytest.mark.parametrize(("bids", "kept"), [([1, 1], [None, None]), ([0.8, 1], [800_000, 1_000_000])])
def test_a_reports_bid_is_history_only_if_it_varies(shop, bids, kept):
    rows = [
        unified(FAIR, day, **{"Target bid": bid}) for day, bid in zip(days_until(END, 2), bids, strict=True)
    ]
    assert read(shop.csv(rows)).rows["bid"].to_list() == kept


def changed(rows, line, column, cell):
    rows = [list(row) for row in rows]
    rows[line - 1][rows[0].index(column)] = cell
    return rows


BULK = grid(bulk_rows(THREE))
REFUSED = [
    (changed(REPORT, 3, "Spend", "lots"), "row 3, column “Spend”: “lots” is not a usable number"),
    (changed(REPORT, 3, "Spend", "inf"), "not a usable number"),
    (changed(REPORT, 3, "Spend", "-4"), "is negative"),
    (changed(REPORT, 3, "Clicks", "1.5"), "not a whole number"),
    (changed(REPORT, 3, "Clicks", "n/a"), "missing is not zero"),
    (changed(REPORT, 3, "Date", "soon"), "row 3, column “Date”: “soon” is not a date"),
    (changed(REPORT[:2], 2, "Date", "03/04/2026"), "day or the month first"),
    ([*REPORT, REPORT[1]], "row 22.*already has a row"),
    ([*REPORT, [*REPORT[1], "5"]], "row 22: This row has more cells"),
    ([*REPORT[:-1], REPORT[-1][:8]], "row 21.*missing is not zero"),
    ([row[:-2] for row in REPORT], "no Orders column"),
    (REPORT[:1], "no rows"),
    (changed(BULK, 6, "Keyword ID", "1.01457E+14"), "a spreadsheet has rounded"),
    (changed(BULK, 6, "Keyword ID", "102"), "row 7: Target 102 appears twice"),
    (changed(BULK, 6, "State", "activé"), "“activé” is not a value"),
    (changed(BULK, 6, "Operation", "Update"), "bidwright check"),
    (changed(BULK, 6, "Bid", "n/a"), "not a bid"),
    (BULK[:1], "no Sponsored Products keywords"),
    ([["sku", "price"], ["A", "1.230"]], "decimal mark or a thousands mark"),
    ([["sku", "price"]], "lists no products"),
    (changed(BULK, 6, "Product", "Sponsered Products"), "“Sponsered Products” is not a value"),
    (changed(REPORT, 3, "Campaign Name", ""), "row 3.*target unknown"),
    ([["sku", "price"], ["A", 1], ["a", 2]], "row 3.*listed twice"),
    ([["title", "price"], ["Mug", 1]], "no sku or asin column"),
    ([["name", "age"], ["Sam", 40]], "No header row"),
]


@pytest.mark.parametrize(("rows", "message"), REFUSED)
def test_a_file_that_cannot_be_trusted_is_refused_and_nothing_is_stored(shop, rows, message):
    with pytest.raises(Refusal, match=f"{BULK_NAME}.csv.*{message}"):
        shop.load(shop.catalog(), write_csv(shop.path(f"{BULK_NAME}.csv"), rows))
    assert shop.is_empty()


@pytest.mark.parametrize(
    ("text", "market", "price"),
    [
        ('sku,price\nA,"1,234"', "US", 1234),
        ("sku,price\nA,1.234", "US", 1.234),
        ("sku;price;fees\nA;1.234;0,5", "DE", 1234),
        ("sku;price;fees\nA;1,234;0,5", "DE", 1.234),
        ("sku,price\nA,2.350\nB,30\nC,9.99", "US", 2.35),
    ],
)
def test_three_digits_after_a_mark_are_settled_by_the_rest_of_the_file(shop, text, market, price):
    assert read(shop.text(text), market).products["price"][0] == price * 1_000_000


def test_text_in_an_old_code_page_is_refused_rather_than_garbled(shop):
    with pytest.raises(Refusal, match=r"line 2: .*UTF-8"):
        read(write_csv(shop.path("report.csv"), REPORT, encoding="cp1252"))


def test_the_period_settles_whether_days_or_months_come_first(shop):
    file = write_csv(shop.path("report.csv"), changed(REPORT[:2], 2, "Date", "03/04/2026"))
    assert read(file, period=(date(2026, 3, 1), END)).end == date(2026, 3, 4)


def test_a_sheet_whose_name_has_no_dates_needs_a_period(shop):
    file = write_workbook(shop.path("BulkSheetExport.xlsx"), {SHEET: BULK})
    with pytest.raises(Refusal, match="--period"):
        shop.load(file)
    assert shop.load(file, period="2026-03-01:2026-03-15").files[0].start == after(-14)


def test_the_marketplace_comes_from_a_report_and_is_never_guessed(shop):
    for files in [[shop.sheet()], [shop.csv(report_rows(FAIR, [END], currency="EUR"))]]:
        with pytest.raises(Refusal, match="--marketplace"):
            shop.api().import_files(*files)
    assert (
        shop.api().import_files(shop.sheet(), shop.csv(report_rows(FAIR, [END], currency="GBP"))).marketplace
        == "UK"
    )
    with pytest.raises(Refusal, match="on Amazon UK, not US"):
        shop.load(shop.sheet())


def test_the_catalog_imported_last_counts_whatever_the_date_acted_on(shop):
    shop.load(shop.catalog(), today=after(300))
    assert (
        shop.run(shop.sheet([GOOD]), shop.catalog(MUGS={"stock": 0}), goals=[{"kind": "profit"}]).changed == 0
    )


def test_catalogs_merge_by_sku_or_asin_and_missing_stays_unknown(shop):
    costs = shop.text("SKU;Price;Unit Cost;Fees;Stock\nmugs;30,00;8,00;10,00;\n")
    shop.run(shop.sheet([GOOD]), costs, goals=[{"kind": "profit"}])
    assert shop.bids == {GOOD.id: 1.25}
    assert shop.run(shop.text("asin,stock\nB0MUGS,0\n")).changed == 0
    shop.run(shop.text("asin,stock\nB0MUGS,40\n"))
    assert shop.bids == {GOOD.id: 1.25}


@given(
    st.decimals(0, 10**9, places=2),
    st.sampled_from(["", "$", "Rs.", "EUR "]),
    st.sampled_from([",.", ".,", " ,", "'."]),
)
def test_an_amount_with_cents_is_read_exactly_in_any_style(amount, sign, marks):
    number = read_number(sign + f"{amount:,}".translate(str.maketrans(",.", marks)))
    assert {number.with_point, number.with_comma} - {None} == {float(amount)}


@given(st.text("0123456789.,-/ :eE$TZ年月日", max_size=24) | st.text(max_size=12))
def test_any_cell_gives_a_value_or_none(text):
    number = read_number(text)
    assert all(isinstance(value, float | None) for value in (number.with_point, number.with_comma))
    assert all(day is None or day.year > 1980 for day in read_date(text))
