"""A ceiling on ad spend over all sales, and both it and max_cpc in words."""

import pytest

from bidwright import Refusal
from tests.scripted import Talk, plain
from tests.shop import END, FAIR, TODAY, after, days_until, warned

# Each spends 9 a day and sells 30.
TWO = [FAIR, FAIR.but(id="201", group="bowls")]
BY_ASIN = "(Child) ASIN,Units Ordered,Ordered Product Sales\nB0MUGS,300,9000\nB0BOWLS,30,900\nB0JUGS,10,300\n"


def tacos(ceiling, **fields):
    return {"kind": "tacos", "max_tacos": ceiling, **fields}


def by_date(shop, a_day, end=END):
    return shop.csv([{"Date": day, "Ordered Product Sales": a_day} for day in days_until(end, 60)])


@pytest.mark.parametrize(("all_sales", "direction"), [(160, -1), (400, 1)])
def test_the_same_ads_are_cut_or_raised_by_what_else_sells(shop, all_sales, direction):
    report = shop.run(shop.sheet(TWO), by_date(shop, all_sales), goals=[tacos("10%")])
    organic = all_sales - 60
    assert [(bid - 1) * direction > 0 for bid in shop.bids.values()] == [True, True]
    assert report.forecast.spend.mid <= 0.1 * (organic + report.forecast.sales.mid)
    assert (report.goals[0].status, report.goals[0].detail[:5]) == ("met", "TACOS")
    assert shop.api().replay(report.run).identical


def test_a_product_is_judged_on_its_own_total_sales(shop):
    goals = [tacos(0.1, scope={"skus": [sku]}) for sku in ("MUGS", "BOWLS")]
    shop.load(shop.sheet(TWO), by_date(shop, 340), shop.text(BY_ASIN))
    with pytest.raises(Refusal, match="by child ASIN, with its --period"):
        shop.run(goals=goals)
    shop.run(shop.text(BY_ASIN), period="2026-02-14:2026-03-15", goals=goals)
    assert shop.bids == {FAIR.id: 1.25, "201": 0.75}


def test_the_filters_hold_anyones_sheet_to_it_and_old_totals_are_warned_of(shop):
    assert warned(
        shop.run(shop.sheet(TWO), by_date(shop, 180, after(-20)), goals=[tacos(0.1)]), "new Business Report"
    )
    report = shop.api().check(shop.updates({"Keyword ID": FAIR.id, "Bid": 1.25}))
    assert [(each.filter, each.limit) for each in report.rejections] == [("tacos", 0.1)]


@pytest.mark.parametrize(
    ("goal", "message"),
    [(tacos(0.1), "Business Report"), (tacos(0.1, scope={"campaigns": ["Main"]}), "belong to products")],
)
def test_it_is_refused_where_total_sales_are_unknown(shop, goal, message):
    with pytest.raises(Refusal, match=message):
        shop.run(shop.sheet(TWO), goals=[goal])


def test_in_chat_tacos_is_asked_about_then_set_corrected_and_removed(shop):
    shop.load(shop.sheet(TWO), by_date(shop, 200))
    talk = Talk(today=TODAY)
    assert talk("keep tacos under 12% => efficiency; tacos 12%").outcome == "clarify"
    assert plain(talk("2").goals) == [tacos(0.12)]
    assert plain(Talk(today=TODAY)("make the tacos 11% => fix efficiency; tacos 11%", "2").goals) == [
        tacos(0.11)
    ]
    assert Talk(today=TODAY)("delete the tacos limit => drop efficiency").goals == []


@pytest.mark.parametrize(
    ("lines", "limits"),
    [
        (["max bid 1.20 => bids; max 1.20"], {"max_bid": 1.2}),
        (["never pay over 1.20 a click => bids; max 1.20"], {"max_cpc": 1.2}),
        (["CPC cap 1.20 => bids; max 1.20", "make it 1.10 => fix; amount 1.10"], {"max_cpc": 1.1}),
        (["cpc is up, cap bids at 1.20 => bids; max 1.20", "1"], {"max_bid": 1.2}),
        (
            ["max cpc 1.50 => bids; max 1.50", "max bid 1.20 => bids; max 1.20"],
            {"max_bid": 1.2, "max_cpc": 1.5},
        ),
    ],
)
def test_in_chat_a_cap_is_on_the_bid_or_the_click_as_the_message_says(shop, lines, limits):
    shop.load(shop.sheet(TWO))
    assert plain(Talk(today=TODAY)(*lines).goals) == [{"kind": "bid_limits", **limits}]
