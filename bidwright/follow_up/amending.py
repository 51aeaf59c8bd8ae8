"""Striking days, or a whole import, from an account's history. Nothing leaves the store."""

from dataclasses import replace
from datetime import date, timedelta

from ad_account.errors import Refusal
from ad_account.records import Amendment
from ad_account.wording import count
from bidwright.amazon.table import Period
from bidwright.follow_up.views import ImportList, StoredImport
from bidwright.workspace import Workspace
from intents.goals import NO_GOALS
from storage import accounts, browsing


def list_imports(space: Workspace, *notes: str) -> ImportList:
    amendment = accounts.amendment_in_force(space.connection, space.stored)
    listed = [
        StoredImport(
            number=row.id,
            file=row.file_name,
            kind=row.kind,
            start=row.facts.get("start"),
            end=None if row.last_day == date.min else row.last_day,
            withdrawn=row.id in amendment.withdrawn,
        )
        for row in accounts.list_imports(space.connection, space.stored, space.last_import())
        if row.kind != Amendment.kind
    ]
    return ImportList(
        **space.identity, imports=listed[::-1], left_out=list(amendment.left_out), notes=list(notes)
    )


def _amend(space: Workspace, before: Amendment, after: Amendment) -> None:
    if after != before:
        accounts.add_record(space.connection, space.stored, replace(after, dated=space.today), "", None)


def withdraw(space: Workspace, number: int) -> ImportList:
    found = next((each for each in list_imports(space).imports if each.number == number), None)
    if found is None:
        raise Refusal(f"This account has no import {number}.", "`bidwright imports` lists them.")
    before = accounts.amendment_in_force(space.connection, space.stored)
    _amend(space, before, replace(before, withdrawn=tuple(sorted({*before.withdrawn, number}))))
    return list_imports(space, f"New runs will not read {found.file}. Importing it again brings it back.")


def leave_out(space: Workspace, period: Period, *, restore: bool) -> ImportList:
    before = accounts.amendment_in_force(space.connection, space.stored)
    days, named = {day for each in before.left_out for day in _days(each)}, _days(period)
    if len(named) > accounts.LOOK_BACK.days and not restore:
        raise Refusal(
            f"That is more than the {accounts.LOOK_BACK.days} days that a run reads.",
            "Name the days of the sale or holiday.",
        )
    days = days - named if restore else days | named
    firsts, lasts = (sorted(day for day in days if day + timedelta(step) not in days) for step in (-1, 1))
    _amend(space, before, replace(before, left_out=tuple(zip(firsts, lasts, strict=True))))
    if restore or browsing.data_end(space.connection, space.stored) is None:
        return list_imports(space)
    account = space.account(NO_GOALS)
    known = _days((account.data_start, account.data_end))
    if known <= days:
        raise Refusal(
            "That would leave no day to learn from.",
            "Name fewer days, or first import a file that covers others.",
        )
    daily = {day for report in account.daily.coverage for day in _days((report.start, report.end))}
    notes = [
        "Bids and forecasts will not learn from these days. What they spent still counts against your goals."
    ]
    if blurred := len((named & known) - daily):
        notes.append(
            f"For {count(blurred, 'day')} of them there are only a bulk sheet's totals, in which a day's own "
            "figures cannot be told from the rest. To take them out, import a "
            "daily targeting report that covers them."
        )
    return list_imports(space, *notes)


def _days(period: Period) -> set[date]:
    return {period[0] + timedelta(number) for number in range((period[1] - period[0]).days + 1)}
