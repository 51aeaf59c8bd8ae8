"""One account inside one transaction, on one day."""

from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from typing import Any

from sqlalchemy import Connection

from ad_account.account import Account, assemble
from ad_account.errors import Refusal
from ad_account.marketplaces import MARKETPLACES, Marketplace
from ad_account.wording import listing
from intents.goals import Budget, GoalsInForce
from intents.plan import period_start
from storage import accounts, postgresql, runs
from storage.accounts import DAYS_AHEAD, LOOK_BACK, StoredAccount
from storage.runs import StoredRun

DEFAULT_ACCOUNT = "default"


@dataclass(frozen=True)
class Workspace:
    connection: Connection
    stored: StoredAccount
    today: date
    _assembled: dict[object, Account] = field(default_factory=dict, compare=False, repr=False)

    @property
    def market(self) -> Marketplace:
        return self.stored.marketplace

    @property
    def identity(self) -> dict[str, Any]:
        return {"account": self.stored.name, "marketplace": self.market.code}

    def last_import(self) -> int:
        return accounts.last_import(self.connection, self.stored)

    def account(self, goals: GoalsInForce, as_run: runs.Pins | None = None) -> Account:
        """The account as it is now, or as an earlier run saw it, reaching as far back as `goals` need."""
        stated = zip(goals.stated.goals, goals.set_on, strict=True)
        starts = [
            period_start(goal, day, day)
            for goal, day in stated
            if isinstance(goal, Budget) and goal.period == "total"
        ]
        day = as_run.day if as_run else self.today
        last_import = as_run.last_import if as_run else self.last_import()
        last_export = as_run.last_export if as_run else runs.last_export(self.connection)
        first_day = min(starts, default=date.max)
        if (key := (day, last_import, last_export, first_day)) not in self._assembled:
            records = accounts.load_records(self.connection, self.stored, last_import, day, first_day)
            exports = runs.load_exports(self.connection, self.stored, last_export, day - 2 * LOOK_BACK)
            self._assembled[key] = assemble(self.market, records, exports)
        return self._assembled[key]

    def require_data_before_today(self, account: Account) -> None:
        if account.data_end > self.today + DAYS_AHEAD:
            raise Refusal(
                f"The data run through {account.data_end}, which is after today, {self.today}.",
                "Check --today, BIDWRIGHT_TODAY and the file's period.",
            )

    def find_run(self, run_id: int | None, kind: str | None = None) -> StoredRun:
        """The run with this id, or else the latest."""
        in_range = run_id is None or abs(run_id) < 2**31
        found = in_range and runs.find_runs(self.connection, self.stored, run_id=run_id, kind=kind, most=1)
        if found:
            return found[0]
        if run_id is None:
            raise Refusal("This account has no runs yet.", "Start one with `bidwright run`.")
        only_runs = " A check or an undo has no decisions; see `bidwright audit`." if kind else ""
        raise Refusal(f"This account has no run {run_id}.", f"`bidwright runs` lists them.{only_runs}")


def name_meant(connection: Connection, name: str | None) -> str:
    """An account that may not exist yet is locked by its name."""
    known = [account.name for account in accounts.list_accounts(connection)] if name is None else []
    return (name or "").strip() or (known or [DEFAULT_ACCOUNT])[0]


def open_workspace(
    connection: Connection,
    name: str | None,
    today: date | None,
    market: Marketplace | None = None,
    *,
    create: bool = False,
    write: bool = False,
) -> Workspace:
    if write:
        postgresql.lock(connection, f"account {name_meant(connection, name).casefold()}")
    known = accounts.list_accounts(connection)
    names = listing((account.name for account in known), most=10)
    if name is None and len(known) > 1:
        raise Refusal(f"The store holds several accounts: {names}.", "Name one with --account.")
    stored = next(
        (account for account in known if name is None or account.name.casefold() == name.strip().casefold()),
        None,
    )
    if stored is None and not create:
        if known:
            raise Refusal(f"There is no account called “{name}”.", f"The store holds {names}.")
        raise Refusal(
            "The store is empty.",
            "Start with `bidwright import BULK_SHEET --marketplace US`, or try `bidwright demo`.",
        )
    if stored is None:
        if market is None:
            raise Refusal(
                "The marketplace of this new account is not known, and it is never guessed.",
                f"Pass it once, like --marketplace US. The choices are {', '.join(MARKETPLACES)}.",
            )
        stored = accounts.add_account(connection, (name or "").strip() or DEFAULT_ACCOUNT, market)
    return Workspace(connection, stored, today or stored.marketplace.day_of(datetime.now(UTC)))
