"""Trajectories as the learner takes them, with rewards worked out in hindsight."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Self

import torch
from torch import Tensor
from torch.nn.functional import pad

from controller.evidence import TINY
from controller.guide.course import Limits, results_at

# A step that cost 1% of the period's best score for each of the period's steps earns -0.3.
_REWARD_SCALE = 30.0
_FEWEST_TO_HOLD_OUT_WHOLE = 20


@dataclass(frozen=True)
class Episodes:
    """`states` is (episode, step, feature) and the others (episode, step). `taken` is False after the end."""

    states: Tensor
    actions: Tensor
    rewards: Tensor
    taken: Tensor

    def __len__(self) -> int:
        return len(self.states)

    def rows(self, episodes: Tensor | slice) -> "Episodes":
        return Episodes(*(value[episodes] for value in vars(self).values()))

    def to(self, device: torch.device | str) -> "Episodes":
        return Episodes(*(value.to(device) for value in vars(self).values()))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        def padded(name: str) -> Tensor:
            tensors = [getattr(part, name).transpose(1, -1) for part in parts]
            steps = max(each.shape[-1] for each in tensors)
            return torch.cat(
                [pad(each, (0, steps - each.shape[-1])).transpose(1, -1) for each in tensors]
            ).contiguous()

        return cls(*(padded(field.name) for field in fields(cls)))

    def split(self) -> tuple["Episodes", "Episodes"]:
        """For teaching, and held out: one episode in twenty, or where there are few, the end of each."""
        if len(self) >= _FEWEST_TO_HOLD_OUT_WHOLE:
            held_out = torch.arange(len(self)) % _FEWEST_TO_HOLD_OUT_WHOLE == 0
            return self.rows(~held_out), self.rows(held_out)
        early = self.taken.cumsum(dim=1) <= (0.75 * self.taken.sum(dim=1, keepdim=True)).clamp(min=1)
        return replace(self, taken=self.taken & early), replace(self, taken=self.taken & ~early)

    @property
    def to_go(self) -> Tensor:
        """The return from each step on, per step."""
        rewards, steps = (
            each.flip(1).cumsum(dim=1).flip(1) for each in (self.rewards * self.taken, self.taken)
        )
        return rewards / steps.clamp(min=1)


def through(curves: Tensor, place: Tensor, results: Tensor) -> Tensor:
    """(..., 2, level) believed curves, scaled to pass through the (..., 2) results that came at a place."""
    little = 1e-3 * curves.mean(dim=-1) + TINY
    return curves * ((results + little) / (results_at(curves, place) + little)).unsqueeze(-1)


def rewards_in_hindsight(
    limits: Limits, done: Tensor, results: Tensor, instead: Tensor, curves: Tensor
) -> Tensor:
    """(episode, step) each step's gain over the blueprint's, if the best level in hindsight followed both.

    The market's luck is on both sides, and cancels. In raw conversions it would drown what an action does.

    Args:
        done: (episode, 2) results before the first step.
        results, instead: (episode, step, 2) what each step brought, and what the blueprint's would have.
        curves: (episode, step, 2, level) what it would have brought at each level.
    """
    before = done.unsqueeze(1) + results.cumsum(dim=1) - results
    later = curves.sum(dim=1, keepdim=True) - curves.cumsum(dim=1)

    def best_after(step: Tensor) -> Tensor:
        totals = (before + step).unsqueeze(-1) + later.clamp(min=0)
        return limits.score(*results_at(totals, limits.best(totals)).unbind(-1))

    taken, blueprint = best_after(results), best_after(instead)
    # A period that could earn next to nothing must not outweigh the others.
    stakes = blueprint[:, :1].maximum(limits.budget.nan_to_num(posinf=0).unsqueeze(-1) / 2)
    return _REWARD_SCALE * results.shape[1] * ((taken - blueprint) / (stakes + TINY)).clamp(-0.2, 0.2)
