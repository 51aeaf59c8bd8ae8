"""One target as the controller sees it: its curves with their ranges, its anchor and its policy."""

from dataclasses import dataclass

import torch
from torch import Tensor

from controller.beliefs import Beliefs
from controller.blueprint import Blueprint
from controller.forecast import deviation, eighty_percent_range, expect
from controller.pikl import mixed_policy, softmax


@dataclass(frozen=True)
class Curves:
    """`clicks` is (bid,) a day. `spend` and `sales` are (3, bid): the low end, mean and high end."""

    clicks: Tensor
    spend: Tensor
    sales: Tensor


def curves_of(beliefs: Beliefs, target: int, bids: Tensor) -> Curves:
    """What a target would bring at each of (bid,) bids, with the 80% range of next week's daily mean."""
    copies = beliefs.rows(torch.full_like(bids, target, dtype=torch.long))
    running = torch.ones_like(bids, dtype=torch.bool)
    before, after = expect(copies, copies.current_bid, running), expect(copies, bids, running)
    each = torch.eye(len(bids), device=bids.device)
    spend = deviation(copies, before, after, each, 0 * each)
    sales = deviation(copies, before, after, 0 * each, each * copies.conversion.order_value)
    return Curves(
        after.clicks, eighty_percent_range(after.spend, spend), eighty_percent_range(after.sales, sales)
    )


def policy_of(blueprint: Blueprint, target: int) -> tuple[Tensor, Tensor, Tensor]:
    """A target's distinct options in ticks, lowest first, and the anchor's and policy's weights on them."""
    table, row = blueprint.table, slice(target, target + 1)
    value = table.menu.value[row] - table.menu.charge(blueprint.aims, blueprint.prices, row)
    policy = mixed_policy(value, table.anchor[row], table.leashes[row], table.belief[row], table.allowed[row])
    # A narrow range repeats some bids on the grid, and a repeat must not count twice.
    ticks, option = torch.unique(table.grid[target], return_inverse=True)
    anchor, policy = (
        weights.new_zeros(len(ticks)).scatter_reduce_(0, option, weights, "amax")
        for weights in (softmax(table.anchor[target]), policy[0])
    )
    return ticks, anchor / anchor.sum(), policy / policy.sum()
