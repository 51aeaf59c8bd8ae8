"""Accounts, and the records imported into them."""

import json
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime, timedelta
from typing import Any, get_args, get_type_hints

import polars as pl
from pydantic import TypeAdapter
from pydantic_core import to_jsonable_python
from sqlalchemy import Connection, Row, func, insert, select

from ad_account.columns import digest
from ad_account.marketplaces import MARKETPLACES, Marketplace
from ad_account.records import BulkSheet, Catalog, Record
from storage import tables
from storage.frames import to_parquet

# Metrics older than this stay in the store, but no longer inform a run.
LOOK_BACK = timedelta(120)
# Time zones can put a file's last day this far ahead of today.
DAYS_AHEAD = timedelta(1)
_KINDS = {kind.kind: kind for kind in get_args(Record)}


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
    return to_jsonable_python({name: value for name, value in values.items() if name not in frames}), frames


def _digest(record: Record) -> str:
    facts, frames = _parts(record)
    # Only a bulk sheet holds anything beyond its metrics.
    content = frames.values() if isinstance(record, BulkSheet) else [record.metrics_digest]
    return digest(json.dumps(facts, sort_keys=True), *content)


def holds(connection: Connection, account: StoredAccount, record: Record) -> bool:
    same = select(tables.imports.c.id).filter_by(account_id=account.id, digest=_digest(record))
    return connection.scalar(same) is not None


def add_record(
    connection: Connection, account: StoredAccount, record: Record, file_name: str, advertiser: str | None
) -> None:
    facts, frames = _parts(record)
    added = insert(tables.imports).values(
        account_id=account.id,
        kind=record.kind,
        file_name=file_name,
        advertiser=advertiser,
        last_day=record.dated if isinstance(record, Catalog) else record.end,
        digest=_digest(record),
        metrics_digest=record.metrics_digest,
        facts=facts,
        created_at=datetime.now(UTC),
    )
    import_id = connection.execute(added.returning(tables.imports.c.id)).scalar_one()
    rows = [
        {"import_id": import_id, "name": name, "parquet": to_parquet(frame)} for name, frame in frames.items()
    ]
    connection.execute(insert(tables.import_tables), rows)


def advertisers(connection: Connection, account: StoredAccount) -> set[str]:
    """Amazon's ids for this account, as the names of its bulk sheets gave them."""
    return set(connection.scalars(select(tables.imports.c.advertiser).filter_by(account_id=account.id))) - {
        None
    }


def last_import(connection: Connection, account: StoredAccount) -> int:
    return connection.scalar(select(func.max(tables.imports.c.id)).filter_by(account_id=account.id)) or 0


def _imports_by(
    connection: Connection, account: StoredAccount, up_to: int, day: date
) -> list[Row[*tuple[Any, ...]]]:
    """Imports up to an id, less any whose metrics lie after `day`, unless that would leave no bulk sheet."""
    query = select(tables.imports).filter_by(account_id=account.id).where(tables.imports.c.id <= up_to)
    rows = list(connection.execute(query.order_by(tables.imports.c.id)))
    past = [row for row in rows if row.kind == Catalog.kind or row.last_day - DAYS_AHEAD <= day]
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
    return digest(*sorted({str(row.id) if row.kind == Catalog.kind else row.metrics_digest for row in rows}))


def load_records(
    connection: Connection, account: StoredAccount, up_to: int, day: date, since: date = date.max
) -> list[Record]:
    """What informs a run: records within the look-back or `since`, the newest sheet, every catalog."""
    rows = _imports_by(connection, account, up_to, day)
    data_end = max((row.last_day for row in rows if row.kind != Catalog.kind), default=date.max)
    sheets = [row for row in rows if row.kind == BulkSheet.kind]
    newest = max(
        sheets, key=lambda row: (datetime.fromisoformat(row.facts["downloaded"]), row.id), default=None
    )
    first_day = min(since, data_end - LOOK_BACK)
    wanted = (row for row in rows if row.last_day >= first_day or row.kind == Catalog.kind or row is newest)
    return [_load(connection, row.id, row.kind, row.facts) for row in wanted]


def _load(connection: Connection, import_id: int, kind: str, facts: dict[str, Any]) -> Record:
    stored = connection.execute(select(tables.import_tables).filter_by(import_id=import_id))
    frames = {row.name: pl.read_parquet(row.parquet) for row in stored}
    types = get_type_hints(_KINDS[kind])
    values = {name: TypeAdapter(types[name]).validate_python(value) for name, value in facts.items()}
    record: Record = _KINDS[kind](**values, **frames, sequence=import_id)
    return record
