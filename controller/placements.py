"""What each placement does for a campaign, and what other adjustments or another budget would bring."""

from dataclasses import dataclass

import torch
from torch import Tensor

from controller.beliefs import BUDGET_SHARPNESS
from controller.evidence import TINY

# What the belief "this placement is like the others" is worth, for an account and then for a campaign in it.
_ORDERS_OF_DOUBT, _CLICKS_OF_DOUBT, _CLICKS_FOR_SHARES = (12.0, 25.0), (20.0, 20.0), 10.0
_ROUNDS = 3
# Past this use of a budget, the demand behind it cannot be told.
_HIGHEST_USE = 0.97


@dataclass(frozen=True)
class Placements:
    """All are (campaign, placement), under today's adjustments.

    Attributes:
        share: of the campaign's clicks.
        conversion, cost: of a click here, over the campaign's mean.
    """

    share: Tensor
    conversion: Tensor
    cost: Tensor


def _relative(found: Tensor, trials: Tensor, doubt: tuple[float, float]) -> Tensor:
    """(campaign, placement) Gamma posterior means of a rate over its campaign's, shrunk through the account.

    Each campaign is compared with itself, so that a good one is not mistaken for a good placement.
    """
    usual = torch.ones_like(trials[:1])
    for _ in range(_ROUNDS):
        level = found.sum(dim=-1, keepdim=True) / ((trials * usual).sum(dim=-1, keepdim=True) + TINY)
        usual = (found.sum(dim=0) + doubt[0]) / ((trials * level).sum(dim=0, keepdim=True) + doubt[0])
    return usual * (found + doubt[1]) / (trials * level * usual + doubt[1])


def infer_placements(
    clicks: Tensor,
    arrived: Tensor,
    orders: Tensor,
    spend: Tensor,
    factor_then: Tensor,
    factor_now: Tensor,
    elasticity: Tensor,
) -> Placements:
    """All are (campaign, placement) but the (campaign,) `elasticity` of clicks to the bid.

    `arrived` is clicks times the share of their orders reported, and `factor_then` one plus the
    adjustment under which they were bought. A click's cost is taken to follow its adjustment.
    """
    today = clicks * (factor_now / factor_then) ** elasticity.unsqueeze(-1)
    share = today + _CLICKS_FOR_SHARES * (today.sum(dim=0) + 1) / (today.sum() + today.shape[-1])
    share = share / share.sum(dim=-1, keepdim=True)
    usual_click = spend.sum(dim=-1, keepdim=True) / (clicks.sum(dim=-1, keepdim=True) + TINY) + TINY
    cost = factor_now * _relative(spend / usual_click, clicks * factor_then, _CLICKS_OF_DOUBT)
    conversion = _relative(orders, arrived, _ORDERS_OF_DOUBT)
    return Placements(
        share, *(each / (share * each).sum(dim=-1, keepdim=True) for each in (conversion, cost))
    )


def toward_balance(placements: Placements, factors: Tensor, widest: float) -> tuple[Tensor, Tensor]:
    """Move each effective bid toward where an order costs the same in every placement.

    Returns (campaign, placement) new factors of at least 1, and the (campaign,) scale on base bids that keeps
    the mean effective bid. No two placements move apart by more than the ratio `widest`.
    """
    move = (placements.conversion / placements.cost).log()
    move = move - (placements.share * move).sum(dim=-1, keepdim=True)
    spread = move.amax(dim=-1, keepdim=True) - move.amin(dim=-1, keepdim=True)
    wanted = factors * (move * (torch.tensor(widest).log() / (spread + TINY)).clamp(max=1)).exp()
    # An adjustment cannot be negative, so the poorest placement is lowered through the base bid.
    scale = wanted.amin(dim=-1).clamp(max=1)
    return wanted / scale.unsqueeze(-1), scale


def served_with(use: Tensor, budget_ratio: Tensor) -> Tensor:
    """The factor on the traffic of a campaign that spends the share `use` of a budget, when that changes."""
    pressed = use.clamp(max=_HIGHEST_USE) ** BUDGET_SHARPNESS
    return (1 - pressed + pressed / budget_ratio**BUDGET_SHARPNESS) ** (-1 / BUDGET_SHARPNESS)
