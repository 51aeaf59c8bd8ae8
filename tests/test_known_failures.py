"""Ways in which bid tools have failed their users."""

import pytest

from bidwright import Refusal
from tests.scripted import Talk
from tests.shop import (
    END,
    FAIR,
    GOOD,
    POOR,
    THREE,
    TODAY,
    Keyword,
    acos,
    after,
    days_until,
    only,
    report_rows,
    warned,
)


def test_the_same_data_again_and_again_gives_the_same_bids(shop):
    sheet = shop.sheet()
    shop.run(sheet, goals=[acos(0.3)])
    first = dict(shop.bids)
    for day in (1, 2, 9):
        shop.run(sheet, goals=[acos(0.3)], today=after(day))
        assert shop.bids == first != {}


@pytest.mark.parametrize(("amount", "period"), [(27.5, "day"), (195, "week"), (1000, "month")])
def test_spend_on_course_to_stay_under_its_cap_is_not_cut(shop, amount, period):
    """The account spends 27 a day."""
    report = shop.run(shop.sheet(), goals=[{"kind": "budget", "amount": amount, "period": period}])
    assert (report.changed, report.goals[0].status) == (0, "met")


def test_an_export_that_was_not_applied_is_pointed_out(shop):
    shop.run(shop.sheet(), goals=[acos(0.3)])
    report = shop.run(shop.sheet([each.but(clicks=310) for each in THREE], end=after(7)), today=after(8))
    assert warned(report, "not applied")
    why = shop.api().explain(POOR.id)
    assert why.change.old_bid == 1.0
    assert "The exported bid of $0.75 was not applied." in why.notes
    assert report.current.clicks == pytest.approx(3 * 310 / 30, rel=0.08)


def test_a_hand_edit_is_pointed_out_before_it_is_moved(shop):
    report = shop.run(
        shop.sheet(end=after(-7)), shop.sheet([GOOD, FAIR, POOR.but(bid=1.1)]), goals=[acos(0.3)]
    )
    assert shop.bids[POOR.id] < 1.1
    assert warned(report, "edited by hand", POOR.words)
    assert shop.api().explain(POOR.id).change.reason.startswith("edited by hand from $1.00")


def test_a_bid_that_falls_run_after_run_is_flagged(shop):
    keywords, flagged = [GOOD, POOR], []
    for week in range(3):
        seen = [each.but(clicks=300 + week, cpc=0.9 * each.bid) for each in keywords]
        report = shop.run(
            shop.sheet(seen, end=after(7 * week)),
            shop.catalog(),
            goals=[{"kind": "profit"}],
            today=after(7 * week + 1),
        )
        keywords = shop.uploaded(keywords)
        flagged.append(warned(report, "fallen 3 or more times", POOR.words, "57%"))
    assert flagged == [False, False, True]


def test_of_three_overlapping_goals_the_governing_one_is_named(shop):
    keywords = [GOOD, FAIR, POOR.but(campaign="Other")]
    goals = [
        acos(0.2, said="just this one", **only(FAIR.id)),
        acos(0.4, scope={"campaigns": ["Main"]}),
        acos(0.5),
    ]
    shop.run(shop.sheet(keywords), goals=goals)
    why = shop.api().explain(FAIR.id)
    assert why.said == "just this one"
    assert "20%" in why.goal
    assert "40%" in shop.api().explain(GOOD.id).goal


def test_thousands_of_rejections_with_two_causes_are_two_groups_by_money(shop):
    small = [Keyword(str(id), clicks=3, orders=0) for id in range(1000, 2500)]
    large = [Keyword(str(id), campaign="Brand") for id in range(3000, 3500)]
    shop.load(shop.sheet(small + large))
    frozen, capped = ({"scope": {"campaigns": [name]}} for name in ("Main", "Brand"))
    shop.api().set_goals(
        shop.goals({"kind": "freeze", **frozen}, {"kind": "bid_limits", "max_bid": 1.05, **capped})
    )
    shop.api().check(shop.updates(*({"Keyword ID": each.id, "Bid": 1.2} for each in small + large)))
    assert [(cause.filter, cause.count) for cause in shop.api().audit().causes] == [
        ("bid_limits", 500),
        ("freeze", 1500),
    ]


def test_max_bid_wins_over_a_small_step_limit_and_the_run_says_so(shop):
    goals = [{"kind": "step_limit", "max_down": "5%"}, {"kind": "bid_limits", "max_bid": 1}]
    report = shop.run(shop.sheet([FAIR.but(bid=5.0, cpc=4)]), goals=goals)
    assert shop.bids == {FAIR.id: 1.0}
    assert warned(report, "goal 2 (bid_limits, max_bid) wins over goal 1 (step_limit)")


def test_spend_without_sales_is_never_read_as_good(shop):
    shop.run(shop.sheet([GOOD, FAIR.but(orders=0)]), goals=[acos(0.3)])
    assert shop.bids[FAIR.id] == 0.75


def test_an_account_without_sales_gets_no_raise(shop):
    report = shop.run(shop.sheet([FAIR.but(clicks=3, orders=0)]), goals=[acos("500%")])
    assert report.raised == 0
    assert warned(report, "spend and no sales")


def test_a_two_day_file_is_stated_as_such_and_moves_bids_little(shop):
    report = shop.run(shop.sheet(days=2), goals=[acos(0.3)])
    assert (report.data_start, report.data_end) == (after(-1), END)
    assert warned(report, "only 2 days")
    assert shop.bids
    assert all(0.92 < bid < 1.08 for bid in shop.bids.values())


def test_missing_campaigns_do_not_hand_their_budget_to_the_rest(shop):
    keywords = [GOOD.but(id=str(200 + index), campaign=name) for index, name in enumerate("ABCD")]
    goals = [{"kind": "grow"}, {"kind": "budget", "amount": 36.5, "period": "day"}]
    report = shop.run(shop.sheet(keywords, end=after(-7)), shop.sheet(keywords[:1]), goals=goals)
    assert warned(report, "missing from the newest sheet", "3 campaigns")
    assert report.current.spend.mid == pytest.approx(36, rel=0.03)
    assert report.raised == 0


def test_another_accounts_or_currencys_file_is_refused(shop):
    shop.load(shop.sheet())
    stranger = FAIR.but(id="9", campaign="Theirs")
    unnamed = shop.sheet([stranger])
    files = [
        (shop.sheet(advertiser="a2other"), "Amazon account a2other"),
        (unnamed.rename(unnamed.with_name("20260214-20260315.xlsx")), "another account"),
        (shop.csv(report_rows(stranger, [END])), "another account"),
        (shop.csv(report_rows(FAIR, [END], currency="EUR")), "EUR"),
        (shop.csv([{"sku": "MUGS", "price": "9,99 €"}]), "not in USD"),
        (
            shop.sheet(extra_sheets={"Portfolios": [["Portfolio ID", "Budget Currency Code"], ["1", "GBP"]]}),
            "GBP",
        ),
    ]
    for file, cause in files:
        with pytest.raises(Refusal, match=cause):
            shop.load(file)
    assert shop.sql("SELECT count(*) FROM imports") == [(1,)]


def test_an_empty_orders_column_stops_the_import(shop):
    rows = [row | {"7 Day Total Orders (#)": ""} for row in report_rows(FAIR, days_until(END, 3))]
    with pytest.raises(Refusal, match=r"row 2, column “7 Day Total Orders \(#\)”.*missing is not zero"):
        shop.load(shop.csv(rows))


@pytest.mark.parametrize("restated_days", [days_until(END, 30), [after(-3)]])
def test_a_day_imported_twice_counts_once_at_the_later_figure(shop, restated_days):
    day = FAIR.but(clicks=10, orders=1)
    first = shop.csv(report_rows(day, days_until(END, 30)))
    again = shop.csv(
        [
            row
            for date in restated_days
            for row in report_rows(day.but(orders=4) if date == after(-3) else day, [date])
        ]
    )
    shop.run(shop.sheet([FAIR]), first, again, first)
    evidence = shop.api().explain(FAIR.id).evidence
    assert (evidence.clicks, evidence.orders) == (300, 33)


def test_an_older_report_imported_later_does_not_undo_a_restatement(shop):
    day = FAIR.but(clicks=10, orders=1)
    newer, older = report_rows(day, days_until(END, 30)), report_rows(day.but(orders=0), [after(-5)])
    shop.run(shop.sheet([FAIR]), shop.csv(newer), shop.csv(older))
    assert shop.api().explain(FAIR.id).evidence.orders == 30


def test_a_gap_between_campaign_and_target_totals_is_shown(shop):
    report = shop.run(shop.sheet(campaigns={"Main": {"Clicks": 910, "Spend": 822.5}}))
    assert warned(report, "differ by $12.50", "910", "900")
    assert any("differ by $12.50" in note for note in report.files[0].notes)


def test_a_month_that_has_already_spent_a_new_cap_says_so(shop):
    report = shop.run(shop.sheet(), goals=[{"kind": "budget", "amount": 300, "period": "month"}])
    assert report.goals[0].status == "unreachable"
    assert warned(report, "already used up")
    assert shop.bids == {each.id: 0.75 for each in THREE}


def test_when_a_temporary_goal_ends_or_is_cancelled_the_standing_goal_returns(shop):
    standing, sale = acos(0.15), acos(0.9, window={"start": END, "end": after(3)})
    during = shop.run(shop.sheet([FAIR]), goals=[standing, sale])
    assert ([goal.number for goal in during.goals], shop.bids) == ([2], {FAIR.id: 1.25})

    for options in [{"today": after(4)}, {"goals": [standing]}]:
        report = shop.run(**options)
        assert ([goal.number for goal in report.goals], shop.bids) == ([1], {FAIR.id: 0.75})


def test_a_max_bid_of_75_on_a_9_dollar_product_is_asked_about(shop):
    shop.load(shop.sheet(), shop.catalog(MUGS={"price": 8.99}))
    asked = []
    with pytest.raises(Refusal, match="not confirmed"):
        shop.api().set_goals(shop.goals({"kind": "bid_limits", "max_bid": 75}), confirm=asked.append)
    assert "Did you mean $0.75?" in asked[0].read_back[0].cautions[0]
    assert shop.api().goals().goals == []


def test_a_bid_of_one_dollar_can_cost_four(shop):
    sheet = shop.sheet(
        [FAIR], campaigns={"Main": {"top": 100, "Bidding Strategy": "Dynamic bids - up and down"}}
    )
    report = shop.run(sheet, goals=[{"kind": "bid_limits", "max_bid": 1}])
    assert "a bid of $1.00 can pay up to $4.00 a click" in report.new_goals[0].remarks[0]
    assert shop.api().explain(FAIR.id).highest_cpc == 4


def test_tacos_is_asked_about_with_or_without_total_sales(shop):
    shop.load(shop.sheet())
    for files in ([], [shop.csv([{"Date": END, "Ordered Product Sales": 500}])]):
        shop.load(*files)
        turn = Talk(today=TODAY)("tacos 12% => efficiency; tacos 12%")
        assert (turn.outcome, turn.goals, "12% of total sales" in turn.reply) == ("clarify", [], bool(files))


def test_a_sale_in_the_history_can_be_left_out_and_its_spend_still_counts(shop):
    usual, sale = FAIR.but(clicks=10, orders=1), FAIR.but(clicks=60, orders=30)
    days = days_until(END, 30)
    report = shop.csv(
        [*report_rows(usual, days[:-5]), *report_rows(sale, days[-5:-2]), *report_rows(usual, days[-2:])]
    )
    goals = [acos(0.25), {"kind": "budget", "amount": 5000, "period": "month"}]
    misled = shop.run(shop.sheet([FAIR.but(clicks=450, orders=117)]), report, goals=goals)
    assert shop.bids[FAIR.id] > 1

    shop.api().leave_out(f"{days[-5]}:{days[-3]}")
    sober = shop.run()
    assert shop.bids[FAIR.id] < 1
    assert sober.current.spend.mid == pytest.approx(9, rel=0.1)
    assert all("$270.00 of $5,000.00 spent" in each.goals[1].detail for each in (misled, sober))
    assert warned(sober, "left out", str(days[-5]))
    assert shop.api().replay(misled.run).identical
