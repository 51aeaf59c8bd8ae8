"""Examples for the search's leaf model, and fitting it to them."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from controller.beliefs import Beliefs
from controller.blueprint import Problem
from controller.continuations import position_value
from controller.evidence import TINY
from controller.leaf import Leaf, leaf_features
from controller.tiers import tiers_by_stakes

_STEPS, _BATCH, _LARGEST_ERROR = 800, 512, 3.0


@dataclass(frozen=True)
class Leaves:
    """(example, feature) positions, and by how many stakes each one's value differed a week on."""

    features: Tensor
    errors: Tensor

    @staticmethod
    def joined(parts: Sequence["Leaves"]) -> "Leaves":
        return Leaves(
            torch.cat([part.features for part in parts]), torch.cat([part.errors for part in parts])
        )

    def loss(self, leaf: Leaf, rows: Tensor | slice = slice(None)) -> Tensor:
        return torch.nn.functional.mse_loss(leaf(self.features[rows]), self.errors[rows])


@dataclass(frozen=True)
class Position:
    """A run's beliefs, problem and prices, and the (target,) bids that it wrote."""

    beliefs: Beliefs
    problem: Problem
    prices: Sequence[float]
    bids: Tensor

    def leaves(self, later: Beliefs) -> Leaves:
        """The head and middle, valued at this run's prices: as it believed, and as the next run did."""
        problem, prices = self.problem, self.bids.new_tensor(self.prices)
        spend = self.beliefs.at(self.beliefs.current_bid.unsqueeze(-1))[1].squeeze(-1)
        tiers = tiers_by_stakes(spend, problem.has_objective & problem.running)
        rows = torch.cat([tiers.head, tiers.middle])
        before, after, bids = self.beliefs.rows(rows), later.rows(rows), self.bids[rows, None]
        per_click, per_spend = (
            (problem.worth + prices @ problem.pools.allowance)[rows],
            (1 + prices @ problem.pools.member)[rows],
        )
        was, now = (each.conversion.rate * each.conversion.order_value for each in (before, after))
        expected = position_value(before, bids, per_click, per_spend)[..., 0]
        reached = position_value(after, bids, per_click * now / (was + TINY), per_spend)[..., 0]
        features, stake = leaf_features(before, bids, expected, per_spend)
        return Leaves(
            features[:, 0].cpu(),
            ((reached - expected) / stake)[:, 0].clamp(-_LARGEST_ERROR, _LARGEST_ERROR).cpu(),
        )


def fit_leaf(leaf: Leaf, leaves: Leaves, seed: int) -> None:
    generator, optimiser = (
        torch.Generator().manual_seed(seed),
        torch.optim.AdamW(leaf.parameters(), 3e-3, weight_decay=0.1),
    )
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, _STEPS)
    for _ in range(_STEPS):
        optimiser.zero_grad()
        torch.autograd.backward(
            leaves.loss(leaf, torch.randint(len(leaves.errors), (_BATCH,), generator=generator))
        )
        optimiser.step()
        schedule.step()
