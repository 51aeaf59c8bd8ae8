"""Regret matching, with the discounts of Brown and Sandholm (2019)."""

from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

_KEEP_POSITIVE, _KEEP_NEGATIVE, _LATER_WEIGHT = 1.5, 0.0, 2.0


def matched(regret: Tensor) -> Tensor:
    """A policy in proportion to positive (..., action) regret, or uniform where there is none."""
    positive = regret.clamp(min=0)
    total = positive.sum(dim=-1, keepdim=True)
    return torch.where(total > 0, positive / total, 1 / regret.shape[-1])


@dataclass(frozen=True)
class DiscountedRegret:
    """All tensors are (..., action). Only the `average` policy approaches an equilibrium."""

    regret: Tensor
    weighted_policies: Tensor
    steps: int = 0

    @classmethod
    def start(cls, like: Tensor) -> Self:
        return cls(torch.zeros_like(like), torch.zeros_like(like))

    @property
    def policy(self) -> Tensor:
        return matched(self.regret)

    @property
    def average(self) -> Tensor:
        return matched(self.weighted_policies)

    def update(self, utility: Tensor) -> "DiscountedRegret":
        steps, policy = self.steps + 1, self.policy
        regret = self.regret + utility - (policy * utility).sum(dim=-1, keepdim=True)
        positive, negative = (steps**power / (steps**power + 1) for power in (_KEEP_POSITIVE, _KEEP_NEGATIVE))
        discounted = regret * torch.where(regret > 0, positive, negative)
        return DiscountedRegret(discounted, self.weighted_policies + steps**_LATER_WEIGHT * policy, steps)
