"""Stored verdicts and decisions, read back for the audit and for `explain`."""

from collections.abc import Sequence
from datetime import date
from io import BytesIO

import polars as pl

from ad_account.errors import Refusal
from ad_account.marketplaces import MICROS
from bidwright import reasons
from bidwright.results import Audit, Cause, Explanation, Result, Verdict
from bidwright.workspace import Workspace
from intents.readback import read_back
from intents.rules import Rule
from storage import runs
from storage.goals import load_goals

_EXAMPLES = 3
_OUTCOME_ORDER = pl.col("outcome").cast(pl.Enum(["rejected", "corrected", "held_back"]))
_CAUSE = ["outcome", "filter", "goal_number", "goal", "said"]
_MONEY = pl.col("spend").abs().fill_null(0)


def _by_money(verdicts: pl.DataFrame) -> pl.DataFrame:
    return verdicts.sort(_OUTCOME_ORDER, -_MONEY, maintain_order=True)


def listed(verdicts: pl.DataFrame, outcome: str) -> list[Verdict]:
    return [Verdict(**row) for row in _by_money(verdicts.filter(outcome=outcome)).iter_rows(named=True)]


def causes_of(verdicts: pl.DataFrame) -> list[Cause]:
    """Group verdicts by cause. Rejections come first, then the groups with the most money."""
    groups = (
        _by_money(verdicts)
        .group_by(_CAUSE, maintain_order=True)
        .agg(
            pl.col("spend", "sales").sum(),
            pl.col("detail").first(),
            count=pl.len(),
            money=_MONEY.sum(),
            largest=pl.struct(pl.all()).head(_EXAMPLES),
        )
    )
    return [
        Cause(
            **row
            | {
                "largest": [
                    Verdict(**{name: row[name] for name in _CAUSE} | verdict) for verdict in row["largest"]
                ]
            }
        )
        for row in groups.sort(_OUTCOME_ORDER, -pl.col("money"), maintain_order=True).iter_rows(named=True)
    ]


def audit(
    space: Workspace,
    run_id: int | None,
    goal: str | None,
    rule: str | None,
    target: str | None,
    since: date | None,
    until: date | None,
) -> Audit:
    found = runs.find_runs(
        space.connection, space.stored, since=since, until=until, most=None if since or until else 1
    )
    ids = [run.id for run in (found if run_id is None else [space.find_run(run_id)])]
    verdicts = runs.load_verdicts(space.connection, ids)

    def mentions(text: str, *columns: str) -> pl.Expr:
        return pl.any_horizontal(pl.col(*columns).str.to_lowercase().str.contains(text.lower(), literal=True))

    if rule:
        if rule not in {known.value for known in Rule}:
            raise Refusal(f"There is no filter called “{rule}”.", f"The filters are {', '.join(Rule)}.")
        verdicts = verdicts.filter(filter=rule)
    if goal:
        verdicts = verdicts.filter(
            pl.col("goal_number").cast(pl.String) == goal
            if goal.isdigit()
            else mentions(goal, "filter", "goal", "said")
        )
    if target:
        verdicts = verdicts.filter(
            pl.col("target_id") == target if target.isdigit() else mentions(target, "target_id", "target")
        )
    return Audit(
        **space.identity,
        runs=ids,
        causes=causes_of(verdicts),
        rejections=listed(verdicts, "rejected"),
        corrections=listed(verdicts, "corrected"),
        held_back=listed(verdicts, "held_back"),
    )


def as_csv(kind: type[Result], rows: Sequence[Result]) -> bytes:
    """CSV for spreadsheets. Text that one would run as a formula gets a leading apostrophe."""
    frame = pl.DataFrame({name: [getattr(row, name) for row in rows] for name in kind.model_fields})
    content = BytesIO()
    frame.with_columns(pl.col(pl.String).str.replace(r"^(\s*[-=+@]|[\t\r])", "'${1}")).write_csv(
        content, include_bom=True
    )
    return content.getvalue()


def explain(space: Workspace, target_id: str, run_id: int | None) -> Explanation:
    run, market = space.find_run(run_id, "run"), space.market
    found = runs.load_decisions(space.connection, run.id, target_id=target_id.strip() or "-")
    if found.is_empty():
        raise Refusal(
            f"Run {run.id} has no target {target_id}.",
            "Give its Keyword ID or Product Targeting ID, as the bulk sheet shows it.",
        )
    decision = found.row(0, named=True)
    goals = dict(enumerate(load_goals(space.connection, run.pins.goal_revision).stated.goals, start=1))
    governing, limiting = goals.get(decision["objective"]), goals.get(decision["cause_goal"])
    limit = reasons.limit_of(decision)
    verdicts = runs.load_verdicts(space.connection, [run.id], decision["target_id"])
    return Explanation.model_validate(
        {
            **space.identity,
            "run": run.id,
            "today": run.pins.day,
            "change": reasons.as_change(decision, market),
            "wanted": decision["wanted"] / MICROS,
            "highest_cpc": decision["bid"] / MICROS * decision["max_uplift"],
            "goal": governing and read_back(governing, market),
            "said": governing and governing.said,
            "limit": limit and limit.value,
            "limit_goal": limiting and read_back(limiting, market),
            "evidence": decision,
            "belief": decision,
            "verdicts": verdicts.to_dicts(),
            "notes": reasons.notes(decision, market),
        }
    )
