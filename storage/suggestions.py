"""A run's suggestions, and which of them left in each export."""

from collections.abc import Collection, Sequence

import polars as pl
from sqlalchemy import Connection, func, insert, select

from ad_account.sheet_rows import SUGGESTED_ROWS, SUGGESTIONS
from storage import tables
from storage.frames import insert_frame, rows_of_runs


def add_suggestions(
    connection: Connection, run_id: int, suggestions: pl.DataFrame, rows: pl.DataFrame
) -> None:
    # The driver is handed rows as they are, and takes a date only as text.
    for table, frame in [
        (tables.suggestions, suggestions),
        (tables.suggested_rows, rows.cast({pl.Date: pl.String})),
    ]:
        insert_frame(connection, table, frame.with_row_index("position").with_columns(run_id=run_id))


def load_suggestions(connection: Connection, run_ids: Sequence[int]) -> pl.DataFrame:
    """Each with the id of its `run`, and whether the run's newest export has it: `included`."""
    exports, chosen = tables.exports.c, tables.exported_suggestions.c
    newest = select(func.max(exports.id)).where(exports.run_id.in_(run_ids)).group_by(exports.run_id)
    query = (
        select(exports.run_id, chosen.number).join(tables.exported_suggestions).where(exports.id.in_(newest))
    )
    included = pl.DataFrame(
        [tuple(row) for row in connection.execute(query)], {"run": pl.Int64, "number": pl.Int64}, orient="row"
    )
    return (
        rows_of_runs(connection, tables.suggestions, SUGGESTIONS, run_ids)
        .join(included.with_columns(included=True), on=["run", "number"], how="left", maintain_order="left")
        .with_columns(pl.col("included").fill_null(False))
    )


def load_rows(connection: Connection, run_id: int, numbers: Collection[int]) -> pl.DataFrame:
    chosen = tables.suggested_rows.c.number.in_(numbers)
    return rows_of_runs(connection, tables.suggested_rows, SUGGESTED_ROWS, [run_id], chosen).drop("run")


def add_exported(connection: Connection, export_id: int, numbers: Collection[int]) -> None:
    if numbers:
        connection.execute(
            insert(tables.exported_suggestions),
            [{"export_id": export_id, "number": each} for each in numbers],
        )


def numbers_exported(connection: Connection, export_id: int) -> list[int]:
    query = select(tables.exported_suggestions.c.number).filter_by(export_id=export_id)
    return sorted(connection.scalars(query))
