"""Bidwright in a trial: the same records, goals, controller and filters as in a run, with no store."""

from dataclasses import replace
from datetime import date

import numpy as np
import polars as pl
import torch
from torch import Tensor

from ad_account.account import assemble
from ad_account.forecast import Forecast
from ad_account.lag import learn_lag
from ad_account.marketplaces import MARKETPLACES, MICROS
from ad_account.records import EXPORTS, Record
from ad_market.aims import Aim
from ad_market.market import ATTRIBUTION_DAYS, Market, Report
from bidwright.deciding import judged
from bidwright.simulation.records import Exporter
from controller.front import Controller
from controller.parts import Parts
from filters.gate import Gate
from intents.goals import GoalSet, GoalsInForce
from intents.plan import make_plan

# A Monday, as the market's day 0 is.
FIRST_DAY = date(2026, 1, 5)
_US = MARKETPLACES["US"]
REPORT_DAYS = 14


def goals_for(aim: Aim) -> GoalSet:
    goals = {
        "profit": [{"kind": "profit"}],
        "acos": [{"kind": "efficiency", "max_acos": f"{aim.limit:.1%}"}],
        "budget": [{"kind": "grow"}, {"kind": "budget", "amount": f"{aim.limit:.2f}", "period": "day"}],
    }
    return GoalSet.model_validate(
        {"goals": [*goals[aim.kind], {"kind": "step_limit", "max_up": aim.step, "max_down": aim.step}]}
    )


class BidwrightBidder:
    """Each week it gets a 60-day bulk sheet and, with `daily`, a targeting report."""

    def __init__(
        self, market: Market, aim: Aim, parts: Parts, *, daily: bool = True, device: str = "cpu"
    ) -> None:
        self._exporter, self._today = Exporter(market.world, FIRST_DAY, _US), market.day
        self._parts, self._daily, self._device = parts, daily, device
        stated = goals_for(aim)
        self._goals = GoalsInForce(stated, (self._exporter.day(market.day),) * len(stated.goals))
        # Nothing sells out in a trial.
        catalog = self._exporter.catalog(market.day)
        self._records: list[Record] = [
            replace(catalog, products=catalog.products.drop("stock", "units_per_day"))
        ]
        self._exports = pl.DataFrame(schema=EXPORTS)
        self.forecasts: list[Forecast] = []

    def __call__(self, report: Report) -> Tensor:
        exporter, records, today = self._exporter, self._records, self._today
        records.append(exporter.bulk_sheet(report, today, len(records)))
        if self._daily:
            records.append(
                exporter.daily_report(
                    report, today, REPORT_DAYS if self.forecasts else len(report.clicks), len(records)
                )
            )
        account = assemble(_US, records, self._exports)
        if not self._parts.learned_lag:
            account = replace(account, daily=replace(account.daily, lag=learn_lag([], ATTRIBUTION_DAYS)))
        plan = make_plan(account, self._goals, exporter.day(today))
        controller = Controller(plan, self._device, self._parts)
        bids = judged(Gate(plan), controller, controller.propose().bids).bids
        self.forecasts.append(controller.forecast(bids, plan.running))
        changes = account.targets.select(
            entity=pl.lit("target"),
            id="target_id",
            goals=pl.lit(plan.goals_digest),
            bid=bids,
            after_import=len(records) - 1,
            day=plan.today,
        )
        self._exports = pl.concat(
            [self._exports, changes.filter(bids != account.bids)], how="diagonal_relaxed"
        ).cast(EXPORTS)
        self._today += 7
        # The account sorts targets by id, which is their order in the market.
        return torch.from_numpy((bids / MICROS).astype(np.float32))
