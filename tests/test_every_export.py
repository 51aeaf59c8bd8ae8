"""Each kind of report, in each layout and language, and Amazon's own product files."""

from datetime import date

import pytest

from ad_account.marketplaces import MARKETPLACES
from bidwright import Refusal
from bidwright.amazon.recognise import recognise
from bidwright.amazon.vocabulary import built_in
from tests.shop import (
    END,
    FAIR,
    GOOD,
    INFO,
    SHEET,
    THREE,
    TODAY,
    after,
    bulk_rows,
    days_until,
    grid,
    report_rows,
    term_rows,
    write_workbook,
)

DAY = FAIR.but(clicks=10, orders=2)
CLASSIC = {
    "Impressions": 900,
    "Clicks": 10,
    "Spend": 9,
    "14 Day Total Sales ": 60,
    "14 Day Total Orders (#)": 2,
}
UNIFIED = {"Impressions": 900, "Clicks": 10, "Total cost": 9, "Sales": 60, "Purchases": 2, "Sales (halo)": 7}
TIMES = [
    {"Date": "Mar 15, 2026"},
    {"Date": "Mar 15, 2026", "Start Date": "Jan 1, 2020", "End Date": ""},
    {"Start Date": "3/15/26", "End Date": "3/15/26"},
    {"Date range": "Mar 15, 2026 - Mar 15, 2026"},
]


def read(path, market="US", period=None, vocabulary=None):
    return recognise(path, vocabulary).read(MARKETPLACES[market], period, TODAY)[0]


@pytest.mark.parametrize(
    ("metrics", "time"), list(zip([CLASSIC, CLASSIC, CLASSIC, UNIFIED], TIMES, strict=True))
)
@pytest.mark.parametrize(
    ("kind", "cells", "detail"),
    [
        ("campaign_report", {}, None),
        ("placement_report", {"Placement": "Top of Search on-Amazon"}, "top"),
        ("placement_report", {"Placement classification": "Detail Page on-Amazon"}, "product_page"),
        ("advertised_product_report", {"Advertised SKU": "MUGS", "Advertised ASIN": "B0MUGS"}, "MUGS"),
        ("advertised_product_report", {"Advertised product ID": "B0MUGS"}, "B0MUGS"),
        ("search_term_report", {"Targeting": "*", "Search term": "none"}, "none"),
    ],
)
def test_each_report_imports_before_any_bulk_sheet(shop, metrics, time, kind, cells, detail):
    row = {**time, "Campaign Name": "Main", **cells, **metrics}
    path = shop.csv([row, {"Campaign Name": "Total", **metrics}])
    (file,) = shop.load(path).files
    assert (file.kind, file.end, file.clicks, file.spend, file.sales, file.orders) == (
        kind,
        END,
        10,
        9,
        60,
        2,
    )
    assert read(path).rows["detail"].to_list() == [detail]
    assert read(path).attribution_days == (14 if metrics is CLASSIC else None)
    assert not shop.load(path).files[0].new
    assert shop.run(shop.sheet()).targets == 3


def test_a_report_without_dates_needs_a_period(shop):
    path = shop.csv([{"Campaign Name": "Main", "Start Date": "2020-01-01", "End Date": "", **CLASSIC}])
    with pytest.raises(Refusal, match="--period"):
        shop.load(path)
    assert shop.load(path, period="2026-03-01:2026-03-15").files[0].start == after(-14)


def test_a_summary_targeting_report_is_never_taken_for_days(shop):
    (row,) = report_rows(FAIR, [END])
    del row["Date"]
    report = shop.load(shop.sheet(), shop.csv([{"Start Date": "2026-03-01", "End Date": END, **row}]))
    assert (report.files[1].kind, report.files[1].clicks) == ("targeting_summary", 300)
    assert shop.account_now().daily.rows.is_empty()


def test_another_accounts_search_terms_are_refused(shop):
    shop.load(shop.sheet())
    with pytest.raises(Refusal, match="another account's"):
        shop.load(shop.csv(term_rows(FAIR.but(campaign="Theirs"), {"cup": (5, 1)})))


def test_a_faulty_search_term_sheet_does_not_cost_the_bids(shop):
    terms = grid([{"Campaign ID": "1", "Customer Search Term": "cup", **DAY.metrics, "Clicks": "many"}])
    (file,) = shop.load(shop.sheet(extra_sheets={"SP Search Term Report": terms})).files
    assert file.clicks == 900
    assert any("search terms were left out" in note and "“many”" in note for note in file.notes)


ENGLISH = (
    f"{SHEET}|{INFO}|Product|Entity|Campaign ID|Keyword ID|Campaign Name|State|Bid|Keyword Text|Match Type|"
    "Placement|Percentage|Clicks|Spend|Sales|Orders|Keyword|Campaign|Bidding "
    "Adjustment|enabled|Exact|Placement Top"
)
LANGUAGES = {
    "de": "Sponsored Products-Kampagnen| (Nur zu "
    "Informationszwecken)|Produkt|Entität|Kampagnen-ID|Keyword-ID|"
    "Kampagnenname|Zustand|Gebot|Keyword-Text|Übereinstimmungstyp|Platzierung|Prozentsatz|Klicks|Ausgaben|"
    "Verkäufe|Bestellungen|Keyword|Kampagne|Gebotsanpassung|Aktiviert|Genau\xa0Passend|Top-Platzierung",
    "es": "Camp. de Sponsored Products| (Solo informativo)|Producto|Entidad|ID "
    "de la campaña|ID de palabra clave|"
    "Nombre de la campaña|Estado|Puja|Texto de palabra clave|Tipo de "
    "coincidencia|Emplazamiento|Porcentaje|Clics|"
    "Gasto|Ventas|Pedidos|Palabra clave|Campaña|Ajuste de puja|activada|Exacta|Emplazamiento superior",
    "ja": "スポンサープロダクト広告キャンペーン|（情報提供のみ）|プロダクト|エンティティ|"
    "キャンペーンID|キーワードID|"
    "キャンペーン名|ステータス|入札額|キーワードテキスト|マッチタイプ|掲載枠|割合|クリック数|支出|売上|注文|"
    "キーワード|キャンペーン|入札調整|有効|完全一致|掲載枠のトップ",
    "zh": "商品推广活动|（仅供参考）|产品|实体层级|广告活动编号|关键词编号|广告活动名称|"
    "状态|竞价|关键词文本|匹配类型|"
    "广告位|百分比|点击量|花费|销量|订单数量|关键词|广告活动|竞价调整|已启用|精准|广告位：搜索结果首页首位",
}


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_bulk_workbook_reads_the_same_in_each_language(shop, language):
    words = dict(zip(ENGLISH.split("|"), LANGUAGES[language].split("|"), strict=True))

    def translated(rows):
        return [
            [
                words.get(cell, cell.replace(INFO, words[INFO])) if isinstance(cell, str) else cell
                for cell in row
            ]
            for row in rows
        ]

    rows = grid(bulk_rows(THREE, campaigns={"Main": {"top": 40}}))
    terms = [
        {"Product": product, "Campaign ID": "1", "Customer Search Term": "cup", **DAY.metrics}
        for product in ("Sponsored Products", "Sponsored Brands")
    ]
    name = "bulk-a1shop-20260214-20260315.xlsx"
    clean = read(write_workbook(shop.path(name), {SHEET: rows, "SP Search Term Report": grid(terms[:1])}))
    sheets = {
        words[SHEET]: translated(rows),
        "1": translated(grid(terms[:1])),
        "2": translated(grid(terms[1:])),
    }
    other = read(write_workbook(shop.path(name), sheets))
    assert (clean.adjustments["percent"].to_list(), len(clean.search_terms)) == ([40], 1)
    for table in ("targets", "campaigns", "adjustments", "ads", "search_terms"):
        assert getattr(other, table).equals(getattr(clean, table))


@pytest.mark.parametrize(
    "header",
    [
        "Datum,Kampagnen-Name,Suchbegriff des Kunden,Klicks,Ausgaben,14 Tage – Umsatz "
        "gesamt (€),14\xa0Tage Aufträge gesamt (#)",
        "Fecha,Nombre de la campaña,Término de búsqueda de cliente,Clics,Gasto,Ventas "
        "totales de 14 días,Pedidos totales de 14 días (#)",
        "日付,キャンペーン名,カスタマーの検索キーワード,クリック,費用,広告がクリックされてから14日間の総売上高,広告がクリックされてから14日間の合計注文数",
        "日期,广告活动名称,客户搜索词,点击量,花费,14天总销售额,14天总订单数(#)",
    ],
)
def test_a_vendors_report_reads_in_each_language(shop, header):
    report = read(shop.text(f"{header}\n2026-03-15,Main,cup,10,9,60,2\n"))
    assert report.attribution_days == 14
    assert report.rows.select("detail", "clicks", "spend", "sales", "orders").row(0) == (
        "cup",
        10,
        9e6,
        60e6,
        2,
    )


def test_aliases_teach_another_language(shop):
    path = shop.text(
        "Jour,Campagne,Emplacement,Clicks,Dépenses,Sales,Orders\n2026-03-15,Main,Haut,10,9,60,2\n"
    )
    with pytest.raises(Refusal):
        read(path)
    french = (
        "headers: {Date: Jour, Campaign Name: Campagne, Placement: Emplacement, Spend: "
        "[Dépenses]}\nvalues: {Placement Top: haut}"
    )
    rows = read(path, vocabulary=built_in().with_aliases(french)).rows
    assert rows.select("detail", "spend").row(0) == ("top", 9e6)


@pytest.mark.parametrize(
    ("text", "message"),
    [("headers: {Spent: x}", "“Spent” is not"), ("- [", "not a file of"), ("Spend: x", "not a file of")],
)
def test_faulty_aliases_are_refused(text, message):
    with pytest.raises(Refusal, match=message):
        built_in().with_aliases(text)


LISTINGS = (
    "item-name\tlisting-id\tseller-sku\tprice\tquantity\tasin1\tfulfillment-channel\n"
    '"Big" mug, 5" tall\t1\tMUGS\t31.5\t\tB0MUGS\tAMAZON_NA\n'
    '"Odd bowl\t2\tBOWL\t12\t7\tB0BOWL\tDEFAULT\n'
    'Jug 9"\t3\tJUG\t20\t0\tB0JUG\tAMAZON_NA\n'
)
INVENTORY = (
    "sku\tasin\tproduct-name\tyour-price\tmfn-fulfillable-quantity\tafn-listing-exists\tafn-fulfillable-quantity\n"
    "MUGS\tB0MUGS\tMug\t31.5\t\tYes\t40\nBOWL\tB0BOWL\tBowl\t12\t\tNo\t0\n"
)
FEES = (
    "sku\tasin\tamazon-store\tproduct-group\tbrand\tyour-price\tsales-price\tcurrency\testimated-fee-total\n"
    "MUGS\tB0MUGS\tUS\tKitchen\tTolvane\t31.5\t30\tUSD\t9.5\nMUGS\tB0MUGS\tCA\tKitchen\tTolvane\t44\t44\tCAD\t13\n"
    "BOWL\tB0BOWL\tUS\tKitchen\tTolvane\t12\t--\tUSD\t--\n"
)


def test_amazons_product_files_merge_and_erase_nothing(shop):
    own = shop.text("sku,category,unit_cost,fees\nMUGS,Mugs,8,\nBOWL,,3,4\n")
    shop.load(shop.sheet(), own, *(shop.text(text, "report.txt") for text in (LISTINGS, INVENTORY, FEES)))
    assert not shop.load(shop.text(LISTINGS.replace("31.5", "30"))).files[0].new
    assert shop.account_now().products.select(
        "sku", "title", "category", "price", "unit_cost", "fees", "stock"
    ).rows() == [
        ("BOWL", '"Odd bowl', "Kitchen", 12e6, 3e6, 4e6, 7),
        ("JUG", 'Jug 9"', None, 20e6, None, None, None),
        ("MUGS", '"Big" mug, 5" tall', "Mugs", 30e6, 8e6, 9.5e6, 40),
    ]


def test_an_inventory_report_stops_a_raise(shop):
    assert (
        shop.run(shop.sheet([GOOD]), shop.text(INVENTORY.replace("\t40", "\t0")), max_acos=0.3).changed == 0
    )


BY_ASIN = (
    "(Parent) ASIN,(Child) ASIN,Title,Units Ordered,Ordered Product Sales,Total Order Items\n"
    'B0P,B0MUGS,Mug,200,"$5,000.00",190\nB0Q,B0MUGS,Mug,100,"$2,500.00",90\nB0P,B0BOWL,Bowl,30,$300.00,30\n'
)


def test_a_business_report_gives_units_a_day_and_a_price_where_there_is_none(shop):
    shop.load(shop.sheet(), shop.text("sku,price\nMUGS,30\n"))
    (file,) = shop.load(shop.text(BY_ASIN)).files
    assert (file.kind, file.rows, file.clicks, file.sales, file.orders) == (
        "business_report",
        3,
        None,
        7800,
        310,
    )
    assert "--period" in file.notes[0]
    shop.load(shop.text(BY_ASIN), period="2026-02-14:2026-03-15")
    products = shop.account_now().products.sort("asin")
    assert products.select("asin", "price", "units_per_day").rows() == [
        ("B0BOWL", 10e6, 1),
        ("B0MUGS", 30e6, 10),
    ]


@pytest.mark.parametrize(
    ("market", "cells", "period"),
    [
        (
            "US",
            [f"{day.month}/{day.day}/26" for day in days_until(date(2026, 3, 7), 3)],
            (date(2026, 3, 5), date(2026, 3, 7)),
        ),
        ("UK", ["05/03/2026", "06/03/2026"], (date(2026, 3, 5), date(2026, 3, 6))),
        ("US", ["2026-03-01", "2026-03-08"], (date(2026, 3, 1), date(2026, 3, 14))),
        ("US", ["2026-01-01", "2026-02-01"], (date(2026, 1, 1), date(2026, 2, 28))),
    ],
)
def test_a_business_report_by_day_week_or_month_knows_its_period(shop, market, cells, period):
    report = read(shop.csv([{"Date": cell, "Ordered Product Sales": 5} for cell in cells]), market)
    assert (report.start, report.end) == period


def test_a_daily_campaign_report_makes_a_budgets_spend_exact(shop):
    def spent(**scope):
        goal = {"kind": "budget", "amount": 5000, "period": "month", **scope}
        return shop.run(goals=[goal]).goals[0].detail

    def report(last, days):
        return shop.csv([{"Date": day, "Campaign Name": "Main", **CLASSIC} for day in days_until(last, days)])

    shop.load(shop.sheet(), report(after(-7), 10))
    assert "estimate" in spent()
    shop.load(report(END, 9))
    assert "$135.00 of $5,000.00 spent since 2026-03-01 (from the reports)" in spent()
    assert "estimate" in spent(scope={"target_ids": [FAIR.id]})


def test_a_vendors_orders_are_awaited_for_fourteen_days(shop):
    for account, files, days in [
        ("seller", [shop.sheet()], 7),
        ("vendor", [shop.sheet(ads={"MUGS": {"SKU": None}})], 14),
        ("stated", [shop.sheet(), shop.csv([{"Date": END, "Campaign Name": "Main", **CLASSIC}])], 14),
    ]:
        shop.account = account
        shop.load(*files)
        assert len(shop.account_now().daily.lag) == days + 1
