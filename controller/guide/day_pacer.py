"""Blueprint, GUIDE and gate through a day of single auctions, for many advertisers at once."""

import torch
from torch import Tensor

from controller.guide.model import Guide
from controller.guide.selection import select
from controller.guide.states import state_of
from controller.guide.ticks import Day, Sight
from controller.parts import Pacing


class DayPacer:
    """Call `propose`, `bids` and `observe` in each tick. Without a `guide` it proposes the blueprint."""

    def __init__(self, day: Day, guide: Guide | None, pacing: Pacing = "guide", *, gate: bool = True) -> None:
        self.day, self._guide, self._pacing, self._gate = day, guide, pacing, gate
        budget = day.limits.budget
        self._cache = guide.transformer.new_cache(budget) if guide else None
        self.action, self._last = torch.zeros_like(budget), budget.new_zeros(len(budget), 3)
        self._coins = torch.Generator().manual_seed(0)

    def propose(self, sight: Sight) -> Tensor:
        """(advertiser,) actions. Afterwards `course` and `state` are this tick's."""
        self.course = self.day.course(sight)
        self.state = state_of(self.course, self._last)
        if self._guide is None:
            return torch.zeros_like(self.action)
        actions, gains = self._guide.propose(self.state.unsqueeze(1), self.action.unsqueeze(1), self._cache)
        choice = select(self.course, actions, gains, self._pacing, gate=self._gate, generator=self._coins)
        return choice.action

    def bids(self, action: Tensor, values: Tensor) -> Tensor:
        """Take these actions: (advertiser, opportunity) bids on the tick's values."""
        self.action = action
        return self.day.bids(self.course.place_of(action), values)

    def skip(self) -> None:
        """Let a tick pass of which nothing is known."""
        nothing = torch.zeros_like(self.action)
        self.propose(Sight(nothing, nothing, nothing))
        self.observe(None, nothing, nothing)

    def observe(
        self, price: Tensor | None, spend: Tensor, conversions: Tensor, bids: Tensor | None = None
    ) -> Tensor:
        """As `Day.observe`. `bids` are for a tick in which someone else bid."""
        forecasts = (self.course.expected(action)[:, 0] for action in (self.action, 0 * self.action))
        self._last = torch.stack([spend, *forecasts], dim=-1)
        made = self.bids(self.action, self.day.typical_values) if bids is None else bids
        return self.day.observe(made, price, spend, conversions)
