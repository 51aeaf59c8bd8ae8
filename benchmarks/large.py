"""Large accounts, made quickly by repeating a simulated one under other ids and names."""

from dataclasses import replace
from datetime import date
from functools import cache

import polars as pl

from bidwright.demo.sample_account import SampleAccount, sample_account

END = date(2026, 6, 30)
_SIMULATED_COPIES, _SIMULATED_TARGETS = 40, 10_000


@cache
def _simulated() -> SampleAccount:
    return sample_account(END, copies=_SIMULATED_COPIES, seed=9)


def large_account(targets: int, *, daily: bool = False) -> SampleAccount:
    """A little over `targets` targets and 60 days. Without `daily`, its report is empty."""

    def repeated(frame: pl.DataFrame | None) -> pl.DataFrame | None:
        ids, names = pl.col("^.*_id$"), pl.selectors.by_name("campaign", "sku", require_all=False)
        copies = range(targets // _SIMULATED_TARGETS)
        return (
            None
            if frame is None
            else pl.concat(frame.with_columns(ids + f"{copy:03}", names + f" {copy:03}") for copy in copies)
        )

    base = _simulated()
    sheet = replace(
        base.sheet,
        **{name: repeated(each) for name, each in vars(base.sheet).items() if isinstance(each, pl.DataFrame)},
    )
    report = replace(base.report, rows=repeated(base.report.rows if daily else base.report.rows.clear()))
    return SampleAccount(sheet, report, replace(base.catalog, products=repeated(base.catalog.products)))
