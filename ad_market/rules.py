"""The formulas that managers use today, each aiming at a target ACOS."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from torch import Tensor

from ad_market.aims import Aim
from ad_market.market import Report
from ad_market.pacing import shading, updated_price
from ad_market.shop import numbered
from ad_market.world import World

# They look at 30 days, less the last two, whose orders are still arriving.
WINDOW_DAYS, _IGNORED_DAYS = 30, 2
_PRIOR_CLICKS = 25
_SHARE_OF_MARGIN = 0.6
_PACING_STEP, _HIGHEST_PRICE = 0.5, 100.0


@dataclass(frozen=True)
class Record:
    """(target,) totals. `order_value` and `clicks_per_order` are of the nearest parent with an order."""

    bid: Tensor
    clicks: Tensor
    orders: Tensor
    spend: Tensor
    sales: Tensor
    order_value: Tensor
    clicks_per_order: Tensor
    campaign_sales_per_click: Tensor

    @property
    def sales_per_click(self) -> Tensor:
        return self.sales / self.clicks.clamp(min=1)


Formula = Callable[[Record, Tensor], Tensor]


def hold(record: Record, _: Tensor) -> Tensor:
    return record.bid


def steps(record: Record, target: Tensor) -> Tensor:
    """Up or down by 10 to 30% by band of ACOS, and down once an order is overdue."""
    ratio = record.spend / (target * record.sales)
    factors = ratio.new_tensor([1.2, 1.1, 1.0, 0.9, 0.8, 0.7])
    by_band = factors[torch.bucketize(ratio.nan_to_num(1), ratio.new_tensor([0.5, 0.9, 1.1, 1.4, 2.0]))]
    overdue = torch.where(record.clicks >= record.clicks_per_order, 0.8, 1.0)
    return record.bid * torch.where(record.orders > 0, by_band, overdue)


def revenue_per_click(record: Record, target: Tensor) -> Tensor:
    return torch.where(record.clicks > 0, target * record.sales_per_click, record.bid)


def shrunk_revenue_per_click(record: Record, target: Tensor) -> Tensor:
    return (
        target
        * (record.sales + _PRIOR_CLICKS * record.campaign_sales_per_click)
        / (record.clicks + _PRIOR_CLICKS)
    )


def adlabs(record: Record, target: Tensor) -> Tensor:
    """AdLabs' published formulas: the first case that applies."""
    bid, value, needed = record.bid, target * record.order_value, record.clicks_per_order
    affordable, has_orders = target * record.sales_per_click, record.orders > 0
    cases = [
        (~has_orders & (record.spend > value), value / (record.clicks + needed)),
        (has_orders & (record.spend > 1.1 * target * record.sales), affordable),
        (has_orders & (record.spend < 0.9 * target * record.sales), (1.1 * bid).minimum(affordable)),
        (record.clicks < needed, (1.1 * bid).minimum(value / needed)),
    ]
    for applies, new in reversed(cases):
        bid = torch.where(applies, new, bid)
    return bid


FORMULAS: dict[str, Formula] = {
    "hold": hold,
    "steps": steps,
    "rpc": revenue_per_click,
    "shrunk-rpc": shrunk_revenue_per_click,
    "adlabs": adlabs,
}


class RuleBidder:
    """`scale` multiplies the target ACOS, as a manager tuning the rule would."""

    def __init__(self, formula: Formula, world: World, aim: Aim, scale: float = 1.0) -> None:
        self._formula, self._aim, self._scale = formula, aim, scale
        ad_groups = numbered([(each.campaign, each.ad_group) for each in world.targets])
        self._parents = [ad_groups, world.campaign, torch.zeros_like(ad_groups)]
        self._target = {"profit": _SHARE_OF_MARGIN * world.margin, "acos": torch.tensor(aim.limit)}.get(
            aim.kind
        )

    def __call__(self, report: Report) -> Tensor:
        days = slice(-WINDOW_DAYS, -_IGNORED_DAYS)
        clicks, orders, spend, sales = (
            each[days].sum(dim=0) for each in (report.clicks, report.orders, report.spend, report.sales)
        )
        totals = torch.stack([clicks, orders, sales], dim=-1)
        levels = [
            totals.new_zeros(len(totals), 3).index_add_(0, parent, totals)[parent] for parent in self._parents
        ]
        nearest = levels[-1].clamp(min=1)
        for level in reversed(levels[:-1]):
            nearest = torch.where(level[:, 1:2] > 0, level, nearest)
        campaign = torch.where(levels[1][:, 1:2] > 0, levels[1], levels[-1].clamp(min=1))
        record = Record(
            report.bids,
            clicks,
            orders,
            spend,
            sales,
            nearest[:, 2] / nearest[:, 1],
            nearest[:, 0] / nearest[:, 1],
            campaign[:, 2] / campaign[:, 0],
        )
        if self._aim.kind == "budget":
            # The target starts from the account's ACOS, and moves each week toward spending the cap.
            target = (
                self._scale * spend.sum() / sales.sum().clamp(min=1) if self._target is None else self._target
            )
            cap, last_week = self._aim.limit, report.spend[-7:].sum(dim=-1).mean()
            self._target = shading(
                updated_price(1 / target - 1, last_week, cap, _PACING_STEP / (target * cap), _HIGHEST_PRICE)
            )
            return self._formula(record, self._target)
        assert self._target is not None
        return self._formula(record, self._scale * self._target)
