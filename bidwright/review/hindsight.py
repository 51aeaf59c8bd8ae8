"""How the last forecast that the data can judge has fared."""

from datetime import timedelta

import polars as pl

from ad_account.forecast import HORIZON_DAYS
from ad_account.history import build_history
from bidwright.review.views import Hindsight, Point
from bidwright.workspace import Workspace
from intents.goals import NO_GOALS
from storage import browsing, edits, runs

_DAY, _FEWEST_DAYS = timedelta(1), 3


def hindsight(space: Workspace, run: runs.StoredRun) -> Hindsight | None:
    """The newest exported run, up to `run`, with some days of data after its export and before the next."""
    data_end = browsing.data_end(space.connection, space.stored)
    if data_end is None:
        return None
    last_day = data_end
    for earlier in runs.find_runs(space.connection, space.stored, kind="run"):
        if (export := runs.last_export_of(space.connection, earlier.id)) is None:
            continue
        start = export[1]
        end, last_day = min(start + (HORIZON_DAYS - 1) * _DAY, last_day), min(last_day, start - _DAY)
        if earlier.id > run.id or (end - start).days + 1 < _FEWEST_DAYS:
            continue
        account = space.account(NO_GOALS)
        history = build_history(account, [start, end + _DAY])
        spans = history.since(start) & ~history.since(end + _DAY)
        days = float(history.days[:, spans].max(axis=0, initial=0).sum())
        if days < _FEWEST_DAYS:
            return None
        spend, sales = (
            history.metrics["spend"][:, spans],
            (history.metrics["sales"] / history.arrived)[:, spans],
        )
        report = earlier.report | edits.totals_after_edits(space.connection, earlier.id, export[0])
        sheet = runs.reviewed_changes(space.connection, earlier.id, as_of_export=export[0])
        sent = account.per_target(sheet.filter(pl.col("bid") != pl.col("old_bid")))["bid"]
        later = account.trail.bids[:, account.trail.seen_on > start.toordinal()]
        shown = (later == sent.fill_null(0).to_numpy()[:, None]).any(axis=1)
        return Hindsight(
            changed=sent.count(),
            applied=int(shown.sum()) if later.size else None,
            run=earlier.id,
            start=start,
            end=end,
            from_daily_rows=bool(history.from_daily[:, spans][spend > 0].all()),
            forecast=report["forecast"],
            actual=Point(spend=float(spend.sum()) / days, sales=float(sales.sum()) / days),
        )
    return None
