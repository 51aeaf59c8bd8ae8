"""Every kind of suggestion for a run, put through the filters."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ad_account.account import Account
from ad_account.columns import Integers
from ad_account.sheet_rows import KEY, SUGGESTED_ROWS, SUGGESTIONS
from bidwright.suggestions.campaigns import offer_campaigns
from bidwright.suggestions.offers import together
from bidwright.suggestions.settings import offer_settings
from bidwright.suggestions.terms import believed_terms, offer_terms
from bidwright.suggestions.what_if import WhatIf
from controller.front import Controller, Proposal
from filters.gate import Gate
from filters.other_rows import Effect, judge_others
from filters.verdicts import gather

_IS_BID = (pl.col("entity") == "target") & (pl.col("operation") == "update")


@dataclass(frozen=True)
class Suggested:
    """`SUGGESTIONS`, those that a filter stopped too, and the `SUGGESTED_ROWS` of the others."""

    suggestions: pl.DataFrame
    rows: pl.DataFrame


def suggest(gate: Gate, controller: Controller, proposal: Proposal, bids: Integers) -> Suggested:
    """`bids` are the run's, as the filters left them."""
    plan, what_if = gate.plan, WhatIf(gate.plan, controller)
    offers = together(
        [
            offer_settings(gate, what_if, proposal, bids),
            offer_terms(plan, believed_terms(plan, controller, proposal)),
            offer_campaigns(plan, controller, proposal),
        ]
    )
    with_them = bids_in(plan.account, offers.rows, bids)
    verdicts = _judge(gate, what_if, bids, with_them, offers.rows) if len(offers.rows) else gather([])
    stops = (
        verdicts.join(offers.rows.select("key", target_id="id"), on="target_id", maintain_order="left")
        .unique("key", keep="first")
        .select("key", "filter", "goal", "goal_number", "said", "detail")
    )
    offered = pl.col("filter").is_null()
    judged = offers.summary.join(stops, on="key", how="left", maintain_order="left").with_columns(
        number=pl.when(offered).then(offered.cum_sum())
    )
    rows = offers.rows.join(judged.filter(offered).select("key", "number"), on="key", maintain_order="left")
    return Suggested(
        judged.select(SUGGESTIONS.names()).cast(SUGGESTIONS),
        rows.select(SUGGESTED_ROWS.names()).cast(SUGGESTED_ROWS),
    )


def judge_beside_edits(
    gate: Gate, controller: Controller, reviewed: pl.DataFrame, whole: pl.DataFrame
) -> pl.DataFrame:
    """Verdicts on what suggestions add to a sheet. Both are `SHEET_ROWS`: without them, and with them."""
    account = gate.plan.account
    bids, with_them = (bids_in(account, rows, account.bids) for rows in (reviewed, whole))
    return _judge(
        gate, WhatIf(gate.plan, controller), bids, with_them, whole.join(reviewed, on=KEY, how="anti")
    )


def bids_in(account: Account, rows: pl.DataFrame, otherwise: Integers) -> Integers:
    return account.per_target(rows.filter(_IS_BID))["value"].fill_null(pl.Series(otherwise)).to_numpy()


def _judge(
    gate: Gate, what_if: WhatIf, bids: Integers, with_them: Integers, rows: pl.DataFrame
) -> pl.DataFrame:
    effect = Effect(
        what_if.outlook(bids, what_if.present), what_if.outlook(with_them, what_if.settings_in(rows))
    )
    on_bids = gate.judge_singly(with_them.astype(np.float64), with_them != bids)
    return gather(
        [*(found for _, found in on_bids), judge_others(gate, with_them, rows.filter(~_IS_BID), effect)]
    )
