"""The simulator, the baselines and the files that it writes."""

from dataclasses import replace
from datetime import date

import polars as pl
import pytest
import torch
from polars.testing import assert_frame_equal

from ad_account.marketplaces import MARKETPLACES
from ad_market import rules
from ad_market.aims import Aim
from ad_market.auction import Rivals, outcome
from ad_market.dice import Dice
from ad_market.market import Market
from ad_market.oracle import Oracle
from ad_market.shop import tea_shop
from ad_market.trial import run_trial, usual_aim, with_history
from ad_market.world import PRESETS, draw_world
from bidwright.amazon.recognise import recognise
from bidwright.demo.sample_account import sample_account


def world(preset="gentle", seed=1, targets=259):
    return draw_world(tea_shop(targets), PRESETS[preset], seed)


@pytest.mark.parametrize("reserve", [0.0, 0.9, 1.1])
def test_wins_and_prices_match_auctions_played_one_by_one(reserve):
    rivals = Rivals(torch.tensor([[0.0, 0.2, -0.1]]), torch.tensor([[1.0, 0.8, 0.0]]), torch.tensor([0.4]))
    dice, bid = Dice(0), 1.1
    theirs = (
        (rivals.log_bid + 0.4 * dice.normal(200_000, 3)).exp() * (dice.uniform(200_000, 3) < rivals.presence)
    ).amax(-1)

    won, price = outcome(torch.tensor([[bid]]), torch.tensor([[reserve]]), rivals)

    assert won.item() == pytest.approx((theirs < bid).float().mean().item(), rel=0.01)
    assert price.item() == pytest.approx(theirs[theirs < bid].clamp(min=reserve).mean().item(), rel=0.005)


@pytest.mark.parametrize("mean", [0.05, 3.0, 40.0])
def test_counts_are_poisson(mean):
    counts = Dice(0).counts(torch.full((1, 200_000), mean))

    assert counts.mean() == pytest.approx(mean, rel=0.02)
    assert counts.var() == pytest.approx(mean, rel=0.03)


def test_the_presets_span_the_real_accounts_on_record():
    rows = []
    for number, preset in enumerate(PRESETS):
        for seed in range(4 * number, 4 * number + 4):
            truth = world(preset, seed, 777)
            seen = with_history(truth, seed, days=30).report(0)
            clicks, orders, spend = (each.sum(dim=0) for each in (seen.clicks, seen.orders, seen.spend))
            wins = [
                (
                    truth.searches * truth.click_rate * truth.auctions(truth.first_bid * x, truth.rivals)[0]
                ).sum()
                for x in (1, 1.1)
            ]
            rows.append(
                {
                    "no click": (clicks == 0).float().mean(),
                    "no order": (orders == 0).float().mean(),
                    "top tenth": spend.topk(77).values.sum() / spend.sum(),
                    "click rate": clicks.sum() / seen.impressions.sum(),
                    "conversion": orders.sum() / clicks.sum(),
                    "cost over bid": spend.sum() / (clicks @ seen.bids),
                    "burstiness": (seen.clicks.var(dim=0) / seen.clicks.mean(dim=0))[
                        clicks.topk(8).indices
                    ].median(),
                    "elasticity": (wins[1] / wins[0]).log() / 0.0953,
                }
            )
    spans = {
        "no click": (0.39, 0.64),
        "no order": (0.7, 0.9),
        "top tenth": (0.82, 0.88),
        "click rate": (0.0045, 0.006),
        "conversion": (0.07, 0.11),
        "cost over bid": (0.85, 1.0),
        "burstiness": (2.2, 5.4),
        "elasticity": (1.2, 4.0),
    }
    for name, (low, high) in spans.items():
        assert min(row[name] for row in rows) <= low < high <= max(row[name] for row in rows), name


def test_orders_arrive_late_and_nothing_else_is_restated():
    market = with_history(world(targets=777), 1, days=10)
    early = market.report(0)
    market.run_days(7)
    late = market.report(0)

    assert torch.equal(early.spend, late.spend[:10])
    assert torch.equal(early.orders[:3], late.orders[:3])
    assert (early.orders <= late.orders[:10]).all()
    assert early.orders[-1].sum() / late.orders[9].sum() == pytest.approx(
        1 - market.world.late_share, abs=0.15
    )
    assert late.orders[:10].sum() == market.totals(0)["orders"][:10].sum()


def test_a_day_by_the_hour_has_its_shape_and_stops_when_the_budget_does():
    truth = world(targets=1036)
    free = Market(replace(truth, budget=truth.budget * 1e3), 1)
    hours = torch.stack([free.run_hours(1)[2].sum() for _ in range(24)])
    capped = Market(replace(truth, budget=truth.budget / 10), 1)
    short = torch.stack([capped.run_hours(1)[2].sum() for _ in range(24)])

    assert free.day == 1
    assert hours[12:18].sum() > 1.5 * hours[:6].sum()
    assert hours.sum() == pytest.approx(free.report(0).spend.sum().item(), rel=1e-3)
    assert short.sum() < 1.2 * capped.world.budget.sum() < hours.sum()
    assert short[18:].sum() / short.sum() < 0.5 * hours[18:].sum() / hours.sum()


def test_rivals_answer_our_bids():
    market = with_history(world(), 1, days=1)
    market.split(2)
    market.bids[1] *= 1.5
    market.run_days(40)

    answer = market.rivals.log_bid[1] - market.rivals.log_bid[0]
    truth = market.world
    assert answer[truth.following > 0].min() > 0.2
    assert answer[truth.learning > 0].mean() > 0.03
    assert not answer[truth.following + truth.learning == 0].any()
    assert not torch.equal(market.rivals.presence, truth.rivals.presence)


def rule(name):
    return lambda market, _, aim: rules.RuleBidder(rules.FORMULAS[name], market.world, aim)


@pytest.mark.parametrize("kind", ["profit", "acos", "budget"])
def test_the_oracle_beats_every_rule_and_a_bidders_luck_is_its_own(kind):
    market, alone = (with_history(world(), 1) for _ in range(2))
    aim = usual_aim(kind, market, 1)

    together = run_trial(market, aim, [Oracle, *map(rule, rules.FORMULAS)], weeks=4)

    assert together.score.argmax() == 0
    assert run_trial(alone, aim, [rule("adlabs")], weeks=4).score[0] == pytest.approx(
        together.score[-1].item(), rel=1e-4
    )


def test_adlabs_formulas_give_their_published_figures():
    clicks, orders = torch.tensor([15.0, 20, 20, 20, 20, 5]), torch.tensor([0.0, 0, 1, 4, 2, 0])
    ones = torch.ones(6)
    record = rules.Record(
        0.9 * ones, clicks, orders, 0.9 * clicks, 30 * orders, 30 * ones, 10 * ones, 3 * ones
    )

    assert rules.adlabs(record, 0.3 * ones).tolist() == pytest.approx([0.36, 0.30, 0.45, 0.99, 0.9, 0.9])
    assert rules.shrunk_revenue_per_click(record, 0.3 * ones)[0] == pytest.approx(0.3 * 75 / 40)
    assert rules.steps(record, 0.3 * ones).tolist() == pytest.approx([0.72, 0.72, 0.72, 1.08, 0.9, 0.9])


def test_every_bidder_is_held_to_the_step_and_overshooting_never_pays():
    aim = Aim("acos", 0.25)

    assert aim.allowed(
        torch.tensor([9, 0, 1.114, 0]), torch.tensor([1, 1, 1, 0.03])
    ).tolist() == pytest.approx([1.3, 0.7, 1.11, 0.02])
    assert aim.score(torch.tensor([25.0, 60]), torch.tensor([100.0, 120]), torch.zeros(2)).tolist() == [
        100,
        30,
    ]


def test_a_simulated_accounts_files_read_back_as_the_records_that_trials_use(tmp_path):
    account = sample_account(date(2026, 3, 15))

    sheet, report, catalog = (
        recognise(path).read(MARKETPLACES["US"], None, date(2026, 3, 16))[0]
        for path in account.write(tmp_path)
    )

    assert (sheet.start, sheet.end, report.start, report.end) == (account.sheet.start, account.sheet.end) * 2
    for read, made in [
        (sheet.targets, account.sheet.targets),
        (sheet.campaigns, account.sheet.campaigns),
        (sheet.ads, account.sheet.ads),
        (report.rows, account.report.rows),
    ]:
        assert_frame_equal(read, made, check_row_order=False)
    assert sheet.adjustments["percent"].sort().equals(account.sheet.adjustments["percent"].sort())
    assert_frame_equal(
        catalog.products.select(pl.exclude("asin")),
        account.catalog.products.drop("asin"),
        check_row_order=False,
    )
