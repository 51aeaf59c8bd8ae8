"""A closed-loop trial: a shared history, then weekly runs in which each bidder lives with its own bids."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import torch
from torch import Tensor

from ad_market.aims import Aim, Kind
from ad_market.dice import Dice
from ad_market.market import Market, Report
from ad_market.world import HISTORY_DAYS, World

WEEKS = 10
Bidder = Callable[[Report], Tensor]
# Given the market, its own seat in it and the aim. Only the oracle may look into the market.
Entrant = Callable[[Market, int, Aim], Bidder]


@dataclass(frozen=True)
class Outcome:
    """`spend` and `sales` are (week, bidder) means a day, as they fell. The others are (bidder,).

    `score` values each click at its true conversion rate, which takes the luck of orders out of it.
    """

    aim: Aim
    score: Tensor
    spend: Tensor
    sales: Tensor

    @property
    def use_of_limit(self) -> Tensor:
        return self.aim.use_of_limit(self.spend.mean(dim=0), self.sales.mean(dim=0))


def with_history(world: World, seed: int, days: int = HISTORY_DAYS) -> Market:
    market = Market(world, seed)
    run_history(market, seed, days)
    return market


def run_history(market: Market, seed: int, days: int = HISTORY_DAYS) -> None:
    """A manager who now and then nudges a bid, and leaves no record of it."""
    world, dice = market.world, Dice(seed + 7919)
    for day in range(days):
        if day % 14 == 13 and day >= world.still_days:
            nudged = dice.uniform(*market.bids.shape) < 0.05
            market.bids = (market.bids * (0.12 * dice.normal(*nudged.shape) * nudged).exp()).round(decimals=2)
        market.run_days(1)


def usual_aim(kind: Kind, market: Market, seed: int) -> Aim:
    """A limit from a quarter under to a tenth over the account's last thirty days."""
    totals, factor = market.totals(max(market.day - 30, 0)), Dice(seed + 104_729).within((0.75, 1.1))
    spend, sales = (float(totals[name].mean()) for name in ("spend", "sales"))
    limits = {
        "profit": 0.0,
        "acos": round(factor * spend / max(sales, spend / 2), 3),
        "budget": round(factor * spend, 2),
    }
    return Aim(kind, limits[kind])


def run_trial(market: Market, aim: Aim, entrants: Sequence[Entrant], weeks: int = WEEKS) -> Outcome:
    market.split(len(entrants))
    start, bidders = market.day, [entrant(market, seat, aim) for seat, entrant in enumerate(entrants)]
    for _ in range(weeks):
        wanted = [
            bidder(market.report(seat, market.day - HISTORY_DAYS)) for seat, bidder in enumerate(bidders)
        ]
        market.bids = aim.allowed(torch.stack(wanted), market.bids)
        market.run_days(7)
    spend, sales = (market.totals(start)[name].view(weeks, 7, -1).mean(dim=1) for name in ("spend", "sales"))
    worth = market.worth.double() / (7 * weeks)
    return Outcome(
        aim,
        aim.score(spend.mean(dim=0), worth.sum(dim=-1), worth @ market.world.margin.double()),
        spend,
        sales,
    )
