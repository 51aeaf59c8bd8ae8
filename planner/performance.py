"""What some targets spent and sold over some days, in words."""

from collections.abc import Iterator
from datetime import date, timedelta

import numpy as np
import polars as pl

from ad_account.columns import Mask
from ad_account.history import build_history
from ad_account.wording import percent
from intents.plan import Plan

_DAY = timedelta(1)
_METRICS = ("clicks", "orders", "spend", "sales")
_USUAL_DAYS, _MOST_RANKED = 30, 3


class Period:
    """Days of an account's history, cut to those that the data cover. By default the last thirty."""

    def __init__(self, plan: Plan, first: date | None, last: date | None) -> None:
        self._account = account = plan.account
        self.last = min(last or account.data_end, account.data_end)
        self.first = max(first or self.last - timedelta(_USUAL_DAYS - 1), account.data_start)
        history = build_history(account, [self.first, self.last + _DAY])
        spans = history.since(self.first) & ~history.since(self.last + _DAY)
        self._rows = account.targets.select("label", "campaign").with_columns(
            pl.Series(name, history.metrics[name][:, spans].sum(axis=1, dtype=np.float64))
            for name in _METRICS
        )
        reported = [(sheet.start, sheet.end) for sheet in account.sheets]
        by_day = history.from_daily[:, spans].any(axis=0).all()
        self.is_estimate = not (by_day or (self.first, self.last) in reported)

    def totals(self, targets: Mask) -> dict[str, float]:
        return self._rows.filter(targets).select(pl.col(_METRICS).sum()).row(0, named=True)

    def summary(self, targets: Mask, where: str) -> Iterator[str]:
        if self.last < self.first:
            yield (
                f"The data run from {self._account.data_start} to "
                f"{self._account.data_end}, and miss those days."
            )
            return
        totals = self.totals(targets)
        daily = self._account.marketplace.money(totals["spend"] / ((self.last - self.first).days + 1))
        yield f"From {self.first} to {self.last}, {where}: {self._figures(totals)}; {daily} of spend a day."
        if self.is_estimate:
            yield (
                "That is an estimate, shared out by day from bulk sheets' totals. A "
                "daily report would make it exact."
            )

    def ranking(self, targets: Mask, *, best: bool) -> Iterator[str]:
        """The best sell the most. The worst spend the most beyond what the scope's own ACOS allows them."""
        spend, sales = pl.col("spend"), pl.col("sales")
        merit = sales if best else spend - sales * (spend.sum() / sales.sum()).fill_nan(0).clip(upper_bound=1)
        rows = self._rows.filter(targets, spend > 0)
        campaigns = (
            rows.group_by("campaign")
            .agg(pl.col(_METRICS).sum())
            .with_columns(name=pl.format("“{}”", "campaign"))
        )
        lists = {
            "Campaigns": campaigns,
            "Targets": rows.with_columns(name=pl.format("{} in “{}”", "label", "campaign")),
        }
        for noun, frame in lists.items() if len(rows) else ():
            yield (
                f"{noun} with the most sales:" if best else f"{noun} that spend the most for what they sell:"
            )
            for row in frame.sort(-merit, "name").head(_MOST_RANKED).iter_rows(named=True):
                yield f"  {row['name']}: {self._figures(row)}."

    def _figures(self, totals: dict[str, float]) -> str:
        money, spend, sales = self._account.marketplace.money, totals["spend"], totals["sales"]
        acos = f"ACOS {percent(spend / sales)}" if sales else "no ACOS without sales"
        return (
            f"{money(spend)} spend, {money(sales)} sales, {acos}, "
            f"{totals['clicks']:,.0f} clicks, {totals['orders']:,.0f} orders"
        )


def comparison(plan: Plan, targets: Mask, where: str, days: int) -> Iterator[str]:
    """The last days of data against as many before them, with the parts that the change is made of."""
    account, money = plan.account, plan.account.marketplace.money
    start = account.data_end - timedelta(days - 1)
    if start - timedelta(days) < account.data_start or not (
        len(account.sheets) > 1 or account.daily.coverage
    ):
        yield (
            f"The files do not tell the last {days} days from the {days} before. "
            "A daily targeting report would."
        )
        return
    recent, earlier = Period(plan, start, None), Period(plan, start - timedelta(days), start - _DAY)
    yield from dict.fromkeys([*earlier.summary(targets, where), *recent.summary(targets, where)])
    was, now = earlier.totals(targets), recent.totals(targets)
    if was["orders"] and now["orders"] and was["clicks"] and now["clicks"]:
        cpc, rate, value = (
            [each[top] / each[bottom] for each in (was, now)]
            for top, bottom in [("spend", "clicks"), ("orders", "clicks"), ("sales", "orders")]
        )
        yield (
            f"Behind that: clicks {now['clicks'] / was['clicks'] - 1:+.0%}, cost per "
            f"click {money(cpc[0])} → {money(cpc[1])}, "
            f"conversion {percent(rate[0])} → {percent(rate[1])}, order value "
            f"{money(value[0])} → {money(value[1])}. "
            "The latest orders are still arriving."
        )
