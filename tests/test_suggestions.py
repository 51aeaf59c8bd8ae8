"""Placements, budgets, search terms and new campaigns: offered in every run, uploaded only by choice."""

from decimal import Decimal

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from bidwright import Refusal
from controller.placements import infer_placements, served_with, toward_balance
from planner.structures import title_keywords
from tests.scripted import Talk
from tests.shop import (
    END,
    FAIR,
    GOOD,
    TODAY,
    Shop,
    acos,
    after,
    days_until,
    grid,
    id_of,
    only,
    read_upload,
    report_rows,
    term_rows,
)

PAIR = [FAIR, FAIR.but(id="104")]
TOP_SELLS = {"Main": {"placed": [(0, 200, 42), (0, 200, 14), (0, 200, 4)]}}
KEPT = {"Portfolio ID": "77", "End Date": "20261231", "Bidding Strategy": "Dynamic bids - down only"}
CAPPED = {"Main": {"Daily Budget": 9, **KEPT}, "Idle": {"Daily Budget": 100}}
IDLE = FAIR.but(id="201", campaign="Idle")
BROAD = FAIR.but(id="301", text="mug", match="Broad", campaign="Wide", clicks=600, orders=60, cpc=0.6)
TERMS = {
    "free mug": (70, 0),
    "tall mug": (10, 0),
    "red mug": (60, 15),
    "tolvane cup": (70, 0),
    "tolvane mug": (40, 12),
}
TERMS |= {f"mug {number}": (20, 2) for number in range(14)}


def of_kind(report, kind):
    return [each for each in report.suggestions if each.kind == kind]


def rows_of(shop, entity, operation="Update"):
    return [row for row in shop.rows if (row["Entity"], row["Operation"]) == (entity, operation)]


def passes_check(shop, report):
    return shop.api().check(report.upload).rejected == 0


def test_placements_are_believed_as_worked_out_by_hand():
    clicks, even = torch.full((1, 3), 1e6), torch.ones(1, 3)
    orders, spend = torch.tensor([[3e5, 2e5, 1e5]]), torch.tensor([[1e6, 1e6, 1e6]])
    believed = infer_placements(
        clicks, clicks, orders, spend, even, torch.tensor([[2.0, 1, 1]]), torch.ones(1)
    )
    # Doubling the top's factor doubles its clicks and their cost.
    for found, expected in zip(
        vars(believed).values(),
        [[0.5, 0.25, 0.25], [4 / 3, 8 / 9, 4 / 9], [4 / 3, 2 / 3, 2 / 3]],
        strict=True,
    ):
        assert found[0].tolist() == pytest.approx(expected, rel=1e-3)
    factors, _ = toward_balance(believed, even, widest=10)
    assert factors[0].tolist() == pytest.approx([1.5, 2, 1], rel=1e-3)
    assert served_with(torch.tensor([0.0, 0.5**0.2]), torch.tensor(1e9)).tolist() == pytest.approx(
        [1, 2**0.2]
    )


def test_a_placement_that_sells_is_raised_with_its_base_bids_lowered_but_only_by_choice(shop):
    goals = [acos(0.3), {"kind": "step_limit", "max_up": 0.25}]
    report = shop.run(shop.sheet(PAIR, campaigns=TOP_SELLS), goals=goals)
    (offered,) = report.suggestions
    assert (offered.kind, offered.included, offered.sales > 0) == ("placements", False, True)
    assert "42 orders in 200 clicks" in offered.reason
    assert {row["Entity"] for row in shop.rows} <= {"Keyword"}

    report = shop.run(include="placements")
    percents = {row["Placement"]: row["Percentage"] for row in rows_of(shop, "Bidding Adjustment")}
    assert percents["placementTop"] > percents.get("placementRestOfSearch", 0)
    assert "placementProductPage" not in percents
    assert all(
        0.75 <= bid < 1 and bid * (1 + percents["placementTop"] / 100) <= 1.25 for bid in shop.bids.values()
    )
    assert len(shop.bids) == 2
    assert report.forecast.spend.mid + offered.spend <= 0.3 * (report.forecast.sales.mid + offered.sales)
    assert shop.api().replay(report.run).identical

    placed = [
        (percents.get(name, 0), *seen[1:])
        for name, seen in zip(
            ["placementTop", "placementRestOfSearch", ""], TOP_SELLS["Main"]["placed"], strict=True
        )
    ]
    later = shop.sheet(shop.uploaded(PAIR), end=after(7), campaigns={"Main": {"placed": placed}})
    report = shop.run(later, today=after(8))
    assert report.suggestions == []
    assert set(shop.api(after(8)).follow_up(2).counts) == {"applied"}


@pytest.mark.parametrize(
    "goals",
    [
        [],
        [acos(0.3), {"kind": "freeze", **only(FAIR.id)}],
        [acos(0.3), {"kind": "step_limit", "max_up": 0, "max_down": 0}],
    ],
)
def test_no_placement_is_suggested_without_an_objective_or_against_a_limit(shop, goals):
    assert shop.run(shop.sheet(PAIR, campaigns=TOP_SELLS), goals=goals).suggestions == []


def test_placements_that_sell_alike_are_left_alone(shop):
    alike = {"Main": {"placed": [(0, 200, 21), (0, 200, 20), (0, 200, 19)]}}
    assert shop.run(shop.sheet(PAIR, campaigns=alike), goals=[acos(0.3)]).suggestions == []


def test_a_placement_report_serves_as_the_sheets_rows_do_and_max_cpc_holds(shop):
    names = ["First page Top of Search on Amazon", "Rest of search on Amazon", "Product pages on Amazon"]
    rows = [
        {
            "Start Date": after(-29),
            "End Date": END,
            "Campaign Name": "Main",
            "Placement": name,
            **FAIR.but(clicks=clicks, orders=orders).metrics,
        }
        for name, (_, clicks, orders) in zip(names, TOP_SELLS["Main"]["placed"], strict=True)
    ]
    shop.run(
        shop.sheet(PAIR),
        shop.csv(rows),
        goals=[acos(0.3), {"kind": "bid_limits", "max_cpc": 1.05}],
        include="all",
    )
    highest = max(row["Percentage"] for row in rows_of(shop, "Bidding Adjustment"))
    assert max(shop.bids.values()) * (1 + highest / 100) <= 1.05


def test_budget_moves_to_where_it_binds_and_the_row_keeps_its_portfolio_and_end_date(shop):
    report = shop.run(shop.sheet([GOOD, IDLE], campaigns=CAPPED), goals=[acos(0.3)], include=["budgets"])
    main, idle = rows_of(shop, "Campaign")
    assert main["Daily Budget"] > 9
    assert main["Daily Budget"] + idle["Daily Budget"] == 109
    assert {name: main[name] for name in (*KEPT, "Campaign Name", "Start Date", "State")} == KEPT | {
        "Campaign Name": "Main",
        "Start Date": "20250101",
        "State": "enabled",
    }
    assert passes_check(shop, report)


def test_a_budget_is_not_raised_past_a_cap_or_for_a_product_without_stock(shop):
    cap = {"kind": "budget", "amount": 17, "period": "day"}
    report = shop.run(shop.sheet([GOOD, IDLE], campaigns=CAPPED), goals=[acos(0.3), cap])
    assert report.forecast.spend.mid + sum(max(each.spend, 0) for each in report.suggestions) <= 17
    shop.run(shop.catalog(MUGS={"stock": 0}), goals=[acos(0.3)], include="all")
    assert not [row for row in rows_of(shop, "Campaign") if row["Campaign Name"] == "Main"]


def with_terms(shop, terms=TERMS, keywords=(FAIR,), goals=None, **sheet):
    files = shop.sheet([*keywords, BROAD], **sheet), shop.csv(term_rows(BROAD, terms))
    return shop.run(
        *files, goals=goals or [acos(0.3)], brand_terms=["tolvane"], include="negatives, keywords"
    )


def created(shop, entity):
    return [
        row.get("Keyword Text") or row["Product Targeting Expression"]
        for row in rows_of(shop, entity, "Create")
    ]


def test_terms_are_negated_and_harvested_by_their_posterior_and_never_a_brand_term(shop):
    report = with_terms(
        shop, keywords=[FAIR, FAIR.but(id="9", text="tolvane", campaign="Brand", clicks=310, orders=31)]
    )
    assert (created(shop, "Negative Keyword"), created(shop, "Keyword")) == (["free mug"], ["red mug"])
    (negative,), (keyword,) = (rows_of(shop, entity, "Create") for entity in ("Negative Keyword", "Keyword"))
    assert (negative["Ad Group ID"], negative["Match Type"]) == (id_of("Wide", "mugs"), "negativeExact")
    assert (keyword["Ad Group ID"], keyword["Match Type"], keyword["Bid"]) == (
        id_of("Main", "mugs"),
        "exact",
        0.6,
    )
    (stopped,) = shop.api().audit(filter="brand_term").suggestions
    assert (stopped.number, "tolvane cup" in stopped.change) == (None, True)
    assert passes_check(shop, report)


@pytest.mark.parametrize("negative", [("FREE MUG", "Negative Exact"), ("free", "Negative Phrase")])
def test_nothing_is_suggested_that_the_account_has_already(shop, negative):
    owned = FAIR.but(text="Red Mug", state="paused")
    assert (
        with_terms(shop, keywords=[GOOD, owned], campaigns={"Wide": {"negatives": [negative]}}).suggestions
        == []
    )


def test_a_freeze_stops_terms_and_a_new_keyword_starts_under_max_bid(shop):
    goals = [
        acos(0.3),
        {"kind": "freeze", "scope": {"campaigns": ["Wide"]}},
        {"kind": "bid_limits", "max_bid": 0.5, "scope": {"campaigns": ["Main"]}},
    ]
    with_terms(shop, goals=goals)
    assert (
        created(shop, "Negative Keyword"),
        [row["Bid"] for row in rows_of(shop, "Keyword", "Create")],
    ) == ([], [0.5])


def test_the_workbooks_terms_count_once_beside_a_report_and_asins_become_product_targets(shop):
    auto = BROAD.but(match=None, text="substitutes")
    rival = FAIR.but(match=None, text='asin="B0AAAAAAAA"')
    terms = {"b0bbbbbbbb": (70, 0), "b0cccccccc": (60, 15)} | dict(list(TERMS.items())[5:])
    in_book = [
        {
            "Product Targeting ID": auto.id,
            "Campaign ID": id_of("Wide"),
            "Customer Search Term": term,
            **auto.but(clicks=clicks, orders=orders).metrics,
        }
        for term, (clicks, orders) in terms.items()
    ]
    sheet = shop.sheet([rival, auto], extra_sheets={"SP Search Term Report": grid(in_book)})
    report = shop.run(sheet, shop.csv(term_rows(auto.but(text="*"), terms)), goals=[acos(0.3)], include="all")
    assert created(shop, "Negative Product Targeting") == ['asin="B0BBBBBBBB"']
    assert created(shop, "Product Targeting") == ['asin="B0CCCCCCCC"']
    assert "0 orders in 70 clicks" in report.suggestions[0].reason


def test_a_term_with_no_manual_home_is_harvested_into_a_paused_campaign(shop):
    auto = BROAD.but(match=None, text="close-match")
    report = shop.run(
        shop.sheet([auto]),
        shop.csv(term_rows(auto, TERMS)),
        goals=[acos(0.3)],
        brand_terms=["tolvane"],
        include="keywords",
    )
    assert [row["State"] for row in rows_of(shop, "Campaign", "Create")] == ["paused"]
    assert (created(shop, "Keyword"), rows_of(shop, "Product Ad", "Create")[0]["SKU"]) == (
        ["red mug"],
        "MUGS",
    )
    assert passes_check(shop, report)


def test_what_a_sheet_without_idle_items_cannot_show_is_not_created_twice(shop):
    with_terms(shop)
    assert shop.run(shop.sheet([FAIR, BROAD], end=after(1)), today=after(2)).suggestions == []
    idle = FAIR.but(id="9", clicks=0, orders=0)
    assert len(shop.run(shop.sheet([FAIR, BROAD, idle], end=after(2)), today=after(3)).suggestions) == 2


@pytest.mark.parametrize(
    ("title", "keywords"),
    [
        (
            "Tolvane Large Ceramic Soup Bowl, 24 oz, Set of 2",
            ["soup bowl", "ceramic soup bowl", "large ceramic soup bowl"],
        ),
        ("TOLVANE - 3-Pack Teesieb für losen Tee", ["teesieb"]),
        ("=1+1", []),
    ],
)
def test_keywords_come_from_what_the_title_calls_the_product(title, keywords):
    assert title_keywords(title, ["Tolvane"]) == keywords


def test_a_product_without_ads_gets_paused_campaigns_within_its_margin_and_limits(shop):
    catalog = shop.catalog(
        MUGS={}, BOWL={"title": "Ceramic Soup Bowl"}, JUG={"stock": 0}, LOSS={"unit_cost": 25}
    )
    goals = [acos(0.3), {"kind": "bid_limits", "max_bid": 0.4, "scope": {"skus": ["BOWL"]}}]
    report = shop.run(shop.sheet(), catalog, goals=goals, include="campaigns")
    assert len(of_kind(report, "campaigns")) == 1
    campaigns = rows_of(shop, "Campaign", "Create")
    assert [(row["Targeting Type"], row["State"], row["Start Date"]) for row in campaigns] == [
        (kind, "paused", f"{TODAY:%Y%m%d}") for kind in ("AUTO", "MANUAL")
    ]
    assert {row["SKU"] for row in rows_of(shop, "Product Ad", "Create")} == {"BOWL"}
    assert {row["Bid"] for row in rows_of(shop, "Keyword", "Create")} == {0.4}
    assert passes_check(shop, report)


def test_suggestions_are_chosen_by_number_or_kind_and_only_while_they_hold(shop):
    report, out = with_terms(shop), shop.path("again.xlsx")
    assert shop.api().export(report.run, out, include=[2]).included == [2]
    assert [row["Entity"] for row in read_upload(out) if row["Operation"] == "Create"] == ["Keyword"]
    assert [each.included for each in shop.api().suggestions().suggestions if each.number] == [False, True]
    for include, message in [("3", "no suggestion 3"), ("bids", "not a kind")]:
        with pytest.raises(Refusal, match=message):
            shop.api().export(report.run, out, include=include)
    with pytest.raises(Refusal, match="--out"):
        shop.api().run(include="all")
    shop.load(shop.csv(report_rows(FAIR, days_until(END, 2))))
    with pytest.raises(Refusal, match="new data"):
        shop.api().export(report.run, out, include="all")


def test_an_edit_in_review_stands_over_a_suggestions_bid_and_is_judged_beside_it(shop):
    report = shop.run(
        shop.sheet(PAIR, campaigns=TOP_SELLS), goals=[acos(0.36), {"kind": "bid_limits", "max_cpc": 1.2}]
    )
    api, out = shop.api(), shop.path("again.xlsx")
    api.edit(report.run, FAIR.id, 0.8)
    api.export(report.run, out, include="placements")
    assert [row["Bid"] for row in read_upload(out) if row["Keyword ID"] == FAIR.id] == [0.8]
    api.edit(report.run, FAIR.id, 1.1)
    with pytest.raises(Refusal, match="max_cpc"):
        api.export(report.run, out, include="placements")


def test_the_chat_tells_of_suggestions_and_of_those_stopped(shop):
    with_terms(shop)
    talk = Talk(today=TODAY)
    assert "Negate “free mug”" in talk("add some negatives => unsupported").reply
    assert "Add “red mug”" in talk("what changed? => ask changes").reply
    assert (
        "“tolvane cup” in ad group “mugs” (“Wide”): a brand term"
        in talk("any rejected? => ask rejected").reply
    )


def test_a_campaigns_bids_are_learned_from_as_they_counted_under_its_adjustments(shop):
    def placed(percent):
        return {"Main": {"placed": [(percent, 200, 20)] * 3}}

    shop.load(shop.sheet(PAIR, campaigns=placed(0)))
    halved = [each.but(bid=0.5) for each in PAIR]
    report = shop.run(shop.sheet(halved, end=after(7), campaigns=placed(100)), today=after(8))
    assert report.current.spend.mid == pytest.approx(18, rel=0.1)


SCOPES = st.sampled_from(
    [
        {},
        {"campaigns": ["Placed"]},
        {"skus": ["MUGS"]},
        {"skus": ["BOWL"]},
        {"match_types": ["exact"]},
        {"target_ids": ["402"]},
    ]
)
AMOUNT = st.sampled_from([0.45, 0.9, 1.1, 1.6])
OBJECTIVES = st.sampled_from(
    [
        acos(0.2),
        acos(0.3),
        acos(0.6),
        {"kind": "profit"},
        {"kind": "cpa", "max_cpa": 8},
        {"kind": "liquidate"},
    ]
)
LIMITS = st.one_of(
    st.sampled_from([{"kind": kind} for kind in ("freeze", "protect", "pause", "stock_guard")]),
    st.builds(dict, kind=st.just("bid_limits"), max_cpc=AMOUNT),
    st.builds(dict, kind=st.just("bid_limits"), max_bid=AMOUNT),
    st.builds(dict, kind=st.just("budget"), period=st.just("day"), amount=st.sampled_from([15, 55, 70])),
)


@settings(max_examples=15)
@given(
    OBJECTIVES,
    st.lists(st.tuples(LIMITS, SCOPES), max_size=3),
    st.sampled_from([0, 30, 900]),
    st.sampled_from([0, 40]),
)
def test_whatever_the_goals_a_sheet_with_every_suggestion_keeps_the_hard_limits(
    tmp_path_factory, objective, limits, stock, top
):
    shop = Shop(tmp_path_factory.mktemp("shop"))
    placed = [FAIR.but(id=id, campaign="Placed", group="cups") for id in ("401", "402")]
    campaigns = CAPPED | {"Placed": {"placed": [(top, 200, 42), (0, 200, 14), (top, 200, 4)]}}
    files = [
        shop.sheet([GOOD, IDLE, BROAD, *placed], campaigns=campaigns),
        shop.csv(term_rows(BROAD, TERMS)),
        shop.catalog(MUGS={}, CUPS={"stock": stock}, BOWL={"title": "Soup Bowl"}),
    ]
    limits = [
        (limit, scope)
        for limit, scope in limits
        if (limit["kind"], scope) != ("stock_guard", {"skus": ["BOWL"]})
    ]
    goals = [objective, *(limit | {"scope": scope} for limit, scope in limits)]
    report = shop.run(*files, goals=goals, brand_terms=["tolvane"], include="all")

    before = {"placementTop": top, "placementRestOfSearch": 0, "placementProductPage": top}
    now = before | {row["Placement"]: row["Percentage"] for row in rows_of(shop, "Bidding Adjustment")}
    bid = Decimal(str(shop.bids.get("402", 1)))
    moves = [bid * (100 + now[name]) / (100 + before[name]) for name in before]
    binding = [limit for limit, scope in limits if "skus" not in scope]
    kinds = {limit["kind"] for limit in binding}
    if kinds & {"freeze", "pause"}:
        assert bid == 1
        assert "freeze" not in kinds or now == before
        return
    assert stock or max(moves) <= 1
    for limit in binding:
        assert bid <= Decimal(str(limit.get("max_bid", 1000)))
        assert bid * (100 + max(now.values())) / 100 <= Decimal(str(limit.get("max_cpc", 1000)))
    if "protect" in kinds and not kinds & {"bid_limits", "stock_guard"}:
        assert min(moves) >= 1
    assert passes_check(shop, report)
