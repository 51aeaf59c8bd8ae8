"""A market in which the one bidder also sets placement adjustments and budgets, and sees results by
placement.
"""

from dataclasses import replace

import torch
from torch import Tensor

from ad_market.dice import Dice
from ad_market.market import Market, Report
from ad_market.world import World

# How far a placement's conversion rate strays from the usual, in logs: in an
# account, and in a campaign of it.
_ACCOUNT_SPREAD, _CAMPAIGN_SPREAD = 0.3, 0.2


def with_varied_placements(world: World, seed: int) -> World:
    """Real accounts differ in which placement sells. Each target's rate over all of them stays as it was."""
    dice = Dice(seed + 611_953)
    factor = dice.factor(_ACCOUNT_SPREAD, 3) * dice.factor(_CAMPAIGN_SPREAD, len(world.budget), 3)
    clicks = world.searches * world.auctions(world.first_bid, world.rivals)[0] * world.click_rate + 1e-12
    varied = world.conversion * factor[world.campaign]
    level = (clicks * world.conversion).sum(dim=-1) / (clicks * varied).sum(dim=-1)
    return replace(world, conversion=(varied * level.unsqueeze(-1)).clamp(max=0.7))


class PlacedMarket(Market):
    """`percents` is (campaign, placement), in the order top of search, rest of search, product pages."""

    def __init__(self, world: World, seed: int) -> None:
        super().__init__(world, seed)
        top = torch.tensor([float(each.campaign.top_percent) for each in world.targets])
        self.percents = torch.zeros(len(world.budget), 3)
        self.percents[world.campaign, 0] = top
        self._seed = seed
        # Per day: (target, placement) expected clicks, the price of one, and its chance of an order.
        self._mixes: list[tuple[Tensor, Tensor, Tensor]] = []

    def set_campaigns(self, percents: Tensor, budgets: Tensor) -> None:
        moves = ((100 + percents) / (100 + self.percents))[self.world.campaign]
        self.world, self.percents = (
            replace(self.world, uplift=self.world.uplift * moves, budget=budgets),
            percents,
        )

    def run_hours(self, hours: int) -> Tensor:
        if self.hour == 0:
            won, price = self.world.auctions(self.bids, self.rivals)
            self._mixes.append(
                (self.searches * won[0] * self.world.click_rate + 1e-20, price[0], self.conversion)
            )
        return super().run_hours(hours)

    def by_placement(self, report: Report) -> dict[str, Tensor]:
        """(campaign, placement) totals of a report that ends yesterday. They add up to its targets'."""
        days = range(self.day - len(report.clicks), self.day)
        totals = torch.stack([self._divide(day, report, row) for row, day in enumerate(days)]).sum(dim=0)
        sums = totals.new_zeros(len(totals), *self.percents.shape).index_add_(1, self.world.campaign, totals)
        return dict(zip(("clicks", "spend", "orders", "sales"), sums, strict=True))

    def _divide(self, day: int, report: Report, row: int) -> Tensor:
        """(figure, target, placement). Independent Poisson counts, given their sum, are multinomial."""
        (expected, price, conversion), generator = (
            self._mixes[day],
            torch.Generator().manual_seed(1009 * self._seed + day),
        )

        def shared(count: Tensor, weight: Tensor) -> Tensor:
            top = torch.binomial(count, weight[:, 0] / weight.sum(dim=-1), generator)
            rest = torch.binomial(count - top, weight[:, 1] / weight[:, 1:].sum(dim=-1), generator)
            return torch.stack([top, rest, count - top - rest], dim=-1)

        def spread(amount: Tensor, weight: Tensor) -> Tensor:
            return amount.unsqueeze(-1) * weight / (weight.sum(dim=-1, keepdim=True) + 1e-12)

        clicks = shared(report.clicks[row], expected)
        orders = shared(report.orders[row], clicks * conversion + 1e-12)
        return torch.stack(
            [clicks, spread(report.spend[row], clicks * price), orders, spread(report.sales[row], orders)]
        )
