"""The one screen that follows a run."""

from ad_account.marketplaces import Marketplace
from ad_account.wording import count, listing
from bidwright import results
from bidwright.ads_api.settings import has_credentials
from bidwright.cli import parts
from bidwright.cli.console import Screen, styled

_STATUS_COLOURS = {"met": "green", "approaching": "yellow", "unreachable": "red"}
_CHANGES_ON_RUN_SCREEN, _CAUSES_ON_RUN_SCREEN = 5, 4


def run_screen(report: results.RunReport, screen: Screen, market: Marketplace) -> None:
    for file in report.files:
        parts.file_line(file, screen, market)
    parts.removals(report.removed_goals, screen)
    title = (
        f"PREVIEW, not for upload: run {report.run} as of {report.today}"
        if report.preview
        else f"Run {report.run} on {report.today}"
    )
    screen.heading(
        title,
        f"account {report.account} ({market.code}), "
        f"{count(report.targets, 'running target')}, data {report.data_start} to "
        f"{report.data_end}",
    )

    if report.follow_up:
        screen.heading("Since last time", "`bidwright follow-up` has more")
    for news in report.follow_up:
        screen.line(news, indent=2)
    if report.goals:
        screen.heading("Goals")
    for goal in report.goals:
        screen.line(
            f"{goal.number}. ",
            styled(goal.status, f"bold {_STATUS_COLOURS[goal.status]}"),
            f"  {goal.sentence} ",
            styled(goal.detail, "dim"),
            indent=2,
        )
        for pace in report.pacing:
            if pace.goal_number == goal.number and pace.chosen != "blueprint":
                screen.line(styled(f"Paced by the {pace.chosen}: {pace.why}.", "dim"), indent=5)
    parts.forecasts(report.current, report.forecast, "with these bids", screen, market)

    if report.largest_changes:
        shown = report.largest_changes[:_CHANGES_ON_RUN_SCREEN]
        screen.heading(
            "Largest changes", f"{len(shown)} of {report.changed:,}; `bidwright changes` lists all"
        )
        parts.change_rows(shown, screen, market)
    if report.suggestions:
        kinds = listing((f"{number:,} for {kind}" for kind, number in report.suggested.items()), most=5)
        screen.heading("Suggestions", f"{kinds}; `bidwright suggestions` lists all")
        parts.suggestion_rows(
            list({each.kind: each for each in reversed(report.suggestions)}.values())[::-1], screen, market
        )
    if report.causes:
        screen.heading(
            "Rejected or held back",
            f"{report.rejected:,} rejected, {report.held_back:,} held back; `bidwright audit` has each",
        )
        for cause in report.causes[:_CAUSES_ON_RUN_SCREEN]:
            parts.cause_line(cause, screen, market)
    about_goals = [
        f"Goal {goal.number}: {note}" for goal in report.new_goals for note in (*goal.cautions, *goal.remarks)
    ]
    about_files = [note for file in report.files if file.kind != "bulk_sheet" for note in file.notes]
    parts.warnings(
        [*(note for note in about_goals if note not in report.warnings), *report.warnings, *about_files],
        screen,
    )

    screen.line()
    counts = [
        (report.raised, "raised"),
        (report.cut, "cut"),
        (report.paused, "paused"),
        (report.resumed, "resumed"),
    ]
    summary = (
        f"{count(report.changed, 'change')}: "
        f"{listing(f'{number:,} {kind}' for number, kind in counts if number)}."
    )
    included = [each for each in report.suggestions if each.included]
    if included:
        spend, sales = (
            market.money(sum(getattr(each, name) for each in included), signed=True)
            for name in ("spend", "sales")
        )
        summary = (
            summary if report.changed else "No bid changes by itself."
        ) + f" With {count(len(included), 'suggestion')} (spend {spend}, sales {sales} a day)."
    elif report.suggestions and not report.preview:
        screen.line(
            "Suggestions enter the sheet only if you ask, like `bidwright "
            f"export {report.run} --include all`."
        )
    if not report.changed and not included:
        screen.line(
            "Nothing to change."
            + (
                f" {report.upload} holds just the header; there is no need to upload it."
                if report.upload
                else ""
            )
        )
    elif report.upload:
        screen.line(f"{summary} Wrote ", styled(report.upload, "bold"), ", to upload under Bulk operations.")
    elif report.preview:
        screen.line(summary)
    else:
        or_apply = f", and `bidwright apply {report.run}` sends them to Amazon" * has_credentials()
        screen.line(f"{summary} `bidwright export {report.run}` writes the upload sheet{or_apply}.")


def demo_screen(demo: results.Demo, screen: Screen, market: Marketplace) -> None:
    screen.line(styled("A simulated account. ", "bold"), f"Its files and its own store are in {demo.folder}.")
    run_screen(demo.run, screen, market)
    screen.heading("A hand-made sheet, put through the same filters")
    screen.line(
        f"{demo.check.file}: {demo.check.rejected} of {count(demo.check.checked, 'row')} rejected.", indent=2
    )
    for cause in demo.check.causes:
        parts.cause_line(cause, screen, market)
    screen.heading("Try these")
    for command in demo.commands:
        screen.command(command)
