"""A market that reproduces a real account at today's bids."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl
import torch
from torch import Tensor

from ad_account.columns import Floats, divide
from ad_account.errors import Refusal
from ad_account.marketplaces import MICROS
from ad_market.dice import Dice
from ad_market.shop import Campaign, Product, Strategy, Target
from ad_market.world import PRESETS, Observed, World, draw_world
from controller.front import Controller
from intents.plan import Plan

# Money in a market is in hundredths, so a currency without them is simulated in hundreds.
_CENT = MICROS // 100


def unit_of(plan: Plan) -> float:
    """How much of the account's currency one unit of the market's money is."""
    return plan.account.marketplace.tick / _CENT


def fitted_worlds(plan: Plan, device: str, *, needs_margins: bool) -> Callable[[int], World]:
    """Each seed draws conversion rates from the posteriors. Rivals behave as in the presets."""
    account, running, unit = plan.account, plan.running_before, unit_of(plan)
    if not plan.history.total("clicks")[running].any():
        raise Refusal(
            "No running target of this account has a click to fit a market to.",
            "Choose a preset with --market.",
        )
    if needs_margins and np.isnan(account.floats("margin")[running]).any():
        raise Refusal(
            "A trial for profit needs every running target's margin.",
            "Import a catalog with price, unit_cost and fees, or pass --goal acos.",
        )
    controller = Controller(plan, device)
    beliefs, now = controller.beliefs(), controller.outlook(account.bids, running)

    def column(values: Floats) -> Tensor:
        return torch.tensor(values[running], dtype=torch.float32)

    clicks, shown = (plan.history.total(name) for name in ("clicks", "impressions"))
    usual_rate = clicks.sum() / max(shown.sum(), clicks.sum())
    rate, doubt = (
        column(beliefs["conversion"]),
        column(np.log((beliefs["conversion_high"] + 1e-9) / beliefs["conversion"]) / 1.28),
    )
    targets = _targets(
        account.targets.filter(running).with_columns(value=beliefs["order_value"][running] / unit)
    )

    def world(seed: int) -> World:
        observed = Observed(
            bid=column(account.bids / MICROS / unit).round(decimals=2).clamp(min=0.02),
            clicks=column(now.clicks).clamp(min=1e-6),
            click_rate=column((clicks + 3) / (np.maximum(shown, clicks) + 3 / usual_rate)),
            click_cost=column(divide(now.spend, now.clicks) / unit),
            conversion=rate * Dice(seed).factor(doubt, len(rate)),
            order_value=column(beliefs["order_value"] / unit),
            campaign_budget=column(np.nan_to_num(account.floats("daily_budget") / MICROS / unit, nan=1e6)),
            elasticity=max(float(np.average(beliefs["elasticity"], weights=now.clicks)), 0.1),
        )
        return draw_world(targets, PRESETS["gentle"], seed, observed)

    return world


def _targets(rows: pl.DataFrame) -> list[Target]:
    """An ad group stands for its products."""
    described = rows.with_columns(
        pl.col("value").mean().over("ad_group_id").round(2).clip(0.01), pl.col("margin").fill_null(0)
    )
    return [
        Target(
            Campaign(row["campaign_id"], _STRATEGIES.get(row["strategy"], "down_only"), _top_percent(row)),
            row["ad_group_id"],
            Product(
                row["ad_group_id"],
                "All",
                "product",
                row["value"],
                max(row["value"] * (1 - row["margin"]), 0),
                0,
                0,
                0,
            ),
            row["text"],
            row["match_type"],
        )
        for row in described.iter_rows(named=True)
    ]


_STRATEGIES: dict[str | None, Strategy] = {
    "fixed": "fixed",
    "up_and_down": "up_and_down",
    "rule_based": "up_and_down",
}


def _top_percent(row: dict[str, Any]) -> int:
    """The campaign's largest adjustment, put on the top of search."""
    return (
        round(
            100 * float(row["max_uplift"]) / (2 if _STRATEGIES.get(row["strategy"]) == "up_and_down" else 1)
        )
        - 100
    )
