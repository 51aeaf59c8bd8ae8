"""Which earlier goals a follow-up such as "make it 25" or "same for the rugs" is about."""

from collections.abc import Sequence
from dataclasses import replace

from planner.amending import amended, can_take, swaps_kind
from planner.compiling import VALUES, draft_from, with_topic
from planner.desk import Desk, Made, Question
from planner.directory import Directory
from planner.drafts import Draft
from planner.reading import DATES, SCOPES, Role
from planner.scopes import scope_of


def repeated(change: Draft, desk: Desk, waiting: Sequence[Draft]) -> Desk:
    recent = [*waiting, *desk.drafts] or [each.draft for each in desk.last_made]
    models = [draft for draft in recent if can_take(draft, change)]
    if not models:
        return desk.drafting(with_topic(change))
    chosen = models[-1:] if change.having(*VALUES) or desk.drafts else models
    unscoped = (
        draft.swapping(draft.having(*SCOPES) if change.having(*SCOPES) else [], []) for draft in chosen
    )
    return desk.drafting(*(amended(draft, change, None) for draft in unscoped))


def corrected(change: Draft, desk: Desk, directory: Directory) -> Desk:
    found, change = _meant(change, desk, directory)
    if not found:
        return desk.drafting(with_topic(change))

    def correcting(chosen: Sequence[Made]) -> Desk:
        displaced = (old for each in chosen for old in each.displaced)
        restored = desk.without(*(each.goal for each in chosen)).adding(*displaced)
        return restored.drafting(*(amended(each.draft, change, each.goal.scope) for each in chosen))

    narrows = all(detail.excluded or detail.role in (*DATES, Role.ALWAYS) for detail in change.details)
    moves_all = len({each.goal.scope for each in found}) == 1 and not change.having(*VALUES)
    suits_all = not change.topic and (narrows or moves_all) and all(each in desk.last_made for each in found)
    if len(found) > 1 and not suits_all:
        options = [(directory.sentence(each.goal), correcting([each])) for each in found]
        raise Question("Which goal should change?", desk, options)
    return correcting(found)


def _meant(change: Draft, desk: Desk, directory: Directory) -> tuple[list[Made], Draft]:
    """The goals that it may be about, from the latest message that has any, and what it changes in them."""
    spoken, stored = (
        list(reversed(desk.made)),
        tuple(Made(draft_from(goal), goal) for goal in desk.goals.goals),
    )
    fitting = [[each for each in turn if can_take(each.draft, change)] for turn in (*spoken, stored)]
    names = [detail for detail in change.having(*SCOPES) if not detail.excluded or detail.role == Role.BRAND]
    if names and change.having(*VALUES):
        # In "make the lamps 28" the name says which goal, if there is one on the lamps.
        scope = scope_of(replace(change, details=tuple(names)), directory)
        for turn in fitting:
            if found := [each for each in turn if directory.alike(each.goal.scope, scope)]:
                return found, change.swapping(names, [])
    # The less it says of which goal it means, the less far back it may reach.
    if names or not (change.topic or change.having(*VALUES)):
        fitting = fitting[:-1][:1]
    elif not change.topic:
        fitting = fitting[:-1]
    other_kind = [each for each in desk.last_made if swaps_kind(each.draft, change)]
    return next(filter(None, fitting), other_kind), change
