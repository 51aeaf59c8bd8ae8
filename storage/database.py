"""Opening the store, bringing its schema up to date, and transactions on it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import Connection, inspect, make_url, text
from sqlalchemy.exc import ArgumentError, DatabaseError, IntegrityError, ProgrammingError
lazy from alembic import command
lazy from alembic.config import Config
lazy from alembic.script import ScriptDirectory

from ad_account.errors import Refusal
from storage.postgresql import PostgreSQL, lock
from storage.sqlite import SQLite

# Compared first, so that Alembic is loaded only when there is something to migrate.
SCHEMA_VERSION = "0006"
MIGRATIONS = Path(__file__).parent / "migrations"
_WAIT_SECONDS = 30
_BUSY = ("locked", "lock timeout")
_ADDRESS = "Set BIDWRIGHT_DB like sqlite:///path/to/bidwright.db or postgresql://user@host/database."


class Database:
    """`files` are those that hold the store, if any do. `url` opens it from any folder."""

    def __init__(self, url: str) -> None:
        try:
            parsed = make_url(url)
        except ArgumentError, ValueError:
            raise Refusal("The store's address is not a database URL.", _ADDRESS) from None
        self.is_shared = parsed.get_backend_name() in ("postgresql", "postgres")
        is_file = parsed.drivername in ("sqlite", "sqlite+pysqlite") and parsed.database not in (
            None,
            "",
            ":memory:",
        )
        if not self.is_shared and not is_file:
            raise Refusal("The store must be a SQLite file or a PostgreSQL database.", _ADDRESS)
        self._backend = PostgreSQL(parsed, _WAIT_SECONDS) if self.is_shared else SQLite(parsed, _WAIT_SECONDS)
        self.files = self._backend.files
        self.url = url if self.is_shared else f"sqlite:///{self.files[0].resolve()}"
        with self.transaction(write=False) as connection:
            current = self._version(connection) == SCHEMA_VERSION
        if not current:
            self._migrate()
        self._backend.opened()

    @contextmanager
    def transaction(self, *, write: bool) -> Iterator[Connection]:
        """All or nothing. A writer calls `lock` before it reads, so that what it reads cannot go stale."""
        with self._refusing(), self._backend.engine.begin() as connection:
            self._backend.begin(connection, write=write)
            yield connection

    @contextmanager
    def claim(self, account: str) -> Iterator[None]:
        """For work of which an account should have one at a time: a second is turned away, not queued."""
        with self._refusing(), self._backend.claim(account.casefold()) as won:
            if not won:
                raise Refusal(
                    f"Another run or export of account “{account}” is under way, so this one did nothing.",
                    "When it ends, `bidwright runs` shows it.",
                )
            yield

    @contextmanager
    def _refusing(self) -> Iterator[None]:
        # COPY goes straight to the driver, whose errors SQLAlchemy does not wrap.
        driver = self._backend.engine.dialect.loaded_dbapi
        try:
            yield
        except (DatabaseError, driver.OperationalError) as error:
            cause = " ".join(str(getattr(error, "orig", error)).split())
            if isinstance(error, IntegrityError | ProgrammingError) and "permission denied" not in cause:
                raise
            busy = any(words in cause for words in _BUSY)
            remedy = (
                "Another command is writing to it; try again when that ends."
                if busy
                else "Check BIDWRIGHT_DB and the disk."
            )
            raise Refusal(f"The store cannot be used: {cause}.", remedy, place=self._backend.place) from error

    def _version(self, connection: Connection) -> str | None:
        tables = inspect(connection).get_table_names()
        if tables and "alembic_version" not in tables:
            raise Refusal(
                "This database belongs to another program.",
                "Point BIDWRIGHT_DB at a new one.",
                place=self._backend.place,
            )
        return connection.scalar(text("SELECT version_num FROM alembic_version")) if tables else None

    def _migrate(self) -> None:
        config = Config()
        config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        known = {script.revision for script in ScriptDirectory.from_config(config).walk_revisions()}
        with self.transaction(write=True) as connection:
            lock(connection, "schema")
            if self._version(connection) not in {None, *known}:
                raise Refusal(
                    "A newer Bidwright wrote this store.",
                    "Upgrade Bidwright to open it.",
                    place=self._backend.place,
                )
            config.attributes["connection"] = connection
            command.upgrade(config, "head")
