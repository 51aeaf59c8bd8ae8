"""Columns into the store and out again."""

from collections.abc import Sequence
from io import BytesIO
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, Connection, Select, Table, insert, select

from storage import postgresql


def to_parquet(frame: pl.DataFrame) -> bytes:
    content = BytesIO()
    frame.write_parquet(content)
    return content.getvalue()


def insert_frame(connection: Connection, table: Table, frame: pl.DataFrame) -> None:
    """Hand rows straight to the driver, which is several times faster than binding them one by one."""
    if frame.is_empty():
        return
    frame = frame.select(table.columns.keys())
    if postgresql.in_use(connection):
        postgresql.copy_into(connection, table, frame)
        return
    # The driver takes longer over a None than over any value, so empty columns are left out.
    frame = frame.select(column for column in frame if column.count())
    statement = str(insert(table).compile(connection, column_keys=frame.columns))
    for batch in frame.iter_slices(5_000):
        connection.exec_driver_sql(statement, list(zip(*map(pl.Series.to_list, batch), strict=True)))


def read_frame(connection: Connection, query: Select[*tuple[Any, ...]], schema: pl.Schema) -> pl.DataFrame:
    with connection.execute(query) as result:
        # Text and numbers need no converting, so they are taken straight from the driver.
        plain = set(schema.dtypes()) <= {pl.String(), pl.Int64(), pl.Float64()}
        rows = result.cursor.fetchall() if plain else result.all()
    return pl.DataFrame(list(zip(*rows, strict=True)), schema=schema, orient="col")


def rows_of_runs(
    connection: Connection, table: Table, schema: pl.Schema, runs: Sequence[int], *where: ColumnElement[bool]
) -> pl.DataFrame:
    """Rows in the order stored, each with the id of its `run`."""
    query = select(table.c.run_id, table.c.position, *(table.c[name] for name in schema))
    found = read_frame(
        connection,
        query.where(table.c.run_id.in_(runs), *where),
        pl.Schema([("run", pl.Int64), ("position", pl.Int64), *schema.items()]),
    )
    # Asked for this order, SQLite would walk the whole run by its key and ignore the index on targets.
    return found.sort("run", "position").drop("position")
