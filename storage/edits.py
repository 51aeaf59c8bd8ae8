"""Edits to a run's rows. The run itself never changes: the newest accepted edit of a row stands over it."""

from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import Any

import polars as pl
from sqlalchemy import Connection, Table, func, insert, select

from ad_account.records import CHANGES
from filters.verdicts import VERDICTS
from storage import tables
from storage.frames import insert_frame, rows_of_runs

_KEY = ["entity", "id"]


def add_edit(
    connection: Connection,
    run_id: int,
    edit: Mapping[str, Any],
    totals: Mapping[str, Any],
    verdicts: pl.DataFrame,
) -> None:
    def next_position(table: Table) -> int:
        return connection.execute(
            select(func.count()).select_from(table).filter_by(run_id=run_id)
        ).scalar_one()

    position = next_position(tables.edits)
    connection.execute(
        insert(tables.edits).values(
            run_id=run_id, position=position, totals=totals, created_at=datetime.now(UTC), **edit
        )
    )
    numbered = verdicts.with_row_index("position", next_position(tables.edit_verdicts))
    insert_frame(connection, tables.edit_verdicts, numbered.with_columns(run_id=run_id))


def load_edits(connection: Connection, run_ids: Sequence[int]) -> pl.DataFrame:
    """Every edit, rejected ones too, oldest first and with the id of its `run`."""
    return rows_of_runs(connection, tables.edits, tables.EDITS, run_ids)


def standing_edits(connection: Connection, run_id: int, as_of_export: int | None = None) -> pl.DataFrame:
    """The newest accepted edit of each row."""
    row = tables.edits.c
    before = [] if as_of_export is None else [row.after_export < as_of_export]
    accepted = rows_of_runs(
        connection, tables.edits, tables.EDITS, [run_id], row.rejection.is_(None), *before
    )
    return accepted.unique(_KEY, keep="last", maintain_order=True).drop("run")


def laid_over(changes: pl.DataFrame, edits: pl.DataFrame) -> pl.DataFrame:
    """`changes` with `edits` in the place of the rows that they edit, less those that now change nothing."""
    if edits.is_empty():
        return changes
    edited = edits.select(CHANGES.names()).filter(
        (pl.col("bid") != pl.col("old_bid")) | pl.col("state").is_not_null()
    )
    rows = pl.concat([changes.join(edits, on=_KEY, how="anti"), edited])
    return rows.sort("campaign_id", "ad_group_id", *_KEY)


def totals_after_edits(
    connection: Connection, run_id: int, as_of_export: int | None = None
) -> dict[str, Any]:
    """The fields of a run's report that its accepted edits have changed."""
    query = select(tables.edits.c.totals).filter_by(run_id=run_id, rejection=None)
    if as_of_export is not None:
        query = query.where(tables.edits.c.after_export < as_of_export)
    return connection.scalar(query.order_by(tables.edits.c.position.desc()).limit(1)) or {}


def load_edit_verdicts(connection: Connection, run_ids: Sequence[int]) -> pl.DataFrame:
    return rows_of_runs(connection, tables.edit_verdicts, VERDICTS, run_ids)
