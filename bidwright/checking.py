"""Someone else's upload rows, put through the same gate as our own bids."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ad_account.columns import aligned
from ad_account.forecast import Forecast
from controller.front import Controller
from filters.gate import Gate
from filters.rows import judge_rows
from filters.verdicts import gather
from intents.plan import Plan


@dataclass(frozen=True)
class Checked:
    """`forecast` is for the sheet as it stands, were it uploaded."""

    verdicts: pl.DataFrame
    forecast: Forecast


def check_updates(plan: Plan, controller: Controller, updates: pl.DataFrame) -> Checked:
    account = plan.account
    rows, row_verdicts = judge_rows(plan, updates)
    defaults = rows.filter(entity="ad_group").select(ad_group_id="id", bid="bid")
    # A new default bid moves every target that inherits it.
    inherited = pl.when("inherits_bid").then(aligned(account.targets, defaults, on="ad_group_id")["bid"])
    stated = account.targets.select(pl.coalesce(account.per_target(rows)["bid"], inherited)).to_series()
    bids = np.where(stated.is_null().to_numpy(), account.bids, stated.to_numpy())

    states = rows.filter(pl.col("state").is_not_null()).select("entity", "id", "state")
    gate = Gate(plan, states)
    proposed = controller.outlook(bids, gate.plan.running)
    judgement = gate.judge(
        bids,
        stated.is_not_null().to_numpy(),
        proposed,
        controller.outlook(gate.fallback, gate.fallback_running),
    )
    return Checked(
        gather([row_verdicts, judgement.verdicts]),
        controller.forecast(bids, account.running(plan.today, states)),
    )
