"""What the controller may know about its targets. Money is in currency units throughout."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import torch
from torch import Tensor

TINY = 1e-12


@dataclass(frozen=True)
class Evidence:
    """Results by target and span of days, oldest span first.

    Attributes:
        age: (span,) days from the middle of each span to the end of the data.
        days: (target, span) days of exposure.
        reliability: (target, span) 0 to 1, how well the span's traffic shows the target's rate.
        arrived: (target, span) the share of the span's orders reported so far.
        bid: (target, span) the bid in force, and `bid_certainty` how sure that is, 0 to 1.
        current_bid: (target,) the bid in force now.
        uplift: (target,) the usual ratio of effective bid to bid, and `max_uplift` the highest.
        price: (target,) the advertised product's price, NaN if unknown.
        product: (target,) group numbers from 0, as are `ad_group` and `campaign`.
        clusters: (target, slot) numbers of groups that cut across those, with 0 for none.
        campaign_budget: (target,) its campaign's daily budget, infinite if unknown.
        running: (target,) bool, whether it can spend now.
    """

    age: Tensor
    days: Tensor
    reliability: Tensor
    impressions: Tensor
    clicks: Tensor
    spend: Tensor
    orders: Tensor
    units: Tensor
    sales: Tensor
    arrived: Tensor
    bid: Tensor
    bid_certainty: Tensor
    current_bid: Tensor
    uplift: Tensor
    max_uplift: Tensor
    price: Tensor
    product: Tensor
    ad_group: Tensor
    campaign: Tensor
    clusters: Tensor
    campaign_budget: Tensor
    running: Tensor

    def rows(self, targets: slice | Tensor) -> Self:
        return replace(self, **{name: value[targets] for name, value in vars(self).items() if name != "age"})

    def to(self, device: torch.device | str) -> Self:
        return replace(self, **{name: value.to(device) for name, value in vars(self).items()})

    def recency(self, half_life: float) -> Tensor:
        """(span,) weights that halve with every `half_life` days of age."""
        return torch.exp2(-self.age / half_life)


def batches(like: Tensor) -> Iterator[slice]:
    """Slices of the target axis: small enough for a CPU's cache, large enough to fill a GPU."""
    size = 8192 if like.device.type == "cpu" else 1 << 20
    return (slice(start, start + size) for start in range(0, max(len(like), 1), size))


def batched(function: Callable[[slice], tuple[Tensor, ...]], like: Tensor) -> tuple[Tensor, ...]:
    """Call `function` on each batch of targets and join its results."""
    return tuple(torch.cat(parts) for parts in zip(*map(function, batches(like)), strict=True))


def by_rows(function: Callable[..., Tensor], *columns: Tensor) -> Tensor:
    """`function` of some (target, ...) tensors, a batch at a time, so that its temporaries are small."""
    return batched(lambda rows: (function(*(each[rows] for each in columns)),), columns[0])[0]


def sum_by(group: Tensor, values: Tensor) -> Tensor:
    """Sum (item, ...) values into (group, ...). Double precision keeps the order of adding out of it."""
    totals = values.new_zeros((int(group.max()) + 1, *values.shape[1:]), dtype=torch.float64)
    return totals.index_add_(0, group, values.double()).to(values.dtype)


def pick(table: Tensor, choice: Tensor) -> Tensor:
    """From a (target, option) table, each target's chosen entry."""
    return table.gather(-1, choice.unsqueeze(-1)).squeeze(-1)
