"""Placement adjustments and daily budgets, each decided together with its campaign's bids.

A suggestion carries its own bids, and takes from a ceiling or a budget only the room that the run's
bids have left. So any of them can be uploaded without the others.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl
import torch

from ad_account.account import total
from ad_account.columns import Floats, Integers, Mask
from ad_account.marketplaces import MICROS
from ad_account.sheet_rows import HIGHEST_PERCENT
from bidwright.suggestions.offers import MOST_OF_A_KIND, Offers, together
from bidwright.suggestions.settings_offers import OfferWriter, Option
from bidwright.suggestions.what_if import Settings, WhatIf
from controller.front import Proposal
from controller.placements import toward_balance
from filters.gate import Gate
from filters.other_rows import Effect, added_usage
from intents.bounds import narrow
from intents.rules import Rule
from intents.worth import worth_of

# A changed campaign waits this long for data, and needs so many clicks to begin with.
_DAYS_TO_SETTLE, _FEWEST_CLICKS = 14, 60
_SPREADS, _PLACEMENT_LEVELS = (1.15, 1.35), (0.94, 0.97, 0.985, 1.0, 1.03)
_RAISES, _BUDGET_LEVELS = (1.2, 1.5), (0.85, 0.9, 0.95, 1.0)
# A budget binds from this use on. One that lends keeps this many times its spend, and half of itself.
_BINDING_USE, _ROOM_KEPT = 0.75, 2.5
# The least gain worth a change, as a share of the campaign's spend, and the room left for forecast error.
_LEAST_GAIN, _MARGIN = 0.005, 0.04
# Limits that bind the effective bid in each placement too. The others are about the bid as written.
_ON_EFFECTIVE_BIDS = {
    Rule.STALE_DATA,
    Rule.PARTIAL_DATA,
    Rule.FREEZE,
    Rule.OUT_OF_STOCK,
    Rule.STOCK_GUARD,
    Rule.PROTECT,
    Rule.STEP_LIMIT,
    Rule.BID_LIMITS,
}


class _Chooser:
    def __init__(self, gate: Gate, what_if: WhatIf, proposal: Proposal, bids: Integers) -> None:
        self._gate, self._what_if, self._bids, self._prices = gate, what_if, bids, np.array(proposal.prices)
        self._plan, self._campaigns, self._worth = gate.plan, what_if.campaigns, worth_of(gate.plan)
        self._market, self._legal = gate.plan.account.marketplace, narrow(gate.bounds)
        # The default step is about the bid as written. A stated one may be meant for what a click costs.
        stated = (
            bound for bound in gate.bounds if bound.hard and (bound.reach or bound.rule != Rule.STEP_LIMIT)
        )
        self._effective = narrow([bound for bound in stated if bound.rule in _ON_EFFECTIVE_BIDS])
        self._before = what_if.outlook(bids, what_if.present)
        self._spend, self._use = self._campaigns.sum(self._before.spend), what_if.use_of_budgets(self._before)
        table, account = self._campaigns.table, gate.plan.account
        # A limit is never a reason to spend more, so every running target must be pursuing an objective.
        self._open = (
            (self._campaigns.sum(gate.plan.running & ~self._worth.has_objective) == 0)
            & (self._spend > 0)
            & (self._campaigns.settled <= account.data_end.toordinal() + 1 - _DAYS_TO_SETTLE)
            & table["campaign_id"].is_in(account.sheets[-1].campaigns["campaign_id"].implode()).to_numpy()
            & (gate.plan.history.total("sales").sum() > 0)
        )
        # An update must restate all of these, and an empty one would erase what Amazon has.
        whole = pl.all_horizontal(pl.col("start", "daily_budget").is_not_null()) & (
            pl.col("strategy") != "rule_based"
        )
        whole &= pl.col("portfolio").is_null() | pl.col("portfolio_id").is_not_null()
        self._updatable = table.select(whole.fill_null(False)).to_series().to_numpy()

    def offers(self) -> Offers:
        options = [*self._budget_options(), *self._placement_options()]
        chosen = dict(self._choose(options)) if options else {}
        raised = {place: option for place, option in chosen.items() if option.kind == "budgets"}
        needed = sum(
            option.settings.budgets[place] - self._what_if.present.budgets[place]
            for place, option in raised.items()
        )
        writer = OfferWriter(self._plan, self._what_if, self._bids, self._use)
        return together(
            [
                *(
                    writer.offer(place, option)
                    for place, option in [*chosen.items(), *self._lenders(needed, chosen)]
                )
            ]
        )

    def _budget_options(self) -> Iterator[Option]:
        present = self._what_if.present
        # A budget that binds today still does where the run has cut bids to live within it.
        today = self._what_if.outlook(self._plan.account.bids, present)
        binding = (
            self._open
            & self._updatable
            & (np.maximum(self._use, self._what_if.use_of_budgets(today)) >= _BINDING_USE)
        )
        for ratio in _RAISES if binding.any() else ():
            raised = np.minimum(np.ceil(present.budgets * ratio / MICROS) * MICROS, self._market.max_budget)
            settings = replace(present, budgets=np.where(binding, raised, present.budgets))
            for level in _BUDGET_LEVELS:
                yield self._option("budgets", settings, np.full(len(binding), level), binding)

    def _placement_options(self) -> Iterator[Option]:
        present, table = self._what_if.present, self._campaigns.table
        shown = (
            table["campaign_id"]
            .is_in(self._plan.account.sheets[-1].adjustments["campaign_id"].implode())
            .to_numpy()
        )
        # Where the budget runs out, the mix of placements follows the hour at which it does.
        candidates = (
            self._open
            & shown
            & (self._use < 0.9)
            & table["strategy"].is_in(["fixed", "down_only", "up_and_down"]).fill_null(False).to_numpy()
        )
        if (
            not candidates.any()
            or not (
                candidates := candidates & (self._what_if.seen["clicks"].sum(axis=1) >= _FEWEST_CLICKS)
            ).any()
        ):
            return
        for spread in _SPREADS:
            factors, scale = toward_balance(
                self._what_if.placements, torch.tensor(1 + present.percents / 100), spread
            )
            percents = np.clip(np.round(100 * factors.numpy() - 100), 0, HIGHEST_PERCENT)
            percents = np.where(
                candidates[:, None] & (np.abs(percents - present.percents) >= 3), percents, present.percents
            )
            moved = (percents != present.percents).any(axis=1)
            for level in _PLACEMENT_LEVELS if moved.any() else ():
                yield self._option(
                    "placements", replace(present, percents=percents), scale.numpy() * level, moved
                )

    def _option(self, kind: str, settings: Settings, scale: Floats, allowed: Mask) -> Option:
        campaigns, tick, owner, running = (
            self._campaigns,
            self._market.tick,
            self._campaigns.of_target,
            self._plan.running,
        )
        moves = ((100 + settings.percents) / (100 + self._what_if.present.percents))[owner]
        floor = np.ceil(self._effective.lowest / moves.min(axis=1).clip(max=1) / tick - 1e-9) * tick
        ceiling = np.floor(self._effective.highest / moves.max(axis=1).clip(min=1) / tick + 1e-9) * tick
        floor, ceiling = np.maximum(floor, self._legal.lowest), np.minimum(ceiling, self._legal.highest)
        wanted = np.clip(np.round(self._bids * scale[owner] / tick) * tick, floor, ceiling)
        allowed = allowed & (campaigns.sum(running & (floor > ceiling)) == 0)
        bids = np.where(running & allowed[owner], wanted, self._bids).astype(np.int64)
        return self._valued(kind, settings, bids, allowed)

    def _valued(self, kind: str, settings: Settings, bids: Integers, allowed: Mask) -> Option:
        campaigns, pools, after = self._campaigns, self._gate.pools, self._what_if.outlook(bids, settings)
        usage = added_usage(self._plan, pools, Effect(self._before, after))
        spend, sales, orders = (
            vars(after)[name] - vars(self._before)[name] for name in ("spend", "sales", "orders")
        )
        value = campaigns.sum(self._worth.per_sale * sales + self._worth.per_order * orders - spend)
        # Where a pooled goal binds, money is dearer than its face, and so is a gain counted in it.
        dearness = 1 + self._prices @ np.array([campaigns.sum(pool.targets) > 0 for pool in pools]).reshape(
            usage.shape
        )
        gain = np.where(allowed, (value - self._prices @ usage) / dearness, -np.inf)
        return Option(kind, settings, bids, gain, usage, campaigns.sum(spend), campaigns.sum(sales))

    def _choose(self, options: list[Option]) -> Iterator[tuple[int, Option]]:
        """Each campaign's best option that fits the room left, with the largest gains choosing first."""
        before, gains = self._before, np.array([option.gain for option in options])
        room = np.array(
            [
                max(-pool.excess(before) - _MARGIN * total(before.spend, pool.targets), 0)
                for pool in self._gate.pools
            ]
        )
        # What moving the bids alone would gain is the leash's to forgo, and no merit of the settings.
        everywhere = np.ones(len(self._campaigns), np.bool_)
        alone = [
            self._option("bids", self._what_if.present, np.full(len(everywhere), level), everywhere).gain
            for level in (0.94, 1.0, 1.03)
        ]
        worthwhile = gains - np.max(alone, axis=0).clip(0) > np.maximum(
            _LEAST_GAIN * self._spend, 2 * self._market.tick / MICROS
        )
        best = np.where(worthwhile, gains, 0).max(axis=0)
        for place in np.argsort(-best, kind="stable")[: min((best > 0).sum(), MOST_OF_A_KIND)]:
            ranked = (
                options[each]
                for each in np.argsort(-gains[:, place], kind="stable")
                if worthwhile[each, place]
            )
            if option := next((each for each in ranked if (each.usage[:, place] <= room).all()), None):
                room = room - option.usage[:, place].clip(0)
                yield int(place), option

    def _lenders(self, needed: float, taken: dict[int, Option]) -> Iterator[tuple[int, Option]]:
        """Take what the raises add from the budgets that lie most idle, so that their sum need not grow."""
        if needed <= 0:
            return
        present, campaigns = self._what_if.present, self._campaigns
        highest_bid = np.zeros(len(campaigns))
        np.maximum.at(highest_bid, campaigns.of_target, np.maximum(self._bids, self._plan.account.bids))
        spend = np.maximum(
            self._spend, campaigns.sum(self._what_if.outlook(self._plan.account.bids, present).spend)
        )
        kept = np.maximum.reduce([_ROOM_KEPT * spend * MICROS, present.budgets / 2, 2 * highest_bid]).clip(
            self._market.min_budget
        )
        held = campaigns.sum(self._plan.running & (self._effective.lowest >= self._plan.account.bids)) > 0
        free = self._open & self._updatable & ~held & ~np.isin(np.arange(len(campaigns)), list(taken))
        idle = np.where(free, np.floor((present.budgets - kept) / MICROS).clip(0) * MICROS, 0)
        order = np.argsort(-idle, kind="stable")
        lent = np.zeros(len(campaigns))
        lent[order] = np.clip(needed - (idle[order].cumsum() - idle[order]), 0, idle[order])
        option = self._valued(
            "budgets", replace(present, budgets=present.budgets - lent), self._bids, lent > 0
        )
        yield from (
            (int(place), option) for place in order if lent[place] and (option.usage[:, place] <= 1e-9).all()
        )


def offer_settings(gate: Gate, what_if: WhatIf, proposal: Proposal, bids: Integers) -> Offers:
    return _Chooser(gate, what_if, proposal, bids).offers()
