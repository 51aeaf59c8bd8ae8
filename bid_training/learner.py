"""GUIDE's losses, and one step of its two-stage training."""

import math
from copy import deepcopy
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from bid_training.episodes import Episodes
from controller.guide.model import Guide
from controller.guide.networks import ACTION_UNIT, Critics

_TARGET_RATE, _WARM_UP_STEPS = 0.02, 100


@dataclass(frozen=True)
class Recipe:
    """`first_stage` is the share of steps in which the inverse dynamics module trains apart."""

    steps: int = 6000
    q_weight: float = 4.0
    discount: float = 0.5
    learning_rate: float = 2e-3
    first_stage: float = 0.1
    seed: int = 0


def _last(values: Tensor) -> Tensor:
    return pad(values[:, :-1], (1, 0))


class Learner:
    def __init__(self, guide: Guide, recipe: Recipe) -> None:
        self.guide, self.recipe = guide, recipe
        self.target_critics = deepcopy(guide.critics).requires_grad_(False)
        self._actor = [*guide.transformer.parameters(), *guide.inverse.parameters()]
        self._critics = list(guide.critics.parameters())
        self.optimiser = torch.optim.AdamW([*self._actor, *self._critics], weight_decay=0.02, fused=True)

    def losses(self, batch: Episodes, *, joint: bool = True) -> dict[str, Tensor]:
        """Means over the steps taken. Only `joint` lets the inverse loss reach the transformer."""
        guide, taken = self.guide, batch.taken
        states, actions = guide.standardised(batch.states), batch.actions / ACTION_UNIT
        explored, foreseen = guide.transformer(states, _last(actions), batch.to_go)
        goes_on, next_states = pad(taken[:, 1:], (0, 1)), states.roll(-1, dims=1)

        def mean(values: Tensor, where: Tensor = taken) -> Tensor:
            return (values * where).sum() / where.sum().clamp(min=1)

        terms = guide.critics(states)
        with torch.no_grad():
            ahead = Critics.worth(self.target_critics(states), explored).amin(dim=0).roll(-1, dims=1)
            # The last step counts too, with nothing after it.
            target = batch.rewards + self.recipe.discount * goes_on * ahead
        inferred = guide.inverse(
            states.expand(2, -1, -1, -1), torch.stack([next_states, foreseen if joint else foreseen.detach()])
        )
        return {
            "action": mean((explored - actions) ** 2),
            "state": mean(((foreseen - next_states) ** 2).mean(dim=-1), goes_on),
            "inverse": mean((inferred[0] - actions) ** 2, goes_on) + mean((inferred[1] - actions) ** 2),
            "critics": mean(((Critics.worth(terms, actions) - target) ** 2).mean(dim=0)),
            "q": -mean(Critics.worth(terms.detach(), explored).amin(dim=0)),
        }

    def step(self, batch: Episodes, number: int) -> None:
        recipe = self.recipe
        rate = min((number + 1) / _WARM_UP_STEPS, 1) * (1 + math.cos(math.pi * number / recipe.steps)) / 2
        self.optimiser.param_groups[0]["lr"] = recipe.learning_rate * rate
        losses = self.losses(batch, joint=number >= recipe.first_stage * recipe.steps)
        self.optimiser.zero_grad()
        torch.autograd.backward(torch.stack([recipe.q_weight * losses.pop("q"), *losses.values()]).sum())
        for parameters in (self._actor, self._critics):
            torch.nn.utils.clip_grad_norm_(parameters, 10.0, foreach=True)
        self.optimiser.step()
        with torch.no_grad():
            for target, live in zip(self.target_critics.parameters(), self._critics, strict=True):
                target.lerp_(live, _TARGET_RATE)

    def snapshot(self) -> dict[str, Tensor]:
        moments = self.optimiser.state_dict()["state"].items()
        return self._networks.state_dict() | {
            f"{index}/{name}": value for index, own in moments for name, value in own.items()
        }

    def restore(self, snapshot: dict[str, Tensor]) -> None:
        self._networks.load_state_dict({name: snapshot[name] for name in self._networks.state_dict()})
        moments: dict[int, dict[str, Tensor]] = {}
        for key, value in snapshot.items():
            index, _, name = key.partition("/")
            if name:
                moments.setdefault(int(index), {})[name] = value
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})

    @property
    def _networks(self) -> torch.nn.Module:
        return torch.nn.ModuleList([self.guide, self.target_critics])
