"""Where an account stands and what it needs, from stored facts alone, so that twenty load at once."""

from collections.abc import Iterator
from datetime import date

from ad_account.wording import count
from bidwright.ads_api.ledger import unfinished
from bidwright.exporting import has_new_data
from bidwright.review.rows import review_of, same_goals
from bidwright.review.views import Attention, Overview, Review
from bidwright.workspace import Workspace
from intents.plan import STALE_AFTER_DAYS, WARN_AFTER_DAYS
from storage import ads_api, browsing, runs
from storage.goals import goals_in_force


def overview_of(space: Workspace) -> Overview:
    data_end = browsing.data_end(space.connection, space.stored)
    goals = len(goals_in_force(space.connection, space.stored).stated.goals)
    run = next(iter(runs.find_runs(space.connection, space.stored, kind="run", most=1)), None)
    latest, current = run and review_of(space, run), run is not None and same_goals(space, run)
    attention = list(_about_data(space, data_end))
    if data_end and not goals:
        attention.append(Attention(about="goals", text="No goals are in force, so no bid will move."))
    elif data_end and not run:
        attention.append(Attention(about="run", text="It has had no run yet."))
    elif run and not current:
        attention.append(Attention(about="run", text=f"The goals have changed since run {run.id}."))
    elif run and has_new_data(space, run):
        attention.append(Attention(about="run", text=f"There are new data since run {run.id}."))
    elif run and (waiting := unfinished(space, run.id)):
        attention.append(
            Attention(
                about="apply",
                text=f"Run {run.id} has {count(waiting, 'approved change')} not known to be live.",
            )
        )
    elif latest:
        attention += _about_run(latest)
    return Overview(
        **space.identity,
        today=space.today,
        data_end=data_end,
        goals=goals,
        statuses=latest.report.goals if latest and current else [],
        latest=latest,
        attention=attention,
    )


def _about_data(space: Workspace, data_end: date | None) -> Iterator[Attention]:
    connected = space.stored.id in ads_api.profiles_of_accounts(space.connection)
    if data_end is None and connected:
        yield Attention(about="sync", text="It has not been synced yet.")
    elif data_end is None:
        yield Attention(about="import", text="It has no bulk sheet, and only a bulk sheet holds its bids.")
    elif (age := (space.today - data_end).days) > WARN_AFTER_DAYS:
        stale = ", too old to upload bids from" if age > STALE_AFTER_DAYS else ""
        yield Attention(about="sync" if connected else "import", text=f"The data are {age} days old{stale}.")


def _about_run(review: Review) -> Iterator[Attention]:
    report = review.report
    if review.edited_since_export:
        yield Attention(about="review", text=f"Run {report.run} was edited after its sheet was downloaded.")
    elif report.changed and not (review.exported_on or review.closed):
        yield Attention(
            about="review", text=f"Run {report.run} has {count(report.changed, 'change')} to review."
        )
    for goal in report.goals:
        if goal.status == "unreachable":
            yield Attention(
                about="goals", text=f"Goal {goal.number}, “{goal.said or goal.sentence}”, is out of reach."
            )
    if report.rejected:
        yield Attention(about="audit", text=f"The filters rejected {count(report.rejected, 'bid')}.")
