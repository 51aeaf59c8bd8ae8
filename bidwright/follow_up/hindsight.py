"""How each forecast that the data can judge has fared."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta

import polars as pl

from ad_account.account import Account
from ad_account.forecast import HORIZON_DAYS
from ad_account.history import History, build_history
from bidwright.results import Forecast, Range
from bidwright.review.views import Hindsight, Point
from bidwright.workspace import Workspace
from intents.goals import NO_GOALS
from storage import browsing, edits, runs, suggestions

_DAY, _FEWEST_DAYS = timedelta(1), 3


@dataclass(frozen=True)
class _Week:
    """The days for which a run's forecast answers, and its newest export if it had one."""

    run: runs.StoredRun
    export: int | None
    start: date
    end: date


def _weeks(space: Workspace) -> Iterator[_Week]:
    """Newest first. A week ends early where the data do, or where another sheet of ours left."""
    if (last_day := browsing.data_end(space.connection, space.stored)) is None:
        return
    newest = {export.run_id: export for export in runs.list_exports(space.connection, space.stored)}
    found = [run for run in runs.find_runs(space.connection, space.stored) if run.pins.kind != "check"]
    days = {run.id: newest[run.id].day if run.exported else run.pins.day for run in found}
    taken = set()
    for run in sorted(
        found, key=lambda run: (days[run.id], newest[run.id].id if run.exported else 0), reverse=True
    ):
        start = days[run.id]
        end = min(start + (HORIZON_DAYS - 1) * _DAY, last_day)
        if run.pins.kind == "run" and start not in taken and (end - start).days + 1 >= _FEWEST_DAYS:
            yield _Week(run, newest[run.id].id if run.exported else None, start, end)
        taken.add(start)
        last_day = min(last_day, start - _DAY) if run.exported else last_day


def scored_forecasts(
    space: Workspace, up_to: int | None = None, most: int | None = None, account: Account | None = None
) -> list[Hindsight]:
    """The forecasts of runs up to an id, newest first, as far back as the data that a run reads."""
    weeks = [week for week in _weeks(space) if week.run.id <= (up_to or week.run.id)][:most]
    if not weeks:
        return []
    account = space.account(NO_GOALS) if account is None else account
    history = build_history(account, [day for week in weeks for day in (week.start, week.end + _DAY)])
    return [score for week in weeks if (score := _score(space, account, history, week))]


def hindsight(space: Workspace, run: runs.StoredRun) -> Hindsight | None:
    """The newest exported run, up to `run`, with some days of data after its export."""
    return next((each for each in scored_forecasts(space, run.id) if each.exported), None)


def _score(space: Workspace, account: Account, history: History, week: _Week) -> Hindsight | None:
    spans = history.since(week.start) & ~history.since(week.end + _DAY)
    days = float(history.days[:, spans].max(axis=0, initial=0).sum())
    if days < _FEWEST_DAYS:
        return None
    spend, sales = history.metrics["spend"][:, spans], (history.metrics["sales"] / history.arrived)[:, spans]
    forecast, changed, applied = Forecast(**week.run.report["current"]), 0, None
    if week.export is not None:
        sheet = runs.exported_rows(space.connection, week.run.id, week.export)
        sent = account.per_target(sheet.filter(pl.col("value") != pl.col("old_value")))["value"]
        later = account.trail.bids[:, account.trail.seen_on > week.start.toordinal()]
        shown = (later == sent.fill_null(0).to_numpy()[:, None]).any(axis=1)
        changed, applied = sent.count(), int(shown.sum()) if later.size else None
        # A sheet that was never uploaded leaves the forecast at the old bids to be judged.
        forecast = forecast if changed and applied == 0 else _as_exported(space, week.run, week.export)
    return Hindsight(
        run=week.run.id,
        exported=week.export is not None,
        changed=changed,
        applied=applied,
        start=week.start,
        end=week.end,
        from_daily_rows=bool(history.from_daily[:, spans][spend > 0].all()),
        forecast=forecast,
        actual=Point(spend=float(spend.sum()) / days, sales=float(sales.sum()) / days),
    )


def _as_exported(space: Workspace, run: runs.StoredRun, export: int) -> Forecast:
    report = run.report | edits.totals_after_edits(space.connection, run.id, export)
    numbers = suggestions.numbers_exported(space.connection, export)
    added = suggestions.load_suggestions(space.connection, [run.id]).filter(pl.col("number").is_in(numbers))
    moved = {
        name: Range(
            **{end: max(value + added[name].sum(), 0) for end, value in report["forecast"][name].items()}
        )
        for name in ("spend", "sales")
    }
    return Forecast(**report["forecast"] | moved)
