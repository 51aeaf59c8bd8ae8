"""Bidwright in replays of AuctionNet's market: to be scored, or to leave trajectories."""

from dataclasses import replace

import torch
from torch import Tensor

from ad_market.auctionnet.replay import Days, Replay
from ad_market.auctionnet.rules import LEAST_BUDGET, TICKS
from ad_market.dice import Dice
from bid_training.episodes import Episodes, rewards_in_hindsight, through
from controller.guide.course import results_at
from controller.guide.day_pacer import DayPacer
from controller.guide.model import Guide
from controller.guide.networks import LARGEST_ACTION
from controller.guide.ticks import Day, Sight
from controller.parts import Pacing

# Each trajectory strays from its pacer by one of these, in every tick. Those that do not are the strong ones.
_NOISES = torch.tensor([0.0, 0.04, 0.08, 0.12, 0.16])
_DAYS_AT_ONCE = 1024
# Half the usual margin, so that there are enough overshoots to learn from.
_PRACTICE_MARGIN = 0.035


def _sight(replay: Replay) -> Sight:
    days = replay.days
    return Sight(*(each[:, replay.tick] for each in (days.counts, days.value, days.value_spread)))


class GuidedBidder:
    def __init__(self, guide: Guide | None, pacing: Pacing = "guide", *, gate: bool = True) -> None:
        self._guide, self._pacing, self._gate = guide, pacing, gate

    def __call__(self, replay: Replay) -> Tensor:
        days = replay.days
        if replay.tick:
            self.pacer.observe(days.price[:, replay.tick - 1], *replay.last.unbind(-1))
        else:
            self.pacer: DayPacer = DayPacer(
                Day(days.budget, days.cpa_limit), self._guide, self._pacing, gate=self._gate
            )
        return self.pacer.bids(self.pacer.propose(_sight(replay)), replay.values)


class Diary:
    """A day's steps, noted one by one, as episodes."""

    def __init__(self) -> None:
        self._steps: list[tuple[Tensor, ...]] = []

    def note(self, pacer: DayPacer, results: Tensor, *, taken: Tensor, in_full: Tensor) -> None:
        """Results say nothing of the curves unless the tick was played `in_full`, with budget to spare."""
        believed, place = pacer.day.curves_in_hindsight(), pacer.course.place_of(pacer.action)
        curves = through(believed, place, results).where(in_full.view(-1, 1, 1), believed)
        self._steps.append(
            (
                pacer.state,
                pacer.action,
                taken,
                results_at(curves, place),
                results_at(curves, pacer.course.place),
                curves,
            )
        )

    def episodes(self, pacer: DayPacer) -> Episodes:
        states, actions, taken, results, instead, curves = (
            torch.stack(each, dim=1) for each in zip(*self._steps, strict=True)
        )
        rewards = rewards_in_hindsight(
            pacer.day.limits, torch.zeros_like(results[:, 0]), results, instead, curves
        )
        return Episodes(states, actions, rewards * taken, taken)


def practised(days: Days, guide: Guide | None, dice: Dice) -> Episodes:
    """One trajectory in each day, under limits drawn anew, by the blueprint or a model, with noise."""
    parts = (slice(first, first + _DAYS_AT_ONCE) for first in range(0, len(days.budget), _DAYS_AT_ONCE))
    return Episodes.joined([_practised(days.rows(rows), guide, dice) for rows in parts])


def _practised(days: Days, guide: Guide | None, dice: Dice) -> Episodes:
    size, device = len(days.budget), days.budget.device
    budget, cpa_limit = (
        limit * dice.factor(spread, size).to(device)
        for limit, spread in [(days.budget, 0.25), (days.cpa_limit, 0.1)]
    )
    replay = Replay(replace(days, budget=budget, cpa_limit=cpa_limit))
    pacer, noise = (
        DayPacer(Day(budget, cpa_limit, later_margin=_PRACTICE_MARGIN), guide),
        _NOISES[(len(_NOISES) * dice.uniform(size)).long()],
    )
    diary = Diary()
    for tick in range(TICKS):
        taken = replay.left >= LEAST_BUDGET
        action = (pacer.propose(_sight(replay)) + (noise * dice.normal(size)).to(device)).clamp(
            -LARGEST_ACTION, LARGEST_ACTION
        )
        replay.step(pacer.bids(action, replay.values))
        results = pacer.observe(days.price[:, tick], *replay.last.unbind(-1))
        diary.note(pacer, results, taken=taken, in_full=replay.left >= LEAST_BUDGET)
    return diary.episodes(pacer)
