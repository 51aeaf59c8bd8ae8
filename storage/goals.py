"""Revisions of an account's goals."""

from dataclasses import replace
from datetime import UTC, datetime

from sqlalchemy import Connection, func, insert, select

from intents.goals import NO_GOALS, GoalSet, GoalsInForce
from storage import tables
from storage.accounts import StoredAccount
from storage.conversations import carry_links


def goals_in_force(connection: Connection, account: StoredAccount) -> GoalsInForce:
    newest = select(func.max(tables.goal_revisions.c.id)).filter_by(account_id=account.id)
    return load_goals(connection, connection.scalar(newest))


def list_revisions(connection: Connection, account: StoredAccount, most: int) -> list[tuple[int, datetime]]:
    """The newest revisions, newest first, each with when it was stored."""
    row = tables.goal_revisions.c
    query = (
        select(row.id, row.created_at).filter_by(account_id=account.id).order_by(row.id.desc()).limit(most)
    )
    return [(revision, made.replace(tzinfo=UTC)) for revision, made in connection.execute(query)]


def load_goals(connection: Connection, revision: int | None) -> GoalsInForce:
    if revision is None:
        return NO_GOALS
    terms = connection.scalar(select(tables.goal_revisions.c.brand_terms).filter_by(id=revision))
    rows = connection.execute(
        select(tables.goals).filter_by(goal_revision_id=revision).order_by("number")
    ).all()
    written = {"goals": [row.goal for row in rows]} | ({"brand_terms": terms} if terms else {})
    return GoalsInForce(GoalSet.model_validate(written), tuple(row.set_on for row in rows), revision)


def add_goals(connection: Connection, account: StoredAccount, goals: GoalsInForce) -> GoalsInForce:
    before = goals_in_force(connection, account)
    added = insert(tables.goal_revisions).values(
        account_id=account.id, brand_terms=goals.stated.brand_terms, created_at=datetime.now(UTC)
    )
    revision = connection.execute(added.returning(tables.goal_revisions.c.id)).scalar_one()
    for number, (goal, day) in enumerate(zip(goals.stated.goals, goals.set_on, strict=True), start=1):
        row = {
            "number": number,
            "kind": goal.kind,
            "said": goal.said,
            "set_on": day,
            "goal": goal.as_written(),
        }
        connection.execute(insert(tables.goals).values(goal_revision_id=revision, **row))
    stored = replace(goals, revision=revision)
    carry_links(connection, before, stored)
    return stored
