"""A goal in a sentence generated from its typed form, so that a misreading shows."""

from typing import assert_never

from ad_account.marketplaces import Marketplace
from ad_account.wording import listing, percent
from intents import goals as kinds
from intents.goals import Goal, Scope, Window

NOUNS = {
    "skus": "SKU",
    "asins": "ASIN",
    "categories": "category",
    "portfolios": "portfolio",
    "campaigns": "campaign",
    "ad_groups": "ad group",
    "keywords": "keyword",
    "match_types": "match type",
    "target_ids": "target",
}
_PERIODS = {
    "day": "a day on average",
    "week": "a calendar week",
    "month": "a calendar month",
    "total": "in total",
}


def read_back(goal: Goal, market: Marketplace) -> str:
    return f"{_demand(goal, describe_scope(goal.scope), market)}{_when(goal.window)}."


def describe_scope(scope: Scope) -> str:
    parts = [
        f"{NOUNS[key]} {listing((f'“{name}”' for name in names), 'or', most=6)}"
        for key, names in scope.named().items()
    ]
    if scope.brand_terms is not None:
        parts.insert(0, "brand terms" if scope.brand_terms else "everything but brand terms")
    inside = " within ".join(reversed(parts)) or "the whole account"
    return f"{inside} (except {describe_scope(scope.exclude)})" if scope.exclude else inside


def _when(window: Window | None) -> str:
    if window is None:
        return ""
    if window.start == window.end:
        return f", on {window.start} only"
    return (
        ","
        + (f" from {window.start}" if window.start else "")
        + (f" through {window.end}" if window.end else "")
    )


def _demand(goal: Goal, where: str, market: Marketplace) -> str:
    money = market.money
    match goal:
        case kinds.Efficiency():
            return f"Get the most sales from {where} with total ACOS at most {percent(goal.max_acos)}"
        case kinds.Tacos():
            share = percent(goal.max_tacos)
            return (
                f"Get the most sales from {where} with ad spend at most {share} of "
                "all its sales, from ads or not"
            )
        case kinds.Cpa():
            return f"Get the most orders from {where} at no more than {money(goal.max_cpa)} an order overall"
        case kinds.Profit():
            if goal.min_margin is None:
                return f"Get the most profit after ad spend from {where}"
            left = f"leave a {percent(goal.min_margin)} margin" if goal.min_margin else "break even"
            return f"Get the most sales from {where} that {left} after ad spend"
        case kinds.Grow():
            limit = "within the ceilings and budgets over it, or else at break-even"
            return f"Grow sales of {where} " + (
                f"up to {percent(goal.max_acos)} ACOS" if goal.max_acos else limit
            )
        case kinds.Liquidate():
            limit = (
                f"up to {percent(goal.max_acos)} ACOS"
                if goal.max_acos
                else "spending up to what is left after fees"
            )
            return f"Sell the most units of {where} until stock is gone, {limit}"
        case kinds.Budget():
            spent = f", of which {money(goal.spent)} was already spent" if goal.spent is not None else ""
            return f"Spend at most {money(goal.amount)} {_PERIODS[goal.period]} on {where}{spent}"
        case kinds.Protect():
            return f"Never cut bids on {where}, and raise those that lose impressions"
        case kinds.BidLimits():
            ends = [
                f"at {word} {money(bid)}"
                for word, bid in [("least", goal.min_bid), ("most", goal.max_bid)]
                if bid
            ]
            if goal.max_cpc:
                click = f"pay at most {money(goal.max_cpc)} for a click, after every adjustment"
                return f"On {where}, {f'bid {listing(ends)}, and ' if ends else ''}{click}"
            return f"Bid {listing(ends)} on {where}"
        case kinds.StepLimit():
            sides = [("up", goal.max_up), ("down", goal.max_down)]
            steps = listing(f"{percent(step)} {side}" for side, step in sides if step is not None)
            return f"Move bids on {where} by at most {steps} in a run"
        case kinds.Freeze():
            return f"Change nothing on {where}"
        case kinds.Pause():
            return f"Pause ads on {where}"
        case kinds.StockGuard():
            levels = [f"{goal.days_cover:g} days of cover"] if goal.days_cover else []
            levels += [f"{goal.min_units:,} units"] if goal.min_units else []
            return (
                f"Stop raising and start cutting bids on {where} when stock is under {listing(levels, 'or')}"
            )
    assert_never(goal)
