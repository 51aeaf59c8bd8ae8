"""A store in one SQLite file. It takes one writer at a time, whatever the account."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection as SQLiteConnection
from zlib import crc32

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.exc import OperationalError
from sqlalchemy.pool import NullPool

from ad_account.errors import Refusal


class SQLite:
    def __init__(self, url: URL, wait_seconds: int) -> None:
        self.path = Path(str(url.database)).expanduser()
        self.place, self.files = str(self.path), [Path(f"{self.path}{end}") for end in ("", "-wal", "-shm")]
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(
                f"Its folder cannot be made: {error.strerror}.", "Check BIDWRIGHT_DB.", place=self.place
            ) from error
        self.engine = create_engine(
            url.set(database=self.place), poolclass=NullPool, connect_args={"timeout": wait_seconds}
        )
        event.listen(self.engine, "connect", _configure)

    def begin(self, connection: Connection, *, write: bool) -> None:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")

    def opened(self) -> None:
        """With a write-ahead log, readers never wait for a run. Only a store of ours is given one."""
        # SQLite will not wait for the lock that the switch needs, so a busy store switches when next opened.
        with suppress(OperationalError), self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    @contextmanager
    def claim(self, name: str) -> Iterator[bool]:
        """The claim is the write lock of an empty database, which the system frees if the process dies."""
        locks = self.path.resolve().with_name(f".{self.path.name}-locks")
        with suppress(OSError):
            locks.mkdir(exist_ok=True)
        url = self.engine.url.set(database=str(locks / f"{crc32(name.encode()):08x}"))
        with create_engine(url, poolclass=NullPool, connect_args={"timeout": 0}).connect() as lock:
            try:
                lock.exec_driver_sql("PRAGMA journal_mode = OFF")
                lock.exec_driver_sql("BEGIN IMMEDIATE")
                won = True
            except OperationalError as error:
                if "locked" not in str(error.orig):
                    raise
                won = False
            yield won


def _configure(connection: SQLiteConnection, _: object) -> None:
    # Left to itself the driver begins transactions late, and commits schema changes at once.
    connection.isolation_level = None
    for pragma in ("foreign_keys = ON", "recursive_triggers = ON"):
        connection.execute(f"PRAGMA {pragma}")
