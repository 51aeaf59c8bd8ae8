"""Where Bidwright holds back of its own accord, inside the hard limits."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta

import numpy as np
import polars as pl

from ad_account.columns import Mask, divide, union
from ad_account.marketplaces import MICROS
from intents.bounds import DEFAULT_STEP, UNBOUNDED, Bound, hard_bounds, scaled, unstated_steps, weekly_range
from intents.clock import shown_last_hour
from intents.goals import Budget, Protect
from intents.plan import Plan
from intents.rules import Rule

# A token bid is at most this share of the target's earlier bid, or of its campaign's median bid.
_TOKEN_SHARE, _TOKEN_SHARE_OF_CAMPAIGN = 0.2, 0.1
# After this long without an impression, the silence is itself the news.
_LONGEST_WAIT = timedelta(28)
FULL_STEPS_AFTER_DAYS = 7
_LOST_GROUND, _FEWEST_IMPRESSIONS, _LARGEST_RECOVERY = 0.75, 100, 0.15


def our_bounds(plan: Plan) -> list[Bound]:
    return [*hard_bounds(plan, ours=True), *(replace(bound, hard=False) for bound in _restraints(plan))]


def parked(plan: Plan) -> Mask:
    """Running targets that someone cut by hand to a token bid."""
    account = plan.account
    earlier = np.maximum(account.trail.bids.max(axis=1), plan.history.earlier_bid * MICROS)
    _, ours = account.trail.last_change()
    usual = account.targets.select(pl.col("bid").median().over("campaign_id")).to_series().to_numpy()
    # Our own cuts add up over the weeks, so only the last change counts once we have had a hand in it.
    earlier = np.where(account.trail.exported_on.any(axis=1), account.trail.bid_before_change(), earlier)
    # A low bid that buys clicks of its own is a cheap target, not a parked one.
    idle = (plan.history.total("clicks") == 0) | (earlier > account.bids)
    token = (account.bids <= _TOKEN_SHARE * earlier) | (
        idle & (account.bids <= _TOKEN_SHARE_OF_CAMPAIGN * usual)
    )
    by_hand = ~ours & account.our_bid["bid"].is_null().to_numpy()
    return np.asarray(plan.running & token & by_hand)


def _awaiting_data(plan: Plan) -> Mask:
    """Changed, and without an impression since. New goals are a new reason to move a bid of ours."""
    account, history = plan.account, plan.history
    changed_on, ours = account.trail.last_change()
    shown = (history.metrics["impressions"] + history.metrics["clicks"]) * (
        history.edges[:-1] >= changed_on[:, None]
    )
    new_goals = ours & (account.our_bid["goals"] != plan.goals_digest).fill_null(False).to_numpy()
    recent = changed_on > (account.data_end - _LONGEST_WAIT).toordinal()
    return np.asarray(recent & (shown.sum(axis=1) < 1) & ~new_goals & ~shown_last_hour(plan))


def _restraints(plan: Plan) -> Iterator[Bound]:
    account, history = plan.account, plan.history
    bids, tick, everywhere = account.bids, account.marketplace.tick, np.ones(len(account), np.bool_)
    yield Bound(Rule.PARKED, parked(plan), bids, bids)
    yield Bound(Rule.NO_NEW_DATA, _awaiting_data(plan), bids, bids)

    (down, up), (lowest, highest) = unstated_steps(plan), weekly_range(plan)
    yield Bound(Rule.MOVED_THIS_WEEK, down & up & ((bids < lowest) | (bids > highest)), bids, bids)
    yield Bound(Rule.STEP_LIMIT, down, lowest=scaled(bids, -DEFAULT_STEP, tick))
    yield Bound(Rule.STEP_LIMIT, up, highest=scaled(bids, DEFAULT_STEP, tick))

    yield from _recoveries(plan)
    yield Bound(Rule.NO_SALES, everywhere & (history.total("sales").sum() == 0), highest=bids)
    yield Bound(Rule.NO_TRAFFIC, history.total("impressions") + history.total("clicks") == 0, lowest=bids)
    if history.days_covered < FULL_STEPS_AFTER_DAYS:
        step = DEFAULT_STEP * history.days_covered / FULL_STEPS_AFTER_DAYS
        # Spend is known at once, though sales are not, so a budget may still cut in full.
        budgeted = union(len(account), (reach.targets for _, reach in plan.of(Budget)))
        yield Bound(Rule.SHORT_HISTORY, ~budgeted, scaled(bids, -step, tick), UNBOUNDED)
        yield Bound(Rule.SHORT_HISTORY, everywhere, 0, scaled(bids, step, tick))


def _recoveries(plan: Plan) -> Iterator[Bound]:
    """Raise a protected target whose last week of impressions fell well short of the month before."""
    account, history, tick = plan.account, plan.history, plan.account.marketplace.tick
    for _, reach in plan.of(Protect):
        week, month = (history.since(account.data_end - timedelta(days - 1)) for days in (7, 42))
        recent, usual = (history.daily_rate("impressions", spans) for spans in (week, month & ~week))
        kept = divide(recent, usual, 1)
        losing = reach.targets & (kept < _LOST_GROUND) & (7 * usual >= _FEWEST_IMPRESSIONS)
        raise_by = np.minimum((1 - np.nan_to_num(kept, nan=1)) / 3, _LARGEST_RECOVERY)
        floor = np.ceil(account.bids * (1 + raise_by) / tick).astype(np.int64) * tick
        yield Bound(Rule.LOSING_GROUND, losing, lowest=floor, reach=reach)
