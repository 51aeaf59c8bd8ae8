"""Step 3: the anchor that each bid is held near, and how tightly."""

import torch
from torch import Tensor

from controller.parts import Parts

# Types of leash, as shares of the target's own daily spend, and how likely each is in each regime.
_LEASHES = (0.005, 0.015, 0.045)
_IF_STABLE = (0.1, 0.4, 0.5)
_IF_MOVED = (0.7, 0.25, 0.05)
_ANCHOR_SPREAD = 0.2
# Log odds in favour of no change at all, so that a change must be worth reviewing.
_INERTIA = 0.25


def leash_types(stake: Tensor, moved: Tensor, parts: Parts) -> tuple[Tensor, Tensor]:
    """(target, type) leashes in money, and the belief over them."""
    types = (_LEASHES, _IF_STABLE, _IF_MOVED) if parts.leash_mixture else (_LEASHES[1:2], (1.0,), (1.0,))
    leashes, stable, shifted = map(stake.new_tensor, types)
    return parts.leash * stake.unsqueeze(-1) * leashes, stable.lerp(shifted, moved.unsqueeze(-1))


def log_anchor(bids: Tensor, start: Tensor, past_bid: Tensor) -> Tensor:
    """(target, bid) log weights, 0 at `start`: most near it, some near the target's earlier bids."""

    def density(points: Tensor) -> Tensor:
        near, past = (
            -0.5 * ((points / centre.unsqueeze(-1)).log() / _ANCHOR_SPREAD) ** 2
            for centre in (start, past_bid)
        )
        return torch.logaddexp(near, past - 1.5)

    relative = (density(bids) - density(start.unsqueeze(-1))).clamp(max=0)
    return relative - _INERTIA * (bids != start.unsqueeze(-1))
