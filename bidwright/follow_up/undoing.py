"""The sheet that reverses a run's exports. It is stored, and can be replayed, as a run is."""

from dataclasses import asdict

import polars as pl

from ad_account.errors import Refusal
from ad_account.records import CHANGES
from ad_account.reversing import NEVER_LIVE, reverse
from ad_account.sheet_rows import KEY, SUGGESTED_ROWS, SUGGESTIONS
from bidwright import exporting
from bidwright.auditing import causes_of
from bidwright.follow_up.outcomes import as_rows, followed, named, sheets_after
from bidwright.follow_up.views import Undo
from bidwright.output import StagedFile
from bidwright.running import pins_of
from bidwright.suggestions.suggesting import bids_in
from bidwright.suggestions.what_if import WhatIf
from bidwright.workspace import Workspace
from controller.front import Controller
from filters.reversals import judged_reversal
from intents.goals import GoalsInForce
from intents.plan import Plan
from storage import runs, suggestions


def undo(
    space: Workspace,
    run: runs.StoredRun,
    plan: Plan,
    goals: GoalsInForce,
    device: str,
    upload: StagedFile,
    name: str,
) -> Undo:
    connection, account = space.connection, plan.account
    exports = [export for export in runs.list_exports(connection, space.stored) if export.run_id == run.id]
    if not exports:
        raise Refusal(
            f"No sheet of run {run.id} has been exported, so it has changed nothing.",
            "There is nothing to undo.",
        )
    # Any of its sheets may be the one that was uploaded.
    sent = pl.concat(runs.exported_rows(connection, run.id, export.id) for export in exports).unique(
        KEY, keep="last", maintain_order=True
    )
    seen = next(reversed(sheets_after(account, exports[-1])), None)
    rows = followed(space, account, exports[-1], seen, sent)
    reversal, verdicts = judged_reversal(plan, rows)
    back, left = reverse(rows, account.sheets[-1])
    why = verdicts.unique("target_id", keep="first").select(
        id="target_id", why=pl.format("it would break {}: {}", "filter", pl.coalesce("goal", "detail"))
    )
    rejected = named(account, back.join(why, on="id", maintain_order="left")).with_columns(
        outcome=pl.lit("rejected")
    )

    run_id, controller = runs.next_run_id(connection), Controller(plan, device)
    what_if, switches = WhatIf(plan, controller), reversal.drop_nulls("state")
    bids = bids_in(account, reversal, account.bids)
    forecast = what_if.forecast(bids, what_if.settings_in(reversal), account.running(plan.today, switches))
    report = Undo.model_validate(
        {
            **space.identity,
            "run": run_id,
            "undoes": run.id,
            "today": plan.today,
            "changed": len(reversal),
            "rejected": len(rejected),
            "never_applied": len(rows.filter(pl.col("outcome").is_in(NEVER_LIVE))),
            "left": [*as_rows(rejected, space.market, "why"), *as_rows(left, space.market, "why")],
            "forecast": asdict(forecast),
            "current": asdict(controller.forecast(account.bids, plan.running_before)),
            "causes": causes_of(verdicts.with_columns(run=run_id)),
            "upload": name,
            "warnings": [
                "No bulk sheet has been imported since the export, so every row is taken as uploaded. "
                "This sheet would also overwrite any edit made since."
            ]
            * (seen is None and len(reversal) > 0),
        }
    )
    # Pausing what was created is kept apart from a run's changes, since later runs resume what those paused.
    is_change = pl.col("entity").is_in(["target", "ad"]) & pl.col("id").is_in(sent["id"].implode())
    changes = reversal.filter(is_change).with_columns(
        old_bid="old_value", bid="value", resume_bid=pl.lit(None, pl.Int64)
    )
    pins = pins_of(space, "undo", plan, goals, controller.device)
    stored = report.model_dump(mode="json")
    runs.add_run(
        connection,
        space.stored,
        run_id,
        pins,
        stored,
        verdicts=verdicts,
        changes=changes.select(CHANGES.names()),
        checked_rows=rows,
    )
    others = (
        reversal.filter(~is_change).with_columns(number=1).select(SUGGESTED_ROWS.names()).cast(SUGGESTED_ROWS)
    )
    suggestions.add_suggestions(connection, run_id, pl.DataFrame(schema=SUGGESTIONS), others)
    exporting.export(space, run_id, upload, [1] * (len(others) > 0))
    return report
