"""A run and its rows as they stand after review."""

from math import ceil
from typing import Any, get_args

import polars as pl

from ad_account.errors import Refusal
from ad_account.marketplaces import MICROS, Marketplace
from bidwright.reasons import as_change
from bidwright.results import RunReport
from bidwright.review.studies import no_such_target
from bidwright.review.views import Edit, PastDecision, Review, Row, RowPage
from bidwright.workspace import Workspace
from storage import browsing, edits, runs
from storage.browsing import Showing
from storage.goals import goals_in_force, load_goals

_LARGEST_PAGE, _PAST_RUNS = 1000, 12
_ACTIONS = {
    "bid": "set the bid to {}",
    "strike": "strike out the change, leaving {}",
    "restore": "restore the run's bid of {}",
}


def with_edits(space: Workspace, run_id: int, decisions: pl.DataFrame) -> pl.DataFrame:
    """Decisions with their edits' bids and forecasts. `proposed` is the run's bid, `edit` the action."""
    standing = edits.standing_edits(space.connection, run_id).filter(pl.col("action") != "restore")
    edited = standing.select(
        "bid", "spend_after", "sales_after", target_id="id", new_state="state", edit="action"
    )
    return decisions.with_columns(proposed="bid", edit=pl.lit(None, pl.String)).update(
        edited, on="target_id", include_nulls=True
    )


def changed_decisions(space: Workspace, run_id: int) -> pl.DataFrame:
    """The decisions that the run or an edit changed, after review."""
    edited = edits.standing_edits(space.connection, run_id)["id"].to_list()
    return with_edits(space, run_id, runs.load_decisions(space.connection, run_id, changed=True, also=edited))


def decision_on(space: Workspace, run_id: int, target_id: str) -> pl.DataFrame:
    found = runs.load_decisions(space.connection, run_id, target_id=target_id.strip() or "-")
    if found.is_empty():
        raise no_such_target(f"Run {run_id}", target_id)
    return found


def as_rows(decisions: pl.DataFrame, market: Marketplace) -> list[Row]:
    return [
        Row(**vars(as_change(each, market)), proposed=each["proposed"] / MICROS, edit=each["edit"])
        for each in decisions.iter_rows(named=True)
    ]


def row_of(space: Workspace, run_id: int, target_id: str) -> Row:
    return as_rows(with_edits(space, run_id, decision_on(space, run_id, target_id)), space.market)[0]


def past_decisions(space: Workspace, target_id: str) -> list[PastDecision]:
    return [
        PastDecision(run=run.id, today=run.pins.day, exported=run.exported, row=row)
        for run in runs.find_runs(space.connection, space.stored, kind="run", most=_PAST_RUNS)
        for row in as_rows(
            with_edits(space, run.id, runs.load_decisions(space.connection, run.id, target_id=target_id)),
            space.market,
        )
    ]


def rows_on(page: int, size: int) -> slice:
    if not (1 <= page < 2**31 and 1 <= size <= _LARGEST_PAGE):
        raise Refusal("There is no such page.", f"Pages count from 1, and hold 1 to {_LARGEST_PAGE} rows.")
    return slice((page - 1) * size, page * size)


def paging(page: int, size: int, total: int) -> dict[str, Any]:
    return {"page": page, "pages": max(ceil(total / size), 1), "total": total}


def page_of_rows(
    space: Workspace, run_id: int, showing: Showing, search: str, page: int, size: int
) -> RowPage:
    if showing not in get_args(Showing):
        raise Refusal(
            f"There are no rows called “{showing}”.", f"Show one of {', '.join(get_args(Showing))}."
        )
    edited = (
        edits.standing_edits(space.connection, run_id).filter(pl.col("action") != "restore")["id"].to_list()
    )
    found, total = browsing.page_of_decisions(
        space.connection, run_id, showing, search, edited, rows_on(page, size)
    )
    rows = as_rows(with_edits(space, run_id, found), space.market)
    return RowPage(**space.identity, run=run_id, **paging(page, size, total), rows=rows)


def listed_edits(space: Workspace, run_ids: list[int]) -> list[Edit]:
    found = edits.load_edits(space.connection, run_ids).with_columns(
        pl.col("old_bid", "bid") / MICROS, target_id="id"
    )
    return [
        Edit(**edit, sentence=_ACTIONS[edit["action"]].format(space.market.money(edit["bid"])))
        for edit in found.iter_rows(named=True)
    ]


def same_goals(space: Workspace, run: runs.StoredRun) -> bool:
    """Whether the goals in force are those that a run had."""
    now = goals_in_force(space.connection, space.stored)
    return (
        now.revision == run.pins.goal_revision
        or now.stated == load_goals(space.connection, run.pins.goal_revision).stated
    )


def why_closed(space: Workspace, run: runs.StoredRun) -> str | None:
    latest = space.find_run(None, "run").id
    if latest != run.id:
        return f"Run {latest} has taken the place of run {run.id}."
    if run.report["preview"]:
        return f"Run {run.id} was a preview on old data."
    return None if same_goals(space, run) else f"The goals in force have changed since run {run.id}."


def review_of(space: Workspace, run: runs.StoredRun) -> Review:
    standing, export = (
        edits.standing_edits(space.connection, run.id),
        runs.last_export_of(space.connection, run.id),
    )
    switches = run.report["paused"] + run.report["resumed"]
    return Review(
        **space.identity,
        report=RunReport.model_validate(run.report | edits.totals_after_edits(space.connection, run.id)),
        ads_switched=switches and browsing.ads_switched(space.connection, run.id),
        struck=len(standing.filter(action="strike")),
        edited=len(standing.filter(action="bid")),
        exported_on=export[1] if export else None,
        edited_since_export=export is not None and bool((standing["after_export"] >= export[0]).any()),
        closed=why_closed(space, run),
    )
