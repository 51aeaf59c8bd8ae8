"""The landscape of a single auction for ranked slots, and the bid that earns most in it.

A winner pays the next bid down. The top slot is shown little more than the second and costs much more, so
the best bid lies below the opportunity's worth. Money is in mean least winning costs, and *keenness* is the
log of such an amount.
"""

import math
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from controller.guide.course import read

STRIDE = 0.05
THREE_SLOTS, ONE_SLOT = (1.0, 0.8, 0.48), (1.0,)
_LOWEST, _POINTS = -3.0, 131
# The top bids are taken as a Gumbel tail's with this scale, in logs, and their level as this uncertain.
_TAIL, _DOUBT_NOW, _DOUBT_LATER = 0.19, 0.06, 0.1
_LEAST_SPREAD, _SPREAD_STRIDE, _SPREADS = 0.1, 0.1, 10
# Values are taken as normal, and these points, with their weights, stand for them.
_DEVIATIONS = torch.linspace(-2.5, 4.5, 29)
_WEIGHTS = 0.25 * (-(_DEVIATIONS**2) / 2).exp() / math.sqrt(2 * math.pi)


def _place(keenness: Tensor) -> Tensor:
    return (keenness - _LOWEST) / STRIDE


def typical_values(spread: Tensor) -> Tensor:
    """(..., point) values, as shares of their mean, for a (...) relative spread."""
    return (1 + spread.unsqueeze(-1) * _DEVIATIONS.to(spread)).clamp(min=1e-6)


@dataclass(frozen=True)
class Slots:
    """The last axis of each is keenness.

    Attributes:
        landscape: (2, bid) one opportunity's mean cost, and chance of being shown.
        best_bids: (worth,) the keenness of the best bid.
        mean_results: (2, spread, 2, mean worth) the mean cost, and conversions in mean values, of bidding so:
            where the mean value is known, and where it may yet be drawn anew.
    """

    landscape: Tensor
    best_bids: Tensor
    mean_results: Tensor

    def bid(self, worth: Tensor) -> Tensor:
        """The best bid for each worth. Where that stands no chance, it is the worth itself."""
        place = _place(worth.clamp(min=1e-9).log()).flatten()
        return read(self.best_bids, place).view_as(worth).exp().minimum(worth)

    def results(self, bids: Tensor, values: Tensor) -> Tensor:
        """(2, ...) mean cost and conversions of (..., point) bids on `typical_values`."""
        cost, shown = read(self.landscape, _place(bids.clamp(min=1e-9).log()).flatten()).view(2, *bids.shape)
        return torch.stack([cost, shown * values]) @ _WEIGHTS.to(bids)

    def curves(self, spread: Tensor, keenness: Tensor, *, known: bool) -> Tensor:
        """(advertiser, 2, level) `mean_results` at (advertiser,) spreads and (advertiser, level) worths."""
        table, place = (
            self.mean_results[int(not known)],
            ((spread - _LEAST_SPREAD) / _SPREAD_STRIDE).clamp(0, _SPREADS - 1.001),
        )
        own = table[place.long()].lerp(table[place.long() + 1], place.frac().view(-1, 1, 1))
        return read(own, _place(keenness).unsqueeze(1))


@cache
def slots(exposure: tuple[float, ...], device: torch.device) -> Slots:
    """With one slot, the least winning cost is itself the price, as in AuctionNet's offline replay."""
    draws = torch.quasirandom.SobolEngine(6, scramble=True, seed=0).draw(1024)  # type: ignore[no-untyped-call]
    draws = draws.clamp(1e-6, 1 - 1e-6)
    top = (-draws[:, :4].log()).cumsum(dim=-1) ** -_TAIL
    prices = (top[:, :3] if len(exposure) > 1 else top[:, 3:]) / top[:, 3].mean()
    keenness, shown = _LOWEST + STRIDE * torch.arange(_POINTS), torch.tensor(exposure)

    def landscape(at: Tensor) -> Tensor:
        margin = (at.view(-1, 1, 1) - prices.log()) / _DOUBT_NOW
        paid, passed = (torch.special.ndtr(margin - side * _DOUBT_NOW / 2) for side in (1, -1))
        # Passing a rival gains its slot and gives up the one below.
        gains = (-held.diff(append=torch.zeros_like(held[..., :1])) for held in (shown * prices, shown))
        return torch.stack(
            [(each * next(gains)).sum(dim=-1).mean(dim=-1) for each in (paid, passed)]
        ).double()

    fine = torch.linspace(-1, 2, 301)
    cost, chance = landscape(fine)
    best = fine[(keenness.exp().unsqueeze(-1) * chance - cost).argmax(dim=-1)].minimum(keenness)
    single = Slots(
        landscape(keenness).float(), best.where(keenness > -0.3, keenness).cummax(dim=0).values, keenness
    )

    values = typical_values(_LEAST_SPREAD + _SPREAD_STRIDE * torch.arange(_SPREADS)).unsqueeze(1)
    known = single.results(single.bid(keenness.exp().unsqueeze(-1) * values), values).transpose(0, 1)
    # By the rules, a new block's mean value is the usual one times two uniform factors.
    value = (0.3 + 1.4 * draws[:256, 4]) * (0.5 + draws[:256, 5])
    price = (_DOUBT_LATER * torch.special.ndtri(draws[:256, 0])).exp()
    moved = read(
        known.unsqueeze(2).expand(-1, -1, len(value), -1),
        _place(keenness + (value / price).log().unsqueeze(-1)),
    )
    unknown = (moved * torch.stack([price, value]).unsqueeze(-1)).mean(dim=2)
    return Slots(
        *(table.to(device) for table in (single.landscape, single.best_bids, torch.stack([known, unknown])))
    )
