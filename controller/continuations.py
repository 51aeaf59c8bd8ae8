"""Four ways that rivals may go on, as in Pluribus, and what a bid is worth in each over the coming weeks."""

from dataclasses import dataclass

import torch
from torch import Tensor

from controller.beliefs import Beliefs

CONTINUATIONS = ("hold", "follow", "drop out", "new entrant")
LIKELIHOODS = (0.6, 0.2, 0.1, 0.1)
# Rivals' prices shift, in logs, by a share of our own move plus a jump.
_FOLLOWED, _JUMP = (0.0, 0.5, 0.0, 0.0), (0.0, 0.0, -0.15, 0.15)
# Followers have gone this far by the middle of the first week.
_FIRST_WEEK = 0.4
_NEXT_MOVES = (0.75, 0.82, 0.9, 1.0, 1.1, 1.18, 1.25)


@dataclass(frozen=True)
class Futures:
    """Results a day in the coming week, as (target, option, continuation).

    `value` averages that week with the next, in which we bid again, at the blueprint's prices. That second
    week is the leaf: the blueprint's own value of the position, with no further search.
    """

    clicks: Tensor
    spend: Tensor
    value: Tensor


def futures(beliefs: Beliefs, bids: Tensor, per_click: Tensor, per_spend: Tensor) -> Futures:
    """For (target, option) bids, where a click earns `per_click` and spending 1 costs `per_spend`."""
    followed, jump = bids.new_tensor(_FOLLOWED), bids.new_tensor(_JUMP)
    move = (bids / beliefs.current_bid.unsqueeze(-1)).log().unsqueeze(-1)

    def results(bid: Tensor, shift: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        """Against rivals who all bid x times as much, b does what b / x did, at x times the price."""
        relative = bid / shift.exp()
        clicks, spend = (curve.view_as(relative) for curve in beliefs.at(relative.flatten(1)))
        spend, shape = spend * shift.exp(), (-1, *[1] * (relative.dim() - 1))
        return clicks, spend, per_click.view(shape) * clicks - per_spend.view(shape) * spend

    clicks, spend, now = results(bids.unsqueeze(-1), _FIRST_WEEK * followed * move + jump)
    next_bids = bids[..., None, None] * bids.new_tensor(_NEXT_MOVES)
    leaf = results(next_bids, (followed * move + jump).unsqueeze(-1))[2].amax(dim=-1)
    return Futures(clicks, spend, torch.lerp(now, leaf, 0.5))
