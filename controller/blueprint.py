"""Step 2: piKL with prices. Each target's bid is the mode of its policy over a grid of legal bids."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from controller.beliefs import Beliefs
from controller.evidence import TINY, batched, by_rows, pick
from controller.forecast import HORIZON_DAYS, deviation, expect
from controller.leash import leash_types, log_anchor
from controller.parts import DEFAULT_PARTS, Parts
from controller.pikl import mixed_policy
from controller.prices import Menu, Pools, solve_prices
from controller.rounding import choose

_STEPS_EACH_WAY = 10
_SMALLEST_CHANGE = 0.03
# The landscape is not trusted further than this above the bid in force, whatever the limits allow.
_FURTHEST_RAISE = 2.0
_RESERVE_DEVIATIONS, _WEEKS_TO_SAVE, _WIDEST_MARGIN, _DOUBT_DEVIATIONS = 1.0, 3, 0.04, 0.7
# A ceiling out of reach is priced far below the top, so that a budget still outweighs it.
_TOP_PRICE, _UNREACHABLE_CEILING_PRICE = 1e4, 1e2


@dataclass(frozen=True)
class Problem:
    """What to optimise. All but `pools` and `tick` are (target,), and bids are whole ticks.

    Attributes:
        worth: money that a click earns the target's objective; spend counts against it.
        has_objective: bool. Without one the bid stays, unless a pool needs it cut.
        lowest, highest: the legal range of the bid.
        lowest_ever, highest_ever: the range that later runs could reach, step by step.
        banked: (pool,) money left unspent under each limit so far.
    """

    worth: Tensor
    has_objective: Tensor
    running: Tensor
    lowest: Tensor
    highest: Tensor
    lowest_ever: Tensor
    highest_ever: Tensor
    pools: Pools
    tick: float
    banked: Tensor | float = 0.0


@dataclass(frozen=True)
class Table:
    """Each target's options, and what holds it near its anchor.

    Attributes:
        grid, anchor, allowed: (target, option) whole ticks, log weights and bools.
        stake: (target,) its spend a day.
        leashes, belief: (target, type) each λ and its weight. `leash` (target, 1) is their harmonic mean.
    """

    grid: Tensor
    menu: Menu
    anchor: Tensor
    allowed: Tensor
    stake: Tensor
    leashes: Tensor
    belief: Tensor
    leash: Tensor

    def regularised(self) -> Menu:
        """The menu under one leash per target, whose best option at any prices is the policy's mode."""
        return replace(
            self.menu,
            value=(self.menu.value + self.leash * self.anchor).masked_fill(~self.allowed, -torch.inf),
        )

    def mixed(self, pools: Pools, prices: Tensor) -> Menu:
        """A menu whose best option at `prices` is the mode of the DiL-piKL policy there."""

        def scores(rows: slice) -> tuple[Tensor]:
            charge = self.menu.charge(pools, prices, rows)
            value = self.menu.value[rows] - charge
            anchor, leashes, belief, allowed = (
                each[rows] for each in (self.anchor, self.leashes, self.belief, self.allowed)
            )
            policy = mixed_policy(value, anchor, leashes, belief, allowed)
            # Far out the policy underflows. There the tightest leash dominates, and is known exactly.
            tail = (anchor + value / leashes[:, -1:]).masked_fill(~allowed, -torch.inf)
            tail = tail.log_softmax(dim=-1) + belief[:, -1:].log()
            return (self.leash[rows] * torch.where(policy > 1e-20, policy.log(), tail) + charge,)

        return replace(self.menu, value=batched(scores, self.grid)[0])


@dataclass(frozen=True)
class Blueprint:
    """Attributes:
    choice: (target,) an option in `table`.
    prices: (pool,) the dual prices. A positive one means that its goal binds.
    aims: the pools, with their limits less the margin for error.
    unpriced: (target,) the bid that the objective alone would choose within the legal range, in ticks.
    least_usage: (pool,) the lowest usage that steps over later runs could reach.
    regularised: the table's menu of that name.
    reachable: (pool,) bool, whether this run can meet the limit.
    """

    table: Table
    choice: Tensor
    prices: Tensor
    aims: Pools
    unpriced: Tensor
    least_usage: Tensor
    regularised: Menu
    reachable: Tensor

    @property
    def bids(self) -> Tensor:
        return pick(self.table.grid, self.choice)

    def aimed(self, limits: Tensor) -> "Blueprint":
        """Solved again for other (pool,) limits, as far as this run can reach them."""
        least = self.regularised.least_usage(self.aims).lerp(self.aims.limit, 0.1)
        aims = replace(self.aims, limit=limits.maximum(least).where(self.reachable, self.aims.limit))
        choice, prices = _solve(self.table, self.regularised, aims, self.reachable, self.prices)
        return replace(self, choice=choice, prices=prices, aims=aims)


def _solve(
    table: Table, regularised: Menu, pools: Pools, reachable: Tensor, near: Tensor | None = None
) -> tuple[Tensor, Tensor]:
    """Each target's option, and the prices, which may be known to lie `near` some others."""
    is_budget = ~pools.allowance.any(dim=-1)
    highest = torch.where(reachable | is_budget, _TOP_PRICE, _UNREACHABLE_CEILING_PRICE).double()
    # One leash per target makes the dual convex. Its prices then centre the mixture of leashes.
    start = highest * ~reachable if near is None else near
    prices = solve_prices(regularised, pools, table.stake, start, highest, warm=near is not None)
    mixed = table.mixed(pools, prices)
    prices = solve_prices(mixed, pools, table.stake, prices, highest, warm=True)
    return choose(mixed, pools, prices, table.stake, highest, reachable), prices


def grid_of_bids(start: Tensor, lowest: Tensor, highest: Tensor, steps: int = _STEPS_EACH_WAY) -> Tensor:
    """(target, bid) whole ticks: `start` first, then even steps in logs out to each end."""
    ends = torch.stack([lowest, highest], dim=-1).unsqueeze(-1)
    reach = (ends / start.view(-1, 1, 1)).log()
    nearest = reach.clamp(-_SMALLEST_CHANGE, _SMALLEST_CHANGE)
    moves = nearest.lerp(reach, torch.linspace(0, 1, steps, device=start.device))
    bids = (start.view(-1, 1, 1) * moves.exp()).round().flatten(1)
    return torch.cat([start.unsqueeze(-1), bids.clamp(lowest.unsqueeze(-1), highest.unsqueeze(-1))], dim=-1)


def _menu(beliefs: Beliefs, problem: Problem, grid: Tensor) -> Menu:
    def options(rows: slice) -> tuple[Tensor, ...]:
        clicks, spend = beliefs.rows(rows).at(grid[rows] * problem.tick)
        pursued, running = problem.has_objective[rows, None], problem.running[rows, None]
        value = problem.worth[rows, None] * clicks - spend * pursued
        value = value - value[:, :1]
        return torch.where(pursued, value, value.clamp(max=0)), clicks * running, spend * running

    return Menu(*batched(options, grid))


def _start(beliefs: Beliefs, problem: Problem, lowest: Tensor, highest: Tensor) -> Tensor:
    return (beliefs.current_bid / problem.tick).round().clamp(lowest, highest)


def draw_blueprint(beliefs: Beliefs, problem: Problem, parts: Parts = DEFAULT_PARTS) -> Blueprint:
    start = _start(beliefs, problem, problem.lowest, problem.highest)
    grid = by_rows(
        grid_of_bids, start, problem.lowest, problem.highest.minimum((start * _FURTHEST_RAISE).ceil())
    )
    menu, pools = _menu(beliefs, problem, grid), problem.pools
    # The floor keeps a target with next to no money at stake from being moved for next to nothing.
    stake = menu.spend[:, 0] + 1e-3 * menu.spend[:, 0].mean() + 1e-6 * problem.tick
    leashes, belief = leash_types(stake, beliefs.moved, parts)
    leash = 1 / (belief / leashes).sum(dim=-1, keepdim=True)
    anchor = by_rows(log_anchor, grid, start, beliefs.landscape.reference_bid / problem.tick)

    no_prices = torch.zeros_like(pools.limit)
    table = Table(grid, menu, anchor, torch.ones_like(grid, dtype=torch.bool), stake, leashes, belief, leash)
    choice = table.mixed(pools, no_prices).value.argmax(dim=-1)
    unpriced = pick(grid, choice)
    if not len(pools.limit):
        return Blueprint(table, choice, no_prices, pools, unpriced, no_prices, menu, no_prices.bool())

    # A limit is never a reason to spend more.
    table = replace(table, allowed=grid <= unpriced.unsqueeze(-1))
    regularised = table.regularised()
    least = regularised.least_usage(pools)
    reachable = least < pools.limit
    is_budget = ~pools.allowance.any(dim=-1)
    aim = _aim(beliefs, problem, start, is_budget) if parts.margin else pools.limit - 1e-5 * pools.limit.abs()
    aim = aim.maximum(least.lerp(pools.limit, 0.1))
    pools = replace(pools, limit=torch.where(reachable, aim, pools.limit))
    choice, prices = _solve(table, regularised, pools, reachable)
    least_ever = (
        least if reachable.all() else least.minimum(_widest_menu(beliefs, problem)[1].least_usage(pools))
    )
    return Blueprint(table, choice, prices, pools, unpriced, least_ever, regularised, reachable)


def _aim(beliefs: Beliefs, problem: Problem, start: Tensor, is_budget: Tensor) -> Tensor:
    """(pool,) each limit less a margin for the forecast's error."""
    pools, now = problem.pools, expect(beliefs, start * problem.tick, problem.running)
    spread = deviation(beliefs, now, now, pools.member, -pools.allowance / beliefs.conversion.rate)
    spend, usage = pools.member @ now.spend, pools.usage(now.clicks, now.spend)
    # The margin builds a reserve against a bad week, and is not taken again once the reserve is there.
    wanting = (_RESERVE_DEVIATIONS * spread - problem.banked / HORIZON_DAYS).clamp(min=0)
    margin = (wanting / _WEEKS_TO_SAVE).minimum(_WIDEST_MARGIN * spend) / (spend + TINY) + 1e-5
    # Spend that is on course to stay under a budget is not cut to make room for the margin.
    on_course = torch.where(usage <= pools.limit, 1.0001 * usage, 0).minimum(0.99999 * pools.limit)
    budget = (pools.limit * (1 - margin)).maximum(on_course)
    # A ceiling's slack may be an illusion while orders are few, so only the part beyond doubt is spent.
    doubt = _DOUBT_DEVIATIONS * beliefs.conversion.account_variance.sqrt() * spend
    ceiling = (pools.limit - margin * spend).minimum(usage.maximum(pools.limit - doubt))
    return torch.where(is_budget, budget, ceiling)


def _widest_menu(beliefs: Beliefs, problem: Problem) -> tuple[Tensor, Menu]:
    start = _start(beliefs, problem, problem.lowest_ever, problem.highest_ever)
    highest = torch.where(problem.has_objective, problem.highest_ever.minimum(start * _FURTHEST_RAISE), start)
    grid = grid_of_bids(start, problem.lowest_ever, highest, 2 * _STEPS_EACH_WAY)
    return grid, _menu(beliefs, problem, grid)


def wanted_bids(beliefs: Beliefs, problem: Problem, prices: Tensor, floor: float) -> Tensor:
    """(target,) whole ticks: the best bid at these prices if no limit on single bids applied."""
    start = (beliefs.current_bid / problem.tick).round().clamp(min=floor)
    highest = torch.where(problem.has_objective, start * _FURTHEST_RAISE, start)
    grid = by_rows(grid_of_bids, start, (start / 4).round().clamp(min=floor), highest)
    menu = _menu(beliefs, problem, grid)
    leashes, belief = leash_types(menu.spend[:, 0] + TINY, beliefs.moved, DEFAULT_PARTS)
    anchor = by_rows(log_anchor, grid, start, beliefs.landscape.reference_bid / problem.tick)
    value = menu.value + anchor / (belief / leashes).sum(dim=-1, keepdim=True)
    unpriced = pick(grid, value.argmax(dim=-1))
    return pick(grid, replace(menu, value=value).best(problem.pools, prices)).minimum(unpriced)


def frontier(beliefs: Beliefs, problem: Problem) -> Iterator[Tensor]:
    """(target,) whole ticks: from the least spend to the most, the lasting bids that buy the most sales."""
    grid, menu = _widest_menu(beliefs, problem)
    sales = menu.clicks * (beliefs.conversion.rate * beliefs.conversion.order_value).unsqueeze(-1)
    for marginal_acos in torch.logspace(-2.5, 1, 48).tolist():
        yield pick(grid, (marginal_acos * sales - menu.spend).argmax(dim=-1))
