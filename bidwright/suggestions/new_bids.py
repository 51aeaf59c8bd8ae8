"""Starting bids, brought inside the limits that will reach them."""

import numpy as np
import polars as pl

from intents.bounds import UNBOUNDED, Bound, bid_limits, narrow
from intents.newcomers import as_if_created
from intents.plan import Plan
from intents.rules import Rule


def within_limits(plan: Plan, rows: pl.DataFrame) -> pl.DataFrame:
    """`SHEET_ROWS` whose new targets and ad groups bid whole, legal amounts."""
    market, bidding = plan.account.marketplace, rows["entity"].is_in(["target", "ad_group"])
    future = as_if_created(plan, rows.with_columns(pl.col("match_type").fill_null("auto")), rows)
    everywhere = np.ones(len(rows), np.bool_)
    budget = (
        future.account.targets["daily_budget"].fill_null(UNBOUNDED).to_numpy() // market.tick * market.tick
    )
    legal = narrow(
        [
            Bound(Rule.MARKETPLACE_BID, everywhere, market.min_bid, market.max_bid),
            Bound(Rule.CAMPAIGN_BUDGET, everywhere, highest=budget),
            *bid_limits(future),
        ]
    )
    bids = legal.nearest(
        (rows["value"].fill_null(0).to_numpy() + market.tick // 2) // market.tick * market.tick
    )
    return rows.with_columns(value=pl.when(bidding).then(pl.Series(bids)).otherwise("value"))
