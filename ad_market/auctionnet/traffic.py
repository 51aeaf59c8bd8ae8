"""A day's opportunities: how many come in each tick, and what they are worth to each advertiser."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ad_market.auctionnet.rules import ADVERTISERS, OPPORTUNITIES, PER_CATEGORY, TICKS
from ad_market.dice import Dice

_MEAN_VALUE, _VALUE_BLOCK, _VOLUME_BLOCK = 0.0005, 8, 4
# Percent of a day's traffic in every fourth tick: quiet at night, with peaks before noon and in the evening.
_USUAL_CURVE = (2.0, 0.4, 0.4, 1.7, 3.4, 3.5, 2.4, 2.2, 2.2, 1.7, 2.5, 2.9, 2.4)


@dataclass(frozen=True)
class Traffic:
    """Attributes:
    counts: (tick,) opportunities.
    mean, spread: (tick, advertiser) of the conversion probability. The spread is relative.
    doubt: (advertiser,) the usual relative error of that probability.
    error_range: (2, advertiser) where errors are cut off, in deviations. It hides a bias in each day.
    """

    counts: Tensor
    mean: Tensor
    spread: Tensor
    doubt: Tensor
    error_range: Tensor

    def values(self, tick: int, opportunities: int, dice: Dice) -> Tensor:
        """(advertiser, opportunity) predicted conversion probabilities."""
        mean, spread = self.mean[tick, :, None], self.spread[tick, :, None]
        return dice.normal(ADVERTISERS, opportunities).mul_(mean * spread).add_(mean).clamp_(0, 1)


def _stretched(knots: Tensor) -> Tensor:
    return torch.nn.functional.interpolate(knots.view(1, 1, -1), TICKS, mode="linear", align_corners=True)[
        0, 0
    ]


def usual_curve() -> Tensor:
    return _stretched(torch.tensor(_USUAL_CURVE))


def other_curve(dice: Dice) -> Tensor:
    """The usual curve moved to another time zone, or flattened, or one drawn afresh."""
    kind = dice.uniform()
    if kind < 0.5:
        return usual_curve().roll(int(dice.within((0, TICKS)))) ** dice.within((0.2, 1.2))
    return _stretched(dice.factor(dice.within((0.3, 0.9)), int(dice.within((4, 12)))))


def draw_traffic(dice: Dice, curve: Tensor, opportunities: int = OPPORTUNITIES) -> Traffic:
    def blocks(reach: float, ticks: int, *shape: int) -> Tensor:
        return (1 + reach * (2 * dice.uniform(TICKS // ticks, *shape) - 1)).repeat_interleave(ticks, dim=0)

    volume = curve * blocks(0.4, _VOLUME_BLOCK)
    category = blocks(0.7, _VALUE_BLOCK, ADVERTISERS // PER_CATEGORY).repeat_interleave(PER_CATEGORY, dim=1)
    own = blocks(0.5, _VALUE_BLOCK, ADVERTISERS)
    own[:, ::PER_CATEGORY] = 1
    spread = (0.5 + 0.1 * dice.normal(ADVERTISERS)) * (1 + 0.2 * dice.normal(TICKS, ADVERTISERS))
    doubt = (0.15 + 0.06 * dice.normal(ADVERTISERS)).abs()
    return Traffic(
        counts=(volume / volume.sum() * opportunities).long().clamp(min=1),
        mean=_MEAN_VALUE * category * own,
        spread=spread.clamp(0.05, 1),
        doubt=doubt.where(doubt <= 0.3, 0.2),
        error_range=dice.uniform(2, ADVERTISERS) * torch.tensor([[-2.0], [2.0]]),
    )


def shifted(traffic: Traffic, dice: Dice) -> Traffic:
    """From about midday, traffic is halved or doubled, or lies between."""
    later = torch.arange(TICKS) >= dice.within((0.35 * TICKS, 0.65 * TICKS))
    return replace(traffic, counts=(traffic.counts * 2 ** (later * dice.within((-1, 1)))).long().clamp(min=1))
