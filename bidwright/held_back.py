"""What the controller would have bid but for a limit, and what each limit costs."""

from collections.abc import Iterator

import numpy as np
import polars as pl

from ad_account.columns import Integers, Mask
from ad_account.forecast import Outlook
from ad_account.marketplaces import MICROS
from controller.front import Controller, Proposal
from filters.gate import Gate
from filters.verdicts import gather, on_targets, verdicts
from intents.bounds import UNBOUNDED, narrow
from intents.reach import Reach
from intents.rules import Rule


class Restraints:
    """For each target, the limit that set its bid, if one did."""

    def __init__(self, gate: Gate, proposal: Proposal, bids: Integers) -> None:
        self._gate, self._proposal, self._bids = gate, proposal, bids
        legal, wanted, current = narrow(gate.bounds), proposal.wanted, gate.plan.account.bids
        at_top, at_bottom = bids == legal.highest, bids == legal.lowest
        # A limit that forces a move is its cause even where the controller would have gone the same way.
        forced = np.where(
            at_top & (current > bids),
            legal.ceiling_by,
            np.where(at_bottom & (current < bids), legal.floor_by, -1),
        )
        stopped = np.where(
            at_top & (wanted > bids),
            legal.ceiling_by,
            np.where(at_bottom & (wanted < bids), legal.floor_by, -1),
        )
        self._cause, self._stopped = np.where(forced >= 0, forced, stopped), stopped

    def causes(self) -> Iterator[tuple[Mask, Rule, Reach | None]]:
        """Disjoint sets of targets, each with the rule and goal that set their bids."""
        for index in np.unique(self._cause[self._cause >= 0]):
            yield self._cause == index, self._gate.bounds[index].rule, self._gate.bounds[index].reach
        for targets, reach, _ in self._priced_down():
            yield targets & (self._cause < 0), Rule(reach.goal.kind), reach

    def held_back(self, controller: Controller, outlook: Outlook) -> pl.DataFrame:
        plan, bids = self._gate.plan, self._bids
        but_for = self._next_limit()
        freed = controller.outlook(but_for, plan.running)
        found = [
            verdicts(
                plan,
                self._costs(targets, but_for, freed, outlook, None),
                bound.rule,
                bound.reach,
                "held_back",
            )
            for index, bound in enumerate(self._gate.bounds)
            if (targets := (self._stopped == index) & plan.running & (but_for != bids)).any()
        ]
        if priced_down := list(self._priced_down()):
            unpriced = self._proposal.unpriced
            freed = controller.outlook(unpriced, plan.running)
            found += [
                verdicts(
                    plan,
                    self._costs(targets, unpriced, freed, outlook, stated),
                    Rule(reach.goal.kind),
                    reach,
                    "held_back",
                )
                for targets, reach, stated in priced_down
            ]
        return gather(found)

    def _next_limit(self) -> Integers:
        """The wanted bid, kept within every bound but those that stop it first."""
        lowest, highest = np.zeros_like(self._bids), np.full_like(self._bids, UNBOUNDED)
        for bound in self._gate.bounds:
            floor, ceiling = bound.floor(), bound.ceiling()
            lowest = np.where(floor < self._bids, np.maximum(lowest, floor), lowest)
            highest = np.where(ceiling > self._bids, np.minimum(highest, ceiling), highest)
        return np.clip(self._proposal.wanted, lowest, highest)

    def _priced_down(self) -> Iterator[tuple[Mask, Reach, float]]:
        """Targets that bid less for the sake of a pooled goal other than their own objective."""
        plan, proposal = self._gate.plan, self._proposal
        left = (proposal.unpriced > self._bids) & plan.running
        for price, pool in sorted(
            zip(proposal.prices, self._gate.pools, strict=True), key=lambda pair: -pair[0]
        ):
            targets, left = left & pool.targets, left & ~pool.targets
            if price > 0 and (others := targets & (plan.objective != pool.reach.number)).any():
                yield others, pool.reach, pool.stated

    def _costs(
        self, targets: Mask, but_for: Integers, freed: Outlook, outlook: Outlook, stated: float | None
    ) -> pl.DataFrame:
        limit = self._bids.astype(np.float64) if stated is None else stated
        return on_targets(self._gate.plan, targets, but_for.astype(np.float64), limit).with_columns(
            written=self._bids[targets] / MICROS,
            spend=(freed.spend - outlook.spend)[targets],
            sales=(freed.sales - outlook.sales)[targets],
        )
