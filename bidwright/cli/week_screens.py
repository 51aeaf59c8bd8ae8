"""Suggestions, follow-up, undo and the list of imports as screens."""

from collections.abc import Sequence

from ad_account.marketplaces import Marketplace
from ad_account.wording import count
from bidwright import results
from bidwright.ads_api.settings import has_credentials
from bidwright.cli import parts
from bidwright.cli.console import Screen, styled
from bidwright.follow_up import views

_MOST_ROWS = 50


def suggestions_screen(listed: results.SuggestionList, screen: Screen, market: Marketplace) -> None:
    offered = [each for each in listed.suggestions if each.number]
    screen.line(styled(f"Run {listed.run}: {count(len(offered), 'suggestion')}", "bold"))
    for kind in dict.fromkeys(each.kind for each in offered):
        screen.heading(kind.capitalize())
        parts.suggestion_rows([each for each in offered if each.kind == kind], screen, market)
    screen.line()
    if stopped := len(listed.suggestions) - len(offered):
        screen.line(f"The filters stopped {stopped:,} more; `bidwright audit {listed.run}` has each.")
    if offered:
        screen.line(
            f"`bidwright export {listed.run} --include {offered[0].kind}` adds a kind to the "
            "upload sheet. It also takes numbers, or all."
        )
    else:
        screen.line(
            "Suggestions need an objective, and a bulk sheet or reports with placements and search terms."
        )


def _rows(rows: Sequence[views.SheetRow], screen: Screen) -> None:
    cells = (
        [
            row.outcome.replace("_", " "),
            row.target,
            row.campaign or "",
            *(each or "" for each in (row.before, row.sent, row.found)),
            row.note or row.target_id,
        ]
        for row in rows[:_MOST_ROWS]
    )
    if rows:
        screen.table(["=", "row", "campaign", ">was", ">sent", ">found", ""], cells)
    if len(rows) > _MOST_ROWS:
        screen.line(f"... and {len(rows) - _MOST_ROWS:,} more. --json has them all.", indent=2)


def follow_up_screen(report: views.FollowUp, screen: Screen, market: Marketplace) -> None:
    screen.line(
        styled(report.summary or "No sheet has been exported, so there is none to follow up.", "bold")
    )
    _rows([row for row in report.rows if row.outcome not in ("applied", "pending")], screen)
    if report.other_edits:
        screen.heading("Other bids edited by hand")
        _rows(report.other_edits, screen)
    if not report.forecasts:
        screen.line("No forecast can be scored until three days of data follow a run.")
        return
    screen.heading("Forecasts against what happened", "a day, with each 80% range")
    rows = []
    for score in report.forecasts:
        cells = [str(score.run), f"{score.start} to {score.end}" + ("" if score.from_daily_rows else " *")]
        for name, inside in [("spend", score.spend_in_range), ("sales", score.sales_in_range)]:
            stated = getattr(score.forecast, name)
            cells += [
                f"{market.money(stated.low)} to {market.money(stated.high)}",
                market.money(getattr(score.actual, name)) + ("" if inside else " !"),
            ]
        applied = (
            "not exported"
            if not score.exported
            else ""
            if score.applied is None
            else f"{score.applied:,} of {score.changed:,}"
        )
        rows.append([*cells, applied])
    screen.table(
        [">run", "=days", ">spend forecast", ">spent", ">sales forecast", ">sold", ">bids applied"], rows
    )
    inside_all = sum(score.spend_in_range + score.sales_in_range for score in report.forecasts)
    legend = (
        f"{inside_all} of {2 * len(rows)} figures fell in range; ! marks the "
        "others. Sales allow for orders yet to arrive."
    )
    estimated = (
        ""
        if all(score.from_daily_rows for score in report.forecasts)
        else " * is estimated from bulk sheets' totals."
    )
    screen.line(styled(legend + estimated, "dim"), indent=2)


def undo_screen(undo: views.Undo, screen: Screen, _: Marketplace) -> None:
    rows = (
        f"{count(undo.changed, 'row')} to upload under Bulk operations"
        if undo.changed
        else "nothing to reverse, so it holds just the header"
    )
    screen.line(
        "Wrote ",
        styled(undo.upload, "bold"),
        f", which undoes run {undo.undoes} and is stored as run {undo.run}: {rows}.",
    )
    if undo.changed and has_credentials():
        screen.line(f"Or send it through the Ads API with `bidwright apply {undo.run}`.")
    if undo.never_applied:
        screen.line(f"{count(undo.never_applied, 'row')} never took effect, and so need no undoing.")
    if undo.left:
        screen.heading(
            "Not reversed", "change the goal in the way, or import a new bulk sheet, and undo again"
        )
        _rows(undo.left, screen)
    parts.warnings(undo.warnings, screen)


def imports_screen(listed: views.ImportList, screen: Screen, _: Marketplace) -> None:
    rows = (
        [
            str(each.number),
            each.file,
            each.kind.replace("_", " "),
            " to ".join(str(day) for day in (each.start, each.end) if day),
            "withdrawn" * each.withdrawn,
        ]
        for each in listed.imports
    )
    if not listed.notes:
        screen.table([">import", "file", "kind", "=dates", ""], rows)
    periods = (str(first) if first == last else f"{first} to {last}" for first, last in listed.left_out)
    if listed.left_out:
        screen.line(f"Left out of the history: {', '.join(periods)}.")
    for note in listed.notes:
        screen.line(note)


SCREENS = (suggestions_screen, follow_up_screen, undo_screen, imports_screen)
