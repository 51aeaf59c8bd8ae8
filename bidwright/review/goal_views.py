"""Goals as they have been, as they might be, and the trade-off that a ceiling chooses from."""

from decimal import Decimal
from math import ceil, floor

import numpy as np

from ad_account.forecast import Outlook
from bidwright.review.views import GoalHistory, GoalProposal, GoalRevision, Point, StatedGoal, TradeOff
from bidwright.workspace import Workspace
from intents.goals import NO_GOALS, Efficiency, GoalSet, GoalsInForce
from intents.plan import make_plan
from intents.readback import read_back
from planner.tools import Preview
from storage.accounts import DAYS_AHEAD
from storage.goals import goals_in_force, list_revisions, load_goals
lazy from controller.front import Controller

_REVISIONS, _MOST_CEILINGS = 30, 7
# The curve is cut off where spend is this many times today's, or its reciprocal, so that today stays in view.
_WIDEST_SPEND = 4


def goal_history(space: Workspace) -> GoalHistory:
    found = list_revisions(space.connection, space.stored, _REVISIONS + 1)
    sets = [load_goals(space.connection, revision) for revision, _ in found]
    now = sets[0] if sets else NO_GOALS
    revisions = [
        GoalRevision(
            revision=revision,
            made=made,
            added=_stated(space, new, but=old),
            removed=_stated(space, old, but=new),
            brand_terms=None
            if new.stated.brand_terms == old.stated.brand_terms
            else list(new.stated.brand_terms),
        )
        for (revision, made), new, old in zip(found[:_REVISIONS], sets, [*sets[1:], NO_GOALS], strict=False)
    ]
    return GoalHistory(
        **space.identity,
        **now.stated.as_written(),
        revision=now.revision or 0,
        in_force=_stated(space, now, but=NO_GOALS),
        revisions=revisions,
    )


def _stated(space: Workspace, goals: GoalsInForce, *, but: GoalsInForce) -> list[StatedGoal]:
    return [
        StatedGoal(
            number=number,
            kind=goal.kind,
            sentence=read_back(goal, space.market),
            said=goal.said,
            set_on=day,
            active=goal.active_on(space.today),
        )
        for number, (goal, day) in enumerate(zip(goals.stated.goals, goals.set_on, strict=True), start=1)
        if not any(map(goal.same_as, but.stated.goals))
    ]


def as_proposal(
    space: Workspace, in_force: GoalsInForce, proposed: GoalSet, preview: Preview
) -> GoalProposal:
    shown = {name: getattr(preview, name) for name in ("removed", "changed", "current", "forecast")}
    return GoalProposal.model_validate(
        {
            **space.identity,
            **proposed.as_written(),
            **shown,
            "replacing": in_force.revision or 0,
            "new_brand_terms": proposed.brand_terms != in_force.stated.brand_terms,
            "read_back": preview.goals,
        }
    )


def trade_off(space: Workspace, device: str) -> TradeOff:
    goals = goals_in_force(space.connection, space.stored)
    # A ceiling on the account would give every target an objective, and with it leave to rise.
    supposed = goals.replaced_by(goals.stated.adding(Efficiency(max_acos=Decimal(1))), space.today)
    account = space.account(goals)
    plan = make_plan(account, supposed, min(space.today, account.data_end + DAYS_AHEAD))
    controller = Controller(plan, device)

    def point(outlook: Outlook) -> Point:
        return Point(spend=float(outlook.spend.sum()), sales=float(outlook.sales.sum()))

    today = point(controller.outlook(account.bids, plan.running_before))
    curve = [
        each
        for each in dict.fromkeys(map(point, controller.frontier()))
        if each.sales and today.spend / _WIDEST_SPEND <= each.spend <= today.spend * _WIDEST_SPEND
    ]
    return TradeOff(**space.identity, today=today, curve=curve, ceilings=_ceilings(curve))


def _ceilings(curve: list[Point]) -> dict[int, Point]:
    if len(curve) < 2:
        return {}
    spend, sales = np.array([(each.spend, each.sales) for each in curve]).T
    # At the cheap end, bids that limits hold up can make ACOS fall as spend rises. No ceiling stops there.
    acos = np.minimum.accumulate((100 * spend / sales)[::-1])[::-1]
    step = next(
        (step for step in (1, 2, 5, 10, 25, 50) if (acos[-1] - acos[0]) / step <= _MOST_CEILINGS), 100
    )
    rounded = range(ceil(acos[0] / step) * step, floor(acos[-1]) + 1, step)[: _MOST_CEILINGS + 1]
    return {
        ceiling: Point(
            spend=float(np.interp(ceiling, acos, spend)), sales=float(np.interp(ceiling, acos, sales))
        )
        for ceiling in rounded
    }
