"""The tables of the Ads API. Like the others, they are only ever added to."""

from datetime import datetime

from sqlalchemy import JSON, BigInteger, Boolean, Column, Date, DateTime, ForeignKey, Integer, Table, Text

from ad_account.records import schema_of
from storage.tables import metadata

# One step in the life of a row of a run: see `bidwright.ads_api.ledger` for the outcomes. `found` and
# `found_state` are what Amazon showed, and `amazon_id` is its id for something that was created.
WRITES = schema_of(
    "entity id name campaign old_state state found_state outcome note amazon_id", "old_value value found"
)


def _created_at() -> Column[datetime]:
    return Column("created_at", DateTime(timezone=True), nullable=False)


profile_links = Table(
    "profile_links",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("account_id", Integer, ForeignKey("accounts.id"), nullable=False),
    Column("profile_id", Text, nullable=False),
    _created_at(),
)
report_requests = Table(
    "report_requests",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("profile_id", Text, nullable=False),
    Column("request", Text, nullable=False, index=True),
    Column("report_id", Text),
    _created_at(),
)
applies = Table(
    "applies",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("run_id", Integer, ForeignKey("runs.id"), nullable=False, index=True),
    Column("day", Date, nullable=False),
    Column("after_import", Integer, ForeignKey("imports.id"), nullable=False),
    Column("numbers", JSON, nullable=False),
    Column("approver", Text, nullable=False),
    Column("attended", Boolean, nullable=False),
    Column("confirmed_goals", JSON, nullable=False),
    Column("holder", Text, nullable=False),
    _created_at(),
)
apply_ends = Table(
    "apply_ends",
    metadata,
    Column("apply_id", Integer, ForeignKey("applies.id"), primary_key=True),
    _created_at(),
)
writes = Table(
    "writes",
    metadata,
    Column("step", Integer, primary_key=True),
    Column("apply_id", Integer, ForeignKey("applies.id"), nullable=False, index=True),
    *(Column(name, BigInteger if kind.is_integer() else Text) for name, kind in WRITES.items()),
    _created_at(),
)
