"""Accounts, and the records imported into them."""

import json
from collections.abc import Collection
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, timedelta
from typing import Any, get_args, get_type_hints

import polars as pl
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, Row, func, insert, select

from ad_account.columns import digest
from ad_account.marketplaces import MARKETPLACES, Marketplace
from ad_account.records import (
    BREAKDOWNS,
    Amendment,
    Breakdown,
    BulkSheet,
    Catalog,
    DailyReport,
    HourlyReport,
    Record,
    SalesReport,
    UploadErrors,
)
from storage import tables
from storage.frames import to_parquet

# Metrics older than this stay in the store, but no longer inform a run.
LOOK_BACK = timedelta(120)
# Time zones can put a file's last day this far ahead of today.
DAYS_AHEAD = timedelta(1)
_KINDS: dict[str, Any] = {kind.kind: kind for kind in get_args(Record) if kind is not Breakdown} | BREAKDOWNS
# These say nothing of a period, so no day is too early or too late for them.
_TIMELESS = (Catalog.kind, UploadErrors.kind, Amendment.kind)
# These hold the targets' own metrics, and so say how far the account's data run.
BY_TARGET = (BulkSheet.kind, DailyReport.kind, HourlyReport.kind)


@dataclass(frozen=True)
class StoredAccount:
    id: int
    name: str
    marketplace: Marketplace


def list_accounts(connection: Connection) -> list[StoredAccount]:
    rows = connection.execute(select(tables.accounts).order_by(tables.accounts.c.name))
    return [StoredAccount(row.id, row.name, MARKETPLACES[row.marketplace]) for row in rows]


def add_account(connection: Connection, name: str, marketplace: Marketplace) -> StoredAccount:
    added = (
        insert(tables.accounts)
        .values(name=name, marketplace=marketplace.code)
        .returning(tables.accounts.c.id)
    )
    return StoredAccount(connection.execute(added).scalar_one(), name, marketplace)


def _parts(record: Record) -> tuple[dict[str, Any], dict[str, pl.DataFrame]]:
    values = {field.name: getattr(record, field.name) for field in fields(record) if field.name != "sequence"}
    frames = {name: value for name, value in values.items() if isinstance(value, pl.DataFrame)}
    # What a record lacks is left out, and loads as its default.
    absent = {field.name for field in fields(record) if field.default is None and values[field.name] is None}
    return to_jsonable_python({name: values[name] for name in values.keys() - frames.keys() - absent}), frames


def _digest(record: Record) -> str:
    facts, frames = _parts(record)
    # Only a bulk sheet holds anything beyond its metrics. One that adds nothing to what 0.2 kept is a repeat.
    kept = [
        frame
        for name, frame in frames.items()
        if name != "placements" and (len(frame) or name in ("adjustments", "ads"))
    ]
    return digest(
        json.dumps(facts, sort_keys=True),
        *(kept if isinstance(record, BulkSheet) else [record.metrics_digest]),
    )


def holds(connection: Connection, account: StoredAccount, record: Record) -> bool:
    return _digest(record) in {row.digest for row in standing_imports(connection, account)}


def _last_day(record: Record) -> date:
    return record.dated if isinstance(record, Catalog | UploadErrors | Amendment) else record.end or date.min


def add_record(
    connection: Connection, account: StoredAccount, record: Record, file_name: str, advertiser: str | None
) -> None:
    facts, frames = _parts(record)
    added = insert(tables.imports).values(
        account_id=account.id,
        kind=record.kind,
        file_name=file_name,
        advertiser=advertiser,
        last_day=_last_day(record),
        digest=_digest(record),
        metrics_digest=record.metrics_digest,
        facts=facts,
        created_at=datetime.now(UTC),
    )
    import_id = connection.execute(added.returning(tables.imports.c.id)).scalar_one()
    rows = [
        {"import_id": import_id, "name": name, "parquet": to_parquet(frame)} for name, frame in frames.items()
    ]
    if rows:
        connection.execute(insert(tables.import_tables), rows)


def advertisers(connection: Connection, account: StoredAccount) -> set[str]:
    """Amazon's ids for this account, as the names of its bulk sheets gave them."""
    return {row.advertiser for row in standing_imports(connection, account) if row.advertiser}


def standing_imports(connection: Connection, account: StoredAccount) -> list[Row[*tuple[Any, ...]]]:
    """Every import that has not been withdrawn."""
    return _imports_by(connection, account, last_import(connection, account), date.max)


def last_import(connection: Connection, account: StoredAccount) -> int:
    return connection.scalar(select(func.max(tables.imports.c.id)).filter_by(account_id=account.id)) or 0


def list_imports(connection: Connection, account: StoredAccount, up_to: int) -> list[Row[*tuple[Any, ...]]]:
    """Every import up to an id, the withdrawn ones too."""
    query = select(tables.imports).filter_by(account_id=account.id).where(tables.imports.c.id <= up_to)
    return list(connection.execute(query.order_by(tables.imports.c.id)))


def amendment_in_force(connection: Connection, account: StoredAccount) -> Amendment:
    rows = list_imports(connection, account, last_import(connection, account))
    return _newest_amendment(rows)


def _newest_amendment(rows: list[Row[*tuple[Any, ...]]]) -> Amendment:
    newest = next((row for row in reversed(rows) if row.kind == Amendment.kind), None)
    facts = {**newest.facts, "sequence": newest.id} if newest else {"dated": date.min}
    return TypeAdapter(Amendment).validate_python(facts)


def _imports_by(
    connection: Connection, account: StoredAccount, up_to: int, day: date
) -> list[Row[*tuple[Any, ...]]]:
    """Standing imports up to an id, less any that end after `day`, unless that leaves no bulk sheet."""
    rows = list_imports(connection, account, up_to)
    amendment = _newest_amendment(rows)
    rows = [
        row
        for row in rows
        if row.id not in amendment.withdrawn and (row.kind != Amendment.kind or row.id == amendment.sequence)
    ]
    past = [
        row
        for row in rows
        if row.kind in _TIMELESS or row.last_day.toordinal() - DAYS_AHEAD.days <= day.toordinal()
    ]
    return past if any(row.kind == BulkSheet.kind for row in past) else rows


def files_after(connection: Connection, account: StoredAccount, day: date) -> list[str]:
    """The names of the files that a run on `day` leaves out."""
    up_to = last_import(connection, account)
    used = {row.id for row in _imports_by(connection, account, up_to, day)}
    return [row.file_name for row in _imports_by(connection, account, up_to, date.max) if row.id not in used]


def metrics_digest(connection: Connection, account: StoredAccount, day: date) -> str:
    """Changes only when an import brings figures that no earlier one had."""
    rows = _imports_by(connection, account, last_import(connection, account), day)
    # Stock can return to an earlier level, so each catalog counts as news.
    news = [row for row in rows if row.kind != UploadErrors.kind]
    return digest(*sorted({str(row.id) if row.kind == Catalog.kind else row.metrics_digest for row in news}))


def load_records(
    connection: Connection,
    account: StoredAccount,
    up_to: int,
    day: date,
    since: date = date.max,
    kinds: Collection[str] | None = None,
) -> list[Record]:
    """What informs a run: records within the look-back or `since`, the newest sheet, every catalog."""
    rows = [row for row in _imports_by(connection, account, up_to, day) if kinds is None or row.kind in kinds]
    data_end = max((row.last_day for row in rows if row.kind in BY_TARGET), default=date.max)
    sheets = [row for row in rows if row.kind == BulkSheet.kind]
    newest = max(
        sheets, key=lambda row: (datetime.fromisoformat(row.facts["downloaded"]), row.id), default=None
    )
    first_day, always = (
        min(since, data_end - LOOK_BACK) if sheets else date.min,
        (*_TIMELESS, SalesReport.kind),
    )
    wanted = (row for row in rows if row.last_day >= first_day or row.kind in always or row is newest)
    return [_load(connection, row.id, row.kind, row.facts) for row in wanted]


def _load(connection: Connection, import_id: int, kind: str, facts: dict[str, Any]) -> Record:
    stored = connection.execute(select(tables.import_tables).filter_by(import_id=import_id))
    frames = {row.name: pl.read_parquet(row.parquet) for row in stored}
    types = get_type_hints(_KINDS[kind])
    values = {name: TypeAdapter(types[name]).validate_python(value) for name, value in facts.items()}
    record: Record = _KINDS[kind](**values, **frames, sequence=import_id)
    return record
