"""Opening the store, bringing its schema up to date, and transactions on it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from sqlite3 import Connection as SQLiteConnection

from sqlalchemy import Connection, create_engine, event, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError, OperationalError, ProgrammingError
from sqlalchemy.pool import NullPool

from ad_account.errors import Refusal

# Compared first, so that Alembic is loaded only when there is something to migrate.
SCHEMA_VERSION = "0005"
MIGRATIONS = Path(__file__).parent / "migrations"
_WAIT_SECONDS = 30


class Database:
    def __init__(self, url: str) -> None:
        remedy = "Set BIDWRIGHT_DB like sqlite:///path/to/bidwright.db."
        try:
            parsed = make_url(url)
        except (ArgumentError, ValueError) as error:
            raise Refusal("The store's address is not a database URL.", remedy) from error
        if parsed.drivername not in ("sqlite", "sqlite+pysqlite") or parsed.database in (
            None,
            "",
            ":memory:",
        ):
            raise Refusal("The store must be a SQLite file.", remedy)
        self.path = Path(str(parsed.database)).expanduser()
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(
                f"Its folder cannot be made: {error.strerror}.", remedy, place=str(self.path)
            ) from error
        self._engine = create_engine(
            parsed.set(database=str(self.path)), poolclass=NullPool, connect_args={"timeout": _WAIT_SECONDS}
        )
        event.listen(self._engine, "connect", _configure)
        with self.transaction(write=False) as connection:
            current = self._version(connection) == SCHEMA_VERSION
        if not current:
            self._migrate()
        # With a write-ahead log, readers never wait for a run. Only a store of ours is given one.
        # SQLite will not wait for the lock that the switch needs, so a busy store switches when next opened.
        with suppress(OperationalError), self._engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Connection]:
        """All or nothing. A writer takes the lock at once, so that what it reads cannot go stale."""
        try:
            with self._engine.begin() as connection:
                connection.exec_driver_sql("BEGIN IMMEDIATE" if write else "BEGIN")
                yield connection
        except (IntegrityError, ProgrammingError):
            raise
        except DatabaseError as error:
            busy = "locked" in str(error.orig)
            remedy = (
                "Another command is writing to it; try again when that ends."
                if busy
                else "Check BIDWRIGHT_DB and the disk."
            )
            raise Refusal(f"The store cannot be used: {error.orig}.", remedy, place=str(self.path)) from error

    def _version(self, connection: Connection) -> str | None:
        tables = inspect(connection).get_table_names()
        if tables and "alembic_version" not in tables:
            raise Refusal(
                "This database belongs to another program.",
                "Point BIDWRIGHT_DB at a new file.",
                place=str(self.path),
            )
        return connection.scalar(text("SELECT version_num FROM alembic_version")) if tables else None

    def _migrate(self) -> None:
        from alembic import command
        from alembic.config import Config
        from alembic.script import ScriptDirectory

        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        with self.transaction(write=True) as connection:
            if self._version(connection) not in {None, *known}:
                raise Refusal(
                    "A newer Bidwright wrote this store.",
                    "Upgrade Bidwright to open it.",
                    place=str(self.path),
                )
            config.attributes["connection"] = connection
            command.upgrade(config, "head")


def _configure(connection: SQLiteConnection, _: object) -> None:
    # Left to itself the driver begins transactions late, and commits schema changes at once.
    connection.isolation_level = None
    for pragma in ("foreign_keys = ON", "recursive_triggers = ON"):
        connection.execute(f"PRAGMA {pragma}")
