"""A run as one HTML page that needs no other file, no script and no network."""

from bidwright.follow_up.hindsight import hindsight
from bidwright.markup import THEME, environment
from bidwright.reasons import changes_by_money
from bidwright.review.costs import audit_summary
from bidwright.review.rows import changed_decisions, review_of
from bidwright.suggestions.choosing import listed_suggestions
from bidwright.workspace import Workspace
from storage.runs import StoredRun

_LISTED = 25


def client_report(space: Workspace, run: StoredRun) -> str:
    return (
        environment()
        .get_template("report.html")
        .render(
            market=space.market,
            theme=THEME.read_text(encoding="utf-8"),
            review=review_of(space, run),
            changes=changes_by_money(changed_decisions(space, run.id), space.market, _LISTED),
            audit=audit_summary(space, [run]),
            included=[each for each in listed_suggestions(space, [run.id]) if each.included],
            hindsight=hindsight(space, run),
        )
    )
