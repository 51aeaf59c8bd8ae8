"""Pausing what a `pause` goal names, and resuming it afterwards."""

from collections.abc import Sequence
from datetime import timedelta

import polars as pl

from ad_account.account import Account
from ad_account.columns import Mask
from intents.goals import Freeze, Pause
from intents.reach import Reach

SWITCHES = pl.Schema({"entity": pl.String, "id": pl.String, "state": pl.String, "goal": pl.Int64})


def entities(
    account: Account, targets: Mask | bool = True, ads: Mask | bool = True, *, ad_groups: bool = True
) -> pl.DataFrame:
    """The `entity`, `id` and `state` of what a sheet can switch, with a name (`target`) and `campaign`.

    With `ad_groups`, also the ad groups and campaigns of those targets.
    """
    rows = account.targets.filter(targets)
    campaigns = account.targets.select("campaign_id", "campaign").unique("campaign_id")
    parts = [
        rows.select("campaign", "state", entity=pl.lit("target"), id="target_id", target="label"),
        account.ads.filter(ads)
        .join(campaigns, on="campaign_id", how="left")
        .select(
            "campaign",
            "state",
            entity=pl.lit("ad"),
            id="ad_id",
            target="product ad " + pl.coalesce("sku", "asin"),
        ),
        rows.filter(ad_groups, pl.col("ad_group_id").is_first_distinct()).select(
            "campaign",
            state="ad_group_state",
            entity=pl.lit("ad_group"),
            id="ad_group_id",
            target="ad group " + pl.col("ad_group"),
        ),
        rows.filter(ad_groups, pl.col("campaign_id").is_first_distinct()).select(
            "campaign",
            state="campaign_state",
            entity=pl.lit("campaign"),
            id="campaign_id",
            target="campaign " + pl.col("campaign"),
        ),
    ]
    return pl.concat(parts)


def paused_by(account: Account, reach: Reach) -> pl.DataFrame:
    return entities(
        account, reach.targets & (not reach.by_product), reach.ads & reach.by_product, ad_groups=False
    )


def covered_by(account: Account, reach: Reach) -> pl.DataFrame:
    """Everything whose change of state would touch a goal's scope."""
    return entities(account, reach.targets, reach.ads & (not reach.goal.scope.picks_targets))


def planned_switches(account: Account, goals: Sequence[Reach]) -> pl.DataFrame:
    """The changes of state that the active goals call for, each with its goal's number."""
    switches, resumable = [pl.DataFrame(schema=SWITCHES)], _paused_by_us(account)
    for reach in goals:
        if isinstance(reach.goal, Pause):
            held = paused_by(account, reach)
            to_pause = held.filter(pl.col("state") == "enabled")
            switches.append(
                to_pause.select("entity", "id", state=pl.lit("paused"), goal=pl.lit(reach.number, pl.Int64))
            )
        elif isinstance(reach.goal, Freeze):
            held = covered_by(account, reach)
        else:
            continue
        resumable = resumable.join(held, on=["entity", "id"], how="anti")
    switches.append(resumable.with_columns(state=pl.lit("enabled"), goal=pl.lit(None, pl.Int64)))
    return pl.concat(switches).unique(["entity", "id"], keep="first").sort("entity", "id")


def _paused_by_us(account: Account) -> pl.DataFrame:
    """What we paused and no later sheet has shown enabled or archived. Any other pause is the owner's."""
    key = ["entity", "id"]
    ours = account.exports.filter(pl.col("state") == "paused").unique(key, keep="last")
    if ours.is_empty():
        return ours.select(key)
    for sheet in account.sheets:
        states = pl.concat(
            [
                sheet.targets.select(entity=pl.lit("target"), id="target_id", seen="state"),
                sheet.ads.select(entity=pl.lit("ad"), id="ad_id", seen="state"),
            ]
        )
        later = (pl.col("after_import") < sheet.sequence) & (pl.col("day") <= sheet.seen_on + timedelta(1))
        ended = ours.filter(later).join(states.filter(pl.col("seen") != "paused"), on=key)
        ours = ours.join(ended, on=key, how="anti")
    return ours.select(key).join(entities(account), on=key, how="semi")
