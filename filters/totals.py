"""The filters that judge a scope's forecast totals: ceilings and budgets."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from ad_account.columns import Floats, Integers, Mask, divide
from ad_account.forecast import Outlook
from filters.verdicts import on_targets, verdicts
from intents.plan import Plan
from intents.pools import Pool
from intents.rules import Rule


def over_the_total(
    plan: Plan, pools: Sequence[Pool], bids: Floats, changed: Mask, proposed: Outlook, fallback: Outlook
) -> Iterator[tuple[Mask, pl.DataFrame]]:
    """Reject changes that worsen a failing total, least valuable first, until it holds or none is left."""
    standing, money = changed.copy(), plan.account.marketplace.money
    # A rejection for one goal can tip another over, so go round until nothing more is rejected.
    settled = False
    while not settled:
        settled = True
        for pool in sorted(pools, key=lambda pool: not pool.is_budget):
            outlook = fallback.replaced(standing, proposed)
            excess = pool.excess(outlook)
            worsens = pool.usage(proposed) - pool.usage(fallback)
            candidates = standing & (worsens > 0)
            if excess <= 0 or not candidates.any():
                continue
            rows = np.flatnonzero(candidates)
            rows = rows[np.argsort(divide(proposed.sales - fallback.sales, worsens)[rows], kind="stable")]
            rows = _within_budgets(rows, pools, outlook, fallback)
            rejected = np.zeros_like(standing)
            rejected[rows[: np.searchsorted(worsens[rows].cumsum(), excess) + 1]] = True
            if rejected.any():
                standing, settled = standing & ~rejected, False
                rule = Rule(pool.reach.goal.kind)
                detail = f"with these changes, forecast spend is {money(excess)} a day over {rule.meaning}"
                yield (
                    rejected,
                    verdicts(
                        plan, on_targets(plan, rejected, bids, pool.stated), rule, pool.reach, detail=detail
                    ),
                )


def _within_budgets(rows: Integers, pools: Sequence[Pool], now: Outlook, fallback: Outlook) -> Integers:
    """Spare the cuts that a budget needs, which a ceiling must not undo."""
    for budget in (pool for pool in pools if pool.is_budget):
        added = np.maximum(budget.usage(fallback) - budget.usage(now), 0)[rows]
        rows = rows[(added == 0) | (added.cumsum() <= -budget.excess(now))]
    return rows
