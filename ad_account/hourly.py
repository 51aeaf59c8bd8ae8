"""Hourly report rows joined to the targets and campaigns of the bulk sheets."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import polars as pl

from ad_account.daily import latest
from ad_account.joining import Directory
from ad_account.records import HOURLY_ROWS, METRICS, HourlyReport

_HOUR = ["day", "hour"]
_ROWS = pl.Schema(
    {"row": pl.UInt32(), **{name: HOURLY_ROWS[name] for name in ("campaign_id", *_HOUR, *METRICS)}}
)


@dataclass(frozen=True)
class Hourly:
    """`rows` has `row`, `campaign_id`, `day`, `hour` and the metrics, and holds each click once.

    `row` is the target's place. Where it is null, the row holds what a campaign did in that hour
    beyond its known targets' rows. `through` is the end of the last reported hour. Times are local.
    """

    rows: pl.DataFrame
    through: datetime | None


def join_hours(reports: Sequence[HourlyReport], directory: Directory) -> Hourly:
    if not reports:
        return Hourly(pl.DataFrame(schema=_ROWS), None)
    reports = sorted(reports, key=lambda report: (report.through, report.sequence))
    targets, _ = latest([report for report in reports if report.by_target], directory, _HOUR)
    campaigns, _ = latest([report for report in reports if not report.by_target], directory, _HOUR)
    key, sums = ["campaign_id", *_HOUR], pl.col(METRICS).sum()
    beyond = (
        campaigns.group_by(key)
        .agg(sums)
        .join(targets.group_by(key).agg(sums), on=key, how="left", nulls_equal=True)
        .select(*key, *((pl.col(name) - pl.col(f"{name}_right").fill_null(0)).clip(0) for name in METRICS))
        .filter(pl.any_horizontal(pl.col(METRICS) > 0))
    )
    rows = pl.concat([targets, beyond], how="diagonal").group_by("row", *key).agg(sums)
    return Hourly(rows.sort(*_HOUR, "campaign_id", "row"), reports[-1].through)
