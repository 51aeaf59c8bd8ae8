"""The limits on each single bid, in exact money and in order of precedence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal

import numpy as np
import polars as pl

from ad_account.columns import Integers, Mask
from ad_account.marketplaces import to_micros
from intents.goals import BidLimits, Freeze, Pause, Protect, StepLimit, StockGuard
from intents.plan import STALE_AFTER_DAYS, Plan
from intents.reach import Reach
from intents.rules import Rule
from intents.stock import scarcity

UNBOUNDED = 2**52
DEFAULT_STEP = Decimal("0.25")


@dataclass(frozen=True)
class Bound:
    """A range of bids, in micros, for some targets. One that is not `hard` rejects nothing."""

    rule: Rule
    targets: Mask
    lowest: Integers | int = 0
    highest: Integers | int = UNBOUNDED
    reach: Reach | None = None
    hard: bool = True

    def floor(self) -> Integers:
        return np.where(self.targets, self.lowest, 0)

    def ceiling(self) -> Integers:
        return np.where(self.targets, self.highest, UNBOUNDED)


@dataclass(frozen=True)
class LegalRange:
    """`floor_by` and `ceiling_by` index the bound that sets each end."""

    lowest: Integers
    highest: Integers
    floor_by: Integers
    ceiling_by: Integers

    def nearest(self, bids: Integers) -> Integers:
        return np.clip(bids, self.lowest, self.highest)


def narrow(bounds: Sequence[Bound]) -> LegalRange:
    """Intersect bounds in order. One that collides with an earlier one is kept as nearly as it can be."""
    size = len(bounds[0].targets)
    lowest, highest = np.zeros(size, np.int64), np.full(size, UNBOUNDED)
    floor_by, ceiling_by = np.zeros(size, np.int64), np.zeros(size, np.int64)
    for index, bound in enumerate(bounds):
        ceiling = np.clip(bound.ceiling(), lowest, highest)
        floor = np.clip(bound.floor(), lowest, ceiling)
        floor_by[floor > lowest], ceiling_by[ceiling < highest] = index, index
        lowest, highest = floor, ceiling
    return LegalRange(lowest, highest, floor_by, ceiling_by)


def scaled(bids: Integers, change: Decimal, tick: int) -> Integers:
    """The furthest whole tick within a signed fractional `change` of each bid. One tick is always allowed."""
    whole = (bids + tick - 1 if change.is_signed() else bids) // tick
    ticks = np.maximum(whole * int(abs(change) * 10**9) // 10**9, 1)
    return (whole - ticks if change.is_signed() else whole + ticks) * tick


def hard_bounds(plan: Plan, *, ours: bool) -> list[Bound]:
    """The limits that bind a bid. With `ours`, also those that only Bidwright is bound by."""
    account, market = plan.account, plan.account.marketplace
    bids, everywhere = account.bids, np.ones(len(account), np.bool_)

    def hold(rule: Rule, targets: Mask, reach: Reach | None = None) -> Bound:
        return Bound(rule, targets, bids, bids, reach)

    pauses = [hold(Rule.PAUSE, reach.targets, reach) for _, reach in plan.of(Pause) if not reach.by_product]
    dormant = ~account.parents_active(plan.today, plan.switches) | account.where(
        pl.col("state") == "archived"
    )
    bounds = [
        hold(Rule.STALE_DATA, everywhere & (plan.data_age > STALE_AFTER_DAYS)),
        hold(Rule.INACTIVE_PARENT, dormant),
    ]
    if ours:
        bounds += [*pauses, hold(Rule.NOT_LISTED, ~account.listed), hold(Rule.NOT_RUNNING, ~plan.running)]
    guards, restored = _stock_guards(plan)
    budget = account.targets["daily_budget"].fill_null(UNBOUNDED).to_numpy()
    bounds += [
        Bound(Rule.MARKETPLACE_BID, everywhere, market.min_bid, market.max_bid),
        Bound(Rule.CAMPAIGN_BUDGET, everywhere, highest=budget // market.tick * market.tick),
        *(hold(Rule.FREEZE, reach.targets, reach) for _, reach in plan.of(Freeze)),
        *([] if ours else pauses),
        Bound(Rule.OUT_OF_STOCK, account.where(pl.col("out_of_stock")), highest=bids),
        *bid_limits(plan),
        *guards,
        Bound(Rule.RESTOCKED, (restored > 0) & ours, restored, restored),
        hold(Rule.PARTIAL_DATA, everywhere & bool(account.sheets[-1].download_errors)),
        *(Bound(Rule.PROTECT, reach.targets, lowest=bids, reach=reach) for _, reach in plan.of(Protect)),
        *(replace(step, highest=np.maximum(step.highest, restored)) for step in _step_limits(plan)),
    ]
    return bounds


def bid_limits(plan: Plan) -> Iterator[Bound]:
    """Ceilings come before floors: if two ever cross, the one that spends less wins."""
    tick = plan.account.marketplace.tick
    for goal, reach in plan.of(BidLimits):
        if goal.max_bid:
            yield Bound(
                Rule.BID_LIMITS, reach.targets, highest=to_micros(goal.max_bid) // tick * tick, reach=reach
            )
        if goal.max_cpc:
            # Uplifts are products of whole percentages, so the allowance covers only rounding as floats.
            ticks = (
                to_micros(goal.max_cpc) / np.nan_to_num(plan.account.floats("max_uplift"), nan=1) / tick
                + 1e-9
            )
            yield Bound(Rule.BID_LIMITS, reach.targets, highest=ticks.astype(np.int64) * tick, reach=reach)
    for goal, reach in plan.of(BidLimits):
        if goal.min_bid:
            yield Bound(
                Rule.BID_LIMITS, reach.targets, lowest=-(-to_micros(goal.min_bid) // tick) * tick, reach=reach
            )


def unguarded_bids(plan: Plan) -> Integers:
    """Each bid as it was before any stock guard's cut, so that cuts neither compound nor stick."""
    remembered = plan.account.our_bid["resume_bid"].fill_null(0).to_numpy()
    return np.where(remembered > 0, remembered, plan.account.bids)


def _stock_guards(plan: Plan) -> tuple[list[Bound], Integers]:
    """The guards' bounds, and for each restocked target the bid to return to, or else 0."""
    account, tick = plan.account, plan.account.marketplace.tick
    unguarded, bounds = unguarded_bids(plan), []
    still_guarded = account.where(pl.col("out_of_stock"))
    for goal, reach in plan.of(StockGuard):
        stock = scarcity(goal, reach, account)
        cut = np.round(unguarded * stock.kept / tick).astype(np.int64) * tick
        still_guarded = still_guarded | stock.low | stock.unknown
        bounds.append(Bound(Rule.STOCK_GUARD, stock.low, highest=np.minimum(account.bids, cut), reach=reach))
    return bounds, unguarded * ((unguarded != account.bids) & ~still_guarded)


def unstated_steps(plan: Plan) -> tuple[Mask, Mask]:
    """The targets for which no goal states a step down, and a step up."""
    down, up = np.ones((2, len(plan.account)), np.bool_)
    for goal, reach in plan.of(StepLimit):
        down &= ~reach.targets | (goal.max_down is None)
        up &= ~reach.targets | (goal.max_up is None)
    return down, up


def weekly_range(plan: Plan) -> tuple[Integers, Integers]:
    """25% either side of each bid as it was seven days ago."""
    week_ago, tick = (
        plan.account.trail.last_known_bid(plan.today - timedelta(7)),
        plan.account.marketplace.tick,
    )
    return scaled(week_ago, -DEFAULT_STEP, tick), scaled(week_ago, DEFAULT_STEP, tick)


def _step_limits(plan: Plan) -> Iterator[Bound]:
    bids, tick = plan.account.bids, plan.account.marketplace.tick
    for goal, reach in plan.of(StepLimit):
        lowest = 0 if goal.max_down is None else scaled(bids, goal.max_down.copy_negate(), tick)
        highest = UNBOUNDED if goal.max_up is None else scaled(bids, goal.max_up, tick)
        yield Bound(Rule.STEP_LIMIT, reach.targets, lowest, highest, reach)
    (down, up), (lowest, highest) = unstated_steps(plan), weekly_range(plan)
    # A step limit never forces a move, so the bid in force is always inside it.
    yield Bound(
        Rule.STEP_LIMIT,
        down | up,
        np.where(down, np.minimum(lowest, bids), 0),
        np.where(up, np.maximum(highest, bids), UNBOUNDED),
    )
