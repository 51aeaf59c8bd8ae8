"""From dual prices to one bid per target that keeps every goal exactly.

Choices are lumpy, so the best ones at the right prices leave a pool a little over or under its limit.
"""

from dataclasses import replace

import torch
from torch import Tensor

from controller.evidence import pick
from controller.pikl import softmax
from controller.prices import Menu, Pools, solve_prices

_CAREFUL_ROUNDS, _ROUNDS_WITH_RAISES, _REPAIR_ROUNDS = 2, 4, 10
_FILL_ROUNDS, _FILL_TARGETS = 12, 500
_SHARE_THAT_IS_LUMPY, _GAP_WORTH_CLOSING, _BRANCHES = 0.001, 0.01, 8


def choose(
    menu: Menu, pools: Pools, prices: Tensor, stake: Tensor, highest: Tensor, reachable: Tensor
) -> Tensor:
    """(target,) options that keep every `reachable` pool, for nearly the most value.

    Where one target is so large that its lumpiness shows in the duality gap, its likeliest options are
    each tried, with the prices solved again for the rest.
    """
    best = _settle(menu, pools, prices, stake, reachable)
    if stake.max() < _SHARE_THAT_IS_LUMPY * stake.sum():
        return best
    priced = menu.value - menu.charge(pools, prices)
    slack = pools.limit - menu.usage(pools, best)
    gap = (priced.amax(dim=-1) - pick(priced, best)).sum() + prices @ slack
    if not reachable.all() or gap <= _GAP_WORTH_CLOSING * stake.sum():
        return best

    policy = softmax(priced / float(gap))
    mean = (policy * menu.spend).sum(dim=-1, keepdim=True)
    undecided = int((policy * (menu.spend - mean) ** 2).sum(dim=-1).argmax())
    likeliest = policy[undecided].topk(min(_BRANCHES, policy.shape[-1]))
    for option in {int(best[undecided]), *likeliest.indices[likeliest.values > 0].tolist()}:
        value = menu.value.clone()
        value[undecided] = -torch.inf
        value[undecided, option] = 0
        pinned = replace(menu, value=value)
        if (pinned.least_usage(pools) < pools.limit).all():
            rest = solve_prices(pinned, pools, stake, prices, highest, warm=True)
            choice = _settle(pinned, pools, rest, stake, reachable)
            gain = (pick(menu.value, choice) - pick(menu.value, best)).sum()
            best = choice if gain > 0 and (menu.usage(pools, choice) <= pools.limit).all() else best
    return best


def _settle(menu: Menu, pools: Pools, prices: Tensor, stake: Tensor, reachable: Tensor) -> Tensor:
    """(target,) the best options at these prices, adjusted until every `reachable` pool holds."""
    choice = menu.best(pools, prices)
    for attempt in range(_REPAIR_ROUNDS):
        over = (reachable & (menu.usage(pools, choice) > pools.limit)).nonzero().flatten().tolist()
        if not over:
            break
        for pool in over:
            choice = _repair(menu, pools, prices, choice, pool, attempt)
    return _fill(menu, pools, choice, stake) if (prices > 0).any() else choice


def _repair(menu: Menu, pools: Pools, prices: Tensor, choice: Tensor, pool: int, attempt: int) -> Tensor:
    """Shed a pool's excess where that costs least. Early attempts stop short, to leave a finer last step."""
    excess = (menu.usage(pools, choice) - pools.limit)[pool].float()
    if excess <= 0:
        return choice
    others = prices.index_fill(0, choice.new_tensor([pool]), 0)

    def cheapest(rows: Tensor) -> tuple[Tensor, ...]:
        usage, value = (
            menu.usage_by_option(pools, pool, rows),
            menu.value[rows] - menu.charge(pools, others, rows),
        )
        if attempt >= _ROUNDS_WITH_RAISES:
            # A raise that mends a ceiling can break a budget, and so on for ever. Cuts end that.
            value = value.masked_fill(
                menu.spend[rows] > pick(menu.spend[rows], choice[rows]).unsqueeze(-1), -torch.inf
            )
        saved, lost = (pick(table, choice[rows]).unsqueeze(-1) - table for table in (usage, value))
        cost, option = (lost / saved.minimum(excess)).masked_fill(saved <= 0, torch.inf).min(dim=-1)
        return rows, cost, option, pick(saved, option)

    rows, cost, option, saved = map(torch.cat, zip(*map(cheapest, menu.members_of(pools, pool)), strict=True))
    order = cost.argsort(stable=True)[: int(cost.isfinite().sum())]
    short = int((saved[order].cumsum(0) < excess).sum())
    taken = order[: max(short + (attempt >= _CAREFUL_ROUNDS), 1)]
    return choice.index_put((rows[taken],), option[taken])


def _fill(menu: Menu, pools: Pools, choice: Tensor, stake: Tensor) -> Tensor:
    """Spend the slack left by lumpy choices, among the targets large enough to have left it."""
    rows = stake.argsort(descending=True, stable=True)[:_FILL_TARGETS]
    value, chosen = menu.value[rows], choice[rows]
    usage = (
        pools.member[:, rows, None] * menu.spend[rows] - pools.allowance[:, rows, None] * menu.clicks[rows]
    )
    slack = (pools.limit - menu.usage(pools, choice)).clamp(min=0)
    for _ in range(_FILL_ROUNDS):
        extra = usage - pick(usage, chosen.expand(len(usage), -1)).unsqueeze(-1)
        gain = (value - pick(value, chosen).unsqueeze(-1)).masked_fill(
            (extra > slack.view(-1, 1, 1)).any(dim=0), 0
        )
        if gain.max() <= 0:
            break
        target, option = divmod(int(gain.argmax()), gain.shape[-1])
        chosen[target], slack = option, slack - extra[:, target, option]
    return choice.index_put((rows,), chosen)
