"""The store as the work with Amazon uses it: in short transactions, and by one command at a time.

On one machine the operating system's lock decides whose turn it is, and a killed process gives it up at once.
Between machines the store decides, and an apply is given up for dead after a long silence. Should it wake, it
finds that it has been ended before it sends anything more.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import timedelta
from getpass import getuser
from pathlib import Path
from socket import gethostname
from tempfile import gettempdir

lazy from filelock import FileLock, Timeout

from ad_account.columns import digest
from ad_account.errors import Refusal
from bidwright.ads_api import ledger
from bidwright.ads_api.clock import Clock
from bidwright.settings import Settings
from bidwright.workspace import Workspace, open_workspace
from storage import ads_api
from storage.database import Database

# Longer than a living apply waits between two steps.
_SILENCE = timedelta(minutes=30)
_PATIENCE = 20


class Busy(Refusal):
    def __init__(self, who: str) -> None:
        super().__init__(f"{who} is at work on this account.", "Nothing was sent. Try again when it ends.")


def this_user() -> str:
    user = "unknown"
    with suppress(KeyError, OSError):  # A container's user may have no name.
        user = getuser()
    return f"{user}@{gethostname()}"


@dataclass(frozen=True)
class Desk:
    database: Database
    settings: Settings
    account: str | None
    clock: Clock

    @contextmanager
    def workspace(self, *, write: bool) -> Iterator[Workspace]:
        with self.database.transaction(write=write) as connection:
            yield open_workspace(connection, self.account, self.settings.today, write=write)

    @contextmanager
    def turn(self) -> Iterator[None]:
        """The sole right to write to the account at Amazon, or to read the bids for its next run."""
        with self.workspace(write=False) as space:
            key = digest(this_user(), self.database.url, str(space.stored.id))
        lock = FileLock(Path(gettempdir()) / f"bidwright-{key[:24]}.lock")
        try:
            lock.acquire(_PATIENCE)
        except Timeout:
            raise Busy("Another apply or sync") from None
        try:
            self._end_abandoned()
            yield
        finally:
            lock.release()

    def tidy(self) -> None:
        """End any apply that was killed, so that what it sent counts as exported. Refuses if one is alive."""
        unended = []
        # An account that cannot be opened is for the command itself to make, or to refuse.
        with suppress(Refusal), self.workspace(write=False) as space:
            unended = ads_api.list_applies(space.connection, space.stored, unended=True)
        if unended:
            with self.turn():
                pass

    def _end_abandoned(self) -> None:
        with self.workspace(write=True) as space:
            now = self.clock.now()
            for apply in ads_api.list_applies(space.connection, space.stored, unended=True):
                if (
                    apply.holder != this_user()
                    and now - ads_api.last_sign_of_life(space.connection, apply) < _SILENCE
                ):
                    raise Busy(f"An apply by {apply.holder}")
                ledger.end(space, apply, now)
