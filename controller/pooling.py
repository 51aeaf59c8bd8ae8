"""Shrink each target's rate toward its ad group, product and account, as far as the data support.

A belief is a mean with a strength, counted in trials. Evidence passes up the tree and back down, so
a target's prior holds every other target's data and none of its own.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import torch
from torch import Tensor

from controller.evidence import TINY, sum_by

# (successes, trials, prior mean, prior strength) to a log likelihood, up to a constant.
Likelihood = Callable[[Tensor, Tensor, Tensor, Tensor], Tensor]
_MOST_NODES_TO_FIT = 5000


@dataclass(frozen=True)
class Prior:
    mean: Tensor
    strength: Tensor

    def posterior_mean(self, successes: Tensor, trials: Tensor) -> Tensor:
        return (self.mean * self.strength + successes) / (self.strength + trials)


def beta_binomial(successes: Tensor, trials: Tensor, mean: Tensor, strength: Tensor) -> Tensor:
    mean = mean.double().clamp(1e-7, 1 - 1e-4)
    hits, misses = mean * strength, (1 - mean) * strength
    failures = (trials - successes).clamp(min=0)

    def log_beta(first: Tensor, second: Tensor) -> Tensor:
        return first.lgamma() + second.lgamma() - (first + second).lgamma()

    return log_beta(hits + successes, misses + failures) - log_beta(hits, misses)


def log_normal_mean(spread: float) -> Likelihood:
    """For a mean of positive amounts, each of which varies by the relative `spread`."""

    def likelihood(total: Tensor, trials: Tensor, mean: Tensor, strength: Tensor) -> Tensor:
        variance = spread**2 * (1 / trials + 1 / strength)
        return -0.5 * ((total / trials / mean).clamp(min=1e-3).log() ** 2 / variance + variance.log())

    return likelihood


def informative(trials: Tensor) -> Tensor:
    """Indices of a bounded, even sample of the items that have any trials."""
    seen = (trials > 0).nonzero().squeeze(-1)
    return seen[:: len(seen) // _MOST_NODES_TO_FIT + 1]


def pooled_prior(
    successes: Tensor,
    trials: Tensor,
    groups: Sequence[Tensor],
    *,
    root: tuple[float, float],
    usual_strength: float,
    likelihood: Likelihood,
) -> Prior:
    """Each target's prior, with the strength of pooling at every level learned from the data.

    Args:
        successes, trials: (target,) each.
        groups: (target,) group numbers per level, the finest first. Each must nest in the next.
        root: the mean and strength believed of an account before any data.
        usual_strength: the centre of a wide prior over each level's strength.
    """
    parents = _parents(groups, successes)
    steps = torch.linspace(-4, 4, 17, device=trials.device)
    candidates = usual_strength * steps.exp()
    strengths = [candidates[len(steps) // 2]] * len(parents)
    for level in [*range(len(parents)), 0]:
        found, tried, mean, certainty = _pass_messages(successes, trials, parents, strengths, root)[level]
        sample = informative(tried)
        trial_strengths = _in_series(certainty[sample], candidates.unsqueeze(-1))
        fit = likelihood(found[sample], tried[sample], mean[sample], trial_strengths).sum(dim=-1)
        belief = (fit - 0.5 * (steps / 1.5) ** 2).softmax(dim=0).to(steps.dtype)
        strengths[level] = usual_strength * (belief @ steps).exp()
    _, _, mean, certainty = _pass_messages(successes, trials, parents, strengths, root)[0]
    return Prior(mean, _in_series(certainty, strengths[0]))


def _in_series(first: Tensor, second: Tensor) -> Tensor:
    """The strength left when two uncertainties add."""
    return first * second / (first + second)


def _parents(groups: Sequence[Tensor], like: Tensor) -> list[Tensor]:
    """For each level from the targets up, the node above each of its nodes."""
    levels = [torch.arange(len(like), device=like.device), *groups, torch.zeros_like(groups[0])]
    return [
        lower.new_zeros(int(lower.max()) + 1).scatter_reduce_(0, lower, upper, "amax")
        for lower, upper in pairwise(levels)
    ]


def _pass_messages(
    successes: Tensor,
    trials: Tensor,
    parents: list[Tensor],
    strengths: list[Tensor],
    root: tuple[float, float],
) -> list[tuple[Tensor, Tensor, Tensor, Tensor]]:
    """Per level: each node's own evidence, then the mean and strength of its parent without it."""
    own = [torch.stack([successes, trials], dim=-1).double()]
    sent = []
    for parent, strength in zip(parents, strengths, strict=True):
        sent.append(own[-1] * (strength / (own[-1][:, 1:] + strength)))
        own.append(sum_by(parent, sent[-1]))
    from_above = own[-1].new_tensor([[root[0] * root[1], root[1]]])
    levels = []
    for level in reversed(range(len(parents))):
        others = ((from_above + own[level + 1])[parents[level]] - sent[level]).clamp(min=TINY)
        from_above = others * (strengths[level] / (others[:, 1:] + strengths[level]))
        found, tried = own[level].float().unbind(-1)
        levels.append((found, tried, (others[:, 0] / others[:, 1]).float(), others[:, 1].float()))
    return levels[::-1]
