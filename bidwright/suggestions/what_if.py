"""The forecast under other placement adjustments and daily budgets."""

from dataclasses import astuple, dataclass
from functools import cached_property

import numpy as np
import polars as pl
import torch

from ad_account import breakdowns
from ad_account.campaigns import by_placement
from ad_account.columns import Floats, Integers, Mask, divide, ordinals
from ad_account.forecast import Forecast, Outlook, Range
from ad_account.marketplaces import MICROS
from ad_account.sheet_rows import HIGHEST_PERCENT, PLACEMENTS
from controller.front import Controller
from controller.placements import Placements, infer_placements, served_with
from intents.plan import Plan


@dataclass(frozen=True)
class Settings:
    """(campaign, placement) whole percentages, and (campaign,) budgets in micros, NaN where unknown."""

    percents: Floats
    budgets: Floats


class WhatIf:
    def __init__(self, plan: Plan, controller: Controller) -> None:
        self._plan, self._controller, self.campaigns = plan, controller, plan.account.campaigns
        budgets = self.campaigns.table["daily_budget"].cast(pl.Float64).to_numpy()
        self.present = Settings(np.round(100 * self.campaigns.factors[-1] - 100), budgets)

    @cached_property
    def seen(self) -> dict[str, Floats]:
        """(campaign, placement) totals behind the beliefs. `adjusted` is clicks times their factor then."""
        campaigns, rows = self.campaigns, breakdowns.placements(self._plan.account)
        if rows.is_empty():
            return dict.fromkeys(("clicks", "arrived", "adjusted", "orders", "spend"), 0 * campaigns.shares)
        rows = rows.with_columns(place=campaigns.places(rows["campaign_id"])).drop_nulls("place")
        rows = rows.filter(pl.col("detail").is_in(PLACEMENTS))
        then = campaigns.mean_factors(
            rows["place"].cast(pl.Int64).to_numpy(), ordinals(rows["start"]), ordinals(rows["end"]) + 1
        )
        own = rows["detail"].replace_strict(
            {name: place for place, name in enumerate(PLACEMENTS)}, return_dtype=pl.Int64
        )
        rows = rows.with_columns(factor=then[np.arange(len(rows)), own.to_numpy()])
        clicks = pl.col("clicks")
        sums = {
            "clicks": clicks,
            "arrived": clicks * pl.col("arrived"),
            "adjusted": clicks * pl.col("factor"),
            "orders": pl.col("orders"),
            "spend": pl.col("spend") / MICROS,
        }
        return {
            name: np.nan_to_num(by_placement(campaigns.table, rows, value, "detail"))
            for name, value in sums.items()
        }

    @cached_property
    def placements(self) -> Placements:
        seen, now, plan = self.seen, self.campaigns.factors[-1], self._plan
        clicks = self._controller.outlook(plan.account.bids, plan.running).clicks
        elasticity = divide(
            self.campaigns.sum(clicks * self._controller.beliefs()["elasticity"]),
            self.campaigns.sum(clicks),
            1,
        )
        then = np.where(seen["clicks"] > 0, divide(seen["adjusted"], seen["clicks"]), now)
        given = (seen["clicks"], seen["arrived"], seen["orders"], seen["spend"], then, now, elasticity)
        return infer_placements(*map(torch.tensor, given))

    def settings_in(self, rows: pl.DataFrame) -> Settings:
        """The settings once these `SHEET_ROWS` are uploaded. What Amazon would refuse changes nothing."""
        table, market = self.campaigns.table, self._plan.account.marketplace
        rows = rows.unique(["entity", "id"], keep="last").drop_nulls("value")
        placed = rows.filter(pl.col("value").is_between(0, HIGHEST_PERCENT), entity="placement")
        percents = by_placement(table, placed, pl.col("value"), "text")
        budgets = rows.filter(
            pl.col("value").is_between(market.min_budget, market.max_budget), entity="campaign"
        )
        return Settings(
            np.where(np.isnan(percents), self.present.percents, percents),
            table.update(budgets.select("campaign_id", daily_budget="value"), on="campaign_id")[
                "daily_budget"
            ]
            .cast(pl.Float64)
            .to_numpy(),
        )

    def use_of_budgets(self, outlook: Outlook) -> Floats:
        return divide(self.campaigns.sum(outlook.spend) * MICROS, self.present.budgets)

    def outlook(self, bids: Integers | Floats, settings: Settings, running: Mask | None = None) -> Outlook:
        """A target's curve is taken to hold in each placement, for that placement's share of its clicks."""
        running, owner = self._plan.running if running is None else running, self.campaigns.of_target
        outlook = self._controller.outlook(bids, running)
        moves = (100 + settings.percents) / (100 + self.present.percents)
        if (moved := (moves != 1).any(axis=1)).any():
            share, conversion, cost = (each.numpy()[owner].T for each in vars(self.placements).values())
            placed = [self._controller.outlook(bids * move[owner], running) for move in moves.T]
            weights = {
                "clicks": share,
                "spend": share * cost,
                "orders": share * conversion,
                "sales": share * conversion,
            }
            mixed = {
                name: (weight * [vars(each)[name] for each in placed]).sum(axis=0)
                for name, weight in weights.items()
            }
            outlook = outlook.replaced(moved[owner], Outlook(**mixed))
        ratio = divide(settings.budgets, self.present.budgets, 1)
        served = np.where(
            ratio == 1,
            1,
            served_with(torch.tensor(self.use_of_budgets(outlook)), torch.tensor(ratio)).numpy(),
        )
        return Outlook(**{name: values * served[owner] for name, values in vars(outlook).items()})

    def forecast(self, bids: Integers | Floats, settings: Settings, running: Mask) -> Forecast:
        """The bids' forecast, with its ranges scaled by what the settings add."""
        plain, after = self._controller.forecast(bids, running), self.outlook(bids, settings, running)
        if all(
            np.array_equal(new, vars(self.present)[name], equal_nan=True)
            for name, new in vars(settings).items()
        ):
            return plain

        def scaled(stated: Range, mean: float) -> Range:
            return Range(*(end * mean / stated.mid if stated.mid else 0.0 for end in astuple(stated)))

        spend, sales, clicks, orders = (
            float(vars(after)[name].sum()) for name in ("spend", "sales", "clicks", "orders")
        )
        return Forecast(scaled(plain.spend, spend), scaled(plain.sales, sales), clicks, orders)
