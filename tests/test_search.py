"""Regret matching, the margin rule and pacing against known answers, and the tiers that use them."""

from dataclasses import replace

import pytest
import torch

from ad_market.pacing import shading, updated_price
from benchmarks.synthetic import overlapping_goals, random_evidence
from controller.beliefs import form_beliefs
from controller.blueprint import draw_blueprint
from controller.continuations import CONTINUATIONS, futures
from controller.parts import Parts
from controller.prices import Menu, Pools, solve_prices
from controller.regret import DiscountedRegret
from controller.safety import keeping_goals, within_margin
from controller.search import searched_policy
from controller.tiers import refined_bids, tiers_by_stakes

ROCK_PAPER_SCISSORS_PLUS = torch.tensor([[0.0, -1, 2], [1, 0, -2], [-2, 2, 0]], dtype=torch.float64)


def maximin(payoff, steps):
    """The (..., action) mix with the best worst case, for (..., action, reply) payoffs."""
    ours, theirs = DiscountedRegret.start(payoff[..., 0]), DiscountedRegret.start(payoff[..., 0, :])
    for _ in range(steps):
        ours = ours.update((payoff * theirs.policy.unsqueeze(-2)).sum(dim=-1))
        theirs = theirs.update(-(payoff * ours.policy.unsqueeze(-1)).sum(dim=-2))
    return ours.average


def test_regret_matching_finds_the_equilibrium_that_no_pure_choice_matches():
    mix = maximin(ROCK_PAPER_SCISSORS_PLUS, 1000)

    assert mix.tolist() == pytest.approx([0.4, 0.4, 0.2], abs=1e-3)
    assert (mix @ ROCK_PAPER_SCISSORS_PLUS).min() == pytest.approx(0, abs=3e-3)
    assert ROCK_PAPER_SCISSORS_PLUS.amin(dim=-1).max() == -1


def test_regrets_are_discounted_by_their_sign():
    first = DiscountedRegret.start(torch.zeros(2)).update(torch.tensor([2.0, 0]))
    second = first.update(torch.tensor([0.0, 0]))

    assert first.regret.tolist() == [0.5, -0.5]
    assert second.regret.tolist() == pytest.approx([0.5 * 2**1.5 / (2**1.5 + 1), -0.25])
    assert second.average.tolist() == pytest.approx([4.5 / 5, 0.5 / 5])


def test_coin_toss_has_the_published_largest_margin():
    rivals_payoff = torch.tensor([[-1.0, 1], [1, -1], [1, 1]], dtype=torch.float64)
    blueprint = torch.tensor([0.5, 0.25, 0.25], dtype=torch.float64)
    margins = blueprint @ rivals_payoff - rivals_payoff

    best = maximin(margins, 2000)

    assert best.tolist() == pytest.approx([5 / 8, 3 / 8, 0], abs=2e-3)
    assert (best @ margins).min() == pytest.approx(0.25, abs=4e-3)
    assert within_margin(torch.stack([best @ margins, blueprint @ margins, *margins]), 0).tolist() == [
        True,
        True,
        False,
        False,
        False,
    ]


def test_pacing_settles_at_the_known_price_and_never_overspends():
    rounds, rate = 20_000, 1 / 8
    rivals = torch.rand(rounds, 8, generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    price, left, prices = torch.zeros_like(rivals[0]), torch.full_like(rivals[0], rate * rounds), []
    for rival in rivals:
        spent = rival * (shading(price).minimum(left) > rival)
        price, left = updated_price(price, spent, rate, rounds**-0.5, 1 / rate), left - spent
        prices.append(price)

    assert torch.stack(prices[10_000:18_000]).mean(dim=0).tolist() == pytest.approx([1] * 8, abs=0.05)
    assert (left >= 0).all()


@pytest.mark.parametrize(
    ("value", "ceiling", "bid"), [("margin", None, 0.5), ("orders", 0.2, 0.4), ("orders", 0.4, 0.5)]
)
def test_the_controllers_prices_pace_to_the_known_bids(value, ceiling, bid):
    """Against uniform prices a bid b wins b of the auctions and spends b * b / 2. The budget is 1/8."""
    bids = torch.linspace(0, 1, 401).unsqueeze(0)
    menu = Menu(bids - bids**2 / 2 * (value == "margin"), bids, bids**2 / 2)
    allowance = torch.tensor([[0.0], [ceiling or 1]])
    pools, zero = (
        Pools(torch.ones(2, 1), allowance, torch.tensor([1 / 8, 0]).double()),
        torch.zeros(2).double(),
    )

    prices = solve_prices(menu, pools, torch.tensor([0.02]), zero, zero + 1e4)

    assert bids[0, menu.best(pools, prices)].item() == pytest.approx(bid, abs=0.005)
    assert ceiling or prices.tolist() == pytest.approx([1, 0], abs=0.01)


def test_the_best_changes_are_kept_while_every_total_holds():
    extra = torch.tensor([[3.0, 2, -1, 2], [0, 0, 5, 0]])

    assert keeping_goals(extra, torch.tensor([4.0, 9]), torch.tensor([4.0, 1, 2, 3])).tolist() == [
        True,
        False,
        True,
        True,
    ]
    assert keeping_goals(extra, torch.tensor([4.0, 0]), torch.tensor([4.0, 1, 2, 3])).tolist() == [
        True,
        False,
        False,
        False,
    ]


def test_search_prefers_a_sure_gain_to_a_larger_one_that_a_rival_can_reverse():
    gain = torch.tensor([[[0.0, 0, 0, 0], [1, 1, 1, 1], [2.5, 2.5, 2.5, -9]]])
    leashes, allowed = torch.tensor([[0.01, 0.05]]), torch.ones(1, 3, dtype=torch.bool)

    policy = searched_policy(gain, torch.zeros(1, 3), leashes, torch.tensor([[0.5, 0.5]]), allowed)

    assert (gain[0] @ torch.tensor([0.6, 0.2, 0.1, 0.1])).argmax() == 2
    assert policy.argmax() == 1


def test_each_continuation_moves_traffic_the_way_its_name_says():
    beliefs = form_beliefs(random_evidence(50, 0))
    bids, ones = beliefs.current_bid.unsqueeze(-1) * torch.tensor([1, 1.2]), torch.ones(50)

    clicks = dict(zip(CONTINUATIONS, futures(beliefs, bids, ones, ones).clicks.sum(dim=0).T, strict=True))

    assert (clicks["drop out"] > clicks["hold"]).all()
    assert (clicks["new entrant"] < clicks["hold"]).all()
    assert clicks["follow"][0] == pytest.approx(clicks["hold"][0].item())
    assert clicks["hold"][0] < clicks["follow"][1] < clicks["hold"][1]


def test_tiers_split_the_money():
    tiers = tiers_by_stakes(torch.tensor([3.0, 55, 20, 99, 16, 6]), torch.arange(6) != 3)

    assert [rows.tolist() for rows in vars(tiers).values()] == [[1], [2, 4], [5, 0]]


@pytest.mark.parametrize("seed", range(3))
def test_departures_from_the_blueprint_keep_their_tier_their_margin_and_every_goal(seed):
    evidence = random_evidence(600, seed)
    beliefs = form_beliefs(evidence)
    problem, off = overlapping_goals(beliefs), Parts(search=False, regrets=False, exploration=False)
    problem = replace(problem, pools=replace(problem.pools, limit=problem.pools.limit * (1 + seed)))
    blueprint = draw_blueprint(beliefs, problem)
    tiers, prices = (
        tiers_by_stakes(blueprint.table.menu.spend[:, 0], problem.running),
        blueprint.prices.float(),
    )
    per_spend, moves = 1 + prices @ problem.pools.member, 0

    def refined(**parts):
        return refined_bids(
            evidence, beliefs, problem, blueprint, replace(off, **parts), torch.Generator().manual_seed(1)
        )

    assert torch.equal(refined(), blueprint.bids)
    for part, tier in zip(("search", "regrets", "exploration"), vars(tiers).values(), strict=True):
        bids = refined(**{part: True})
        moved = (bids != blueprint.bids).nonzero().flatten()
        ahead = futures(
            beliefs,
            torch.stack([blueprint.bids, bids], -1) / 100,
            problem.worth + prices @ problem.pools.allowance,
            per_spend,
        )
        moves += len(moved)
        assert set(moved.tolist()) <= set(tier.tolist())
        assert ((problem.lowest <= bids) & (bids <= problem.highest)).all()
        for future in range(1 if part == "exploration" else len(CONTINUATIONS)):
            before, after = (
                problem.pools.usage(ahead.clicks[:, side, future], ahead.spend[:, side, future])
                for side in (0, 1)
            )
            room = (blueprint.aims.limit - blueprint.table.menu.usage(problem.pools, blueprint.choice)).clamp(
                min=0
            )
            assert (after <= before + room + 1e-3).all()
        if part == "exploration":
            assert 0 < ahead.spend[..., 0].diff().abs().sum() <= 0.0201 * blueprint.table.stake.sum()
            assert torch.equal(bids, refined(exploration=True))
        else:
            assert (
                ahead.value.diff(dim=1).amin(dim=-1).flatten() >= -0.0201 * blueprint.table.stake * per_spend
            ).all()
    assert moves > 20
