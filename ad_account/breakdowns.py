"""Search terms, placements and campaigns' spend from every file that has them, with no click
counted twice.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta

import numpy as np
import polars as pl

from ad_account.account import Account
from ad_account.columns import Mask, ordinals
from ad_account.records import REPORT_ROWS, Breakdown, CampaignReport, PlacementReport, SearchTermReport

_RECENT = timedelta(60)


@dataclass(frozen=True)
class _Source:
    start: date
    end: date
    sequence: int
    rows: pl.DataFrame


def search_terms(account: Account) -> pl.DataFrame:
    return _once(account, SearchTermReport, (sheet.search_terms for sheet in account.sheets))


def placements(account: Account) -> pl.DataFrame:
    return _once(account, PlacementReport, (sheet.placements for sheet in account.sheets))


def campaign_spend(account: Account, targets: Mask, start: date, stop: date) -> tuple[int, date]:
    """Micros that daily campaign reports show for these targets from `start`, and the day they stop at.

    They can tell only of whole campaigns, and only if they have every one that has had clicks.
    """
    campaigns, spent = account.campaigns, 0
    inside, outside = campaigns.sum(targets) > 0, campaigns.sum(~targets) > 0
    ids = campaigns.table["campaign_id"]
    clicked = ids.filter(inside & (campaigns.sum(account.floats("clicks") * account.running(stop)) > 0))
    daily = [
        each
        for each in account.breakdowns
        if isinstance(each, CampaignReport) and each.rows["start"].equals(each.rows["end"])
    ]
    # Of two that cover a day, the one that reaches further has it as restated.
    daily.sort(key=lambda report: (report.end, report.sequence), reverse=True)
    while start < stop and not (inside & outside).any():
        covering = (
            (each, account.directory.locate(each.rows)) for each in daily if each.start <= start <= each.end
        )
        report, rows = next(
            (pair for pair in covering if clicked.is_in(pair[1]["campaign_id"].implode()).all()), (None, None)
        )
        if report is None or rows is None:
            break
        own = pl.col("campaign_id").is_in(ids.filter(inside).implode()) | bool(targets.all())
        spent += int(rows.filter(own, pl.col("start").is_between(start, stop, closed="left"))["spend"].sum())
        start = min(report.end + timedelta(1), stop)
    return spent, start


def _once(account: Account, kind: type[Breakdown], in_sheets: Iterable[pl.DataFrame | None]) -> pl.DataFrame:
    """`REPORT_ROWS` of known campaigns, with their target's `row` and the share of orders `arrived`.

    Totals over a period cannot be divided, so the file that covers most recent days is taken whole.
    Others add only rows that lie outside it, and daily rows, which fit any gap, come last.
    """
    sources = [
        _Source(sheet.start, sheet.end, sheet.sequence, rows)
        for sheet, rows in zip(account.sheets, in_sheets, strict=True)
        if rows is not None and len(rows)
    ]
    sources += [
        _Source(each.start, each.end, each.sequence, each.rows)
        for each in account.breakdowns
        if isinstance(each, kind)
    ]
    recent = max((source.end for source in sources), default=date.max) - _RECENT

    def preference(source: _Source) -> tuple[bool, timedelta, date, int]:
        totals = not source.rows["start"].equals(source.rows["end"])
        return totals, (source.end - max(source.start, recent)) * totals, source.end, source.sequence

    parts = [
        pl.DataFrame(schema={**REPORT_ROWS, "row": pl.UInt32, "stray": pl.String, "arrived": pl.Float64})
    ]
    taken: list[pl.Expr] = []
    for source in sorted(sources, key=preference, reverse=True):
        rows = account.directory.locate(source.rows).drop_nulls(["campaign_id", "detail"])
        campaigns = rows["campaign_id"].unique().implode()
        if (rows := rows.filter(*(~covered for covered in taken), True)).is_empty():
            continue
        parts.append(rows.with_columns(arrived=_arrived(rows, source.end, account)))
        taken.append(pl.col("campaign_id").is_in(campaigns) & _touches(source.start, source.end))
    kept = (~((pl.col("start") >= first) & (pl.col("end") <= last)) for first, last in account.left_out)
    return pl.concat(parts).filter(*kept, True)


def _touches(first: date, last: date) -> pl.Expr:
    return (pl.col("start") <= last) & (pl.col("end") >= first)


def _arrived(rows: pl.DataFrame, reported_through: date, account: Account) -> pl.Series:
    lag, day_after = account.daily.lag, reported_through.toordinal() + 1
    oldest, newest = day_after - ordinals(rows["start"]), day_after - ordinals(rows["end"]) - 1
    ages = np.arange(1, oldest.max() + 1)
    summed = np.concatenate([[0], lag[np.minimum(ages, len(lag) - 1)].cumsum()])
    return pl.Series((summed[oldest] - summed[newest]) / (oldest - newest))
