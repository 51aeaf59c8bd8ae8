"""Columns into the store and out again."""

from io import BytesIO
from typing import Any

import polars as pl
from sqlalchemy import Connection, Select, Table, insert


def to_parquet(frame: pl.DataFrame) -> bytes:
    content = BytesIO()
    frame.write_parquet(content)
    return content.getvalue()


def insert_frame(connection: Connection, table: Table, frame: pl.DataFrame) -> None:
    """Hand rows straight to the driver, which is several times faster than binding them one by one."""
    statement = str(insert(table).compile(connection))
    for batch in frame.select(table.columns.keys()).iter_slices(50_000):
        connection.exec_driver_sql(statement, batch.rows())


def read_frame(connection: Connection, query: Select[*tuple[Any, ...]], schema: pl.Schema) -> pl.DataFrame:
    return pl.DataFrame([tuple(row) for row in connection.execute(query)], schema=schema, orient="row")
