"""Beliefs about a day of single auctions, as AuctionNet's are, and the blueprint that follows from them.

The goals' prices come down to one level: the log of what a conversion is worth, over the CPA limit.
All is batched over advertisers.
"""

import math
from dataclasses import dataclass

import torch
from torch import Tensor

from controller.continuations import FOLLOWED, JUMP
from controller.evidence import TINY
from controller.guide.course import Course, Limits, read, results_at
from controller.guide.slots import STRIDE, THREE_SLOTS, slots, typical_values

TICKS = 48
LOWEST_LEVEL, LEVELS = -1.4, 61
# What the rules say of a day, until the advertiser has seen days of its own.
_USUAL_OPPORTUNITIES, _USUAL_VALUE, _BLOCK = 500_000, 0.0005, 8
# The least winning cost, in mean bids at the CPA limit, before any has been seen.
_FIRST_PRICE = 2.0
_PRICE_PERSISTENCE, _FIT_PERSISTENCE = 0.95, 0.9
# Later blocks may be too poor to win an overshoot back, so their value counts this much less.
_LATER_MARGIN = 0.07
# The share of its distance from the usual that the price keeps into later blocks.
_NEXT_BLOCK_PRICE = 0.3
_ODDS_OF_STEADY_VALUES = 0.02
_SHIFTS = torch.linspace(-0.45, 0.45, 13)


@dataclass(frozen=True)
class Sight:
    """(advertiser,) each: a tick's opportunities, their mean value, and its relative spread."""

    count: Tensor
    value: Tensor
    spread: Tensor


@dataclass(frozen=True)
class Past:
    """Earlier days: (advertiser, tick) mean opportunities, the mean value, and the last one's blocks."""

    days: int
    counts: Tensor
    value: Tensor
    blocks: Tensor


class Day:
    """Call `course` as each tick begins and `observe` as it ends. `done` is (advertiser, 2)."""

    def __init__(
        self, budget: Tensor, cpa_limit: Tensor, past: Past | None = None, later_margin: float = _LATER_MARGIN
    ) -> None:
        self._later_margin = later_margin
        self.limits = Limits(budget, torch.ones_like(budget, dtype=torch.bool), stops=True)
        self._cpa_limit, self._past, zero = cpa_limit, past, torch.zeros_like(budget)
        self.done, self._sights = budget.new_zeros(len(budget), 2), list[Sight]()
        self._log_price = self._usual_log_price = zero
        self._price_weight = zero + TINY
        # Evidence on how far the landscape is off: its weight, then weighted errors in level and cost.
        self._fit = torch.stack([zero + 0.05, zero, zero])
        self._places = torch.arange(LEVELS, device=budget.device)
        self.slots = slots(THREE_SLOTS, budget.device)

    def course(self, sight: Sight) -> Course:
        tick = len(self._sights)
        self._sights.append(sight)
        counts, values, spreads = (
            torch.stack(each, dim=-1)
            for each in zip(*(vars(seen).values() for seen in self._sights), strict=True)
        )
        # A tick with no opportunities shows no value.
        shown = (counts > 0) / (counts > 0).sum(dim=-1, keepdim=True).clamp(min=1)
        usual_value = self._usual_value((values * shown).sum(dim=-1), tick // _BLOCK + 1)
        if tick == 0:
            self._log_price = self._usual_log_price = (_FIRST_PRICE * self._cpa_limit * usual_value).log()
        to_come, in_block = self._counts_to_come(counts), _BLOCK - 1 - tick % _BLOCK
        # A block's values last to its end, and so does most of their pull on prices.
        now = self._log_price if tick % _BLOCK else self._log_price.lerp(self._usual_log_price, 0.6)
        soon = now.lerp(self._usual_log_price, 1 - _PRICE_PERSISTENCE ** (in_block / 2))
        later = self._usual_log_price.lerp(now, _NEXT_BLOCK_PRICE)
        spread, self._expected_log_price = (spreads * shown).sum(dim=-1), now
        step = self._curves(sight, now)
        rest = self._curves(Sight(to_come[:, :in_block].sum(dim=-1), sight.value, spread), soon)
        later_counts, steady = (
            to_come[:, in_block:].sum(dim=-1),
            _steadiness(values[:, ::_BLOCK], *([self._past.blocks] if self._past else [])),
        )
        rest += self._curves(Sight(later_counts * steady, sight.value, spread), later)
        unknown = self._curves(Sight(later_counts * (1 - steady), usual_value, spread), later, known=False)
        totals = (
            self.done.unsqueeze(-1)
            + step
            + rest
            + unknown * unknown.new_tensor([[1], [1 - self._later_margin]])
        )
        place, rest = self.limits.best(totals), rest + unknown
        unseen = results_at(unknown, place)[:, 0] / (results_at(step + rest, place)[:, 0] + TINY)
        step, rest = (self._continued(curves, place) for curves in (step, rest))
        elapsed, share = (torch.full_like(place, ticks / TICKS) for ticks in (tick, 1))
        return Course(
            self.limits,
            STRIDE,
            place,
            self.done,
            step,
            rest,
            elapsed,
            share,
            unseen,
            self._log_price - self._usual_log_price,
        )

    def bids(self, place: Tensor, values: Tensor) -> Tensor:
        """The blueprint's bids for the tick's (advertiser, opportunity) values, at an (advertiser,) place."""
        worth = self._cpa_limit * (LOWEST_LEVEL + STRIDE * place.clamp(0, LEVELS - 1)).exp()
        price = (self._expected_log_price - self._errors[0]).exp().unsqueeze(-1)
        return price * self.slots.bid(worth.unsqueeze(-1) * values / price)

    @property
    def typical_values(self) -> Tensor:
        """(advertiser, point) values that stand for the tick's."""
        return self._sights[-1].value.unsqueeze(-1) * typical_values(self._sights[-1].spread)

    def observe(self, bids: Tensor, price: Tensor | None, spend: Tensor, conversions: Tensor) -> Tensor:
        """Take in the bids on `typical_values`, the mean least winning cost, and expected conversions.

        Returns the tick's results.
        """
        sight, log_price = self._sights[-1], self._log_price if price is None else (price + TINY).log()
        self._price_weight = self._price_weight + sight.count
        self._usual_log_price = self._usual_log_price.lerp(log_price, sight.count / self._price_weight)
        self._log_price = log_price

        # How much cheaper than the landscape says must rivals have been, to give these conversions?
        shifts, seen = _SHIFTS.to(spend), conversions / (sight.count * sight.value + TINY)
        prices = (log_price.unsqueeze(-1) - shifts).exp()
        cost, due = self.slots.results(
            bids.unsqueeze(1) / prices.unsqueeze(-1), typical_values(sight.spread).unsqueeze(1)
        )
        gaps = ((seen.unsqueeze(-1) + 1e-6) / (due + 1e-6)).log()
        place = (
            (gaps[:, :-1] / (gaps[:, :-1] - gaps[:, 1:]).clamp(min=1e-6))
            .clamp(0, 1)
            .sum(dim=-1, keepdim=True)
        )
        shift, due_cost = read(
            torch.stack([shifts.expand_as(cost), (cost * prices + TINY).log()]), place
        ).squeeze(-1)
        dearness = (spend / (sight.count + TINY) + TINY).log() - due_cost
        # Few wins say little, and so do nearly all, or a tick cut short by the budget.
        wins = seen * sight.count
        telling = (wins > 0) & (seen < 0.7) & (self.done[:, 0] + spend < 0.999 * self.limits.budget)
        weight = wins / (wins + 50) * seen / (seen + 0.02)
        errors = torch.stack([torch.ones_like(shift), shift, dearness.clamp(-1, 1)])
        self._fit = _FIT_PERSISTENCE * self._fit + (weight * errors).where(telling, 0)
        results = torch.stack([spend, conversions * self._cpa_limit], dim=-1)
        self.done = self.done + results
        return results

    def curves_in_hindsight(self) -> Tensor:
        """(advertiser, 2, level) results of the tick just observed."""
        return self._curves(self._sights[-1], self._log_price)

    def _curves(self, sight: Sight, log_price: Tensor, *, known: bool = True) -> Tensor:
        """(advertiser, 2, level) results of some opportunities."""
        shift, dearness = self._errors
        worth, log_price = self._cpa_limit * sight.value, log_price - shift
        keenness = ((worth + TINY).log() - log_price + LOWEST_LEVEL).unsqueeze(-1) + STRIDE * self._places
        units = torch.stack([(log_price + dearness).exp(), worth], dim=-1) * sight.count.unsqueeze(-1)
        return self.slots.curves(sight.spread, keenness, known=known) * units.unsqueeze(-1)

    def as_past(self) -> Past | None:
        """What the next day may know. A day that ended early tells nothing of the whole."""
        if len(self._sights) < TICKS:
            return self._past
        counts = torch.stack([sight.count for sight in self._sights], dim=-1)
        values = torch.stack([sight.value for sight in self._sights], dim=-1)
        value, blocks = values.mean(dim=-1), values[:, ::_BLOCK]
        if (past := self._past) is None:
            return Past(1, counts, value, blocks)
        share = max(1 / (past.days + 1), 0.2)
        return Past(past.days + 1, past.counts.lerp(counts, share), past.value.lerp(value, share), blocks)

    @property
    def _errors(self) -> Tensor:
        return self._fit[1:] / (self._fit[0] + 0.02)

    def _usual_value(self, seen: Tensor, blocks: int) -> Tensor:
        """The rules' mean value, unless the blocks seen are too far from it for that."""
        seen = seen.where(seen > 0, _USUAL_VALUE)
        if self._past:
            seen, blocks = (
                self._past.value.lerp(seen, blocks / (blocks + 6 * self._past.days)),
                blocks + 6 * self._past.days,
            )
        return _toward(_USUAL_VALUE, seen, 0.6 / math.sqrt(blocks), odds=100)

    def _counts_to_come(self, counts: Tensor) -> Tensor:
        """(advertiser, later tick) opportunities. The newest tick's surprise fades over the next few."""
        tick = counts.shape[-1]
        usual = (
            self._past.counts + 1
            if self._past
            else torch.full_like(counts[:, :1], _USUAL_OPPORTUNITIES / TICKS).expand(-1, TICKS)
        )
        fading = (0.5 if self._past else 0.85) ** torch.arange(1, TICKS - tick + 1, device=counts.device)
        seen, due = counts.sum(dim=-1) + 1, usual[:, :tick].sum(dim=-1)
        ahead = usual[:, tick:] * (seen / due).unsqueeze(-1)
        ahead = ahead.lerp(usual[:, tick:] * ((counts[:, -1] + 1) / usual[:, tick - 1]).unsqueeze(-1), fading)
        # Days tend to have one total, whatever their curve.
        doubt = (0.25 if self._past else 1.0) * (1 - tick / TICKS) ** 1.5 + 0.01
        total = _toward(usual.sum(dim=-1), seen + ahead.sum(dim=-1), doubt, odds=10)
        return ahead * ((total - seen) / (ahead.sum(dim=-1) + TINY)).clamp(0.3, 5).unsqueeze(-1)

    def _continued(self, curves: Tensor, place: Tensor) -> Tensor:
        """(advertiser, continuation, 2, level). Against rivals x times as dear, b does what b / x did."""
        followed, jump = (curves.new_tensor(each).unsqueeze(-1) for each in (FOLLOWED, JUMP))
        shift = followed * (self._places - place.view(-1, 1, 1)) + jump / STRIDE
        moved = read(curves.unsqueeze(1).expand(-1, len(jump), -1, -1), (self._places - shift).unsqueeze(2))
        moved[:, :, 0] *= (STRIDE * shift).exp()
        return moved


def _steadiness(*days: Tensor) -> Tensor:
    """The chance that values are not drawn anew after all, from some days' (advertiser, block) values."""

    def support(blocks: Tensor) -> Tensor:
        logs, steady, jumping = (blocks + TINY).log(), 0.04, 0.55
        squares = (logs - logs.mean(dim=-1, keepdim=True)).square().sum(dim=-1)
        return (blocks.shape[-1] - 1) * math.log(jumping / steady) - squares * (steady**-2 - jumping**-2) / 2

    return (torch.stack(list(map(support, days))).sum(dim=0) + math.log(_ODDS_OF_STEADY_VALUES)).sigmoid()


def _toward(usual: Tensor | float, seen: Tensor, doubt: float, odds: float) -> Tensor:
    """`usual`, as far as an estimate that is uncertain by `doubt`, in logs, agrees with it."""
    gap = (usual / seen).log()
    return seen * (gap * (math.log(odds / doubt) - (gap / doubt) ** 2 / 2).sigmoid()).exp()
