"""The filters that judge a sheet's rows before their bids: is the id known, and stated once?"""

import polars as pl

from ad_account.marketplaces import MICROS
from filters.verdicts import gather, verdicts
from intents.plan import Plan
from intents.rules import Rule
from intents.switches import entities

_KEY = ["entity", "id"]


def judge_rows(plan: Plan, updates: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Split Update rows into those that can be judged further, and verdicts on the rest."""
    rows = updates.join(
        entities(plan.account).select(*_KEY, "target", "campaign", known=True),
        on=_KEY,
        how="left",
        maintain_order="left",
    )
    unknown, repeated = pl.col("known").is_null(), pl.struct(_KEY).is_duplicated()
    proposed = pl.when(pl.col("bid").is_finite()).then(pl.col("bid") / MICROS)
    found = [
        verdicts(
            plan,
            rows.filter(broken)
            .unique(_KEY, keep="last", maintain_order=True)
            .select("target", "campaign", target_id="id", proposed=proposed),
            rule,
        )
        for rule, broken in [(Rule.UNKNOWN_TARGET, unknown), (Rule.DUPLICATE_ROW, repeated)]
    ]
    return rows.filter(~unknown, ~repeated).select(updates.columns), gather(found)
