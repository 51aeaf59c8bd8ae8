"""Bidders that learn nothing, to compare with."""

import torch
from torch import Tensor

from ad_market.auctionnet.replay import MULTIPLIERS, Replay
from ad_market.auctionnet.rivals import FIRST_PID_MULTIPLIER, pid_step
from ad_market.auctionnet.rules import OPPORTUNITIES, score

_KEPT, _HIGHEST = 1.0, 1.5


def at_the_limit(replay: Replay) -> Tensor:
    return replay.days.cpa_limit.unsqueeze(-1) * replay.values


class Pid:
    def __call__(self, replay: Replay) -> Tensor:
        self._multiplier: Tensor = (
            pid_step(self._multiplier, replay.last[:, 0], replay.left, replay.tick)
            if replay.tick
            else torch.full_like(replay.left, FIRST_PID_MULTIPLIER)
        )
        return self._multiplier.unsqueeze(-1) * replay.values


class Pacer:
    """The multiplier with the best score for the day, if the rest of it is like the ticks so far."""

    def __call__(self, replay: Replay) -> Tensor:
        days, tick = replay.days, replay.tick
        if not tick:
            self._results = self._count = days.budget.new_zeros(())
            return at_the_limit(replay)
        self._results = _KEPT * self._results + days.at_each_multiplier(tick - 1)
        self._count = _KEPT * self._count + days.counts[:, tick - 1]
        to_come = (OPPORTUNITIES - days.counts[:, :tick].sum(dim=1)).maximum(days.counts[:, tick])
        ahead = self._results * (to_come / self._count).view(-1, 1, 1)
        afforded = (replay.left.unsqueeze(-1) / (ahead[:, 0] + 1e-9)).clamp(max=1)
        cost, conversions = (replay.totals.unsqueeze(-1) + afforded.unsqueeze(1) * ahead).unbind(1)
        best = MULTIPLIERS.to(cost)[score(conversions, cost, days.cpa_limit.unsqueeze(-1)).argmax(dim=-1)]
        return best.minimum(_HIGHEST * days.cpa_limit).unsqueeze(-1) * replay.values
