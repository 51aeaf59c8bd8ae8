"""For migrations: the triggers by which the database itself refuses to change a row."""

from alembic import op


def append_only(*tables: str) -> None:
    for table in tables:
        for action in ("UPDATE", "DELETE"):
            op.execute(
                f"CREATE TRIGGER {table}_no_{action.lower()} BEFORE {action} ON {table} "
                f"BEGIN SELECT RAISE(ABORT, '{table} is append-only'); END"
            )
