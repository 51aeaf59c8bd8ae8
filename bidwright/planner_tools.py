"""The planner's read-only tools, over the store and the controller."""

from collections.abc import Iterator
from datetime import date
from functools import cached_property

import polars as pl

from ad_account.account import total
from ad_account.columns import Mask
from ad_account.forecast import Outlook
from bidwright.auditing import causes_of, verdicts_of
from bidwright.follow_up.outcomes import news_for_run
from bidwright.goal_setting import read_back_goals
from bidwright.reasons import IS_CHANGED, blame, by_money
from bidwright.results import Cause, GoalStatus, Suggestion
from bidwright.review.goal_views import as_proposal
from bidwright.review.rows import with_edits
from bidwright.review.views import GoalProposal
from bidwright.suggestions.choosing import listed_suggestions
from bidwright.workspace import Workspace
from filters.gate import Gate
from intents.goals import Goal, GoalSet, GoalsInForce, Window
from intents.plan import Plan, make_plan
from intents.pools import Pool, measure
from planner.tools import Blocked, GoalPreview, PastRun, Preview
from storage import runs
from storage.runs import StoredRun
lazy from bidwright.deciding import decide
lazy from bidwright.goal_status import goal_statuses
lazy from controller.front import Controller

_STATUS = {"met": "", "approaching": "; later runs get closer", "unreachable": "; not met"}


class PlannerTools:
    def __init__(self, space: Workspace, in_force: GoalsInForce, device: str) -> None:
        self._space, self._in_force, self._device = space, in_force, device
        self._previews: dict[GoalSet, Preview] = {}

    @property
    def goals(self) -> GoalSet:
        return self._in_force.stated

    @cached_property
    def plan(self) -> Plan:
        account = self._space.account(self._in_force)
        self._space.require_data_before_today(account)
        return make_plan(account, self._in_force, self._space.today)

    def preview(self, goals: GoalSet) -> Preview:
        if goals not in self._previews:
            self._previews[goals] = self._preview(goals)
        return self._previews[goals]

    def proposal(self, goals: GoalSet) -> GoalProposal:
        return as_proposal(self._space, self._in_force, goals, self.preview(goals))

    def _preview(self, goals: GoalSet) -> Preview:
        space, proposed = self._space, self._in_force.replaced_by(goals, self._space.today)
        account = space.account(proposed)
        space.require_data_before_today(account)
        plan = make_plan(account, proposed, space.today)
        # A new goal that starts later is forecast as if it began today, or its effect would not show.
        early = [goal if goal in self.goals.goals else _from_today(goal, space.today) for goal in goals.goals]
        brought_forward = GoalsInForce(goals.model_copy(update={"goals": tuple(early)}), proposed.set_on)
        acting = plan if tuple(early) == goals.goals else make_plan(account, brought_forward, space.today)
        controller = Controller(acting, self._device)
        report = read_back_goals(space, plan, proposed, self._in_force, lambda: controller)
        decided = decide(Gate(acting), controller, None)
        statuses = {status.number: status for status in goal_statuses(decided)}
        out_of_reach = {
            pool.reach.number: pool
            for pool in decided.gate.pools
            if statuses[pool.reach.number].status == "unreachable"
        }
        previews = []
        for each, goal, tried in zip(report.read_back, goals.goals, early, strict=True):
            status, lead = statuses.get(each.number), "Next run" if tried is goal else "If it began today"
            nearest = (
                _nearest(acting, out_of_reach[each.number], controller) if each.number in out_of_reach else ()
            )
            previews.append(
                GoalPreview(
                    **each.model_dump(include={"number", "sentence", "new", "targets", "spend"}),
                    outlook=_outlook(lead, status) if status else None,
                    notes=[*each.remarks, *nearest, *each.cautions],
                )
            )
        return Preview(
            previews,
            report.removed,
            len(decided.changes),
            current=controller.forecast(account.bids, acting.running_before),
            forecast=controller.forecast(decided.bids, acting.running),
        )

    def runs(self, targets: Mask, since: date | None, most_moves: int) -> list[PastRun]:
        space = self._space
        found = runs.find_runs(
            space.connection, space.stored, kind="run", since=since, most=None if since else 1
        )
        return [self._past(run, targets, most_moves) for run in found]

    def _past(self, run: StoredRun, targets: Mask, most_moves: int) -> PastRun:
        space = self._space
        decisions = with_edits(
            space, run.id, self._among(runs.load_decisions(space.connection, run.id), targets)
        )
        moves = by_money(decisions, space.market, most_moves)
        return PastRun(run.id, run.pins.day, run.exported, len(decisions.filter(IS_CHANGED)), moves)

    def blocked(self, targets: Mask) -> tuple[int, list[Blocked]] | None:
        for run in runs.find_runs(self._space.connection, self._space.stored, most=1):
            verdicts = self._among(verdicts_of(self._space, [run.id]), targets)
            return run.id, [self._blocked(cause) for cause in causes_of(verdicts)]
        return None

    def suggestions(self, targets: Mask) -> tuple[int, list[Suggestion]] | None:
        campaigns = set(self.plan.account.targets["campaign_id"].filter(targets))
        for run in runs.find_runs(self._space.connection, self._space.stored, kind="run", most=1):
            listed = listed_suggestions(self._space, [run.id])
            return run.id, [each for each in listed if targets.all() or each.campaign_id in campaigns]
        return None

    def follow_up(self) -> list[str]:
        return list(news_for_run(self._space, self.plan.account))

    def _blocked(self, cause: Cause) -> Blocked:
        money = self._space.market.money
        examples = [
            f"{verdict.target or verdict.target_id}"
            + ("" if verdict.proposed is None else f", {money(verdict.proposed)} proposed")
            + f": {verdict.detail}."
            for verdict in cause.largest
        ]
        return Blocked(cause.outcome, cause.count, blame(cause), cause.spend, cause.sales, examples)

    def _among(self, rows: pl.DataFrame, targets: Mask) -> pl.DataFrame:
        ids = self.plan.account.targets["target_id"].filter(targets)
        return rows if targets.all() else rows.filter(pl.col("target_id").is_in(ids.implode()))


def _outlook(lead: str, status: GoalStatus) -> str:
    return f"{lead}: {status.detail}{_STATUS[status.status]}."


def _from_today(goal: Goal, today: date) -> Goal:
    if not (goal.window and goal.window.start and goal.window.start > today):
        return goal
    end = goal.window.end and goal.window.end - (goal.window.start - today)
    return goal.model_copy(update={"window": Window(start=today, end=end)})


def _nearest(plan: Plan, pool: Pool, controller: Controller) -> Iterator[str]:
    """The best that any bids could do for a ceiling or budget that none can meet."""
    if pool.overspent:
        yield "It cannot be met in this period, which has already spent more."
        return

    def strain(outlook: Outlook) -> float:
        spend = total(outlook.spend, pool.targets)
        allowed = spend - total(pool.usage(outlook), pool.targets)
        return spend if pool.is_budget else spend / allowed if allowed > 0 else float("inf")

    name, figure = measure(plan, pool.reach, min(controller.frontier(), key=strain))
    yield (
        f"It is out of reach under your other goals and Amazon's lowest bid. The nearest {name} is {figure}."
    )
