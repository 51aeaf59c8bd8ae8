"""The schema. Rows are only ever added. Amounts in integer columns are micros."""

from typing import Any

import polars as pl
from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Double,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
)

from ad_account.decisions import DECISIONS
from ad_account.records import CHANGES
from ad_account.sheet_rows import SUGGESTED_ROWS, SUGGESTIONS
from filters.verdicts import VERDICTS

metadata = MetaData()
_TYPES: dict[Any, Any] = {
    pl.String: Text,
    pl.Int64: BigInteger,
    pl.Float64: Double,
    pl.Boolean: Boolean,
    pl.Date: Date,
}


def _id() -> Column[int]:
    return Column("id", Integer, primary_key=True)


def _owner(name: str, **options: bool) -> Column[int]:
    return Column(f"{name}_id", Integer, ForeignKey(f"{name}s.id"), nullable=False, **options)  # type: ignore[arg-type]


def _rows_of_run(name: str, schema: pl.Schema, *others: Index | Column[Any]) -> Table:
    columns = (Column(column, _TYPES[type(dtype)]) for column, dtype in schema.items())
    return Table(
        name,
        metadata,
        _owner("run", primary_key=True),
        Column("position", Integer, primary_key=True),
        *columns,
        *others,
    )


accounts = Table(
    "accounts",
    metadata,
    _id(),
    Column("name", Text, nullable=False, unique=True),
    Column("marketplace", Text, nullable=False),
)
imports = Table(
    "imports",
    metadata,
    _id(),
    _owner("account", index=True),
    Column("kind", Text, nullable=False),
    Column("file_name", Text, nullable=False),
    Column("advertiser", Text),
    Column("last_day", Date, nullable=False),
    Column("digest", Text, nullable=False),
    Column("metrics_digest", Text, nullable=False),
    Column("facts", JSON, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False),
)
# One Parquet value per table of an import: tens of times faster to load than its rows would be.
import_tables = Table(
    "import_tables",
    metadata,
    _owner("import", primary_key=True),
    Column("name", Text, primary_key=True),
    Column("parquet", LargeBinary, nullable=False),
)
goal_revisions = Table(
    "goal_revisions",
    metadata,
    _id(),
    _owner("account", index=True),
    Column("brand_terms", JSON, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False),
)
goals = Table(
    "goals",
    metadata,
    _owner("goal_revision", primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("said", Text),
    Column("set_on", Date, nullable=False),
    Column("goal", JSON, nullable=False),
)
conversations = Table("conversations", metadata, _id(), _owner("account", index=True))
turns = Table(
    "turns",
    metadata,
    _id(),
    _owner("conversation", index=True),
    Column("day", Date, nullable=False),
    Column("message", Text, nullable=False),
    Column("model", Text),
    Column("raw_output", Text),
    Column("outcome", Text, nullable=False),
    Column("reply", Text, nullable=False),
    Column("goal_revision", Integer, ForeignKey("goal_revisions.id")),
    Column("created_at", DateTime(timezone=True), nullable=False),
)
goal_sources = Table(
    "goal_sources",
    metadata,
    _owner("goal_revision", primary_key=True),
    Column("number", Integer, primary_key=True),
    _owner("turn", primary_key=True),
    Column("reviewed", Boolean, nullable=False),
)
# Revisions that took effect as a model read them, with no yes to their read-back.
unreviewed_revisions = Table("unreviewed_revisions", metadata, _owner("goal_revision", primary_key=True))
runs = Table(
    "runs",
    metadata,
    _id(),
    _owner("account", index=True),
    Column("kind", Text, nullable=False),
    Column("day", Date, nullable=False),
    Column("last_import", Integer, ForeignKey("imports.id"), nullable=False),
    Column("last_export", Integer, nullable=False),
    Column("goal_revision", Integer, ForeignKey("goal_revisions.id")),
    Column("repeats", Integer, ForeignKey("runs.id")),
    Column("goals_digest", Text, nullable=False),
    Column("metrics_digest", Text, nullable=False),
    Column("bids_digest", Text, nullable=False),
    Column("version", Text, nullable=False),
    Column("device", Text, nullable=False),
    Column("checked_rows", LargeBinary),
    Column("report", JSON, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False),
)
decisions = _rows_of_run("decisions", DECISIONS, Index("ix_decisions_target", "run_id", "target_id"))
changes = _rows_of_run("changes", CHANGES)
verdicts = _rows_of_run("verdicts", VERDICTS, Index("ix_verdicts_target", "run_id", "target_id"))
# The row of the sheet as an edit leaves it. `action` is bid, strike or restore, and `rejection` says why the
# filters refused it, if they did. It counts in the exports after `after_export`.
EDITS = pl.Schema(
    CHANGES
    | dict.fromkeys(["target", "campaign", "action", "rejection"], pl.String)
    | {"after_export": pl.Int64, "spend_after": pl.Float64, "sales_after": pl.Float64}
)
edits = _rows_of_run(
    "edits",
    EDITS,
    Column("totals", JSON, nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False),
)
edit_verdicts = _rows_of_run("edit_verdicts", VERDICTS)
exports = Table(
    "exports",
    metadata,
    _id(),
    _owner("run", index=True),
    Column("day", Date, nullable=False),
    Column("after_import", Integer, ForeignKey("imports.id"), nullable=False),
    Column("created_at", DateTime(timezone=True), nullable=False),
)
suggestions = _rows_of_run("suggestions", SUGGESTIONS)
# An undo keeps here, under the number 1, its rows that are neither a bid nor a pause of a run's.
suggested_rows = _rows_of_run("suggested_rows", SUGGESTED_ROWS)
exported_suggestions = Table(
    "exported_suggestions",
    metadata,
    _owner("export", primary_key=True),
    Column("number", Integer, primary_key=True),
)
# A pacing model put in force for an account. Without `content`, the shipped one is back in force.
checkpoints = Table(
    "checkpoints",
    metadata,
    _id(),
    _owner("account", index=True),
    Column("digest", Text),
    Column("content", LargeBinary),
    Column("created_at", DateTime(timezone=True), nullable=False),
)
# How a run paced each pooled goal. `goal` is the same across runs, and `step` is what the model saw and did.
paces = Table(
    "paces",
    metadata,
    _owner("run", primary_key=True),
    Column("goal_number", Integer, primary_key=True),
    Column("goal", Text, nullable=False),
    Column("checkpoint", Text, nullable=False),
    Column("chosen", Text, nullable=False),
    Column("why", Text, nullable=False),
    Column("factor", Double, nullable=False),
    Column("step", JSON, nullable=False),
)
