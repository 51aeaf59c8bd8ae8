"""Bidwright as a strategy for AuctionNet's environment."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import ArrayLike, NDArray
from torch import Tensor

from controller.guide.day_pacer import DayPacer
from controller.guide.model import Guide, shipped
from controller.guide.slots import ONE_SLOT, THREE_SLOTS, slots
from controller.guide.ticks import TICKS, Day, Sight

History = Sequence[ArrayLike]
_EXPOSURE_BY_SLOT = np.array([0, *THREE_SLOTS])
_WINS_TO_TELL_THE_RULES = 20
_LOWEST_PRICE = 0.3


def _one(value: float) -> Tensor:
    return torch.tensor([float(value)])


class AuctionNetBidder:
    """The environment sets `budget`, `remaining_budget`, `cpa` and `category`, and calls `reset` each day.

    The bidder remembers the traffic and values of the whole days that it has played.
    """

    def __init__(
        self,
        budget: float = 100,
        name: str = "Bidwright",
        cpa: float = 2,
        category: int = 0,
        guide: Guide | None = None,
    ) -> None:
        self.budget = self.remaining_budget = budget
        self.name, self.cpa, self.category, self._guide = name, cpa, category, guide or shipped()
        self._pacer: DayPacer | None = None
        self._tick, self._left, self._wins = TICKS, budget, np.zeros(len(_EXPOSURE_BY_SLOT))

    def reset(self) -> None:
        self.remaining_budget, self._tick = self.budget, TICKS

    def bidding(
        self,
        timeStepIndex: int,  # noqa: N803
        pValues: ArrayLike,  # noqa: N803
        pValueSigmas: ArrayLike,  # noqa: N803
        historyPValueInfo: History,  # noqa: N803
        historyBid: History,  # noqa: N803
        historyAuctionResult: History,  # noqa: N803
        historyImpressionResult: History,  # noqa: N803
        historyLeastWinningCost: History,  # noqa: N803
    ) -> NDArray[np.float64]:
        """One bid for each of this tick's opportunities."""
        if not 0 <= timeStepIndex < TICKS:
            raise ValueError(f"A day has ticks 0 to {TICKS - 1}, and no tick {timeStepIndex}.")
        values = torch.tensor(np.nan_to_num(np.asarray(pValues, np.float32)).clip(0, 1))
        if self._pacer is None or timeStepIndex <= self._tick:
            past = self._pacer.day.as_past() if self._pacer else None
            self._pacer, self._tick = (
                DayPacer(Day(_one(self.remaining_budget), _one(self.cpa), past), self._guide),
                -1,
            )
        else:
            last = (
                np.asarray(each[self._tick], np.float64)
                for each in (historyPValueInfo, historyAuctionResult, historyLeastWinningCost)
            )
            self._observe(self._pacer, *last)
        # Ticks at which it was not called brought nothing.
        for _ in range(self._tick + 1, timeStepIndex):
            self._pacer.skip()
        self._tick, self._left = timeStepIndex, self.remaining_budget
        mean = values.sum() / max(len(values), 1)
        spread = (values - mean).square().mean().sqrt().nan_to_num() / (mean + 1e-12)
        action = self._pacer.propose(Sight(_one(len(values)), mean.view(1), spread.view(1)))
        bids: NDArray[np.float64] = self._pacer.bids(action, values.unsqueeze(0))[0].double().numpy()
        return bids * (self.remaining_budget > 0)

    def _observe(
        self,
        pacer: DayPacer,
        values: NDArray[np.float64],
        results: NDArray[np.float64],
        prices: NDArray[np.float64],
    ) -> None:
        """Conversions are too few to steer by, so it counts the values of what it won."""
        values, slot = (
            np.nan_to_num(values.reshape(-1, 2)[:, 0]),
            results.reshape(-1, 3)[:, 1].astype(np.int64),
        )
        # With under four bidders left the cost reported is the reserve, whatever those few bid.
        price = _one(max(prices.mean(), _LOWEST_PRICE * self.cpa * values.mean())) if len(prices) else None
        pacer.observe(price, _one(self._left - self.remaining_budget), _one(values @ _EXPOSURE_BY_SLOT[slot]))
        # The offline replay has no slots: it reports every win as the first.
        self._wins += np.bincount(slot, minlength=len(self._wins))
        offline = self._wins[1] >= _WINS_TO_TELL_THE_RULES and not self._wins[2:].any()
        pacer.day.slots = slots(ONE_SLOT if offline else THREE_SLOTS, torch.device("cpu"))
