"""The filters that judge one bid at a time."""

from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from ad_account.columns import Floats, Mask
from filters.verdicts import Outcome, on_targets, verdicts
from intents.bounds import Bound, LegalRange
from intents.plan import Plan
from intents.rules import Rule


def malformed(plan: Plan, bids: Floats, judged: Mask) -> Iterator[tuple[Mask, pl.DataFrame]]:
    finite = np.isfinite(bids)
    off_tick = (np.where(finite, bids, 0) % plan.account.marketplace.tick != 0) & (bids != plan.account.bids)
    for rule, broken in [(Rule.NON_FINITE, judged & ~finite), (Rule.BID_PRECISION, judged & off_tick)]:
        if broken.any():
            yield broken, verdicts(plan, on_targets(plan, broken, bids), rule)


def out_of_bounds(
    plan: Plan, bounds: Sequence[Bound], legal: LegalRange, bids: Floats, judged: Mask, outcome: Outcome
) -> Iterator[tuple[Mask, pl.DataFrame]]:
    """Every bound that each bid breaks. A bound that an earlier one overrules binds only as far as it can."""
    for bound in bounds:
        floor, ceiling = np.minimum(bound.floor(), legal.lowest), np.maximum(bound.ceiling(), legal.highest)
        broken = (
            judged & bound.targets & np.isfinite(bids) & (((bids < floor) & (floor > 0)) | (bids > ceiling))
        )
        if broken.any():
            limit = np.where(bids > ceiling, ceiling, floor).astype(np.float64)
            yield (
                broken,
                verdicts(plan, on_targets(plan, broken, bids, limit), bound.rule, bound.reach, outcome),
            )
