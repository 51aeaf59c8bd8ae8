"""Expected results of a set of bids, and how far the next seven days may stray from them."""

from dataclasses import dataclass

import torch
from torch import Tensor

from controller.beliefs import Beliefs
from controller.evidence import TINY

HORIZON_DAYS = 7
_CLICK_OVERDISPERSION = 2.0
_ORDER_OVERDISPERSION = 1.2
# Relative swings that hit a whole account in one week, and one target alone.
_DEMAND_SHOCK, _CONVERSION_SHOCK, _TARGET_DRIFT = 0.07, 0.04, 0.15
# The relative error in the predicted effect of a change of bids, shared by all targets.
_RESPONSE_ERROR = 0.3
_Z80 = 1.2816


@dataclass(frozen=True)
class Results:
    """(target,) expected results a day, zero for a target that is not running."""

    clicks: Tensor
    spend: Tensor
    orders: Tensor
    sales: Tensor


def expect(beliefs: Beliefs, bids: Tensor, running: Tensor) -> Results:
    clicks, spend = (curve.squeeze(-1) * running for curve in beliefs.at(bids.unsqueeze(-1)))
    orders = clicks * beliefs.conversion.rate
    return Results(clicks, spend, orders, orders * beliefs.conversion.order_value)


def deviation(
    beliefs: Beliefs, before: Results, after: Results, per_spend: Tensor, per_order: Tensor
) -> Tensor:
    """The standard deviation of the week's daily mean of sum(per_spend * spend + per_order * orders).

    The weights are (..., target). `before` is at the bids in force, where the evidence was gathered.
    """
    conversion = beliefs.conversion
    from_orders = per_order * after.orders
    total = per_spend * after.spend + from_orders
    change = total - per_spend * before.spend - per_order * before.orders
    level_error = _CLICK_OVERDISPERSION / (beliefs.landscape.recent_clicks + 4) + _TARGET_DRIFT**2
    own = (
        total**2 * (_CLICK_OVERDISPERSION / (HORIZON_DAYS * after.clicks + TINY) + level_error)
        + per_order**2 * after.orders * _ORDER_OVERDISPERSION / HORIZON_DAYS
        + (per_order * after.clicks) ** 2 * conversion.rate_variance
        + (_RESPONSE_ERROR * change) ** 2
    )
    shared = (
        (_DEMAND_SHOCK**2 + 1 / (beliefs.landscape.recent_clicks.sum() + 4)) * total.sum(dim=-1) ** 2
        + (_CONVERSION_SHOCK**2 + conversion.account_variance) * from_orders.sum(dim=-1) ** 2
        + (_RESPONSE_ERROR * change.sum(dim=-1)) ** 2
    )
    return (own.sum(dim=-1) + shared).sqrt()


def eighty_percent_range(mean: Tensor, spread: Tensor) -> Tensor:
    """The low end, mean and high end of a Gamma with these moments (Wilson and Hilferty's cube root)."""
    relative = (spread / (mean + TINY)).clamp(max=2) / 3
    low, high = (mean * (1 - relative**2 + side * _Z80 * relative).clamp(min=0) ** 3 for side in (-1, 1))
    return torch.stack([low, mean, high])
