"""Stored decisions, verdicts and imports in words."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from ad_account.marketplaces import MICROS, Marketplace
from ad_account.wording import count
from bidwright.results import Cause, Change, ImportedFile, Verdict
from intents.rules import Rule

Decision = Mapping[str, Any]
_NOT_LIMITS = ("objective", "no_objective", "too_small", "repeat")
# Limits that stop a move which the target's worth asked for, rather than asking for one themselves.
_BRAKES = (
    Rule.STEP_LIMIT,
    Rule.SHORT_HISTORY,
    Rule.EFFICIENCY,
    Rule.CPA,
    Rule.PROFIT,
    Rule.GROW,
    Rule.LIQUIDATE,
    Rule.BUDGET,
)
_SINGLE_BID_LIMITS = (
    Rule.MARKETPLACE_BID,
    Rule.CAMPAIGN_BUDGET,
    Rule.BID_LIMITS,
    Rule.STEP_LIMIT,
    Rule.STOCK_GUARD,
    Rule.PROTECT,
)
IS_CHANGED = (pl.col("bid") != pl.col("old_bid")) | pl.col("new_state").is_not_null()


def limit_of(decision: Decision) -> Rule | None:
    return None if decision["cause"] in _NOT_LIMITS else Rule(decision["cause"])


def blame(cause: Cause | Verdict) -> str:
    """The goal in its owner's words, or where there is none, what the filter means."""
    return f"goal {cause.goal_number}, “{cause.said or cause.goal}”" if cause.goal else cause.detail


def limit_on_bid(verdict: Verdict) -> float | None:
    """A rejection's limit, where that is a bid and not a ceiling or budget."""
    return verdict.limit if verdict.outcome == "rejected" and verdict.filter in _SINGLE_BID_LIMITS else None


def reason(decision: Decision, market: Marketplace) -> str:
    if edit := decision.get("edit"):
        proposed = market.money(decision["proposed"] / MICROS)
        return f"{'struck out' if edit == 'strike' else 'set'} in review, where the run proposed {proposed}"
    if decision["new_state"]:
        return "paused by a pause goal" if decision["new_state"] == "paused" else "its pause has ended"
    edited = (
        f"edited by hand from {market.money(decision['edited_from'] / MICROS)}; "
        if decision["edited_from"]
        else ""
    )
    return edited + _why(decision, market)


def _why(decision: Decision, market: Marketplace) -> str:
    limit = limit_of(decision)
    goal = f" (goal {decision['cause_goal']})" if decision["cause_goal"] else ""
    if limit and limit not in _BRAKES:
        return f"{limit.meaning}{goal}"
    if decision["cause"] == "no_objective":
        return "no objective applies to it"
    orders, clicks = round(decision["orders"]), round(decision["clicks"])
    record = (
        f"{count(orders, 'order')} in {count(clicks, 'click')}"
        if clicks
        else "no clicks yet, so judged by its ad group"
    )
    worth = _worth(decision, market)
    ending = {
        "too_small": "; no change is worth making",
        "repeat": "; as last proposed, since nothing is new",
    }
    return f"{record}{worth}" + (
        f"; held by {limit.meaning}{goal}" if limit else ending.get(decision["cause"], "")
    )


def _worth(decision: Decision, market: Marketplace) -> str:
    cost, sales = decision["click_cost"], decision["conversion"] * decision["order_value"]
    if cost is None:
        return ""
    brings = f": a {market.money(cost)} click should bring {market.money(sales)} of sales"
    brings += f" ({cost / sales:.0%} ACOS)"
    if decision["cause"] != "objective" or decision["click_value"] is None:
        return brings
    worth = market.money(decision["click_value"])
    return f"{brings}, and one more is worth {worth} to goal {decision['objective']}"


def as_change(decision: Decision, market: Marketplace) -> Change:
    return Change(
        **{name: decision[name] for name in ("target_id", "target", "campaign", "ad_group", "new_state")},
        old_bid=decision["old_bid"] / MICROS,
        bid=decision["bid"] / MICROS,
        spend=decision["spend_after"] - decision["spend_before"],
        sales=decision["sales_after"] - decision["sales_before"],
        reason=reason(decision, market),
    )


def by_money(decisions: pl.DataFrame, market: Marketplace, most: int | None = None) -> list[Change]:
    """The changes by the spend that they move, then the other decisions by what they have spent."""
    moved = (pl.col("spend_after") - pl.col("spend_before")).abs()
    order = pl.arg_sort_by(IS_CHANGED, moved, "spend", descending=True, maintain_order=True).slice(0, most)
    return [
        as_change(decision, market)
        for decision in decisions[decisions.select(order).to_series()].iter_rows(named=True)
    ]


def changes_by_money(decisions: pl.DataFrame, market: Marketplace, most: int | None = None) -> list[Change]:
    changed = decisions.select(IS_CHANGED.sum()).item()
    return by_money(decisions, market, changed if most is None else min(most, changed))


def notes(decision: Decision, market: Marketplace) -> list[str]:
    """What has happened to the target lately."""
    sentences = {
        "edited_from": "Its bid was edited by hand from {} since the previous sheet.",
        "not_applied": "The exported bid of {} was not applied.",
        "fallen_from": "Its bid has fallen run after run, from {}.",
        "earlier_bid": (
            "Its clicks cost more than today's bid could pay, so they are put "
            "down to an earlier bid of about {}."
        ),
    }
    return [
        sentence.format(market.money(decision[name] / MICROS))
        for name, sentence in sentences.items()
        if decision[name]
    ]


def file_facts(file: ImportedFile, market: Marketplace) -> str:
    """What an imported file holds. A total that it lacks is left out."""
    totals = [
        None if file.clicks is None else count(file.clicks, "click"),
        None if file.spend is None else f"{market.money(file.spend)} spend",
        None if file.sales is None else f"{market.money(file.sales)} sales",
        None if file.orders is None else count(file.orders, "order"),
    ]
    if not any(totals):
        return count(file.rows, "product" if file.kind == "catalog" else "row")
    return ", ".join(filter(None, [f"{file.start} to {file.end}" if file.start else None, *totals]))
