"""Edits, pages of rows, and the other views that the web app shows, through the Python API."""

import csv
import re
import sqlite3
from contextlib import closing

import pytest

from bidwright import GoalSet, Refusal, workspace
from bidwright.review import goal_forms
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
    on_both_databases,
    only,
    read_upload,
    report_rows,
    warned,
)

LOOSE = acos(0.4)  # Under it the run raises GOOD and FAIR, cuts POOR, and has room to spare.


def exported(shop, run=1):
    shop.api().export(run, out := shop.path("upload.xlsx"))
    return {row["Keyword ID"]: row["Bid"] for row in read_upload(out)}


@pytest.fixture
def api(shop):
    shop.load(shop.sheet())
    shop.api().run(goals=shop.goals(LOOSE, {"kind": "bid_limits", "max_bid": 1.2, "said": "never over 1.20"}))
    return shop.api()


@on_both_databases
def test_the_sheet_holds_the_rows_as_review_left_them(shop, api):
    decided = exported(shop)
    assert decided[GOOD.id] == 1.2
    assert not api.strike(1, GOOD.id).rejections
    assert not api.edit(1, POOR.id, "0.8").rejections
    assert exported(shop) == {FAIR.id: decided[FAIR.id], POOR.id: 0.8}
    assert {change.target_id: change.bid for change in api.changes().changes} == exported(shop)
    assert "struck out in review" in api.explain(GOOD.id).notes[-1]

    api.restore(1, GOOD.id), api.restore(1, POOR.id)
    assert exported(shop) == decided
    assert [edit.action for edit in api.audit().edits] == ["strike", "bid", "restore", "restore"]
    assert api.replay(1).identical


def test_the_forecast_and_counts_follow_the_edits(api):
    before = api.review()
    raised = next(row for row in api.rows().rows if row.target_id == GOOD.id)
    api.strike(1, GOOD.id)
    review = api.review()
    assert review.report.forecast.spend.mid == pytest.approx(
        before.report.forecast.spend.mid - raised.spend, rel=1e-4
    )
    assert (review.report.changed, review.struck) == (before.report.changed - 1, 1)
    assert (
        f"→ {100 * review.report.forecast.spend.mid / review.report.forecast.sales.mid:.1f}".removesuffix(
            ".0"
        )
        in review.report.goals[0].detail
    )
    assert review.report.goals[0].detail != before.report.goals[0].detail


@pytest.mark.parametrize(
    ("bid", "rule"), [("1.21", "bid_limits"), ("0.5", "step_limit"), ("1.105", "bid_precision")]
)
def test_an_edit_that_breaks_a_limit_is_rejected_and_audited(shop, api, bid, rule):
    decided = exported(shop)
    edited = api.edit(1, GOOD.id, bid)
    assert [verdict.filter for verdict in edited.rejections] == [rule]
    assert edited.row.bid == decided[GOOD.id]
    assert ("never over 1.20" in edited.rejection) == (rule == "bid_limits")
    assert exported(shop) == decided
    assert [(each.filter, each.proposed) for each in api.audit().rejections] == [(rule, float(bid))]
    assert api.replay(1).identical


@pytest.mark.parametrize("bid", ["", "abc", "1,10", "-1", "0", "nan", "1e30"])
def test_what_is_no_bid_is_refused_and_not_stored(api, bid):
    with pytest.raises(Refusal, match="is not a bid"):
        api.edit(1, GOOD.id, bid)
    assert api.audit().edits == []


def test_striking_a_cut_that_a_budget_needs_is_rejected(shop):
    shop.run(shop.sheet(), goals=[{"kind": "budget", "amount": 24, "period": "day", "said": "24 a day"}])
    assert shop.bids[POOR.id] < POOR.bid
    edited = shop.api().strike(1, POOR.id)
    assert [(each.filter, each.said) for each in edited.rejections] == [("budget", "24 a day")]
    assert exported(shop) == shop.bids


def test_edits_that_each_fit_a_budget_cannot_together_break_it(shop):
    keywords = [FAIR.but(id=str(200 + number)) for number in range(12)]
    shop.run(shop.sheet(keywords), goals=[{"kind": "budget", "amount": 100, "period": "day"}])
    api = shop.api()
    passed = [not api.strike(1, target).rejections for target in shop.bids]
    assert any(passed)
    assert not all(passed)
    assert api.review().report.forecast.spend.mid <= 100.001


@pytest.mark.parametrize("goal", [{"kind": "pause"}, {"kind": "bid_limits", "max_bid": 0.9}])
def test_a_change_that_a_goal_forces_cannot_be_struck(shop, goal):
    shop.run(shop.sheet(), goals=[goal | only(POOR.id)])
    assert [each.filter for each in shop.api().strike(1, POOR.id).rejections] == [goal["kind"]]


def test_a_target_that_the_run_left_alone_can_be_given_a_bid(shop):
    shop.run(shop.sheet(), goals=[{"kind": "freeze"} | only(GOOD.id)])
    api = shop.api()
    assert [each.filter for each in api.edit(1, GOOD.id, 1.1).rejections] == ["freeze"]
    assert api.edit(1, FAIR.id, 1.1).row.edit == "bid"
    assert exported(shop) == {FAIR.id: 1.1}
    assert [row.target_id for row in api.rows().rows] == [FAIR.id]


def test_each_export_is_remembered_as_it_was_written(shop, api):
    api.strike(1, GOOD.id), api.edit(1, POOR.id, 0.8)
    sent = exported(shop)
    api.restore(1, GOOD.id)
    assert api.review().edited_since_export
    uploaded = [each.but(bid=sent.get(each.id, each.bid), clicks=320) for each in THREE]
    report = shop.run(shop.sheet(uploaded, end=after(7)), today=after(8))
    assert not warned(report, "not applied")
    assert not warned(report, "edited by hand")


@pytest.mark.parametrize("since", ["run", "goals"])
def test_a_run_that_is_no_longer_current_cannot_be_edited(shop, api, since):
    api.run() if since == "run" else api.set_goals(shop.goals(acos(0.2)))
    with pytest.raises(Refusal, match="Nothing was edited"):
        api.strike(1, GOOD.id)


def test_the_audit_csv_has_the_edits_as_text(shop):
    shop.run(shop.sheet([GOOD.but(text="=cmd()"), FAIR]), goals=[LOOSE])
    shop.api().strike(1, GOOD.id)
    shop.api().audit(csv=(out := shop.path("audit.csv")))
    rows = csv.DictReader(out.read_text(encoding="utf-8-sig").splitlines())
    assert [row["target"] for row in rows if row["outcome"] == "edited"] == ["'=cmd() [exact]"]


@on_both_databases
def test_pages_of_rows_are_in_order_of_money_and_can_be_searched(shop):
    texts = ["Übergröße mug", "100% cotton", "1000 cotton", "é[a]*", "tea", "TEA pot", "cup"]
    shop.run(
        shop.sheet(
            [
                Keyword(str(300 + n), text=text, orders=3, clicks=300 + 70 * (n * 3 % 7))
                for n, text in enumerate(texts)
            ]
        ),
        goals=[acos(0.2)],
    )
    api = shop.api()
    pages = [api.rows(page=page, size=3) for page in (1, 2, 3, 4)]
    assert [(len(page.rows), page.total, page.pages) for page in pages] == [
        (3, 7, 3),
        (3, 7, 3),
        (1, 7, 3),
        (0, 7, 3),
    ]
    assert [row.target_id for page in pages for row in page.rows] == [
        each.target_id for each in api.changes().changes
    ]
    for search, found in [
        ("üBERGRÖßE", ["300"]),
        ("100%", ["301"]),
        ("É[A]*", ["303"]),
        ("pot tea main", ["305"]),
        ("' OR 1", []),
    ]:
        assert [row.target_id for row in api.rows(search=search).rows] == found
    assert api.rows(showing="raises").total == 0


def test_the_overview_says_what_to_do_next(shop):
    def needs(today=TODAY):
        return [each.about for each in shop.api(today).accounts()[0].attention]

    shop.load(shop.sheet())
    assert needs() == ["goals"]
    shop.api().set_goals(shop.goals(LOOSE))
    assert needs() == ["run"]
    shop.api().run()
    assert needs() == ["review"]
    exported(shop)
    assert (needs(), needs(after(5))) == ([], ["import"])
    shop.load(shop.catalog())
    assert needs() == ["run"]


def test_a_goal_costs_the_mean_of_the_runs_that_it_bound(shop, api):
    (one,) = [each for each in api.audit_summary().goals if each.said == "never over 1.20"]
    assert one.sales == pytest.approx(sum(each.sales for each in api.audit(goal="2").held_back), abs=1e-4)
    assert one.sales > 0
    api.run()
    (both,) = [each for each in api.audit_summary(since=END).goals if each.said == one.said]
    assert ([cause.run for cause in both.causes], both.sales) == ([2, 1], pytest.approx(one.sales))
    assert api.verdicts(1, goal_number=2).total == one.causes[0].count


def test_a_targets_curves_pass_through_its_forecast_and_its_policy_peaks_at_its_bid(shop):
    report = shop.run(shop.sheet([POOR]), goals=[acos(0.3)])
    model = shop.api().target_model(POOR.id)
    (today,) = [each for each in model.landscape if each.bid == pytest.approx(POOR.bid)]
    assert today.spend.low < today.spend.mid == pytest.approx(report.current.spend.mid, rel=1e-4)
    assert max(model.options, key=lambda each: each.policy).bid == shop.bids[POOR.id]
    assert max(model.options, key=lambda each: each.anchor).bid == POOR.bid
    # Over the ceiling, the formula bids the ceiling times revenue per click: 0.3 * 90 / 300.
    assert model.adlabs.bid == 0.09
    assert [span.spend for span in model.history] == pytest.approx([9.0] * len(model.history))


def test_the_trade_off_reaches_both_sides_of_today_before_any_goal_is_set(shop):
    shop.load(shop.sheet())
    view = shop.api().trade_off()
    assert view.curve[0].spend < view.today.spend < view.curve[-1].spend
    assert len(view.ceilings) > 1
    assert [100 * point.acos for point in view.ceilings.values()] == pytest.approx(
        list(view.ceilings), abs=0.5
    )


def test_a_proposal_stores_nothing_and_cannot_overwrite_newer_goals(shop, api):
    goals = GoalSet.model_validate({"goals": [acos(0.2)]})
    proposal = api.propose_goals(goals)
    assert (len(proposal.removed), len(api.goal_history().revisions)) == (2, 1)
    api.set_goals(shop.goals(LOOSE))
    with pytest.raises(Refusal, match="have changed"):
        api.set_goals(goals, replacing=proposal.replacing)
    newest = api.goal_history().revisions[0]
    assert (newest.added, [goal.said for goal in newest.removed]) == ([], ["never over 1.20"])


@pytest.mark.parametrize("form", goal_forms.goal_forms().values(), ids=lambda form: form.kind)
def test_every_kind_of_goal_comes_back_from_its_form_unchanged(form):
    typed = {
        "percent": "12.5",
        "money": "1.5",
        "number": "20",
        "lines": "exact\nbroad",
        "date": "2027-02-01",
        "text": "words",
    }
    values = {"kind": form.kind} | {
        field.path: list(field.choices)[-1] if field.choices else typed[field.input] for field in form.fields
    }
    goals = goal_forms.with_form(GoalSet(goals=()), values)
    assert goal_forms.values_of(goals.goals[0].as_written()) == values
    assert getattr(goals.goals[0], "max_acos", 0.125) == 0.125


def test_the_report_scores_the_last_forecast_and_needs_nothing_else(shop):
    shop.run(shop.sheet([POOR.but(text="<script>alert(1)</script>")]), goals=[acos(0.2, said="<b>cheap</b>")])
    assert "No earlier upload" in shop.api().report().html
    week = POOR.but(text="<script>alert(1)</script>", bid=shop.bids[POOR.id], clicks=10, cpc=0.7, orders=0)
    shop.run(
        shop.sheet([week.but(clicks=300)], end=after(7)),
        shop.csv(report_rows(week, days_until(after(7), 7))),
        today=after(8),
    )
    shop.api(after(8)).report(out=(out := shop.path("report.html")))
    html = out.read_text()
    assert re.search(r'fared.*?"figure">\$7\.00\b.*?shows 1 of its 1 new bid', html, re.DOTALL)
    assert "&lt;b&gt;cheap" in html
    assert not re.search(r"<script|<b>cheap|src=|href=|url\(|@import", html)


def test_readers_do_not_wait_for_a_writer(shop, api):
    with closing(sqlite3.connect(shop.folder / "store.db", isolation_level=None)) as writer:
        writer.execute("BEGIN EXCLUSIVE")
        assert shop.api().rows().total == 3


def test_a_run_with_a_goal_in_words_assembles_the_account_once(shop, monkeypatch):
    shop.load(shop.sheet())
    talk, calls, assemble = Talk(today=TODAY), [], workspace.assemble
    talk.model.readings["acos 25"] = "efficiency; acos 25"
    monkeypatch.setattr(workspace, "assemble", lambda *parts: calls.append(1) or assemble(*parts))
    assert talk.api.run(goal="acos 25", confirm_goal=lambda _: True).new_goals
    assert len(calls) == 1
