"""Conversations, with the model's readings scripted."""

import pytest

from bidwright import GoalSet
from tests.scripted import Talk, plain
from tests.shop import acos

LEASHES, HARNESSES = ({"categories": [name]} for name in ("Leashes", "Harnesses"))
LEASHES_30 = "leashes 30% acos => efficiency; acos 30%; products leashes"
DAILY = {"kind": "budget", "amount": 200, "period": "day"}


def test_a_proposal_is_read_back_and_applies_only_on_a_yes(pets):
    talk = Talk(confirmed=False)

    proposal = talk("4x roas on leashes => efficiency; roas 4x; products leashes")

    assert (proposal.outcome, proposal.goals, talk.api.goals().goals) == ("intents", [], [])
    assert plain(proposal.proposed) == [acos(0.25, scope=LEASHES)]
    for words in ("category “Leashes” with total ACOS at most 25%", "Reaches", "80% range", "Say yes"):
        assert words in proposal.reply
    assert talk("sounds great => agree").goals == []
    assert (
        talk("Yes!").goals == [acos(0.25, scope=LEASHES, said="4x roas on leashes")] == talk.api.goals().goals
    )
    assert "Nothing is waiting" in talk("yes").reply


def test_the_forecast_in_a_proposal_is_the_next_runs(pets):
    reply = pets("200 a day => budget; amount 200; daily").reply

    run = pets.api.run()

    assert f"→ ${run.forecast.spend.mid:,.2f}" in reply
    assert f"makes {run.changed} changes" in reply


def test_no_drops_a_proposal_and_further_goals_join_one(pets):
    talk = Talk(confirmed=False)

    assert talk("pause leashes => pause; products leashes", "no", "yes").goals == []
    turn = talk(LEASHES_30, "and 200 a day => budget; amount 200; daily", "yes")

    assert plain(turn.goals) == [acos(0.3, scope=LEASHES), DAILY]


@pytest.mark.parametrize(
    ("marks", "scope"),
    [
        ("products harnes", HARNESSES),
        ("products cat", {"categories": ["Cat Supplies"]}),
        ("product snufle mat", {"skus": ["TOY-SNF-GRN"]}),
        ("product xmas toy", {"skus": ["TOY-XMS-RDR"]}),
        ("product fountain", {"skus": ["CAT-FTN-2L-WHT"]}),
        ("products ortho beds", {"skus": ["BED-ORT-M-GRY", "BED-ORT-XL-GRY"]}),
        ("product b0dwg713k8", {"asins": ["B0DWG713K8"]}),
        ("product red; product blue leash", {"skus": ["LSH-ROP-6-BLU", "LSH-ROP-6-RED"]}),
        ("products leashes; not product red", LEASHES | {"exclude": {"skus": ["LSH-ROP-6-RED"]}}),
        ("products Hundebetten", {"categories": ["Dog Beds"]}),
        ("products ハーネス", HARNESSES),
        ("product catchall", {"campaigns": ["AUTO catch-all low bid"]}),
        ("campaign q4", {"campaigns": ["Q4 Holiday Gifts 2026"]}),
        ("keyword Dog Harness", {"keywords": ["dog harness"]}),
        (
            "products harnesses; exact; not brand",
            HARNESSES | {"match_types": ["exact"], "brand_terms": False},
        ),
    ],
)
def test_names_are_found_as_people_say_them(pets, marks, scope):
    assert plain(pets(f"freeze {marks} => freeze; {marks}").goals) == [{"kind": "freeze", "scope": scope}]


def test_everything_else_leaves_out_goals_of_different_sorts(pets):
    pets(
        "leashes 30, q4 50, brand 10, the rest 25 => efficiency; acos 30; "
        "products leashes ++ efficiency; acos 50; "
        "campaign q4 ++ efficiency; acos 10; brand ++ efficiency; acos 25; rest"
    )

    leashes, q4, _, rest = pets.api.goals().goals
    assert rest["scope"]["exclude"] == leashes["scope"]
    assert rest["scope"]["brand_terms"] is False
    assert len(rest["scope"]["campaigns"]) == 9
    assert q4["scope"]["campaigns"][0] not in rest["scope"]["campaigns"]


FRIDAY = {"start": "2027-01-04", "end": "2027-01-08"}


@pytest.mark.parametrize(
    ("lines", "goals"),
    [
        (["stay under b/e acos => efficiency; breakeven"], [{"kind": "profit", "min_margin": 0}]),
        ([LEASHES_30, "sorry 33 => fix; amount 33"], [acos(0.33, scope=LEASHES)]),
        (["roas 4 => efficiency; roas 4", "make it 5 => fix; amount 5"], [acos(0.2)]),
        (["200 a week => budget; amount 200; weekly", "*day => fix; daily"], [DAILY]),
        ([LEASHES_30, "i meant harnesses => fix; products harnesses"], [acos(0.3, scope=HARNESSES)]),
        ([LEASHES_30, "only til friday => fix; until friday"], [acos(0.3, scope=LEASHES, window=FRIDAY)]),
        (
            [
                LEASHES_30,
                "35 for harnesses => also; amount 35; products harnesses",
                "leashes 28 => fix; amount 28; products leashes",
            ],
            [acos(0.35, scope=HARNESSES), acos(0.28, scope=LEASHES)],
        ),
        (
            [
                LEASHES_30,
                "leashes 20% acos => efficiency; acos 20%; products leashes",
                "no, harnesses => fix; products harnesses",
            ],
            [acos(0.3, scope=LEASHES), acos(0.2, scope=HARNESSES)],
        ),
        (
            ["pause leashes => pause; products leashes", "freeze, i mean => fix freeze"],
            [{"kind": "freeze", "scope": LEASHES}],
        ),
        (
            [LEASHES_30, "and 200 a day on them => budget; amount 200; daily; same"],
            [acos(0.3, scope=LEASHES), DAILY | {"scope": LEASHES}],
        ),
        (
            [LEASHES_30, "leashes acos 20 => efficiency; acos 20; products leashes", "undo => drop"],
            [acos(0.3, scope=LEASHES)],
        ),
        ([LEASHES_30, "200/d => budget; amount 200; daily", "no acos target => drop efficiency"], [DAILY]),
        ([LEASHES_30, "200/d => budget; amount 200; daily", "delete goal 1 => drop; number 1"], [DAILY]),
        (
            [
                "pause leashes => pause; products leashes",
                "unpause the blue leash => drop pause; product blue leash",
            ],
            [{"kind": "pause", "scope": LEASHES | {"exclude": {"skus": ["LSH-ROP-6-BLU"]}}}],
        ),
        (
            ["max bid 2 => bids; max 2", "min bid 30c => bids; min 30c"],
            [{"kind": "bid_limits", "min_bid": 0.3, "max_bid": 2}],
        ),
        (
            ["200/d => budget; amount 200; daily", "5k a month => budget; amount 5k; monthly"],
            [DAILY, {"kind": "budget", "amount": 5000, "period": "month"}],
        ),
    ],
)
def test_follow_ups_change_what_they_mean_and_nothing_else(pets, lines, goals):
    assert plain(pets(*lines).goals) == goals


def test_a_goal_from_a_file_can_be_corrected_in_words(pets):
    pets.api.set_goals(GoalSet.model_validate({"goals": [DAILY | {"scope": LEASHES}, acos(0.3)]}))

    turn = Talk()("make the budget 90 => fix budget; amount 90")

    assert plain(turn.goals) == [acos(0.3), DAILY | {"amount": 90, "scope": LEASHES}]


@pytest.mark.parametrize(
    ("line", "asks", "answer", "goals"),
    [
        (
            "cut acos on leashes => efficiency; products leashes",
            "highest ACOS",
            "30% => fix; amount 30%",
            [acos(0.3, scope=LEASHES)],
        ),
        (
            "30 acos, budget 200 => efficiency; acos 30 ++ budget; amount 200",
            "what period",
            "1",
            [acos(0.3), DAILY],
        ),
        ("tacos 12 => efficiency; tacos 12", "total sales", "yes", [acos(0.12)]),
        ("max bid 85 => bids; max 85", "Did you mean $0.85", "1", [{"kind": "bid_limits", "max_bid": 0.85}]),
        ("max bid 85 => bids; max 85", "Did you mean $0.85", "2", [{"kind": "bid_limits", "max_bid": 85}]),
        ("€250 a day => budget; amount 250; daily", "billed in USD", "$200 => fix; amount $200", [DAILY]),
        (
            "pause the red one => pause; product red",
            "fits 2 products",
            "the leash => fix; product leash",
            [{"kind": "pause", "scope": {"skus": ["LSH-ROP-6-RED"]}}],
        ),
        (
            "30 acos on feeders => efficiency; acos 30; products feeders",
            "no product called “feeders”",
            "leashes => fix; products leashes",
            [acos(0.3, scope=LEASHES)],
        ),
        (
            "freeze leashes and get them to 30% => freeze; products leashes ++ "
            "efficiency; acos 30%; products leashes",
            "contradict",
            "2",
            [acos(0.3, scope=LEASHES)],
        ),
        (
            "freeze until jan 2 => freeze; until jan 2",
            "has passed",
            "friday => fix; until friday",
            [{"kind": "freeze", "window": FRIDAY}],
        ),
        (
            "hold leashes => freeze; products leashes || protect; products leashes",
            "not sure",
            "2",
            [{"kind": "protect", "scope": LEASHES}],
        ),
        ("leash acos 30 => efficiency; acos 30", "category “Leashes”", "1", [acos(0.3, scope=LEASHES)]),
        (
            "30 acos on rivals => efficiency; acos 30 || efficiency; acos 30; products rivals",
            "not sure",
            "no",
            [],
        ),
        ("cpa $7, we pay monthly => cpa; amount $7 ++ budget; amount 7; monthly", "not sure", "no", []),
        ("acos 30, leashes 15 => efficiency; acos 30; not products leashes", "not sure", "no", []),
        (
            "acos 20 => efficiency; acos 20 || efficiency; acos 20; brand",
            "not sure",
            "30, sorry => fix; amount 30",
            [acos(0.3)],
        ),
        (
            "Zügel aus => pause; products Zügel = leashes",
            "do you mean",
            "ja",
            [{"kind": "pause", "scope": LEASHES}],
        ),
    ],
)
def test_doubt_becomes_a_question_and_the_answer_completes_the_goal(pets, line, asks, answer, goals):
    question = pets(line)

    assert (question.outcome, question.goals) == ("clarify", [])
    assert asks in question.reply
    assert plain(pets(answer).goals) == goals


def test_a_narrow_margin_that_changes_nothing_is_not_asked_about(pets):
    assert pets("hold leashes => freeze; products leashes || freeze; product leashes").outcome == "intents"


def test_a_correction_that_is_abandoned_leaves_the_goal_standing(pets):
    turn = pets(LEASHES_30, "i meant feeders => fix; products feeders", "200/d => budget; amount 200; daily")

    assert plain(turn.goals) == [acos(0.3, scope=LEASHES), DAILY]
    assert "aside" in turn.reply


def test_an_unreachable_goal_comes_with_the_nearest_figure(pets):
    reply = pets("min bid 1, 5 a day => bids; min 1 ++ budget; amount 5; daily").reply

    nearest = float(reply.split("The nearest spend a day is $")[1].split(".\n")[0])
    assert 5 < nearest <= pets.api.run().forecast.spend.mid
    assert "out of reach" not in pets(f"{nearest + 5:.0f} then => fix budget; amount {nearest + 5:.0f}").reply


def test_a_deadline_that_ads_cannot_meet_is_pointed_out(pets):
    reply = pets("reindeer gone by jan 23 => liquidate; product reindeer; until jan 23").reply

    assert "1,900 units in time takes 95 a day, against 2 now" in reply


def test_a_yes_does_not_overwrite_goals_that_changed_meanwhile(pets):
    talk = Talk(confirmed=False)
    talk(LEASHES_30)
    pets("200/d => budget; amount 200; daily")

    again = talk("yes")

    assert plain(again.goals) == [DAILY]
    assert "the proposal again" in again.reply
    assert plain(talk("yes").goals) == [DAILY, acos(0.3, scope=LEASHES)]


def test_brand_terms_are_asked_for_when_a_goal_needs_them(pets):
    pets.api.set_goals(GoalSet(goals=()))
    talk = Talk()

    assert "Which words are your brand's" in talk("defend brand => protect; brand").reply
    turn = talk("we are Wagmoor => terms; term Wagmoor")

    assert turn.brand_terms == ["wagmoor"]
    assert plain(turn.goals) == [{"kind": "protect", "scope": {"brand_terms": True}}]


def test_conversations_are_stored_and_each_goal_links_to_its_words(pets, shop):
    talk = Talk(confirmed=False)
    talk(LEASHES_30, "sorry 33 => fix; amount 33", "yes")
    pets("200/d => budget; amount 200; daily")

    turns = [(turn.message, turn.model, turn.raw_output) for turn in pets.api.chat_history().turns]
    sources = shop.sql(
        "SELECT number, message, reviewed FROM goal_sources JOIN turns ON turns.id = turn_id "
        "WHERE goal_revision_id = (SELECT max(id) FROM goal_revisions) ORDER BY turn_id"
    )

    assert turns[1:3] == [("sorry 33", "scripted", "fix; amount 33"), ("yes", None, None)]
    assert sources == [(1, "leashes 30% acos", 1), (1, "sorry 33", 1), (2, "200/d", 0)]
    assert pets.api.goals().goals[0]["said"] == "leashes 30% acos / sorry 33"


@pytest.mark.parametrize(
    ("line", "outcome"),
    [
        ("50 a day on tiktok => outside", "refuse"),
        ("ads only at night => unsupported", "refuse"),
        ("bid 2 on all => setbid", "clarify"),
        ("do better => vague", "clarify"),
        ("dont pause leashes => drop pause; products leashes", "answer"),
        ("", "clarify"),
        ("acos 30 " * 100, "refuse"),
    ],
)
def test_what_is_not_a_goal_changes_nothing(pets, line, outcome):
    turn = pets(line)

    assert (turn.outcome, turn.goals, turn.proposed) == (outcome, [], None)
