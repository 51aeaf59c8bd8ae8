"""The filters applied to one reviewer's edit of a sheet that has already passed them."""

import numpy as np
import polars as pl

from ad_account.account import total
from ad_account.columns import Integers, Mask
from ad_account.forecast import Outlook
from filters.gate import Gate
from filters.single_bids import malformed, out_of_bounds
from filters.states import judge_states
from filters.totals import over_the_total
from filters.verdicts import gather
from intents.bounds import narrow


def judge_edit(
    gate: Gate, edited: Mask, bids: Integers, state: pl.DataFrame, proposed: Outlook, standing: Outlook
) -> pl.DataFrame:
    """Verdicts on the `edited` target. With none, the edit may stand.

    Totals are set against the sheet as it stands and not against today's bids, so that striking out a cut
    counts as the rise in spend that it is. `state` has the target's `entity`, `id` and `state` after the
    edit, if the run switched it.
    """
    plan, stated = gate.plan, bids.astype(np.float64)
    hard = [bound for bound in gate.bounds if bound.hard]
    single = [
        *malformed(plan, stated, edited),
        *out_of_bounds(plan, hard, narrow(hard), stated, edited, "rejected"),
    ]
    found = gather([*(rows for _, rows in single), judge_states(plan, state)[1]])
    if found.is_empty():
        found = gather(
            [rows for _, rows in over_the_total(plan, gate.pools, stated, edited, proposed, standing)]
        )
    return found.with_columns(
        spend=total(proposed.spend - standing.spend, edited),
        sales=total(proposed.sales - standing.sales, edited),
    ).unique(["filter", "goal_number"], keep="first", maintain_order=True)
