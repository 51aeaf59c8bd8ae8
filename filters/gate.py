"""The one gate that every bid passes, whoever proposed it."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from ad_account.columns import Floats, Integers, Mask, union
from ad_account.forecast import Outlook
from ad_account.marketplaces import MICROS
from filters.single_bids import malformed, out_of_bounds
from filters.states import judge_states
from filters.totals import over_the_total
from filters.verdicts import gather
from intents.bounds import hard_bounds, narrow
from intents.plan import Plan
from intents.pools import pools_of
from intents.restraint import our_bounds


@dataclass(frozen=True)
class Judgement:
    """The bids that stand, in micros, and a verdict for each violation."""

    bids: Integers
    verdicts: pl.DataFrame


class Gate:
    """Judges one set of proposals. Forecasts come in as data, at the proposed bids and at `fallback`.

    With `sheet_states` the proposals are someone else's sheet, which is judged but not mended.
    """

    def __init__(self, plan: Plan, sheet_states: pl.DataFrame | None = None) -> None:
        self._ours = sheet_states is None
        switches, self._state_verdicts = judge_states(
            plan, plan.switches if sheet_states is None else sheet_states
        )
        self.plan = plan = replace(plan, switches=switches)
        self.pools = pools_of(plan)
        self.bounds = our_bounds(plan) if self._ours else hard_bounds(plan, ours=False)
        self._hard = [bound for bound in self.bounds if bound.hard]
        self._legal = narrow(self._hard)
        # What stands where a proposal is rejected: the bid in force, or for us the nearest legal one.
        self.fallback = narrow(self.bounds).nearest(plan.account.bids) if self._ours else plan.account.bids
        self.fallback_running = plan.running if self._ours else plan.running & plan.running_before

    def judge_singly(self, bids: Floats, stated: Mask) -> list[tuple[Mask, pl.DataFrame]]:
        """The bids that break each limit on single bids, with the verdicts on them."""
        return [
            *malformed(self.plan, bids, stated),
            *out_of_bounds(self.plan, self._hard, self._legal, bids, stated, "rejected"),
        ]

    def judge(self, bids: Floats, stated: Mask, proposed: Outlook, fallback: Outlook) -> Judgement:
        """`bids` is in micros for every target, and `stated` marks those that the proposal speaks of."""
        plan, current = self.plan, self.plan.account.bids
        found = self.judge_singly(bids, stated)
        refused = union(len(bids), (targets for targets, _ in found))
        # A move that a hard limit forces outranks every total, and one that changes nothing cannot worsen it.
        enabled = plan.running & ~self.fallback_running
        exempt = ~refused & ~enabled & (bids == self._legal.nearest(current))
        changed = ~refused & ~exempt & ((stated & (bids != self.fallback)) | enabled)
        found += over_the_total(
            plan, self.pools, bids, changed, proposed, fallback.replaced(exempt, proposed)
        )
        rejected = union(len(bids), (targets for targets, _ in found))
        unstated = self._legal.nearest(current) if self._ours else current
        final = np.where(stated, np.where(rejected, self.fallback, bids), unstated).astype(np.int64)
        if self._ours:
            # A rejected bid leaves the old one spending, so the old one is judged too.
            unmended = ~stated | (rejected & (bids != current))
            found += out_of_bounds(
                plan, self._hard, self._legal, current.astype(np.float64), unmended, "corrected"
            )

        effects = plan.account.targets.select(
            "target_id",
            written=final / MICROS,
            spend=(proposed.spend - fallback.spend).astype(np.float64),
            sales=(proposed.sales - fallback.sales).astype(np.float64),
        )
        rows = gather([*(part for _, part in found), self._state_verdicts]).update(effects, on="target_id")
        once = rows.unique(
            ["outcome", "filter", "target_id", "goal_number"], keep="first", maintain_order=True
        )
        return Judgement(final, once)
