"""Closed-loop runs of the whole product, kept as examples for pacing and for the search's leaf."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import torch
from torch import Tensor

from ad_market.aims import Aim, Kind
from ad_market.dice import Dice
from ad_market.market import Market, Report
from ad_market.shop import tea_shop
from ad_market.trial import run_trial, usual_aim, with_history
from ad_market.world import HISTORY_DAYS, PRESETS, draw_world
from bid_training.leaves import Leaves, Position
from bidwright.simulation.bidder import BidwrightBidder
from controller.guide.pools import Step
from controller.parts import Parts

# The goal, its period, and whether runs come every few hours rather than weekly.
_DRILLS: list[tuple[Kind, str, bool]] = [
    ("acos", "day", False),
    ("budget", "day", False),
    ("acos", "day", False),
    ("budget", "month", False),
    ("budget", "day", True),
]
_NOISE, _HOURS_BETWEEN_RUNS, _HOURLY_DAYS = 0.2, 3, 2


def hour_by_hour(
    market: Market, bidder: BidwrightBidder, aim: Aim, days: int, every: int
) -> Iterator[Tensor]:
    """Each hour's (metric, target) figures, under bids solved again `every` so many hours."""
    hours: list[Tensor] = []
    for hour in range(24 * days):
        if hour % every == 0:
            report = market.report(0, market.day - HISTORY_DAYS)
            bids = bidder.during_the_day(report, market.day, torch.stack(hours)) if hours else bidder(report)
            market.bids = aim.allowed(bids.unsqueeze(0), market.bids)
        hours.append(market.run_hours(1)[:, 0])
        yield hours[-1]


def drill(seed: int, device: str) -> tuple[list[Step], list[Leaves]]:
    """One trial of the blueprint, whose prices stray at random, in a market of its own."""
    dice, (kind, period, hourly) = Dice(seed), _DRILLS[seed % len(_DRILLS)]
    preset = list(PRESETS.values())[int(dice.within((0, len(PRESETS))))]
    market = with_history(draw_world(tea_shop(int(dice.within((250, 1000)))), preset, seed), seed)
    aim, parts = usual_aim(kind, market, seed), Parts(pacing="blueprint", pacing_noise=_NOISE)
    aim = replace(aim, limit=max(aim.limit, 0.01))
    bidder = BidwrightBidder(
        market, aim, parts, daily=period == "month" or dice.within((0, 1)) < 0.3, device=device, period=period
    )
    positions: list[Position] = []

    def watched(report: Report) -> Tensor:
        bids = bidder(report)
        controller = bidder.controller
        positions.append(
            Position(controller.believed, controller.problem, bidder.proposal.prices, bids.to(device))
        )
        return bids

    if hourly:
        for _ in hour_by_hour(market, bidder, aim, _HOURLY_DAYS, _HOURS_BETWEEN_RUNS):
            pass
    else:
        run_trial(market, aim, [lambda *_: watched])
    leaves = [before.leaves(after.beliefs) for before, after in pairwise(positions)]
    return [pace.step for pace in bidder.paces], leaves
