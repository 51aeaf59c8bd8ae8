"""Many advertiser-days at once, each replayed against the bids that its rivals really made.

Rivals do not answer in a replay, which is what makes the best multiplier in hindsight exact.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Self

import torch
from torch import Tensor

from ad_market.auctionnet.day import Day, Setting
from ad_market.auctionnet.rules import CPA_LIMITS, EXPOSURE, RESERVE, SLOTS, TICKS, TOLERANCE, rank, score

# Rivals are tabulated at bids from 0.01 to about 1.1.
_LOWEST, _STRIDE, _POINTS = math.log(0.01), 0.05, 95
# A tick's values are normal, so a few of them, each with a weight, stand for all.
_DEVIATIONS = torch.linspace(-2, 4.4, 33)
_WEIGHTS = 0.2 * (-(_DEVIATIONS**2) / 2).exp() / math.sqrt(2 * math.pi)
MULTIPLIERS = torch.logspace(math.log10(20), math.log10(500), 241)
_SAMPLE = 1000


@dataclass(frozen=True)
class Days:
    """Attributes:
    counts, value, value_spread, price: (day, tick) opportunities, their mean value and its relative
        spread, and their mean least winning cost.
    landscape: (day, tick, 2, bid) the mean cost and chance of exposure of one opportunity.
    budget, cpa_limit: (day,).
    """

    counts: Tensor
    value: Tensor
    value_spread: Tensor
    price: Tensor
    landscape: Tensor
    budget: Tensor
    cpa_limit: Tensor

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        return cls(*(torch.cat([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def values(self, tick: int) -> Tensor:
        """(day, opportunity) the values that stand for a tick's."""
        spread = self.value_spread[:, tick, None] * _DEVIATIONS.to(self.value)
        return (self.value[:, tick, None] * (1 + spread)).clamp(min=1e-12)

    def results(self, tick: int, bids: Tensor) -> Tensor:
        """(day, 2, ...) expected cost and conversions, at (day, ..., opportunity) bids on `values`."""
        place = (
            ((bids.log() - _LOWEST) / _STRIDE)
            .clamp(0, _POINTS - 1.001)
            .flatten(1)
            .unsqueeze(1)
            .expand(-1, 2, -1)
        )
        table, below = self.landscape[:, tick], place.long()
        each = table.gather(-1, below).lerp(table.gather(-1, below + 1), place.frac())
        weights = self.counts[:, tick, None] * _WEIGHTS.to(bids)
        worth = torch.stack([weights, weights * self.values(tick)], dim=1).unsqueeze(-1)
        return (each.view(len(bids), 2, -1, len(_WEIGHTS)) @ worth).view(len(bids), 2, *bids.shape[1:-1])

    def at_each_multiplier(self, tick: int) -> Tensor:
        """(day, 2, multiplier) results at `MULTIPLIERS`."""
        return self.results(tick, MULTIPLIERS.to(self.value).unsqueeze(-1) * self.values(tick).unsqueeze(1))

    def rows(self, days: Tensor | slice) -> "Days":
        return Days(*(value[days] for value in vars(self).values()))

    def to(self, device: torch.device | str) -> "Days":
        return Days(*(value.to(device) for value in vars(self).values()))


def tabulate(ticks: Iterable[tuple[Tensor, Tensor, float]], seats: Tensor, budgets: Tensor) -> Days:
    """Some seats' days, from each tick's (advertiser, opportunity) values and bids, and their weight."""
    columns = []
    for values, bids, weight in ticks:
        ranking, own = rank(bids), values[seats]
        passed = (ranking.seats[:SLOTS, None] == seats.unsqueeze(-1)).cummax(dim=0).values
        # (slot, seat, opportunity): the rival's bid that the seat must beat, and then pays.
        to_beat = torch.where(passed, ranking.bids[1:, None], ranking.bids[:SLOTS, None])
        sold = torch.tensor(EXPOSURE).view(-1, 1, 1) * (to_beat > RESERVE)
        point = (to_beat.log() - _LOWEST).div_(_STRIDE).ceil_().clamp_(1, _POINTS).long()
        tables = own.new_zeros(2, SLOTS, len(seats), _POINTS + 1)
        for table, held in zip(tables, (sold * to_beat, sold), strict=True):
            # Passing a rival gains its slot and gives up the one below.
            table.scatter_add_(-1, point, torch.cat([held[:-1] - held[1:], held[-1:]]))
        mean, ones = own.mean(dim=-1), torch.ones(len(seats))
        columns.append(
            (
                ones * weight * own.shape[-1],
                mean,
                own.std(dim=-1, correction=0) / (mean + 1e-12),
                ones * ranking.least_winning_cost.mean(),
                tables.sum(dim=1)[..., :-1].cumsum(dim=-1).transpose(0, 1) / own.shape[-1],
            )
        )
    counts, value, spread, price, landscape = (
        torch.stack(each, dim=1) for each in zip(*columns, strict=True)
    )
    return Days(counts, value, spread, price, landscape, budgets[seats], CPA_LIMITS[seats])


def simulated_days(seeds: Iterable[int], setting: Setting) -> Days:
    """Every seat's day, for each seed."""

    def one(seed: int) -> Days:
        day = Day(seed, setting, sample=_SAMPLE)
        ticks = ((tick.values, tick.bids, tick.weight) for tick in day.play())
        return tabulate(ticks, torch.arange(len(day.budgets)), day.budgets)

    return Days.joined([one(seed) for seed in seeds])


class Replay:
    """`totals` and `last` are (day, 2) cost and expected conversions: so far, and in the last tick."""

    def __init__(self, days: Days) -> None:
        self.days, self.tick = days, 0
        self.totals = self.last = days.budget.new_zeros(len(days.budget), 2)

    @property
    def left(self) -> Tensor:
        return (self.days.budget - self.totals[:, 0]).clamp(min=0)

    @property
    def values(self) -> Tensor:
        return self.days.values(self.tick)

    def step(self, bids: Tensor) -> None:
        wanted = self.days.results(self.tick, bids)
        self.last = wanted * (self.left / (wanted[:, 0] + 1e-9)).clamp(max=1).unsqueeze(-1)
        self.totals, self.tick = self.totals + self.last, self.tick + 1


# It may look at the ticks before `Replay.tick`, and returns a bid for each of `Replay.values`.
Bidder = Callable[[Replay], Tensor]


def play(days: Days, bidder: Bidder) -> Tensor:
    """(day, 2) cost and expected conversions."""
    replay = Replay(days)
    for _ in range(TICKS):
        replay.step(bidder(replay))
    return replay.totals


def ceiling(days: Days) -> Tensor:
    """(day,) the score of the best constant multiplier in hindsight."""
    cost = conversions = days.budget.new_zeros(())
    for tick in range(TICKS):
        wanted, brought = days.at_each_multiplier(tick).unbind(1)
        afforded = ((days.budget.unsqueeze(-1) - cost) / (wanted + 1e-9)).clamp(0, 1)
        cost, conversions = cost + afforded * wanted, conversions + afforded * brought
    return score(conversions, cost, days.cpa_limit.unsqueeze(-1)).amax(dim=-1)


def judge(days: Days, totals: Tensor) -> tuple[Tensor, Tensor]:
    """(day,) scores, and whether each day ended over its CPA limit."""
    cost, conversions = totals.unbind(-1)
    return score(conversions, cost, days.cpa_limit), cost > TOLERANCE * days.cpa_limit * conversions
