"""What is left of a goal's period, as curves over one number: how keenly to bid.

A *level* is minus the log of the price on spend, so a higher one bids more. *Results* have an axis of two:
spend, and value in the same money. Under a ceiling, value is what the ceiling allows to be spent.
"""

from dataclasses import dataclass

import torch
from torch import Tensor

from controller.evidence import TINY

# The powers by which passing the budget and the ceiling divide a score. Where single auctions are bid for,
# spend answers so steeply that only a high power keeps an overshoot from paying.
_PENALTIES, _PENALTIES_IF_STOPPED = (2, 4), (1, 9)


@dataclass(frozen=True)
class Limits:
    """`budget` is (goal,), infinite where there is none, and `has_ceiling` is (goal,) bool.

    Where the market `stops` at the budget, spend beyond it is never made, and its value never had.
    """

    budget: Tensor
    has_ceiling: Tensor
    stops: bool = False

    def use(self, spend: Tensor, value: Tensor) -> tuple[Tensor, Tensor]:
        """The share that (goal, ...) totals use of the budget and of the ceiling, 0 where there is none."""
        budget, has_ceiling = self._like(spend)
        return spend / budget, has_ceiling * spend / (value.clamp(min=0) + TINY)

    def overshoot(self, spend: Tensor, value: Tensor) -> Tensor:
        of_budget, of_ceiling = self.use(spend, value)
        return ((of_ceiling if self.stops else of_ceiling.maximum(of_budget)) - 1).clamp(min=0)

    def score(self, spend: Tensor, value: Tensor) -> Tensor:
        of_budget, of_ceiling = (use.clamp(1, 100) for use in self.use(spend, value))
        for_budget, for_ceiling = _PENALTIES_IF_STOPPED if self.stops else _PENALTIES
        return value / of_budget**for_budget / of_ceiling**for_ceiling

    def keenest(self, totals: Tensor) -> Tensor:
        """For (goal, ..., 2, level) totals, the highest place that keeps both limits, or -1 if none does."""
        spend, value = totals.unbind(-2)
        budget, has_ceiling = self._like(spend)
        excess, last = (
            (spend - budget).maximum((spend - value).where(has_ceiling, -torch.inf)),
            spend.shape[-1] - 1,
        )
        below = ((excess <= 0) * torch.arange(1, last + 2, device=spend.device)).amax(
            dim=-1, keepdim=True
        ) - 1
        under, over = (excess.gather(-1, (below + side).clamp(0, last)) for side in (0, 1))
        return (below + torch.where((below >= 0) & (below < last), under / (under - over), 0)).squeeze(-1)

    def best(self, totals: Tensor) -> Tensor:
        """The place to bid at. This is the blueprint's solve for its prices, in one dimension."""
        lawful = self.keenest(totals)
        return lawful.where(lawful >= 0, self.score(*totals.unbind(-2)).argmax(dim=-1))

    def _like(self, spend: Tensor) -> tuple[Tensor, Tensor]:
        shape = (-1, *[1] * (spend.dim() - 1))
        return self.budget.view(shape), self.has_ceiling.view(shape)


def read(curves: Tensor, place: Tensor) -> Tensor:
    """Interpolate (..., point) curves at (..., any) places, whose leading axes broadcast to theirs."""
    place = place.clamp(0, curves.shape[-1] - 1.001).expand(*curves.shape[:-1], -1)
    below = place.long()
    return curves.gather(-1, below).lerp(curves.gather(-1, below + 1), place - below)


def results_at(curves: Tensor, place: Tensor) -> Tensor:
    """(..., 2) results from (..., 2, level) curves, at (...) places."""
    return read(curves, place[..., None, None]).squeeze(-1)


@dataclass(frozen=True)
class Course:
    """Attributes:
    stride: from one level to the next. A *place* counts strides from the lowest.
    place: (goal,) the blueprint's.
    done: (goal, 2) results of the period so far.
    step, rest: (goal, continuation, 2, level) results of the coming step, and of all later ones.
    elapsed, step_share: (goal,) the shares of the period's time that are gone, and in the coming step.
    unseen: (goal,) the share of the spend to come whose market is yet to show itself.
    price_trend: (goal,) the log of the latest prices over the period's.
    """

    limits: Limits
    stride: float
    place: Tensor
    done: Tensor
    step: Tensor
    rest: Tensor
    elapsed: Tensor
    step_share: Tensor
    unseen: Tensor
    price_trend: Tensor

    def place_of(self, action: Tensor) -> Tensor:
        """An action is the log of a factor on the blueprint's price."""
        return self.place - action / self.stride

    def expected(self, action: Tensor) -> Tensor:
        """(goal, 2) results of the coming step if rivals hold."""
        return results_at(self.step[:, 0], self.place_of(action))

    def endings(self, action: Tensor) -> tuple[Tensor, Tensor]:
        """(goal, continuation) the period's spend and value after this, with later steps solved again."""
        stepped = self.done.unsqueeze(1) + results_at(self.step, self.place_of(action).unsqueeze(-1))
        totals = stepped.unsqueeze(-1) + self.rest
        spend, value = results_at(totals, self.limits.best(totals)).unbind(-1)
        return spend, value
