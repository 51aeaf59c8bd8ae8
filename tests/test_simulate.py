"""Closed loops, and the `simulate` command."""

import json

import numpy as np
import pytest
import torch

from ad_account.marketplaces import MARKETPLACES
from ad_market.shop import tea_shop
from ad_market.trial import run_trial, usual_aim, with_history
from ad_market.world import PRESETS, draw_world
from benchmarks.real_forecast import compare
from bidwright import Bidwright, Refusal
from bidwright.amazon.writing import write_record
from bidwright.simulation.bidder import FIRST_DAY, REPORT_DAYS, BidwrightBidder, goals_for
from bidwright.simulation.contest import half_interval
from bidwright.simulation.records import Exporter
from controller.parts import DEFAULT_PARTS
from tests.shop import FAIR, GOOD, POOR, read_upload
from tests.test_chat_providers import bidwright


def test_the_bidder_in_a_trial_bids_as_runs_on_files_do(shop):
    market = with_history(draw_world(tea_shop(185), PRESETS["gentle"], 2), 2)
    aim, exporter = usual_aim("acos", market, 2), Exporter(market.world, FIRST_DAY, MARKETPLACES["US"])

    def through_files(report):
        day, folder = market.day, shop.path("week").parent
        records = [
            exporter.bulk_sheet(report, day),
            exporter.daily_report(report, day, REPORT_DAYS if day > 60 else 60),
            exporter.catalog(day),
        ]
        files = [write_record(record, folder, MARKETPLACES["US"], "a1") for record in records]
        shop.api(exporter.day(day)).run(
            *files, goals=goals_for(aim), marketplace="US", out=folder / "upload.xlsx"
        )
        written = {
            row["Keyword ID"] or row["Product Targeting ID"]: row["Bid"]
            for row in read_upload(folder / "upload.xlsx")
        }
        assert len(written) > 50
        return torch.tensor(
            [
                written.get(*pair)
                for pair in zip(exporter.targets["target_id"], report.bids.tolist(), strict=True)
            ]
        )

    run_trial(
        market,
        aim,
        [lambda *_: BidwrightBidder(market, aim, DEFAULT_PARTS), lambda *_: through_files],
        weeks=3,
    )

    assert torch.equal(*market.bids)


@pytest.mark.parametrize(("market", "goal"), [("gentle", "budget"), ("steep", "acos"), ("gentle", "profit")])
def test_bidwright_beats_the_rules_in_closed_loop(market, goal):
    result = Bidwright().simulate(market=market, goal=goal, targets=518, weeks=6, seeds=1, seed=40)

    oracle, ours, *others = result.bidders
    assert (oracle.bidder, ours.bidder) == ("oracle", "bidwright")
    assert 1 - ours.share_of_oracle < 0.6 * (
        1 - next(each for each in others if each.bidder == "adlabs").share_of_oracle
    )
    assert (ours.highest_use_of_limit or 0) < 1.03


def test_a_fitted_market_starts_where_the_account_is(shop):
    shop.load(
        shop.sheet([each.but(id=f"{each.id}{copy}") for each in (GOOD, FAIR, POOR) for copy in range(20)])
    )

    result = shop.api().simulate("hold", market="account", weeks=2, seeds=6)

    hold = result.bidders[-1]
    assert (result.account, result.targets, hold.bidder) == ("default", 60, "hold")
    assert hold.spend == pytest.approx(60 * 9, rel=0.12)
    assert hold.spend / hold.sales == pytest.approx(0.25, rel=0.12)
    with pytest.raises(Refusal, match="margin"):
        shop.api().simulate(market="account", goal="profit")


def test_the_command_gives_a_table_json_and_a_chart(tmp_path):
    small = [
        "simulate",
        "--targets",
        "100",
        "--weeks",
        "2",
        "--seeds",
        "2",
        "--bidder",
        "adlabs:1.2",
        "--limit",
        "30%",
    ]

    table, data = bidwright(*small, "--chart", tmp_path / "chart.svg"), bidwright(*small, "--json")

    (score,) = (each for each in json.loads(data.stdout)["bidders"] if each["bidder"] != "oracle")
    assert (score["bidder"], len(score["weekly_spend"])) == ("adlabs:1.2", 2)
    assert f"± {100 * score['interval']:.1f}" in table.stdout
    assert "adlabs:1.2" in (tmp_path / "chart.svg").read_text()


@pytest.mark.parametrize(
    ("bidders", "options", "place"),
    [
        (["magic"], {}, "--bidder"),
        (["bidwright:search=maybe"], {}, "--bidder"),
        (["adlabs:-1"], {}, "--bidder"),
        ([], {"market": "flat"}, "--market"),
        ([], {"limit": "30"}, "--limit"),
        ([], {"goal": "profit", "limit": "30%"}, "--limit"),
        ([], {"weeks": 0}, "--weeks"),
        ([], {"chart": "chart.pdf"}, "chart.pdf"),
    ],
)
def test_a_bad_option_is_refused_before_any_trial(bidders, options, place):
    with pytest.raises(Refusal) as refused:
        Bidwright().simulate(*bidders, **options, progress=lambda *_: pytest.fail("a trial began"))

    assert refused.value.place == place


def test_the_interval_is_students():
    assert half_interval(np.array([1.0, 2, 3])) == pytest.approx(4.303 / 3**0.5, rel=1e-3)
    assert half_interval(np.arange(11.0)) == pytest.approx(2.228, rel=0.01)
    assert half_interval(np.ones(1)) is None


def test_forecasts_of_a_real_account_beat_its_averages(real_exports):
    for row in compare(real_exports / "us-daily").values():
        assert row["Bidwright"] < min(row["target's average"], row["account's average"])
