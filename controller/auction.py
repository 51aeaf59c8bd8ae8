"""The family of bid landscapes that the controller believes in.

Rivals' prices are log-logistic. A *shape* is one width of that distribution and one position of a
reference bid in it. A click costs between the rival's price and our own bid, by the pricing rule.
Curves are tabulated on shared knots of log(bid / reference bid), so that sums over a target's
history and over shapes are matrix products.
"""

from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn.functional import logsigmoid

# Far below the market, clicks grow as bid ** (1 / width): from steep to gentle.
WIDTHS = (0.12, 0.2, 0.32, 0.5, 0.8)
# Log odds of beating a rival at the reference bid.
POSITIONS = (-4.0, -3.0, -2.1, -1.3, -0.6, 0.0, 0.6, 1.3, 2.1, 3.0, 4.2)
# The share of the price that is our own bid: second price, soft reserves, near first price.
OWN_BID_SHARES = (0.0, 0.35, 0.7, 0.97)

_KNOTS = 71
_KNOT_SCALE, _KNOT_REACH = 0.25, 3.5


@dataclass(frozen=True)
class Shapes:
    """Shapes run over widths, then positions.

    Attributes:
        knots: (knot,) log of bid over reference bid, closest together near 0.
        log_volume: (knot, shape) log of clicks, relative to those at the reference bid.
        second_price: (knot, shape) the mean beaten rival's price, as a share of the bid.
    """

    knots: Tensor
    log_volume: Tensor
    volume: Tensor
    second_price: Tensor

    def price(self, own_bid_share: Tensor) -> Tensor:
        """(knot, shape) cost per click over the effective reference bid."""
        return self.knots.exp().unsqueeze(-1) * (own_bid_share + (1 - own_bid_share) * self.second_price)


@cache
def shapes(device: torch.device) -> Shapes:
    knots = _KNOT_SCALE * torch.linspace(-_KNOT_REACH, _KNOT_REACH, _KNOTS, dtype=torch.float64).sinh()
    width, position = torch.cartesian_prod(knots.new_tensor(WIDTHS), knots.new_tensor(POSITIONS)).unbind(-1)
    odds = position + knots.unsqueeze(-1) / width
    log_volume = logsigmoid(odds) - logsigmoid(position)
    quantiles = (torch.arange(32, dtype=torch.float64) + 0.5) / 32
    beaten = (odds.sigmoid().unsqueeze(-1) * quantiles).logit()
    second_price = (width.unsqueeze(-1) * (beaten - odds.unsqueeze(-1))).exp().mean(dim=-1)
    tables = knots, log_volume, log_volume.exp(), second_price
    return Shapes(*(table.float().to(device) for table in tables))


def locate(log_ratio: Tensor) -> tuple[Tensor, Tensor]:
    """The knot below each log bid ratio, and how far it lies toward the next."""
    place = ((log_ratio / _KNOT_SCALE).asinh() + _KNOT_REACH) * ((_KNOTS - 1) / (2 * _KNOT_REACH))
    place = place.clamp(0, _KNOTS - 1.001)
    return place.long(), place.frac()


def onto_knots(values: Tensor, place: tuple[Tensor, Tensor]) -> Tensor:
    """Spread (target, span) values over (target, knot), each between its two nearest knots."""
    below, part = place
    binned = values.new_zeros((len(values), _KNOTS))
    return binned.scatter_add_(1, below, values * (1 - part)).scatter_add_(1, below + 1, values * part)


def read_off(curves: Tensor, place: tuple[Tensor, Tensor]) -> Tensor:
    """Interpolate positive (target, point) curves, in logs, at (target, bid) places."""
    below, part = place
    lower, upper = (curves.gather(1, index).clamp(min=1e-30).log() for index in (below, below + 1))
    return lower.lerp(upper, part).exp()
