"""Reading goals back, with their reach and their cost, before they take effect."""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING

import numpy as np

from ad_account.account import total
from ad_account.marketplaces import MICROS, to_micros
from bidwright.results import GoalReadBack, GoalsReport
from bidwright.workspace import Workspace
from intents.conflicts import cautions, refuse_impossible, remarks
from intents.goals import BidLimits, GoalsInForce
from intents.plan import Plan
from intents.pools import measure, pools_of, recent_daily_spend
from intents.reach import Reach
from intents.readback import read_back

if TYPE_CHECKING:
    from controller.front import Controller

# Asked whether to go on, when new goals come with cautions.
Confirm = Callable[[GoalsReport], bool]


def read_back_goals(
    space: Workspace,
    plan: Plan,
    goals: GoalsInForce,
    before: GoalsInForce,
    controller: Callable[[], "Controller"],
) -> GoalsReport:
    """Describe `goals`, which replace `before`. A goal that is new and impossible is refused."""
    reaches = sorted((*plan.goals, *plan.inactive), key=lambda reach: reach.number)
    new = [reach for reach in reaches if is_new(reach, goals, before)]
    refuse_impossible(plan, new)
    costs = _Costs(plan, controller)
    described = [
        GoalReadBack(
            number=reach.number,
            kind=reach.goal.kind,
            sentence=read_back(reach.goal, space.market),
            said=reach.goal.said,
            set_on=reach.set_on,
            new=reach in new,
            active=reach in plan.goals,
            targets=int(reach.targets.sum()),
            spend=recent_daily_spend(plan, reach.targets),
            remarks=list(remarks(plan, reach)),
            cautions=[*cautions(plan, reach), *costs.of(reach)] if reach in new else [],
        )
        for reach in reaches
    ]
    removed = [
        read_back(old, space.market)
        for old in before.stated.goals
        if not any(map(old.same_as, goals.stated.goals))
    ]
    return GoalsReport(**space.identity, **goals.stated.as_written(), read_back=described, removed=removed)


def is_new(reach: Reach, goals: GoalsInForce, before: GoalsInForce) -> bool:
    other_brand = goals.stated.brand_terms != before.stated.brand_terms and reach.goal.scope.mentions(
        "brand_terms"
    )
    return other_brand or not any(map(reach.goal.same_as, before.stated.goals))


class _Costs:
    """Says when a goal would cost over half of its scope's sales, and what would not."""

    def __init__(self, plan: Plan, controller: Callable[[], "Controller"]) -> None:
        self._plan, self._controller = plan, controller
        self._pools = cache(lambda: {pool.reach: pool for pool in pools_of(plan)})

    def of(self, reach: Reach) -> Iterator[str]:
        plan, goal, money = self._plan, reach.goal, self._plan.account.marketplace.money
        pool, max_bid = self._pools().get(reach), goal.max_bid if isinstance(goal, BidLimits) else None
        if not (pool or max_bid):
            return
        controller, bids = self._controller(), plan.account.bids
        today = controller.outlook(bids, plan.running)
        half = total(today.sales, reach.targets) / 2

        if max_bid:
            caps = np.unique(bids[reach.targets & (bids > to_micros(max_bid))])

            def keeps(cap: int) -> float:
                return total(controller.outlook(np.minimum(bids, cap), plan.running).sales, reach.targets)

            if (kept := keeps(to_micros(max_bid))) < half:
                enough = caps[bisect_left(caps, half, key=keeps)]
                yield f"{_cost(kept, half)} A max_bid of {money(enough / MICROS)} would keep half."
        elif pool and pool.excess(today) > 0:
            kept, enough_figure = 0.0, None
            for outlook in controller.frontier():
                sales = total(outlook.sales, reach.targets)
                kept = max(kept, sales) if pool.excess(outlook) <= 0 else kept
                if sales >= half:
                    enough_figure = measure(plan, reach, outlook)[1]
                    break
            if kept < half:
                name, now = measure(plan, reach, today)
                yield f"{_cost(kept, half)} Today's {name} is {now}" + (
                    f"; {enough_figure} would keep half." if enough_figure else "."
                )


def _cost(kept: float, half: float) -> str:
    return f"Meeting it would cost about {min(1 - kept / (2 * half), 0.99):.0%} of this scope's sales."
