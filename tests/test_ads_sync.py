"""Reading accounts from a stand-in for the Ads API."""

import gzip
import json
import logging
import socket
import sqlite3
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import polars as pl
import pytest
from polars.testing import assert_frame_equal

from ad_account.marketplaces import MARKETPLACES
from ad_account.records import METRICS
from bidwright import Bidwright, Refusal
from bidwright.ads_api.expressions import as_text
from bidwright.ads_api.settings import load_amazon_settings
from bidwright.notices import about_sheet
from intents.goals import NO_GOALS
from tests.amazon import specs
from tests.amazon.advertiser import Simulated
from tests.amazon.server import CREDENTIALS, lost, serving, status
from tests.loopback import guarded, peer
from tests.shop import read_upload
from tests.test_cli import bidwright  # noqa: F401

CREATE, RETRIEVE = "POST /adsApi/v1/create/reports", "POST /adsApi/v1/retrieve/reports"


@pytest.fixture
def tea():
    return Simulated()


@pytest.fixture
def amazon(monkeypatch, tea):
    with serving(monkeypatch, tea) as server:
        yield server


def api(advertiser, **options):
    return Bidwright(today=advertiser.today, **options)


def account_of(opened):
    with opened._workspace(write=False) as space:
        return space.account(NO_GOALS)


def assert_holds_the_truth(advertiser, **options):
    account, true = account_of(api(advertiser, **options)), advertiser.sheet().targets
    columns = ["target_id", "text", "match_type", "bid", *METRICS]
    assert_frame_equal(account.sheets[-1].targets.select(columns), true.select(columns))
    recent = account.daily.rows.filter(pl.col("day") >= advertiser.today - timedelta(60))
    assert recent.select(METRICS).sum().equals(true.select(METRICS).sum())


def test_four_weeks_through_the_api_give_the_same_bids_as_files(monkeypatch, tmp_path):
    through_api, by_hand = Simulated(targets=250), Simulated(targets=250)
    with serving(monkeypatch, through_api) as amazon:
        amazon.page_size = 100
        for _ in range(4):
            synced, files = api(through_api), api(by_hand, db=f"sqlite:///{tmp_path / 'files.db'}")
            synced.sync()
            run = synced.run(max_acos="28%")
            applied = synced.apply(confirm=True)
            files.run(
                *by_hand.files(tmp_path / "week"), max_acos="28%", marketplace="US", out=tmp_path / "up.xlsx"
            )
            for row in read_upload(tmp_path / "up.xlsx"):
                by_hand.set_bid(row["Keyword ID"] or row["Product Targeting ID"], row["Bid"])
            assert applied.applied == run.changed > 20
            assert through_api.bids() == by_hand.bids()
            for advertiser in (through_api, by_hand):
                advertiser.pass_days(7)
    assert synced.replay(run.run).identical


def test_the_stand_in_notices_what_amazons_documents_forbid():
    if not specs.SPECS.is_dir():
        pytest.skip("Amazon's OpenAPI documents are not part of the repository")
    media = "application/vnd.spKeyword.v3+json"
    headers = {"Content-Type": media, "Accept": media, "Amazon-Advertising-API-ClientId": "x"}
    found = specs.violations(
        "PUT", "/sp/keywords", headers, {"keywords": [{"keywordId": 1, "bidd": 1}]}, 207, {}
    )
    assert [any(word in each for each in found) for word in ("Scope", "'string'", "bidd", "required")] == [
        True
    ] * 4


def test_tests_cannot_leave_loopback():
    reached = []
    connect = guarded(lambda _, address: reached.append(address[0]), peer)
    for host in ("advertising-api.amazon.com", "192.0.2.1", "2001:db8::1"):
        with pytest.raises(AssertionError, match="tried to reach"):
            connect(None, (host, 443))
    connect(None, ("127.0.0.1", 1))
    assert reached == ["127.0.0.1"]
    assert {
        each.__name__ for each in (socket.getaddrinfo, socket.socket.connect, socket.socket.connect_ex)
    } == {"checked"}
    with pytest.raises(
        Refusal, match="AMAZON_CLIENT_ID, AMAZON_CLIENT_SECRET and AMAZON_REFRESH_TOKEN are not set"
    ):
        load_amazon_settings()


def test_hosts_follow_the_marketplace_and_overrides_must_be_private(monkeypatch):
    settings = load_amazon_settings(**CREDENTIALS, region="fe")
    assert [settings.region_for(MARKETPLACES.get(code)) for code in ("MX", "IN", "AU", None)] == [
        "NA",
        "EU",
        "FE",
        "FE",
    ]
    assert settings.addresses("EU") == (
        "https://advertising-api-eu.amazon.com",
        "https://api.amazon.co.uk/auth/o2/token",
    )
    bare = load_amazon_settings(**CREDENTIALS, token_url="http://localhost:8/")
    assert bare.addresses("NA")[1] == "http://localhost:8/auth/o2/token"
    for name, value in [
        ("ADS_URL", "http://example.com"),
        ("TOKEN_URL", "nonsense"),
        ("REGION", "US"),
        ("REPORT_FIELDS", "x"),
    ]:
        with monkeypatch.context() as patch:
            patch.setenv(f"AMAZON_{name}", value)
            with pytest.raises(Refusal, match=f"AMAZON_{name}: This value cannot be used"):
                load_amazon_settings(**CREDENTIALS)


def test_expressions_read_as_a_bulk_sheet_writes_them():
    predicates = [
        {"type": "ASIN_CATEGORY_SAME_AS", "value": "123"},
        {"type": "ASIN_PRICE_GREATER_THAN", "value": "10.99"},
    ]
    assert as_text(predicates) == 'category="123" price>10.99'


def test_a_sync_fills_the_tables_that_files_do_and_a_repeat_changes_nothing(amazon, tea):
    keyword = next(iter(tea.entities["keywords"].values()))
    campaign, group = keyword["campaignId"], keyword["adGroupId"]
    day = {"date.value": str(tea.today - timedelta(2)), "campaign.id": campaign, "metric.impressions": 90}
    day |= {"metric.clicks": 9, "metric.totalCost": 4.5, "metric.purchases": 1, "metric.sales": 20}
    tea.extra_rows = {
        "placementClassification.value": [day | {"placementClassification.value": "Top of Search on-Amazon"}]
        * 2,
        "searchTerm.value": [
            day | {"adGroupTarget.id": keyword["keywordId"], "searchTerm.value": "green tea"}
        ],
    }
    tea.add(
        "negativeKeywords",
        campaignId=campaign,
        adGroupId=group,
        keywordText="free",
        matchType="NEGATIVE_EXACT",
        state="ENABLED",
    )
    tea.entities["campaigns"][campaign]["portfolioId"], amazon.portfolios = (
        "7",
        [{"portfolioId": "7", "name": "Teas"}],
    )
    next(iter(tea.entities["productAds"].values()))["extendedData"] = {"servingStatus": "NOT_BUYABLE"}

    report = api(tea).sync()
    assert (report.account, report.marketplace, report.warnings) == ("Tea Shop", "US", [])
    assert [file.kind for file in report.files if file.new] == [
        "bulk_sheet",
        "targeting_report",
        "hourly_report",
    ]
    assert_holds_the_truth(tea)
    sheet = account_of(api(tea)).sheets[-1]
    assert sheet.placements.select("detail", "clicks", "spend").rows() == [("top", 18, 9_000_000)]
    assert sheet.adjustments.filter(campaign_id=campaign, placement="top")["clicks"].item() == 18
    assert (sheet.search_terms["detail"].item(), sheet.negatives["text"].item()) == ("green tea", "free")
    assert (sheet.campaigns["portfolio"].drop_nulls().item(), (~sheet.ads["eligible"]).sum()) == ("Teas", 1)
    assert not any(file.new for file in api(tea).sync().files)
    assert len(amazon.seen(CREATE)) == 8


@pytest.mark.parametrize("shop", ["sqlite", "postgresql"], indirect=True)
def test_inherited_bids_and_archived_targets_are_known_as_such(shop, amazon, tea):
    heir, archived, *_ = tea.entities["keywords"]
    del tea.target(heir)["bid"]
    tea.target(archived)["state"] = "ARCHIVED"
    api(tea).sync()
    targets = account_of(api(tea)).targets
    assert targets.filter("inherits_bid").select("target_id", "bid").rows() == [(heir, 750_000)]
    assert targets.filter(state="archived")["target_id"].to_list() == [archived]


def test_a_synced_sheet_is_known_to_be_whole_even_if_every_target_had_impressions(amazon, tea):
    api(tea).sync()
    notes = [
        about_sheet(replace(sheet, targets=sheet.targets.with_columns(impressions=1)), tea.marketplace)
        for sheet in (tea.sheet(), account_of(api(tea)).sheets[-1])
    ]
    assert ["zero impressions" in " ".join(each) for each in notes] == [True, False]


def test_restated_days_are_read_again_and_only_the_news_is_stored(amazon, tea):
    api(tea).sync()
    tea.pass_days(1)
    api(tea).sync()
    assert_holds_the_truth(tea)
    assert [(each.end - each.start).days for each in account_of(api(tea)).daily.coverage] == [59, 20]

    old, before = tea.today - timedelta(40), account_of(api(tea)).daily.rows
    for change in (
        lambda rows: rows.with_columns(pl.col("orders") + (pl.col("day") == old)),
        lambda rows: rows,
    ):
        tea.restate = change
        api(tea).sync()
        assert account_of(api(tea)).daily.rows["orders"].sum() == change(before)["orders"].sum()


def test_after_a_long_gap_it_reaches_back_to_the_days_that_were_still_open(amazon, tea):
    api(tea).sync()
    last = tea.today - timedelta(1)
    tea.pass_days(40)
    assert api(tea).sync().files[1].start == last - timedelta(42)
    assert_holds_the_truth(tea)


def test_todays_hours_make_it_a_run_during_the_day(amazon, tea):
    tea.pass_hours(10)
    api(tea).sync()
    hourly = account_of(api(tea)).hourly
    assert (hourly.through.date(), hourly.through.hour) == (tea.today, 10)
    assert hourly.rows.filter(day=tea.today)["clicks"].sum() == tea.hours[:, 1].sum()


def test_change_history_dates_the_bids_that_others_set(amazon, tea):
    busiest = tea.sheet().targets.sort("impressions").row(-1, named=True)
    changed = tea.today - timedelta(10)
    tea.set_bid(busiest["target_id"], 3.21, changed)
    assert api(tea).sync().past_bids == 1
    rows = account_of(api(tea)).daily.rows.drop_nulls("bid")
    assert rows["row"].n_unique() == 1
    assert set(rows.select(pl.col("day") >= changed, "bid").rows()) == {
        (False, busiest["bid"]),
        (True, 3_210_000),
    }


def test_faults_on_the_way_lose_nothing(amazon, tea):
    def empty_page(request, act):
        return 200, {"keywords": [], "nextToken": request.body.get("nextToken", "0")}, {}

    def cut_short(request, act):
        code, page, headers = act()
        return code, {"targetingClauses": [], "totalResults": page["totalResults"]}, headers

    def failed(request, act):
        code, reply, headers = act()
        reply["success"][0]["report"]["status"] = "FAILED"
        return code, reply, headers

    def expire_tokens(request, act):
        amazon.tokens.clear()
        return act()

    amazon.page_size = 10
    amazon.fail("POST /auth/o2/token", status(500))
    amazon.fail("GET /v2/profiles", status(429, {"Retry-After": "17"}), status(429), lost)
    amazon.fail("POST /sp/keywords/list", empty_page, None, empty_page, status(500), expire_tokens)
    amazon.fail("POST /sp/targets/list", cut_short)
    amazon.fail(RETRIEVE, failed, status(503))
    amazon.fail("GET /download/", status(403), lambda *_: (200, gzip.compress(b"[{}]")[:-6], {}), status(500))
    assert api(tea).sync().warnings == []
    assert_holds_the_truth(tea)
    assert 17 in amazon.clock.slept


def test_an_interrupted_sync_stores_nothing_and_resumes_with_the_same_reports(amazon, tea, monkeypatch):
    amazon.polls = 10**6
    with pytest.raises(Refusal, match="has not finished the daily report"):
        api(tea).sync()
    assert (amazon.clock.slept[0], max(amazon.clock.slept)) == (0.25, 60)
    amazon.polls = 0
    amazon.fail("POST /sp/adGroups/list", *[status(500)] * 6)
    with pytest.raises(Refusal, match="500"):
        api(tea).sync()
    assert api(tea).account_names() == {}
    api(tea).sync()
    assert len(amazon.seen(CREATE)) == 4
    assert_holds_the_truth(tea)


@pytest.mark.parametrize(
    "encode",
    [
        lambda rows: gzip.compress("\n".join(map(json.dumps, rows)).encode()),
        lambda rows: json.dumps([{name: str(value) for name, value in row.items()} for row in rows]).encode(),
        lambda rows: pl.DataFrame(rows).write_csv().encode(),
    ],
)
def test_reports_are_read_in_any_of_their_forms(amazon, tea, encode):
    amazon.encode = encode
    api(tea).sync()
    assert_holds_the_truth(tea)


def test_a_null_is_never_read_as_zero(amazon, tea):
    def blank(days_ago):
        day = pl.col("day") != tea.today - timedelta(days_ago)
        tea.restate = lambda rows: rows.with_columns(pl.when(day).then("spend"))

    blank(20)
    with pytest.raises(Refusal, match="gives no spend"):
        api(tea).sync()
    blank(1)
    report = api(tea).sync()
    assert account_of(api(tea)).data_end == tea.today - timedelta(2)
    assert "not complete yet" in report.warnings[0]


def test_report_fields_can_be_renamed_and_only_the_daily_report_is_needed(amazon, tea, monkeypatch):
    amazon.unknown_fields = {"adGroupTarget.id", "targeting.value", "hour.value"}
    with pytest.raises(Refusal, match=r"No field adGroupTarget\.id.*AMAZON_REPORT_FIELDS"):
        api(tea).sync()
    monkeypatch.setenv("AMAZON_REPORT_FIELDS", "target_id=, text=target.value")
    amazon.fail("POST /history", status(403))
    amazon.fail("POST /sp/negativeTargets/list", status(404))
    warnings = api(tea).sync().warnings
    assert all(
        word in warning
        for word, warning in zip(("hourly", "negativeTargets", "Past bids"), warnings, strict=True)
    )
    assert_holds_the_truth(tea)


def test_secrets_reach_no_store_log_or_message(amazon, tea, bidwright, monkeypatch, tmp_path, caplog):  # noqa: F811
    caplog.set_level(logging.INFO)
    monkeypatch.setenv("BIDWRIGHT_TODAY", str(tea.today))
    said = [bidwright("sync"), bidwright("run", "--max-acos", "28%")]
    amazon.fail(
        "PUT /sp/keywords", lambda request, _: (400, {"message": str([request.headers, CREDENTIALS])}, {})
    )
    said += [bidwright("apply", "--yes"), bidwright("audit", "--json")]
    amazon.fail("GET /v2/profiles", *[lambda _, act: amazon.tokens.clear() or act()] * 3)
    said.append(bidwright("sync"))
    amazon.fail("GET /download/", *[status(403)] * 9)
    said.append(bidwright("sync"))
    for token in ("Atzr|OTHERREFRESHTOKEN", "Atzr|BAD\nREFRESHTOKEN"):
        monkeypatch.setenv("AMAZON_REFRESH_TOKEN", token)
        said.append(bidwright("sync"))
    assert [each.status for each in said] == [0, 0, 4, 0, 2, 2, 2, 2]
    assert "invalid_grant" in said[-2].error
    with closing(sqlite3.connect(tmp_path / "store.db")) as store:
        everything = "".join([*(each.out + each.error for each in said), caplog.text, *store.iterdump()])
    assert "[hidden]" in everything
    assert not [
        word
        for word in ("CLIENTID", "CLIENTSECRET", "REFRESHTOKEN", "ACCESSTOKEN", "SIGNED")
        if word in everything
    ]


def test_an_agency_connects_its_profiles_once_and_syncs_them_together(monkeypatch, tmp_path, bidwright):  # noqa: F811
    old, twin, abroad = (
        Simulated(*each, targets=30) for each in [(101, "Old"), (102, "Twin"), (103, "Twin", "CA")]
    )
    with serving(monkeypatch, old, twin, abroad) as amazon:
        monkeypatch.setenv("BIDWRIGHT_TODAY", str(old.today))
        assert "several profiles: 101 (Old, US)" in bidwright("sync").error
        bidwright("import", *old.files(tmp_path / "old"), "--marketplace", "US", "--account", "From files")
        assert "another advertiser's" in bidwright("sync", "--profile", 102).error
        assert "is not" in bidwright("sync", "--profile", 103).error
        assert "Connected 3 profiles" in bidwright("connect", "--all").out
        assert bidwright("accounts").out.splitlines() == ["From files", "Twin CA", "Twin US"]

        amazon.fail("POST /sp/keywords/list", None, status(403))
        done = bidwright("sync", "--all")
        assert (done.status, "Twin CA was not synced" in done.out, "Synced 2 of 3" in done.out) == (
            4,
            True,
            True,
        )
        assert bidwright("sync", "--profile", 103, "--json").json["account"] == "Twin CA"
        assert (
            "connected to profile 102, not 101"
            in bidwright("sync", "--profile", 101, "--account", "twin us").error
        )
        assert "already connected" in bidwright("sync", "--profile", 101, "--account", "Copy").error
    for name, advertiser in [("From files", old), ("Twin US", twin), ("Twin CA", abroad)]:
        assert_holds_the_truth(advertiser, account=name)
