"""What became of a run: its rows, Amazon's errors, its forecast, undoing it, and amending the history."""

from dataclasses import replace

import polars as pl
import pytest

from ad_account.account import assemble
from ad_account.marketplaces import MARKETPLACES
from ad_account.records import EXPORTS
from bidwright import Refusal
from bidwright.amazon.recognise import recognise
from tests.shop import (
    END,
    FAIR,
    GOOD,
    POOR,
    SHEET,
    acos,
    after,
    days_until,
    grid,
    on_both_databases,
    read_upload,
    report_rows,
    warned,
    write_workbook,
)
from tests.test_suggestions import BROAD, CAPPED, IDLE, KEPT, PAIR, TOP_SELLS, with_terms

FOUR = [GOOD, GOOD.but(id="102"), POOR, POOR.but(id="104")]
NEXT_WEEK = after(8)


def undo(shop, run, today=NEXT_WEEK):
    result = shop.api(today).undo(run, shop.path("undo.xlsx"))
    return result, read_upload(result.upload)


def outcomes(report):
    return {row.target_id: row.outcome for row in report.rows}


def a_week_later(shop):
    """Of four exported bids, one is applied, one is not, one is edited by hand and one is left out."""
    run = shop.run(shop.sheet([*FOUR, FAIR.but(id="105", state="paused")]), goals=[acos(0.3)]).run
    assert len(shop.bids) == 4
    live = [shop.uploaded(FOUR)[0], FOUR[1], FOUR[2].but(bid=0.61), FAIR.but(id="105", state="paused", bid=2)]
    return run, shop.load(shop.sheet(live, end=after(7)), today=NEXT_WEEK)


@on_both_databases
def test_a_new_sheet_is_reconciled_with_what_was_exported(shop):
    run, imported = a_week_later(shop)
    assert imported.follow_up == [
        f"Of run {run}'s 4 exported rows: 1 applied, 1 not applied, 1 edited "
        "by hand and 1 left out of the sheet."
    ]
    report = shop.api(NEXT_WEEK).follow_up()
    assert outcomes(report) == {
        "101": "applied",
        "102": "not_applied",
        "103": "edited_by_hand",
        "104": "unseen",
    }
    assert [(row.before, row.found) for row in (report.rows[0], *report.other_edits)] == [
        ("$1.00", "$0.61"),
        ("$1.00", "$2.00"),
    ]
    assert shop.run(today=NEXT_WEEK).follow_up[0] == imported.follow_up[0]


def test_undo_reverses_what_may_be_live_and_leaves_a_hand_edit(shop):
    run, _ = a_week_later(shop)
    result, rows = undo(shop, run)
    assert [(row["Keyword ID"], row["Bid"], row["State"]) for row in rows] == [
        ("101", 1, "enabled"),
        ("104", 1, "enabled"),
    ]
    assert ([row.target_id for row in result.left], result.never_applied) == (["103"], 1)
    api = shop.api(NEXT_WEEK)
    assert (api.runs().runs[0].kind, api.runs().runs[0].exported, api.replay(result.run).identical) == (
        "undo",
        True,
        True,
    )


def test_undo_follows_what_review_left_and_is_not_taken_for_a_missed_upload(shop):
    shop.load(shop.sheet(FOUR))
    api = shop.api()
    run = api.run(max_acos=0.5).run
    with pytest.raises(Refusal, match="nothing to undo"):
        undo(shop, run)
    api.strike(run, "101")
    api.export(run, shop.path("upload.xlsx"))
    result, rows = undo(shop, run, after(1))
    assert {row["Keyword ID"]: row["Bid"] for row in rows} == {"102": 1, "103": 1, "104": 1}
    assert warned(result, "taken as uploaded")
    assert not warned(shop.run(shop.sheet(FOUR, end=after(7)), today=NEXT_WEEK), "not applied")


def test_undo_breaks_no_hard_limit_until_the_goal_is_gone(shop):
    run = shop.run(
        shop.sheet([GOOD, POOR]),
        goals=[{"kind": "bid_limits", "max_bid": 0.5}, {"kind": "pause", "scope": {"target_ids": [POOR.id]}}],
    ).run
    shop.load(shop.sheet(shop.uploaded([GOOD, POOR]), end=after(7)), today=NEXT_WEEK)
    result, rows = undo(shop, run)
    assert (rows, sorted(each.filter for each in shop.api(NEXT_WEEK).audit().rejections)) == (
        [],
        ["bid_limits", "pause"],
    )
    assert result.rejected == 2
    shop.api(NEXT_WEEK).set_goals(shop.goals())
    assert [(row["Bid"], row["State"]) for row in undo(shop, run)[1]] == [(1, "enabled")] * 2


@on_both_databases
def test_undo_restores_placements_and_budgets_with_the_campaigns_fields_of_today(shop):
    campaigns = CAPPED | {"Placed": TOP_SELLS["Main"]}
    keywords = [GOOD, IDLE, *(each.but(campaign="Placed") for each in PAIR)]
    run = shop.run(shop.sheet(keywords, campaigns=campaigns), goals=[acos(0.3)], include="all").run
    raised = next(row["Daily Budget"] for row in shop.rows if row["Campaign Name"] == "Main")
    _, rows = undo(shop, run, after(1))
    assert len(rows) == len(shop.rows)
    assert {row["Percentage"] for row in rows if row["Placement"]} == {0}
    moved = campaigns | {"Main": KEPT | {"Daily Budget": raised, "Portfolio ID": "88"}}
    shop.load(shop.sheet(keywords, end=after(7), campaigns=moved), today=NEXT_WEEK)
    (row,) = undo(shop, run)[1]
    assert (row["Daily Budget"], row["Portfolio ID"], row["End Date"]) == (9, "88", "20261231")


def test_undo_pauses_what_was_created_once_its_id_is_known_and_no_run_resumes_it(shop):
    run = with_terms(shop).run
    assert len(undo(shop, run, after(1))[0].left) == 2
    live = [FAIR, BROAD, FAIR.but(id="900", text="red mug", bid=0.6)]
    negated = {"Wide": {"negatives": [("free mug", "Negative Exact")]}}
    shop.load(shop.sheet(live, end=after(7), campaigns=negated), today=NEXT_WEEK)
    rows = undo(shop, run)[1]
    assert [(row["Entity"], row["Operation"], row["State"]) for row in rows] == [
        ("Negative Keyword", "Update", "paused"),
        ("Keyword", "Update", "paused"),
    ]
    assert rows[1]["Keyword ID"] == "900"
    paused = [FAIR, BROAD, live[2].but(state="paused")]
    assert shop.run(shop.sheet(paused, end=after(9), campaigns=negated), today=after(10)).resumed == 0


@pytest.mark.parametrize("with_rows", [True, False])
def test_amazons_error_workbook_names_the_rows_that_it_refused(shop, with_rows):
    run = shop.run(shop.sheet(FOUR), goals=[acos(0.3)]).run
    error = {
        "Original record #": 3,
        "Error type": "Input Error",
        "Error code": "Invalid",
        "Error message": "Bid is too high",
    }
    sheets = {"Upload Processing Summary": grid([error])} | (
        {SHEET: grid([shop.rows[1] | error])} if with_rows else {}
    )
    (file,) = shop.load(write_workbook(shop.path("errors.xlsx"), sheets)).files
    assert (file.kind, file.rows) == ("upload_errors", 1)
    assert file.notes[1] == "keyword 102 [exact]: Invalid: Bid is too high"
    report = shop.api().follow_up(run)
    assert outcomes(report) == {"101": "pending", "102": "refused", "103": "pending", "104": "pending"}
    assert [row["Keyword ID"] for row in undo(shop, run, after(1))[1]] == ["101", "103", "104"]
    assert shop.run().repeats == run


def test_each_forecast_is_scored_against_what_happened(shop):
    first = shop.run(shop.sheet([FAIR]), goals=[acos(0.2)])
    day = FAIR.but(clicks=10, orders=1)
    week = shop.csv(report_rows(day, days_until(after(7), 7)))
    second = shop.api(NEXT_WEEK).run(shop.sheet([FAIR], end=after(7)), week)
    assert "spend $9.00 a day, within the forecast" in second.follow_up[1]
    shop.load(shop.csv(report_rows(day.but(clicks=30), days_until(after(14), 7))), today=after(15))
    newer, older = shop.api(after(15)).follow_up().forecasts
    # The first sheet was never uploaded and the second never exported, so both are judged at the old bids.
    assert (older.applied, older.forecast, older.actual.spend) == (0, first.current, pytest.approx(9))
    assert (newer.exported, newer.forecast, newer.actual.spend, newer.spend_in_range) == (
        False,
        second.current,
        pytest.approx(27),
        False,
    )


def test_a_sheet_under_the_wrong_period_can_be_withdrawn(shop):
    path = shop.sheet().rename(shop.path("BulkSheetExport.xlsx"))
    wrong = shop.run(path, period="2026-03-14:2026-03-15", goals=[acos(0.3)])
    listed = shop.api().withdraw(shop.api().imports().imports[0].number)
    assert [each.withdrawn for each in listed.imports] == [True]
    with pytest.raises(Refusal, match="no bulk sheet"):
        shop.run()
    right = shop.run(path, period="2026-02-14:2026-03-15")
    assert right.current.spend.mid == pytest.approx(27, rel=0.1)
    assert shop.api().replay(wrong.run).identical
    with pytest.raises(Refusal, match="no import 99"):
        shop.api().withdraw(99)


def test_days_are_left_out_and_restored_and_a_sheets_totals_are_said_to_blur_them(shop):
    shop.load(shop.sheet())
    api = shop.api()
    assert "daily targeting report" in api.leave_out("2026-03-01:2026-03-05").notes[1]
    assert api.leave_out("2026-03-03", restore=True).left_out == [
        (after(-14), after(-13)),
        (after(-11), after(-10)),
    ]
    for days, message in [(f"2026-02-01:{END}", "no day to learn from"), ("soon", "not a day")]:
        with pytest.raises(Refusal, match=message):
            api.leave_out(days)


def test_a_sheet_stored_without_its_terms_and_imported_again_is_one_download(shop):
    sheet, _ = recognise(shop.sheet()).read(MARKETPLACES["US"], None, NEXT_WEEK)
    records = [replace(sheet, placements=None, search_terms=None, sequence=1), replace(sheet, sequence=5)]
    (kept,) = assemble(MARKETPLACES["US"], records, pl.DataFrame(schema=EXPORTS)).sheets
    assert (kept.sequence, kept.search_terms is None) == (1, False)
