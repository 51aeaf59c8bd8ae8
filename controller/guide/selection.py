"""Choosing among blueprint, explorer and safeguard: the critics rank them, and the safe gate has a veto."""

from dataclasses import dataclass

import torch
from torch import Tensor

from controller.guide.course import Course
from controller.guide.networks import LARGEST_ACTION
from controller.parts import Pacing
from controller.safety import within_margin

CANDIDATES = ("blueprint", "explorer", "safeguard")
# A departure may lose this share of the period's value in its worst continuation,
_MARGIN = 0.01
# and may take no limit further than this beyond where the blueprint would.
_TOLERANCE = 0.002


@dataclass(frozen=True)
class Choice:
    """`chosen` is (goal,), and the others are (goal, candidate)."""

    chosen: Tensor
    actions: Tensor
    worthwhile: Tensor
    admitted: Tensor

    @property
    def action(self) -> Tensor:
        return self.actions.gather(-1, self.chosen.unsqueeze(-1)).squeeze(-1)


def admitted(course: Course, actions: Tensor) -> Tensor:
    """(goal, candidate) bool: the safe re-solve, over the rest of the period. The first is the blueprint."""
    endings = zip(*map(course.endings, actions.unbind(-1)), strict=True)
    spend, value = (torch.stack(each, dim=1) for each in endings)
    score, overshoot = course.limits.score(spend, value), course.limits.overshoot(spend, value)
    safe = within_margin(score - score[:, :1], _MARGIN * score[:, :1, 0].abs())
    return safe & within_margin(overshoot[:, :1] - overshoot, _TOLERANCE)


def select(
    course: Course, actions: Tensor, gains: Tensor, pacing: Pacing, *, gate: bool, generator: torch.Generator
) -> Choice:
    """`generator` is on the CPU, and only random selection draws from it."""
    actions = actions.nan_to_num().clamp(-LARGEST_ACTION, LARGEST_ACTION)
    allowed = admitted(course, actions) if gate else torch.ones_like(actions, dtype=torch.bool)
    if pacing == "guide":
        merit = gains.nan_to_num(-1)
    else:
        coins = torch.randint(1, len(CANDIDATES), (len(gains),), generator=generator, device="cpu").to(
            gains.device
        )
        wanted = coins if pacing == "random" else torch.full_like(coins, CANDIDATES.index(pacing))
        merit = torch.nn.functional.one_hot(wanted, len(CANDIDATES)) + gains.new_tensor([0.5, 0, 0])
    return Choice(merit.masked_fill(~allowed, -torch.inf).argmax(dim=-1), actions, gains > 0, allowed)
