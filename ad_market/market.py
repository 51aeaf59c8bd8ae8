"""A world as time passes. Several bidders each get their own copy, with the same luck."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ad_market.auction import Rivals
from ad_market.dice import Dice
from ad_market.world import RIVALS, World

METRICS = ("impressions", "clicks", "spend", "orders", "units", "sales")
ATTRIBUTION_DAYS = 7
# Searches by hour of the day, and conversion rates, each relative to the day's mean.
_HOURS = torch.arange(24)
HOURLY_SEARCHES = (
    1 + 0.55 * torch.cos((_HOURS - 15) * torch.pi / 12) + 0.2 * torch.cos((_HOURS - 21) * torch.pi / 6)
)
HOURLY_CONVERSION = 1 + 0.15 * torch.cos((_HOURS - 11) * torch.pi / 12)
HOURLY_CONVERSION = HOURLY_CONVERSION / (HOURLY_CONVERSION * HOURLY_SEARCHES).mean()
# Slow swings as (memory in days, spread in logs).
_DEMAND, _ACCOUNT_DEMAND, _ACCOUNT_CONVERSION = (20.0, 0.25), (10.0, 0.1), (20.0, 0.04)
_CONVERSION_DRIFT, _RIVAL_DRIFT, _ACCOUNT_PRICES = (60.0, 0.12), (30.0, 0.1), (30.0, 0.03)
_BURST_CHANCE, _BURST_SIZE, _BURST_DAYS = 0.004, 2.0, 2.0
_SECOND_UNIT, _EVEN_STRIDES = 0.08, torch.tensor([[0.8192], [0.6710], [0.5497]])
_LEAVING, _ENTERING = 0.004, 0.006


@dataclass(frozen=True)
class Report:
    """What Amazon's exports would show one bidder. Metrics are (day, target), by the day of the click."""

    bids: Tensor
    impressions: Tensor
    clicks: Tensor
    spend: Tensor
    orders: Tensor
    units: Tensor
    sales: Tensor


class _Swing:
    """A random walk that is pulled back to zero, started in its steady state."""

    def __init__(self, dice: Dice, pace: tuple[float, float], *shape: int) -> None:
        self._dice, (days, self._spread), self._shape = dice, pace, shape
        self._kept, self.value = 1 - 1 / days, self._spread * dice.normal(*shape)

    def step(self) -> None:
        self.value = self._kept * self.value + self._spread * (1 - self._kept**2) ** 0.5 * self._dice.normal(
            *self._shape
        )


class Market:
    """Tensors with a leading axis are (bidder, target). Day 0 is a Monday.

    Attributes:
        worth: (bidder, target) the sales that the clicks so far are expected to bring, free of orders' luck.
    """

    def __init__(self, world: World, seed: int) -> None:
        self.world, self.day, self.hour = world, 0, 0
        self._fate, self._luck = Dice(2 * seed + 1), Dice(2 * seed + 2)
        size = len(world.targets)
        self.bids, self.worth = world.first_bid.repeat(1, 1), torch.zeros(1, size)
        self._swings = {
            pace: _Swing(self._fate, pace, *shape)
            for pace, shape in [
                (_DEMAND, (size,)),
                (_CONVERSION_DRIFT, (size,)),
                (_RIVAL_DRIFT, (size, RIVALS)),
                *((pace, ()) for pace in (_ACCOUNT_DEMAND, _ACCOUNT_CONVERSION, _ACCOUNT_PRICES)),
            ]
        }
        for swing in self._swings.values() if world.still_days else ():
            swing.value.zero_()
        self._presence, self._burst, self._today = world.rivals.presence, torch.zeros(size), torch.ones(size)
        self._reaction = torch.zeros(1, size, RIVALS)
        delays = torch.exp(-torch.arange(ATTRIBUTION_DAYS - 1) / world.lateness)
        self._delays = torch.cat(
            [torch.tensor([1 - world.late_share]), world.late_share * delays / delays.sum()]
        )
        # Per day: (metric, bidder, target) final figures, and each order's cell, delay, units and sales.
        self._days: list[Tensor] = []
        self._orders: list[list[tuple[Tensor, Tensor, Tensor]]] = []

    def split(self, bidders: int) -> None:
        """Give the one bidder's past to several, who go their own ways from here."""
        size = self.bids.shape[-1]
        self.bids, self.worth = self.bids.repeat(bidders, 1), torch.zeros(bidders, size)
        self._reaction = self._reaction.repeat(bidders, 1, 1)

    @property
    def rivals(self) -> Rivals:
        drift = self._swings[_RIVAL_DRIFT].value + self._swings[_ACCOUNT_PRICES].value
        start = self.world.rivals
        return replace(start, log_bid=start.log_bid + drift + self._reaction, presence=self._presence)

    @property
    def searches(self) -> Tensor:
        """(target, placement) on an ordinary day at the present level of demand."""
        level = self._swings[_DEMAND].value + self._swings[_ACCOUNT_DEMAND].value
        return self.world.searches * (
            level - (_DEMAND[1] ** 2 + _ACCOUNT_DEMAND[1] ** 2) / 2
        ).exp().unsqueeze(-1)

    @property
    def conversion(self) -> Tensor:
        level = self._swings[_CONVERSION_DRIFT].value + self._swings[_ACCOUNT_CONVERSION].value
        return (self.world.conversion * level.exp().unsqueeze(-1)).clamp(max=0.8)

    def run_days(self, days: int) -> None:
        for _ in range(days):
            self.run_hours(24 - self.hour)

    def run_hours(self, hours: int) -> Tensor:
        """Run some of today's hours at `bids`, and return their (metric, bidder, target) final figures."""
        if not 0 < hours <= 24 - self.hour:
            raise ValueError(f"{hours} hours do not fit in a day at hour {self.hour}")
        if self.hour == 0:
            self._dawn()
        world, span, luck = self.world, slice(self.hour, self.hour + hours), self._luck
        share = HOURLY_SEARCHES[span].sum() / 24
        keenness = (HOURLY_SEARCHES[span] * HOURLY_CONVERSION[span]).sum() / 24 / share
        won, price = world.auctions(self.bids, self.rivals)
        shown = self.searches * (self._today * share).unsqueeze(-1) * won
        clicks = luck.counts(shown * world.click_rate)
        served = self._served((clicks * price).sum(dim=-1)).unsqueeze(-1)
        clicks = (clicks * served + 0.999 * luck.uniform(*shown.shape[1:])).floor()
        unclicked = luck.counts((shown * served * (1 - world.click_rate)).sum(dim=-1))
        # Single prices scatter round their mean, though never above the bid.
        ceiling = self.bids.unsqueeze(-1) * world.uplift
        scatter = (
            (ceiling - price).minimum(0.4 * price)
            * (2 * luck.uniform(*price.shape[1:]) - 1)
            / clicks.clamp(min=1).sqrt()
        )
        due = (clicks * self.conversion * keenness).sum(dim=-1)
        self.worth += due * world.order_value
        clicked, spend = clicks.sum(dim=-1), (clicks * (price + scatter)).sum(dim=-1).round(decimals=2)
        figures = torch.cat(
            [torch.stack([unclicked + clicked, clicked, spend]), self._sell(luck.counts(due))]
        )
        self._days[-1] += figures
        self.hour = (self.hour + hours) % 24
        if self.hour == 0:
            self._dusk(won[..., 1])
        return figures

    def report(self, bidder: int, first_day: int = 0) -> Report:
        """The finished days from `first_day` on, without the orders that have yet to arrive."""
        days, size = [], self.bids.shape[-1]
        for day in range(max(first_day, 0), self.day):
            own = bidder if self._days[day].shape[1] > 1 else 0
            figures = self._days[day][:, own].clone()
            for cells, delays, amounts in self._orders[day] if self.day - day < ATTRIBUTION_DAYS else ():
                waiting = (cells // size == own) & (delays >= self.day - day)
                figures[3:].index_add_(1, cells[waiting] % size, -amounts[:, waiting])
            days.append(figures)
        metrics = torch.stack(days, dim=1).round(decimals=2).clamp(min=0)
        return Report(self.bids[bidder].clone(), **dict(zip(METRICS, metrics, strict=True)))

    def totals(self, first_day: int) -> dict[str, Tensor]:
        """(day, bidder) figures of the account once every order has arrived."""
        return dict(
            zip(METRICS, torch.stack(self._days[first_day:], dim=1).double().sum(dim=-1), strict=True)
        )

    def _dawn(self) -> None:
        size = self.bids.shape[-1]
        self._burst = self._burst * (1 - 1 / _BURST_DAYS) + _BURST_SIZE * (
            self._fate.uniform(size) < _BURST_CHANCE
        )
        self._today = (
            self.world.weekday[self.day % 7]
            * (1 + self._burst)
            * self._fate.factor(self.world.daily_noise, size)
        )
        self._days.append(torch.zeros(len(METRICS), *self.bids.shape))
        self._orders.append([])

    def _served(self, wanted: Tensor) -> Tensor:
        """(bidder, target) the share of these hours before its campaign's budget runs out."""
        world = self.world
        spent, asked = (
            spend.new_zeros(len(spend), len(world.budget)).index_add_(1, world.campaign, spend)
            for spend in (self._days[-1][METRICS.index("spend")], wanted)
        )
        return ((world.budget - spent) / (asked + 1e-9)).clamp(0, 1)[:, world.campaign]

    def _sell(self, orders: Tensor) -> Tensor:
        """(3, bidder, target) orders, units and sales. Each order gets its own basket and delay."""
        cells, size = torch.repeat_interleave(orders.flatten().long()), orders.shape[-1]
        # A target's first order today is the same for every bidder, and so is its second.
        nth = torch.arange(len(cells)) - torch.searchsorted(cells, cells)
        draws = self._luck.uniform(3, size)[:, cells % size] + nth * _EVEN_STRIDES
        basket, value, delay = draws.frac()
        units = 1 + (basket < _SECOND_UNIT).float()
        sales = (
            self.world.order_value[cells % size] * units / (1 + _SECOND_UNIT) * (0.7 + 0.6 * value)
        ).round(decimals=2)
        delays = torch.bucketize(delay, self._delays.cumsum(0)[:-1])
        amounts = torch.stack([torch.ones_like(units), units, sales])
        self._orders[-1].append((cells, delays, amounts))
        return amounts.new_zeros(3, orders.numel()).index_add_(1, cells, amounts).view(3, *orders.shape)

    def _dusk(self, won: Tensor) -> None:
        """Followers track our bid, learners push back when we win more than we did, and some come or go."""
        world = self.world
        if self.day == 0:
            self._usual_wins = won[0]
        self.day += 1
        if self.day < world.still_days:
            return
        our_move = (self.bids / world.first_bid).log().unsqueeze(-1)
        self._reaction += world.following * (0.8 * our_move - self._reaction)
        self._reaction += world.learning * ((won - self._usual_wins).unsqueeze(-1) - 0.5 * self._reaction)
        is_here = self._presence > 0
        switches = self._fate.uniform(*is_here.shape) < torch.where(is_here, _LEAVING, _ENTERING)
        self._presence = torch.where(switches & (torch.arange(RIVALS) > 0), 0.8 * ~is_here, self._presence)
        for swing in self._swings.values():
            swing.step()
