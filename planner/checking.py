"""Signs that a well-formed goal is not what its owner meant."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

import numpy as np

from ad_account.marketplaces import MICROS
from intents.conflicts import cautions, days_of_goal
from intents.goals import BidLimits, Freeze, Goal, Objective, Pause, Protect
from intents.readback import describe_scope
from planner.directory import Directory
from planner.drafts import Detail, Doubt, Draft
from planner.reading import Role

# With no price to judge by, a bid this many times the account's highest is taken for a slip.
_IMPLAUSIBLE_BID = 15
INSIST = Detail(Role.ALWAYS, words="as said")


def question_slips(draft: Draft, goal: Goal, directory: Directory) -> None:
    reach, market = directory.reach(goal), directory.account.marketplace
    if not reach.targets.any():
        raise Doubt(f"No keyword or target falls under {describe_scope(goal.scope)}. What should it cover?")
    if draft.insisted:
        return
    caution, options = next(cautions(directory.account, reach), None), [(directory.sentence(goal), INSIST)]
    if isinstance(goal, BidLimits):
        bid = max(goal.max_bid or 0, goal.max_cpc or 0, goal.min_bid or 0)
        if caution or bid > _IMPLAUSIBLE_BID * directory.account.bids.max() / MICROS:
            detail = (draft.having(Role.MAX, Role.AMOUNT) or draft.having(Role.MIN))[0]
            options.insert(0, (market.money(bid / Decimal(100)), detail.meaning(bid / Decimal(100))))
            raise Doubt(
                caution or f"{market.money(bid)} is far above any bid in this account.", detail, options
            )
    if caution:
        raise Doubt(f"{caution} Do you want it all the same?", options=options)


def replaces(new: Goal, old: Goal, directory: Directory) -> bool:
    """Whether the new goal restates the old one. A daily cap and a monthly one stand side by side."""
    same_period = getattr(new, "period", None) == getattr(old, "period", None)
    return (
        new.kind == old.kind
        and same_period
        and _days(new, directory.today) == _days(old, directory.today)
        and directory.alike(new.scope, old.scope)
    )


def _days(goal: Goal, today: date) -> tuple[date, date]:
    first, last = days_of_goal(goal)
    return max(first, today), last


def contradiction(goals: Sequence[Goal], directory: Directory) -> tuple[int, int] | None:
    """The positions of two goals of one message that cannot both be meant."""
    for at, goal in enumerate(goals):
        for other_at, other in enumerate(goals):
            if other_at != at and (
                _differs_from(goal, other, directory) or _smothers(goal, other, directory)
            ):
                return at, other_at
    return None


def limits_of(goal: Goal) -> dict[str, object]:
    return {
        name: value for name, value in goal if value is not None and name not in ("scope", "window", "said")
    }


def _differs_from(goal: Goal, other: Goal, directory: Directory) -> bool:
    theirs = limits_of(other)
    return any(theirs.get(name, value) != value for name, value in limits_of(goal).items()) and replaces(
        goal, other, directory
    )


def _smothers(goal: Goal, other: Goal, directory: Directory) -> bool:
    """Whether a freeze or a pause leaves the other goal no target and no day to act on."""
    needs_room = isinstance(other, Objective) or (isinstance(other, Protect) and isinstance(goal, Pause))
    if not (isinstance(goal, Freeze | Pause) and needs_room):
        return False
    (first, last), (its_first, its_last) = _days(goal, directory.today), _days(other, directory.today)
    spared = directory.reach(other).targets & ~directory.reach(goal).targets
    return first <= its_first and its_last <= last and not np.any(spared)
