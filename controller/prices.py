"""One dual price per pooled goal, solved jointly.

The problem is to choose one bid per target for the most total value, with each pool's usage at most
its limit. Newton's method minimises a smoothed dual, sharpening as it goes.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import torch
from torch import Tensor

from controller.evidence import TINY, batched, batches, pick
from controller.pikl import softmax

_SMOOTHING = (0.1, 0.02, 0.004)
_NEWTON_STEPS = 12


@dataclass(frozen=True)
class Pools:
    """Pooled goals, each of the form: sum over members of (spend - allowance * clicks) <= limit.

    Attributes:
        member: (pool, target) 1 or 0.
        allowance: (pool, target) what a click may cost on average; 0 for budgets and non-members.
        limit: (pool,) money a day.
    """

    member: Tensor
    allowance: Tensor
    limit: Tensor

    def usage(self, clicks: Tensor, spend: Tensor) -> Tensor:
        """(pool,) usage by (target,) results."""
        return (self.member * spend - self.allowance * clicks).sum(dim=-1, dtype=torch.float64)


@dataclass(frozen=True)
class Menu:
    """Each target's options, all (target, option). `value` is minus infinity for one not allowed."""

    value: Tensor
    clicks: Tensor
    spend: Tensor

    def charge(self, pools: Pools, prices: Tensor, rows: slice | Tensor = slice(None)) -> Tensor:
        """(target, option) what each option pays at (pool,) prices."""
        prices = prices.to(self.spend.dtype)
        per_spend, per_click = prices @ pools.member[:, rows], prices @ pools.allowance[:, rows]
        return (per_spend.unsqueeze(-1) * self.spend[rows]).addcmul_(
            per_click.unsqueeze(-1), self.clicks[rows], value=-1
        )

    def best(self, pools: Pools, prices: Tensor) -> Tensor:
        return batched(
            lambda rows: ((self.value[rows] - self.charge(pools, prices, rows)).argmax(-1),), self.value
        )[0]

    def usage(self, pools: Pools, choice: Tensor) -> Tensor:
        return pools.usage(pick(self.clicks, choice), pick(self.spend, choice))

    def members_of(self, pools: Pools, pool: int) -> Iterator[Tensor]:
        """One pool's members, a batch at a time."""
        members = pools.member[pool].nonzero().squeeze(-1)
        return (members[some] for some in batches(members))

    def usage_by_option(self, pools: Pools, pool: int, rows: Tensor) -> Tensor:
        return self.spend[rows] - pools.allowance[pool, rows, None] * self.clicks[rows]

    def least_usage(self, pools: Pools) -> Tensor:
        """(pool,) the lowest usage that each pool could reach if it were the only one."""
        least = torch.zeros_like(pools.limit)
        for pool in range(len(least)):
            for rows in self.members_of(pools, pool):
                usage = self.usage_by_option(pools, pool, rows).masked_fill(
                    self.value[rows].isneginf(), torch.inf
                )
                least[pool] += usage.amin(-1).sum(dtype=least.dtype)
        return least


def solve_prices(
    menu: Menu, pools: Pools, stake: Tensor, start: Tensor, highest: Tensor, *, warm: bool = False
) -> Tensor:
    """(pool,) prices between 0 and `highest`. `stake` is (target,), the money that sets its smoothing."""
    prices, size = start, (pools.member @ stake).double() + TINY
    for smoothing in _SMOOTHING[-1:] if warm else _SMOOTHING:
        for _ in range(_NEWTON_STEPS):
            temperature = smoothing * stake * (1 + prices.float() @ pools.member)
            slack, curvature = _dual_derivatives(menu, pools, prices, temperature)
            free = ~(((prices <= 0) & (slack >= 0)) | ((prices >= highest) & (slack <= 0)))
            if not (free & (slack.abs() > 0.05 * smoothing * size)).any():
                break
            step = _newton_step(slack, curvature, free, prices, size)
            prices = _search(
                menu, pools, prices, (prices + step).clamp(min=0).minimum(highest), slack, temperature
            )
    return prices


def _dual_derivatives(
    menu: Menu, pools: Pools, prices: Tensor, temperature: Tensor, *, hessian: bool = True
) -> tuple[Tensor, Tensor]:
    """The smoothed dual's gradient, which is each pool's slack, and its (pool, pool) Hessian, or zeros."""
    slack, curvature = pools.limit.clone(), prices.new_zeros(len(prices), len(prices))
    for rows in batches(temperature):
        policy = softmax((menu.value[rows] - menu.charge(pools, prices, rows)) / temperature[rows, None])
        means = [(policy * table[rows]).sum(dim=-1) for table in (menu.clicks, menu.spend)]
        member, allowance = pools.member[:, rows].double(), pools.allowance[:, rows].double()
        slack -= member @ means[1].double() - allowance @ means[0].double()
        if not hessian:
            continue
        clicks, spend = (
            table[rows] - mean.unsqueeze(-1)
            for table, mean in zip((menu.clicks, menu.spend), means, strict=True)
        )
        weighted = policy * spend
        of_spend, of_both, of_clicks = (
            product.sum(dim=-1) / temperature[rows]
            for product in (weighted * spend, weighted * clicks, policy * clicks * clicks)
        )
        curvature += (member * of_spend - allowance * of_both) @ member.T
        curvature += (allowance * of_clicks - member * of_both) @ allowance.T
    return slack, curvature


def _newton_step(slack: Tensor, curvature: Tensor, free: Tensor, prices: Tensor, size: Tensor) -> Tensor:
    """A step in the free prices, damped so that where the dual is flat a price changes a few times over."""
    damping = torch.diag((slack.abs() / 3 + 1e-6 * size) / (1 + prices) + 1e-5 * curvature.diagonal().abs())
    while True:
        step: Tensor = torch.linalg.solve(curvature * free * free.unsqueeze(-1) + damping, -slack * free)
        blocked = free & (prices <= 0) & (step < 0)
        if not blocked.any():
            return step
        free = free & ~blocked


def _search(
    menu: Menu, pools: Pools, prices: Tensor, trial: Tensor, slack: Tensor, temperature: Tensor
) -> Tensor:
    """Go toward `trial` until the dual's slope is near zero. Slopes keep more precision than values."""
    direction = trial - prices
    descent, low, high = (slack @ direction).abs(), 0.0, 1.0
    length = high
    for _ in range(8):
        gradient, _ = _dual_derivatives(menu, pools, prices + length * direction, temperature, hessian=False)
        slope = gradient @ direction
        if slope.abs() <= 0.5 * descent or (slope < 0 and length == 1):
            break
        low, high = (length, high) if slope < 0 else (low, length)
        length = (low + high) / 2
    return prices + length * direction
