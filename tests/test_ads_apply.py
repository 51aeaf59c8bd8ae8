"""Applying runs to a stand-in for the Ads API: nothing lost, and nothing sent twice."""

import io
import json
import re
import sqlite3
import subprocess
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from copy import deepcopy
from pathlib import Path
from threading import Barrier, Event

import pytest
from starlette.testclient import TestClient

from bidwright import Bidwright, Refusal
from bidwright.ads_api import desk, sending
from bidwright.web.app import create_app
from tests.amazon.advertiser import Advertiser, Simulated
from tests.amazon.server import dropped, lost, serving, status
from tests.scripted import Talk
from tests.shop import FAIR, GOOD, POOR, TODAY, acos, only
from tests.test_ads_sync import account_of
from tests.test_cli import bidwright  # noqa: F401
from tests.test_suggestions import CAPPED, IDLE, PAIR, TOP_SELLS, with_terms
from tests.test_web import HOSTILE, finished

WRITE, READ = "PUT /sp/keywords", "POST /sp/keywords/list"


class Week:
    """A synced account with a run to apply. `keywords` are those that the run changes."""

    def __init__(self, amazon, tea):
        self.amazon, self.tea, self.api, self.before = amazon, tea, Bidwright(today=tea.today), tea.bids()
        self.api.sync()
        self.run = self.api.run(max_acos="28%").run
        self.wanted = {each.target_id: each.bid for each in self.api.changes().changes}
        self.keywords = [each for each in self.wanted if each in tea.entities["keywords"]]
        self.raised = [each for each in self.keywords if self.wanted[each] > self.before[each]]

    def assert_applied_once(self, *but):
        wanted = {target: bid for target, bid in self.wanted.items() if target not in but}
        assert Counter(item.get("keywordId") or item["targetId"] for _, item in self.tea.written) == Counter(
            wanted.keys()
        )
        assert {target: bid for target, bid in self.tea.bids().items() if target in wanted} == wanted
        assert {each.target_id for each in self.api.audit(self.run).writes if each.live} == wanted.keys()
        assert set(account_of(self.api).exports["id"]) == wanted.keys()


@pytest.fixture
def week(monkeypatch):
    with serving(monkeypatch, tea := Simulated()) as amazon:
        made = Week(amazon, tea)
        monkeypatch.setattr(sending, "BATCH", 8)
        amazon.clock.slept.clear()
        yield made


@pytest.fixture
def command(week, bidwright, monkeypatch):  # noqa: F811
    monkeypatch.setenv("BIDWRIGHT_TODAY", str(week.tea.today))

    def run(*arguments, answer=""):
        monkeypatch.setattr(sys, "stdin", io.StringIO(answer))
        return bidwright(*arguments)

    return run


@contextmanager
def at_amazon(monkeypatch, shop):
    """The shop, known from files, as it stands at Amazon."""
    with serving(monkeypatch, advertiser := Advertiser(shop.account_now().sheets[-1])) as amazon:
        yield amazon, advertiser


def test_it_shows_the_plan_asks_and_can_be_repeated(week, command):
    plan = command("apply", "--dry-run")
    assert all(target in plan.out for target in week.wanted)
    for answer in ("", "n\n"):
        declined = command("apply", answer=answer)
        assert (declined.status, f"{len(week.wanted)} changes to send" in declined.out) == (2, True)
    assert (week.tea.written, week.api.runs().runs[0].exported) == ([], False)

    assert command("apply", "--approver", "Dana", "--json", answer="y\n").json["applied"] == len(week.wanted)
    assert all(item.keys() <= {"keywordId", "targetId", "bid"} for _, item in week.tea.written)
    week.assert_applied_once()
    assert f"approved by Dana: {len(week.wanted)} live" in command("audit").out
    command("audit", "--csv", "audit.csv")
    assert Path("audit.csv").read_text().count("approved by Dana") == len(week.wanted)

    # Even a bid that someone has since put back is not sent again.
    week.tea.set_bid(week.keywords[0], week.before[week.keywords[0]])
    assert command("apply", "--yes", "--json").json["in_force"] == len(week.wanted)
    command("sync")
    assert (command("apply", week.run, "--yes").status, len(week.tea.written)) == (0, len(week.wanted))


def test_what_changed_or_failed_is_named_and_is_not_believed(week, command):
    edited, paused, gone, refused, throttled, flaky, *_ = week.keywords
    week.tea.set_bid(edited, 9.99)
    week.tea.target(paused)["state"] = "PAUSED"
    week.tea.target(gone)["state"] = "ARCHIVED"
    week.amazon.refuse = {refused: ["BID_GT_BUDGET"], throttled: ["THROTTLED"] * 2, flaky: ["INTERNAL_ERROR"]}
    done = command("apply", "--yes")
    result = done.out.partition("Run 1: ")[2]
    assert (done.status, set(re.findall(r"\d{15,}", result))) == (4, {edited, paused, gone, refused})
    assert all(words in result for words in ("BID_GT_BUDGET", "now $9.99", "paused at Amazon", "archived"))
    week.assert_applied_once(edited, paused, gone, refused)
    assert [each.about for each in week.api.overview().attention][:1] == ["apply"]
    followed = {row.target_id: row.outcome for row in week.api.follow_up().rows}
    assert [followed[each] for each in (edited, gone, refused)] == ["not_sent", "not_sent", "refused"]

    again = command("apply", "--yes", "--json")
    assert (again.status, json.loads(again.out)["applied"], week.tea.bids()[edited]) == (4, 1, 9.99)
    week.assert_applied_once(edited, paused, gone)


def test_a_bid_changed_while_the_plan_is_being_read_is_skipped(week):
    report = week.api.apply(confirm=lambda _: week.tea.set_bid(week.keywords[0], 9.99) or True)
    assert [(row.target_id, row.outcome) for row in report.left] == [(week.keywords[0], "skipped")]
    week.assert_applied_once(week.keywords[0])


def test_every_fault_in_one_apply_loses_nothing_and_sends_nothing_twice(week, monkeypatch):
    def slow(request, act):
        reply = act()
        Event().wait(1.2)
        return reply

    def forgetful(request, act):
        code, reply, headers = act()
        return code, {"keywords": {"success": reply["keywords"]["success"][1:]}}, headers

    def after_acting(*reply):
        return lambda request, act: act() and reply

    monkeypatch.setenv("AMAZON_TIMEOUT", "1")
    monkeypatch.setattr(sending, "BATCH", 3)
    week.amazon.fail(
        WRITE, status(401), status(429, {"Retry-After": "42"}), status(500), lost, dropped, slow, forgetful
    )
    week.amazon.fail(WRITE, after_acting(504, {}, {}), after_acting(207, b"<html>", {}))
    week.amazon.fail(READ, None, status(429), None, status(500), lambda *_: (200, {"nextToken": "0"}, {}))
    assert week.api.apply(confirm=True).left == []
    assert not week.amazon._faults
    assert 42 in week.amazon.clock.slept
    week.assert_applied_once()


def test_each_write_is_stored_before_it_is_sent_and_the_store_is_not_locked(week, tmp_path):
    def inspect(request, act):
        with closing(sqlite3.connect(tmp_path / "store.db", timeout=0)) as store:
            store.execute("BEGIN IMMEDIATE")
            stored.extend(store.execute("SELECT id, value / 1e6 FROM writes WHERE outcome = 'sending'"))
        return act()

    stored = []
    week.amazon.fail(WRITE, inspect)
    week.api.apply(confirm=True)
    assert stored == [
        (item["keywordId"], item["bid"]) for item in week.amazon.seen(WRITE)[0].body["keywords"]
    ]


@pytest.mark.parametrize("sync_between", [False, True])
def test_a_write_that_cannot_be_read_back_is_unknown_until_it_can(week, sync_between):
    def then_dark(request, act):
        act()
        week.amazon.fail(READ, *[lost] * 6)

    week.amazon.fail(WRITE, None, then_dark)
    report = week.api.apply(confirm=True, approver="first")
    assert (report.applied, report.unknown, report.failed) == (8, 8, len(week.wanted) - 16)
    assert Counter(each.live for each in week.api.audit().writes)[None] == 8
    if sync_between:
        week.api.sync()
        assert Counter(each.live for each in week.api.audit().writes)[True] == 16
    assert week.api.apply(confirm=True, approver="second").left == []
    week.assert_applied_once()
    assert Counter(each.approved_by for each in week.api.audit().writes)["first"] == 16


@pytest.mark.parametrize("fault", [status(403), status(500)])
def test_an_apply_that_sends_nothing_is_no_export(week, fault):
    week.amazon.fail(WRITE, *[fault] * 6)
    assert week.api.apply(confirm=True).failed == len(week.wanted)
    assert not week.api.runs().runs[0].exported


def test_a_long_throttle_is_waited_out(week):
    week.amazon.fail(WRITE, *[status(429, {"Retry-After": "2"})] * 9)
    week.amazon.fail(READ, *[status(429)] * 9)
    assert week.api.apply(confirm=True).left == []
    week.assert_applied_once()


def test_a_run_that_changes_nothing_still_counts_as_followed(shop, monkeypatch):
    shop.load(shop.sheet())
    shop.api().run()
    with at_amazon(monkeypatch, shop):
        assert shop.api().apply(confirm=True).summary == "Run 1 changes nothing."
    assert shop.api().runs().runs[0].exported


@pytest.mark.parametrize("next_step", ["apply", "undo"])
def test_a_kill_mid_apply_loses_nothing(week, tmp_path, next_step):
    def kill(request, act):
        act()
        process.kill()

    week.amazon.fail(WRITE, kill)
    arguments = ["apply", "--yes", "--today", str(week.tea.today)]
    process = subprocess.Popen(
        [sys.executable, "-c", "from bidwright.cli.main import main; main()", *arguments],
        cwd=Path(__file__).parents[1],
    )
    assert process.wait(60) != 0
    assert (
        Counter(each.live for each in week.api.audit().writes)[None] == len(week.keywords) < len(week.wanted)
    )
    assert week.api.overview().attention[0].about == "apply"
    if next_step == "undo":
        assert week.api.undo(week.run, tmp_path / "undo.xlsx").changed == len(week.keywords)
        plan = week.api.plan_apply()
        assert plan.spend_before == week.api.review(week.run).report.forecast.spend.mid != plan.spend_after
    assert week.api.apply(confirm=True).left == []
    if next_step == "undo":
        assert week.tea.bids() == week.before
    else:
        week.assert_applied_once()


def test_two_applies_racing_send_each_row_once(week):
    both_agreed = Barrier(2)

    def apply(_):
        return Bidwright(today=week.tea.today).apply(confirm=lambda _: both_agreed.wait(30) >= 0)

    with ThreadPoolExecutor(2) as pool:
        reports = list(pool.map(apply, range(2)))
    assert sorted((each.applied, each.left) for each in reports) == [(0, []), (len(week.wanted), [])]
    week.assert_applied_once()


def test_an_apply_on_another_machine_is_waited_for_until_it_falls_silent(week, monkeypatch):
    def meanwhile(request, act):
        reply = act()
        monkeypatch.setattr(desk, "gethostname", lambda: "elsewhere")
        with pytest.raises(Refusal, match="is at work on this account"):
            week.api.apply(confirm=True)
        week.amazon.clock.sleep(3600)
        assert week.api.apply(confirm=True).left == []
        return reply

    week.amazon.fail(WRITE, meanwhile)
    assert week.api.apply(confirm=True).left
    week.assert_applied_once()


def test_edits_are_applied_and_an_undo_puts_everything_back(week, command):
    struck, edited, *_ = week.raised
    week.api.strike(week.run, struck)
    week.wanted[edited] = round(week.wanted[edited] - 0.01, 2)
    assert not week.api.edit(week.run, edited, week.wanted[edited]).rejection
    week.api.apply(confirm=True)
    week.assert_applied_once(struck)
    assert "exported rows" in week.api.sync().follow_up[0]
    assert "bidwright apply 2" in command("undo", week.run).out
    assert "Undo 2" in command("apply", "--yes").out
    assert week.tea.bids() == week.before
    assert week.api.apply(week.run, confirm=True).applied == 0


def test_a_run_that_no_longer_holds_is_refused(week):
    def strike_one(_):
        return not week.api.strike(week.run, week.raised[0]).rejection

    with pytest.raises(Refusal, match="changed since its plan was shown"):
        week.api.apply(confirm=strike_one)
    with pytest.raises(Refusal, match="too old"):
        Bidwright(today="2027-01-01").apply(confirm=True)
    week.tea.set_bid(week.keywords[1], 9.99)
    week.api.sync()
    with pytest.raises(Refusal, match=r"other bids or states.*Nothing was sent"):
        week.api.apply(confirm=True)
    week.api.run(max_acos="20%")
    with pytest.raises(Refusal, match="goals in force have changed"):
        week.api.apply(week.run, confirm=True)
    assert week.tea.written == []


def test_unattended_it_refuses_a_large_rise_in_spend(shop, monkeypatch):
    shop.run(shop.sheet([GOOD]), goals=[acos(0.9), {"kind": "step_limit", "max_up": 0.8}])
    with at_amazon(monkeypatch, shop) as (_, advertiser):
        with pytest.raises(Refusal, match=r"cannot be applied unattended.*raises forecast spend"):
            shop.api().apply(confirm=True)
        assert advertiser.written == []
        assert shop.api().apply(confirm=lambda plan: bool(plan.cautions)).applied == 1


@pytest.mark.parametrize("read_back", [False, True])
def test_unattended_it_refuses_a_model_read_goal_until_a_person_confirms_it(shop, monkeypatch, read_back):
    shop.load(shop.sheet([FAIR, POOR]))
    Talk(confirmed=not read_back, today=TODAY)("acos 25 => efficiency; acos 25", *["yes"] * read_back)
    shop.api().run()
    with at_amazon(monkeypatch, shop):
        if not read_back:
            with pytest.raises(Refusal, match="A model read goal 1 from “acos 25”"):
                shop.api().apply(confirm=True)
        assert shop.api().apply(confirm=read_back or (lambda _: True)).applied
        shop.api().run()
        assert shop.api().plan_apply().cautions == []


@pytest.mark.parametrize("ending", ["yes in the chat", "yes to the plan", "restored"])
def test_unattended_it_refuses_a_run_whose_limit_a_model_removed(shop, monkeypatch, ending):
    goals = shop.goals(acos(0.25), {"kind": "bid_limits", "max_bid": 3})
    shop.load(shop.sheet([FAIR, POOR]))
    shop.api().set_goals(goals)
    read = ending == "yes in the chat"
    Talk(confirmed=not read, today=TODAY)("delete goal 2 => drop; number 2", *["yes"] * read)
    shop.api().run(max_acos="26%")
    with at_amazon(monkeypatch, shop):
        if not read:
            with pytest.raises(Refusal, match=r"A model removed a goal.*Bid at most \$3.00"):
                shop.api().apply(confirm=True)
        if ending == "yes to the plan":
            assert shop.api().apply(confirm=lambda _: True).applied
        shop.api().run(goals=goals if ending == "restored" else None, max_acos="27%")
        plan = shop.api().plan_apply()
        assert (bool(plan.rows or plan.in_force), plan.cautions) == (True, [])


def test_unattended_it_refuses_brand_terms_that_a_model_added(shop, monkeypatch):
    shop.load(shop.sheet([FAIR, POOR]))
    Talk(today=TODAY)("our brand is tolvane => terms; term tolvane")
    shop.api().run(max_acos="25%")
    with at_amazon(monkeypatch, shop), pytest.raises(Refusal, match=r"added brand terms.*“tolvane”"):
        shop.api().apply(confirm=True)


def test_pauses_are_sent_and_an_inherited_bid_is_compared_with_its_default(shop, monkeypatch):
    pauses = [{"kind": "pause", **only("102")}, {"kind": "pause", "scope": {"skus": ["JUGS"]}}]
    shop.run(shop.sheet([FAIR, POOR, GOOD.but(group="jugs")]), goals=[acos(0.3), *pauses])
    with at_amazon(monkeypatch, shop) as (_, advertiser):
        heir = advertiser.target("103")
        advertiser.entities["adGroups"][heir["adGroupId"]]["defaultBid"] = heir.pop("bid")
        assert shop.api().apply(confirm=True).left == []
    assert ("keywords", {"keywordId": "102", "state": "PAUSED"}) in advertiser.written
    assert [ad["sku"] for ad in advertiser.entities["productAds"].values() if ad["state"] == "PAUSED"] == [
        "JUGS"
    ]
    assert heir["bid"] == shop.bids["103"]


def test_another_advertisers_profile_is_refused(shop, monkeypatch):
    shop.run(shop.sheet(), goals=[acos(0.3)])
    with serving(monkeypatch, Simulated(targets=30)), pytest.raises(Refusal, match="another advertiser's"):
        shop.api().apply(confirm=True)


@pytest.mark.parametrize("cut_fails", [False, True])
def test_a_placement_is_raised_only_once_its_bids_are_cut_and_keeps_the_rest(
    shop, monkeypatch, tmp_path, cut_fails
):
    shop.run(shop.sheet(PAIR, campaigns=TOP_SELLS), goals=[acos(0.3), {"kind": "step_limit", "max_up": 0.25}])
    with at_amazon(monkeypatch, shop) as (amazon, advertiser):
        (campaign,) = advertiser.entities["campaigns"].values()
        business = {"placement": "SITE_AMAZON_BUSINESS", "percentage": 30}
        campaign["dynamicBidding"]["placementBidding"].append(business)
        strategy, amazon.refuse = (
            campaign["dynamicBidding"]["strategy"],
            {"102": ["BID_GT_BUDGET"] * cut_fails},
        )
        report = shop.api().apply(confirm=lambda _: True, include="placements")
        if cut_fails:
            assert [resource for resource, _ in advertiser.written] == ["keywords"]
            assert "a cut that goes with it" in next(
                row.note for row in report.left if row.entity == "placement"
            )
            assert shop.api().apply(confirm=lambda _: True).left == []
        assert [resource for resource, _ in advertiser.written] == ["keywords", "keywords", "campaigns"]

        def top():
            placed = campaign["dynamicBidding"]["placementBidding"]
            return next(each["percentage"] for each in placed if each["placement"] == "PLACEMENT_TOP")

        assert (top() > 0, campaign["dynamicBidding"]["strategy"]) == (True, strategy)
        assert business in campaign["dynamicBidding"]["placementBidding"]
        shop.api().undo(1, tmp_path / "undo.xlsx")
        assert (shop.api().apply(confirm=lambda _: True).left, top(), advertiser.bids()["102"]) == (
            [],
            0,
            FAIR.bid,
        )


def test_a_budget_is_sent_alone_and_only_if_chosen(shop, monkeypatch):
    shop.run(shop.sheet([GOOD, IDLE], campaigns=CAPPED), goals=[acos(0.3)])
    with at_amazon(monkeypatch, shop) as (amazon, advertiser):
        shop.api().apply(confirm=lambda _: True)
        assert not amazon.seen("PUT /sp/campaigns")
        shop.api().apply(confirm=lambda _: True, include="budgets")
    sent = [item for resource, item in advertiser.written if resource == "campaigns"]
    assert [set(item) for item in sent] == [{"campaignId", "budget"}] * 2
    assert sum(item["budget"]["budget"] for item in sent) == 109


@pytest.mark.parametrize("shop", ["sqlite", "postgresql"], indirect=True)
def test_new_keywords_and_negatives_are_created_once_despite_a_time_out(shop, monkeypatch):
    with_terms(shop)
    with at_amazon(monkeypatch, shop) as (amazon, advertiser):
        amazon.fail("POST /sp/keywords", dropped)
        amazon.fail("POST /sp/negativeKeywords", lost, dropped)
        assert shop.api().apply(confirm=lambda _: True).left == []
    created = [
        (item["keywordText"], item["matchType"]) for _, item in advertiser.written if "keywordText" in item
    ]
    assert created == [("red mug", "EXACT"), ("free mug", "NEGATIVE_EXACT")]


def test_a_new_campaign_is_built_parent_first_and_resumed_where_it_stopped(shop, monkeypatch):
    catalog = shop.catalog(MUGS={}, BOWL={"title": "Ceramic Soup Bowl"})
    shop.run(shop.sheet(), catalog, goals=[acos(0.3)], include="campaigns")
    with at_amazon(monkeypatch, shop) as (amazon, advertiser):
        before = deepcopy(advertiser.entities)
        amazon.refuse = {
            next(row["Campaign Name"] for row in shop.rows if row["Entity"] == "Campaign"): ["BID_GT_BUDGET"]
            * 2
        }
        amazon.fail("POST /sp/campaigns", dropped)
        amazon.fail("POST /sp/adGroups", dropped)
        left = shop.api().apply(confirm=lambda _: True).left
        assert {row.note for row in left if row.outcome == "skipped"} == {"its campaign was not created"}
        assert shop.api().apply(confirm=lambda _: True).left == []
    new = {
        name: [item for key, item in items.items() if key not in before[name]]
        for name, items in advertiser.entities.items()
    }
    assert sum(map(len, new.values())) == sum(row["Operation"] == "Create" for row in shop.rows)
    assert [each["state"] for each in new["campaigns"]] == ["PAUSED"] * 2
    groups = {each["adGroupId"]: each["campaignId"] for each in new["adGroups"]}
    assert set(groups.values()) == {each["campaignId"] for each in new["campaigns"]}
    assert all(
        groups[each["adGroupId"]] == each["campaignId"] for each in [*new["keywords"], *new["productAds"]]
    )


def test_the_web_app_connects_syncs_applies_and_audits(monkeypatch):
    def form(page):
        return dict(re.findall(r'name="(digest|approver)" value="([^"]*)"', page.text))

    tea = Simulated(name=HOSTILE)
    store = Bidwright(today=tea.today)
    with serving(monkeypatch, tea) as amazon, TestClient(create_app(store), "http://localhost:8765") as web:
        pages = [web.get("/"), web.get("/profiles"), web.get("/profiles/list")]
        pages.append(finished(web, web.post("/profiles", data={"region": "NA", "include": ["111"]})))
        assert "Synced 1 of 1 account" in pages[-1].text
        pages.append(finished(web, web.post("/accounts/1/sync")))
        store.run(max_acos="28%")
        assert "/runs/1/plan" in web.get("/accounts/1/runs/1").text
        stale = form(finished(web, web.post("/accounts/1/runs/1/plan")))
        struck, refused, *_ = (each.target_id for each in store.changes().changes if each.bid > each.old_bid)
        store.strike(1, struck)
        assert (
            "changed since its plan" in finished(web, web.post("/accounts/1/runs/1/apply", data=stale)).text
        )
        assert tea.written == []

        amazon.refuse = {refused: ["BID_GT_BUDGET"]}
        pages.append(finished(web, web.post("/accounts/1/runs/1/plan")))
        pages.append(
            finished(web, web.post("/accounts/1/runs/1/apply", data=form(pages[-1]) | {"approver": HOSTILE}))
        )
        assert all(words in pages[-1].text for words in ("Done in part", refused, "BID_GT_BUDGET"))
        pages += [web.get("/accounts/1"), web.get("/accounts/1/audit")]
        assert f"{len(tea.written)} live and 1 not live" in pages[-1].text
    assert [page.status_code for page in pages] == [200] * len(pages)
    assert not any("<img src=x" in page.text for page in pages)
