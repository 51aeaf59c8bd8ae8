"""Step 6: the safe re-solve. A departure from the blueprint must be safe in every continuation."""

import torch
from torch import Tensor


def within_margin(gain: Tensor, margin: Tensor | float) -> Tensor:
    """Whether (..., continuation) gains over the blueprint all come to at least minus the margin."""
    return gain.amin(dim=-1) >= -margin


def keeping_goals(extra: Tensor, room: Tensor, merit: Tensor) -> Tensor:
    """(change,) bool: as many changes as fit, the best first.

    Args:
        extra: (limit, change) what each change adds to each total.
        room: (limit,) what may be added, never negative, so that no change at all always fits.
        merit: (change,) the order in which to keep them, highest first.
    """
    order = merit.argsort(descending=True, stable=True)
    extra, kept = extra[:, order].double(), torch.ones_like(order, dtype=torch.bool)
    while (over := (extra * kept).sum(dim=-1) - room).numel() and over.max() > 0:
        worsening = extra[over.argmax()].clamp(min=0) * kept
        shed_after = worsening.flip(0).cumsum(0).flip(0) - worsening
        kept &= ~((worsening > 0) & (shed_after < over.max()))
    return torch.zeros_like(kept).index_put_((order,), kept)
