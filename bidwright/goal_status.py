"""Whether each goal is met by the bids decided."""

from collections.abc import Iterator

import numpy as np

from ad_account.wording import count
from bidwright.deciding import Decided
from bidwright.notices import collisions
from bidwright.results import GoalStatus, Status
from intents import goals as kinds
from intents.pools import measure
from intents.reach import Reach
from intents.readback import read_back
from intents.stock import scarcity


def goal_statuses(decided: Decided) -> Iterator[GoalStatus]:
    gate, plan = decided.gate, decided.gate.plan
    pooled = {
        pool.reach: (pool, reachable)
        for pool, reachable in zip(gate.pools, decided.proposal.within_reach, strict=True)
    }
    overruled = {bound.reach for bound, _ in collisions(plan, gate.bounds)}
    for reach in plan.goals:
        status: Status = "unreachable" if reach in overruled else "met"
        detail = _detail(decided, reach)
        if reach in overruled:
            detail += "; a limit that comes first overrules it on some"
        if reach in pooled:
            pool, reachable = pooled[reach]
            if pool.overspent or pool.excess(decided.after) > 0:
                status = "approaching" if reachable and not pool.overspent else "unreachable"
            detail += f"; {pool.note}" if pool.note else ""
        elif np.array_equal(plan.lacks_margin(reach), reach.targets) and reach.targets.any():
            status = "unreachable"
        yield GoalStatus(
            number=reach.number,
            kind=reach.goal.kind,
            sentence=read_back(reach.goal, plan.account.marketplace),
            said=reach.goal.said,
            status=status,
            targets=int(reach.targets.sum()),
            detail=detail,
        )


def _detail(decided: Decided, reach: Reach) -> str:
    plan = decided.gate.plan
    if isinstance(reach.goal, kinds.Objective | kinds.Budget):
        (name, before), (_, after) = (
            measure(plan, reach, outlook) for outlook in (decided.before, decided.after)
        )
        return f"{name} {before} → {after}"
    if isinstance(reach.goal, kinds.StockGuard):
        return (
            "stock is low for "
            f"{count(int((scarcity(reach.goal, reach, plan.account).low & plan.running).sum()), 'target')}"
        )
    if isinstance(reach.goal, kinds.Pause):
        return f"{len(plan.switches.filter(goal=reach.number)):,} still to be paused by this upload"
    return (
        f"sets the bid of {len(decided.decisions.filter(cause_goal=reach.number)):,} of "
        f"{count(int(reach.targets.sum()), 'target')}"
    )
