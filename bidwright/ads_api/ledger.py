"""The record of every write, and what the rest of Bidwright may believe because of it.

A row is `queued` once approved and `sending` just before it leaves. It ends as `applied`; `in_force`, if
Amazon had its value without our sending it; `skipped`; `failed`; or `unknown`, until it can be read back.
"""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from ad_account.reconciling import NOT_SENT, as_listed
from ad_account.records import UPLOAD_ERRORS, BulkSheet, UploadErrors
from ad_account.sheet_rows import KEY
from bidwright.ads_api.views import Write
from bidwright.follow_up.outcomes import as_rows
from bidwright.workspace import Workspace
from storage import accounts, ads_api, runs
from storage.ads_api import Apply

OUTCOME = pl.col("outcome")
IS_LIVE = OUTCOME.is_in(["applied", "in_force"])
IN_DOUBT = OUTCOME.is_in(["sending", "unknown"])
NOT_LIVE = OUTCOME.is_in(["skipped", "failed"])
READ_BACK = "no clear reply came, and reading back showed it"


def shows(value: str, state: str) -> pl.Expr:
    """Whether what was `found` is the row's `value` and `state`, as far as the row sets them."""
    same_value = pl.col("value").eq_missing(pl.col("old_value")) | pl.col("found").eq_missing(pl.col(value))
    return same_value & (pl.col("state").is_null() | pl.col("found_state").eq_missing(pl.col(state)))


def standing(space: Workspace, applies: Sequence[Apply]) -> pl.DataFrame:
    """The last step of each row of one run, with the apply that last sent it: `sent_by`."""
    steps = ads_api.load_writes(space.connection, [each.id for each in applies])
    sender = pl.col("apply_id").filter(OUTCOME == "sending").last().over(KEY)
    return steps.with_columns(sent_by=sender).unique(KEY, keep="last", maintain_order=True)


def end(space: Workspace, apply: Apply, now: datetime, why: str = "the apply was interrupted") -> None:
    """Count an apply as an export, less the rows that did not go live."""
    connection, rows = space.connection, standing(space, [apply])
    loose = OUTCOME.is_in(["queued", "sending"])
    ends = rows.filter(loose).with_columns(
        outcome=OUTCOME.replace({"queued": "failed", "sending": "unknown"}),
        note=pl.when(outcome="queued").then(pl.lit(NOT_SENT + why)).otherwise(pl.lit(f"sent, but {why}")),
    )
    ads_api.add_writes(connection, apply.id, ends, now)
    ads_api.end_apply(connection, apply.id, now)
    rows = pl.concat([rows.filter(~loose), ends])
    moved = len(rows.filter(~NOT_LIVE, pl.col("sent_by").is_not_null()))
    if not (moved or (len(rows.filter(IS_LIVE)) and not runs.last_export_of(connection, apply.run_id))):
        return
    runs.add_export(connection, apply.run_id, apply.day, apply.after_import, apply.numbers)
    # These are taken out of the export as the rows of an error report are, so that past runs still replay.
    message = pl.when(outcome="skipped").then(NOT_SENT + pl.col("note")).otherwise("note")
    if len(refused := rows.filter(NOT_LIVE).select(*KEY, message=message, line=None)):
        errors = UploadErrors(dated=apply.day, rows=refused.cast(UPLOAD_ERRORS))
        accounts.add_record(
            connection, space.stored, errors, f"Ads API: rows of run {apply.run_id} not applied", None
        )


def settle(space: Workspace, sheet: BulkSheet, now: datetime) -> None:
    """Read back from a sync the updates whose fate is unknown."""
    for run_id in ads_api.runs_with(space.connection, space.stored, "unknown"):
        applies = ads_api.list_applies(space.connection, space.stored, run_ids=[run_id])
        if (rows := standing(space, applies).filter(IN_DOUBT)).is_empty():
            continue
        found = as_listed(sheet).select(*KEY, found="value", found_state="state")
        live = shows("value", "state")
        rows = (
            rows.drop("found", "found_state")
            .join(found, on=KEY)
            .with_columns(
                outcome=pl.when(live).then(pl.lit("applied")).otherwise(pl.lit("failed")),
                note=pl.when(live)
                .then(pl.lit(READ_BACK))
                .otherwise(pl.lit("no clear reply came, and the next sync did not show it")),
            )
        )
        ads_api.add_writes(space.connection, applies[-1].id, rows, now)


def unfinished(space: Workspace, run_id: int) -> int:
    """How many of a run's approved rows another apply might yet put in force."""
    connection, account = space.connection, space.stored
    cut_short = ads_api.list_applies(connection, account, run_ids=[run_id], unended=True)
    if not (cut_short or ads_api.runs_with(connection, account, "failed", "unknown", run_id=run_id)):
        return 0
    return len(
        standing(space, ads_api.list_applies(connection, account, run_ids=[run_id])).filter(
            ~IS_LIVE, OUTCOME != "skipped"
        )
    )


def listed_writes(space: Workspace, run_ids: Sequence[int]) -> list[Write]:
    """For the audit. Rows that are not live come first."""
    listed: list[Write] = []
    for run_id in run_ids:
        applies = {
            each.id: each for each in ads_api.list_applies(space.connection, space.stored, run_ids=[run_id])
        }
        rows = standing(space, list(applies.values())).sort(IS_LIVE, maintain_order=True)
        facts = rows.select(
            pl.coalesce("sent_by", "apply_id"), live=pl.when(~IN_DOUBT).then(IS_LIVE)
        ).iter_rows()
        for row, (apply_id, live) in zip(as_rows(rows, space.market, "note"), facts, strict=True):
            apply = applies[apply_id]
            approval = {
                "approved_by": apply.approver,
                "approved_at": apply.created_at,
                "attended": apply.attended,
            }
            listed.append(Write(**vars(row), **approval, run=run_id, day=apply.day, live=live))
    return listed
