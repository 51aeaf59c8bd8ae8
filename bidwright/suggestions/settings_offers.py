"""A campaign's chosen settings as a suggestion: its rows of the sheet, and its words."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from ad_account.columns import Floats, Integers
from ad_account.marketplaces import MICROS
from ad_account.sheet_rows import PLACEMENT_NAMES, PLACEMENTS
from ad_account.wording import count, listing
from bidwright.suggestions.offers import Offers
from bidwright.suggestions.what_if import Settings, WhatIf
from intents.plan import Plan


@dataclass(frozen=True)
class Option:
    """One way to set every campaign. `gain` is (campaign,), -inf where it may not be, and `usage` by pool."""

    kind: str
    settings: Settings
    bids: Integers
    gain: Floats
    usage: Floats
    spend: Floats
    sales: Floats


class OfferWriter:
    """`bids` are the run's, and `use` is each campaign's forecast spend over its budget."""

    def __init__(self, plan: Plan, what_if: WhatIf, bids: Integers, use: Floats) -> None:
        self._plan, self._what_if, self._bids, self._use = plan, what_if, bids, use
        self._campaigns, self._market = what_if.campaigns, plan.account.marketplace

    def offer(self, place: int, option: Option) -> Offers:
        present, money = self._what_if.present, self._market.money
        campaign = self._campaigns.table[place]
        moved = (self._campaigns.of_target == place) & (option.bids != self._bids)
        bids = (
            self._plan.account.targets[np.flatnonzero(moved)]
            .with_columns(value=option.bids[moved])
            .select(
                "campaign_id",
                "ad_group_id",
                "text",
                "match_type",
                "value",
                entity=pl.lit("target"),
                id="target_id",
                old_state="state",
                old_value="bid",
            )
        )
        if option.kind == "budgets":
            old, new = present.budgets[place], option.settings.budgets[place]
            own = campaign.select(
                "campaign_id",
                "campaign",
                "strategy",
                "portfolio_id",
                "start",
                "end",
                entity=pl.lit("campaign"),
                id="campaign_id",
                old_state="campaign_state",
                old_value=int(old),
                value=int(new),
            )
            change = f"Daily budget {money(old / MICROS)} → {money(new / MICROS)}"
            use = f"it is forecast to spend {self._use[place]:.0%} of its budget"
            reason = (
                f"{use}, and runs out on busy days while its clicks are worth more than they cost"
                if new > old
                else f"{use}; the rest is better used where a budget runs out"
            )
        else:
            steps = [
                (name, int(old), int(new))
                for name, old, new in zip(
                    PLACEMENTS, present.percents[place], option.settings.percents[place], strict=True
                )
                if old != new
            ]
            own = pl.DataFrame(steps, ["text", "old_value", "value"], orient="row").join(
                campaign.select("campaign_id", "campaign", "strategy", entity=pl.lit("placement")),
                how="cross",
            )
            change = listing(
                f"{PLACEMENT_NAMES[name]} {old}% → {new}%" for name, old, new in steps
            ).capitalize()
            reason = self._about_placements(place)
        if len(bids):
            mean = float(np.mean(option.bids[moved] / self._bids[moved])) - 1
            change += f", with {count(len(bids), 'bid')} {mean:+.0%}"
        key, names = f"{option.kind}/{place}", campaign.select("campaign_id", "campaign")
        summary = names.with_columns(
            key=pl.lit(key),
            kind=pl.lit(option.kind),
            change=pl.lit(change),
            reason=pl.lit(reason),
            spend=option.spend[place],
            sales=option.sales[place],
        )
        rows = pl.concat([own, bids], how="diagonal_relaxed").with_columns(
            key=pl.lit(key), operation=pl.lit("update")
        )
        return Offers(summary, rows)

    def _about_placements(self, place: int) -> str:
        believed, seen = self._what_if.placements, self._what_if.seen
        cost = (believed.cost[place] / believed.conversion[place]).numpy()
        cheap, dear = int(cost.argmin()), int(cost.argmax())

        def evidence(placement: int) -> str:
            orders, clicks = (int(seen[name][place, placement]) for name in ("orders", "clicks"))
            return (
                f"{PLACEMENT_NAMES[PLACEMENTS[placement]]} "
                f"({count(orders, 'order')} in {count(clicks, 'click')})"
            )

        return (
            f"an order is believed to cost {1 - cost[cheap] / cost[dear]:.0%} less from "
            f"{evidence(cheap)} than from {evidence(dear)}"
        )
