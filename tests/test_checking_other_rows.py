"""`check` on rows that create something or change a campaign, and the limit on what a click can cost."""

import pytest

from tests.shop import FAIR, GOOD, THREE, acos, id_of, only, warned

MAIN, MUGS = (
    {"Campaign ID": id_of("Main")},
    {"Campaign ID": id_of("Main"), "Ad Group ID": id_of("Main", "mugs")},
)
KEPT = {"Portfolio ID": "77", "End Date": "20261231"}
FREEZE, PROTECT = {"kind": "freeze"}, {"kind": "protect"}


def top(percent):
    return {
        "Entity": "Bidding Adjustment",
        **MAIN,
        "State": None,
        "Placement": "placementTop",
        "Percentage": percent,
    }


def campaign(budget=5000, **cells):
    return {
        "Entity": "Campaign",
        **MAIN,
        "Campaign Name": "Main",
        "Daily Budget": budget,
        "Bidding Strategy": "Fixed bid",
        **KEPT,
        **cells,
    }


def keyword(text="red mug", bid=1, **cells):
    return {"Operation": "Create", **MUGS, "Keyword Text": text, "Match Type": "exact", "Bid": bid, **cells}


def negative(text, match="negativeExact"):
    return keyword(text, None, Entity="Negative Keyword", **{"Match Type": match})


def cpc(limit, **others):
    return {"kind": "bid_limits", "max_cpc": limit, **others}


def new_campaign(name="New", bid=1, state="enabled"):
    parent = {"Operation": "Create", "Campaign ID": name}
    group = {**parent, "Ad Group ID": "group one"}
    return [
        {"Entity": "Campaign", **parent, "Campaign Name": name, "Daily Budget": 10, "State": state},
        {"Entity": "Ad Group", **group, "Ad Group Name": "one", "Ad Group Default Bid": 0.5},
        {"Entity": "Product Ad", **group, "SKU": "BOWL"},
        keyword("bowl", bid, **group),
    ]


@pytest.mark.parametrize(
    ("rows", "goals", "filters"),
    [
        ([top(50), campaign(6000), keyword(), negative("free mug"), *new_campaign()], [], []),
        ([top(901)], [], ["placement_range"]),
        ([top("12.5%")], [], ["placement_range"]),
        ([top(10), top(20)], [], ["duplicate_row"]),
        ([top(10) | {"Campaign ID": "9"}], [], ["unknown_target"]),
        ([top(10)], [FREEZE], ["freeze"]),
        ([top(0)], [FREEZE], []),
        ([top(100)], [cpc(2)], []),
        ([top(101)], [cpc(2)], ["bid_limits"]),
        ([top(100), {"Keyword ID": FAIR.id, "Bid": 1.1}], [cpc(2)], ["bid_limits"]),
        ([campaign(**{"Bidding Strategy": "Dynamic bids - up and down"})], [cpc(1.5)], ["bid_limits"]),
        ([top(200)], [{"kind": "budget", "amount": 28, "period": "day"}], ["budget"]),
        ([campaign(0.5)], [], ["budget_range", "campaign_budget"]),
        ([campaign("lots")], [], ["budget_range", "campaign_budget"]),
        ([campaign(**{"Portfolio ID": None})], [], ["campaign_fields"]),
        ([campaign(**{"End Date": None})], [], ["campaign_fields"]),
        ([campaign(20)], [PROTECT], ["protect"]),
        ([campaign(State="paused")], [PROTECT], ["protect"]),
        ([keyword(GOOD.words.upper())], [], ["duplicate"]),
        ([keyword(" ".join("abcdefghijk"))], [], ["keyword_text"]),
        ([keyword(bid=0.01)], [], ["marketplace_bid"]),
        ([keyword(bid=0.505)], [], ["bid_precision"]),
        ([keyword(**{"Ad Group ID": "9"})], [], ["unknown_target"]),
        ([keyword(bid=3)], [cpc(2, scope={"match_types": ["exact"]})], ["bid_limits"]),
        ([keyword(bid=3)], [cpc(2, **only(GOOD.id))], []),
        ([keyword()], [FREEZE], ["freeze"]),
        ([negative("Tolvane mug")], [], ["brand_term"]),
        ([negative("a b c d e", "negativePhrase")], [], ["keyword_text"]),
        ([negative(GOOD.words)], [PROTECT | only(GOOD.id)], ["protect"]),
        ([negative("free mug")], [PROTECT | only(GOOD.id)], []),
        (new_campaign("main"), [], ["duplicate"]),
        (new_campaign(bid=3), [cpc(2, scope={"skus": ["BOWL"]})], ["bid_limits"]),
        (new_campaign(), [{"kind": "pause", "scope": {"skus": ["BOWL"]}}], ["pause", "pause"]),
        (new_campaign(state="paused"), [{"kind": "pause", "scope": {"skus": ["BOWL"]}}], []),
    ],
)
def test_each_row_meets_its_filters(shop, rows, goals, filters):
    shop.load(shop.sheet(campaigns={"Main": KEPT}), shop.catalog(MUGS={}, BOWL={}))
    shop.api().set_goals(shop.goals(*goals, brand_terms=["tolvane"]))
    report = shop.api().check(shop.updates(*rows))
    assert sorted(each.filter for each in report.rejections) == filters
    assert (report.checked, warned(report, "Not judged")) == (len(rows), False)


def test_no_row_buys_more_traffic_for_a_product_without_stock(shop):
    shop.load(shop.sheet(), shop.catalog(MUGS={"stock": 0}))
    report = shop.api().check(shop.updates(top(10), campaign(6000), keyword()))
    assert [each.filter for each in report.rejections] == ["out_of_stock"] * 3
    assert shop.api().replay(report.run).identical


def test_a_higher_adjustment_raises_the_forecast(shop):
    shop.load(shop.sheet())
    report = shop.api().check(shop.updates(top(100)))
    assert report.forecast.spend.mid > 1.2 * report.current.spend.mid


def test_max_cpc_bounds_the_bid_after_every_adjustment(shop):
    dynamic = {"Main": {"top": 50, "Bidding Strategy": "Dynamic bids - up and down"}}
    keywords = [*THREE, GOOD.but(id="201", campaign="Plain", bid=1.9)]
    report = shop.run(shop.sheet(keywords, campaigns=dynamic), goals=[acos(0.9), cpc(2)])
    assert shop.bids == dict.fromkeys([each.id for each in THREE], 0.66) | {"201": 2}
    assert warned(report, "max_cpc", "wins over")
    assert "at most $2.00 for a click, after every adjustment" in report.goals[1].sentence
    assert shop.api().explain(GOOD.id).highest_cpc == 1.98


def test_a_lower_adjustment_makes_room_for_a_bid_under_max_cpc(shop):
    shop.load(shop.sheet(campaigns={"Main": {"top": 100}}))
    shop.api().set_goals(shop.goals(cpc(2)))
    raised = {"Keyword ID": FAIR.id, "Bid": 1.2}
    assert [shop.api().check(shop.updates(*rows)).rejected for rows in ([raised], [raised, top(50)])] == [
        1,
        0,
    ]
