"""The audit by goal, from the causes that each run stored, and its verdicts a page at a time."""

from collections.abc import Sequence

from bidwright.results import Verdict
from bidwright.review.rows import listed_edits, paging, rows_on
from bidwright.review.views import AuditSummary, GoalCost, RunCause, VerdictPage
from bidwright.suggestions.choosing import listed_suggestions
from bidwright.workspace import Workspace
from storage import browsing
from storage.runs import StoredRun


def audit_summary(space: Workspace, found: Sequence[StoredRun]) -> AuditSummary:
    by_goal: dict[str | None, list[RunCause]] = {}
    for run in found:
        for cause in run.report["causes"]:
            by_goal.setdefault(cause["goal"], []).append(RunCause(**cause, run=run.id, today=run.pins.day))
    ours = {run.id for run in found if run.pins.kind == "run"}
    costs = [_cost(causes, ours) for causes in by_goal.values()]
    ids = [run.id for run in found]
    return AuditSummary(
        **space.identity,
        runs=ids,
        goals=sorted(costs, key=lambda cost: (cost.goal is None, -abs(cost.sales))),
        edits=listed_edits(space, ids),
        suggestions=listed_suggestions(space, ids),
    )


def _cost(causes: list[RunCause], ours: set[int]) -> GoalCost:
    """What someone else's sheet would have done is no cost of the goal, unless a check is all there is."""
    priced = [cause for cause in causes if cause.outcome != "corrected" and (cause.run in ours or not ours)]
    bound = max(len({cause.run for cause in priced}), 1)
    return GoalCost(
        goal=causes[0].goal,
        said=causes[0].said,
        spend=sum(cause.spend for cause in priced) / bound,
        sales=sum(cause.sales for cause in priced) / bound,
        causes=causes,
    )


def page_of_verdicts(
    space: Workspace, run_id: int, equal: dict[str, object], search: str, page: int, size: int
) -> VerdictPage:
    found, total = browsing.page_of_verdicts(space.connection, run_id, equal, search, rows_on(page, size))
    rows = [Verdict(**row) for row in found.iter_rows(named=True)]
    return VerdictPage(**space.identity, run=run_id, **paging(page, size, total), rows=rows)
