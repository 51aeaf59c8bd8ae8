"""The goals active on a day, set against an account: which objective governs each target."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from functools import cached_property, partial

import numpy as np
import polars as pl

from ad_account.account import Account
from ad_account.columns import Integers, Mask, digest, union
from ad_account.history import History, build_history
from ad_account.total_sales import TotalSales, total_sales
from intents.goals import (
    Budget,
    Cpa,
    Efficiency,
    Goal,
    GoalsInForce,
    Grow,
    Liquidate,
    Objective,
    Profit,
    Scope,
    Tacos,
)
from intents.reach import Reach, products_in, reach_all
from intents.switches import planned_switches

WARN_AFTER_DAYS, STALE_AFTER_DAYS = 3, 14


@dataclass(frozen=True)
class Plan:
    """`switches` (`entity`, `id`, `state`) are the changes of state taken as made."""

    account: Account
    history: History
    today: date
    brand_terms: tuple[str, ...]
    goals: tuple[Reach, ...]
    inactive: tuple[Reach, ...]
    switches: pl.DataFrame

    def of[G: Goal](self, kind: type[G]) -> Iterator[tuple[G, Reach]]:
        return ((reach.goal, reach) for reach in self.goals if isinstance(reach.goal, kind))

    @cached_property
    def running_before(self) -> Mask:
        return self.account.running(self.today)

    @cached_property
    def running(self) -> Mask:
        return self.account.running(self.today, self.switches)

    @property
    def data_age(self) -> int:
        return (self.today - self.account.data_end).days

    @cached_property
    def goals_digest(self) -> str:
        """The same for two plans whose active goals ask for the same things in the same order."""
        stated = [reach.goal.model_dump(mode="json", exclude={"said"}) for reach in self.goals]
        # A field that came after 0.2 counts only where it is set, so that older runs keep their digests.
        stated = [
            {name: value for name, value in goal.items() if value or name != "max_cpc"} for goal in stated
        ]
        return digest(json.dumps([stated, sorted(self.brand_terms)], sort_keys=True))

    @cached_property
    def objective(self) -> Integers:
        """For each target, the number of the goal that it follows, or 0.

        The objective with the fewest targets governs, then the newest. Over the same targets,
        `profit` or `liquidate` leads and a ceiling only limits it.
        """
        objectives = [reach for reach in self.goals if isinstance(reach.goal, Objective)]
        leaders = [reach for reach in objectives if isinstance(reach.goal, Profit | Liquidate)]

        def precedence(reach: Reach) -> tuple[int, bool, date, int]:
            led = isinstance(reach.goal, Efficiency | Tacos | Cpa) and any(
                np.array_equal(reach.targets, leader.targets) for leader in leaders
            )
            return -int(reach.targets.sum()), not led, reach.set_on, reach.number

        governing = np.zeros(len(self.account), np.int64)
        for reach in sorted(objectives, key=precedence):
            governing[reach.targets] = reach.number
        return governing

    @cached_property
    def under_a_pooled_limit(self) -> Mask:
        limited = [reach.targets for reach in self.goals if limits_a_total(reach.goal)]
        return union(len(self.account), limited)

    def total_sales(self, reach: Reach) -> TotalSales | None:
        """All that a goal's products sell, if a Business Report tells."""
        scope = reach.goal.scope
        products = None if scope.same_as(Scope()) else partial(products_in, scope)
        return total_sales(self.account, self.history, reach.targets, products)

    def margin_needed(self, reach: Reach) -> tuple[str, Mask] | None:
        """The catalog margin that a goal rests on, and the targets for which it does."""
        match reach.goal:
            case Profit():
                return "margin", reach.targets
            case Liquidate(max_acos=None):
                return "sunk_cost_margin", reach.targets
            case Grow(max_acos=None):
                return "margin", reach.targets & ~self.under_a_pooled_limit
        return None

    def lacks_margin(self, reach: Reach) -> Mask:
        needed = self.margin_needed(reach)
        if needed is None:
            return np.zeros(len(self.account), np.bool_)
        return needed[1] & np.isnan(self.account.floats(needed[0]))

    def pursuing(self, reach: Reach) -> Mask:
        """The targets that follow this objective and can: their margin is known, their stock not all sold."""
        following: Mask = (self.objective == reach.number) & ~self.lacks_margin(reach)
        return (
            following & ~self.account.where(pl.col("out_of_stock"))
            if isinstance(reach.goal, Liquidate)
            else following
        )


def limits_a_total(goal: Goal) -> bool:
    """Whether a goal states a ceiling or a budget of its own."""
    if isinstance(goal, Grow | Liquidate):
        return goal.max_acos is not None
    return isinstance(goal, Efficiency | Tacos | Cpa | Budget) or (
        isinstance(goal, Profit) and goal.min_margin is not None
    )


def period_start(budget: Budget, set_on: date, today: date) -> date:
    """The first day whose spend counts against a budget."""
    start = budget.window and budget.window.start
    return {
        "day": max(set_on, start or set_on),
        "week": today - timedelta(today.weekday()),
        "month": today.replace(day=1),
        "total": start or set_on,
    }[budget.period]


def _active(reaches: Sequence[Reach], today: date) -> list[Reach]:
    """Goals whose window holds today. Each replaces a standing goal of its kind and scope."""
    current = [reach for reach in reaches if reach.goal.active_on(today)]
    temporary = [reach.goal for reach in current if reach.goal.window]
    return [
        reach
        for reach in current
        if reach.goal.window
        or not any(
            goal.kind == reach.goal.kind and goal.scope.same_as(reach.goal.scope) for goal in temporary
        )
    ]


def make_plan(account: Account, goals: GoalsInForce, today: date) -> Plan:
    reaches = reach_all(goals, account)
    active = _active(reaches, today)
    cuts = [day for reach in active for day in (reach.since, reach.set_on)]
    cuts += [
        period_start(reach.goal, reach.set_on, today) for reach in active if isinstance(reach.goal, Budget)
    ]
    return Plan(
        account=account,
        history=build_history(account, cuts),
        today=today,
        brand_terms=goals.stated.brand_terms,
        goals=tuple(active),
        inactive=tuple(reach for reach in reaches if reach not in active),
        switches=planned_switches(account, active),
    )
