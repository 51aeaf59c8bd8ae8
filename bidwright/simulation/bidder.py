"""Bidwright in a trial: the same records, goals, controller and filters as in a run, with no store."""

from dataclasses import replace
from datetime import date
from itertools import count

import numpy as np
import polars as pl
import torch
from torch import Tensor

from ad_account.account import assemble
from ad_account.columns import Integers
from ad_account.forecast import Forecast
from ad_account.lag import learn_lag
from ad_account.marketplaces import MARKETPLACES, MICROS
from ad_account.records import EXPORTS, BulkSheet, Record
from ad_market.aims import Aim
from ad_market.market import ATTRIBUTION_DAYS, Market, Report
from bidwright.deciding import judged
from bidwright.simulation.records import Exporter, conformed
from controller.front import Controller, Memory
from controller.guide.model import Guide
from controller.guide.pools import Pace
from controller.parts import Parts
from filters.gate import Gate
from intents.goals import GoalSet, GoalsInForce
from intents.plan import make_plan

# A Monday, as the market's day 0 is.
FIRST_DAY = date(2026, 1, 5)
_US = MARKETPLACES["US"]
REPORT_DAYS, _MONTH = 14, 30.4


def goals_for(aim: Aim, period: str = "day") -> GoalSet:
    amount = aim.limit * (_MONTH if period == "month" else 1)
    goals = {
        "profit": [{"kind": "profit"}],
        "acos": [{"kind": "efficiency", "max_acos": f"{aim.limit:.1%}"}],
        "budget": [{"kind": "grow"}, {"kind": "budget", "amount": f"{amount:.2f}", "period": period}],
    }
    return GoalSet.model_validate(
        {"goals": [*goals[aim.kind], {"kind": "step_limit", "max_up": aim.step, "max_down": aim.step}]}
    )


class BidwrightBidder:
    """Each week it gets a 60-day bulk sheet and, with `daily`, a targeting report."""

    def __init__(
        self,
        market: Market,
        aim: Aim,
        parts: Parts,
        *,
        daily: bool = True,
        device: str = "cpu",
        guide: Guide | None = None,
        period: str = "day",
    ) -> None:
        self._exporter, self._today = Exporter(market.world, FIRST_DAY, _US), market.day
        self._parts, self._daily, self._device, self._guide = parts, daily, device, guide
        stated = goals_for(aim, period)
        self._goals = GoalsInForce(stated, (self._exporter.day(market.day),) * len(stated.goals))
        # Nothing sells out in a trial.
        catalog = self._exporter.catalog(market.day)
        self._records: list[Record] = [
            replace(catalog, products=catalog.products.drop("stock", "units_per_day"))
        ]
        self._exports = pl.DataFrame(schema=EXPORTS)
        self.forecasts: list[Forecast] = []
        self.paces: list[Pace] = []
        self._imports = count(1)

    def __call__(self, report: Report) -> Tensor:
        exporter, today = self._exporter, self._today
        self._records.append(self._sheet(report, today))
        if self._daily:
            days = REPORT_DAYS if self.forecasts else len(report.clicks)
            self._records.append(exporter.daily_report(report, today, days, next(self._imports)))
        self._today += 7
        return self._run(self._records, today)

    def during_the_day(self, report: Report, today: int, hours: Tensor) -> Tensor:
        """A run with (hour, metric, target) figures too, from a midnight up to now."""
        exporter = self._exporter
        sheets = [record for record in self._records if isinstance(record, BulkSheet)]
        self._records = [
            self._records[0],
            *sheets[:1],
            *sheets[1:][-1:],
            exporter.bulk_sheet(report, today, next(self._imports), hour=len(hours) % 24),
            exporter.daily_report(report, today, REPORT_DAYS, next(self._imports)),
        ]
        return self._run([*self._records, exporter.hourly_report(hours, today, next(self._imports))], today)

    def _sheet(self, report: Report, today: int) -> BulkSheet:
        return self._exporter.bulk_sheet(report, today, next(self._imports))

    def _uploaded(self, gate: Gate, bids: Integers) -> tuple[Integers, pl.DataFrame]:
        """The bids that are uploaded, and any other rows of the sheet as `entity`, `id` and `bid`."""
        return bids, pl.DataFrame()

    def _run(self, records: list[Record], today: int) -> Tensor:
        account = assemble(_US, records, self._exports)
        if not self._parts.learned_lag:
            account = replace(account, daily=replace(account.daily, lag=learn_lag([], ATTRIBUTION_DAYS)))
        plan = make_plan(account, self._goals, self._exporter.day(today))
        self.controller = controller = Controller(plan, self._device, self._parts)
        self.proposal = controller.propose(Memory([pace.step for pace in self.paces], self._guide))
        self.paces += self.proposal.paces
        gate = Gate(plan)
        bids, others = self._uploaded(gate, judged(gate, controller, self.proposal.bids).bids)
        self.forecasts.append(controller.forecast(bids, plan.running))
        changes = account.targets.select(entity=pl.lit("target"), id="target_id", bid=bids).filter(
            bids != account.bids
        )
        sent = pl.concat([changes, others], how="diagonal").with_columns(
            goals=pl.lit(plan.goals_digest), after_import=records[-1].sequence, day=plan.today
        )
        self._exports = pl.concat([self._exports, conformed(sent, EXPORTS)])
        # The account sorts targets by id, which is their order in the market.
        return torch.from_numpy((bids / MICROS).astype(np.float32))
