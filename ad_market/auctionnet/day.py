"""One day, auction by auction, for all advertisers at once."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from ad_market.auctionnet.rivals import Rivals
from ad_market.auctionnet.rules import (
    ADVERTISERS,
    BUDGETS,
    CPA_LIMITS,
    EXPOSURE,
    LEAST_BUDGET,
    OPPORTUNITIES,
    SLOTS,
    TICKS,
    Ranking,
    rank,
)
from ad_market.auctionnet.traffic import draw_traffic, other_curve, shifted, usual_curve
from ad_market.dice import Dice

Setting = Literal["usual", "other", "shifting"]
# Given the tick, the (advertiser, opportunity) values and what each has left, it may change any bids.
Player = Callable[[int, Tensor, Tensor, Tensor], None]


@dataclass(frozen=True)
class Tick:
    """Attributes:
    weight: how many opportunities each simulated one stands for.
    values, bids: (advertiser, opportunity).
    shown, converted: (slot, opportunity) bool.
    cost, expected, conversions: (advertiser,). `expected` sums the values of what was shown.
    """

    weight: float
    values: Tensor
    bids: Tensor
    ranking: Ranking
    shown: Tensor
    converted: Tensor
    cost: Tensor
    expected: Tensor
    conversions: Tensor


class Day:
    """`setting` gives AuctionNet's curve of traffic, another curve, or one with a shift about midday.

    Budgets scale with `opportunities`. With `sample`, that many auctions stand for each tick's.
    """

    def __init__(
        self, seed: int, setting: Setting = "usual", opportunities: int = OPPORTUNITIES, sample: int = 0
    ) -> None:
        self._dice = dice = Dice(seed)
        traffic = draw_traffic(
            dice, other_curve(dice) if setting == "other" else usual_curve(), opportunities
        )
        self.traffic, self._sample = shifted(traffic, dice) if setting == "shifting" else traffic, sample
        self.budgets = BUDGETS * opportunities / OPPORTUNITIES
        self._rivals = Rivals(dice, self.budgets, CPA_LIMITS, shift=setting == "shifting")

    def play(self, player: Player | None = None) -> Iterator[Tick]:
        left = self.budgets
        for tick in range(TICKS):
            count = int(self.traffic.counts[tick])
            values = self.traffic.values(tick, self._sample or count, self._dice)
            bids = values * (self._rivals.multipliers(tick, left) * (left >= LEAST_BUDGET)).unsqueeze(-1)
            if player:
                player(tick, values, left, bids)
            result = self._clear(values, bids, left, count / values.shape[-1])
            left = left - result.cost
            yield result

    def _clear(self, values: Tensor, bids: Tensor, left: Tensor, weight: float) -> Tick:
        dice, size = self._dice, values.shape[-1]
        exposed, ranking = dice.uniform(size) < torch.tensor(EXPOSURE).unsqueeze(-1), rank(bids)

        def per_advertiser(amounts: Tensor) -> Tensor:
            return weight * ranking.seats[:SLOTS].flatten().bincount(amounts.flatten().float(), ADVERTISERS)

        while ((cost := per_advertiser(ranking.prices * exposed)) > left).any():
            # Whoever would overspend withdraws that share of its wins, and those auctions are run again.
            excess = ((cost - left) / cost.clamp(min=1e-9)).clamp(min=0)
            excess = excess + (excess > 0) / per_advertiser(ranking.prices > 0).div(weight).clamp(min=1)
            slot, auction = (dice.uniform(SLOTS, size) < excess[ranking.seats[:SLOTS]]).nonzero().T
            bids[ranking.seats[slot, auction], auction] = 0
            again = rank(bids[:, auction])
            ranking.bids[:, auction], ranking.seats[:, auction] = again.bids, again.seats

        winners, shown = ranking.seats[:SLOTS], exposed & (ranking.prices > 0)
        value = values.gather(0, winners) * shown
        converted = self._converted(value, winners)
        return Tick(
            weight,
            values,
            bids,
            ranking,
            shown,
            converted,
            cost,
            per_advertiser(value),
            per_advertiser(converted),
        )

    def _converted(self, value: Tensor, seats: Tensor) -> Tensor:
        """An error is at most 0.3 times 2 deviations, so it is drawn only where it could matter."""
        luck = self._dice.uniform(*value.shape)
        near = (luck < 1.6 * value).nonzero(as_tuple=True)
        seat, size = seats[near], len(near[0])
        low, high = torch.special.ndtr(self.traffic.error_range[:, seat])
        error = torch.special.ndtri(low.lerp(high, self._dice.uniform(size)))
        doubt = (self.traffic.doubt[seat] * (1 + self._dice.normal(size) / 2)).abs().clamp(max=0.3)
        converted = torch.zeros_like(value, dtype=torch.bool)
        return converted.index_put_(near, luck[near] < value[near] * (1 + doubt * error))
