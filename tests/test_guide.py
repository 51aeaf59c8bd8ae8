"""GUIDE's networks, its gate and its rewards, against known answers and the faults of the authors' code."""

from copy import deepcopy
from dataclasses import replace

import pytest
import torch

from ad_market.auctionnet.replay import Replay, simulated_days
from ad_market.dice import Dice
from benchmarks.synthetic import overlapping_goals, periods_of, random_evidence
from bid_training.auction_days import GuidedBidder, practised
from bid_training.episodes import Episodes, rewards_in_hindsight
from bid_training.learner import Learner, Recipe
from controller.beliefs import form_beliefs
from controller.blueprint import draw_blueprint
from controller.continuations import futures
from controller.guide.course import Course, Limits
from controller.guide.model import SHIPPED, Guide, NotACheckpoint, shipped
from controller.guide.networks import Critics, Size
from controller.guide.pools import paced
from controller.guide.selection import admitted, select
from controller.guide.states import FEATURES, state_of
from controller.parts import Parts

INF, YES, NO = torch.tensor([torch.inf]), torch.tensor([True]), torch.tensor([False])


def untrained():
    torch.manual_seed(0)
    return Guide(Size(width=32, layers=1, heads=2, side=32))


def last_step(limits, spend, value, place=2.0, money=1.0):
    """A period's last step, with levels 0.1 apart and the same results in every continuation."""
    step = money * torch.tensor([spend, value], dtype=torch.float32).expand(1, 4, -1, -1)
    half, zero = torch.tensor([0.5]), torch.zeros(1)
    return Course(
        limits, 0.1, torch.tensor([place]), torch.zeros(1, 2), step, 0 * step, half, half, zero, zero
    )


def test_the_keenest_level_is_where_the_first_limit_is_met():
    totals = torch.tensor([[[10.0, 20, 40, 80], [30, 40, 50, 60]]])

    def keenest(budget, ceiling):
        return Limits(torch.tensor([float(budget)]), ceiling).keenest(totals).item()

    assert keenest(30, NO) == pytest.approx(1.5)
    assert keenest(torch.inf, YES) == pytest.approx(2 + 1 / 3)
    assert keenest(30, YES) == pytest.approx(1.5)
    assert (keenest(100, NO), keenest(5, NO)) == (3, -1)


def test_the_gate_refuses_a_loss_or_a_broken_goal_in_any_one_continuation():
    course = last_step(
        Limits(torch.tensor([101.0]), NO), [80, 99, 100, 100.5, 120], [90, 99.5, 100, 101, 150]
    )
    actions = torch.tensor([[0, 0.1, -0.1, 0.2, -0.2]])
    assert admitted(course, actions).tolist() == [[True, True, True, False, False]]

    step = course.step.clone()
    step[0, 3, 1, 1], step[0, 2, 0, 3] = 95, 101.4
    assert admitted(replace(course, step=step), actions).tolist() == [[True, False, False, False, False]]


def test_the_critics_choose_among_what_the_gate_admits():
    course = last_step(
        Limits(torch.tensor([101.0]), NO), [80, 99, 100, 100.5, 120], [90, 99.5, 100, 101, 150]
    )

    def chosen(actions, gains, pacing="guide", gate=True):
        choice = select(
            course,
            torch.tensor([actions]),
            torch.tensor([gains]),
            pacing,
            gate=gate,
            generator=torch.Generator(),
        )
        return choice.chosen.item()

    assert chosen([0, 0.1, -0.1], [0, 2.0, 1]) == 1
    assert chosen([0, 0.1, -0.1], [0, 1.0, 2]) == 2
    assert chosen([0, -0.2, -0.1], [0, 9.0, 1]) == 2
    assert chosen([0, -0.2, -0.1], [0, 9.0, 1], gate=False) == 1
    assert chosen([0, 0.1, -0.1], [0, -1.0, -1]) == 0
    assert chosen([0, torch.nan, -0.2], [0, torch.nan, 1]) == 0
    assert chosen([0, 0.1, -0.1], [0, 9.0, -1], "safeguard") == 2


def test_a_state_is_free_of_currency_and_shows_the_limit():
    def state(money, budget):
        course = last_step(
            Limits(torch.tensor([money * budget]), YES), [1, 2, 4, 8, 16], [2, 3, 5, 7, 9], money=money
        )
        return state_of(course, money * torch.tensor([[3.0, 2, 1]]))

    torch.testing.assert_close(state(1.0, 6), state(150.0, 6), atol=1e-4, rtol=1e-4)
    assert not torch.allclose(state(1.0, 6), state(1.0, 5))


def test_a_reward_is_the_gain_over_the_blueprint_in_hindsight():
    """A budget of 4 over two steps. The second is three times as good, so saving 0.5 for it gains 1 on 8."""
    spend = torch.tensor([0.0, 1, 2, 3, 4])
    curves = torch.stack([torch.stack([spend, spend]), torch.stack([spend, 3 * spend])]).unsqueeze(0)
    taken, instead = torch.tensor([[[1.5, 1.5], [2, 6]]]), torch.tensor([[[2.0, 2], [2, 6]]])

    rewards = rewards_in_hindsight(Limits(torch.tensor([4.0]), NO), torch.zeros(1, 2), taken, instead, curves)

    assert rewards[0].tolist() == pytest.approx([30 * 2 * (9 - 8) / 8, 0], abs=1e-3)


def test_the_cache_changes_no_result_and_no_step_sees_a_later_one():
    transformer, dice = shipped().transformer, Dice(0)
    inputs = dice.normal(3, 48, len(FEATURES)), dice.normal(3, 48), dice.normal(3, 48)
    cache = transformer.new_cache(inputs[0])

    with torch.no_grad():
        whole = transformer(*inputs)
        pieces = [
            transformer(*(each[:, steps] for each in inputs), cache)
            for steps in (slice(5), *(slice(n, n + 1) for n in range(5, 48)))
        ]

    for at_once, stepwise in zip(whole, zip(*pieces, strict=True), strict=True):
        torch.testing.assert_close(torch.cat(stepwise, dim=1), at_once, atol=1e-4, rtol=1e-4)


def test_the_safeguard_acts_on_the_predicted_state():
    guide, states = untrained(), Dice(0).normal(4, 3, len(FEATURES))
    before, _ = guide.propose(states, torch.zeros(4, 3))
    guide.transformer.head[1].bias.data[1:] += 1

    after, _ = guide.propose(states, torch.zeros(4, 3))

    assert torch.equal(before[:, 1], after[:, 1])
    assert (before[:, 2] != after[:, 2]).all()


def toy_episodes():
    """One feature counts up, and one is the last action. Only the last step pays, and most at 0.1."""
    actions, states = 0.1 * Dice(0).normal(256, 4), torch.zeros(256, 4, len(FEATURES))
    states[..., 0], states[:, 1:, 1] = torch.arange(4.0), 10 * actions[:, :-1]
    rewards = (3 - (10 * actions - 1) ** 2) * (torch.arange(4) == 3)
    return Episodes(states, actions, rewards, torch.ones(256, 4, dtype=torch.bool))


@pytest.mark.parametrize("q_weight", [0, 9])
def test_training_learns_next_states_inverse_dynamics_and_the_last_steps_reward(q_weight):
    episodes, guide = toy_episodes(), untrained()
    learner = Learner(guide, Recipe(steps=350, q_weight=q_weight, learning_rate=1e-2))
    for step in range(350):
        learner.step(episodes.rows(slice(step % 4, None, 4)), step)

    states, last = episodes.states, torch.nn.functional.pad(10 * episodes.actions[:, :-1], (1, 0))
    with torch.no_grad():
        explored, foreseen = guide.transformer(states, last, episodes.to_go)
        inferred = guide.inverse(states[:, 0], states[:, 1])
        worth = Critics.worth(guide.critics(states[:, 3]), torch.tensor(1.0))
    assert foreseen[:, :3, 0].mean(dim=0).tolist() == pytest.approx([1, 2, 3], abs=0.25)
    assert torch.corrcoef(torch.stack([inferred, episodes.actions[:, 0]]))[0, 1] > 0.9
    assert worth.mean().item() == pytest.approx(3, abs=0.3)
    assert explored[:, 3].mean().item() == pytest.approx(q_weight / (q_weight + 1), abs=0.2)


def test_only_in_the_second_stage_does_the_inverse_loss_reach_the_transformer():
    for joint in (False, True):
        learner = Learner(untrained(), Recipe())
        learner.losses(toy_episodes(), joint=joint)["inverse"].backward()

        assert (learner.guide.transformer.head[1].weight.grad is not None) == joint
        assert learner.guide.inverse.layers[0].weight.grad.any()


def test_a_checkpoint_is_small_and_comes_back_whole_or_not_at_all():
    content = SHIPPED.read_bytes()
    broken = deepcopy(shipped())
    broken.scale[0] = torch.nan

    assert len(content) < 5_000_000
    assert Guide.from_bytes(content).to_bytes() == content
    for wrong in (b"", content[:-9], b"not a model at all", broken.to_bytes()):
        with pytest.raises(NotACheckpoint):
            Guide.from_bytes(wrong)


def test_the_leaf_model_changes_what_search_sees_and_only_once_trained():
    beliefs, ones = form_beliefs(random_evidence(50, 0)), torch.ones(50)
    bids = beliefs.current_bid.unsqueeze(-1) * torch.tensor([1, 1.2])

    plain, blank, learned = (
        futures(beliefs, bids, ones, ones, leaf).value for leaf in (None, untrained().leaf, shipped().leaf)
    )

    assert torch.equal(plain, blank)
    assert not torch.allclose(plain, learned)


def pace(evidence, seed=1):
    beliefs = form_beliefs(evidence)
    problem = overlapping_goals(beliefs)
    blueprint, guide = draw_blueprint(beliefs, problem), shipped(evidence.days.device)
    generator = torch.Generator().manual_seed(seed)
    return (
        problem,
        blueprint,
        *paced(
            beliefs, problem, blueprint, periods_of(problem), [], guide, Parts(pacing_noise=0.3), generator
        ),
    )


@pytest.mark.parametrize("seed", range(4))
def test_a_higher_price_spends_less_and_no_price_breaks_a_goal(seed):
    problem, blueprint, moved, paces = pace(random_evidence(600, seed), seed)
    before, after = (each.table.menu.usage(problem.pools, each.choice) for each in (blueprint, moved))

    assert (after <= problem.pools.limit).all()
    assert ((problem.lowest <= moved.bids) & (moved.bids <= problem.highest)).all()
    assert any(each.step.action for each in paces)
    for was, now, each in zip(before, after, paces, strict=True):
        assert abs(each.step.action) < 0.03 or (now < was) == (each.step.action > 0)


def test_pacing_an_account_makes_no_tensor_on_the_default_device():
    evidence = random_evidence(80, seed=3)
    expected = pace(evidence)[2].bids

    with torch.device("meta"):
        bids = pace(evidence)[2].bids

    assert torch.equal(bids, expected)


def test_replays_and_losses_run_on_another_device():
    """On `meta`, any tensor left on the CPU is an error."""
    days, guide = simulated_days([0], "usual").to("meta"), deepcopy(shipped()).to("meta")
    replay, bidder = Replay(days), GuidedBidder(guide)
    for _ in range(2):
        replay.step(bidder(replay))
    episodes = practised(simulated_days([0], "usual").rows(slice(2)), None, Dice(0)).to("meta")

    assert replay.totals.is_meta
    assert all(loss.is_meta for loss in Learner(guide, Recipe()).losses(episodes).values())
