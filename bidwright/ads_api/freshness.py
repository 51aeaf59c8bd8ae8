"""Keeping of a sync only what the store lacks, so that frequent syncs do not pile up copies."""

from collections.abc import Sequence
from dataclasses import fields, replace
from datetime import date, timedelta

import polars as pl

from ad_account.records import BulkSheet, DailyReport, HourlyReport, Record

_WEEK = timedelta(7)
# Seeing a recent day unchanged says that its orders have arrived, so these days are kept regardless.
_ALWAYS_KEPT = {DailyReport.kind: timedelta(20), HourlyReport.kind: timedelta(1)}


def repeats(sheet: BulkSheet, newest: BulkSheet) -> bool:
    pairs = (
        (getattr(sheet, each.name), getattr(newest, each.name))
        for each in fields(sheet)
        if each.name not in ("downloaded", "sequence")
    )
    return all(
        new.equals(old)
        if isinstance(new, pl.DataFrame) and old is not None
        else new is old or (old is not None and new == old)
        for new, old in pairs
    )


def news_in(report: DailyReport | HourlyReport, known: Sequence[Record]) -> DailyReport | HourlyReport | None:
    """Nothing if it is a repeat. Within a week of a whole one, only the days from the first that differs."""
    earlier = [
        each for each in known if isinstance(each, DailyReport | HourlyReport) and each.kind == report.kind
    ]
    earlier.sort(key=lambda each: (each.end, each.sequence))
    whole = [
        index
        for index, each in enumerate(earlier)
        if each.start <= report.start and report.end - _WEEK < each.end <= report.end
    ]
    if not whole:
        return report
    stored, day = report.rows.clear(), pl.col("day")
    for each in earlier[whole[-1] :]:
        stored = pl.concat(
            [stored.filter(~day.is_between(each.start, each.end)), each.rows.filter(day >= report.start)]
        )
    differing = pl.concat(
        one.join(other, on=one.columns, how="anti", nulls_equal=True)
        for one, other in ((report.rows, stored), (stored, report.rows))
    )
    if differing.is_empty() and earlier[-1].end == report.end:
        return None
    first: date = differing.select(day.min()).item() or report.end
    start = max(report.start, min(first, report.end - _ALWAYS_KEPT[report.kind]))
    return replace(report, start=start, rows=report.rows.filter(day >= start))
