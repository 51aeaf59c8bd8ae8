"""What a target's clusters say of its conversion rate, beyond what its ad group and product do."""

import torch
from torch import Tensor

from controller.evidence import TINY, sum_by
from controller.pooling import Prior, beta_binomial, informative

# Orders that the belief "this cluster is ordinary" may be worth, and the log prior of each.
_STRENGTHS, _LOG_PRIOR = (4.0, 12.0, 40.0, 150.0, 1e4), (-1.5, -0.3, 0.0, 0.0, -0.5)


def cluster_factors(orders: Tensor, clicks: Tensor, pool: Prior, clusters: Tensor) -> Tensor:
    """(target,) factors on the pooled rate, each from every other member of its (target, slot) clusters.

    How far to trust clusters is learned for each slot, by how well the others predict each target's orders.
    """
    factor, strengths = torch.ones_like(clicks), clicks.new_tensor(_STRENGTHS).unsqueeze(-1)
    # One busy target speaks for its cluster no louder than for its ad group.
    voice, sample = pool.strength / (pool.strength + clicks), informative(clicks)
    for cluster in clusters.T:
        own = torch.stack([orders, clicks * pool.mean * factor], dim=-1) * (voice * (cluster > 0)).unsqueeze(
            -1
        )
        found, expected = (sum_by(cluster, own)[cluster] - own).clamp(min=0).unbind(-1)
        candidates = (found + strengths) / (expected + strengths)
        means = (pool.mean * factor * candidates)[:, sample]
        fit = beta_binomial(orders[sample], clicks[sample], means, pool.strength[sample]).sum(dim=-1)
        factor = factor * ((fit + fit.new_tensor(_LOG_PRIOR)).softmax(dim=0).float() @ candidates)
    return factor * (clicks @ pool.mean + TINY) / (clicks @ (pool.mean * factor) + TINY)
