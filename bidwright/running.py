"""Runs and checks: decide or judge, store the result with its inputs pinned, and replay it."""

from collections import Counter
from typing import Any, Literal

import polars as pl

from ad_account.marketplaces import MICROS
from ad_account.wording import listing
from bidwright import __version__, notices
from bidwright.auditing import causes_of, listed
from bidwright.checking import check_updates
from bidwright.deciding import decide
from bidwright.follow_up.outcomes import news_for_run
from bidwright.goal_status import goal_statuses
from bidwright.pacing import Pacer
from bidwright.reasons import changes_by_money
from bidwright.results import CheckReport, Difference, Replay, RunReport
from bidwright.suggestions.suggesting import suggest
from bidwright.workspace import Workspace
from controller.front import Controller
from controller.parts import Parts
from filters.gate import Gate
from filters.reversals import judged_reversal
from intents.goals import GoalsInForce
from intents.plan import STALE_AFTER_DAYS, Plan, make_plan
from storage import accounts, pacing, runs, suggestions
from storage.goals import load_goals

_LARGEST_CHANGES = 10


def pins_of(
    space: Workspace, kind: Literal["run", "check", "undo"], plan: Plan, goals: GoalsInForce, device: str
) -> runs.Pins:
    metrics = accounts.metrics_digest(space.connection, space.stored, space.today)
    previous = runs.find_runs(space.connection, space.stored, kind="run", most=1) if kind == "run" else []
    same = [
        run.id
        for run in previous
        if (run.pins.metrics_digest, run.pins.goals_digest) == (metrics, plan.goals_digest)
    ]
    return runs.Pins(
        kind=kind,
        day=plan.today,
        last_import=space.last_import(),
        last_export=runs.last_export(space.connection),
        goal_revision=goals.revision,
        # A partial sheet's run held still for want of rows, which is no advice worth repeating.
        repeats=next((run for run in same if not previous[0].report["partial"]), None),
        goals_digest=plan.goals_digest,
        metrics_digest=metrics,
        bids_digest=plan.account.bids_digest(),
        version=__version__,
        device=device,
    )


def _earlier_changes(space: Workspace, pins: runs.Pins) -> pl.DataFrame | None:
    return None if pins.repeats is None else runs.reviewed_changes(space.connection, pins.repeats)


def _distinct_targets(verdicts: pl.DataFrame, outcome: str) -> int:
    return verdicts.filter(outcome=outcome)["target_id"].n_unique()


def run(
    space: Workspace, plan: Plan, goals: GoalsInForce, controller: Controller, context: dict[str, Any]
) -> RunReport:
    """`context` holds the fields of the report that say what else the command did."""
    run_id, pins = runs.next_run_id(space.connection), pins_of(space, "run", plan, goals, controller.device)
    pacer = Pacer.of(space, pins.last_export, pacing.checkpoint_in_force(space.connection, space.stored))
    decided = decide(Gate(plan), controller, _earlier_changes(space, pins), pacer.memory)
    paces, stored_paces = pacer.paces(decided)
    plan, account, changes = decided.gate.plan, plan.account, decided.changes
    suggested = suggest(decided.gate, controller, decided.proposal, decided.bids)
    warnings = [
        *_about_run(space, plan, pins),
        *notices.about_data(plan),
        *notices.about_goals(plan),
        *(f"Goal {pool.reach.number}: {pool.note}." for pool in decided.gate.pools if pool.overspent),
        *(sentence for _, sentence in notices.collisions(plan, decided.gate.bounds)),
        *notices.about_bids(plan, decided.bids),
        *notices.about_suggestions(plan, suggested.suggestions),
    ]
    report = RunReport(
        **space.identity,
        run=run_id,
        today=plan.today,
        preview=plan.today != space.today,
        partial=bool(account.sheets[-1].download_errors),
        data_start=account.data_start,
        data_end=account.data_end,
        repeats=pins.repeats,
        targets=int(plan.running.sum()),
        changed=len(changes),
        raised=int((decided.bids > account.bids).sum()),
        cut=int((decided.bids < account.bids).sum()),
        paused=len(changes.filter(state="paused")),
        resumed=len(changes.filter(state="enabled")),
        rejected=_distinct_targets(decided.verdicts, "rejected"),
        held_back=_distinct_targets(decided.verdicts, "held_back"),
        forecast=controller.forecast(decided.bids, plan.running),
        current=controller.forecast(account.bids, plan.running_before),
        goals=list(goal_statuses(decided)),
        pacing=paces,
        suggested=Counter(suggested.suggestions.drop_nulls("number")["kind"]),
        follow_up=list(news_for_run(space, account)),
        largest_changes=changes_by_money(decided.decisions, space.market, _LARGEST_CHANGES),
        causes=causes_of(decided.verdicts.with_columns(run=run_id)),
        warnings=warnings,
        **context,
    )
    stored = report.model_dump(mode="json")
    runs.add_run(
        space.connection,
        space.stored,
        run_id,
        pins,
        stored,
        verdicts=decided.verdicts,
        decisions=decided.decisions,
        changes=changes,
    )
    suggestions.add_suggestions(space.connection, run_id, suggested.suggestions, suggested.rows)
    pacing.add_paces(space.connection, run_id, stored_paces)
    return report


def _about_run(space: Workspace, plan: Plan, pins: runs.Pins) -> list[str]:
    notes, today = [], space.today
    if later := accounts.files_after(space.connection, space.stored, today):
        notes.append(f"Left out {listing(later)}, whose data end after today, {today}.")
    if plan.today != today:
        notes.append(
            f"This is a preview as of {plan.today}: the data ended "
            f"{(today - plan.today).days} days ago, and past "
            f"{STALE_AFTER_DAYS} they are too old to upload from. Download a new bulk sheet, or pass --today."
        )
    if pins.repeats:
        notes.append(
            f"No new metrics or goals since run {pins.repeats}, so this run proposes "
            "its bids again, less those now in force."
        )
    return notes


def check(
    space: Workspace,
    plan: Plan,
    goals: GoalsInForce,
    updates: pl.DataFrame,
    file: str,
    notes: list[str],
    device: str,
) -> CheckReport:
    run_id, controller = runs.next_run_id(space.connection), Controller(plan, device)
    checked = check_updates(plan, controller, updates)
    verdicts = checked.verdicts.with_columns(run=run_id)
    report = CheckReport(
        **space.identity,
        run=run_id,
        today=plan.today,
        file=file,
        checked=len(updates),
        rejected=_distinct_targets(verdicts, "rejected"),
        forecast=checked.forecast,
        current=controller.forecast(plan.account.bids, plan.running_before),
        causes=causes_of(verdicts),
        warnings=[
            *notes,
            *(
                []
                if plan.goals
                else ["No goals are in force, so only the sanity filters and the default step limit applied."]
            ),
        ],
    )
    pins = pins_of(space, "check", plan, goals, controller.device)
    runs.add_run(
        space.connection,
        space.stored,
        run_id,
        pins,
        report.model_dump(mode="json"),
        verdicts=verdicts,
        checked_rows=updates,
    )
    return report.model_copy(update={"rejections": listed(verdicts, "rejected")})


def replay(space: Workspace, stored: runs.StoredRun, device: str) -> Replay:
    goals = load_goals(space.connection, stored.pins.goal_revision)
    plan = make_plan(space.account(goals, stored.pins), goals, stored.pins.day)
    paced, model = pacing.checkpoint_of_run(space.connection, stored.id)
    controller = Controller(plan, device, Parts(pacing="guide" if paced else "blueprint"))
    was = [_verdict_facts(runs.load_verdicts(space.connection, [stored.id]))]
    if stored.pins.kind == "check":
        updates = runs.load_checked_rows(space.connection, stored.id)
        now, compared = [_verdict_facts(check_updates(plan, controller, updates).verdicts)], len(updates)
    elif stored.pins.kind == "undo":
        rows, verdicts = judged_reversal(plan, runs.load_checked_rows(space.connection, stored.id))
        was.append(_change_facts(runs.upload_rows(space.connection, stored.id, [1]).rename({"value": "bid"})))
        now, compared = [_verdict_facts(verdicts), _change_facts(rows.rename({"value": "bid"}))], len(rows)
    else:
        memory = Pacer.of(space, stored.pins.last_export, model).memory
        decided = decide(Gate(plan), controller, _earlier_changes(space, stored.pins), memory)
        was.append(_change_facts(runs.load_changes(space.connection, stored.id)))
        now, compared = [_verdict_facts(decided.verdicts), _change_facts(decided.changes)], len(plan.account)
        # A run from before there were suggestions has none to compare.
        if "suggested" in stored.report:
            again = suggest(decided.gate, controller, decided.proposal, decided.bids).suggestions
            was.append(_suggestion_facts(suggestions.load_suggestions(space.connection, [stored.id])))
            now.append(_suggestion_facts(again))
    both = pl.concat(was).join(
        pl.concat(now), on=["target_id", "what"], how="full", coalesce=True, suffix="_now"
    )
    differing = both.filter(pl.col("value").ne_missing(pl.col("value_now"))).sort("target_id", "what")
    return Replay(
        **space.identity,
        run=stored.id,
        identical=differing.is_empty(),
        compared=compared,
        differences=[
            Difference(target_id=row[0], what=row[1], stored=row[2], replayed=row[3])
            for row in differing.rows()
        ],
        stored_version=stored.pins.version,
        stored_device=stored.pins.device,
    )


def _verdict_facts(verdicts: pl.DataFrame) -> pl.DataFrame:
    what = pl.concat_str("outcome", pl.lit("by"), "filter", "goal_number", separator=" ", ignore_nulls=True)
    return verdicts.select("target_id", what=what, value=pl.col("proposed").cast(pl.String).fill_null("yes"))


def _change_facts(changes: pl.DataFrame) -> pl.DataFrame:
    value = pl.concat_str(pl.col("bid") / MICROS, "state", separator=" ", ignore_nulls=True)
    return changes.select(target_id="id", what=pl.lit("change"), value=value)


def _suggestion_facts(suggested: pl.DataFrame) -> pl.DataFrame:
    return suggested.select(
        target_id=pl.coalesce("campaign_id", "campaign"),
        what="change",
        value=pl.col("filter").fill_null("offered"),
    )
