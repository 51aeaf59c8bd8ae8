"""Four ways that rivals may go on, as in Pluribus, and what a bid is worth in each over the coming weeks."""

from dataclasses import dataclass

import torch
from torch import Tensor

from controller.beliefs import Beliefs
from controller.leaf import Leaf, leaf_features

CONTINUATIONS = ("hold", "follow", "drop out", "new entrant")
LIKELIHOODS = (0.6, 0.2, 0.1, 0.1)
# Rivals' prices shift, in logs, by a share of our own move plus a jump.
FOLLOWED, JUMP = (0.0, 0.5, 0.0, 0.0), (0.0, 0.0, -0.15, 0.15)
# Followers have gone this far by the middle of the first week.
_FIRST_WEEK = 0.4
_NEXT_MOVES = (0.75, 0.82, 0.9, 1.0, 1.1, 1.18, 1.25)


@dataclass(frozen=True)
class Futures:
    """Results a day in the coming week, as (target, option, continuation).

    `value` averages that week with the next, in which we bid again, at the blueprint's prices. That second
    week is the leaf: the blueprint's own value of the position, corrected by the leaf model if one is given.
    """

    clicks: Tensor
    spend: Tensor
    value: Tensor


def against(beliefs: Beliefs, bids: Tensor, shift: Tensor) -> tuple[Tensor, Tensor]:
    """Clicks and spend at (target, ...) bids, when rivals' prices shift by so much, in logs.

    Against rivals who all bid x times as much, b does what b / x did, at x times the price.
    """
    relative = bids / shift.exp()
    clicks, spend = (curve.view_as(relative) for curve in beliefs.at(relative.flatten(1)))
    return clicks, spend * shift.exp()


def rivals_shift(beliefs: Beliefs, bids: Tensor, followed: float = _FIRST_WEEK) -> Tensor:
    """(target, option, continuation) once followers have gone `followed` of their way."""
    move = (bids / beliefs.current_bid.unsqueeze(-1)).log().unsqueeze(-1)
    return followed * bids.new_tensor(FOLLOWED) * move + bids.new_tensor(JUMP)


def futures(
    beliefs: Beliefs, bids: Tensor, per_click: Tensor, per_spend: Tensor, leaf: Leaf | None = None
) -> Futures:
    """For (target, option) bids, where a click earns `per_click` and spending 1 costs `per_spend`."""
    clicks, spend = against(beliefs, bids.unsqueeze(-1), rivals_shift(beliefs, bids))
    now = per_click.view(-1, 1, 1) * clicks - per_spend.view(-1, 1, 1) * spend
    later = position_value(beliefs, bids, per_click, per_spend)
    if leaf:
        features, stake = leaf_features(beliefs, bids, later[..., 0], per_spend)
        later = later + (stake * leaf(features).detach()).unsqueeze(-1)
    return Futures(clicks, spend, torch.lerp(now, later, 0.5))


def position_value(beliefs: Beliefs, bids: Tensor, per_click: Tensor, per_spend: Tensor) -> Tensor:
    """(target, option, continuation) the blueprint's value of the week after, in which we bid again."""
    shift = rivals_shift(beliefs, bids, followed=1).unsqueeze(-1)
    clicks, spend = against(beliefs, bids[..., None, None] * bids.new_tensor(_NEXT_MOVES), shift)
    return (per_click.view(-1, 1, 1, 1) * clicks - per_spend.view(-1, 1, 1, 1) * spend).amax(dim=-1)
