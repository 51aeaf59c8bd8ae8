"""How well clicks convert in the coming hours, against the rest of the day."""

from dataclasses import dataclass

import torch
from torch import Tensor

from controller.evidence import TINY

COMING_HOURS = 3
# Orders that "this hour is as its parent's" is worth: for the account, a campaign and a target.
_PRIOR_ORDERS = (60.0, 100.0, 150.0)
_WIDEST = 1.25


@dataclass(frozen=True)
class Hours:
    """(row,) results of earlier days by hour. `target` and `campaign` are -1 where they are not known."""

    target: Tensor
    campaign: Tensor
    hour: Tensor
    clicks: Tensor
    orders: Tensor


def conversion_factors(hours: Hours, now: int, campaign: Tensor) -> Tensor:
    """(target,) factors, given each target's `campaign`. Today's own hours are left out, lucky or not."""
    coming = (hours.hour - now) % 24 < COMING_HOURS
    figures = torch.stack([hours.clicks, hours.orders, hours.clicks * coming, hours.orders * coming], dim=-1)
    factor = torch.ones(len(campaign), device=campaign.device)
    levels = [
        (0 * hours.hour, 0 * campaign),
        (hours.campaign, campaign),
        (hours.target, torch.arange(len(campaign)).to(campaign)),
    ]
    for (of_row, of_target), prior in zip(levels, _PRIOR_ORDERS, strict=True):
        totals = figures.new_zeros(int(of_target.max()) + 2, 4).index_add_(0, of_row + 1, figures)
        clicks, orders, clicks_then, orders_then = totals[of_target + 1].unbind(-1)
        factor = (orders_then + prior * factor) / (clicks_then * orders / (clicks + TINY) + prior)
    return factor.clamp(1 / _WIDEST, _WIDEST)
