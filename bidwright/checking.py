"""Someone else's upload rows, put through the same gate as our own bids."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ad_account.columns import aligned
from ad_account.forecast import Forecast
from ad_account.records import UPDATES
from ad_account.sheet_rows import SHEET_ROWS, sheet_rows
from bidwright.suggestions.what_if import WhatIf
from controller.front import Controller
from filters.gate import Gate
from filters.other_rows import Effect, judge_others
from filters.rows import judge_rows
from filters.settings import with_room_made
from filters.verdicts import gather
from intents.plan import Plan


@dataclass(frozen=True)
class Checked:
    """`forecast` is for the sheet as it stands, were it uploaded."""

    verdicts: pl.DataFrame
    forecast: Forecast


def check_updates(plan: Plan, controller: Controller, stated_rows: pl.DataFrame) -> Checked:
    """`stated_rows` are as `read_updates` gives them."""
    stated_rows = sheet_rows(stated_rows)
    others = stated_rows.filter(pl.col("operation").is_not_null()).select(SHEET_ROWS.names())
    plan = with_room_made(plan, others)
    account = plan.account
    switched_campaigns = (pl.col("entity") == "campaign") & pl.col("id").is_in(
        account.targets["campaign_id"].implode()
    )
    updates = stated_rows.filter(pl.col("operation").is_null() | switched_campaigns).select(UPDATES.names())
    rows, row_verdicts = judge_rows(plan, updates)
    defaults = rows.filter(entity="ad_group").select(ad_group_id="id", bid="bid")
    # A new default bid moves every target that inherits it.
    inherited = pl.when("inherits_bid").then(aligned(account.targets, defaults, on="ad_group_id")["bid"])
    stated = account.targets.select(pl.coalesce(account.per_target(rows)["bid"], inherited)).to_series()
    bids = np.where(stated.is_null().to_numpy(), account.bids, stated.to_numpy())

    states = rows.filter(pl.col("state").is_not_null()).select("entity", "id", "state")
    gate, what_if = Gate(plan, states), WhatIf(plan, controller)
    # Bids are judged under the sheet's own settings, and a campaign's settings together with its bids.
    settings = what_if.settings_in(others)
    judgement = gate.judge(
        bids,
        stated.is_not_null().to_numpy(),
        what_if.outlook(bids, settings, gate.plan.running),
        what_if.outlook(gate.fallback, settings, gate.fallback_running),
    )
    reset = account.among(
        "campaign_id", others.filter(pl.col("entity").is_in(["placement", "campaign"]))["campaign_id"]
    )
    effect = Effect(
        what_if.outlook(np.where(reset, gate.fallback, judgement.bids), what_if.present, gate.plan.running),
        what_if.outlook(judgement.bids, settings, gate.plan.running),
        as_one=True,
    )
    on_others = judge_others(gate, judgement.bids, others, effect).join(
        row_verdicts, on=["filter", "target_id"], how="anti"
    )
    running = account.running(plan.today, states)
    return Checked(
        gather([row_verdicts, judgement.verdicts, on_others]), what_if.forecast(bids, settings, running)
    )
