"""What a bulk sheet does and does not tell."""

import pytest

from bidwright import Refusal
from tests.shop import (
    END,
    FAIR,
    GOOD,
    POOR,
    SHEET,
    THREE,
    TODAY,
    Keyword,
    acos,
    after,
    days_until,
    report_rows,
    warned,
    write_workbook,
)

ERRORS = ["Product", "Type of rows affected", "Error Message"]


def test_rates_count_the_days_since_the_campaign_started(shop):
    report = shop.run(shop.sheet([FAIR], days=60, campaigns={"Main": {"Start Date": f"{after(-9):%Y%m%d}"}}))
    assert report.current.spend.mid == pytest.approx(270 / 10, rel=0.05)


def test_rates_favour_the_newest_evidence(shop):
    """10 clicks a day for 30 days, then a week at 30 a day. The newer sheet's own mean is 14.7."""
    report = shop.run(shop.sheet([FAIR], end=after(-7)), shop.sheet([FAIR.but(clicks=440, orders=44)]))
    assert 17 < report.current.clicks < 30


def test_overlapping_sheets_are_neither_added_nor_subtracted(shop):
    """A steady account shows the same totals each week. Their sum is double, and their difference nothing."""
    report = shop.run(shop.sheet([FAIR], end=after(-7)), shop.sheet([FAIR]))
    assert report.current.spend.mid == pytest.approx(9, rel=0.03)
    assert shop.api().explain(FAIR.id).evidence.clicks == pytest.approx(370)


def test_a_total_that_falls_between_sheets_gives_no_negative_days(shop):
    report = shop.run(shop.sheet([FAIR], end=after(-7)), shop.sheet([FAIR.but(clicks=100, orders=10)]))
    assert 0 < report.current.clicks < 100 / 30
    assert shop.api().explain(FAIR.id).evidence.clicks == pytest.approx(170)


def test_sparse_clicks_that_age_out_leave_no_phantom_clicks_in_the_new_week(shop):
    """Sixty targets had one click each, two a day. Nothing is clicked in the next week."""
    keywords = [Keyword(str(100 + number), clicks=1, orders=0) for number in range(60)]
    later = [each.but(clicks=0) for each in keywords[:14]] + keywords[14:]
    cap = {"kind": "budget", "amount": 100, "period": "total", "window": {"start": after(-6)}}
    report = shop.run(shop.sheet(keywords, end=after(-7)), shop.sheet(later), goals=[cap])
    assert "$0.00 of $100.00 spent" in report.goals[0].detail


def test_daily_rows_come_first(shop):
    """The sheet's 300 clicks include the report's 280, which all fell in the last week."""
    daily = shop.csv(report_rows(FAIR.but(clicks=40, orders=4), days_until(END, 7)))
    report = shop.run(shop.sheet([FAIR]), daily)
    assert shop.api().explain(FAIR.id).evidence.clicks == pytest.approx(300)
    assert report.current.clicks > 17


def test_a_day_without_a_row_is_an_idle_day(shop):
    rows = report_rows(FAIR.but(clicks=20, orders=2), days_until(END, 30)[1::2]) + report_rows(
        GOOD.but(clicks=0, orders=0), [after(-29)]
    )
    assert shop.run(shop.sheet([FAIR]), shop.csv(rows)).current.clicks == pytest.approx(10, rel=0.08)


@pytest.mark.parametrize("order", [1, -1])
def test_bids_and_states_come_from_the_latest_download(shop, order):
    older = shop.sheet([GOOD.but(bid=2.0), POOR], end=after(-14))
    newer = shop.sheet([GOOD, POOR.but(state="paused")])
    for sheet in [older, newer][::order]:
        shop.load(sheet)
    shop.run(goals=[acos(0.5)], today=after(8))
    assert shop.api().explain(GOOD.id).change.old_bid == 1.0
    assert POOR.id not in shop.bids


def test_an_old_period_downloaded_later_has_the_newer_bids(shop):
    recent, old = shop.sheet([FAIR]), shop.sheet([FAIR.but(bid=1.1)], end=after(-40))
    shop.run(
        old.rename(old.with_stem(f"{old.stem}-1773700000000")),
        recent.rename(recent.with_stem(f"{recent.stem}-1773690000000")),
    )
    assert shop.api().explain(FAIR.id).change.old_bid == 1.1


def test_a_cpc_above_the_bid_implies_an_earlier_bid(shop):
    report = shop.run(shop.sheet([FAIR.but(bid=0.6, cpc=1.35)]))
    assert report.current.spend.mid < 0.4 * 300 * 1.35 / 30
    assert report.current.spend.mid <= 0.6 * report.current.clicks
    assert "earlier bid of about $1.50" in shop.api().explain(FAIR.id).notes[0]


def test_adjustments_explain_a_cpc_above_the_bid(shop):
    boosted = {"Main": {"top": 100, "Bidding Strategy": "Dynamic bids - up and down"}}
    report = shop.run(shop.sheet([FAIR.but(cpc=2.5)], campaigns=boosted))
    assert report.current.spend.mid == pytest.approx(25, rel=0.05)


def test_a_token_bid_is_listed_as_parked_and_left_alone(shop):
    report = shop.run(shop.sheet([GOOD.but(bid=0.05), FAIR]), goals=[acos(0.9)])
    assert list(shop.bids) == [FAIR.id]
    assert warned(report, "parked", GOOD.words)


def test_a_low_bid_is_parked_only_if_it_buys_no_clicks(shop):
    cheap, idle = (
        GOOD.but(id="1", bid=0.08, cpc=0.07),
        Keyword("2", bid=0.08, clicks=0, orders=0, impressions=40),
    )
    report = shop.run(shop.sheet([*THREE, cheap, idle]), goals=[acos(0.9)])
    assert (shop.bids["1"], shop.bids.get("2")) == (0.1, None)
    assert warned(report, "1 target (keyword 2 [exact]) parked")


def test_our_own_deep_cut_is_not_parking(shop):
    shop.run(shop.sheet([GOOD]), goals=[{"kind": "bid_limits", "max_bid": 0.1}])
    report = shop.run(shop.sheet(shop.uploaded([GOOD]), end=after(7)), goals=[acos(0.9)], today=after(8))
    assert shop.bids[GOOD.id] > 0.1
    assert not warned(report, "parked")


def test_only_a_change_that_matches_our_export_has_a_date_to_learn_from(shop):
    """Bids rise 25% and clicks do not. Dated, that shows a flat landscape; undated, it says little."""
    keywords = [GOOD.but(id=str(number), clicks=900, orders=225) for number in range(200, 212)]
    raised = [keyword.but(bid=1.25, clicks=420, orders=105) for keyword in keywords]
    elasticity = {}
    for account, out in [("ours", shop.path("upload.xlsx")), ("by hand", None)]:
        shop.api(account=account).run(shop.sheet(keywords), max_acos="90%", marketplace="US", out=out)
        later = shop.api(after(15), account=account)
        later.run(shop.sheet(raised, end=after(14), days=14))
        elasticity[account] = later.explain("200").belief.elasticity
    assert elasticity["ours"] < 0.6 * elasticity["by hand"]


def test_absent_is_not_archived(shop):
    report = shop.run(
        shop.sheet(end=after(-7)),
        shop.sheet([GOOD, FAIR], campaigns={"Main": {"Clicks": 900}}),
        goals=[acos(0.2)],
    )
    assert POOR.id not in shop.bids
    assert report.targets == 3
    assert warned(report, "Absent is not archived")
    assert warned(report, "leaves out targets without impressions")


@pytest.mark.parametrize(
    ("product", "partial"), [("Sponsored Products", True), ("Sponsored Brands", False), ("RMS", False)]
)
def test_only_sponsored_products_errors_make_a_sheet_partial(shop, product, partial):
    errors = {"Download Error Summary": [["Some errors"], [], ERRORS, [product, "Keyword", "Try again"]]}
    goals = [acos(0.3), {"kind": "bid_limits", "max_bid": 0.9, "scope": {"target_ids": [FAIR.id]}}]
    report = shop.run(shop.sheet(extra_sheets=errors), goals=goals)
    assert warned(report, "partial") == partial
    assert (shop.bids == {FAIR.id: 0.9}) == partial


def test_a_whole_sheet_after_a_partial_one_is_decided_afresh(shop):
    errors = {"Download Error Summary": [ERRORS, ["Sponsored Products", "Campaign", "Try again"]]}
    assert shop.run(shop.sheet(extra_sheets=errors), goals=[acos(0.3)]).changed == 0
    assert shop.run(shop.sheet()).changed > 0


def test_the_retired_layout_is_refused(shop):
    rows = [["Record ID", "Record Type", "Campaign", "Max Bid", "Clicks"], ["1", "Keyword", "Main", 1, 2]]
    with pytest.raises(Refusal, match=r"bulk 1\.0"):
        shop.load(write_workbook(shop.path("old.xlsx"), {SHEET: rows}))


def test_exported_is_not_uploaded(shop):
    shop.run(shop.sheet(), goals=[acos(0.3)])
    first = dict(shop.bids)
    assert {GOOD.id, POOR.id} <= first.keys()

    shop.run(shop.sheet([GOOD.but(bid=first[GOOD.id]), FAIR, POOR]), today=after(2))
    assert shop.bids == {id: bid for id, bid in first.items() if id != GOOD.id}

    shop.run(shop.sheet([each.but(bid=first.get(each.id, each.bid)) for each in THREE]), today=after(10))
    assert shop.bids == {}


def test_a_repeat_does_not_overwrite_a_hand_edit(shop):
    shop.run(shop.sheet(), goals=[acos(0.3)])
    shop.run(shop.sheet([GOOD.but(bid=1.07), FAIR, POOR]))
    assert GOOD.id not in shop.bids


def test_a_changed_bid_waits_for_data_of_its_own(shop):
    goals = [{"kind": "profit"}, {"kind": "step_limit", "max_down": 0.1, "max_up": 0.1}]
    shop.run(shop.sheet([GOOD, POOR]), shop.catalog(), goals=goals)
    good, poor = shop.uploaded([GOOD, POOR])
    week = [good.but(clicks=90, orders=22), poor.but(clicks=0, orders=0)]
    shop.run(shop.sheet(week, end=after(7), days=7), today=after(8))
    assert POOR.id not in shop.bids
    assert shop.api().explain(POOR.id).limit == "no_new_data"


@pytest.mark.parametrize(("age", "warns"), [(3, False), (4, True), (14, True)])
def test_old_data_is_warned_of(shop, age, warns):
    report = shop.run(shop.sheet(), goals=[acos(0.3)], today=after(age))
    assert warned(report, f"{age} days old") == warns
    assert not report.preview


def test_stale_data_gives_a_preview_and_no_upload(shop):
    with pytest.raises(Refusal, match=r"too old.*new bulk sheet.*--today"):
        shop.run(shop.sheet(), goals=[acos(0.3)], today=after(15))
    assert shop.is_empty()
    assert not list(shop.folder.rglob("upload.xlsx"))

    report = shop.api(after(15)).run(shop.sheet(), max_acos="30%", marketplace="US")
    assert (report.preview, report.today) == (True, END)
    assert report.changed > 0
    with pytest.raises(Refusal, match="preview"):
        shop.api(TODAY).export(report.run, shop.path("late.xlsx"))


def test_a_file_dated_in_the_future_does_not_block_the_account(shop):
    report = shop.run(shop.sheet([FAIR.but(bid=2)], end=after(365)), shop.sheet([FAIR]))
    assert (report.data_end, shop.api().explain(FAIR.id).change.old_bid) == (END, 1)
    assert warned(report, "Left out bulk-a1shop-2027")


def test_data_from_the_future_alone_is_refused(shop):
    with pytest.raises(Refusal, match="after today"):
        shop.run(shop.sheet(), today=after(-5))


@pytest.mark.parametrize(("age", "warns"), [(7, False), (8, True)])
def test_stock_figures_are_dated(shop, age, warns):
    shop.load(shop.catalog(), today=after(1 - age))
    assert warned(shop.run(shop.sheet(), shop.catalog()), "Stock figures date from") == warns


def test_a_renamed_campaign_keeps_its_daily_rows(shop):
    old, new = (
        shop.sheet([FAIR], end=after(-7)),
        shop.sheet([FAIR], campaigns={"Main": {"Campaign Name": "Renamed"}}),
    )
    report = shop.run(old, new, shop.csv(report_rows(FAIR.but(clicks=10, orders=1), days_until(END, 37))))
    assert not warned(report, "no bulk sheet lists")


def test_spend_on_targets_that_no_sheet_lists_counts_toward_a_budget(shop):
    days = days_until(END, 15)
    rows = report_rows(FAIR.but(clicks=10, orders=1), days) + report_rows(
        Keyword("9", clicks=10, campaign="Archived"), days
    )
    report = shop.run(
        shop.sheet([FAIR]), shop.csv(rows), goals=[{"kind": "budget", "amount": 1000, "period": "month"}]
    )
    assert "$270.00 of $1,000.00 spent since 2026-03-01 (from the reports)" in report.goals[0].detail
    assert warned(report, "$135.00", "no bulk sheet lists")
