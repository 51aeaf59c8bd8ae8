"""A page at a time of a run's rows, ranked by the database, and other facts that load no account."""

from collections.abc import Sequence
from datetime import date
from typing import Any, Literal

import polars as pl
from sqlalchemy import ColumnElement, Connection, Table, func, or_, select, true

from ad_account.decisions import DECISIONS
from ad_account.records import BulkSheet
from filters.verdicts import VERDICTS
from storage import postgresql, tables
from storage.accounts import BY_TARGET, StoredAccount, standing_imports
from storage.frames import rows_of_runs

Showing = Literal["changes", "raises", "cuts", "states", "edited", "all"]


def _mentions(connection: Connection, text: str, *columns: ColumnElement[Any]) -> list[ColumnElement[bool]]:
    """Each word is in some column, in either case. SQLite's LIKE is the faster, but folds only ASCII."""

    def holds(column: ColumnElement[Any], word: str) -> ColumnElement[bool]:
        if postgresql.in_use(connection):
            return column.icontains(word.replace("\0", ""), autoescape=True)
        if word.isascii():
            return column.contains(word, autoescape=True)
        letters = (f"[{each}{each.swapcase()}]" if each.isalpha() or each in "*?[" else each for each in word)
        return column.bool_op("GLOB")(f"*{''.join(letters)}*")

    return [or_(*(holds(column, word) for column in columns)) for word in text[:200].split()]


def _page(
    connection: Connection,
    table: Table,
    schema: pl.Schema,
    run_id: int,
    where: Sequence[ColumnElement[bool]],
    money: ColumnElement[float],
    rows: slice,
) -> tuple[pl.DataFrame, int]:
    """Some rows in order of money, and how many match in all. Only their positions go through the sort."""
    matching = select(table.c.position, func.abs(money).label("money")).where(
        table.c.run_id == run_id, *where
    )
    found = matching.cte().prefix_with("MATERIALIZED")
    total = select(func.count()).select_from(found).scalar_subquery()
    ranking = select(found.c.position, total).order_by(found.c.money.desc().nulls_last(), found.c.position)
    ranked = connection.execute(ranking.slice(rows.start, rows.stop)).all()
    positions = [position for position, _ in ranked]
    loaded = rows_of_runs(connection, table, schema, [run_id], table.c.position.in_(positions))
    rank = pl.Series(positions, dtype=pl.Int64).arg_sort()
    if not ranked and rows.start:
        return loaded, connection.execute(select(total)).scalar_one()
    return loaded.sort(rank), ranked[0][1] if ranked else 0


def page_of_decisions(
    connection: Connection, run_id: int, showing: Showing, search: str, edited: Sequence[str], rows: slice
) -> tuple[pl.DataFrame, int]:
    """Rows are chosen and ranked as the run decided them, so that an edit does not move its row."""
    row = tables.decisions.c
    states, by_hand = row.new_state.is_not(None), row.target_id.in_(edited)
    chosen: dict[Showing, ColumnElement[bool]] = {
        "changes": or_(row.bid != row.old_bid, states, by_hand),
        "raises": row.bid > row.old_bid,
        "cuts": row.bid < row.old_bid,
        "states": states,
        "edited": by_hand,
        "all": true(),
    }
    where = [
        chosen[showing],
        *_mentions(connection, search, row.target, row.campaign, row.ad_group, row.target_id),
    ]
    money = row.spend_before if showing == "all" else row.spend_after - row.spend_before
    return _page(connection, tables.decisions, DECISIONS, run_id, where, money, rows)


def page_of_verdicts(
    connection: Connection, run_id: int, equal: dict[str, object], search: str, rows: slice
) -> tuple[pl.DataFrame, int]:
    """`equal` gives columns their values."""
    row = tables.verdicts.c
    where = [row[name] == value for name, value in equal.items()]
    where += _mentions(connection, search, row.target, row.campaign, row.target_id)
    return _page(connection, tables.verdicts, VERDICTS, run_id, where, row.spend, rows)


def data_end(connection: Connection, account: StoredAccount) -> date | None:
    """The last day with targets' metrics, or None if the account has no bulk sheet."""
    rows = [row for row in standing_imports(connection, account) if row.kind in BY_TARGET]
    return max(row.last_day for row in rows) if any(row.kind == BulkSheet.kind for row in rows) else None


def ads_switched(connection: Connection, run_id: int) -> int:
    query = select(func.count()).select_from(tables.changes).filter_by(run_id=run_id, entity="ad")
    return connection.execute(query).scalar_one()
