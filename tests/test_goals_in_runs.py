"""What each kind of goal does to bids."""

import pytest

from tests.shop import (
    END,
    FAIR,
    GOOD,
    POOR,
    THREE,
    Keyword,
    acos,
    after,
    days_until,
    id_of,
    only,
    report_rows,
    warned,
)

GUARD = {"kind": "stock_guard"}


def ratio(forecast):
    return forecast.spend.mid / forecast.sales.mid


def budget(amount, period, **fields):
    return {"kind": "budget", "amount": amount, "period": period, **fields}


def test_a_ceiling_holds_over_the_total_and_moves_money_to_what_sells(shop):
    report = shop.run(shop.sheet(), goals=[acos(0.22)])
    assert 0.2 < ratio(report.forecast) <= 0.22 < ratio(report.current)
    assert shop.bids[GOOD.id] > 1 > shop.bids[POOR.id]
    assert (report.goals[0].status, report.rejected) == ("met", 0)
    assert report.forecast.spend.low < report.forecast.spend.mid < report.forecast.spend.high


@pytest.mark.parametrize(("ceiling", "status"), [(0.1, "approaching"), (0.0005, "unreachable")])
def test_a_ceiling_out_of_reach_is_approached_as_fast_as_steps_allow(shop, ceiling, status):
    report = shop.run(shop.sheet(), goals=[acos(ceiling)])
    assert report.goals[0].status == status
    assert shop.bids == {each.id: 0.75 for each in THREE}


def test_cpa_counts_orders_and_not_their_value(shop):
    cheap, dear = FAIR.but(id="1", orders=60, price=5), FAIR.but(id="2", orders=15, price=200)
    report = shop.run(shop.sheet([cheap, dear]), goals=[{"kind": "cpa", "max_cpa": 6.5}])
    assert report.forecast.spend.mid / report.forecast.orders <= 6.5
    assert shop.bids["2"] < shop.bids.get("1", 1)


def test_profit_follows_each_products_margin_and_skips_an_unknown_one(shop):
    keywords = [GOOD.but(id=name, group=name) for name in ("rich", "thin", "blank")]
    report = shop.run(
        shop.sheet(keywords),
        shop.catalog(RICH={}, THIN={"unit_cost": 18}, BLANK={"unit_cost": ""}),
        goals=[{"kind": "profit"}],
    )
    assert shop.bids == {"rich": 1.25, "thin": 0.75}
    assert warned(report, "keyword blank", "no margin")


@pytest.mark.parametrize(
    ("goal", "limit"),
    [
        ({"kind": "profit", "min_margin": 0.12}, 0.28),
        ({"kind": "grow", "max_acos": 0.28}, 0.28),
        ({"kind": "liquidate", "max_acos": 0.28}, 0.28),
    ],
)
def test_an_objective_with_a_limit_spends_up_to_it(shop, goal, limit):
    report = shop.run(shop.sheet([FAIR.but(clicks=3000, orders=300)]), shop.catalog(), goals=[goal])
    assert 0.92 * limit < ratio(report.forecast) <= limit


def test_grow_stops_at_break_even_and_liquidate_counts_unit_cost_as_sunk(shop):
    """The margin is 27% after unit cost, and 67% before it. The account runs at 30%."""
    shop.load(shop.sheet([FAIR]), shop.catalog(MUGS={"unit_cost": 12}))
    assert ratio(shop.run(goals=[{"kind": "grow"}]).forecast) <= 8 / 30
    shop.run(goals=[{"kind": "liquidate"}])
    assert shop.bids == {FAIR.id: 1.25}
    assert shop.run(shop.catalog(MUGS={"stock": 0})).changed == 0


def test_grow_spends_a_budget_without_needing_margins(shop):
    report = shop.run(shop.sheet(), goals=[{"kind": "grow"}, budget(33, "day")])
    assert 30 < report.forecast.spend.mid <= 33


def test_at_equal_scope_profit_leads_and_a_ceiling_only_limits_it(shop):
    shop.run(shop.sheet([FAIR]), shop.catalog(), goals=[{"kind": "profit"}])
    alone = dict(shop.bids)
    shop.run(goals=[{"kind": "profit"}, acos(0.9)])
    assert shop.bids == alone
    assert "profit" in shop.api().explain(FAIR.id).goal


def test_a_limit_is_never_a_reason_to_spend_more(shop):
    """Buying more of the best target would help the wider ceiling, but profit does not want it."""
    shop.load(shop.sheet([FAIR.but(orders=40), POOR.but(clicks=900)]), shop.catalog())
    shop.run(goals=[{"kind": "profit", **only(FAIR.id)}])
    alone = shop.bids.get(FAIR.id, 1)
    shop.run(goals=[{"kind": "profit", **only(FAIR.id)}, acos(0.45)])
    assert shop.bids.get(FAIR.id, 1) <= alone
    assert shop.run(goals=[budget(9000, "day"), {"kind": "bid_limits", "max_bid": 5}]).changed == 0


def test_a_budget_alone_cuts_the_least_valuable_first(shop):
    report = shop.run(shop.sheet(), goals=[budget(25, "day", said="25 a day")])
    assert 23.5 < report.forecast.spend.mid <= 25
    assert list(shop.bids) == [POOR.id]
    held = shop.api().audit().held_back[0]
    assert (held.filter, held.said, held.proposed, held.limit) == ("budget", "25 a day", 1.0, 25)
    assert held.spend == pytest.approx(report.current.spend.mid - report.forecast.spend.mid, abs=1e-3)


def test_overlapping_limits_all_hold(shop):
    keywords = [each.but(id=f"{campaign}{each.id}", campaign=campaign) for campaign in "AB" for each in THREE]
    goals = [acos(0.2), budget(22, "day", scope={"campaigns": ["A"]}), budget(48, "day")]
    report = shop.run(shop.sheet(keywords), goals=goals)
    assert [goal.status for goal in report.goals] == ["met"] * 3
    assert ratio(report.forecast) <= 0.2
    assert report.forecast.spend.mid <= 48
    assert shop.sql("SELECT sum(spend_after) <= 22 FROM decisions WHERE campaign = 'A'") == [(1,)]


@pytest.mark.parametrize(
    ("goal", "daily", "note"),
    [
        (
            budget(247, "month"),
            True,
            "$135.00 of $247.00 spent since 2026-03-01 (from the reports), which allows $7.00 a day",
        ),
        (
            budget(262, "month", spent=150),
            False,
            "$150.00 of $262.00 spent since 2026-03-01 (as stated), which allows $7.00 a day",
        ),
        (budget(49, "week"), False, "$0.00 of $49.00 spent since 2026-03-16"),
        (
            budget(115, "total", window={"start": after(-4), "end": after(10)}),
            True,
            "$45.00 of $115.00 spent since 2026-03-11",
        ),
    ],
)
def test_a_period_counts_what_it_has_spent(shop, goal, daily, note):
    files = [shop.csv(report_rows(FAIR.but(clicks=10, orders=1), days_until(END, 30)))] if daily else []
    report = shop.run(shop.sheet([FAIR]), *files, goals=[goal])
    assert note in report.goals[0].detail
    assert 5.8 < report.forecast.spend.mid <= 7


def test_without_daily_rows_spend_so_far_is_the_high_end_of_a_labelled_estimate(shop):
    detail = shop.run(shop.sheet([FAIR]), goals=[budget(900, "month")]).goals[0].detail
    assert "the high end of an estimate" in detail
    assert 135 < float(detail.split("; $")[1].split()[0]) < 170


@pytest.mark.parametrize(
    ("goal", "figure", "limit"),
    [(budget(8.5, "day"), lambda forecast: forecast.spend.mid, 8.0), (acos(0.27), ratio, 0.265)],
)
def test_an_overshoot_is_won_back(shop, goal, figure, limit):
    shop.run(shop.sheet([FAIR]), goals=[goal])
    week = shop.csv(report_rows(FAIR.but(clicks=10, orders=1, price=27), days_until(after(7), 7)))
    report = shop.run(week, goals=[goal], today=after(8))
    assert "win back" in report.goals[0].detail
    assert figure(report.forecast) <= limit


def test_protect_never_cuts_and_raises_what_loses_ground(shop):
    goals = [acos(0.05), {"kind": "protect", **only(GOOD.id, POOR.id)}]
    steady = report_rows(POOR.but(clicks=10, orders=0), days_until(END, 30))
    fading = report_rows(GOOD.but(clicks=10, orders=2), days_until(after(-7), 23)) + report_rows(
        GOOD.but(clicks=4, orders=1), days_until(END, 7)
    )
    shop.run(shop.sheet(), shop.csv(steady + fading), goals=goals)
    assert shop.bids == {GOOD.id: 1.15, FAIR.id: 0.75}


def test_limits_give_way_in_the_stated_order(shop):
    keywords = [FAIR.but(id=name, group=name) for name in ("frozen", "floored", "guarded", "capped")]
    catalog = shop.catalog(FROZEN={}, FLOORED={"stock": 5}, GUARDED={"stock": 35}, CAPPED={})
    goals = [
        {"kind": "step_limit", "max_down": 0.05, "max_up": 0.05},
        {"kind": "protect"},
        GUARD,
        {"kind": "bid_limits", "max_bid": 0.6, **only("frozen", "capped")},
        {"kind": "bid_limits", "min_bid": 0.9, **only("floored")},
        {"kind": "freeze", **only("frozen")},
    ]
    report = shop.run(shop.sheet(keywords), catalog, goals=goals)
    assert shop.bids == {"floored": 0.9, "guarded": 0.65, "capped": 0.6}
    assert warned(report, "goal 6 (freeze) wins over goal 4")
    assert warned(report, "goal 3 (stock_guard) wins over goal 2 (protect)")


def test_one_cent_is_always_allowed(shop):
    shop.run(
        shop.sheet([GOOD.but(bid=0.05, cpc=0.04)]), goals=[acos(0.3), {"kind": "step_limit", "max_up": 0.01}]
    )
    assert shop.bids == {GOOD.id: 0.06}


@pytest.mark.parametrize(("days_later", "bids"), [(3, {}), (7, {POOR.id: 0.57})])
def test_by_default_a_bid_stays_within_a_quarter_of_last_weeks(shop, days_later, bids):
    shop.run(shop.sheet([POOR]), goals=[acos(0.3)])
    shop.run(shop.sheet([POOR.but(bid=0.75, clicks=299)], end=after(days_later)), today=after(days_later + 1))
    assert shop.bids == bids


def test_a_stock_guard_cuts_without_compounding_and_restock_returns_the_bid(shop):
    def week(number, keyword, stock):
        sheet = shop.sheet([keyword.but(cpc=0.9 * keyword.bid)], end=after(7 * number), days=7)
        shop.run(
            sheet, shop.catalog(MUGS={"stock": stock}), goals=[acos(0.9), GUARD], today=after(7 * number + 1)
        )
        return shop.uploaded([keyword])[0]

    low = week(0, GOOD, stock=35)
    still_low = week(1, low.but(clicks=100, orders=25), stock=35)
    gone = week(2, still_low.but(clicks=104, orders=26), stock=0)
    back = week(3, gone.but(clicks=200, orders=0), stock=900)
    assert [each.bid for each in (low, still_low, gone, back)] == [0.65, 0.65, 0.3, 1.0]
    assert shop.api().explain(GOOD.id).belief.conversion == pytest.approx(0.25, rel=0.1)


def test_min_units_guards_without_a_sales_rate(shop):
    shop.run(
        shop.sheet([GOOD]),
        shop.catalog(MUGS={"stock": 50, "units_per_day": ""}),
        goals=[GUARD | {"min_units": 100}],
    )
    assert shop.bids == {GOOD.id: 0.65}


def test_no_goal_is_needed_to_stop_a_raise_without_stock(shop):
    shop.run(
        shop.sheet([GOOD]),
        shop.catalog(MUGS={"stock": 0}),
        goals=[acos(0.9), {"kind": "bid_limits", "min_bid": 1.1}],
    )
    assert shop.bids == {}
    assert "out_of_stock" in [cause.filter for cause in shop.api().audit().causes]


def test_a_pause_ends_with_its_window_and_resumes_only_what_we_paused(shop):
    keywords = [GOOD, FAIR, POOR.but(state="paused")]
    report = shop.run(
        shop.sheet(keywords), goals=[{"kind": "pause", "window": {"end": after(5)}, **only(GOOD.id, POOR.id)}]
    )
    assert [(row["Keyword ID"], row["State"], row["Bid"]) for row in shop.rows] == [(GOOD.id, "paused", 1)]
    assert report.forecast.spend.mid == pytest.approx(report.current.spend.mid / 2)

    keywords = shop.uploaded(keywords)
    assert shop.run(shop.sheet(keywords, end=after(3)), today=after(4)).changed == 0
    shop.run(shop.sheet(keywords, end=after(7)), today=after(8))
    assert [(row["Keyword ID"], row["State"]) for row in shop.rows] == [(GOOD.id, "enabled")]

    shop.run(shop.sheet(shop.uploaded(keywords), end=after(14)), today=after(15))
    assert shop.run(shop.sheet(keywords, end=after(21)), today=after(22)).changed == 0


def test_pausing_a_sku_pauses_its_product_ads_and_no_keyword(shop):
    sheet = {"keywords": [FAIR], "skus": {"mugs": ["RED", "BLUE"]}}
    shop.run(shop.sheet(**sheet), goals=[{"kind": "pause", "scope": {"skus": ["BLUE"]}}])
    assert [(row["Entity"], row["Ad ID"], row["State"], row["Bid"]) for row in shop.rows] == [
        ("Product Ad", id_of("Main", "mugs", "BLUE"), "paused", None)
    ]
    shop.run(shop.sheet(**sheet, end=after(7), ads={"BLUE": {"State": "paused"}}), goals=[], today=after(8))
    assert [row["State"] for row in shop.rows] == ["enabled"]


@pytest.mark.parametrize(
    "overrides",
    [
        {"campaigns": {"Main": {"State": "paused"}}},
        {"campaigns": {"Main": {"End Date": "20260301"}}},
        {"groups": {"mugs": {"State": "paused"}}},
        {"ads": {"MUGS": {"State": "paused"}}},
        {"ads": {"MUGS": {"Eligibility Status (Informational only)": "Ineligible"}}},
    ],
)
def test_nothing_is_written_under_a_parent_that_cannot_serve(shop, overrides):
    report = shop.run(shop.sheet(**overrides), goals=[acos(0.3), {"kind": "bid_limits", "max_bid": 0.5}])
    assert (report.changed, report.targets, report.forecast.spend.high) == (0, 0, 0)


def test_an_inherited_bid_is_the_ad_groups_default(shop):
    shop.run(
        shop.sheet([GOOD.but(bid=None, cpc=0.7), Keyword("7", match=None, text="close-match", orders=75)]),
        goals=[acos(0.9)],
    )
    assert shop.bids == {GOOD.id: 0.93, "7": 1.25}


def test_yen_bids_are_whole(shop):
    shop.run(
        shop.sheet([each.but(bid=45, cpc=40, price=1300) for each in THREE]),
        goals=[acos(0.22)],
        marketplace="JP",
    )
    assert shop.bids[POOR.id] == 34
    assert all(bid == int(bid) for bid in shop.bids.values())
