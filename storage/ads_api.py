"""Accounts' profiles at Amazon, reports asked of it, and every write sent to it. No secret is kept."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, fields
from datetime import UTC, date, datetime
from typing import Any

import polars as pl
from sqlalchemy import ColumnElement, Connection, func, insert, select

from storage import tables
from storage.accounts import StoredAccount
from storage.ads_tables import WRITES, applies, apply_ends, profile_links, report_requests, writes
from storage.frames import read_frame


@dataclass(frozen=True, kw_only=True)
class Apply:
    """One attempt to put a run in force. `numbers` are the suggestions that it included.

    `attended` says that its approver saw the plan, and with it `confirmed_goals`. `holder` is the user and
    machine that ran it.
    """

    id: int = 0
    run_id: int
    day: date
    after_import: int
    numbers: list[int]
    approver: str
    attended: bool
    confirmed_goals: list[dict[str, Any]]
    holder: str
    created_at: datetime


def profiles_of_accounts(connection: Connection) -> dict[int, str]:
    query = select(profile_links.c.account_id, profile_links.c.profile_id).order_by(profile_links.c.id)
    return {account: profile for account, profile in connection.execute(query)}  # noqa: C416


def link_profile(connection: Connection, account: StoredAccount, profile_id: str) -> None:
    row = {"account_id": account.id, "profile_id": profile_id, "created_at": datetime.now(UTC)}
    connection.execute(insert(profile_links).values(row))


def awaited_report(connection: Connection, profile_id: str, request: str, since: datetime) -> str | None:
    query = select(report_requests.c.report_id).filter_by(profile_id=profile_id, request=request)
    newest = query.where(report_requests.c.created_at >= since).order_by(report_requests.c.id.desc())
    report_id: str | None = connection.scalar(newest.limit(1))
    return report_id


def add_report_request(
    connection: Connection, profile_id: str, request: str, report_id: str | None, at: datetime
) -> None:
    """Without a `report_id`, it says that the earlier one has been used."""
    connection.execute(
        insert(report_requests).values(
            profile_id=profile_id, request=request, report_id=report_id, created_at=at
        )
    )


def add_apply(connection: Connection, apply: Apply) -> int:
    row = {name: value for name, value in vars(apply).items() if name != "id"}
    return int(connection.execute(insert(applies).values(row).returning(applies.c.id)).scalar_one())


def end_apply(connection: Connection, apply_id: int, at: datetime) -> None:
    connection.execute(insert(apply_ends).values(apply_id=apply_id, created_at=at))


def list_applies(
    connection: Connection,
    account: StoredAccount,
    *,
    run_ids: Collection[int] | None = None,
    unended: bool = False,
) -> list[Apply]:
    """Oldest first."""
    where: list[ColumnElement[bool]] = [tables.runs.c.account_id == account.id]
    where += [] if run_ids is None else [applies.c.run_id.in_(run_ids)]
    where += [applies.c.id.not_in(select(apply_ends.c.apply_id))] if unended else []
    query = select(*(applies.c[field.name] for field in fields(Apply))).join(tables.runs).where(*where)
    rows = connection.execute(query.order_by(applies.c.id)).mappings()
    return [Apply(**{**row, "created_at": _in_utc(row["created_at"])}) for row in rows]


def last_sign_of_life(connection: Connection, apply: Apply) -> datetime:
    newest = select(func.max(writes.c.created_at)).filter_by(apply_id=apply.id)
    return _in_utc(connection.scalar(newest) or apply.created_at)


def add_writes(connection: Connection, apply_id: int, rows: pl.DataFrame, at: datetime) -> None:
    if len(rows):
        connection.execute(
            insert(writes).values(apply_id=apply_id, created_at=at), rows.select(WRITES.names()).to_dicts()
        )


def load_writes(connection: Connection, apply_ids: Sequence[int]) -> pl.DataFrame:
    """Every step of every row, oldest first, with its `apply_id`."""
    query = select(writes.c.apply_id, *(writes.c[name] for name in WRITES)).where(
        writes.c.apply_id.in_(apply_ids)
    )
    return read_frame(
        connection, query.order_by(writes.c.step), pl.Schema([("apply_id", pl.Int64), *WRITES.items()])
    )


def runs_with(
    connection: Connection, account: StoredAccount, *outcomes: str, run_id: int | None = None
) -> set[int]:
    """The runs of which some row has ever had one of these outcomes."""
    some = (
        select(writes.c.step)
        .where(writes.c.apply_id == applies.c.id, writes.c.outcome.in_(outcomes))
        .exists()
    )
    query = select(applies.c.run_id).join(tables.runs).where(tables.runs.c.account_id == account.id, some)
    return set(connection.scalars(query if run_id is None else query.where(applies.c.run_id == run_id)))


def unreviewed_goals(connection: Connection, revision: int | None) -> list[int]:
    """The numbers of the goals that a model read, and that took effect without a yes to their read-back."""
    query = select(tables.goal_sources.c.number).filter_by(goal_revision_id=revision, reviewed=False)
    return sorted(set(connection.scalars(query)))


def unreviewed_changes(
    connection: Connection, account: StoredAccount, up_to: int | None
) -> list[tuple[int | None, int]]:
    """The revisions before and after each change that no person has seen, in a read-back or in a plan."""
    revisions, runs = tables.goal_revisions.c, tables.runs.c
    seen = select(func.max(runs.goal_revision)).join_from(applies, tables.runs)
    seen = seen.where(runs.account_id == account.id, runs.kind == "run", applies.c.attended)
    own = select(revisions.id).where(revisions.account_id == account.id, revisions.id <= (up_to or 0))
    newest_seen = connection.scalar(seen) or 0
    unreviewed = set(
        connection.scalars(own.join(tables.unreviewed_revisions).where(revisions.id > newest_seen))
    )
    in_order = list(connection.scalars(own.order_by(revisions.id)))
    return [pair for pair in zip([None, *in_order], in_order, strict=False) if pair[1] in unreviewed]


def _in_utc(moment: datetime) -> datetime:
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
