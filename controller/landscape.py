"""How clicks and their cost answer to the bid: a posterior per target over the shapes in `auction`."""

from dataclasses import dataclass

import torch
from torch import Tensor

from controller.auction import OWN_BID_SHARES, POSITIONS, WIDTHS, Shapes, locate, onto_knots, read_off, shapes
from controller.evidence import TINY, Evidence, batched, sum_by
from controller.parts import Parts
from controller.pikl import softmax
from controller.pooling import beta_binomial, log_normal_mean, pooled_prior

_LEVEL_HALF_LIFE_DAYS = 10.0
_SHAPE_HALF_LIFE_DAYS = 45.0
_WIDTH_PRIOR = (0.12, 0.22, 0.3, 0.24, 0.12)
_MEAN_POSITIONS = (-2.0, -1.5, -1.0, -0.5, 0.0, 0.5, 1.0, 1.5, 2.0)
_POSITION_SPREADS = (0.6, 0.9, 1.4)
# Relative noise in a span's traffic that more clicks do not average away.
_SPAN_NOISE = 0.2
# Targets are not independent and no shape is exact, so the account's evidence counts for less.
_ACCOUNT_TEMPERING = 0.3
_TARGETS_FOR_ACCOUNT_FIT = 2000
# Clicks that the impressions-based estimate of a target's rate is worth.
_RATE_PRIOR_CLICKS = 12.0


@dataclass(frozen=True)
class Landscape:
    """Curves of a target whose campaign has budget to spare. All but `clicks_by_shape` are (target,).

    Attributes:
        clicks_by_shape: (target, shape) posterior weight times clicks a day at the reference bid.
        price_level: cost per click over what the shape alone predicts at an effective bid of 1.
        recent_clicks: the weight of evidence behind the level of the curves.
    """

    reference_bid: Tensor
    clicks_by_shape: Tensor
    price_level: Tensor
    max_uplift: Tensor
    recent_clicks: Tensor
    own_bid_share: Tensor

    def at(self, bids: Tensor, rows: slice) -> tuple[Tensor, Tensor]:
        """Expected clicks and spend a day at (target, bid) bids, for the targets in `rows`."""
        table, weight = shapes(bids.device), self.clicks_by_shape[rows]
        place = locate((bids / self.reference_bid[rows, None]).log())
        curves = torch.stack([table.volume, table.volume * table.price(self.own_bid_share)])
        if bids.shape[-1] == 1:
            # One bid needs two knots of its curves, and not all of them.
            knots = torch.cat([curves[:, :-1], curves[:, 1:]]).permute(1, 2, 0).contiguous()
            ends = (
                (weight.unsqueeze(1) @ knots.index_select(0, place[0].squeeze(-1)))
                .squeeze(1)
                .clamp(min=1e-30)
                .log()
            )
            clicks, spend = ends[:, :2].lerp(ends[:, 2:], place[1]).exp().chunk(2, dim=-1)
        else:
            clicks, spend = (read_off(weight @ curve.T, place) for curve in curves)
        return clicks, torch.minimum(
            spend * self.price_level[rows, None], clicks * bids * self.max_uplift[rows, None]
        )


def infer_landscape(evidence: Evidence, unconstrained: Tensor, parts: Parts) -> Landscape:
    """`unconstrained` is (target,), 0 to 1: how freely its campaign's budget lets traffic follow the bid."""
    table = shapes(evidence.days.device)
    exposure = evidence.days * evidence.reliability * evidence.recency(_SHAPE_HALF_LIFE_DAYS) + TINY
    reference = ((exposure * evidence.bid.log()).sum(dim=-1) / exposure.sum(dim=-1)).exp()
    click_rate = _click_through_rate(evidence)

    def likelihoods(rows: slice | Tensor, own_bid_shares: Tensor) -> Tensor:
        """(pricing rule, target, shape) log likelihood of the traffic and prices seen."""
        part = evidence.rows(rows)
        place = locate((part.bid / reference[rows, None]).log())
        traffic = _traffic_fit(part, place, click_rate[rows], unconstrained[rows], table)
        return traffic + _price_fit(part, place, reference[rows], own_bid_shares, table)

    busiest = evidence.clicks.sum(dim=-1).argsort(descending=True, stable=True)[:_TARGETS_FOR_ACCOUNT_FIT]
    rules = reference.new_tensor(OWN_BID_SHARES if parts.pricing_rule else OWN_BID_SHARES[:1])
    log_prior, own_bid_share = _account_posterior(likelihoods(busiest, rules), rules)
    usual_impressions = evidence.impressions.sum() / evidence.days.sum().clamp(min=1) + TINY

    def per_target(rows: slice) -> tuple[Tensor, ...]:
        part, posterior = evidence.rows(rows), softmax(log_prior + likelihoods(rows, own_bid_share[None])[0])
        place = locate((part.bid / reference[rows, None]).log())
        rate, recent = _click_level(part, place, click_rate[rows], usual_impressions, table)
        weight = part.reliability * part.recency(2 * _LEVEL_HALF_LIFE_DAYS)
        clicks = onto_knots(part.clicks * weight, place)
        priced = (
            ((clicks @ table.price(own_bid_share)) * posterior).sum(dim=-1) * reference[rows] * part.uplift
        )
        paid = (part.spend * weight).sum(dim=-1)
        return posterior * rate, recent, paid / (priced + TINY), clicks.sum(dim=-1)

    clicks_by_shape, recent, price_ratio, clicks = batched(per_target, reference)
    # How much clicks cost beyond the shape's price depends on placements, which a campaign shares.
    pool = pooled_prior(
        price_ratio * clicks,
        clicks,
        [evidence.campaign],
        root=(1, 2),
        usual_strength=5,
        likelihood=log_normal_mean(0.25),
    )
    level = pool.posterior_mean(price_ratio * clicks, clicks) * reference * evidence.uplift
    return Landscape(reference, clicks_by_shape, level, evidence.max_uplift, recent, own_bid_share)


def _click_through_rate(evidence: Evidence) -> Tensor:
    weight = evidence.recency(_SHAPE_HALF_LIFE_DAYS)
    clicks = evidence.clicks @ weight
    impressions = torch.maximum(evidence.impressions @ weight, clicks)
    groups = [evidence.ad_group, evidence.product]
    pool = pooled_prior(
        clicks, impressions, groups, root=(0.005, 200), usual_strength=600, likelihood=beta_binomial
    )
    return pool.posterior_mean(clicks, impressions)


def _traffic_fit(
    part: Evidence, place: tuple[Tensor, Tensor], click_rate: Tensor, unconstrained: Tensor, table: Shapes
) -> Tensor:
    """(target, shape) log likelihood of how traffic split among the bids in force, whatever its level."""
    # Impressions stand in for clicks until there are enough of those.
    all_clicks = part.clicks.sum(dim=-1, keepdim=True)
    trust, rate = all_clicks / (all_clicks + 60), click_rate.unsqueeze(-1)
    traffic = trust * part.clicks + (1 - trust) * rate * part.impressions
    counting_noise = 1.5 * trust**2 + 10 * rate * (1 - trust) ** 2
    flat = part.days * traffic.sum(dim=-1, keepdim=True) / (part.days.sum(dim=-1, keepdim=True) + TINY)
    weight = (
        part.reliability
        * part.bid_certainty
        * part.recency(_SHAPE_HALF_LIFE_DAYS)
        * unconstrained.unsqueeze(-1)
    )
    weight = weight / (counting_noise + _SPAN_NOISE**2 * flat)
    seen = onto_knots(traffic * weight, place)
    expected = onto_knots(part.days * weight, place) @ table.volume
    return seen @ table.log_volume - seen.sum(dim=-1, keepdim=True) * (expected + 1e-30).log()


def _price_fit(
    part: Evidence, place: tuple[Tensor, Tensor], reference: Tensor, own_bid_shares: Tensor, table: Shapes
) -> Tensor:
    """(pricing rule, target, shape) log likelihood of the cost per click, with Student's heavy tails."""
    weight = part.reliability * part.bid_certainty * part.recency(_SHAPE_HALF_LIFE_DAYS)
    clicks = onto_knots(part.clicks * weight, place)
    paid = (part.spend * weight).sum(dim=-1) / (reference * part.uplift)
    miss = ((paid.unsqueeze(-1) + TINY) / (clicks @ table.price(own_bid_shares.view(-1, 1, 1)) + TINY)).log()
    # The more that adjustments can add, the less the price says about rivals.
    variance = (0.08 + 0.25 * part.max_uplift.log()) ** 2 + 0.3**2 / (clicks.sum(dim=-1) + TINY)
    return -2.5 * (miss**2 / (4 * variance.unsqueeze(-1))).log1p()


def _account_posterior(fit: Tensor, own_bid_shares: Tensor) -> tuple[Tensor, Tensor]:
    """Weigh widths, pricing rules and spreads of positions by a (pricing rule, target, shape) fit.

    Returns the (shape,) log prior that this gives every target, and the expected pricing rule.
    """
    positions, width_prior = fit.new_tensor(POSITIONS), fit.new_tensor(_WIDTH_PRIOR)
    means, spreads = torch.cartesian_prod(
        fit.new_tensor(_MEAN_POSITIONS), fit.new_tensor(_POSITION_SPREADS)
    ).T
    spacing = torch.gradient(positions)[0].log()
    position_prior = (
        spacing - 0.5 * ((positions - means.unsqueeze(-1)) / spreads.unsqueeze(-1)) ** 2
    ).softmax(dim=-1)
    by_width = softmax(fit).view(*fit.shape[:-1], len(WIDTHS), len(POSITIONS))
    scale = fit.logsumexp(dim=-1).double().sum(dim=-1).view(-1, 1, 1)
    support = (by_width @ position_prior.T + 1e-20).log().double().sum(
        dim=1
    ) + scale  # (rule, width, position prior)
    joint = (
        (_ACCOUNT_TEMPERING * support + width_prior.log().unsqueeze(-1) - 0.5 * means**2).flatten().softmax(0)
    )
    joint = joint.view_as(support).float()
    shape_prior = joint.sum(dim=0) @ position_prior
    # One target's market may be steeper or gentler than the account's.
    shape_prior = 0.85 * shape_prior + 0.15 * width_prior.unsqueeze(-1) * shape_prior.sum(dim=0)
    return shape_prior.flatten().log(), joint.sum(dim=(1, 2)) @ own_bid_shares


def _click_level(
    part: Evidence, place: tuple[Tensor, Tensor], click_rate: Tensor, usual_impressions: Tensor, table: Shapes
) -> tuple[Tensor, Tensor]:
    """(target, shape) clicks a day at the reference bid, and (target,) the recent clicks behind that."""
    weight = part.reliability * part.recency(_LEVEL_HALF_LIFE_DAYS)
    # Recency is relative: a target last seen weeks ago is still judged on its own newest days.
    weight = weight / (weight * (part.days > 0)).amax(dim=-1, keepdim=True).clamp(min=1e-4)
    days = onto_knots(part.days * weight, place) @ table.volume
    shown, clicks = (
        (values * weight).sum(dim=-1, keepdim=True) for values in (part.impressions, part.clicks)
    )
    from_impressions = (
        click_rate.unsqueeze(-1) * (torch.maximum(shown, clicks) + 0.3) / (days + 0.3 / usual_impressions)
    )
    return (clicks + _RATE_PRIOR_CLICKS) / (days + _RATE_PRIOR_CLICKS / from_impressions), clicks.squeeze(-1)


def budget_use(evidence: Evidence) -> Tensor:
    """(target,) its campaign's recent spend a day, over the campaign's daily budget."""
    weight = evidence.reliability * evidence.recency(_LEVEL_HALF_LIFE_DAYS)
    daily = (evidence.spend * weight).sum(dim=-1) / ((evidence.days * weight).sum(dim=-1) + TINY)
    return sum_by(evidence.campaign, daily * evidence.running)[evidence.campaign] / evidence.campaign_budget
