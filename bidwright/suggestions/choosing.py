"""Stored suggestions: listing them, and picking those that go into an upload sheet."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from ad_account.errors import Refusal
from ad_account.sheet_rows import KINDS
from ad_account.wording import listing
from bidwright.results import Suggestion
from bidwright.workspace import Workspace
from storage.suggestions import load_suggestions

# Kinds and numbers of suggestions, or "all". One string may hold several, separated by commas.
Include = str | Iterable[str | int]


def listed_suggestions(space: Workspace, run_ids: Sequence[int]) -> list[Suggestion]:
    return [Suggestion(**row) for row in load_suggestions(space.connection, run_ids).iter_rows(named=True)]


def names_in(include: Include) -> list[str]:
    """Refuses a name that no run could have, so that a slip is caught before the work is done."""
    text = include if isinstance(include, str) else ",".join(map(str, include))
    names = [
        name if name.isdecimal() or name == "all" else name.removesuffix("s") + "s"
        for name in re.findall(r"[^,\s]+", text.lower())
    ]
    if unknown := [name for name in names if not name.isdecimal() and name not in (*KINDS, "all")]:
        remedy = f"Name {listing(KINDS, 'or', most=len(KINDS))}, or suggestions' numbers, or all."
        raise Refusal(f"“{unknown[0]}” is not a kind of suggestion.", remedy, place="--include")
    return names


def numbers_of(space: Workspace, run_id: int, include: Include) -> list[int]:
    if not (names := names_in(include)):
        return []
    offered = load_suggestions(space.connection, [run_id]).drop_nulls("number")
    number = pl.col("number").cast(pl.String)
    if unknown := [name for name in names if name.isdecimal() and offered.filter(number == name).is_empty()]:
        raise Refusal(
            f"Run {run_id} has no suggestion {unknown[0]}.",
            "`bidwright suggestions` lists them.",
            place="--include",
        )
    wanted = pl.Series(names, dtype=pl.String).implode()
    return offered.filter(pl.lit("all" in names) | pl.col("kind").is_in(wanted) | number.is_in(wanted))[
        "number"
    ].to_list()
