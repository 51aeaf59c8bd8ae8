"""piKL (Jacob et al. 2022) and DiL-piKL (Bakhtin et al. 2022): policies held near a trusted anchor."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

# Below this, exp() meets denormal numbers and slows several times over.
_LOWEST_LOGIT = -60.0


def softmax(logits: Tensor) -> Tensor:
    """Softmax over the last axis, exactly zero where a logit is minus infinity."""
    shifted = logits - logits.amax(dim=-1, keepdim=True)
    weights = shifted.clamp(min=_LOWEST_LOGIT).exp_().masked_fill_(shifted.isneginf(), 0)
    return weights.div_(weights.sum(dim=-1, keepdim=True))


def anchored_policy(value: Tensor, log_anchor: Tensor, leash: Tensor, allowed: Tensor) -> Tensor:
    """The policy with the most expected value less `leash` times its KL divergence from the anchor.

    Args:
        value: (..., action) utilities.
        log_anchor: (..., action) finite. A tiny anchor forbids nothing: only `allowed` does.
        leash: (...) positive, in the units of `value`.
        allowed: (..., action) bool, with at least one True per row.
    """
    return softmax((log_anchor + value / leash.unsqueeze(-1)).masked_fill(~allowed, -torch.inf))


def mixed_policy(
    value: Tensor, log_anchor: Tensor, leashes: Tensor, belief: Tensor, allowed: Tensor
) -> Tensor:
    """DiL-piKL: each type's anchored policy, averaged by a belief. `leashes` and `belief` are (..., type)."""
    policies = anchored_policy(value.unsqueeze(-2), log_anchor.unsqueeze(-2), leashes, allowed.unsqueeze(-2))
    return (belief.unsqueeze(-1) * policies).sum(dim=-2)


@dataclass(frozen=True)
class Hedge:
    """piKL-Hedge, for utilities that change as rivals respond. On fixed ones it ends at `anchored_policy`."""

    log_anchor: Tensor
    leash: Tensor
    allowed: Tensor
    policy: Tensor
    mean_utility: Tensor
    mean_payoff: Tensor
    mean_square_payoff: Tensor
    steps: int = 0

    @classmethod
    def start(cls, log_anchor: Tensor, leash: Tensor, allowed: Tensor) -> Self:
        """Begin from the uniform policy. Axes are those of `anchored_policy`."""
        uniform = allowed.to(log_anchor.dtype) / allowed.sum(dim=-1, keepdim=True)
        zero = torch.zeros_like(leash)
        return cls(log_anchor, leash, allowed, uniform, torch.zeros_like(log_anchor), zero, zero)

    def update(self, utility: Tensor, learning_rate: float = 10.0) -> "Hedge":
        """Take in (..., action) utilities. Step t has weight t in every mean."""
        steps = self.steps + 1
        share = 2 / (steps + 1)
        payoff = (self.policy * utility).sum(dim=-1)
        mean_utility = self.mean_utility.lerp(utility, share)
        mean, mean_square = (
            self.mean_payoff.lerp(payoff, share),
            self.mean_square_payoff.lerp(payoff**2, share),
        )
        spread = (mean_square - mean**2).clamp(min=0).sqrt()
        temperature = self.leash + 3 * (spread + 1e-6) * share**0.5 / learning_rate
        softened_anchor = self.log_anchor * (self.leash / temperature).unsqueeze(-1)
        policy = anchored_policy(mean_utility, softened_anchor, temperature, self.allowed)
        return Hedge(
            self.log_anchor, self.leash, self.allowed, policy, mean_utility, mean, mean_square, steps
        )
