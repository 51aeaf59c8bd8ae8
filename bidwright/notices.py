"""What an account's owner should be told about its data and its goals."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from ad_account.columns import Integers, Mask
from ad_account.marketplaces import MICROS, Marketplace
from ad_account.records import BulkSheet
from ad_account.wording import count, listing
from intents.bounds import Bound, narrow
from intents.goals import Objective, StockGuard, Tacos
from intents.plan import WARN_AFTER_DAYS, Plan
from intents.reach import unknown_names
from intents.readback import NOUNS
from intents.restraint import FULL_STEPS_AFTER_DAYS, parked
from intents.rules import Rule
from intents.stock import scarcity

_OLD_STOCK_DAYS, _OLD_SALES_DAYS = 7, 14
_FALLS_TO_FLAG = 3


def _some(plan: Plan, targets: Mask, noun: str = "target") -> str:
    return f"{count(int(targets.sum()), noun)} ({listing(plan.account.labels(targets), most=3)})"


def about_sheet(sheet: BulkSheet, market: Marketplace) -> list[str]:
    notes = []
    if sheet.download_errors:
        kinds = listing(sorted(set(sheet.download_errors)))
        notes.append(
            f"The sheet is partial: Amazon failed to fetch Sponsored Products rows ({kinds}). Only bids "
            "that break a hard limit are changed. Download it again."
        )
    if not sheet.lists_idle_items:
        notes.append(
            "Amazon leaves out targets without impressions unless asked, and this sheet has none. To "
            "manage them too, tick “Campaign items with zero impressions” when downloading."
        )
    if sheet.campaigns["spend"].count():
        (clicks, spend), (target_clicks, target_spend) = (
            frame.select(pl.col("clicks", "spend").sum()).row(0) for frame in (sheet.campaigns, sheet.targets)
        )
        if clicks != target_clicks or abs(spend - target_spend) > market.tick:
            notes.append(
                "Campaign and target totals differ by "
                f"{market.money(abs(spend - target_spend) / MICROS)}: campaigns show "
                f"{count(clicks, 'click')} for {market.money(spend / MICROS)}, "
                f"their targets {target_clicks:,} for "
                f"{market.money(target_spend / MICROS)}. Bids rest on the targets' figures."
            )
    return notes


def about_data(plan: Plan) -> Iterator[str]:
    account, history, money = plan.account, plan.history, plan.account.marketplace.money
    if plan.data_age > WARN_AFTER_DAYS:
        yield (
            f"The data are {plan.data_age} days old: they end on "
            f"{account.data_end}. Download a new bulk sheet."
        )
    elif (sheet_age := (plan.today - account.sheets[-1].seen_on).days) > WARN_AFTER_DAYS:
        yield (
            f"Bids and states were last seen {sheet_age} days ago. Uploading would undo any "
            "edit made since; download a new bulk sheet."
        )
    if history.days_covered < FULL_STEPS_AFTER_DAYS:
        yield (
            f"The data cover only {count(history.days_covered, 'day')}, through "
            f"{account.data_end}, so steps are smaller than usual."
        )
    if periods := [(first, last) for first, last in account.left_out if last >= account.data_start]:
        days = listing(str(first) if first == last else f"{first} to {last}" for first, last in periods)
        yield f"Nothing is learned from the days that you left out: {days}."
    yield from about_sheet(account.sheets[-1], account.marketplace)

    absent = plan.running_before & ~account.listed
    if absent.any():
        gone = absent & ~account.among("campaign_id", account.sheets[-1].campaigns["campaign_id"])
        campaigns = account.targets.filter(gone)["campaign"].unique().sort()
        whole = (
            f", among them all of {count(len(campaigns), 'campaign')} ({listing(campaigns, most=3)})"
            if gone.any()
            else ""
        )
        yield (
            f"{count(int(absent.sum()), 'target')} seen earlier are missing from the "
            f"newest sheet{whole}. Absent is not archived: "
            "their bids are left alone, and their spend still counts against your goals."
        )
    if spend := account.daily.strays["spend"].sum():
        yield (
            f"{money(float(spend) / MICROS)} of reported spend is on targets that no "
            "bulk sheet lists. It counts toward budgets."
        )
    if history.total("spend").sum() > 0 and history.total("sales").sum() == 0:
        yield "The account has spend and no sales. Amazon prints that as ACOS 0, but no bid is raised on it."
    dated = account.ads.filter(pl.col("stock").is_not_null()).select(pl.col("stock_dated").min()).item()
    if dated and (plan.today - dated).days > _OLD_STOCK_DAYS:
        yield f"Stock figures date from {dated}, {(plan.today - dated).days} days ago. Import a new catalog."


def fallen_from(plan: Plan, bids: Integers) -> Integers:
    """For a bid about to fall yet again, the bid from which it began to; otherwise 0."""
    falls, peak = plan.account.trail.run_of_falls()
    return np.where(falls + (bids < plan.account.bids) >= _FALLS_TO_FLAG, peak, 0) * (
        bids <= plan.account.bids
    )


def about_bids(plan: Plan, bids: Integers) -> Iterator[str]:
    trail = plan.account.trail
    if (missed := trail.not_applied > 0).any():
        yield (
            f"Exported changes were not applied to {_some(plan, missed)}. This run "
            "starts from the bids really in force."
        )
    tokens = parked(plan)
    if (edited := trail.edited_by_hand & ~tokens).any():
        moving = int((edited & (bids != plan.account.bids)).sum())
        yield (
            f"{_some(plan, edited, 'bid')} edited by hand since the previous sheet. "
            f"This run moves {moving or 'none'} of them."
        )
    if tokens.any():
        yield (
            f"{_some(plan, tokens)} parked by hand at a token bid, and left "
            "alone unless a limit says otherwise."
        )
    peak = fallen_from(plan, bids)
    if (falling := (peak > 0) & plan.running).any():
        deepest = float((1 - bids[falling] / peak[falling]).max())
        yield (
            f"{_some(plan, falling, 'bid')} fallen {_FALLS_TO_FLAG} or more times in "
            f"a row, by up to {deepest:.0%} in all."
        )


def about_goals(plan: Plan) -> Iterator[str]:
    if not any(isinstance(reach.goal, Objective) for reach in plan.goals):
        yield (
            "No objective is in force, so bids move only where a limit forces them. Try "
            "--max-acos 30%, or `bidwright goals init`."
        )
    for reach in plan.goals:
        for unknown in unknown_names(reach.goal.scope, plan.account):
            yield (
                f"Goal {reach.number} names {NOUNS[unknown.key]} “{unknown.name}”, "
                "which is no longer in the account."
            )
        if isinstance(reach.goal, Tacos):
            if (sold := plan.total_sales(reach)) is None:
                yield (
                    f"Goal {reach.number} has no Business Report to go by, so it counts "
                    "only the sales that ads bring."
                )
            elif (plan.today - sold.end).days > _OLD_SALES_DAYS:
                yield (
                    f"Goal {reach.number} rests on total sales through {sold.end}. "
                    "Import a new Business Report."
                )
        if (blind := plan.lacks_margin(reach) & plan.running).any():
            yield f"Goal {reach.number} cannot act on {_some(plan, blind)}: the catalog gives no margin."
        if (
            isinstance(reach.goal, StockGuard)
            and (blind := scarcity(reach.goal, reach, plan.account).unknown & plan.running).any()
        ):
            yield f"Goal {reach.number} cannot guard {_some(plan, blind)}: the catalog gives no stock cover."


def about_suggestions(plan: Plan, suggestions: pl.DataFrame) -> Iterator[str]:
    kinds = set(suggestions.drop_nulls("number")["kind"])
    if "negatives" in kinds and not plan.brand_terms and not plan.account.products["brand"].count():
        yield (
            "No brand terms are listed, so look for your own name among the "
            "negatives before you include them."
        )
    if kinds & {"negatives", "keywords", "campaigns"} and not plan.account.sheets[-1].lists_idle_items:
        yield (
            "The sheet leaves out items without impressions, so a suggestion may "
            "add what the account already has."
        )


def _name(bound: Bound) -> str:
    if bound.reach:
        side = "" if bound.rule != Rule.BID_LIMITS else ", min_bid" if np.any(bound.lowest) else ", max_bid"
        if side == ", max_bid" and np.ndim(bound.highest):
            side = ", max_cpc"
        return f"goal {bound.reach.number} ({bound.rule}{side})"
    return (
        "the default step_limit of 25%"
        if bound.rule == Rule.STEP_LIMIT
        else f"{bound.rule} ({bound.rule.meaning})"
    )


def collisions(plan: Plan, bounds: Sequence[Bound]) -> Iterator[tuple[Bound, str]]:
    """Each limit that gives way to an earlier one on a running target, and a sentence that says so."""
    hard = [bound for bound in bounds if bound.hard]
    legal = narrow(hard)
    for bound in hard:
        # The winner has pinned the bid to one value, from the side on which the loser wanted it.
        winner = np.where(
            bound.floor() > legal.highest,
            legal.ceiling_by,
            np.where(bound.ceiling() < legal.lowest, legal.floor_by, -1),
        )
        for index in np.unique(winner[plan.running & (winner >= 0)]):
            targets = plan.running & (winner == index)
            yield bound, f"On {_some(plan, targets)}, {_name(hard[index])} wins over {_name(bound)}."
