"""Step 1: everything the controller believes about its targets, and the curves that follow."""

from dataclasses import dataclass, replace

import torch
from torch import Tensor

from controller.auction import read_off
from controller.conversion import Conversion, infer_conversion
from controller.evidence import TINY, Evidence, batched, sum_by
from controller.landscape import Landscape, budget_use, infer_landscape
from controller.parts import DEFAULT_PARTS, Parts

# Spend meets a campaign's budget softly, since busy days run out before quiet ones do.
BUDGET_SHARPNESS = 5.0
_HIGHEST_BUDGET_USE = 0.98
_ACCOUNT_HALF_LIFE_DAYS, _ACCOUNT_PRIOR_CLICKS = 5.0, 100.0
_MOVES, _MOVE_REACH = 17, 1.0
_SHIFT_AGES = (7.0, 14.0)
_WEEKLY_NOISE, _SHIFT_SIZE, _ODDS_AGAINST_SHIFT, _SHIFT_PRIOR_CLICKS = 0.2, 0.6, 12.0, 8.0


@dataclass(frozen=True)
class Beliefs:
    """`served` is (campaign, move): the share of demand its budget admits if all its bids move alike."""

    conversion: Conversion
    landscape: Landscape
    current_bid: Tensor
    campaign: Tensor
    served: Tensor
    moved: Tensor  # (target,) the chance that its market has lately shifted

    def rows(self, targets: Tensor | slice) -> "Beliefs":
        def of(record: Conversion | Landscape) -> dict[str, Tensor]:
            return {name: value[targets] for name, value in vars(record).items() if value.dim()}

        return Beliefs(
            replace(self.conversion, **of(self.conversion)),
            replace(self.landscape, **of(self.landscape)),
            self.current_bid[targets],
            self.campaign[targets],
            self.served,
            self.moved[targets],
        )

    def at(self, bids: Tensor) -> tuple[Tensor, Tensor]:
        """Expected clicks and spend a day at (target, bid) bids."""

        def curves(rows: slice) -> tuple[Tensor, ...]:
            move = (bids[rows] / self.current_bid[rows, None]).log()
            place = ((move / _MOVE_REACH + 1) * (_MOVES - 1) / 2).clamp(0, _MOVES - 1.001)
            share = read_off(self.served[self.campaign[rows]], (place.long(), place.frac()))
            return tuple(curve * share for curve in self.landscape.at(bids[rows], rows))

        clicks, spend = batched(curves, bids)
        return clicks, spend


def form_beliefs(evidence: Evidence, parts: Parts = DEFAULT_PARTS) -> Beliefs:
    use = budget_use(evidence).clamp(max=_HIGHEST_BUDGET_USE)
    unconstrained = 1 - use**BUDGET_SHARPNESS
    landscape = infer_landscape(evidence, unconstrained, parts)
    moved, factor = batched(lambda rows: _shift(evidence.rows(rows), landscape, rows), use)
    landscape.clicks_by_shape.mul_(factor.unsqueeze(-1))
    landscape = _calibrated(landscape, evidence)
    return Beliefs(
        conversion=infer_conversion(evidence),
        landscape=landscape,
        current_bid=evidence.current_bid,
        campaign=evidence.campaign,
        served=_served(evidence, landscape, unconstrained),
        moved=moved,
    )


def _calibrated(landscape: Landscape, evidence: Evidence) -> Landscape:
    """Scale all curves to the account's latest days: demand moves together, and shrinkage does not add up."""
    if not _ACCOUNT_HALF_LIFE_DAYS:
        return landscape
    weight = evidence.reliability * evidence.recency(_ACCOUNT_HALF_LIFE_DAYS) * evidence.running.unsqueeze(-1)
    fitted = batched(lambda rows: landscape.at(evidence.bid[rows], rows), weight)
    clicks, spend = ((each * weight).sum(dtype=torch.float64) for each in (evidence.clicks, evidence.spend))
    for_clicks, for_spend = ((each * evidence.days * weight).sum(dtype=torch.float64) for each in fitted)
    trust = clicks / (clicks + _ACCOUNT_PRIOR_CLICKS)
    volume, money = (
        ((seen + TINY) / (expected + TINY)) ** trust
        for seen, expected in ((clicks, for_clicks), (spend, for_spend))
    )
    return replace(
        landscape,
        clicks_by_shape=landscape.clicks_by_shape * volume,
        price_level=landscape.price_level * money / volume,
    )


def _served(evidence: Evidence, landscape: Landscape, unconstrained: Tensor) -> Tensor:
    """A campaign that runs out of budget has more demand than it shows, and cannot spend more."""
    moves = torch.linspace(-_MOVE_REACH, _MOVE_REACH, _MOVES, device=unconstrained.device).exp()
    hidden = unconstrained.unsqueeze(-1) ** (-1 / BUDGET_SHARPNESS)
    (spend,) = batched(lambda rows: landscape.at(evidence.current_bid[rows, None] * moves, rows)[1:], hidden)
    demand = sum_by(
        evidence.campaign, spend * hidden * (evidence.running / evidence.campaign_budget).unsqueeze(-1)
    )
    campaign_hidden = hidden.new_ones(len(demand), 1).scatter_(0, evidence.campaign.unsqueeze(-1), hidden)
    return (campaign_hidden * (1 + demand.double() ** BUDGET_SHARPNESS) ** (-1 / BUDGET_SHARPNESS)).float()


def _shift(part: Evidence, landscape: Landscape, rows: slice) -> tuple[Tensor, Tensor]:
    """Weigh "same market" against "shifted a week ago" and "two weeks ago", by clicks before and after.

    Returns the (target,) chance of a shift, and the factor by which allowing for it changes the level.
    """
    expected = landscape.at(part.bid, rows)[0] * part.days * part.reliability
    seen = part.clicks * part.reliability
    recent = (part.age.unsqueeze(-1) < part.age.new_tensor(_SHIFT_AGES)).float()
    sides = torch.stack([recent, 1 - recent])
    expected, seen = expected @ sides, seen @ sides  # (side, target, age)
    level = (seen[0] + _SHIFT_PRIOR_CLICKS) / (expected[0] + _SHIFT_PRIOR_CLICKS)
    expected = expected * seen.sum(dim=0) / (expected.sum(dim=0) + TINY)
    surprise = ((seen + 0.5) / (expected + 0.5)).log().diff(dim=0)[0]
    steady = (2 / (expected + 0.05)).sum(dim=0) + _WEEKLY_NOISE**2
    shifted = steady + _SHIFT_SIZE**2
    odds = (0.5 * (surprise**2 * (1 / steady - 1 / shifted) + (steady / shifted).log())).clamp(max=30).exp()
    chance = odds / (odds.sum(dim=-1, keepdim=True) + _ODDS_AGAINST_SHIFT)
    return chance.sum(dim=-1), 1 + (chance * (level - 1)).sum(dim=-1)
