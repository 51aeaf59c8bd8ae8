"""Profiles, syncs, plans and their results as screens."""

from collections.abc import Sequence
from functools import singledispatch
from itertools import groupby

from ad_account.marketplaces import MARKETPLACES
from ad_account.wording import count, listing
from bidwright.ads_api import views
from bidwright.cli import parts
from bidwright.cli.console import Screen, styled
from bidwright.follow_up.views import SheetRow
from bidwright.reasons import file_facts
from bidwright.results import Result

_IN_BRIEF = 15
_COLOURS = {"skipped": "yellow", "failed": "red", "unknown": "magenta", "sending": "magenta"}


@singledispatch
def show(result: Result) -> None:
    raise TypeError(f"no screen for {type(result).__name__}")


@show.register
def _profiles(listed: views.ProfileList) -> None:
    screen = Screen()
    if not listed.profiles:
        screen.line(f"These credentials reach no profile in region {listed.region}. Try another --region.")
        return
    screen.table(
        ["=profile", "name", "=marketplace", "=kind", "account"],
        (
            [
                each.profile_id,
                each.name,
                each.marketplace,
                each.kind,
                styled(each.account or "-", "bold" * each.new),
            ]
            for each in listed.profiles
        ),
    )
    if new := sum(each.new for each in listed.profiles):
        screen.line(f"Connected {count(new, 'profile')}. Next: `bidwright sync --all`.")
    elif not all(each.account for each in listed.profiles):
        screen.line("`bidwright connect PROFILE...` or `bidwright connect --all` gives each an account.")


@show.register
def _synced(report: views.SyncReport) -> None:
    screen, market = Screen(), MARKETPLACES[report.marketplace or ""]
    screen.line(
        "Synced ",
        styled(str(report.account), "bold"),
        f" from profile {report.profile_id} on Amazon {market.code}.",
    )
    for file in report.files:
        news = "" if file.new else " Nothing new."
        screen.line(
            f"{views.RECORD_NAMES[file.kind]}: {file_facts(file, market)}.", styled(news, "dim"), indent=2
        )
    screen.line(f"Change history: {count(report.past_bids, 'bid change')}.", indent=2)
    for sentence in report.follow_up:
        screen.line(sentence)
    parts.warnings(report.warnings, screen)


@show.register
def _synced_all(result: views.SyncOfAll) -> None:
    screen = Screen()

    def row(report: views.SyncReport) -> list[str]:
        sheet, money = report.files[0], MARKETPLACES[report.marketplace or ""].money
        news = "new data" if any(file.new for file in report.files) else "nothing new"
        return [
            str(report.account),
            f"{sheet.rows:,}",
            str(sheet.end),
            money(sheet.spend or 0),
            money(sheet.sales or 0),
            news,
        ]

    if result.synced:
        screen.table(
            ["account", ">targets", "=through", ">spend, 60 days", ">sales", "="], map(row, result.synced)
        )
    parts.warnings(
        [f"{each.account}: {warning}" for each in result.synced for warning in each.warnings], screen
    )
    for failure in result.failed:
        screen.line(styled(f"{failure.account} was not synced. ", "red"), f"{failure.cause} {failure.remedy}")
    screen.line(
        f"Synced {len(result.synced):,} of {count(len(result.synced) + len(result.failed), 'account')}."
    )


def _move(row: SheetRow) -> str:
    return f"{row.before} → {row.sent}" if row.before else f"create, {row.sent or 'enabled'}"


def _by_id(row: SheetRow) -> str:
    now = f", now {row.found}" if row.found and row.outcome == "skipped" else ""
    return f"{row.target_id}  {_move(row)}{now}  {row.target}  ({row.campaign})"


def _named(rows: Sequence[SheetRow], screen: Screen) -> None:
    """Every row by id, under its reason."""
    for (outcome, note), group in groupby(
        sorted(rows, key=lambda row: (row.outcome, row.note or "")), lambda row: (row.outcome, row.note)
    ):
        alike = list(group)
        screen.line(
            styled(f"{len(alike):,} {outcome}", f"bold {_COLOURS.get(outcome, '')}"),
            f": {note}." if note else ".",
            indent=2,
        )
        screen.plain(map(_by_id, alike), indent=4)


@show.register
def _whole_plan(plan: views.ApplyPlan) -> None:
    plan_screen(plan, Screen(), brief=False)
    Screen().line("Nothing was sent.")


def plan_screen(plan: views.ApplyPlan, screen: Screen, *, brief: bool) -> None:
    money = MARKETPLACES[plan.marketplace or ""].money
    screen.line(
        styled(f"{plan.kind.capitalize()} {plan.run} of {plan.account}", "bold"),
        f", to profile {plan.profile_id} on Amazon {plan.marketplace}",
    )
    others = [f"{plan.in_force:,} in force already"] * bool(plan.in_force) + [
        f"{len(plan.left):,} skipped"
    ] * bool(plan.left)
    screen.line(f"{listing([count(len(plan.rows), 'change') + ' to send', *others])}.")
    if plan.included:
        screen.line(
            f"It includes {count(len(plan.included), 'suggestion')}: "
            f"{listing(map(str, plan.included), most=12)}."
        )
    screen.line(f"Forecast spend: {money(plan.spend_before)} → {money(plan.spend_after)} a day.")
    shown = plan.rows[:_IN_BRIEF] if brief else plan.rows
    if shown:
        screen.line()
        screen.plain(
            (f"{_move(row)}  {row.target}  ({row.campaign}, {row.target_id})" for row in shown), indent=2
        )
    if len(shown) < len(plan.rows):
        screen.line(
            styled(f"... and {len(plan.rows) - len(shown):,} more, which --dry-run lists", "dim"), indent=2
        )
    if plan.left and not brief:
        screen.line()
        _named(plan.left, screen)
    if plan.cautions:
        screen.heading("This needs a person's yes")
    for caution in plan.cautions:
        screen.line(styled("! ", "yellow"), caution, indent=2)


@show.register
def _applied(report: views.ApplyReport) -> None:
    screen = Screen()
    screen.line(styled(report.summary, "bold"))
    _named(report.left, screen)
    if report.failed or report.unknown:
        screen.line(f"`bidwright apply {report.run}` takes these up again, and sends nothing twice.")


def writes_in_audit(writes: Sequence[views.Write], screen: Screen) -> None:
    if writes:
        screen.heading("Sent to Amazon", "--json and --csv have every row")
    for each in views.by_approval(writes):
        approval = f"approved by {each.approved_by}{'' if each.attended else ' (unattended)'}"
        screen.line(styled(f"Run {each.run}", "bold"), f", {each.day}, {approval}: {each.summary}.", indent=2)
        _named([row for row in each.writes if not row.live or len(writes) <= _IN_BRIEF], screen)
