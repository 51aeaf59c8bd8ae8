"""What is wrong with a set of goals for an account, and what its owner should know before confirming."""

from collections.abc import Iterator
from datetime import date
from decimal import Decimal

import numpy as np
import polars as pl

from ad_account.account import Account
from ad_account.errors import Refusal
from ad_account.marketplaces import MICROS, to_micros
from ad_account.wording import count, listing
from intents import goals as kinds
from intents.goals import PRODUCT_KEYS, Goal
from intents.plan import Plan
from intents.reach import Reach, unknown_names
from intents.readback import NOUNS
from intents.stock import scarcity


def refuse_impossible(plan: Plan, new: list[Reach]) -> None:
    """Refuse goals that name nothing, lack the facts they rest on, or contradict another."""
    for reach in new:
        refusal = next(_faults(plan, reach), None)
        if refusal:
            raise refusal.at(f"goal {reach.number}")


def _faults(plan: Plan, reach: Reach) -> Iterator[Refusal]:
    account, goal = plan.account, reach.goal
    for unknown in unknown_names(goal.scope, account):
        remedy = "Check the spelling, or import a catalog or bulk sheet that has it."
        yield Refusal(
            f"No {NOUNS[unknown.key]} in this account is called “{unknown.name}”.",
            f"Did you mean “{unknown.nearest}”?" if unknown.nearest else remedy,
        )
    if goal.scope.mentions("brand_terms") and not plan.brand_terms:
        yield Refusal(
            "Its scope uses brand terms, and none are listed.", "Add `brand_terms: [...]` to the goals file."
        )

    needed = plan.margin_needed(reach)
    if needed and needed[1].any() and np.array_equal(needed[1], plan.lacks_margin(reach)):
        columns = "price and fees" if isinstance(goal, kinds.Liquidate) else "price, unit_cost and fees"
        instead = "state an ACOS ceiling instead" if isinstance(goal, kinds.Profit) else "give it a max_acos"
        yield Refusal(
            f"This {goal.kind} goal needs margins, and none in its scope is known.",
            f"Import a catalog with {columns}, or {instead}.",
        )
    if (
        isinstance(goal, kinds.StockGuard)
        and reach.targets.any()
        and np.array_equal(scarcity(goal, reach, account).unknown, reach.targets)
    ):
        columns = "stock and units_per_day" if goal.days_cover else "stock"
        yield Refusal("No stock level in this goal's scope is known.", f"Import a catalog with {columns}.")

    if isinstance(goal, kinds.Tacos) and plan.total_sales(reach) is None:
        which = (
            "by child ASIN, with its --period"
            if goal.scope.named() or goal.scope.exclude
            else "by date, or by child ASIN with its --period"
        )
        yield Refusal(
            "A tacos goal needs total sales, and none are known for its scope.",
            f"Import a Business Report {which}, or state an ACOS ceiling instead.",
        )
    if isinstance(goal, kinds.BidLimits):
        yield from _impossible_bids(plan, goal, reach)


def _impossible_bids(plan: Plan, goal: kinds.BidLimits, reach: Reach) -> Iterator[Refusal]:
    market = plan.account.marketplace
    lowest = max(to_micros(goal.min_bid or "0"), market.min_bid)
    highest = min([market.max_bid, *(to_micros(cap) for cap in (goal.max_bid, goal.max_cpc) if cap)])
    if lowest > highest // market.tick * market.tick:
        yield Refusal(
            f"Amazon {market.code} takes no bid within these limits.",
            f"Bids run from {market.money(market.min_bid / MICROS)} to "
            f"{market.money(market.max_bid / MICROS)}.",
        )
    for other in _overlapping(plan, reach):
        if isinstance(other.goal, kinds.BidLimits) and not _takes_turns(goal, other.goal):
            pairs = [(goal.min_bid, other.goal.max_bid), (other.goal.min_bid, goal.max_bid)]
            if any(floor and cap and floor > cap for floor, cap in pairs):
                shared = count(int((reach.targets & other.targets).sum()), "target")
                yield Refusal(
                    f"With goal {other.number} it puts min_bid above max_bid on {shared}.",
                    "Change one of them, or exclude one's scope from the other.",
                )


def _takes_turns(first: Goal, second: Goal) -> bool:
    """Whether one is a temporary goal that stands in for the other."""
    return (
        first.kind == second.kind
        and bool(first.window) != bool(second.window)
        and first.scope.same_as(second.scope)
    )


def days_of_goal(goal: Goal) -> tuple[date, date]:
    return (goal.window and goal.window.start) or date.min, (goal.window and goal.window.end) or date.max


def _overlapping(plan: Plan, reach: Reach) -> Iterator[Reach]:
    """Other goals that share a target with this one on some day from today on."""
    for other in sorted((*plan.goals, *plan.inactive), key=lambda other: other.number):
        starts, ends = zip(days_of_goal(reach.goal), days_of_goal(other.goal), strict=True)
        if (
            other is not reach
            and max(*starts, plan.today) <= min(ends)
            and (reach.targets & other.targets).any()
        ):
            yield other


def _ceiling(goal: Goal) -> tuple[str, Decimal] | None:
    """A goal's upper limit, under a name that it shares with the limits it can be compared to."""
    for field in ("max_acos", "max_cpa", "max_tacos", "max_bid", "max_cpc", "max_up"):
        if limit := getattr(goal, field, None):
            return field, limit
    return (goal.period, goal.amount) if isinstance(goal, kinds.Budget) else None


def remarks(plan: Plan, reach: Reach) -> Iterator[str]:
    """What a reader of the goal's sentence would not guess."""
    account, goal, money = plan.account, reach.goal, plan.account.marketplace.money
    if not reach.targets.any():
        yield "It reaches no target."
        return
    yield from _split_ad_groups(account, reach)
    if isinstance(goal, kinds.BidLimits) and (goal.max_bid or goal.max_cpc):
        uplift = float(account.floats("max_uplift")[reach.targets].max())
        if uplift > 1 and goal.max_cpc:
            yield (
                f"Placement adjustments and dynamic bidding multiply a bid by up to {uplift:.3g}, "
                f"which there allows a bid of {money(int(float(goal.max_cpc) / uplift * 100 + 1e-9) / 100)}."
            )
        elif uplift > 1 and goal.max_bid:
            yield (
                f"With placement adjustments and dynamic bidding, a bid of {money(goal.max_bid)} "
                f"can pay up to {money(float(goal.max_bid) * uplift)} a click. A max_cpc would bound that."
            )
    if isinstance(goal, kinds.Tacos) and (sold := plan.total_sales(reach)):
        yield (
            f"From {sold.start} to {sold.end} it sold {money(sold.all)} a day, "
            f"{money(sold.organic)} of that without ads. "
            "Only Sponsored Products spend is counted."
        )
    if isinstance(goal, kinds.Liquidate) and goal.window and goal.window.end:
        yield from _pace_to_clear(account, reach, (goal.window.end - plan.today).days + 1)
    own = _ceiling(goal)
    for other in _overlapping(plan, reach):
        wider = _ceiling(other.goal)
        if _takes_turns(goal, other.goal):
            yield from [f"While it is active it replaces goal {other.number}."] if goal.window else []
        elif (
            own
            and wider
            and own[0] == wider[0]
            and own[1] > wider[1]
            and not (reach.targets & ~other.targets).any()
        ):
            yield (
                f"It is looser than goal {other.number}, which still covers these targets. "
                f"To give them the room, exclude this scope from goal {other.number}."
            )
        elif isinstance(other.goal, kinds.Freeze | kinds.Pause) and isinstance(
            goal, kinds.Objective | kinds.Protect
        ):
            shared = count(int((reach.targets & other.targets).sum()), "target")
            yield f"Goal {other.number} ({other.goal.kind}) comes first on {shared}."


def cautions(account: Account, reach: Reach) -> Iterator[str]:
    """Signs that a goal is not what its owner meant."""
    goal, money = reach.goal, account.marketplace.money
    prices = account.floats("price")[reach.targets] / MICROS
    if isinstance(goal, kinds.BidLimits) and np.isfinite(prices).any():
        bid, price = max(goal.max_bid or 0, goal.max_cpc or 0, goal.min_bid or 0), float(np.nanmax(prices))
        if bid > price:
            yield (
                f"A bid of {money(bid)} is more than the product's price of {money(price)}. "
                f"Did you mean {money(bid / Decimal(100))}?"
            )
    if (
        isinstance(goal, kinds.Grow)
        and reach.targets.any()
        and account.where(pl.col("out_of_stock"))[reach.targets].all()
    ):
        yield "Its products are out of stock, so no bid will be raised."


def _pace_to_clear(account: Account, reach: Reach, days: int) -> Iterator[str]:
    products = account.ads.filter(reach.ads).unique(["sku", "asin"]).drop_nulls(["stock", "units_per_day"])
    stock, pace = int(products["stock"].sum()), float(products["units_per_day"].sum())
    if days > 0 and stock > 2 * pace * days:
        yield (
            f"Clearing {stock:,} units in time takes {stock / days:,.0f} a day, against {pace:g} now. "
            "Ads alone are unlikely to do that."
        )


def _split_ad_groups(account: Account, reach: Reach) -> Iterator[str]:
    if not reach.goal.scope.mentions(*PRODUCT_KEYS) or (
        isinstance(reach.goal, kinds.Pause) and reach.by_product
    ):
        return
    sides = account.ads.with_columns(inside=reach.ads).filter("shown").group_by("ad_group_id")
    split = sides.agg(split=pl.col("inside").n_unique() > 1).filter("split")["ad_group_id"]
    shared = account.targets.with_columns(inside=reach.targets).filter(account.among("ad_group_id", split))
    groups = shared.group_by("campaign", "ad_group").agg(pl.col("inside").any()).sort("campaign", "ad_group")
    for inside, side in [(True, "inside"), (False, "outside")]:
        names = [f"“{group}” in “{campaign}”" for campaign, group, _ in groups.filter(inside=inside).rows()]
        if names:
            yield (
                "Products on both sides of this scope share the bids of ad group "
                f"{listing(names)}, which count as {side} it."
            )
