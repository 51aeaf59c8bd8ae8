"""The goals file, scopes, conflicts and the read-back."""

import pytest

from ad_account.marketplaces import MARKETPLACES
from bidwright import GoalSet, Refusal
from intents.goals_file import parse_goals
from intents.readback import read_back
from tests.shop import FAIR, GOOD, POOR, TODAY, Keyword, acos, after, id_of, only, warned

SENTENCES = {
    "{kind: efficiency, max_acos: 27.5%}": (
        "Get the most sales from the whole account with total ACOS at most 27.5%."
    ),
    "{kind: cpa, max_cpa: 7.5, scope: {brand_terms: false}}": (
        "Get the most orders from everything but brand terms at no more than $7.50 an order overall."
    ),
    "{kind: profit, scope: {skus: [A, B], exclude: {campaigns: Old}}}": (
        "Get the most profit after ad spend from SKU “A” or “B” (except campaign “Old”)."
    ),
    "{kind: profit, min_margin: 0}": (
        "Get the most sales from the whole account that break even after ad spend."
    ),
    "{kind: grow, max_acos: 250%, window: {end: 2027-01-31}}": (
        "Grow sales of the whole account up to 250% ACOS, through 2027-01-31."
    ),
    "{kind: liquidate, max_acos: 0.8}": (
        "Sell the most units of the whole account until stock is gone, up to 80% ACOS."
    ),
    "{kind: budget, amount: 9000, period: Month}": (
        "Spend at most $9,000.00 a calendar month on the whole account."
    ),
    "{kind: protect, scope: {brand_terms: yes}}": (
        "Never cut bids on brand terms, and raise those that lose impressions."
    ),
    "{kind: bid_limits, min_bid: 0.3, max_bid: 0.9}": (
        "Bid at least $0.30 and at most $0.90 on the whole account."
    ),
    "{kind: step_limit, max_up: 10%, max_down: 0}": (
        "Move bids on the whole account by at most 10% up and 0% down in a run."
    ),
    (
        "{kind: freeze, window: {start: 2027-01-21, end: 2027-01-21}}"
    ): "Change nothing on the whole account, on 2027-01-21 only.",
    "{kind: Pause, scope: {skus: [0123], keywords: [no]}}": "Pause ads on keyword “no” within SKU “0123”.",
    "{kind: stock_guard}": (
        "Stop raising and start cutting bids on the whole account when stock is under 14 days of cover."
    ),
}


@pytest.mark.parametrize(("written", "sentence"), SENTENCES.items())
def test_each_kind_is_read_back_and_survives_being_stored(written, sentence):
    goals = parse_goals(f"goals: [{written}]")
    assert read_back(goals.goals[0], MARKETPLACES["US"]) == sentence
    assert GoalSet.model_validate(goals.as_written()) == goals


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "goals:\n- kind: efficiency\n  max_acos: 30",
            'line 3, goal 1: max_acos: a bare 30 is ambiguous. Write "30%"',
        ),
        (
            "goals:\n- kind: freeze\n- kind: efficiency\n  max_acso: 0.3",
            "line 4, goal 2: max_acso .* Did you mean max_acos",
        ),
        ("goals:\n- kind: efficiency\n  max_acos: 0.3\n  max_acos: 0.4", "line 4: max_acos is given twice"),
        ("goals: [{kind: efficiency, max_acos: .nan}]", "not a percentage"),
        ("goals: [{kind: efficiency, max_acos: 0}]", "greater than 0"),
        ("goals: [{kind: roas}]", "'roas' is not a kind of goal"),
        ("goals: [{kind: budget, amount: 500}]", "period is missing"),
        ("goals: [{kind: budget, amount: '9,000', period: month}]", "not an amount"),
        ("goals: [{kind: bid_limits, min_bid: 1.5, max_bid: 1.2}]", "min_bid 1.5 is above max_bid 1.2"),
        ("goals: [{kind: step_limit}]", "needs max_up or max_down"),
        ("goals: [{kind: pause, scope: {skus: []}}]", "skus is empty"),
        ("goals:\n- kind: pause\n  scope:\n    skus:", "line 4: skus is empty"),
        ("goals:\n- kind: pause\n  scope:", "line 3: scope is empty"),
        ("goals: [{kind: pause, scope: {exclude: {}}}]", "exclude is empty"),
        ("goals: [{kind: pause, window: {start: 2027-02-01, end: 2027-01-01}}]", "before it starts"),
        ("goals: [{kind: pause, window: {end: 01/02/2027}}]", "not a date"),
        ("goals:\n\t- kind: pause", "line 2: This is not valid YAML"),
        ("goals: &loop [*loop]", "refers to itself"),
        ("", "no `goals:` list"),
        ("brand_terms: [x]", "goals is missing"),
    ],
)
def test_a_mistake_is_named_with_its_place(text, message):
    with pytest.raises(Refusal, match=message):
        parse_goals(text)


@pytest.fixture
def stocked(shop):
    keywords = [
        Keyword("1", text="Ace mug"),
        Keyword("2", text="necklace mug", match="Broad"),
        Keyword("3", text="close-match", match=None, campaign="Auto", group="all"),
        Keyword("4", text='asin="B0X"', match=None, campaign="Rivals", group="pots"),
    ]
    portfolio = {"Rivals": {"Portfolio Name (Informational only)": "Growth"}}
    catalog = shop.catalog(MUGS={"category": "Cups"}, POTS={"category": "Pots"})
    shop.load(shop.sheet(keywords, skus={"all": ["MUGS", "POTS"]}, campaigns=portfolio), catalog)
    return shop


@pytest.mark.parametrize(
    ("scope", "reached"),
    [
        ({}, "1234"),
        ({"skus": ["mugs"]}, "123"),
        ({"exclude": {"skus": ["MUGS"]}}, "4"),
        ({"asins": ["B0POTS"]}, "34"),
        ({"categories": ["Cups"], "match_types": ["Broad", "auto"]}, "23"),
        ({"portfolios": ["growth"]}, "4"),
        ({"campaigns": ["Auto", id_of("Rivals")]}, "34"),
        ({"ad_groups": ["mugs"], "exclude": {"keywords": ["ace  MUG"]}}, "2"),
        ({"match_types": ["product"]}, "4"),
        ({"target_ids": [2]}, "2"),
        ({"brand_terms": True}, "1"),
        ({"brand_terms": False}, "234"),
    ],
)
def test_a_scope_reaches_the_targets_it_names(stocked, scope, reached):
    stocked.run(goals=[{"kind": "bid_limits", "max_bid": 0.5, "scope": scope}], brand_terms=["ACE"])
    assert "".join(sorted(stocked.bids)) == reached


def test_the_read_back_says_which_side_a_split_ad_group_falls_on(stocked):
    goals = stocked.goals(
        acos(0.3, scope={"skus": ["MUGS"]}), acos(0.3, scope={"exclude": {"skus": ["MUGS"]}})
    )
    inside, outside = (goal.remarks[0] for goal in stocked.api().set_goals(goals).read_back)
    assert "“all” in “Auto”, which count as inside" in inside
    assert "“all” in “Auto”, which count as outside" in outside


def test_a_narrower_and_looser_goal_is_offered_an_exclusion(stocked):
    report = stocked.api().set_goals(stocked.goals(acos(0.3), {"kind": "grow", "max_acos": 0.8, **only("4")}))
    assert "exclude this scope from goal 1" in report.read_back[1].remarks[0]


@pytest.mark.parametrize(
    ("goals", "message"),
    [
        ([acos(0.3, scope={"campaigns": ["Mian"]})], "goal 1: No campaign .* “Mian”. Did you mean “Main”"),
        ([acos(0.3, scope={"exclude": {"skus": ["TUMBLER"]}})], "No SKU"),
        ([{"kind": "protect", "scope": {"brand_terms": True}}], "brand terms, and none are listed"),
        ([{"kind": "profit"}], "needs margins"),
        ([{"kind": "grow"}], "needs margins"),
        ([{"kind": "liquidate"}], "needs margins"),
        ([{"kind": "stock_guard"}], "No stock level"),
        ([{"kind": "bid_limits", "max_bid": 0.01}], "takes no bid within"),
        (
            [{"kind": "bid_limits", "max_bid": 1}, {"kind": "bid_limits", "min_bid": 2, **only(FAIR.id)}],
            "min_bid above max_bid on 1 target",
        ),
    ],
)
def test_an_impossible_goal_is_refused_and_nothing_is_stored(shop, goals, message):
    with pytest.raises(Refusal, match=message):
        shop.run(shop.sheet(), shop.catalog(MUGS={"fees": "", "stock": ""}), goals=goals)
    assert shop.is_empty()


def test_a_name_that_later_disappears_is_warned_of(shop):
    shop.run(shop.sheet(), goals=[acos(0.3, scope={"campaigns": ["Main"]})])
    report = shop.run(shop.sheet(end=after(7), campaigns={"Main": {"Campaign Name": "New"}}), today=after(8))
    assert warned(report, "“Main”", "no longer in the account")


@pytest.mark.parametrize(
    "goal",
    [acos(0.04), {"kind": "budget", "amount": 3, "period": "day"}, {"kind": "bid_limits", "max_bid": 0.2}],
)
def test_a_goal_that_would_cost_over_half_the_sales_says_so_with_an_alternative(shop, goal):
    shop.load(shop.sheet())
    mild, harsh = shop.api().set_goals(shop.goals(acos(0.25), goal)).read_back
    assert mild.cautions == []
    assert "of this scope's sales" in harsh.cautions[0]
    assert "would keep half" in harsh.cautions[0]


def test_goals_persist_and_a_file_replaces_them_and_lists_removals(shop):
    shop.run(shop.sheet(), goals=[acos(0.5), {"kind": "freeze", **only(GOOD.id)}])
    shop.run(max_acos="30%", today=after(2))
    assert [(goal["kind"], goal.get("max_acos")) for goal in shop.api().goals().goals] == [
        ("freeze", None),
        ("efficiency", 0.3),
    ]

    report = shop.run(goals=[acos("30%", said="reworded")], today=after(3))
    assert report.removed_goals == [f"Change nothing on target “{GOOD.id}”."]
    assert shop.api().goals().read_back[0].set_on == after(2)


def test_the_starter_file_works_as_written_and_with_every_goal_switched_on(shop):
    shop.load(shop.sheet([GOOD, POOR.but(campaign='Odd: "name", #1')]), shop.catalog(MUGS={"brand": "Ace"}))
    file = shop.path("goals.yaml")
    text = shop.api().starter_goals(file).text
    assert shop.api().set_goals(file).goals == [acos(0.21)]
    switched_on = text.replace("  # - ", "  - ").replace("  #   ", "    ")
    assert len(shop.api().set_goals(shop.text(switched_on)).goals) == 7
    with pytest.raises(Refusal, match="already exists"):
        shop.api(TODAY).starter_goals(file)
