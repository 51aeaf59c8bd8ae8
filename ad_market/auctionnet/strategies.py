"""A strategy with AuctionNet's own interface, seated in a whole day among rivals who answer it."""

from collections.abc import Iterator
from typing import Any, Protocol

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from ad_market.auctionnet.day import Day, Setting
from ad_market.auctionnet.replay import Days, tabulate
from ad_market.auctionnet.rules import CPA_LIMITS, LEAST_BUDGET, OPPORTUNITIES, PER_CATEGORY, SLOTS


class Strategy(Protocol):
    budget: float
    remaining_budget: float
    cpa: float
    category: int

    def reset(self) -> None: ...

    def bidding(self, *arguments: Any) -> NDArray[np.float64]: ...


def play_strategy(
    strategy: Strategy, seed: int, seat: int, setting: Setting = "usual", opportunities: int = OPPORTUNITIES
) -> tuple[Days, Tensor]:
    """The seat's day, for finding its ceiling, and its (1, 2) cost and expected conversions."""
    day, totals = Day(seed, setting, opportunities), torch.zeros(1, 2)
    strategy.budget, strategy.cpa = float(day.budgets[seat]), float(CPA_LIMITS[seat])
    strategy.category = seat // PER_CATEGORY
    strategy.reset()
    histories: list[list[NDArray[np.float64]]] = [[] for _ in range(5)]

    def own(values: Tensor) -> Tensor:
        return torch.stack([values[seat], values[seat] * day.traffic.doubt[seat]], dim=-1)

    def player(tick: int, values: Tensor, left: Tensor, bids: Tensor) -> None:
        strategy.remaining_budget = float(left[seat])
        if strategy.remaining_budget >= LEAST_BUDGET:
            bids[seat] = torch.tensor(
                strategy.bidding(tick, *own(values).double().numpy().T, *histories)
            ).clamp(min=0)
        else:
            bids[seat] = 0

    def ticks() -> Iterator[tuple[Tensor, Tensor, float]]:
        for tick in day.play(player):
            won = (tick.ranking.seats[:SLOTS] == seat) & (tick.ranking.prices > 0)
            by_slot = (
                torch.ones(1),
                torch.arange(1, SLOTS + 1).unsqueeze(-1),
                tick.ranking.prices,
                tick.shown,
                tick.converted,
            )
            results = torch.stack([(won * each).sum(dim=0) for each in by_slot], dim=-1)
            news = (
                own(tick.values),
                tick.bids[seat],
                results[:, :3],
                results[:, 3:],
                tick.ranking.least_winning_cost,
            )
            for history, each in zip(histories, news, strict=True):
                history.append(each.double().numpy())
            totals.add_(torch.stack([tick.cost[seat], tick.expected[seat]]))
            yield tick.values, tick.bids, tick.weight

    return tabulate(ticks(), torch.tensor([seat]), day.budgets), totals
