"""A shared store on PostgreSQL. Each account has a lock of its own, so accounts are written side by side."""

from collections.abc import Iterator
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

import polars as pl
from sqlalchemy import URL, Connection, Table, create_engine, func, select
from sqlalchemy.pool import NullPool

_CONNECT_SECONDS, _ROWS_AT_ONCE = 10, 50_000


def _key(name: str) -> int:
    return int.from_bytes(sha256(f"bidwright {name}".encode()).digest()[:8], signed=True)


class PostgreSQL:
    def __init__(self, url: URL, wait_seconds: int) -> None:
        self.place, self.files = url.set(query={}).render_as_string(hide_password=True), list[Path]()
        timeout = {} if "connect_timeout" in url.query else {"connect_timeout": _CONNECT_SECONDS}
        self.engine = create_engine(
            url.set(drivername="postgresql+psycopg"), poolclass=NullPool, connect_args=timeout
        )
        self._wait_seconds = wait_seconds

    def begin(self, connection: Connection, *, write: bool) -> None:
        """A reader sees one moment. A writer must see what was committed while it waited for its lock."""
        level = "READ COMMITTED" if write else "REPEATABLE READ, READ ONLY"
        connection.exec_driver_sql(f"SET TRANSACTION ISOLATION LEVEL {level}")
        connection.exec_driver_sql(f"SET LOCAL lock_timeout = '{self._wait_seconds}s'")

    def opened(self) -> None:
        pass

    @contextmanager
    def claim(self, name: str) -> Iterator[bool]:
        with self.engine.begin() as lock:
            yield bool(lock.scalar(select(func.pg_try_advisory_xact_lock(_key(f"claim {name}")))))


def in_use(connection: Connection) -> bool:
    return connection.dialect.name == "postgresql"


def lock(connection: Connection, name: str) -> None:
    """Wait for the other writers that name it. A SQLite writer already has the whole store."""
    if in_use(connection):
        connection.execute(select(func.pg_advisory_xact_lock(_key(name))))


def copy_into(connection: Connection, table: Table, frame: pl.DataFrame) -> None:
    columns = ", ".join(map(connection.dialect.identifier_preparer.quote, frame.columns))
    # As SQLite does, NaN is stored as null. PostgreSQL's text cannot hold a NUL.
    frame = frame.fill_nan(None).with_columns(pl.col(pl.String).str.replace_all("\0", "\ufffd", literal=True))
    statement = f"COPY {table.name} ({columns}) FROM STDIN (FORMAT csv)"
    with connection.connection.cursor() as cursor, cursor.copy(statement) as copy:  # type: ignore[attr-defined]
        for batch in frame.iter_slices(_ROWS_AT_ONCE):
            copy.write(batch.write_csv(include_header=False, quote_style="non_numeric"))
