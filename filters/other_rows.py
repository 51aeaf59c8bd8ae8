"""The gate for rows that are neither a bid nor a pause, whoever wrote them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from ad_account.columns import Floats, Integers, divide
from ad_account.forecast import Outlook
from ad_account.marketplaces import MICROS
from ad_account.sheet_rows import KEY, labels
from filters.creations import judge_creations
from filters.gate import Gate
from filters.settings import judge_settings
from filters.verdicts import Breach, gather, verdicts
from intents.plan import Plan
from intents.pools import Pool
from intents.rules import Rule

_SETTING = pl.col("entity").is_in(["placement", "campaign"])


@dataclass(frozen=True)
class Effect:
    """The account's outlook without the campaigns' new settings and the bids that go with them, and with.

    Unless they are uploaded `as_one`, what one campaign frees is not counted for another.
    """

    before: Outlook
    after: Outlook
    as_one: bool = False


def judge_others(gate: Gate, bids: Integers, rows: pl.DataFrame, effect: Effect) -> pl.DataFrame:
    """Verdicts on `SHEET_ROWS`, each with its row's `id` for a `target_id`. `bids` go with the rows."""
    plan = gate.plan
    if rows.is_empty():
        return gather([])
    known = (
        pl.col("campaign_id").is_in(plan.account.campaigns.table["campaign_id"].implode()).fill_null(False)
    )
    updates = pl.col("operation") == "update"
    settings = rows.filter(_SETTING, known, updates | (pl.col("entity") == "placement"))
    listed = pl.concat(sheet.campaigns["campaign_id"] for sheet in plan.account.sheets).implode()
    found = [
        Breach(Rule.DUPLICATE_ROW, rows.filter(pl.struct(KEY).is_duplicated())),
        Breach(
            Rule.UNKNOWN_TARGET,
            rows.filter(_SETTING, updates, ~pl.col("campaign_id").is_in(listed).fill_null(False)),
        ),
        *judge_settings(plan, [bound for bound in gate.bounds if bound.hard], bids, settings),
        *judge_creations(plan, rows),
    ]
    rejected = pl.concat(breach.rows["id"] for breach in found)
    found += _over_the_totals(
        plan, gate.pools, settings.filter(~pl.col("id").is_in(rejected.implode())), effect
    )
    return as_verdicts(plan, found)


def as_verdicts(plan: Plan, breaches: Iterable[Breach]) -> pl.DataFrame:
    judged = gather([_verdicts(plan, breach) for breach in breaches if len(breach.rows)])
    return judged.unique(["filter", "target_id", "goal_number"], keep="first", maintain_order=True)


def added_usage(plan: Plan, pools: Sequence[Pool], effect: Effect) -> Floats:
    """(pool, campaign) what each campaign's settings add to each pool's total."""
    added = [
        plan.account.campaigns.sum(pool.usage(effect.after) - pool.usage(effect.before)) for pool in pools
    ]
    return np.array(added).reshape(len(pools), len(plan.account.campaigns))


def _over_the_totals(
    plan: Plan, pools: Sequence[Pool], rows: pl.DataFrame, effect: Effect
) -> Iterator[Breach]:
    """Reject the campaigns that add most to a failing total for least, until the rest fit."""
    campaigns, money = plan.account.campaigns, plan.account.marketplace.money
    places = campaigns.places(rows["campaign_id"]).to_numpy()
    standing, sales = (
        np.isin(np.arange(len(campaigns)), places),
        campaigns.sum(effect.after.sales - effect.before.sales),
    )
    for pool, added in zip(pools, added_usage(plan, pools, effect), strict=True):
        adding = np.flatnonzero(standing & (added > 1e-9))
        adding = adding[np.argsort(-divide(sales, added)[adding], kind="stable")]
        freed = added[standing & (added < 0)].sum() * effect.as_one
        excess = pool.excess(effect.before) + freed + added[adding].cumsum()
        if (over := adding[excess > 0]).size:
            standing[over], rule = False, Rule(pool.reach.goal.kind)
            detail = f"with these changes, forecast spend is {money(excess[-1])} a day over {rule.meaning}"
            yield Breach(rule, rows.filter(np.isin(places, over)), pool.reach, pool.stated, detail)


def _verdicts(plan: Plan, breach: Breach) -> pl.DataFrame:
    rows = breach.rows.update(
        plan.account.campaigns.table.select("campaign_id", "campaign"), on="campaign_id"
    )
    stated = rows.select(
        "campaign",
        target_id="id",
        target=labels(),
        proposed=pl.when(pl.col("value") >= 0).then("value")
        / pl.when(entity="placement").then(1).otherwise(MICROS),
        limit=pl.col("limit") if "limit" in rows.columns else pl.lit(breach.limit, pl.Float64),
    )
    return verdicts(plan, stated, breach.rule, breach.reach, detail=breach.detail)
