"""Sharing a sheet's totals among the spans of its period, given what older files say of them."""

from dataclasses import dataclass

import numpy as np

from ad_account.columns import Floats, Mask, divide
from ad_account.records import METRICS

# For each metric, the one that counts its events.
_EVENTS = [
    METRICS.index({"spend": "clicks", "sales": "orders", "units": "orders"}.get(name, name))
    for name in METRICS
]
_FEW_EVENTS = 20


@dataclass(frozen=True)
class Spans:
    cells: Floats  # (metric, target, span)
    exposure: Floats  # (target, span)


def share_out(
    totals: Floats, period: Spans, dropped: Spans, precision: Floats, fixed: Mask
) -> tuple[Floats, Floats]:
    """Make a period's cells add up to (metric, target) totals. Returns the cells and their precision.

    `fixed` spans come from daily rows and stay as they are. Spans with a `precision` above 0 were covered
    by an older sheet and keep their figures, if the totals allow. The rest goes to the new spans.

    `dropped` are the spans that the previous sheet covered and this one does not. What fell in them is
    only an estimate, and its error lands in the new spans, which therefore count for less.
    """
    old, new = (precision > 0) & ~fixed, (precision == 0) & ~fixed
    remainder = np.maximum(totals[..., None] - _sum(period.cells * fixed), 0)
    old_total, new_days = _sum(period.cells * old), _sum(period.exposure * new)
    surplus, shortfall = np.maximum(remainder - old_total, 0), np.maximum(old_total - remainder, 0)

    # A lone click is either among the dropped days or not, but was spread over all. Where it was, the total
    # falls short. Where it was not, a surplus appears that is no new click. Over many targets they cancel.
    few = old_total[_EVENTS] <= _FEW_EVENTS
    doubtful = np.minimum(surplus, _sum(dropped.cells)) * few * (old_total > 0)
    phantom = divide((shortfall * few).sum(axis=1, keepdims=True), doubtful.sum(axis=1, keepdims=True))
    surplus = surplus - doubtful * np.minimum(phantom, 1)

    receivers = period.exposure * np.where(new_days > 0.5, new, ~fixed)
    cells = period.cells * divide(remainder - surplus, old_total) + surplus * divide(
        receivers, _sum(receivers)
    )
    return (
        np.where(fixed, period.cells, cells),
        np.where(new, divide(new_days, new_days + _sum(dropped.exposure)), precision),
    )


def _sum(values: Floats) -> Floats:
    """Over spans, keeping the axis."""
    return np.asarray(values.sum(axis=-1, keepdims=True))
