"""Runs and checks, with their decisions, changes, verdicts and exports."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from datetime import UTC, date, datetime
from typing import Any, Literal

import polars as pl
from sqlalchemy import ColumnElement, Connection, func, insert, or_, select

from ad_account.decisions import DECISIONS
from ad_account.records import CHANGES, EXPORTS
from ad_account.sheet_rows import KEY, as_uploaded
from filters.verdicts import VERDICTS
from storage import edits, postgresql, suggestions, tables
from storage.accounts import StoredAccount
from storage.frames import insert_frame, rows_of_runs, to_parquet


@dataclass(frozen=True, kw_only=True)
class Pins:
    """Everything that a run's result depends on. `repeats` is a run whose bids it proposed again."""

    kind: Literal["run", "check", "undo"]
    day: date
    last_import: int
    last_export: int
    goal_revision: int | None
    repeats: int | None
    goals_digest: str
    metrics_digest: str
    bids_digest: str
    version: str
    device: str


@dataclass(frozen=True)
class StoredRun:
    id: int
    pins: Pins
    report: dict[str, Any]
    exported: bool


@dataclass(frozen=True)
class StoredExport:
    """`after_import` was the newest import when the sheet was written."""

    id: int
    run_id: int
    day: date
    after_import: int
    goals_digest: str


def next_run_id(connection: Connection) -> int:
    if postgresql.in_use(connection):
        # Other accounts' runs are being numbered at the same time.
        return int(connection.execute(select(func.nextval("runs_id_seq"))).scalar_one())
    return (connection.scalar(select(func.max(tables.runs.c.id))) or 0) + 1


def add_run(
    connection: Connection,
    account: StoredAccount,
    run_id: int,
    pins: Pins,
    report: dict[str, Any],
    *,
    verdicts: pl.DataFrame,
    decisions: pl.DataFrame | None = None,
    changes: pl.DataFrame | None = None,
    checked_rows: pl.DataFrame | None = None,
) -> None:
    sheet = None if checked_rows is None else to_parquet(checked_rows)
    row = {"id": run_id, "account_id": account.id, "report": report, "checked_rows": sheet, **asdict(pins)}
    connection.execute(insert(tables.runs).values(created_at=datetime.now(UTC), **row))
    for table, frame in [
        (tables.verdicts, verdicts),
        (tables.decisions, decisions),
        (tables.changes, changes),
    ]:
        if frame is not None:
            insert_frame(connection, table, frame.with_row_index("position").with_columns(run_id=run_id))


def find_runs(
    connection: Connection,
    account: StoredAccount,
    *,
    run_id: int | None = None,
    kind: str | None = None,
    since: date | None = None,
    until: date | None = None,
    most: int | None = None,
) -> list[StoredRun]:
    """An account's runs and checks, newest first."""
    runs, pins = tables.runs, [field.name for field in fields(Pins)]
    exported = select(tables.exports.c.id).where(tables.exports.c.run_id == runs.c.id).exists()
    wanted = {name: value for name, value in [("id", run_id), ("kind", kind)] if value is not None}
    query = (
        select(runs.c.id, runs.c.report, exported.label("exported"), *(runs.c[name] for name in pins))
        .filter_by(account_id=account.id, **wanted)
        .where(runs.c.day.between(since or date.min, until or date.max))
    )
    rows = connection.execute(query.order_by(runs.c.id.desc()).limit(most)).mappings()
    return [
        StoredRun(row["id"], Pins(**{name: row[name] for name in pins}), row["report"], row["exported"])
        for row in rows
    ]


def load_decisions(
    connection: Connection,
    run_id: int,
    *,
    target_id: str | None = None,
    changed: bool = False,
    also: Sequence[str] = (),
) -> pl.DataFrame:
    """With `changed`, only those that change something, and those of the targets in `also`."""
    row = tables.decisions.c
    where = [row.target_id == target_id] if target_id else []
    where += (
        [or_(row.bid != row.old_bid, row.new_state.is_not(None), row.target_id.in_(also))] if changed else []
    )
    return rows_of_runs(connection, tables.decisions, DECISIONS, [run_id], *where).drop("run")


def load_changes(connection: Connection, run_id: int, *where: ColumnElement[bool]) -> pl.DataFrame:
    """The changes as the run decided them. Whatever leaves for Amazon comes from `reviewed_changes`."""
    return rows_of_runs(connection, tables.changes, CHANGES, [run_id], *where).drop("run")


def reviewed_changes(
    connection: Connection, run_id: int, *where: ColumnElement[bool], as_of_export: int | None = None
) -> pl.DataFrame:
    """The changes of a run after review: as they stand now, or as one of its exports held them."""
    return edits.laid_over(
        load_changes(connection, run_id, *where), edits.standing_edits(connection, run_id, as_of_export)
    )


def upload_rows(
    connection: Connection, run_id: int, numbers: Sequence[int], as_of_export: int | None = None
) -> pl.DataFrame:
    """A run's upload sheet as `SHEET_ROWS`: its changes after review, and the suggestions of these
    numbers.
    """
    changes = reviewed_changes(connection, run_id, as_of_export=as_of_export)
    if not numbers:
        return as_uploaded(changes)
    # What a person decided in review stands over a suggestion's bid too.
    edited = edits.standing_edits(connection, run_id, as_of_export)
    return as_uploaded(
        changes,
        suggestions.load_rows(connection, run_id, numbers).join(
            edited, on=KEY, how="anti", maintain_order="left"
        ),
    )


def exported_rows(connection: Connection, run_id: int, export_id: int) -> pl.DataFrame:
    """The rows that one export held, in its order."""
    return upload_rows(connection, run_id, suggestions.numbers_exported(connection, export_id), export_id)


def load_verdicts(
    connection: Connection, run_ids: Sequence[int], target_id: str | None = None
) -> pl.DataFrame:
    """Verdicts, each with the id of its `run`."""
    where = [tables.verdicts.c.target_id == target_id] if target_id else []
    return rows_of_runs(connection, tables.verdicts, VERDICTS, run_ids, *where)


def load_checked_rows(connection: Connection, run_id: int) -> pl.DataFrame:
    return pl.read_parquet(
        connection.execute(select(tables.runs.c.checked_rows).filter_by(id=run_id)).scalar_one()
    )


def add_export(
    connection: Connection, run_id: int, day: date, after_import: int, numbers: Sequence[int]
) -> None:
    row = {"run_id": run_id, "day": day, "after_import": after_import, "created_at": datetime.now(UTC)}
    added = insert(tables.exports).values(row).returning(tables.exports.c.id)
    suggestions.add_exported(connection, connection.execute(added).scalar_one(), numbers)


def last_export(connection: Connection) -> int:
    return connection.scalar(select(func.max(tables.exports.c.id))) or 0


def last_export_of(connection: Connection, run_id: int) -> tuple[int, date] | None:
    """The id and day of a run's newest export."""
    query = select(tables.exports.c.id, tables.exports.c.day).filter_by(run_id=run_id)
    row = connection.execute(query.order_by(tables.exports.c.id.desc())).first()
    return (row.id, row.day) if row else None


def list_exports(connection: Connection, account: StoredAccount) -> list[StoredExport]:
    """Oldest first."""
    exports, runs = tables.exports, tables.runs
    query = (
        select(exports.c.id, exports.c.run_id, exports.c.day, exports.c.after_import, runs.c.goals_digest)
        .join(runs, exports.c.run_id == runs.c.id)
        .where(runs.c.account_id == account.id)
    )
    return [StoredExport(*row) for row in connection.execute(query.order_by(exports.c.id))]


def load_exports(connection: Connection, account: StoredAccount, up_to: int, since: date) -> pl.DataFrame:
    """Exported changes, oldest first: all from `since` on, and earlier ones that may need undoing."""
    row = tables.changes.c
    lasting = or_(row.state.is_not(None), row.resume_bid.is_not(None))
    parts = [pl.DataFrame(schema=EXPORTS)]
    for export in (each for each in list_exports(connection, account) if each.id <= up_to):
        sent = reviewed_changes(
            connection, export.run_id, *[lasting] * (export.day < since), as_of_export=export.id
        )
        if numbers := suggestions.numbers_exported(connection, export.id):
            # Only the run's own pauses are Bidwright's to resume.
            sent = (
                upload_rows(connection, export.run_id, numbers, export.id)
                .select(*KEY, bid="value", created=pl.when(operation="create").then("state"))
                .join(sent.drop("bid"), on=KEY, how="left", maintain_order="left")
                .with_columns(state=pl.coalesce("state", "created"))
            )
        kept = sent.filter(
            (export.day >= since) | pl.col("state").is_not_null() | pl.col("resume_bid").is_not_null()
        )
        kept = kept.with_columns(
            goals=pl.lit(export.goals_digest), day=export.day, after_import=export.after_import
        )
        parts.append(kept.select(EXPORTS.names()).cast(EXPORTS))
    return pl.concat(parts)
