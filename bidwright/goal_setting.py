"""Reading goals back, with their reach and their cost, before they take effect."""

from bisect import bisect_left
from collections.abc import Callable, Iterator

import numpy as np

from ad_account.account import total
from ad_account.columns import Floats
from ad_account.marketplaces import MICROS, to_micros
from bidwright.results import GoalReadBack, GoalsReport
from bidwright.workspace import Workspace
from intents.conflicts import cautions, refuse_impossible, remarks
from intents.goals import BidLimits, GoalsInForce
from intents.plan import Plan
from intents.pools import Pool, measure, pool_of, recent_daily_spend
from intents.reach import Reach
from intents.readback import read_back
lazy from controller.front import Controller

_EVEN_CUTS = (0.9, 0.8, 0.72, 0.65)
# Asked whether to go on, when new goals come with cautions.
Confirm = Callable[[GoalsReport], bool]


def read_back_goals(
    space: Workspace,
    plan: Plan,
    goals: GoalsInForce,
    before: GoalsInForce,
    controller: Callable[[], Controller],
) -> GoalsReport:
    """Describe `goals`, which replace `before`. A goal that is new and impossible is refused."""
    reaches = sorted((*plan.goals, *plan.inactive), key=lambda reach: reach.number)
    new = [reach for reach in reaches if _is_new(reach, goals, before)]
    refuse_impossible(plan, new)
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
            cautions=[*cautions(plan.account, reach), *_costs(plan, reach, controller)]
            if reach in new
            else [],
        )
        for reach in reaches
    ]
    removed = [
        read_back(old, space.market)
        for old in before.stated.goals
        if not any(map(old.same_as, goals.stated.goals))
    ]
    return GoalsReport(**space.identity, **goals.stated.as_written(), read_back=described, removed=removed)


def _is_new(reach: Reach, goals: GoalsInForce, before: GoalsInForce) -> bool:
    other_brand = goals.stated.brand_terms != before.stated.brand_terms and reach.goal.scope.mentions(
        "brand_terms"
    )
    return other_brand or not any(map(reach.goal.same_as, before.stated.goals))


def _costs(plan: Plan, reach: Reach, controller: Callable[[], Controller]) -> Iterator[str]:
    """Say when a goal would cost over half of its scope's sales, and what would not."""
    if isinstance(reach.goal, BidLimits):
        for name, uplift in [
            ("max_bid", np.ones(len(plan.account))),
            ("max_cpc", plan.account.floats("max_uplift")),
        ]:
            if cap := getattr(reach.goal, name):
                yield from _cost_of_cap(plan, reach, name, to_micros(cap), uplift, controller())
    elif pool := pool_of(plan, reach):
        yield from _cost_of_pool(plan, pool, controller())


def _cost_of_cap(
    plan: Plan, reach: Reach, name: str, stated: int, uplift: Floats, controller: Controller
) -> Iterator[str]:
    bids, market = plan.account.bids, plan.account.marketplace

    def sales_under(cap: int) -> float:
        return total(controller.outlook(np.minimum(bids, cap / uplift), plan.running).sales, reach.targets)

    dearest = int((bids * uplift).max())
    half, kept = sales_under(dearest) / 2, sales_under(stated)
    if kept < half:
        caps = range(0, dearest + market.tick, market.tick)
        enough = caps[bisect_left(caps, half, key=sales_under)]
        yield f"{_cost(kept, half)} A {name} of {market.money(enough / MICROS)} would keep half."


def _cost_of_pool(plan: Plan, pool: Pool, controller: Controller) -> Iterator[str]:
    today, reach = controller.outlook(plan.account.bids, plan.running), pool.reach
    if pool.excess(today) <= 0:
        return
    half, kept = total(today.sales, reach.targets) / 2, None
    # Most goals are met by some even cut of all bids, which is far quicker to try than the best cuts.
    for share in _EVEN_CUTS:
        cut = controller.outlook(share * plan.account.bids, plan.running)
        if pool.excess(cut) <= 0 and total(cut.sales, reach.targets) >= half:
            return
    for outlook in controller.frontier():
        sales = total(outlook.sales, reach.targets)
        if sales >= half:
            # With nothing kept so far, other limits hold sales above half whatever this goal asks.
            if kept is not None and pool.excess(outlook) > 0:
                (name, now), (_, enough) = measure(plan, reach, today), measure(plan, reach, outlook)
                yield f"{_cost(kept, half)} Today's {name} is {now}; {enough} would keep half."
            return
        kept = sales if pool.excess(outlook) <= 0 else kept or 0.0


def _cost(kept: float, half: float) -> str:
    return f"Meeting it would cost about {min(1 - kept / (2 * half), 0.99):.0%} of this scope's sales."
