"""Known answers, from closed forms and from published implementations."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch.testing import assert_close

from controller.leash import leash_types
from controller.parts import DEFAULT_PARTS
from controller.pikl import Hedge, anchored_policy, mixed_policy

ANCHOR = torch.tensor([0.5, 0.3, 0.2], dtype=torch.float64)
UTILITY = torch.tensor([1.0, 2.0, 4.0], dtype=torch.float64).log()
ANY = torch.ones(3, dtype=torch.bool)


def numbers(*values):
    return torch.tensor(values, dtype=torch.float64).squeeze()


def test_the_policy_reweights_the_anchor_by_exponentiated_value():
    assert_close(anchored_policy(UTILITY, ANCHOR.log(), numbers(1), ANY), numbers(5, 6, 8) / 19)
    assert_close(anchored_policy(UTILITY, ANCHOR.log(), numbers(0.5), ANY), numbers(5, 12, 32) / 49)


def test_a_mixture_of_leashes_is_not_the_policy_at_their_mean():
    mixed = mixed_policy(UTILITY, ANCHOR.log(), numbers(0.5, 1), numbers(0.5, 0.5), ANY)
    at_mean = anchored_policy(UTILITY, ANCHOR.log(), numbers(0.75), ANY)
    assert_close(mixed, numbers(0.1826, 0.2803, 0.5371), atol=1e-4, rtol=0)
    assert_close(at_mean, numbers(0.1980, 0.2993, 0.5028), atol=1e-4, rtol=0)


def test_hedge_on_fixed_utilities_reaches_the_closed_form():
    hedge = Hedge.start(ANCHOR.log(), numbers(1), ANY)
    assert_close(hedge.policy, numbers(1, 1, 1) / 3)
    for _ in range(256):
        hedge = hedge.update(UTILITY)
    assert_close(hedge.policy, numbers(5, 6, 8) / 19, atol=1e-4, rtol=0)


def test_hedge_follows_the_published_schedule():
    expected = [
        (0.999955, 0.000027, 0.000018),
        (0.114646, 0.880024, 0.005329),
        (0.097094, 0.242806, 0.660100),
    ]
    hedge = Hedge.start(ANCHOR.log(), numbers(0.1), ANY)
    for utility, policy in zip(torch.eye(3, dtype=torch.float64), expected, strict=True):
        hedge = hedge.update(utility)
        assert_close(hedge.policy, numbers(*policy), atol=2e-6, rtol=0)


def test_self_play_finds_the_regularised_equilibrium():
    payoff = torch.tensor([[2.0, -1], [-1, 1]], dtype=torch.float64)
    players = Hedge.start(torch.zeros(2, 2).double(), numbers(1, 1), torch.ones(2, 2, dtype=torch.bool))
    for _ in range(2000):
        row, column = players.policy
        players = players.update(torch.stack([payoff @ column, -(row @ payoff)]))
    assert_close(players.policy[:, 0], numbers(0.488674, 0.390938), atol=1e-5, rtol=0)


def test_a_zero_anchor_leaks_and_a_mask_does_not():
    arguments = numbers(0, 0.4), (numbers(1, 0) + 1e-50).log(), numbers(0.003)
    assert anchored_policy(*arguments, torch.tensor([True, True]))[1] > 0.99
    assert anchored_policy(*arguments, torch.tensor([True, False]))[1] == 0


@given(values=st.lists(st.floats(-1e4, 1e4), min_size=2, max_size=30), leash=st.floats(1e-3, 1e3))
def test_no_value_unlocks_a_forbidden_bid(values, leash):
    value = torch.tensor(values)
    allowed = torch.arange(len(values)) != value.argmax()
    policy = anchored_policy(value, torch.zeros_like(value), torch.tensor(leash), allowed)
    assert policy[~allowed].item() == 0
    assert policy.sum().item() == pytest.approx(1, abs=1e-5)


def test_a_target_whose_market_has_moved_is_let_go():
    leashes, belief = leash_types(
        stake=torch.tensor([10.0, 10.0]), moved=torch.tensor([0.0, 1.0]), parts=DEFAULT_PARTS
    )
    gain, log_anchor = torch.tensor([0.0, 0.15]).expand(2, 2), torch.tensor([0.0, -1.0]).expand(2, 2)
    policy = mixed_policy(gain, log_anchor, leashes, belief, torch.ones(2, 2, dtype=torch.bool))
    assert policy.argmax(dim=-1).tolist() == [0, 1]
