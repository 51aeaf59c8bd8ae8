"""Trajectories from the steps that runs recorded, in the simulator or on a real account."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import torch

from bid_training.episodes import Episodes, rewards_in_hindsight, through
from controller.evidence import TINY
from controller.guide.course import Limits, results_at
from controller.guide.networks import CONTEXT
from controller.guide.pools import Step, place_of


def episodes_of(steps: Iterable[Step]) -> Iterator[Episodes]:
    """One for each goal and period with two runs or more: only the next run shows what a step brought."""
    periods: dict[str, dict[float, Step]] = {}
    for step in steps:
        periods.setdefault(step.period.key, {})[step.period.gone] = step
    for by_moment in periods.values():
        ordered = [by_moment[gone] for gone in sorted(by_moment)]
        for first in range(0, len(ordered) - 1, CONTEXT):
            yield _episode(ordered[first : first + CONTEXT + 1])


def _episode(steps: Sequence[Step]) -> Episodes:
    first, last, taken = steps[0].period, steps[-1].period, steps[:-1]
    moves = [
        [getattr(later.period, name) - getattr(step.period, name) for name in ("gone", "spent", "allowed")]
        for step, later in pairwise(steps)
    ]
    days, spend, allowed = torch.tensor(moves).clamp(min=0).T
    believed = torch.tensor([step.curves for step in taken]) * days.view(-1, 1, 1)
    places = torch.tensor([place_of(step.action) for step in taken])
    # No report gives the value that a budget pursues, so it is taken to have gone with the spend.
    forecast = results_at(believed, places)
    per_spend = forecast[:, 1] / (forecast[:, 0] + TINY)
    value, done = (
        (allowed, first.allowed)
        if last.budget is None
        else (spend * per_spend, first.spent * float(per_spend[0]))
    )
    curves = through(believed, places, torch.stack([spend, value], dim=-1))
    budget = torch.inf if last.budget is None else last.budget * last.gone / (last.gone + last.left)
    results, instead = (results_at(curves, each) for each in (places, torch.full_like(places, place_of(0))))
    limits = Limits(torch.tensor([budget]), torch.tensor([last.budget is None]))
    rewards = rewards_in_hindsight(
        limits, torch.tensor([[first.spent, done]]), results[None], instead[None], curves[None]
    )
    states, actions = (
        torch.tensor([[getattr(step, name) for step in taken]]) for name in ("state", "action")
    )
    return Episodes(states, actions, rewards, torch.ones_like(actions, dtype=torch.bool))
