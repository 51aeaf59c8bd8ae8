"""One edit of a run's sheet: put through the filters, and stored whatever they say."""

from dataclasses import asdict
from typing import Any

import numpy as np
import polars as pl
from pydantic import TypeAdapter, ValidationError

from ad_account.columns import Integers, Mask
from ad_account.errors import Refusal
from ad_account.forecast import Outlook
from ad_account.marketplaces import MICROS, to_micros
from ad_account.records import CHANGES
from bidwright.reasons import blame, limit_on_bid
from bidwright.results import Verdict
from bidwright.review import rows
from bidwright.review.studies import Study
from bidwright.review.views import Action, Edited
from bidwright.workspace import Workspace
from filters.edits import judge_edit
from filters.gate import Gate
from filters.verdicts import VERDICTS
from intents.goals import Positive
from intents.plan import Plan
from intents.pools import measure
from storage import edits, runs

_BID: TypeAdapter[Positive] = TypeAdapter(Positive)


def read_bid(bid: str | float) -> int:
    try:
        return to_micros(_BID.validate_python(bid))
    except ValidationError as invalid:
        raise Refusal(
            f"“{bid}” is not a bid.", "Write a positive amount like 1.25, with no symbol."
        ) from invalid


def require_open(space: Workspace, run: runs.StoredRun) -> None:
    if closed := rows.why_closed(space, run):
        raise Refusal(closed, "Nothing was edited. Review the newest run, or start one.")


def edit_row(
    space: Workspace, run: runs.StoredRun, study: Study, target_id: str, action: Action, bid: int | None
) -> Edited:
    require_open(space, run)
    index, own = study.row_of(target_id), study.changes.filter(entity="target", id=target_id)
    row, action = _row_after(study.gate.plan, index, own, action, bid)
    standing = edits.laid_over(study.changes, edits.standing_edits(space.connection, run.id))
    found, rejection = pl.DataFrame(schema=VERDICTS), None
    if not standing.filter(entity="target", id=target_id).equals(edits.laid_over(own, row)):
        found, rejection = _judge_and_store(
            space, run, study, index, standing, row, action, own["state"].count() > 0
        )
    return Edited(
        **space.identity,
        run=run.id,
        row=rows.row_of(space, run.id, target_id),
        rejection=rejection,
        rejections=[Verdict(**each, run=run.id) for each in found.iter_rows(named=True)],
    )


def _judge_and_store(
    space: Workspace,
    run: runs.StoredRun,
    study: Study,
    index: int,
    standing: pl.DataFrame,
    row: pl.DataFrame,
    action: Action,
    switched: bool,
) -> tuple[pl.DataFrame, str | None]:
    plan, controller, proposed = study.gate.plan, study.controller, edits.laid_over(standing, row)
    was, now = _in_force(plan, standing), _in_force(plan, proposed)
    before, after = controller.outlook(*was), controller.outlook(*now)
    state = row.select("entity", "id", state=pl.coalesce("state", "old_state")).filter(switched)
    found = judge_edit(study.gate, np.arange(len(plan.account)) == index, now[0], state, after, before)
    rejection, totals = _why(found, space) if len(found) else None, {}
    if rejection is None:
        report = run.report | edits.totals_after_edits(space.connection, run.id)
        totals = _counts(proposed) | {
            "forecast": asdict(controller.forecast(*now)),
            "goals": [_restated(status, study.gate, before, after) for status in report["goals"]],
        }
    target = plan.account.targets.row(index, named=True)
    edit = row.row(0, named=True) | {
        "target": target["label"],
        "campaign": target["campaign"],
        "action": action,
        "rejection": rejection,
        "after_export": runs.last_export(space.connection),
        "spend_after": float(after.spend[index]),
        "sales_after": float(after.sales[index]),
    }
    found = found.with_columns(written=was[0][index] / MICROS, detail="in review: " + pl.col("detail"))
    edits.add_edit(space.connection, run.id, edit, totals, found)
    return found, rejection


def _row_after(
    plan: Plan, index: int, own: pl.DataFrame, action: Action, bid: int | None
) -> tuple[pl.DataFrame, Action]:
    """The sheet's row after an edit, and the edit named by its effect: typing today's bid is a strike."""
    target = plan.account.targets.row(index, named=True)
    unchanged = {name: target[name] for name in ("campaign_id", "ad_group_id", "match_type", "bid")} | {
        "entity": "target",
        "id": target["target_id"],
        "old_state": target["state"],
        "state": None,
        "old_bid": target["bid"],
        "resume_bid": None,
    }
    decided = own.row(0, named=True) if len(own) else unchanged
    row = {"strike": unchanged, "restore": decided, "bid": decided | {"bid": bid}}[action]
    effect: Action = "restore" if row == decided else "strike" if row == unchanged else action
    return pl.DataFrame([row], schema=CHANGES), effect


def _in_force(plan: Plan, sheet: pl.DataFrame) -> tuple[Integers, Mask]:
    """The bids, and the targets that run, once a sheet is uploaded."""
    account = plan.account
    bids = account.per_target(sheet.select("entity", "id", "bid"))["bid"].fill_null(account.targets["bid"])
    return bids.to_numpy(), account.running(plan.today, sheet.drop_nulls("state"))


def _counts(sheet: pl.DataFrame) -> dict[str, Any]:
    return sheet.select(
        changed=pl.len(),
        raised=(pl.col("bid") > pl.col("old_bid")).sum(),
        cut=(pl.col("bid") < pl.col("old_bid")).sum(),
        paused=(pl.col("state") == "paused").sum(),
        resumed=(pl.col("state") == "enabled").sum(),
    ).row(0, named=True)


def _restated(status: dict[str, Any], gate: Gate, before: Outlook, after: Outlook) -> dict[str, Any]:
    """A goal's status with the figure that an edit leaves. One that passed can meet a goal, never fail it."""
    reach = next(reach for reach in gate.plan.goals if reach.number == status["number"])
    old, new = (f"→ {measure(gate.plan, reach, outlook)[1]}" for outlook in (before, after))
    holds = [pool.excess(after) <= 0 and not pool.overspent for pool in gate.pools if pool.reach == reach]
    restated = status | {"detail": status["detail"].replace(old, new, 1)}
    return restated | ({"status": "met"} if any(holds) else {})


def _why(found: pl.DataFrame, space: Workspace) -> str:
    verdicts = [Verdict(**each, run=0) for each in found.iter_rows(named=True)]
    reasons = [
        f"It breaks {blame(each)}: {each.detail}." if each.goal else f"It breaks a safeguard: {each.detail}."
        for each in verdicts
    ]
    limits = [limit_on_bid(each) for each in verdicts]
    if None not in limits:
        tightest = max(filter(None, limits), key=lambda limit: abs(limit - (verdicts[0].proposed or 0)))
        reasons.append(f"The nearest bid within these limits is {space.market.money(tightest)}.")
    return " ".join(reasons)
