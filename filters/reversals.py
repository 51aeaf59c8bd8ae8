"""The filters as they judge an undo.

Going back to what the owner had is no step, and adds nothing to a total that it did not hold before.
The limits that no bid may ever break still bind.
"""

import numpy as np
import polars as pl

from ad_account.reversing import reverse
from filters.other_rows import as_verdicts
from filters.settings import judge_settings, with_room_made
from filters.single_bids import out_of_bounds
from filters.states import judge_states
from filters.verdicts import gather
from intents.bounds import hard_bounds, narrow
from intents.plan import Plan
from intents.rules import Rule

_BINDING = (
    Rule.MARKETPLACE_BID,
    Rule.CAMPAIGN_BUDGET,
    Rule.FREEZE,
    Rule.OUT_OF_STOCK,
    Rule.BID_LIMITS,
    Rule.STOCK_GUARD,
)


def judged_reversal(plan: Plan, followed: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """From an upload's reconciled rows, the `SHEET_ROWS` that may reverse it, and verdicts on the rest."""
    rows, _ = reverse(followed, plan.account.sheets[-1])
    verdicts = _judge(plan, rows)
    return rows.filter(~pl.col("id").is_in(verdicts["target_id"].implode())), verdicts


def _judge(plan: Plan, rows: pl.DataFrame) -> pl.DataFrame:
    plan = with_room_made(plan, rows)
    account, bounds = (
        plan.account,
        [bound for bound in hard_bounds(plan, ours=False) if bound.rule in _BINDING],
    )
    stated = account.per_target(rows.filter(pl.col("value") != pl.col("old_value")))["value"]
    bids = stated.fill_null(account.targets["bid"]).to_numpy()
    on_bids = out_of_bounds(
        plan, bounds, narrow(bounds), bids.astype(np.float64), stated.is_not_null().to_numpy(), "rejected"
    )
    on_settings = judge_settings(
        plan, bounds, bids, rows.filter(pl.col("entity").is_in(["placement", "campaign"]))
    )
    _, on_states = judge_states(plan, rows.drop_nulls("state").select("entity", "id", "state"))
    return gather([*(found for _, found in on_bids), as_verdicts(plan, on_settings), on_states])
