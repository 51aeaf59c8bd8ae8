"""A search term's conversion rate, believed in the same way as a target's."""

import torch
from torch import Tensor

from controller.conversion import pooled_rates, with_duds
from controller.evidence import TINY

# Terms under one target differ more than targets in one ad group do.
_USUAL_STRENGTH = 20


def infer_terms(
    orders: Tensor, clicks: Tensor, groups: list[Tensor], clusters: Tensor, usual_rate: float
) -> tuple[Tensor, Tensor, Tensor]:
    """(term,) the posterior mean and deviation of each rate, and what its neighbours alone would suggest.

    Args:
        clicks: counted as far as their orders have arrived.
        groups: (term,) numbers of its target, ad group and product.
        clusters: (term, slot) numbers of words that it shares with other terms, with 0 for none.
    """
    clicks = clicks.maximum(orders)
    pool, plain = pooled_rates(orders, clicks, groups, clusters, usual_rate, _USUAL_STRENGTH)
    rate, variance = with_duds(orders, clicks, pool)
    return rate, variance.sqrt(), plain.mean


def chance_below(rate: Tensor, deviation: Tensor, level: Tensor) -> Tensor:
    """The chance that a rate lies under `level`, by the Gamma with its mean and deviation."""
    shape = (rate / (deviation + TINY)).double() ** 2
    return torch.igamma(shape, shape * level / (rate + TINY)).float()
