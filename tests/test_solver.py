"""The priced blueprint against SciPy's exact optimum."""

import numpy as np
import pytest
import torch
from scipy.optimize import Bounds, LinearConstraint, milp

from benchmarks.synthetic import overlapping_goals, random_evidence
from controller import blueprint
from controller.beliefs import form_beliefs
from controller.forecast import expect
from controller.parts import Parts
from controller.prices import Menu, Pools, solve_prices
from controller.rounding import choose


def optimum(value, usage, limit):
    """The best total of one value per target, with (pool, target, option) usage within the limits."""
    targets, options = value.shape
    constraints = [
        LinearConstraint(np.kron(np.eye(targets), np.ones(options)), 1, 1),
        LinearConstraint(usage.flatten(1).double().numpy(), ub=limit.numpy()),
    ]
    found = milp(
        -value.flatten().numpy(),
        constraints=constraints,
        integrality=1,
        bounds=Bounds(0, 1),
        options={"mip_rel_gap": 5e-4},
    )
    return -found.mip_dual_bound


def solve(menu, pools):
    stake, zero = menu.spend.mean(dim=-1), torch.zeros_like(pools.limit)
    prices = solve_prices(menu, pools, stake, zero, zero + 1e4)
    return choose(menu, pools, prices, stake, zero + 1e4, torch.ones(len(zero), dtype=torch.bool)), prices


@pytest.mark.parametrize("seed", range(12))
def test_as_the_leash_goes_to_zero_the_blueprint_is_within_a_percent_of_the_optimum(seed, monkeypatch):
    for margin in ("_RESERVE_DEVIATIONS", "_DOUBT_DEVIATIONS"):
        monkeypatch.setattr(blueprint, margin, 0.0)
    beliefs = form_beliefs(random_evidence(30, seed))
    problem = overlapping_goals(beliefs)
    pools = problem.pools

    bids = blueprint.draw_blueprint(beliefs, problem, Parts(leash=1e-4)).bids

    clicks, spend = beliefs.at(
        blueprint.grid_of_bids((100 * beliefs.current_bid).round(), problem.lowest, problem.highest) / 100
    )
    usage = pools.member[..., None] * spend - pools.allowance[..., None] * clicks
    chosen = expect(beliefs, bids / 100, problem.running)
    assert (pools.usage(chosen.clicks, chosen.spend) <= pools.limit + 1e-4).all()
    assert (problem.worth * chosen.clicks - chosen.spend).sum() >= 0.99 * optimum(
        problem.worth[:, None] * clicks - spend, usage, pools.limit
    )


@pytest.mark.parametrize("seed", range(12))
def test_prices_for_several_overlapping_pools_come_within_a_percent(seed):
    generator = torch.Generator().manual_seed(seed)
    volume, cost, worth, steepness = (0.6 * torch.randn(4, 40, 1, generator=generator)).exp()
    moves = torch.linspace(0.6, 1.4, 17)
    clicks = volume * moves**steepness
    menu = Menu(3 * worth * clicks, clicks, clicks * cost * moves)
    member = (torch.rand(4, 40, generator=generator) < 0.6).float()
    middle = Pools(
        member, member * worth.T * torch.tensor([[0.0], [0], [0.5], [0.7]]), torch.zeros(4).double()
    )
    pools = Pools(member, middle.allowance, menu.usage(middle, torch.full((40,), 6)))

    choice, _ = solve(menu, pools)

    usage = member[..., None] * menu.spend - pools.allowance[..., None] * clicks
    assert (menu.usage(pools, choice) <= pools.limit + 1e-4).all()
    assert menu.value.gather(1, choice[:, None]).sum() >= 0.99 * optimum(menu.value, usage, pools.limit)


@pytest.mark.parametrize(("ceiling", "bid", "binding"), [(0.2, 0.4, 1), (0.4, 0.5, 0)])
def test_the_optimal_bid_can_exceed_the_ceiling_times_the_value(ceiling, bid, binding):
    """1,000 clicks worth 1, priced evenly in (0, 1), and a budget of 125: bid min(2 * ceiling, 0.5)."""
    bids = torch.linspace(0.01, 1, 100)[None]
    menu = Menu(1000 * bids, 1000 * bids, 500 * bids**2)
    pools = Pools(torch.ones(2, 1), torch.tensor([[0.0], [ceiling]]), torch.tensor([125.001, 0.001]).double())

    choice, prices = solve(menu, pools)

    assert bids[0, choice].item() == pytest.approx(bid)
    assert prices[binding] > 0
    assert prices[1 - binding] == 0


def test_a_longer_leash_moves_bids_less():
    beliefs = form_beliefs(random_evidence(300, seed=1))
    problem = overlapping_goals(beliefs)
    moved = [
        (blueprint.draw_blueprint(beliefs, problem, Parts(leash=scale)).unpriced / 100 / beliefs.current_bid)
        .log()
        .abs()
        .mean()
        for scale in (0.1, 10, 1e4)
    ]
    assert moved[0] > moved[1] > moved[2]
    assert moved[2] < 1e-4


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_gives_the_bids_that_the_cpu_gives():
    def bids(device):
        beliefs = form_beliefs(random_evidence(5000, seed=2).to(device))
        return blueprint.draw_blueprint(beliefs, overlapping_goals(beliefs)).bids.cpu()

    assert (bids("cuda") == bids("cpu")).float().mean() > 0.99
    assert torch.equal(bids("cuda"), bids("cuda"))


def test_no_tensor_is_made_on_the_default_device():
    """With the default set to `meta`, a tensor that does not follow its inputs cannot be computed with."""
    evidence = random_evidence(50, seed=3)
    expected = form_beliefs(evidence)
    problem = overlapping_goals(expected)
    with torch.device("meta"):
        bids = blueprint.draw_blueprint(form_beliefs(evidence), problem).bids
    assert torch.equal(bids, blueprint.draw_blueprint(expected, problem).bids)
