"""What an apply would send, whether its run still holds, and whether it needs a person."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from ad_account.account import Account
from ad_account.columns import digest
from ad_account.errors import Refusal
from ad_account.sheet_rows import KEY, SHEET_ROWS
from ad_account.wording import percent
from bidwright import exporting
from bidwright.ads_api import ledger
from bidwright.ads_api.ledger import IN_DOUBT, IS_LIVE, NOT_LIVE
from bidwright.ads_api.unconfirmed import unconfirmed
from bidwright.follow_up.outcomes import named
from bidwright.review.studies import Study
from bidwright.suggestions import choosing
from bidwright.workspace import Workspace
from intents.plan import make_plan
from storage import ads_api, edits, runs, suggestions
from storage.goals import goals_in_force

LARGEST_UNATTENDED_RISE = 0.2


@dataclass(frozen=True)
class Proposal:
    """`rows` are `SHEET_ROWS`, `queued` unless an earlier apply made them live. Spend is a day's forecast."""

    run: runs.StoredRun
    numbers: list[int]
    rows: pl.DataFrame
    spend_before: float
    spend_after: float
    unconfirmed_goals: list[dict[str, Any]]
    cautions: list[str]

    @property
    def digest(self) -> str:
        return digest(str(self.run.id), self.rows.select(*KEY, "value", "state").sort(KEY), *self.cautions)


def run_to_apply(space: Workspace, run_id: int | None) -> runs.StoredRun:
    """Without an id, the newest run or undo."""
    if run_id is None:
        found = [
            run
            for kind in ("run", "undo")
            for run in runs.find_runs(space.connection, space.stored, kind=kind, most=1)
        ]
        return max(found, key=lambda run: run.id) if found else space.find_run(None, "run")
    if (run := space.find_run(run_id)).pins.kind == "check":
        raise Refusal(
            f"Run {run_id} is a check of someone else's sheet.", "Only a run or an undo can be applied."
        )
    return run


def propose(
    space: Workspace, run: runs.StoredRun, include: choosing.Include | None, study: Callable[[], Study]
) -> Proposal:
    connection, is_undo = space.connection, run.pins.kind == "undo"
    earlier = ads_api.list_applies(connection, space.stored, run_ids=[run.id])
    numbers = (
        _last_chosen(space, run)
        if include is None or is_undo
        else choosing.numbers_of(space, run.id, include)
    )
    goals, past = goals_in_force(connection, space.stored), ledger.standing(space, earlier)
    account = space.account(goals)
    rows = _resumed(named(account, runs.upload_rows(connection, run.id, numbers)), past)
    before, after = _spend(space, run, numbers)
    if len(rows) and rows.filter(~IS_LIVE).is_empty():
        return Proposal(run, numbers, rows, before, after, [], [])

    plan = make_plan(account, goals, space.today)
    exporting.require_fresh_data(space, account)
    # A sync after an unfinished apply shows that apply's own writes, which do not outdate the rest.
    if len(past) and _without(past.filter(~NOT_LIVE), account).bids_digest() == run.pins.bids_digest:
        run = replace(run, pins=replace(run.pins, bids_digest=account.bids_digest()))
    exporting.require_current(space, run, plan)
    if numbers and not is_undo:
        exporting.require_suggestions_hold(space, run, numbers, study)

    money, cautions = space.market.money, []
    # An undo was asked for by a person, and only returns to what was in force.
    if not is_undo and after > before * (1 + LARGEST_UNATTENDED_RISE) + 0.005:
        by = f"by {percent(after / before - 1)}, " if before else ""
        cautions.append(
            f"It raises forecast spend {by}from {money(before)} to {money(after)} a day, "
            f"which is over {percent(LARGEST_UNATTENDED_RISE)}."
        )
    doubtful, unseen = ([], []) if is_undo else unconfirmed(space, run.pins.goal_revision)
    return Proposal(run, numbers, _by_money(space, run, rows), before, after, doubtful, cautions + unseen)


def _spend(space: Workspace, run: runs.StoredRun, numbers: list[int]) -> tuple[float, float]:
    """A day's forecast, without the run and with it."""
    report = run.report | edits.totals_after_edits(space.connection, run.id)
    before, after = (report[name]["spend"]["mid"] for name in ("current", "forecast"))
    if (
        run.pins.kind == "undo"
        and (undone := space.find_run(report["undoes"])).pins.bids_digest == run.pins.bids_digest
    ):
        # No sync has shown that run's bids yet, though they are what is live.
        before = _spend(space, undone, _last_chosen(space, undone))[1]
    offered = suggestions.load_suggestions(space.connection, [run.id])
    return before, after + offered.filter(pl.col("number").is_in(numbers))["spend"].sum()


def _last_chosen(space: Workspace, run: runs.StoredRun) -> list[int]:
    """The suggestions of the run's last apply, or else of its last sheet."""
    if earlier := ads_api.list_applies(space.connection, space.stored, run_ids=[run.id]):
        return earlier[-1].numbers
    export = runs.last_export_of(space.connection, run.id)
    return suggestions.numbers_exported(space.connection, export[0]) if export else []


def _resumed(rows: pl.DataFrame, past: pl.DataFrame) -> pl.DataFrame:
    """A row that has been live is never sent again, even if someone has since changed it back."""
    facts = past.select(*KEY, "amazon_id", live=IS_LIVE, doubted=IN_DOUBT, sent="value", sent_state="state")
    same = pl.col("sent").eq_missing(pl.col("value")) & pl.col("sent_state").eq_missing(pl.col("state"))
    return rows.join(facts, on=KEY, how="left", maintain_order="left").select(
        pl.col(SHEET_ROWS.names()).exclude("old_value"),
        "name",
        "amazon_id",
        # One edited in review after it was applied starts from what was applied.
        old_value=pl.when(pl.col("live") & ~same).then("sent").otherwise("old_value"),
        outcome=pl.when(pl.col("live") & same).then(pl.lit("in_force")).otherwise(pl.lit("queued")),
        doubted=pl.col("doubted").fill_null(False) & same,
        found=pl.lit(None, pl.Int64),
        **dict.fromkeys(("found_state", "note", "bidding"), pl.lit(None, pl.String)),
    )


def _without(sent: pl.DataFrame, account: Account) -> Account:
    """The account with these writes taken back, wherever it shows them."""

    def back(frame: pl.DataFrame, entity: str, column: str, new: str, old: str) -> pl.DataFrame:
        key = f"{entity}_id"
        ours = sent.filter(entity=entity).select(
            pl.col("id").alias(key), pl.col(new).alias(column), earlier=old
        )
        joined = frame.join(ours, on=[key, column], how="left", maintain_order="left")
        return joined.with_columns(pl.coalesce("earlier", column).alias(column)).drop("earlier")

    targets = back(
        back(account.targets, "target", "bid", "value", "old_value"), "target", "state", "state", "old_state"
    )
    return replace(account, targets=targets, ads=back(account.ads, "ad", "state", "state", "old_state"))


def _by_money(space: Workspace, run: runs.StoredRun, rows: pl.DataFrame) -> pl.DataFrame:
    """The bids that matter most come first, after the rows that are not bids."""
    decisions = runs.load_decisions(space.connection, run.id, changed=True)
    money = decisions.select(
        entity=pl.lit("target"), id="target_id", money=(pl.col("spend_after") - pl.col("spend_before")).abs()
    )
    return (
        rows.join(money, on=KEY, how="left", maintain_order="left")
        .sort("money", descending=True, maintain_order=True)
        .drop("money")
    )
