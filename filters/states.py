"""The filters that judge pausing and enabling."""

from collections.abc import Iterator

import polars as pl

from filters.verdicts import gather, verdicts
from intents.goals import Freeze, Pause, Protect
from intents.plan import STALE_AFTER_DAYS, Plan
from intents.reach import Reach
from intents.rules import Rule
from intents.switches import covered_by, entities, paused_by

_KEY = ["entity", "id"]
_STATES = ["enabled", "paused", "archived"]


def judge_states(plan: Plan, stated: pl.DataFrame) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Split rows (`entity`, `id`, `state`) into the switches that may be made, and verdicts on the rest."""
    if stated.is_empty():
        return stated, gather([])
    rows = stated.join(entities(plan.account).rename({"state": "was"}), on=_KEY).sort(_KEY)
    found, allowed = [], rows
    for rule, reach, broken in _breaches(plan, rows):
        found.append(verdicts(plan, broken.select("target", "campaign", target_id="id"), rule, reach))
        allowed = allowed.join(broken, on=_KEY, how="anti")
    return allowed.select(stated.columns).sort(_KEY), gather(found)


def _breaches(plan: Plan, rows: pl.DataFrame) -> Iterator[tuple[Rule, Reach | None, pl.DataFrame]]:
    enabled = pl.col("state") == "enabled"
    yield Rule.INVALID_STATE, None, rows.filter(~pl.col("state").is_in(_STATES))
    changes = rows.filter(pl.col("state").is_in(_STATES), pl.col("state") != pl.col("was"))
    yield Rule.STALE_DATA, None, changes.filter(enabled & (plan.data_age > STALE_AFTER_DAYS))
    for _, reach in plan.of(Pause):
        held = paused_by(plan.account, reach)
        yield Rule.PAUSE, reach, rows.filter(enabled).join(held, on=_KEY, how="semi")
        # What a goal says to pause may be paused, frozen or protected though it is.
        changes = changes.join(
            changes.filter(state="paused").join(held, on=_KEY, how="semi"), on=_KEY, how="anti"
        )
    for _, reach in plan.of(Freeze):
        yield Rule.FREEZE, reach, changes.join(covered_by(plan.account, reach), on=_KEY, how="semi")
    for _, reach in plan.of(Protect):
        protected = covered_by(plan.account, reach)
        yield Rule.PROTECT, reach, changes.filter(~enabled).join(protected, on=_KEY, how="semi")
