"""Seeded chance."""

import torch
from torch import Tensor

Range = tuple[float, float]
_EXACT_UP_TO, _MOST_EXACT = 5.0, 18


class Dice:
    def __init__(self, seed: int) -> None:
        self._generator = torch.Generator().manual_seed(seed)

    def normal(self, *shape: int) -> Tensor:
        return torch.randn(shape, generator=self._generator)

    def uniform(self, *shape: int) -> Tensor:
        return torch.rand(shape, generator=self._generator)

    def within(self, ends: Range) -> float:
        return ends[0] + (ends[1] - ends[0]) * float(self.uniform())

    def factor(self, spread: float | Tensor, *shape: int) -> Tensor:
        """Log-normal, with a mean of 1."""
        return (spread * self.normal(*shape) - spread**2 / 2).exp()

    def shared(self, spread: float, groups: Tensor) -> Tensor:
        """One factor for each group, given to each of its members."""
        return self.factor(spread, int(groups.max()) + 1)[groups]

    def counts(self, mean: Tensor) -> Tensor:
        """Poisson draws for (bidder, ...) means. All bidders get the same quantile, and so the same luck."""
        quantile = self.uniform(*mean.shape[1:]).clamp(1e-6, 1 - 1e-6)
        chance = (-mean).exp()
        below, exact = chance.clone(), torch.zeros_like(mean)
        for count in range(1, _MOST_EXACT):
            exact += quantile > below
            chance *= mean / count
            below += chance.clamp_(min=1e-20)
        normal = torch.special.ndtri(quantile)
        skewed = (mean + mean.sqrt() * normal + (normal**2 - 1) / 6).round().clamp(min=0)
        return torch.where(mean <= _EXACT_UP_TO, exact, skewed)
