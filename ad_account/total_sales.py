"""Sales that ads did not bring, from Business Reports."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from ad_account.account import Account, total
from ad_account.columns import Mask, divide
from ad_account.history import History
from ad_account.marketplaces import MICROS
from ad_account.products import describe_ads

_RECENT = timedelta(28)


@dataclass(frozen=True)
class TotalSales:
    """Means a day from `start` through `end`."""

    start: date
    end: date
    all: float
    from_ads: float

    @property
    def organic(self) -> float:
        return max(self.all - self.from_ads, 0)


def total_sales(
    account: Account, history: History, targets: Mask, products: Callable[[pl.DataFrame], Mask] | None
) -> TotalSales | None:
    """From the newest Business Report that can tell.

    `products` picks among products; None takes the account.
    """
    for report in sorted(account.sales, key=lambda each: (each.end or date.min, each.sequence), reverse=True):
        rows = report.rows
        if report.end is None or (products and not rows["sku"].count() and not rows["asin"].count()):
            continue
        struck = (pl.col("start").ge(first) & pl.col("end").le(last) for first, last in account.left_out)
        rows = rows.filter(~pl.any_horizontal(False, *struck))
        if (rows := rows.filter(pl.col("end") > pl.col("end").max() - _RECENT)).is_empty():
            continue
        start, end = rows.select(pl.col("start").min(), pl.col("end").max()).row(0)
        days = np.arange(start.toordinal(), end.toordinal() + 1)
        for first, last in account.left_out if rows["start"].equals(rows["end"]) else ():
            days = days[(days < first.toordinal()) | (days > last.toordinal())]
        rows = rows.filter(_inside(account, rows, products)) if products else rows
        sold = float(rows["sales"].sum()) / MICROS / len(days)
        return TotalSales(start, end, sold, _from_ads(history, targets, days))
    return None


def _inside(account: Account, rows: pl.DataFrame, products: Callable[[pl.DataFrame], Mask]) -> Mask:
    """A row that names only an ASIN is inside if any SKU of that ASIN is."""
    skus = (
        pl.concat(frame.select("asin", known="sku") for frame in (account.ads, account.products))
        .drop_nulls()
        .unique()
    )
    named = (
        rows.with_row_index()
        .join(skus, on="asin", how="left")
        .select("index", "asin", sku=pl.coalesce("sku", "known"), ad_group_id=pl.lit(""), state=pl.lit(""))
    )
    return np.isin(
        np.arange(len(rows)), named.filter(products(describe_ads(named, account.products)))["index"]
    )


def _from_ads(history: History, targets: Mask, days: np.typing.NDArray[np.int64]) -> float:
    """Ad sales a day on the same days or, if the ad reports have none of those, on all that they have."""
    lengths, reported = np.diff(history.edges), history.days.any(axis=0)
    shared = np.diff(np.searchsorted(days, history.edges)) * reported
    weight = shared if shared.any() else lengths * reported
    sales = (history.metrics["sales"] / history.arrived) @ divide(weight, lengths)
    return total(sales, targets) / max(int(weight.sum()), 1)
