"""Stored verdicts and decisions, read back for the audit and for `explain`."""

from collections.abc import Sequence
from datetime import date
from io import BytesIO

import polars as pl
from pydantic import TypeAdapter

from ad_account.errors import Refusal
from ad_account.marketplaces import MICROS
from bidwright import reasons
from bidwright.ads_api.ledger import listed_writes
from bidwright.ads_api.views import AuditWithWrites
from bidwright.results import Cause, Explanation, Result, Suggestion, Verdict
from bidwright.review.rows import decision_on, listed_edits, with_edits
from bidwright.workspace import Workspace
from intents.readback import read_back
from intents.rules import Rule
from storage import runs
from storage.edits import load_edit_verdicts
from storage.goals import load_goals
from storage.suggestions import load_suggestions

_EXAMPLES = 3
_OUTCOME_ORDER = pl.col("outcome").cast(pl.Enum(["rejected", "corrected", "held_back"]))
_CAUSE = ["outcome", "filter", "goal_number", "goal", "said"]
_MONEY = pl.col("spend").abs().fill_null(0)


def _by_money(verdicts: pl.DataFrame) -> pl.DataFrame:
    return verdicts.sort(_OUTCOME_ORDER, -_MONEY, maintain_order=True).with_columns(
        pl.col(pl.Float64).round(6)
    )


def listed(verdicts: pl.DataFrame, outcome: str) -> list[Verdict]:
    # Through JSON, so that no row is handled in Python.
    return TypeAdapter(list[Verdict]).validate_json(_by_money(verdicts.filter(outcome=outcome)).write_json())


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


def runs_covered(
    space: Workspace, run_id: int | None, since: date | None, until: date | None
) -> list[runs.StoredRun]:
    if run_id is not None:
        return [space.find_run(run_id)]
    return runs.find_runs(
        space.connection, space.stored, since=since, until=until, most=None if since or until else 1
    )


def verdicts_of(space: Workspace, run_ids: Sequence[int], target_id: str | None = None) -> pl.DataFrame:
    """The runs' own verdicts, perhaps of one target, and those on their edits."""
    return pl.concat(
        [
            runs.load_verdicts(space.connection, run_ids, target_id),
            load_edit_verdicts(space.connection, run_ids),
        ]
    )


def audit(
    space: Workspace,
    run_id: int | None,
    goal: str | None,
    rule: str | None,
    target: str | None,
    since: date | None,
    until: date | None,
    *,
    rows: bool,
) -> AuditWithWrites:
    covered = runs_covered(space, run_id, since, until)
    ids = [run.id for run in covered]
    # A run's report already sums up its verdicts, of which there may be a great many.
    summed_up = (
        not (rows or rule or goal or target)
        and len(ids) == 1
        and load_edit_verdicts(space.connection, ids).is_empty()
    )
    verdicts = verdicts_of(space, [] if summed_up else ids, target if target and target.isdigit() else None)

    def mentions(text: str, *columns: str) -> pl.Expr:
        return pl.any_horizontal(pl.col(*columns).str.to_lowercase().str.contains(text.lower(), literal=True))

    wanted = [pl.lit(True)]
    if rule:
        if rule not in {known.value for known in Rule}:
            raise Refusal(f"There is no filter called “{rule}”.", f"The filters are {', '.join(Rule)}.")
        wanted.append(pl.col("filter") == rule)
    if goal:
        by_number = pl.col("goal_number").cast(pl.String) == goal
        wanted.append(by_number if goal.isdigit() else mentions(goal, "filter", "goal", "said"))
    if target:
        wanted.append(
            pl.col("target_id") == target if target.isdigit() else mentions(target, "target_id", "target")
        )
    verdicts = verdicts.filter(wanted)
    suggested = (
        load_suggestions(space.connection, ids)
        .with_columns(target_id="campaign_id", target="change")
        .filter(wanted)
    )

    def is_wanted(target_id: str, name: str) -> bool:
        return not target or target == target_id or target.lower() in name.lower()

    unfiltered = [] if rule or goal else ids
    causes, verdicts = (
        covered[0].report["causes"] if summed_up else causes_of(verdicts),
        verdicts if rows else verdicts.clear(),
    )
    return AuditWithWrites(
        **space.identity,
        runs=ids,
        causes=causes,
        rejections=listed(verdicts, "rejected"),
        corrections=listed(verdicts, "corrected"),
        held_back=listed(verdicts, "held_back"),
        edits=[each for each in listed_edits(space, unfiltered) if is_wanted(each.target_id, each.target)],
        writes=[each for each in listed_writes(space, unfiltered) if is_wanted(each.target_id, each.target)],
        suggestions=[Suggestion(**row) for row in suggested.iter_rows(named=True)],
    )


def every_row(found: AuditWithWrites) -> list[Verdict]:
    """An audit as one table, in which an edit that stood is `edited`, and the rest are as they fared."""
    blank = dict.fromkeys(Verdict.model_fields)
    edited = [
        Verdict.model_validate(
            blank
            | vars(edit)
            | {
                "outcome": "edited",
                "filter": "review",
                "proposed": edit.bid,
                "written": edit.bid,
                "detail": edit.sentence,
            }
        )
        for edit in found.edits
        if not edit.rejection
    ]
    suggested = [
        Verdict.model_validate(
            blank
            | vars(each)
            | {
                "outcome": "stopped" if each.filter else "included" if each.included else "suggested",
                "filter": each.filter or each.kind,
                "target_id": each.campaign_id or "",
                "target": each.change,
                "detail": each.detail or each.reason,
            }
        )
        for each in found.suggestions
    ]
    written = [
        Verdict.model_validate(blank | vars(each) | {"filter": "apply", "detail": each.sentence})
        for each in found.writes
    ]
    return [*found.rejections, *found.corrections, *found.held_back, *edited, *suggested, *written]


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
    found = decision_on(space, run.id, target_id)
    decision = found.row(0, named=True)
    goals = dict(enumerate(load_goals(space.connection, run.pins.goal_revision).stated.goals, start=1))
    governing, limiting = goals.get(decision["objective"]), goals.get(decision["cause_goal"])
    limit = reasons.limit_of(decision)
    verdicts = runs.load_verdicts(space.connection, [run.id], decision["target_id"])
    reviewed = with_edits(space, run.id, found).row(0, named=True)
    stands = market.money(reviewed["bid"] / MICROS)
    in_review = [f"It stands at {stands}: {reasons.reason(reviewed, market)}."] if reviewed["edit"] else []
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
            "notes": [*reasons.notes(decision, market), *in_review],
        }
    )
