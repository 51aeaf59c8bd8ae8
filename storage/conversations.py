"""Conversations, and which of their messages each goal came from."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import UTC, date, datetime

from sqlalchemy import Connection, insert, select

from intents.goals import GoalsInForce
from storage import tables
from storage.accounts import StoredAccount


@dataclass(frozen=True, kw_only=True)
class Turn:
    """`model` is None where none was asked. `goal_revision` is set if the turn changed the goals."""

    day: date
    message: str
    model: str | None
    raw_output: str | None
    outcome: str
    reply: str
    goal_revision: int | None


def add_conversation(connection: Connection, account: StoredAccount) -> int:
    added = insert(tables.conversations).values(account_id=account.id)
    return int(connection.execute(added.returning(tables.conversations.c.id)).scalar_one())


def add_turn(connection: Connection, conversation: int, turn: Turn) -> int:
    added = insert(tables.turns).values(
        conversation_id=conversation, created_at=datetime.now(UTC), **asdict(turn)
    )
    return int(connection.execute(added.returning(tables.turns.c.id)).scalar_one())


def load_turns(connection: Connection, account: StoredAccount) -> list[dict[str, object]]:
    """Every turn of an account, oldest first."""
    query = (
        select(tables.turns).join(tables.conversations).where(tables.conversations.c.account_id == account.id)
    )
    return [dict(row) for row in connection.execute(query.order_by(tables.turns.c.id)).mappings()]


def link_goal(
    connection: Connection, goals: GoalsInForce, number: int, turns: Sequence[int], *, reviewed: bool
) -> None:
    """`reviewed` says that the yes came after the read-back, and not in advance."""
    for turn in turns:
        row = {"goal_revision_id": goals.revision, "number": number, "turn_id": turn, "reviewed": reviewed}
        connection.execute(insert(tables.goal_sources).values(row))


def mark_unreviewed(connection: Connection, goals: GoalsInForce) -> None:
    connection.execute(insert(tables.unreviewed_revisions).values(goal_revision_id=goals.revision))


def carry_links(connection: Connection, old: GoalsInForce, new: GoalsInForce) -> None:
    """A goal that stays from one revision to the next keeps its sources."""
    sources = select(tables.goal_sources).filter_by(goal_revision_id=old.revision)
    for source in connection.execute(sources).all():
        goal = old.stated.goals[source.number - 1]
        if goal in new.stated.goals and old.stated.goals.index(goal) == source.number - 1:
            link_goal(
                connection, new, new.stated.goals.index(goal) + 1, [source.turn_id], reviewed=source.reviewed
            )
