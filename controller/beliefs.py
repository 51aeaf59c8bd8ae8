"""Step 1: everything the controller believes about its targets, and the curves that follow."""

from dataclasses import dataclass

import torch
from torch import Tensor

from controller.auction import read_off
from controller.conversion import Conversion, infer_conversion
from controller.evidence import TINY, Evidence, batched, sum_by
from controller.landscape import Landscape, budget_use, infer_landscape

# Spend meets a campaign's budget softly, since busy days run out before quiet ones do.
_BUDGET_SHARPNESS = 8.0
_HIGHEST_BUDGET_USE = 0.98
_MOVES, _MOVE_REACH = 17, 1.0
_RECENT_DAYS = 14.0


@dataclass(frozen=True)
class Beliefs:
    """`served` is (campaign, move): the share of demand its budget admits if all its bids move alike."""

    conversion: Conversion
    landscape: Landscape
    current_bid: Tensor
    campaign: Tensor
    served: Tensor
    moved: Tensor  # (target,) the chance that its market has lately shifted

    def at(self, bids: Tensor) -> tuple[Tensor, Tensor]:
        """Expected clicks and spend a day at (target, bid) bids."""

        def curves(rows: slice) -> tuple[Tensor, ...]:
            move = (bids[rows] / self.current_bid[rows, None]).log()
            place = ((move / _MOVE_REACH + 1) * (_MOVES - 1) / 2).clamp(0, _MOVES - 1.001)
            share = read_off(self.served[self.campaign[rows]], (place.long(), place.frac()))
            return tuple(curve * share for curve in self.landscape.at(bids[rows], rows))

        clicks, spend = batched(curves, bids)
        return clicks, spend


def form_beliefs(evidence: Evidence) -> Beliefs:
    use = budget_use(evidence).clamp(max=_HIGHEST_BUDGET_USE)
    unconstrained = 1 - use**_BUDGET_SHARPNESS
    landscape = infer_landscape(evidence, unconstrained)
    return Beliefs(
        conversion=infer_conversion(evidence),
        landscape=landscape,
        current_bid=evidence.current_bid,
        campaign=evidence.campaign,
        served=_served(evidence, landscape, unconstrained),
        moved=batched(lambda rows: (_chance_moved(evidence.rows(rows), landscape, rows),), use)[0],
    )


def _served(evidence: Evidence, landscape: Landscape, unconstrained: Tensor) -> Tensor:
    """A campaign that runs out of budget has more demand than it shows, and cannot spend more."""
    moves = torch.linspace(-_MOVE_REACH, _MOVE_REACH, _MOVES, device=unconstrained.device).exp()
    hidden = unconstrained.unsqueeze(-1) ** (-1 / _BUDGET_SHARPNESS)
    (spend,) = batched(lambda rows: landscape.at(evidence.current_bid[rows, None] * moves, rows)[1:], hidden)
    demand = sum_by(
        evidence.campaign, spend * hidden * (evidence.running / evidence.campaign_budget).unsqueeze(-1)
    )
    campaign_hidden = hidden.new_ones(len(demand), 1).scatter_(0, evidence.campaign.unsqueeze(-1), hidden)
    return (campaign_hidden * (1 + demand.double() ** _BUDGET_SHARPNESS) ** (-1 / _BUDGET_SHARPNESS)).float()


def _chance_moved(part: Evidence, landscape: Landscape, rows: slice) -> Tensor:
    """Weigh "same market" against "shifted market" by how recent clicks compare with earlier ones."""
    expected = landscape.at(part.bid, rows)[0] * part.days * part.reliability
    seen = part.clicks * part.reliability
    recent = (part.age < _RECENT_DAYS).float()
    sides = torch.stack([recent, 1 - recent], dim=-1)
    expected, seen = expected @ sides, seen @ sides
    expected = expected * seen.sum(dim=-1, keepdim=True) / (expected.sum(dim=-1, keepdim=True) + TINY)
    surprise = ((seen + 0.5) / (expected + 0.5)).log().diff(dim=-1).squeeze(-1)
    steady = (2 / (expected + 0.05)).sum(dim=-1) + 0.15**2
    shifted = steady + 0.6**2
    log_odds = 0.5 * (surprise**2 * (1 / steady - 1 / shifted) + (steady / shifted).log())
    return (log_odds - 1.5).sigmoid()
