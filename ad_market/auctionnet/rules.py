"""Who wins a slot and at what price, and how a day is scored."""

from dataclasses import dataclass

import torch
from torch import Tensor

TICKS, ADVERTISERS, PER_CATEGORY, SLOTS = 48, 48, 8, 3
OPPORTUNITIES = 500_000
RESERVE, LEAST_BUDGET = 1e-4, 0.1
# The chance that each slot is shown. The third is shown only if the second was.
EXPOSURE = (1.0, 0.8, 0.48)
# A day counts as over its limit beyond this.
TOLERANCE = 1.02

_SEATS = """
    2900:100 4350:70 3000:90 2400:110 4800:60 2000:130 2050:120 3500:80
    4600:70 2000:130 2800:100 2350:110 2050:120 2900:90 4750:60 3450:80
    2000:130 3500:80 2200:110 2700:100 3100:90 2100:120 4850:60 4100:70
    2000:120 4800:60 3050:90 4250:70 2850:100 2250:110 2000:130 3900:80
    2000:120 3250:90 4450:70 3550:80 2700:100 2100:110 4650:60 2000:130
    3400:90 2650:100 2300:110 4100:80 4800:60 4450:70 2000:130 2050:120
"""
BUDGETS, CPA_LIMITS = torch.tensor([[float(each) for each in seat.split(":")] for seat in _SEATS.split()]).T
_SEAT_BITS = 0b111111


@dataclass(frozen=True)
class Ranking:
    """(4, opportunity): the four highest bids, floored at the reserve, and whose they are."""

    bids: Tensor
    seats: Tensor

    @property
    def prices(self) -> Tensor:
        """(slot, opportunity) the next bid down, or 0 where that is the reserve and the slot goes unsold."""
        return self.bids[1:] * (self.bids[1:] > RESERVE)

    @property
    def least_winning_cost(self) -> Tensor:
        return self.bids[-1]


def rank(bids: Tensor) -> Ranking:
    """Rank (advertiser, opportunity) bids, none negative.

    Such floats order as their bits do. With the seat written over the last bits, a plain maximum finds
    both bid and bidder, several times faster than `topk`.
    """
    seats = torch.arange(len(bids), dtype=torch.int32, device=bids.device).unsqueeze(-1)
    keys, winners = (bids.view(torch.int32) & ~_SEAT_BITS).bitwise_or_(seats), []
    for _ in range(SLOTS + 1):
        winners.append((keys.amax(dim=0, keepdim=True) & _SEAT_BITS).long())
        keys.scatter_(0, winners[-1], -1)
    order = torch.cat(winners)
    return Ranking(bids.gather(0, order).clamp(min=RESERVE), order)


def score(conversions: Tensor, cost: Tensor, cpa_limit: Tensor) -> Tensor:
    return conversions * (cpa_limit * conversions / cost.clamp(min=1e-9)).clamp(max=1) ** 2
