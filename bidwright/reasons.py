"""A stored decision in words."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from ad_account.marketplaces import MICROS, Marketplace
from ad_account.wording import count
from bidwright.results import Change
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


def limit_of(decision: Decision) -> Rule | None:
    return None if decision["cause"] in _NOT_LIMITS else Rule(decision["cause"])


def reason(decision: Decision, market: Marketplace) -> str:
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


def changes_by_money(decisions: pl.DataFrame, market: Marketplace, most: int | None = None) -> list[Change]:
    changed = decisions.filter((pl.col("bid") != pl.col("old_bid")) | pl.col("new_state").is_not_null())
    ranked = changed.sort(
        (pl.col("spend_after") - pl.col("spend_before")).abs(), descending=True, maintain_order=True
    )
    return [as_change(decision, market) for decision in ranked.slice(0, most).iter_rows(named=True)]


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
