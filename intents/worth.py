"""Every objective put in money, so that one budget can price several."""

from dataclasses import dataclass

import numpy as np

from ad_account.columns import Floats, Mask
from intents.goals import Cpa, Liquidate, Objective, Profit, Tacos
from intents.plan import Plan
from intents.reach import Reach

# "The most sales" under a ceiling stops where one more sale would cost this many times the ceiling,
# and never before it would cost the whole sale. Past that, slack is better left unspent.
_MARGINAL_MULTIPLE = 4.0


@dataclass(frozen=True)
class Worth:
    """What each target's objective would pay for one more unit of sales, order, or unit sold."""

    per_sale: Floats
    per_order: Floats
    counts_units: Mask  # the most units, so a sale's worth is spread evenly over the scope's units
    has_objective: Mask


def _ceiling(plan: Plan, reach: Reach) -> float:
    """The share of sales that an objective may spend: its ACOS, its mean margin, or else all."""
    if stated := getattr(reach.goal, "max_acos", None):
        return float(stated)
    if isinstance(reach.goal, Tacos):
        sold = plan.total_sales(reach)
        return min(
            float(reach.goal.max_tacos)
            * (1 + (sold.organic / sold.from_ads if sold and sold.from_ads else 0)),
            1,
        )
    margins, targets = plan.margin_needed(reach) or ("margin", reach.targets)
    known = targets & ~plan.lacks_margin(reach)
    return float(plan.account.floats(margins)[known].mean()) if known.any() else 1.0


def worth_of(plan: Plan) -> Worth:
    size = len(plan.account)
    # Without an objective, sales only rank which bids a limit cuts first.
    worth = Worth(np.ones(size), np.zeros(size), np.zeros(size, np.bool_), np.zeros(size, np.bool_))
    for reach in plan.goals:
        if not isinstance(goal := reach.goal, Objective):
            continue
        targets = plan.pursuing(reach)
        worth.has_objective[targets] = True
        worth.counts_units[targets] = isinstance(goal, Liquidate)
        match goal:
            case Profit(min_margin=None):
                worth.per_sale[targets] = plan.account.floats("margin")[targets]
            case Cpa():
                worth.per_sale[targets], worth.per_order[targets] = (
                    0,
                    _MARGINAL_MULTIPLE * float(goal.max_cpa),
                )
            case _:
                worth.per_sale[targets] = max(_MARGINAL_MULTIPLE * _ceiling(plan, reach), 1)
    return worth
