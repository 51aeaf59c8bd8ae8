"""A first goals file, written from the account's own figures."""

import json

import numpy as np

from ad_account.account import total
from ad_account.marketplaces import MICROS
from intents.plan import Plan
from intents.pools import recent_daily_spend

_FALLBACK_ACOS = 30


def starter_goals(plan: Plan) -> str:
    """One objective that suits what is known, and the other goals as comments to switch on."""
    account, money = plan.account, plan.account.marketplace.money
    spend, sales = (total(plan.history.total(name), plan.running) for name in ("spend", "sales"))
    acos = round(100 * spend / sales) if sales else None
    ceiling = max(round(0.9 * acos), 1) if acos else _FALLBACK_ACOS
    brands = sorted({brand.lower() for brand in account.products["brand"].drop_nulls()})
    daily, decimals = recent_daily_spend(plan, plan.running), account.marketplace.decimals
    has_margins, has_stock = np.isfinite(account.floats("margin")).any(), account.ads["stock"].count() > 0
    campaign = account.targets.sort("spend", "target_id")["campaign"][-1]

    def quoted(value: object) -> str:
        return json.dumps(value, ensure_ascii=False)

    def goal(purpose: str, *lines: str, on: bool = False) -> list[str]:
        body = [f"- {lines[0]}", *(f"  {line}" for line in lines[1:])]
        return ["", f"  # {purpose}", *(f"  {line}" if on else f"  # {line}" for line in body)]

    lines = [
        f"# Through {account.data_end} this account spent {money(daily)} a day, "
        + (f"at an ACOS of {acos}%." if acos else "and has no sales yet."),
        "# Edit this file, then run `bidwright goals set` on it. Remove a # to switch a goal on.",
        f"brand_terms: {quoted(brands)}",
        "goals:",
        *goal(
            "The most sales under a ceiling. This one is a start, not advice.",
            "kind: efficiency",
            f'max_acos: "{ceiling}%"',
            on=True,
        ),
        *goal(
            "The most profit after ad spend."
            + ("" if has_margins else " It needs a catalog with price, unit_cost and fees."),
            "kind: profit",
        ),
        *goal("A cap on spend.", "kind: budget", f"amount: {max(round(31 * daily), 1)}", "period: month"),
        *goal(
            "A cap on each bid.", "kind: bid_limits", f"max_bid: {account.bids.max() / MICROS:.{decimals}f}"
        ),
        *goal("Never cut brand terms.", "kind: protect", "scope: {brand_terms: true}"),
        *goal(
            "Ease off as stock runs out."
            + ("" if has_stock else " It needs a catalog with stock and units_per_day."),
            "kind: stock_guard",
            "min_days_cover: 14",
        ),
        *goal(
            "Leave one campaign alone for a while.",
            "kind: freeze",
            f"scope: {{campaigns: [{quoted(campaign)}]}}",
            f"window: {{start: {plan.today}, end: {plan.today}}}",
        ),
    ]
    return "\n".join(lines) + "\n"
