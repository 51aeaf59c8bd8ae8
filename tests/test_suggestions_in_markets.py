"""The simulator's placements and search terms, and suggestions in closed loop."""

from dataclasses import replace

import pytest
import torch

from ad_market.placed import PlacedMarket, with_varied_placements
from ad_market.shop import tea_shop
from ad_market.terms import divide_among, draw_terms, search_days
from ad_market.world import PRESETS, draw_world
from bidwright.simulation.suggestion_trials import negation_trial, settings_trial


@pytest.fixture(scope="module")
def world():
    return draw_world(tea_shop(), replace(PRESETS["gentle"], clicks=(4, 4)), 7)


def after_a_month(world, top=0):
    market = PlacedMarket(world, 7)
    market.set_campaigns(
        market.percents + torch.tensor([top, 0, 0]), torch.full_like(world.budget, torch.inf)
    )
    market.run_days(30)
    report = market.report(0)
    return report, {name: values.sum(dim=0) for name, values in market.by_placement(report).items()}


def test_placements_add_up_to_the_targets_and_differ_as_the_world_says(world):
    report, placed = after_a_month(world)
    for name, values in placed.items():
        assert float(values.sum()) == pytest.approx(float(getattr(report, name).sum()), rel=1e-3)
    conversion, price = placed["orders"] / placed["clicks"], placed["spend"] / placed["clicks"]
    assert float(conversion[0] / conversion[2]) == pytest.approx(1.25 / 0.7, rel=0.25)
    assert price[0] > price[1] > price[2]


def test_an_adjustment_buys_more_and_dearer_clicks_in_its_own_placement_only(world):
    (_, before), (_, after) = after_a_month(world), after_a_month(world, top=60)
    assert after["clicks"][0] > 1.2 * before["clicks"][0]
    assert (after["spend"] / after["clicks"])[0] > 1.1 * (before["spend"] / before["clicks"])[0]
    assert after["clicks"][1:].tolist() == pytest.approx(before["clicks"][1:].tolist(), rel=0.06)


def test_terms_have_the_long_tail_of_real_reports_and_add_up_to_their_targets():
    world = draw_world(tea_shop(), PRESETS["gentle"], 7)
    terms = draw_terms(world, 7)
    clicks, orders = (each.sum(dim=0) for each in search_days(terms, 30, 7))
    assert 0.4 < (clicks == 1).sum() / (clicks > 0).sum() < 0.85
    assert 0.7 < (orders[clicks > 0] == 0).float().mean() < 0.96
    totals = torch.arange(len(world.targets)) % 9.0, torch.arange(len(world.targets)) % 9 // 4.0
    for shared, total in zip(divide_among(terms, *totals, 7), totals, strict=True):
        assert torch.zeros_like(total).index_add_(0, terms.target, shared).equal(total)


def test_deciding_placements_and_budgets_too_earns_more_within_the_ceiling(world):
    varied = with_varied_placements(world, 7)
    (alone, _, _), (score, _, used) = (
        settings_trial(varied, 7, "acos", kinds, weeks=5) for kinds in ([], ["placements", "budgets"])
    )
    assert score > alone
    assert used < 1.02


def test_the_posterior_wastes_less_than_the_ten_click_rule(world):
    usual, ours = (negation_trial(world, 7, rule, weeks=3) for rule in ("ten_clicks", "posterior"))
    assert ours.lost + ours.forgone < usual.lost + usual.forgone
    assert ours.wrongly / ours.negated < usual.wrongly / usual.negated
