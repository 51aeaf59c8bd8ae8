"""How runs paced their pooled goals, and the pacing models put in force."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, datetime
from hashlib import sha256
from typing import Any

from sqlalchemy import Connection, insert, select

from storage import tables
from storage.accounts import StoredAccount


@dataclass(frozen=True, kw_only=True)
class StoredPace:
    goal_number: int
    goal: str
    checkpoint: str
    chosen: str
    why: str
    factor: float
    step: dict[str, Any]


def digest_of(checkpoint: bytes) -> str:
    return sha256(checkpoint).hexdigest()[:16]


def add_paces(connection: Connection, run_id: int, paces: Sequence[StoredPace]) -> None:
    for pace in paces:
        connection.execute(insert(tables.paces).values(run_id=run_id, **asdict(pace)))


def exported_steps(
    connection: Connection, account: StoredAccount, last_export: int, most: int | None = None
) -> list[dict[str, Any]]:
    """The newest steps of runs that were exported by then, oldest first. Other runs moved no bid."""
    paces, runs, exports = tables.paces, tables.runs, tables.exports
    exported = select(exports.c.run_id).where(exports.c.id <= last_export)
    query = select(paces.c.step).join(runs).where(runs.c.account_id == account.id, runs.c.id.in_(exported))
    return list(connection.scalars(query.order_by(paces.c.run_id.desc(), paces.c.goal_number).limit(most)))[
        ::-1
    ]


def add_checkpoint(connection: Connection, account: StoredAccount, content: bytes | None) -> None:
    """None puts the shipped model back in force."""
    row = {"account_id": account.id, "content": content, "digest": content and digest_of(content)}
    connection.execute(insert(tables.checkpoints).values(created_at=datetime.now(UTC), **row))


def checkpoint_in_force(connection: Connection, account: StoredAccount) -> bytes | None:
    newest = select(tables.checkpoints.c.content).filter_by(account_id=account.id)
    content: bytes | None = connection.scalar(newest.order_by(tables.checkpoints.c.id.desc()).limit(1))
    return content


def checkpoint_of_run(connection: Connection, run_id: int) -> tuple[bool, bytes | None]:
    """Whether a run paced any goal, and the model that it used, unless that was a shipped one."""
    digest = connection.scalar(select(tables.paces.c.checkpoint).filter_by(run_id=run_id).limit(1))
    stored = select(tables.checkpoints.c.content).filter_by(digest=digest).limit(1)
    return digest is not None, connection.scalar(stored)
