"""What a click is worth: posteriors over conversion rate and order value."""

from dataclasses import dataclass

import torch
from torch import Tensor

from controller.clusters import cluster_factors
from controller.evidence import TINY, Evidence
from controller.pooling import Prior, beta_binomial, informative, log_normal_mean, pooled_prior

_HALF_LIFE_DAYS = 90.0
_USUAL_RATE, _USUAL_STRENGTH = 0.08, 80
# Without one order or one catalog price, an order is valued as if the account ran at this ACOS.
_USUAL_ACOS = 0.5
_DUD_RATE = 0.15
_OUTLIER_SHARE = 0.03


@dataclass(frozen=True)
class Conversion:
    """All are (target,). `pool_rate` is what the target's neighbours alone would suggest."""

    rate: Tensor
    rate_variance: Tensor
    pool_rate: Tensor
    order_value: Tensor
    units_per_order: Tensor
    account_variance: Tensor  # () squared relative error that all targets' rates share


def infer_conversion(evidence: Evidence) -> Conversion:
    weight = evidence.recency(_HALF_LIFE_DAYS)
    orders, sales, units = (values @ weight for values in (evidence.orders, evidence.sales, evidence.units))
    # A recent click counts only as far as its orders have had time to arrive.
    clicks = torch.maximum((evidence.clicks * evidence.arrived) @ weight, orders)
    groups = [evidence.ad_group, evidence.product]
    pool, _ = pooled_rates(orders, clicks, groups, evidence.clusters, _USUAL_RATE, _USUAL_STRENGTH)
    rate, variance = with_duds(orders, clicks, pool)

    typical = _typical_order(evidence, orders, sales)
    relative = pooled_prior(
        sales / typical, orders, groups, root=(1, 1), usual_strength=4, likelihood=log_normal_mean(0.4)
    )
    basket = pooled_prior(
        units, orders, groups, root=(1, 1), usual_strength=20, likelihood=log_normal_mean(0.4)
    )
    return Conversion(
        rate=rate,
        rate_variance=variance,
        pool_rate=pool.mean,
        order_value=typical * relative.posterior_mean(sales / typical, orders),
        units_per_order=basket.posterior_mean(units, orders),
        account_variance=1 / (orders.sum() + 1),
    )


def pooled_rates(
    orders: Tensor,
    clicks: Tensor,
    groups: list[Tensor],
    clusters: Tensor,
    usual_rate: float,
    usual_strength: float,
) -> tuple[Prior, Prior]:
    """Each item's prior from its groups and its (item, slot) clusters, and from its groups alone."""

    def pooled(trials: Tensor) -> Prior:
        return pooled_prior(
            orders,
            trials,
            groups,
            root=(usual_rate, 12),
            usual_strength=usual_strength,
            likelihood=beta_binomial,
        )

    plain = pooled(clicks)
    if not clusters.any():
        return plain, plain
    # Pooled again, so that an ad group is not blamed for holding keywords that are poor everywhere.
    factor = cluster_factors(orders, clicks, plain, clusters)
    pool = pooled((clicks * factor).maximum(orders))
    return Prior((pool.mean * factor).clamp(max=0.95), pool.strength / factor), plain


def _typical_order(evidence: Evidence, orders: Tensor, sales: Tensor) -> Tensor:
    """(target,) the catalog's price where there is one, and otherwise the account's mean order."""
    if sales.sum() > 0 and orders.sum() > 0:
        usual = sales.sum() / orders.sum()
    else:
        usual = evidence.current_bid.median() / (_USUAL_RATE * _USUAL_ACOS)
    return torch.where(evidence.price > 0, evidence.price, usual)


def with_duds(orders: Tensor, clicks: Tensor, pool: Prior) -> tuple[Tensor, Tensor]:
    """Posterior mean and variance under a prior of three Betas: like its pool, a dud, or an outlier.

    The last two are weak, so one target's strong evidence overrides even a tightly knit pool.
    """
    dud_shares = orders.new_tensor([0.01, 0.04, 0.1, 0.2, 0.35])
    sample = informative(clicks)
    sampled = Prior(pool.mean[sample], pool.strength[sample])
    fit = _components(orders[sample], clicks[sample], sampled, dud_shares.view(-1, 1, 1))[0].logsumexp(dim=-1)
    dud_share = (fit.sum(dim=-1) - 8 * dud_shares).softmax(dim=0).float() @ dud_shares

    log_weight, mean, strength = _components(orders, clicks, pool, dud_share)
    weight, trials = log_weight.softmax(dim=-1).float(), strength + clicks.unsqueeze(-1)
    means = (mean * strength + orders.unsqueeze(-1)) / trials
    rate = (weight * means).sum(dim=-1)
    spread = means * (1 - means) / (trials + 1) + (means - rate.unsqueeze(-1)) ** 2
    return rate, (weight * spread).sum(dim=-1).clamp(min=TINY)


def _components(
    orders: Tensor, clicks: Tensor, pool: Prior, dud_share: Tensor
) -> tuple[Tensor, Tensor, Tensor]:
    """Each (..., target, component): log prior weight plus log likelihood, prior mean, prior strength."""
    is_dud, is_outlier = orders.new_tensor([0, 1, 0]), orders.new_tensor([0, 0, 1])
    is_usual = 1 - is_dud - is_outlier
    share = is_usual * (1 - dud_share - _OUTLIER_SHARE) + is_dud * dud_share + is_outlier * _OUTLIER_SHARE
    healthy = pool.mean.unsqueeze(-1) / (1 - dud_share * (1 - _DUD_RATE))
    mean = (healthy * (1 - is_dud * (1 - _DUD_RATE))).clamp(1e-6, 0.95)
    strength = torch.where(is_usual > 0, pool.strength.unsqueeze(-1), 1 / mean)
    return (
        share.log() + beta_binomial(orders.unsqueeze(-1), clicks.unsqueeze(-1), mean, strength),
        mean,
        strength,
    )
