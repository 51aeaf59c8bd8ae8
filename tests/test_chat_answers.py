"""Questions, what-ifs and the starting plan. Each figure is checked against its source."""

from bidwright import GoalSet
from tests.scripted import Talk, plain
from tests.shop import END, FAIR, GOOD, POOR, TODAY, acos, after, days_until, report_rows


def talk_about(shop, goals=None):
    shop.run(shop.sheet(), goals=goals or [acos("30%")])
    return Talk(today=TODAY)


def test_why_gives_the_stored_reason(shop):
    talk = talk_about(shop)

    turn = talk("why did keyword 103 drop => ask why; keyword keyword 103")

    change = talk.api.explain("103").change
    assert turn.outcome == "answer"
    assert f"$1.00 → ${change.bid:.2f}: {change.reason}" in turn.reply
    assert "keyword 101" not in turn.reply


def test_rejections_quote_the_users_words(shop):
    talk = talk_about(shop, goals=[{"kind": "bid_limits", "max_bid": 1.1, "said": "never over 1.10"}])
    talk.api.check(shop.updates({"Keyword ID": "101", "Bid": 1.2}))

    reply = talk("what was rejected => ask rejected").reply

    assert "1 rejected by goal 1, “never over 1.10”" in reply
    assert "keyword 101 [exact], $1.20 proposed" in reply


def test_what_changed_compares_weeks_and_says_why(shop):
    quiet, busy = FAIR.but(clicks=10, orders=2, cpc=0.5), FAIR.but(clicks=15, orders=2, cpc=0.8)
    rows = report_rows(quiet, days_until(after(-7), 7)) + report_rows(busy, days_until(END, 7))
    shop.run(shop.sheet([FAIR]), shop.csv(rows), goals=[acos("30%")])
    talk = Talk(today=TODAY)

    reply = talk("what changed => ask changes").reply

    assert "$35.00 spend, $420.00 sales" in reply
    assert "$84.00 spend, $420.00 sales" in reply
    assert "clicks +50%, cost per click $0.50 → $0.80, conversion 20% → 13.3%" in reply
    assert f"Run 1 on {TODAY} changed 1 target" in reply


def test_one_sheet_is_not_passed_off_as_two_weeks(shop):
    talk = talk_about(shop)

    assert "do not tell the last 7 days" in talk("what changed => ask changes").reply
    assert "estimate" in talk("spend last week => ask results; during last week").reply
    assert "miss those days" in talk("spend in january => ask results; during january").reply


def test_results_and_rankings_match_the_sheet(shop):
    talk = talk_about(shop)

    worst, best = (talk(f"{topic}? => ask {topic}").reply for topic in ("worst", "best"))

    assert "$810.00 spend, $3,240.00 sales, ACOS 25%, 900 clicks, 108 orders" in worst
    assert "estimate" not in worst
    assert worst.index(POOR.words) < worst.index(GOOD.words)
    assert best.index(GOOD.words) < best.index(POOR.words)


def test_stock_and_margins_come_from_the_catalog(pets):
    stock = pets("out in 2 weeks? => ask stock; cover 2 weeks").reply
    margins = pets("b/e on the tug toy => ask margins; product tug toy").reply

    assert stock.splitlines()[1:] == [
        "  HAR-NP-L-BLK is out of stock.",
        "  BED-ORT-XL-GRY has 36 units at 5 a day, which last 7 days.",
    ]
    assert "TOY-ROP-3PK breaks even at 38.0% ACOS (price $14.99, cost $3.30, fees $6.00)" in margins


def test_missing_stock_and_margins_are_not_read_as_zero(shop):
    talk = talk_about(shop)

    assert "no stock level" in talk("stock? => ask stock").reply
    assert "no margin" in talk("margins? => ask margins").reply


def test_a_what_if_is_forecast_and_never_applied(pets):
    first = pets("what if 200 a day => whatif budget; amount 200; daily")
    second = pets("and 150? => fix; amount 150")

    assert [(turn.outcome, turn.goals) for turn in (first, second, pets("yes"))] == [("answer", [])] * 3
    assert pets.api.runs().runs == []
    run = pets.api.run(
        goals=GoalSet.model_validate({"goals": [{"kind": "budget", "amount": 150, "period": "day"}]})
    )
    assert f"→ ${run.forecast.spend.mid:,.2f}" in second.reply


def test_the_starting_plan_rests_on_the_catalog(shop):
    keywords = [
        FAIR.but(id="1", text="tolvane mug"),
        FAIR.but(id="2", text="tolvana mug"),
        FAIR.but(id="3", group="jugs"),
        FAIR.but(id="4", group="hats"),
    ]
    catalog = shop.catalog(
        MUGS={"brand": "Tolvane"}, JUGS={"unit_cost": 14, "stock": 20}, HATS={"stock": 2000}
    )
    shop.load(shop.sheet(keywords), catalog)
    talk = Talk(confirmed=False, today=TODAY)

    plan = talk("where do i start => ask plan")

    assert (plan.outcome, plan.goals) == ("intents", [])
    assert plain(plan.proposed) == [
        {"kind": "protect", "scope": {"brand_terms": True}},
        {"kind": "liquidate", "scope": {"skus": ["HATS"]}},
        acos(0.15, scope={"skus": ["JUGS"]}),
        acos(0.3, scope={"skus": ["MUGS"]}),
        {"kind": "stock_guard"},
    ]
    for figure in ("MUGS breaks even at 40.0%", "which last 400 days", "which last 4 days"):
        assert figure in plan.reply
    assert talk("yes").brand_terms == ["tolvane", "tolvana"]


def test_without_a_catalog_the_plan_says_what_it_lacks(shop):
    turn = talk_about(shop)("suggest a plan => ask plan")

    assert "import a catalog" in turn.reply
    assert plain(turn.goals) == [acos(0.3)]
