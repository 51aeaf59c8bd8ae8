"""The goals as they would reach keywords, targets and campaigns that do not exist yet."""

from dataclasses import replace

import polars as pl

from ad_account.products import ad_group_facts, describe_ads
from ad_account.records import ADS
from intents.plan import Plan
from intents.reach import ads_in, targets_in

_OF_CAMPAIGN = ["campaign", "portfolio", "portfolio_id", "campaign_state", "daily_budget", "max_uplift"]


def as_if_created(plan: Plan, newcomers: pl.DataFrame, sheet: pl.DataFrame) -> Plan:
    """A plan whose targets are `newcomers`, fit only for asking what reaches them.

    Both are `SHEET_ROWS`. Their parents and product ads are in the account, or are created in `sheet`.
    """
    account, created = plan.account, sheet.filter(operation="create")
    top = created.filter(entity="placement").group_by("campaign_id").agg(top=pl.col("value").max())
    new_campaigns = (
        created.filter(entity="campaign")
        .join(top, on="campaign_id", how="left")
        .select(
            "campaign_id",
            "campaign",
            "portfolio_id",
            campaign_state="state",
            daily_budget="value",
            max_uplift=(1 + pl.col("top").fill_null(0) / 100)
            * pl.when(strategy="up_and_down").then(2.0).otherwise(1.0),
        )
    )
    campaigns = pl.concat(
        [account.targets.select("campaign_id", *_OF_CAMPAIGN), new_campaigns], how="diagonal"
    )
    groups = pl.concat(
        [
            account.targets.select("ad_group_id", "ad_group"),
            created.filter(entity="ad_group").select("ad_group_id", "ad_group"),
        ]
    )
    new_ads = created.filter(entity="ad").select(
        "campaign_id", "ad_group_id", "sku", "asin", "state", ad_id="id", clicks=None, eligible=True
    )
    ads = pl.concat([account.ads, describe_ads(new_ads.select(ADS.names()).cast(ADS), account.products)])
    targets = (
        newcomers.select(
            "campaign_id", "ad_group_id", "text", "match_type", "state", target_id="id", bid="value"
        )
        .join(
            campaigns.unique("campaign_id", keep="first"), on="campaign_id", how="left", maintain_order="left"
        )
        .join(groups.unique("ad_group_id", keep="first"), on="ad_group_id", how="left", maintain_order="left")
        .join(ad_group_facts(ads), on="ad_group_id", how="left", maintain_order="left")
    )
    future = replace(account, targets=targets, ads=ads)
    goals = (
        replace(
            reach,
            targets=targets_in(reach.goal.scope, future, plan.brand_terms),
            ads=ads_in(reach.goal.scope, future),
        )
        for reach in plan.goals
    )
    return replace(plan, account=future, goals=tuple(goals))
