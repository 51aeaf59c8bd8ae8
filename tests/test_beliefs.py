from dataclasses import replace
from datetime import date, timedelta

import polars as pl
import pytest
import torch

from ad_account.lag import learn_lag
from ad_account.records import DailyReport
from benchmarks.synthetic import random_evidence
from controller.beliefs import form_beliefs
from controller.conversion import infer_conversion
from controller.forecast import eighty_percent_range


def evidence(clicks, orders=None, bid=None, **others):
    """Evidence from (target, week) clicks, at a bid of 1 and one order in ten unless told otherwise."""
    orders = 0.1 * clicks if orders is None else orders
    bid = torch.ones_like(clicks) if bid is None else bid
    counts = {
        "clicks": clicks,
        "impressions": 100 * clicks,
        "orders": orders,
        "units": orders,
        "sales": 30 * orders,
    }
    fields = counts | {
        "bid": bid,
        "current_bid": bid[:, -1],
        "spend": 0.8 * bid * clicks,
        "price": 30 * torch.ones(len(clicks)),
        "clusters": torch.zeros(len(clicks), 1, dtype=torch.long),
    }
    return replace(random_evidence(len(clicks), 0, clicks.shape[1]), **fields | others)


def draw(rates, clicks):
    return torch.poisson(rates * clicks, torch.Generator().manual_seed(0))


def test_pooling_strength_is_learned_from_the_account():
    clicks = torch.full((400, 1), 100.0)
    alike, unalike = draw(0.1, clicks), draw(torch.tensor([[0.03], [0.17]]).repeat(200, 1), clicks)
    alike[0] = unalike[0] = 20
    rates = [infer_conversion(evidence(clicks, orders)).rate[0] for orders in (alike, unalike)]
    assert rates[0] < 0.135
    assert rates[1] > 0.16


def test_strong_evidence_overrides_a_tight_pool_and_weak_evidence_does_not():
    clicks = torch.full((200, 1), 200.0)
    orders = draw(0.1, clicks)
    clicks[1], orders[:2] = 5, 0
    rate = infer_conversion(evidence(clicks, orders)).rate
    assert rate[0] < 0.015
    assert rate[1] > 0.08


def test_a_target_without_clicks_borrows_from_its_ad_group():
    clicks = torch.full((200, 1), 200.0)
    clicks[[0, 10]] = 0
    by_group = torch.tensor([0.2, 0.05]).repeat_interleave(10).repeat(10)[:, None]
    rate = infer_conversion(evidence(clicks, draw(by_group, clicks))).rate
    assert rate[[0, 10]].tolist() == pytest.approx([0.2, 0.05], rel=0.25)


def test_recent_clicks_count_only_as_far_as_their_orders_have_arrived():
    """Half the orders of 10,000 clicks have arrived, and there are 500: the rate is 10%, not 5%."""
    late = evidence(torch.tensor([[10_000.0]]), torch.tensor([[500.0]]), arrived=torch.tensor([[0.5]]))
    assert infer_conversion(late).rate.item() == pytest.approx(0.10, rel=0.02)


@pytest.mark.parametrize("elasticity", [0.7, 2.0, 5.0])
def test_the_landscape_learns_how_clicks_answer_to_bids(elasticity):
    bid = (0.12 * torch.randn(300, 8, generator=torch.Generator().manual_seed(1))).exp()
    seen = draw(bid**elasticity, torch.tensor(50.0))
    # Near first price, what clicks cost says nothing of rivals, so only the traffic can teach.
    beliefs = form_beliefs(evidence(seen, bid=bid, spend=0.98 * bid * seen))
    clicks, _ = beliefs.at(torch.tensor([0.95, 1.05]).expand(300, 2))
    assert float(clicks.sum(dim=0).log().diff() / 0.1) == pytest.approx(elasticity, rel=0.3)


def test_the_pricing_rule_is_learned_from_what_clicks_cost():
    bid = (0.2 * torch.randn(300, 8, generator=torch.Generator().manual_seed(1))).exp()
    clicks = draw(bid, torch.tensor(50.0))
    first, second = (
        form_beliefs(evidence(clicks, bid=bid, spend=share * bid * clicks)) for share in (0.99, 0.5)
    )
    assert first.landscape.own_bid_share > 0.9
    assert second.landscape.own_bid_share < 0.3


def test_a_campaign_out_of_budget_gains_nothing_from_raises():
    clicks, bids = torch.full((20, 8), 70.0), torch.tensor([1.0, 1.25]).expand(20, 2)
    free, capped = (
        form_beliefs(evidence(clicks, campaign_budget=torch.full((20,), budget))) for budget in (1e4, 160.0)
    )
    assert free.at(bids)[0].sum(dim=0).diff() > 0
    assert capped.at(bids)[0].sum(dim=0).diff() < 0
    assert capped.at(bids)[1].sum(dim=0).tolist() == pytest.approx([160, 160], rel=0.02)


def test_a_shift_in_the_market_is_noticed():
    clicks = torch.full((20, 8), 100.0)
    clicks[0, -2:] = 35
    moved = form_beliefs(evidence(clicks)).moved
    assert moved[0] > 0.9
    assert moved[1:].max() < 0.2


def test_the_range_is_that_of_a_gamma():
    """Gamma(shape 4, scale 25) has its 10th and 90th percentiles at 43.6 and 167.0."""
    assert eighty_percent_range(torch.tensor(100.0), torch.tensor(50.0)).tolist() == pytest.approx(
        [43.6, 100, 167.0], rel=0.01
    )


def test_a_word_that_converts_badly_elsewhere_lowers_a_new_keywords_rate():
    clicks, cheap = torch.full((400, 1), 100.0), torch.arange(400) % 10 == 0
    clicks[:2] = 0
    orders = draw(torch.where(cheap, 0.03, 0.12).unsqueeze(-1), clicks)
    by_word, by_chance = 1 + cheap.long().unsqueeze(-1), 1 + torch.arange(400).unsqueeze(-1) % 7

    telling, idle = (
        infer_conversion(evidence(clicks, orders, clusters=each)).rate for each in (by_word, by_chance)
    )

    assert telling[0] < 0.5 * telling[1]
    assert idle[0] == pytest.approx(idle[1].item(), rel=0.05)


def test_the_lag_is_learned_from_days_that_two_reports_share():
    def report(end, shares, clicks=5000):
        days = [date(2026, 3, end) - timedelta(back) for back in range(10)]
        rows = pl.DataFrame(
            {"day": days, "clicks": clicks, "orders": [round(400 * share) for share in [*shares, *[1] * 4]]}
        )
        return DailyReport(start=days[-1], end=days[0], attribution_days=7, rows=rows)

    slow, prompt = [0.4, 0.58, 0.72, 0.82, 0.9, 0.96], [1] * 6
    prior = learn_lag([report(14, slow)], 7)

    assert prior[1] == pytest.approx(0.75, abs=0.03)
    assert learn_lag([report(14, slow), report(21, slow)], 7)[1:7].tolist() == pytest.approx(slow, abs=0.04)
    assert learn_lag([report(14, prompt), report(21, prompt)], 7)[1] > 0.98
    assert learn_lag([report(14, slow), report(21, slow, clicks=9000)], 7).tolist() == prior.tolist()
