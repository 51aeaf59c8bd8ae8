"""The learned baselines: behaviour cloning and a plain Decision Transformer, with no blueprint under them.

Both see what AuctionNet's agents do, and the limits, and learn the multiplier from logs of the pacer.
"""

import torch
from torch import Tensor, nn

from ad_market.auctionnet.baselines import Pacer
from ad_market.auctionnet.replay import Days, Replay, judge
from ad_market.auctionnet.rules import LEAST_BUDGET, OPPORTUNITIES, TICKS
from ad_market.dice import Dice
from controller.guide.networks import Size, Transformer, perceptron

_FEATURES, _NOISE, _BATCH, _BEST_SHARE = 11, 0.1, 27, 0.2


def _state(replay: Replay, last_level: Tensor) -> Tensor:
    days, tick = replay.days, replay.tick
    value, so_far = days.value[:, tick], slice(0, tick + 1)
    cost, conversions = replay.totals.unbind(-1)
    price = days.price[:, tick - 1] if tick else torch.full_like(value, 0.1)
    features = [
        torch.full_like(value, tick / TICKS),
        replay.left / days.budget,
        10 * (conversions * days.cpa_limit - cost) / days.budget,
        10 * replay.last[:, 0] / days.budget,
        last_level,
        (days.budget / 3000).log(),
        (days.cpa_limit / 100).log(),
        (2000 * value).log(),
        (10 * price + 1e-3).log(),
        days.counts[:, tick] * TICKS / OPPORTUNITIES,
        days.counts[:, so_far].sum(dim=1) / OPPORTUNITIES,
    ]
    return torch.stack(features, dim=-1)


def _earned(replay: Replay) -> Tensor:
    """The day's score so far, in budgets."""
    return judge(replay.days, replay.totals)[0] * replay.days.cpa_limit / replay.days.budget


class Clone(nn.Module):
    """A bidder for replays. Only the transformer has a memory, and is asked for a return."""

    def __init__(self, *, transformer: bool) -> None:
        super().__init__()
        self.network = Transformer(_FEATURES, Size()) if transformer else perceptron(_FEATURES, 96, 1, 3)
        self._wanted = torch.zeros(())

    def fit(self, days: Days, steps: int, seed: int) -> "Clone":
        replay, pacer, dice, rows = Replay(days), Pacer(), Dice(seed), []
        level = torch.zeros_like(days.budget)
        for _ in range(TICKS):
            seen = _state(replay, level), level, _earned(replay), replay.left >= LEAST_BUDGET
            bids = pacer(replay) * dice.factor(_NOISE, len(level), 1)
            level = (bids[:, -1] / replay.values[:, -1] / days.cpa_limit).log()
            replay.step(bids)
            rows.append((*seen, level))
        states, last, earned, taken, levels = (torch.stack(each, dim=1) for each in zip(*rows, strict=True))
        to_go, self._wanted = (
            _earned(replay).unsqueeze(-1) - earned,
            _earned(replay).quantile(1 - _BEST_SHARE),
        )
        optimiser = torch.optim.AdamW(self.parameters(), 2e-3)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, steps)
        for _ in range(steps):
            some = (len(states) * dice.uniform(_BATCH)).long().clamp(max=len(states) - 1)
            errors = (self._levels(states[some], last[some], to_go[some]) - levels[some]) ** 2
            optimiser.zero_grad()
            torch.autograd.backward(errors[taken[some]].mean())
            optimiser.step()
            schedule.step()
        return self

    @torch.no_grad()
    def forward(self, replay: Replay) -> Tensor:
        if not replay.tick:
            self._level = torch.zeros_like(replay.left)
            self._cache = (
                self.network.new_cache(self._level) if isinstance(self.network, Transformer) else None
            )
        state, to_go = _state(replay, self._level), self._wanted - _earned(replay)
        self._level = self._levels(state[:, None], self._level[:, None], to_go[:, None], cached=True)[:, 0]
        return (replay.days.cpa_limit * self._level.exp()).unsqueeze(-1) * replay.values

    def _levels(self, states: Tensor, last: Tensor, to_go: Tensor, cached: bool = False) -> Tensor:
        if isinstance(self.network, Transformer):
            levels: Tensor = self.network(states, last, to_go, self._cache if cached else None)[0]
        else:
            levels = self.network(states).squeeze(-1)
        return levels
