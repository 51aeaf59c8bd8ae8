"""A bidder that sees the true curves as they stand each week, under the same step limit as the rest.

It foresees neither drift nor rivals' answers, so it is a yardstick and not a proven bound.
"""

import math
from dataclasses import replace

import torch
from torch import Tensor

from ad_market.aims import Aim
from ad_market.market import Market, Report

_STEPS, _BISECTIONS, _BUDGET_ROUNDS = 25, 18, 8
_WIN_BACK_WEEKS = 2


class Oracle:
    def __init__(self, market: Market, seat: int, aim: Aim) -> None:
        self._market, self._seat, self._aim, self._first_day = market, seat, aim, market.day

    def __call__(self, report: Report) -> Tensor:
        market, world, aim = self._market, self._market.world, self._aim
        moves = torch.linspace(1 - aim.step, 1 + aim.step, _STEPS).unsqueeze(-1)
        grid = aim.allowed(report.bids * moves, report.bids)
        rivals = replace(market.rivals, log_bid=market.rivals.log_bid[self._seat])
        won, price = world.auctions(grid, rivals)
        clicks = market.searches * won * world.click_rate
        spend, sales = (clicks * price).sum(-1), (clicks * market.conversion).sum(-1) * world.order_value

        def best(worth: Tensor | float) -> tuple[Tensor, Tensor, Tensor]:
            """Bids, spend and sales if a unit of sales is worth this. A full campaign's money is dearer."""
            dearness = torch.ones_like(world.budget)
            for done in range(_BUDGET_ROUNDS):
                choice = (worth * sales - dearness[world.campaign] * spend).argmax(dim=0, keepdim=True)
                spent = spend.gather(0, choice)[0]
                use = torch.zeros_like(dearness).index_add_(0, world.campaign, spent) / world.budget
                dearness = (dearness * (use / 0.9 + 1e-6) ** (0.6 / (1 + done) ** 0.5)).clamp(min=1)
            served = (1 + use[world.campaign] ** 10) ** -0.1
            return grid.gather(0, choice)[0], spent @ served, sales.gather(0, choice)[0] @ served

        if aim.kind == "profit":
            return best(world.margin)[0]
        low, high, slack = -5.0, 3.0, self._slack() / (7 * _WIN_BACK_WEEKS)
        for _ in range(_BISECTIONS):
            _, spent, sold = best(math.exp((low + high) / 2))
            fits = spent <= aim.limit * (sold if aim.kind == "acos" else 1) + slack
            low, high = ((low + high) / 2, high) if fits else (low, (low + high) / 2)
        return best(math.exp(low))[0]

    def _slack(self) -> float:
        """Money that the weeks so far have left unspent under the limit, or less than nothing."""
        market, days = self._market, self._market.day - self._first_day
        spent = float(market.totals(self._first_day)["spend"][:, self._seat].sum()) if days else 0.0
        return (
            self._aim.limit * (float(market.worth[self._seat].sum()) if self._aim.kind == "acos" else days)
            - spent
        )
