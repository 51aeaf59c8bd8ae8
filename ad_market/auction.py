"""One auction's expected outcome: the chance of beating every rival, and the price then paid.

The price to beat is the highest of several log-normal bids, each present only some of the time.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

# Gauss-Legendre points and weights on [0, 1].
_POINTS = torch.tensor([0.033765, 0.169395, 0.380690, 0.619310, 0.830605, 0.966235])
_WEIGHTS = torch.tensor([0.085662, 0.180381, 0.233957, 0.233957, 0.180381, 0.085662])
# Further below a bid than this many spreads, next to no rival's price lies.
_DEPTH = 4.5


@dataclass(frozen=True)
class Rivals:
    """`log_bid` and `presence` are (..., target, rival), and `spread` is (target,), in logs."""

    log_bid: Tensor
    presence: Tensor
    spread: Tensor

    def beaten(self, log_bid: Tensor) -> Tensor:
        """The chance of outbidding them all. `log_bid` is (..., target, point), as is the result."""
        gaps = (log_bid.unsqueeze(-2) - self.log_bid.unsqueeze(-1)) / self.spread.view(-1, 1, 1)
        return (1 - self.presence.unsqueeze(-1) * 0.5 * torch.erfc(gaps * 0.5**0.5)).prod(dim=-2)


def outcome(bid: Tensor, reserve: Tensor, rivals: Rivals) -> tuple[Tensor, Tensor]:
    """The chance of winning and the mean price of a win, for (..., target, point) bids and soft reserves.

    A winner pays the higher of the second price and the reserve, and never more than the bid. So the
    mean price is the bid less the integral of F from the reserve up to the bid, over F at the bid.
    """
    top = bid.log()
    highest_crowd = top.minimum(rivals.log_bid[..., :1])
    bottom = (
        reserve.clamp(min=1e-6)
        .log()
        .maximum(highest_crowd - _DEPTH * rivals.spread.unsqueeze(-1))
        .minimum(top)
    )
    inside = torch.lerp(bottom.unsqueeze(-1), top.unsqueeze(-1), _POINTS.to(bid))
    below = rivals.beaten(inside.flatten(-2)).view_as(inside)
    won = rivals.beaten(top)
    saved = (below * inside.exp()) @ _WEIGHTS.to(bid) * (top - bottom) / (won + 1e-12)
    return won, (bid - saved).clamp(min=0.02).minimum(bid)
