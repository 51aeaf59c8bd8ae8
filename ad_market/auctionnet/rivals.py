"""The other advertisers. Each bids a multiplier times its value, and steers that by simple rules."""

import torch
from torch import Tensor

from ad_market.auctionnet.rules import ADVERTISERS, TICKS
from ad_market.dice import Dice

FIRST_PID_MULTIPLIER = 15.0


def pid_step(multiplier: Tensor, last_cost: Tensor, left: Tensor, tick: int) -> Tensor:
    """AuctionNet's "PID": a fifth up or three tenths down, by where the last tick's rate of spend leads."""
    use = last_cost * (TICKS - tick) / left.clamp(min=1e-9)
    return multiplier * torch.where(use < 0.7, 1.2, torch.where(use > 1.1, 0.7, 1.0))


class Rivals:
    """A mix, drawn each day, of PIDs, budget pacers, and bidders that wander round their own multiplier.

    With `shift`, they all turn up to a half keener or a third meeker from about midday.
    """

    def __init__(self, dice: Dice, budgets: Tensor, cpa_limits: Tensor, *, shift: bool = False) -> None:
        self._dice, self._budgets, self._cap = dice, budgets, dice.within((1.2, 2.0)) * cpa_limits
        kind, pids = dice.uniform(ADVERTISERS), dice.within((0, 0.35))
        self._is_pid, self._is_pacer = kind < pids, kind > max(dice.within((0.3, 0.9)), pids)
        own = torch.where(dice.uniform(ADVERTISERS) < dice.uniform(), cpa_limits, cpa_limits.mean())
        self._centre = own * dice.within((0.6, 1.35)) * dice.factor(dice.within((0.05, 0.3)), ADVERTISERS)
        self._feedback = dice.within((0, 1.5)) * dice.uniform(ADVERTISERS)
        self._trend = 0.25 * dice.normal() + 0.2 * dice.normal(ADVERTISERS)
        self._multipliers = self._centre.where(~self._is_pid, FIRST_PID_MULTIPLIER)
        self._wander, self._left = torch.zeros(ADVERTISERS), budgets
        self._shift_at, self._shift = dice.within((0.35, 0.65)), 1.5 ** (shift * dice.within((-1, 1)))

    def multipliers(self, tick: int, left: Tensor) -> Tensor:
        """(advertiser,) for this tick, given what each has `left` of its budget."""
        last_cost, self._left, elapsed = self._left - left, left, tick / TICKS
        if tick:
            self._wander = 0.8 * self._wander + 0.05 * self._dice.normal(ADVERTISERS)
            unspent = left / self._budgets - (1 - elapsed)
            wandering = self._centre * (self._wander + self._feedback * unspent + self._trend * elapsed).exp()
            room = (left / (TICKS - tick) / (last_cost + 1e-9)).clamp(0.2, 2.5)
            paced = (self._multipliers * room**0.08).minimum(self._cap)
            stepped = pid_step(self._multipliers, last_cost, left, tick)
            self._multipliers = stepped.where(self._is_pid, paced.where(self._is_pacer, wandering))
        return self._multipliers * (self._shift if elapsed >= self._shift_at else 1)
