"""The search terms behind broad and auto targets, at bids that stay as they are."""

from dataclasses import dataclass

import torch
from torch import Tensor

from ad_market.dice import Dice
from ad_market.world import World

TERMS_EACH, _WORDS = 150, 400
# Each account draws one value from each range. Spreads are of conversion rates, in logs.
_STEEPNESS, _TERM_SPREAD, _WORD_SPREAD, _DUDS = (0.9, 1.3), (0.2, 0.6), (0.0, 0.4), (0.1, 0.35)
_DUD_RATE = 0.1
TEN_CLICKS = 10


@dataclass(frozen=True)
class Terms:
    """All are (term,). `word` numbers what each adds to its target's text, and `clicks` are a day's."""

    target: Tensor
    word: Tensor
    clicks: Tensor
    price: Tensor
    conversion: Tensor
    order_value: Tensor
    margin: Tensor

    @property
    def profit(self) -> Tensor:
        """Expected, a day."""
        return self.clicks * (self.conversion * self.order_value * self.margin - self.price)


def draw_terms(world: World, seed: int) -> Terms:
    """A long tail for each broad or auto target, which adds up to its clicks and orders.

    Others have one term.
    """
    dice, size = Dice(seed + 15_485_863), len(world.targets)
    won, price = world.auctions(world.first_bid, world.rivals)
    placed = world.searches * won * world.click_rate + 1e-20
    mix = placed / placed.sum(dim=-1, keepdim=True)
    loose = torch.tensor([each.match_type in ("broad", "auto") for each in world.targets]).unsqueeze(-1)
    rank = torch.arange(1, TERMS_EACH + 1)
    share = torch.where(loose, rank ** -dice.within(_STEEPNESS), (rank == 1).float())
    share = share / share.sum(dim=-1, keepdim=True)
    word = dice.uniform(size, _WORDS).argsort(dim=-1)[:, :TERMS_EACH]
    quality = (
        dice.factor(dice.within(_TERM_SPREAD), size, TERMS_EACH)
        * dice.factor(dice.within(_WORD_SPREAD), _WORDS)[word]
    )
    quality = quality * torch.where(dice.uniform(size, TERMS_EACH) < dice.within(_DUDS), _DUD_RATE, 1.0)
    quality = quality / (quality * share).sum(dim=-1, keepdim=True)
    target, place = share.nonzero(as_tuple=True)
    return Terms(
        target=target,
        word=word[target, place],
        clicks=placed.sum(dim=-1)[target] * share[target, place],
        price=(mix * price).sum(dim=-1)[target],
        conversion=((mix * world.conversion).sum(dim=-1)[target] * quality[target, place]).clamp(max=0.8),
        order_value=world.order_value[target],
        margin=world.margin[target],
    )


def search_days(terms: Terms, days: int, seed: int) -> tuple[Tensor, Tensor]:
    """(day, term) clicks and orders if nothing were negated."""
    generator = torch.Generator().manual_seed(seed)
    clicks = torch.poisson(terms.clicks.expand(days, -1), generator)
    return clicks, torch.binomial(clicks, terms.conversion.expand(days, -1), generator)


def divide_among(terms: Terms, clicks: Tensor, orders: Tensor, seed: int) -> tuple[Tensor, Tensor]:
    """(term,) clicks and orders that add up to these of each target."""
    generator = torch.Generator().manual_seed(seed)

    def shared(counts: Tensor, weight: Tensor) -> Tensor:
        edges = weight.double().cumsum(dim=0)
        totals = edges.new_zeros(len(counts)).index_add_(0, terms.target, weight.double())
        owner = torch.repeat_interleave(counts.long())
        draws = totals.cumsum(dim=0)[owner] - totals[owner] * torch.rand(
            len(owner), generator=generator
        ).clamp(1e-6, 1 - 1e-6)
        return torch.searchsorted(edges, draws).bincount(minlength=len(weight)).float()

    clicked = shared(
        clicks,
        terms.clicks / torch.zeros_like(clicks).index_add_(0, terms.target, terms.clicks)[terms.target],
    )
    return clicked, shared(orders, clicked * terms.conversion + 1e-6)


def ten_click_rule(clicks: Tensor, orders: Tensor) -> Tensor:
    """What managers negate, given (term,) totals."""
    return (clicks >= TEN_CLICKS) & (orders == 0)
