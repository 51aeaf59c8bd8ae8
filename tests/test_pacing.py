"""Pacing in ordinary runs: what is chosen and recorded, days of a month, and hours of a day."""

import json
from dataclasses import replace
from datetime import date

import pytest
import torch

from ad_market.aims import Aim
from ad_market.market import METRICS
from ad_market.shop import tea_shop
from ad_market.trial import usual_aim, with_history
from ad_market.world import PRESETS, draw_world
from bidwright import Refusal
from bidwright.simulation.bidder import BidwrightBidder
from bidwright.simulation.practice import hour_by_hour
from controller.guide.model import Guide
from controller.guide.networks import Size
from controller.hours import Hours, conversion_factors
from controller.parts import Parts
from tests.shop import END, TODAY, Keyword, acos, after, hourly_rows, on_both_databases

# About 108 a day at a 30% ACOS.
MANY = [Keyword(str(200 + n), bid=1 + n / 50, orders=15 + 3 * n) for n in range(12)]
GROW = {"kind": "grow"}


def cap(amount, period="day", **fields):
    return {"kind": "budget", "amount": amount, "period": period, **fields}


def model_that_proposes(shop, explored, safe, slope):
    """A model with fixed actions, whose critics value an action at `slope` times its size."""
    guide = Guide(Size(width=8, layers=1, heads=1, side=8))
    for parameter in guide.parameters():
        parameter.data.zero_()
    guide.transformer.head[1].bias.data[0], guide.inverse.layers[-1].bias.data[0] = 10 * explored, 10 * safe
    for twin in guide.critics.twins:
        twin[-1].bias.data = torch.tensor([0, slope, -20, -20.0])
    path = shop.path("model.safetensors")
    path.write_bytes(guide.to_bytes())
    return path


def test_a_run_paces_every_pooled_goal_and_records_how(shop):
    report = shop.run(shop.sheet(MANY), goals=[acos(0.27), cap(5000), {"kind": "bid_limits", "max_bid": 3}])

    assert [pace.goal_number for pace in report.pacing] == [1, 2]
    assert (report.pacing[1].chosen, report.pacing[1].why) == (
        "blueprint",
        "the goal does not bind, so it has no price to move",
    )
    assert shop.sql("SELECT goal_number, chosen, why, checkpoint FROM paces") == [
        (pace.goal_number, pace.chosen, pace.why, pace.checkpoint) for pace in report.pacing
    ]
    assert shop.api().replay(1).identical


@pytest.mark.parametrize(
    ("explored", "safe", "slope", "chosen", "why"),
    [
        (0.03, 0.022, 5, "explorer", "the critics expect the explorer's price (+3%) to gain"),
        (0.022, 0.03, 5, "safeguard", "the critics expect the safeguard's price (+3%) to gain"),
        (0.03, 0.022, -5, "blueprint", "the critics expect too little from the explorer's price (+3%) or"),
        (0.4, 0.03, 5, "safeguard", "the safe gate refused the explorer's price (+36%)"),
        (0, 0, 5, "blueprint", "neither the explorer nor the safeguard would move the price"),
    ],
)
def test_the_model_in_force_moves_bids_through_the_gate_and_says_why(
    shop, explored, safe, slope, chosen, why
):
    shop.load(shop.sheet([Keyword(str(200 + n), clicks=60, orders=n // 2) for n in range(60)]))
    shop.api().use_pacing_model(model_that_proposes(shop, 0, 0, 0))
    plain = shop.run(goals=[GROW, cap(85)])
    shop.api().use_pacing_model(model_that_proposes(shop, explored, safe, slope))

    report = shop.run(goals=[GROW, cap(85), {"kind": "bid_limits", "max_bid": 9}])

    assert why in report.pacing[0].why
    assert report.pacing[0].chosen == chosen
    assert (report.forecast.spend.mid < plain.forecast.spend.mid) == (chosen != "blueprint")
    shop.api().use_pacing_model(None)
    assert shop.api().replay(2).identical


def test_no_model_can_take_a_forecast_past_its_limit(shop):
    shop.load(shop.sheet(MANY))
    shop.api().use_pacing_model(model_that_proposes(shop, -5, -5, -50))

    report = shop.run(goals=[GROW, cap(100)])

    assert report.forecast.spend.mid <= 100
    assert report.rejected == 0


def test_a_file_that_is_no_model_is_refused(shop):
    shop.load(shop.sheet(MANY))

    with pytest.raises(Refusal, match="not a pacing model"):
        shop.api().use_pacing_model(shop.text("hello"))
    assert shop.sql("SELECT * FROM checkpoints") == []


def weeks_of_runs(shop, weeks):
    keywords = MANY
    for week in range(weeks):
        busier = [each.but(clicks=each.clicks + week) for each in keywords]
        shop.run(shop.sheet(busier, end=after(7 * week)), goals=[acos(0.27)], today=after(7 * week + 1))
        keywords = shop.uploaded(keywords)


def test_later_runs_remember_exported_ones_and_still_replay(shop):
    weeks_of_runs(shop, 3)

    steps = [json.loads(step) for (step,) in shop.sql("SELECT step FROM paces")]
    assert [step["period"]["gone"] for step in steps] == [0, 7, 14]
    assert [any(step["state"][-2:]) for step in steps] == [False, True, True]
    assert all(shop.api(after(15)).replay(run).identical for run in (1, 2, 3))


@on_both_databases
def test_a_model_can_be_trained_on_stored_runs_once_there_are_enough(shop):
    weeks_of_runs(shop, 10)
    out = shop.path("own.safetensors")

    trained = shop.api(after(64)).train(runs=True, out=out, steps=24)

    assert trained.steps_by_source == {"stored runs": 6}
    assert trained.validations[0].critics != trained.validations[-1].critics
    assert shop.api(after(64)).use_pacing_model(out).checkpoint == trained.checkpoint
    assert shop.run(today=after(64)).pacing[0].checkpoint == trained.checkpoint


def test_too_few_runs_are_refused_with_what_it_takes(shop):
    weeks_of_runs(shop, 2)

    with pytest.raises(Refusal, match="1 step to learn from"):
        shop.api(after(8)).train(runs=True, out=shop.path("own.safetensors"))


def test_a_months_budget_is_paced_over_the_days_that_are_left(shop):
    report = shop.run(shop.sheet(MANY), goals=[GROW, cap(3200, "month", spent=1680)])

    period = json.loads(shop.sql("SELECT step FROM paces")[0][0])["period"]
    assert date(2026, 3, 16) == TODAY
    assert (period["gone"], period["left"], period["spent"], period["budget"]) == (15, 16, 1680, 3200)
    assert 88 < report.forecast.spend.mid <= 1520 / 16


def run_at(shop, hour, this_morning, goals):
    """Three ordinary days of 4.5 an hour, and today's hours so far."""
    usual = Keyword("200", clicks=5, orders=1)
    rows = [row for day in (after(-2), after(-1), END) for row in hourly_rows(usual, day, by_target=False)]
    rows += [
        row
        for at in range(hour)
        for row in hourly_rows(this_morning.get(at, usual), TODAY, [at], by_target=False)
    ]
    return shop.run(shop.sheet(MANY), shop.csv(rows), goals=goals)


def test_a_dear_morning_slows_the_rest_of_the_day(shop):
    report = run_at(shop, 12, {9: Keyword("200", clicks=15, orders=1)}, [GROW, cap(110)])

    assert "$63.00 spent today by 12:00, which allows a pace of $94.00 a day" in report.goals[1].detail
    assert report.forecast.spend.mid <= 94


def test_todays_hours_count_against_the_month(shop):
    report = run_at(shop, 12, {}, [GROW, cap(3200, "month", spent=1680)])

    assert "$1,734.00 of $3,200.00 spent" in report.goals[1].detail
    assert f"${(3200 - 1734) / 15.5:.2f} a day" in report.goals[1].detail


@pytest.mark.parametrize("goals", [[GROW, cap(110)], [acos(0.3)]])
def test_a_lucky_hour_raises_no_bid_and_a_slow_morning_never_lifts_the_cap(shop, goals):
    quiet = dict.fromkeys(range(6), Keyword("200", clicks=1, orders=0))
    run_at(shop, 6, quiet, goals)
    ordinary = shop.bids

    lucky = run_at(replace(shop, account="other"), 6, quiet | {5: Keyword("200", clicks=1, orders=40)}, goals)

    assert {
        row[0]: row[1] / 1e6 for row in shop.sql("SELECT id, bid FROM changes WHERE run_id = 2")
    } == ordinary
    assert len(goals) == 1 or lucky.forecast.spend.mid <= 110


def test_hours_that_always_convert_better_are_believed_as_far_as_their_orders_go():
    def factors(orders, now):
        hour = torch.arange(24)
        good = (hour >= 18) & (hour < 21)
        hours = Hours(0 * hour, 0 * hour, hour, torch.full((24,), 10.0 * orders), orders * (1 + 0.2 * good))
        return conversion_factors(hours, now, torch.tensor([0, 1])).tolist()

    assert factors(2000, 18)[0] == pytest.approx(1.2 / 1.025, abs=0.005)
    assert factors(2000, 3)[0] == pytest.approx(1 / 1.025, abs=0.005)
    assert 1 < factors(1, 18)[1] < factors(1, 18)[0] < 1.03


def test_solving_again_through_the_day_never_spends_it_by_noon():
    market = with_history(draw_world(tea_shop(400), PRESETS["steep"], 3), 3)
    aim = Aim("budget", usual_aim("budget", market, 3).limit)
    bidder = BidwrightBidder(market, aim, Parts())

    hours = torch.stack(list(hour_by_hour(market, bidder, aim, days=2, every=4)))

    spend = hours[:, METRICS.index("spend")].sum(dim=-1).view(2, 24) / aim.limit
    assert (spend[:, :12].sum(dim=1) < 0.55).all()
    assert 0.7 < spend.sum(dim=1).mean() < 1.05
    assert len({pace.step.period.gone for pace in bidder.paces}) > 8
