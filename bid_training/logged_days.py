"""Trajectories from AuctionNet's own logs, as Bidwright would have seen those days."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from bid_training.auction_days import Diary
from bid_training.episodes import Episodes
from controller.evidence import TINY
from controller.guide.day_pacer import DayPacer
from controller.guide.slots import STRIDE
from controller.guide.ticks import LOWEST_LEVEL, TICKS, Day, Sight

# Places in AuctionNet's state of 16 numbers.
_BUDGET_LEFT, _MEAN_PRICE_SO_FAR, _VALUE, _COUNT = 1, 4, 12, 13
# A log does not give the spread of values, so the rules' usual one stands in.
_SPREAD = 0.5
_LARGEST_ACTION = 0.8


@dataclass(frozen=True)
class Logs:
    """`states` is (day, tick, 16), the next three are (day, tick), and the rest (day,). Ticks begin at 0."""

    states: Tensor
    multipliers: Tensor
    conversions: Tensor
    logged: Tensor
    budget: Tensor
    cpa_limit: Tensor
    cost: Tensor


def episodes_from_logs(logs: Logs) -> Episodes:
    ticks, last = torch.arange(TICKS), logs.logged.sum(dim=1, keepdim=True) - 1
    # After its last row, a day is taken to go on as it was.
    states = logs.states.gather(1, ticks.minimum(last).unsqueeze(-1).expand_as(logs.states))
    spent = ((1 - states[..., _BUDGET_LEFT]) * logs.budget.unsqueeze(-1)).where(
        ticks <= last, logs.cost.unsqueeze(-1)
    )
    spend = spent.diff(append=logs.cost.unsqueeze(-1)).clamp(min=0)
    # A state has the mean price of the ticks before it, so a tick's own shows in the next row.
    prices = (
        pad((states[..., _MEAN_PRICE_SO_FAR].double() * ticks).diff(), (0, 1))
        .float()
        .gather(1, ticks.minimum(last - 1))
    )

    pacer, diary = DayPacer(Day(logs.budget, logs.cpa_limit), None), Diary()
    for tick in range(TICKS):
        state, multiplier = states[:, tick], logs.multipliers[:, tick]
        pacer.propose(Sight(state[:, _COUNT], state[:, _VALUE], torch.full_like(multiplier, _SPREAD)))
        bids = multiplier.unsqueeze(-1) * pacer.day.typical_values
        place = ((multiplier / logs.cpa_limit + TINY).log() - LOWEST_LEVEL) / STRIDE
        pacer.action = (STRIDE * (pacer.course.place - place)).clamp(-_LARGEST_ACTION, _LARGEST_ACTION)
        results = pacer.observe(
            prices[:, tick].clamp(min=TINY), spend[:, tick], logs.conversions[:, tick], bids
        )
        diary.note(
            pacer,
            results,
            taken=logs.logged[:, tick],
            in_full=(tick < last[:, 0]) | (last[:, 0] == TICKS - 1),
        )
    return diary.episodes(pacer)
