"""Pacing an account's pooled goals: each one's course from the blueprint, and bids at the prices chosen."""

from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from controller.beliefs import Beliefs
from controller.blueprint import Blueprint, Problem
from controller.continuations import against, rivals_shift
from controller.evidence import TINY, pick
from controller.guide.course import Course, Limits, read, results_at
from controller.guide.model import Guide
from controller.guide.networks import CONTEXT, LARGEST_ACTION
from controller.guide.selection import CANDIDATES, select
from controller.guide.states import state_of
from controller.parts import Parts

STRIDE, _REACH = 0.2, 6
# A goal's curves come from this many of its targets, picked in proportion to their stakes.
_SAMPLE = 1024
_SMALLEST_ACTION = 0.02


@dataclass(frozen=True)
class Period:
    """Where a pooled goal stands. Time is in days of usual spend.

    Attributes:
        key: the same in every run that paces this goal in this period.
        budget: for the whole period, or None under a ceiling.
        allowed: under a ceiling, what the results so far would have allowed to be spent.
        win_back: the share by which the ceiling is tightened for now.
    """

    key: str
    gone: float
    step: float
    left: float
    spent: float
    budget: float | None
    allowed: float
    win_back: float


@dataclass(frozen=True)
class Step:
    """What the model saw and did for one goal in one run. `curves` is (2, level) results a day."""

    period: Period
    state: list[float]
    action: float
    curves: list[list[float]]

    def forecast(self, action: float) -> float:
        return float(results_at(torch.tensor(self.curves), torch.tensor(place_of(action)))[0])


@dataclass(frozen=True)
class Pace:
    """The lists are by candidate. Only a goal that `binds`, and is in reach, has a price to move."""

    step: Step
    chosen: str
    binds: bool
    actions: list[float]
    worthwhile: list[bool]
    admitted: list[bool]


def place_of(action: float) -> float:
    return _REACH - action / STRIDE


def paced(
    beliefs: Beliefs,
    problem: Problem,
    blueprint: Blueprint,
    periods: Sequence[Period],
    earlier: Sequence[Step],
    guide: Guide,
    parts: Parts,
    generator: torch.Generator,
) -> tuple[Blueprint, list[Pace]]:
    """The blueprint at the chosen prices, and each pool's pace. `earlier` steps come oldest first."""
    if not periods:
        return blueprint, []
    pools, device = problem.pools, blueprint.prices.device
    curves = torch.stack([_curves(beliefs, problem, blueprint, pool) for pool in range(len(periods))])
    limit = pools.limit.float()
    course, keenest = _course(curves, limit, periods)
    pasts = [_past(period, earlier) for period in periods]
    last = torch.tensor(
        [_last(period, past) for period, past in zip(periods, pasts, strict=True)], device=device
    )
    states = state_of(course, last)

    binds = (blueprint.prices > 0) & blueprint.reachable
    lowest = ((_REACH - keenest) * STRIDE).clamp(max=0)
    proposals = [
        guide.propose(
            torch.cat([state.new_tensor([step.state for step in past]), state.unsqueeze(0)]).unsqueeze(0),
            state.new_tensor([[0.0, *(step.action for step in past)]]),
            lowest=low,
        )
        for state, past, low in zip(states, pasts, lowest, strict=True)
    ]
    actions, gains = (torch.cat(each) for each in zip(*proposals, strict=True))
    actions, gains = (
        each.where(binds.unsqueeze(-1) & (actions.abs() >= _SMALLEST_ACTION), 0) for each in (actions, gains)
    )
    choice = select(course, actions, gains, parts.pacing, gate=parts.safe_gate, generator=generator)
    noise = parts.pacing_noise * torch.randn(len(periods), generator=generator, device="cpu").to(device)
    action = ((choice.action + noise).clamp(-LARGEST_ACTION, LARGEST_ACTION).maximum(lowest)) * binds

    if action.any():
        usage = curves[:, 0, 0] - curves[:, 0, 1] * course.limits.has_ceiling.unsqueeze(-1)
        aims = read(usage, course.place_of(action).unsqueeze(-1)).squeeze(-1).double()
        aims = aims.minimum(pools.limit - 1e-5 * pools.limit.abs())
        blueprint = blueprint.aimed(aims.where(action != 0, blueprint.aims.limit))
    per_day = course.step[:, 0] / torch.tensor([period.step for period in periods], device=device).view(
        -1, 1, 1
    )
    steps = map(Step, periods, states.tolist(), action.tolist(), per_day.tolist())
    chosen = [CANDIDATES[each] for each in (choice.chosen * (choice.action != 0)).tolist()]
    facts = (each.tolist() for each in (binds, choice.actions, choice.worthwhile, choice.admitted))
    return blueprint, list(map(Pace, steps, chosen, *facts))


def _curves(beliefs: Beliefs, problem: Problem, blueprint: Blueprint, pool: int) -> Tensor:
    """(continuation, 2, level) results a day, as this pool's price moves and the others' stay."""
    table, pools = blueprint.table, problem.pools
    stake = (table.stake * pools.member[pool] * problem.running).double()
    marks = (torch.arange(_SAMPLE, device=stake.device) + 0.5) * stake.sum() / _SAMPLE
    rows, picks = torch.unique(torch.searchsorted(stake.cumsum(0), marks), return_counts=True)
    weight = (picks / (stake[rows] + TINY)).float()
    per_click = torch.where(
        pools.allowance[pool].any(), pools.allowance[pool], problem.worth * pools.member[pool]
    )

    factors = (-STRIDE * torch.arange(-_REACH, _REACH + 1, device=stake.device)).exp()
    prices = blueprint.prices.repeat(len(factors), 1)
    prices[:, pool] *= factors
    scores = blueprint.regularised
    choice = torch.stack(
        [(scores.value[rows] - scores.charge(pools, each, rows)).argmax(dim=-1) for each in prices], dim=-1
    )
    some, bids = beliefs.rows(rows), table.grid[rows].gather(1, choice) * problem.tick
    clicks, spend = against(some, bids.unsqueeze(-1), rivals_shift(some, bids))
    curves = torch.einsum(
        "t,rtlc->crl", weight, torch.stack([spend, clicks * per_click[rows].view(-1, 1, 1)])
    )

    # The sample gives the curves their shape, and the blueprint's own totals their height.
    spend, clicks = (pick(each, blueprint.choice) for each in (table.menu.spend, table.menu.clicks))
    totals = torch.stack([spend @ pools.member[pool], clicks @ per_click])
    return curves * (totals / (curves[0, :, _REACH] + TINY)).unsqueeze(-1)


def _course(curves: Tensor, limit: Tensor, periods: Sequence[Period]) -> tuple[Course, Tensor]:
    """Also the highest place whose forecast the filters would pass. The curves are flat beyond it."""

    def column(name: str) -> Tensor:
        return curves.new_tensor(
            [torch.inf if (value := getattr(each, name)) is None else value for each in periods]
        )

    gone, step, left, spent, budget = map(column, ("gone", "step", "left", "spent", "budget"))
    has_ceiling, place = budget.isinf(), torch.full_like(gone, _REACH)
    keenest = Limits(limit.where(~has_ceiling, torch.inf), has_ceiling).keenest(curves[:, 0]).maximum(place)
    levels = torch.arange(curves.shape[-1], device=curves.device).minimum(keenest.view(-1, 1, 1, 1))
    curves = read(curves, levels)
    curves[:, :, 1] /= 1 - column("win_back").view(-1, 1, 1)
    now = results_at(curves[:, 0], place)
    done = torch.stack(
        [spent, column("allowed").where(has_ceiling, spent * now[:, 1] / (now[:, 0] + TINY))], dim=-1
    )
    first, rest = (curves * days.view(-1, 1, 1, 1) for days in (step, left - step))
    shares = gone / (gone + left), step / (gone + left), 1 - step / left
    return Course(Limits(budget, has_ceiling), STRIDE, place, done, first, rest, *shares, 0 * gone), keenest


def _past(period: Period, earlier: Sequence[Step]) -> list[Step]:
    """The last step taken at each earlier moment of the period."""
    by_moment = {
        step.period.gone: step
        for step in earlier
        if step.period.key == period.key and step.period.gone < period.gone
    }
    return [by_moment[gone] for gone in sorted(by_moment)][1 - CONTEXT :]


def _last(period: Period, past: Sequence[Step]) -> list[float]:
    if not past:
        return [0.0, 0.0, 0.0]
    step = past[-1]
    days = period.gone - step.period.gone
    return [period.spent - step.period.spent, days * step.forecast(step.action), days * step.forecast(0)]
