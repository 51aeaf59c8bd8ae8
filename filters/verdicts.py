"""The evidence that a filter returns: one row per violation."""

from dataclasses import dataclass
from typing import Literal

import polars as pl

from ad_account.columns import Floats, Mask
from ad_account.marketplaces import MICROS
from intents.plan import Plan
from intents.reach import Reach
from intents.readback import read_back
from intents.rules import Rule

# `rejected`: a proposal broke a limit. `corrected`: the bid in force did, and nothing legal was proposed.
# `held_back`: the controller would have bid `proposed` but for the limit.
Outcome = Literal["rejected", "corrected", "held_back"]

# `target_id` may be the id of a product ad. Bids are in currency units, and `limit` is a bid or else a
# pooled goal's own figure. `spend` and `sales` are what the proposal would have added, a day.
VERDICTS = pl.Schema(
    dict.fromkeys(
        ["outcome", "filter", "target_id", "target", "campaign", "goal", "said", "detail"], pl.String
    )
    | {"goal_number": pl.Int64}
    | dict.fromkeys(["proposed", "limit", "written", "spend", "sales"], pl.Float64)
)


@dataclass(frozen=True)
class Breach:
    """`SHEET_ROWS` that break one rule. A `limit` that differs by row is a column of theirs."""

    rule: Rule
    rows: pl.DataFrame
    reach: Reach | None = None
    limit: float | None = None
    detail: str = ""


def verdicts(
    plan: Plan,
    rows: pl.DataFrame,
    rule: Rule,
    reach: Reach | None = None,
    outcome: Outcome = "rejected",
    detail: str = "",
) -> pl.DataFrame:
    """Complete `rows`, which hold at least `target_id`, as verdicts of one rule and goal."""
    if rule == Rule.STEP_LIMIT and reach is None:
        detail = "by default a bid stays within 25% of what it was seven days ago"
    shared = rows.with_columns(
        outcome=pl.lit(outcome),
        filter=pl.lit(rule.value),
        goal=pl.lit(reach and read_back(reach.goal, plan.account.marketplace), pl.String),
        said=pl.lit(reach and reach.goal.said, pl.String),
        goal_number=pl.lit(reach and reach.number, pl.Int64),
        detail=pl.lit(detail or rule.meaning),
    )
    return gather([shared])


def on_targets(
    plan: Plan, targets: Mask, proposed: Floats, limit: Floats | float | None = None
) -> pl.DataFrame:
    """Rows for `verdicts`. `proposed` and an array `limit` are micros for every target."""
    rows = plan.account.targets.select("target_id", "campaign", target="label").filter(targets)
    limits = (
        pl.lit(limit, pl.Float64) if limit is None or isinstance(limit, float) else limit[targets] / MICROS
    )
    bids = pl.lit(pl.Series(proposed[targets] / MICROS))
    return rows.with_columns(proposed=pl.when(bids.is_finite()).then(bids), limit=limits)


def gather(parts: list[pl.DataFrame]) -> pl.DataFrame:
    return pl.concat([pl.DataFrame(schema=VERDICTS), *parts], how="diagonal").select(VERDICTS.names())
