"""How late orders are reported: a prior, updated wherever two reports cover the same day."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from ad_account.columns import Floats, ordinals
from ad_account.records import DailyReport

# Curves of the form 1 - late * exp(-speed * age / window). The prior centres on 75% after a day of seven.
_LATE, _SPEED = (
    axis.reshape(-1, 1) for axis in np.meshgrid(np.linspace(0, 0.95, 20), np.geomspace(0.7, 11.2, 9))
)
_LOG_PRIOR = -0.5 * (((_LATE - 0.4) / 0.2) ** 2 + (np.log(_SPEED / 2.8) / 0.6) ** 2).ravel()
# Amazon also strikes out a few clicks and orders later, so no two reports agree exactly.
_NOISE, _SAME_CLICKS = 0.01, 0.05


def learn_lag(reports: Sequence[DailyReport], attribution_days: int) -> Floats:
    """The share of a day's orders that a report shows 0, 1, ... `attribution_days` days later."""
    missing = _LATE * np.exp(-_SPEED * np.arange(attribution_days + 1) / attribution_days)
    curves = (1 - missing) / (1 - missing[:, -1:])
    log_weight = _LOG_PRIOR.copy()
    in_order = sorted(reports, key=lambda report: report.end) if len(reports) > 1 else []
    for earlier, later in pairwise((report.end.toordinal() + 1, _by_day(report)) for report in in_order):
        both = earlier[1].join(later[1], on="day", suffix="_later")
        # With other clicks, the reports are of other campaigns, and say nothing of lateness.
        both = both.filter(
            (pl.col("clicks") - pl.col("clicks_later")).abs() <= _SAME_CLICKS * pl.col("clicks")
        )
        first, second = (
            np.minimum(end - ordinals(both["day"]), attribution_days) for end, _ in (earlier, later)
        )
        seen = np.clip(curves[:, first] / curves[:, second], _NOISE, 1 - _NOISE)
        final = both["orders_later"].to_numpy()
        early = np.minimum(both["orders"].to_numpy(), final)
        log_weight += (np.log(seen) * early + np.log(1 - seen) * (final - early))[:, first < second].sum(
            axis=1
        )
    weight = np.exp(log_weight - log_weight.max())
    return np.asarray(weight @ curves / weight.sum())


def _by_day(report: DailyReport) -> pl.DataFrame:
    return report.rows.group_by("day").agg(pl.col("clicks", "orders").sum()).sort("day")
