"""Writing a run's upload sheet, only while the run still describes the account."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
import polars as pl

from ad_account.account import Account
from ad_account.errors import Refusal
from ad_account.records import UploadErrors
from bidwright.amazon.upload_sheet import upload_sheet
from bidwright.output import StagedFile
from bidwright.review.studies import Study
from bidwright.workspace import Workspace
from intents.bounds import hard_bounds, narrow
from intents.plan import STALE_AFTER_DAYS, Plan
from storage import accounts, edits, runs
lazy from bidwright.suggestions.suggesting import judge_beside_edits

NO_SHEET = "No sheet was written."
_NEW_RUN = f"{NO_SHEET} Start a new run and review that one."


def upload_file(path: Path, inputs: Sequence[Path]) -> StagedFile:
    if path.suffix.lower() != ".xlsx":
        raise Refusal(
            "The upload sheet is a workbook.", "Give it a name that ends in .xlsx.", place=str(path)
        )
    return StagedFile(path, not_over=inputs)


def require_fresh_data(space: Workspace, account: Account) -> None:
    if (age := (space.today - account.data_end).days) > STALE_AFTER_DAYS:
        raise Refusal(
            f"The data end on {account.data_end}, {age} days ago, which is too old to upload bids from.",
            "Download a new bulk sheet, or pass --today to act as of an earlier date. "
            "Without --out, `run` shows a preview.",
        )


def has_new_data(space: Workspace, run: runs.StoredRun) -> bool:
    """Which rows Amazon refused says nothing that a run could have used."""
    imports = accounts.list_imports(space.connection, space.stored, space.last_import())
    return any(row.id > run.pins.last_import and row.kind != UploadErrors.kind for row in imports)


def require_current(space: Workspace, run: runs.StoredRun, plan: Plan) -> None:
    if run.report.get("preview"):
        raise Refusal(f"Run {run.id} was a preview on old data.", _NEW_RUN)
    if run.pins.goals_digest != plan.goals_digest:
        raise Refusal(f"The goals in force have changed since run {run.id}.", _NEW_RUN)
    if run.pins.bids_digest != plan.account.bids_digest():
        raise Refusal(
            f"A newer bulk sheet shows other bids or states than run {run.id} started from.", _NEW_RUN
        )
    changes = runs.reviewed_changes(space.connection, run.id)
    bids = plan.account.per_target(changes)["bid"].fill_null(0).to_numpy()
    if np.any((bids > 0) & (narrow(hard_bounds(plan, ours=True)).nearest(bids) != bids)):
        raise Refusal(
            f"Stock or other limits have changed since run {run.id}, and some of its bids now break one.",
            _NEW_RUN,
        )


def require_suggestions_hold(
    space: Workspace, run: runs.StoredRun, numbers: Sequence[int], study: Callable[[], Study]
) -> None:
    """Suggestions were judged beside the run's own bids and data, so after edits they are judged again."""
    if has_new_data(space, run):
        raise Refusal(
            f"There are new data since run {run.id}, on which its suggestions may not hold.", _NEW_RUN
        )
    if edits.standing_edits(space.connection, run.id).is_empty():
        return
    connection, made = space.connection, study()
    reviewed, whole = (runs.upload_rows(connection, run.id, each) for each in ([], numbers))
    for verdict in judge_beside_edits(made.gate, made.controller, reviewed, whole).iter_rows(named=True):
        raise Refusal(
            f"Beside the edits made in review, “{verdict['target']}” in “{verdict['campaign']}” would break "
            f"{verdict['filter']}: {verdict['detail']}.",
            f"{NO_SHEET} Leave that suggestion out, or restore the edited bids.",
        )


def export(space: Workspace, run_id: int, file: StagedFile, numbers: Sequence[int] = ()) -> int:
    """Write a run's changes after review, and some suggestions, and record that they left.

    Counts the rows.
    """
    # A campaign cannot be created with a start date that has passed.
    starts = pl.when(entity="campaign", operation="create").then(space.today).otherwise("start")
    rows = runs.upload_rows(space.connection, run_id, numbers)
    file.write(upload_sheet(rows.with_columns(start=starts)))
    runs.add_export(space.connection, run_id, space.today, space.last_import(), numbers)
    return len(rows)
