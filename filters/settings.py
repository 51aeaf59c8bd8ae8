"""The filters that judge a campaign's own settings: its placement adjustments and its daily budget."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from ad_account.account import Account
from ad_account.campaigns import with_uplifts
from ad_account.columns import Floats, Integers, Mask
from ad_account.marketplaces import to_micros
from ad_account.sheet_rows import HIGHEST_PERCENT
from filters.verdicts import Breach
from intents.bounds import Bound
from intents.goals import BidLimits
from intents.plan import Plan
from intents.rules import Rule

# These are about how much traffic a target buys, which an adjustment or a budget changes as a bid does.
NO_MORE, NO_LESS = (Rule.OUT_OF_STOCK, Rule.STOCK_GUARD), (Rule.PROTECT,)
NO_CHANGE = (Rule.STALE_DATA, Rule.PARTIAL_DATA, Rule.FREEZE)


def max_uplift_with(account: Account, rows: pl.DataFrame) -> Floats:
    """(target,) the most that a click can cost for each unit of bid, once these `SHEET_ROWS` are uploaded."""
    campaigns = account.campaigns
    stated = rows.filter(entity="placement").select("campaign_id", placement="text", percent="value")
    adjustments = pl.concat([campaigns.adjustments, stated.drop_nulls()], how="diagonal")
    strategies = (
        rows.filter(entity="campaign").select("campaign_id", "strategy").unique("campaign_id", keep="last")
    )
    changed = with_uplifts(
        campaigns.table.update(strategies, on="campaign_id"),
        adjustments.unique(["campaign_id", "placement"], keep="last"),
    )
    return changed["max_uplift"].gather(campaigns.of_target).to_numpy()


def with_room_made(plan: Plan, rows: pl.DataFrame) -> Plan:
    """The plan in which rows that lower an adjustment have made room under a max_cpc for the bids
    beside them.
    """
    account = plan.account
    uplift = np.minimum(
        account.floats("max_uplift"), max_uplift_with(account, rows.filter(pl.col("value").fill_null(0) >= 0))
    )
    return replace(plan, account=replace(account, targets=account.targets.with_columns(max_uplift=uplift)))


def with_present_settings(account: Account, rows: pl.DataFrame) -> pl.DataFrame:
    """Placement and campaign rows with their campaign's `place`, its `kept_*` fields and `old_value`."""
    campaigns = account.campaigns
    percents = campaigns.adjustments.group_by("campaign_id", text="placement").agg(pl.col("percent").max())
    kept = campaigns.table.with_row_index("place").select(
        "campaign_id", "place", "daily_budget", pl.col("portfolio_id", "end", "strategy").name.prefix("kept_")
    )
    return (
        rows.join(kept, on="campaign_id", maintain_order="left")
        .join(percents, on=["campaign_id", "text"], how="left", maintain_order="left")
        .with_columns(
            old_value=pl.when(entity="placement")
            .then(pl.col("percent").fill_null(0))
            .otherwise("daily_budget")
        )
    )


def judge_settings(
    plan: Plan, bounds: Sequence[Bound], bids: Integers, stated: pl.DataFrame
) -> Iterator[Breach]:
    """`stated` are placement and campaign rows of known campaigns, and `bids` those that go with them."""
    account, market, campaigns = plan.account, plan.account.marketplace, plan.account.campaigns
    rows = with_present_settings(account, stated)
    value, old, placement = pl.col("value"), pl.col("old_value"), pl.col("entity") == "placement"
    rows = rows.with_columns(
        ratio=pl.when(placement).then((100 + value) / (100 + old)).otherwise(value / old).fill_null(1),
        bolder=~placement
        & (pl.col("strategy") == "up_and_down")
        & pl.col("kept_strategy").ne_missing("up_and_down"),
    )

    def least(values: Floats, targets: Mask) -> pl.Series:
        """For each row, the least of its campaign's running targets among these."""
        lowest, inside = np.full(len(campaigns), np.inf), targets & plan.running
        np.minimum.at(lowest, campaigns.of_target[inside], values[inside])
        return pl.Series(lowest[rows["place"].to_numpy()])

    yield Breach(Rule.PLACEMENT_RANGE, rows.filter(placement, ~value.is_between(0, HIGHEST_PERCENT)))
    yield Breach(
        Rule.BUDGET_RANGE, rows.filter(~placement, ~value.is_between(market.min_budget, market.max_budget))
    )
    yield Breach(
        Rule.CAMPAIGN_BUDGET,
        rows.filter(~placement, value < old, -value > least(-bids.astype(float), plan.running)),
    )
    erased = (
        pl.col(name).is_null() & pl.col(f"kept_{name}").is_not_null() for name in ("portfolio_id", "end")
    )
    yield Breach(
        Rule.CAMPAIGN_FIELDS,
        rows.filter(~placement, pl.col("state").ne_missing("archived"), pl.any_horizontal(erased)),
    )

    ratio = pl.col("ratio")
    for bound in bounds:
        touched = least(np.zeros(len(bids)), bound.targets).is_finite()
        # A raise of an adjustment is no raise where the base bid falls to suit.
        if bound.rule in NO_MORE:
            room = pl.when(placement).then(least(bound.ceiling() / bids, bound.targets).clip(1)).otherwise(1)
            yield Breach(
                bound.rule, rows.filter(touched, (ratio > room * (1 + 1e-9)) | pl.col("bolder")), bound.reach
            )
        elif bound.rule in NO_LESS:
            room = (
                pl.when(placement)
                .then(least(bids / bound.floor().clip(1), bound.targets).clip(1))
                .otherwise(1)
            )
            yield Breach(bound.rule, rows.filter(touched, ratio * room < 1 - 1e-9), bound.reach)
        elif bound.rule in NO_CHANGE:
            yield Breach(bound.rule, rows.filter(touched, (ratio != 1) | pl.col("bolder")), bound.reach)

    dearest = bids * max_uplift_with(account, stated)
    for goal, reach in plan.of(BidLimits):
        if goal.max_cpc:
            over = -least(-dearest, reach.targets) > to_micros(goal.max_cpc) + 0.5
            raising = rows.filter(over, (placement & (ratio > 1)) | pl.col("bolder"))
            yield Breach(
                Rule.BID_LIMITS,
                raising,
                reach,
                float(goal.max_cpc),
                "a click could then cost more than max_cpc",
            )
