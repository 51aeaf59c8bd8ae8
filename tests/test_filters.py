"""Each filter against a controller that is deliberately wrong, and against other people's sheets."""

from dataclasses import replace

import numpy as np
import pytest

from controller.front import Controller
from tests.shop import FAIR, GOOD, POOR, acos, after, id_of, only, warned

FREE_STEPS = {"kind": "step_limit", "max_up": "9000%", "max_down": 1}
ERRORS = {"Download Error Summary": [["Product", "Type of rows affected"], ["Sponsored Products", "Keyword"]]}

# filter: (goal, the bid that breaks it, the limit reported, how the account differs)
BREACHES = {
    "bid_limits": ({"kind": "bid_limits", "max_bid": 1.1}, 1.11, 1.1, {}),
    "step_limit": ({"kind": "step_limit", "max_down": 0.1}, 0.89, 0.9, {}),
    "freeze": ({"kind": "freeze"}, 1.01, 1, {}),
    "pause": ({"kind": "pause"}, 1.2, 1, {}),
    "protect": ({"kind": "protect"}, 0.99, 1, {}),
    "stock_guard": ({"kind": "stock_guard", "min_units": 901}, 1.01, 1, {}),
    "efficiency": (acos(0.31), 1.25, 0.31, {}),
    "cpa": ({"kind": "cpa", "max_cpa": 9.2}, 1.25, 9.2, {}),
    "profit": ({"kind": "profit", "min_margin": 0.09}, 1.25, 0.09, {}),
    "grow": ({"kind": "grow", "max_acos": 0.31}, 1.25, 0.31, {}),
    "liquidate": ({"kind": "liquidate", "max_acos": 0.31}, 1.25, 0.31, {}),
    "budget": ({"kind": "budget", "amount": 10, "period": "day"}, 1.25, 10, {}),
    "non_finite": (None, float("nan"), None, {}),
    "bid_precision": (None, 1.005, None, {}),
    "marketplace_bid": (None, 0.01, 0.02, {}),
    "campaign_budget": (None, 20.01, 20, {"campaigns": {"Main": {"Daily Budget": 20}}}),
    "inactive_parent": (None, 1.1, 1, {"campaigns": {"Main": {"State": "paused"}}}),
    "out_of_stock": (None, 1.01, 1, {"stock": 0}),
    "partial_data": (None, 1.1, 1, {"extra_sheets": ERRORS}),
}


def prepare(shop, code):
    goal, bid, limit, differences = BREACHES[code]
    layout = {name: value for name, value in differences.items() if name != "stock"}
    shop.load(shop.sheet([FAIR], **layout), shop.catalog(MUGS={"stock": differences.get("stock", 900)}))
    shop.api().set_goals(shop.goals(FREE_STEPS, *([goal | {"said": "my words"}] if goal else [])))
    return bid, (FAIR.id, "my words" if goal else None, None if np.isnan(bid) else bid, limit)


def evidence(rejections, code):
    (found,) = [rejection for rejection in rejections if rejection.filter == code]
    return found.target_id, found.said, found.proposed, found.limit


def break_the_controller(monkeypatch, *bids):
    honest = Controller.propose
    monkeypatch.setattr(
        Controller, "propose", lambda self, _: replace(honest(self), bids=np.round(np.array(bids) * 1e6))
    )


@pytest.mark.parametrize("code", BREACHES)
def test_a_faulty_controller_is_caught(shop, monkeypatch, code):
    bid, expected = prepare(shop, code)
    break_the_controller(monkeypatch, bid)

    report = shop.run()

    assert report.rejected == 1
    assert evidence(shop.api().audit().rejections, code) == expected
    assert shop.bids.get(FAIR.id, 1) == 1


@pytest.mark.parametrize("code", BREACHES)
def test_anyones_sheet_is_caught(shop, code):
    bid, expected = prepare(shop, code)
    report = shop.api().check(shop.updates({"Keyword ID": FAIR.id, "Bid": str(bid)}))
    assert report.rejected == 1
    assert evidence(report.rejections, code) == expected
    assert shop.api().audit().rejections == report.rejections


@pytest.mark.parametrize("proposed", [9.0, 1.0])
def test_the_old_bid_is_judged_too_and_the_nearest_legal_one_written(shop, monkeypatch, proposed):
    break_the_controller(monkeypatch, proposed)
    shop.run(shop.sheet([FAIR]), goals=[{"kind": "bid_limits", "max_bid": 0.6}])
    assert shop.bids == {FAIR.id: 0.6}
    assert "bid_limits" in [correction.filter for correction in shop.api().audit().corrections]


def test_every_violation_is_returned(shop):
    shop.run(shop.sheet(), shop.catalog(MUGS={"stock": 0}), goals=[{"kind": "bid_limits", "max_bid": 1.5}])
    rejections = shop.api().check(shop.updates({"Keyword ID": FAIR.id, "Bid": 2})).rejections
    assert {each.filter for each in rejections} == {"bid_limits", "out_of_stock", "step_limit"}


def test_a_failing_total_rejects_the_least_valuable_changes_and_no_more(shop):
    shop.run(shop.sheet(), goals=[{"kind": "budget", "amount": 33.5, "period": "day"}])
    raises = [{"Keyword ID": each.id, "Bid": 1.1} for each in (GOOD, FAIR, POOR)]
    assert [each.target_id for each in shop.api().check(shop.updates(*raises)).rejections] == [POOR.id]


def test_a_ceiling_is_judged_on_the_total_and_never_bid_by_bid(shop):
    shop.run(shop.sheet(), goals=[acos(0.4)])
    assert shop.api().check(shop.updates({"Keyword ID": POOR.id, "Bid": 1.2})).rejected == 0


def test_a_cut_passes_though_the_total_still_fails(shop):
    shop.run(shop.sheet(), goals=[acos(0.05)])
    assert shop.api().check(shop.updates({"Keyword ID": POOR.id, "Bid": 0.9})).rejected == 0


def test_a_move_that_a_hard_limit_forces_outranks_a_total(shop):
    shop.run(
        shop.sheet(),
        goals=[{"kind": "budget", "amount": 5, "period": "day"}, {"kind": "bid_limits", "min_bid": 1.1}],
    )
    assert set(shop.bids.values()) == {1.1}
    assert shop.api().check(next(shop.folder.rglob("upload.xlsx"))).rejected == 0


def test_anyone_may_return_a_restocked_bid_in_one_move(shop):
    shop.run(shop.sheet([FAIR]), shop.catalog(MUGS={"stock": 0}), goals=[{"kind": "stock_guard"}])
    shop.load(shop.sheet(shop.uploaded([FAIR]), end=after(9)), shop.catalog(), today=after(10))
    rejected = [
        shop.api(after(10)).check(shop.updates({"Keyword ID": FAIR.id, "Bid": bid})).rejected
        for bid in (1, 1.01)
    ]
    assert rejected == [0, 1]


def test_our_own_sheet_passes(shop):
    shop.run(
        shop.sheet(),
        goals=[
            acos(0.2),
            {"kind": "pause", **only(FAIR.id)},
            {"kind": "bid_limits", "max_bid": 0.5, **only(POOR.id)},
        ],
    )
    report = shop.api().check(next(shop.folder.rglob("upload.xlsx")))
    assert (report.checked, report.rejected) == (len(shop.rows), 0)


@pytest.mark.parametrize(
    ("goal", "rows", "code"),
    [
        (None, [{"Keyword ID": "999", "Bid": 1}], "unknown_target"),
        (None, [{"Keyword ID": FAIR.id, "Bid": 1.1}] * 2, "duplicate_row"),
        (None, [{"Keyword ID": FAIR.id, "Bid": "one"}], "non_finite"),
        (None, [{"Keyword ID": FAIR.id, "Bid": 1, "State": "on"}], "invalid_state"),
        (
            None,
            [{"Entity": "Ad Group", "Ad Group ID": id_of("Main", "mugs"), "Ad Group Default Bid": 3}],
            "step_limit",
        ),
        ({"kind": "freeze"}, [{"Keyword ID": FAIR.id, "State": "paused"}], "freeze"),
        ({"kind": "protect"}, [{"Keyword ID": FAIR.id, "Operation": "Archive"}], "protect"),
        ({"kind": "pause"}, [{"Keyword ID": POOR.id, "Bid": 1}], "pause"),
        (
            {"kind": "pause", "scope": {"skus": ["MUGS"]}},
            [{"Entity": "Product Ad", "Ad ID": id_of("Main", "mugs", "MUGS")}],
            "pause",
        ),
        ({"kind": "budget", "amount": 20, "period": "day"}, [{"Keyword ID": POOR.id, "Bid": 1}], "budget"),
    ],
)
def test_rows_and_states_are_judged(shop, goal, rows, code):
    shop.run(
        shop.sheet([GOOD.but(bid=None, cpc=0.7), FAIR, POOR.but(state="paused")]),
        goals=[goal] if goal else [],
    )
    assert [each.filter for each in shop.api().check(shop.updates(*rows)).rejections] == [code]


def test_stale_data_rejects_any_change(shop):
    shop.load(shop.sheet())
    rejections = shop.api(after(15)).check(shop.updates({"Keyword ID": FAIR.id, "Bid": 0.9})).rejections
    assert [each.filter for each in rejections] == ["stale_data"]


def test_rows_that_are_not_judged_are_counted(shop):
    shop.load(shop.sheet())
    negative = {"Entity": "Negative Keyword", "Keyword ID": "7", "State": "paused"}
    rows = [{"Keyword ID": FAIR.id, "Bid": 99, "Operation": ""}, negative, negative | {"Keyword ID": "8"}]
    report = shop.api().check(shop.updates(*rows))
    assert (report.checked, report.rejected) == (0, 0)
    assert warned(report, "Not judged: 2 rows")
