"""Which goals a request such as "unpause the lamps" takes away."""

from intents.goals import Goal
from intents.readback import describe_scope
from planner.amending import amended
from planner.compiling import KINDS, draft_from, topic_of
from planner.desk import Desk, Question
from planner.directory import Directory
from planner.drafts import Detail, Draft
from planner.figures import whole_number
from planner.reading import SCOPES, Role
from planner.scopes import scope_of


def removed(request: Draft, desk: Desk, directory: Directory) -> Desk:
    found, scope = _of_kind_or_number(request, desk), scope_of(request, directory)
    same = [goal for goal in found if directory.alike(goal.scope, scope)]
    if found and request.having(Role.ALL, Role.NUMBER):
        return desk.without(*found)
    if found and not request.having(*SCOPES):
        chosen = [each.goal for each in desk.last_made if each.goal in found] or same or found
        if len(chosen) > 1:
            options = [(directory.sentence(goal), desk.without(goal)) for goal in chosen]
            raise Question("Which goal should go?", desk, [*options, ("all of them", desk.without(*chosen))])
        return desk.without(*chosen)
    named = directory.reach(scope).targets
    touching = {goal: targets for goal in found if ((targets := directory.reach(goal).targets) & named).any()}
    within = [goal for goal, targets in touching.items() if not (targets & ~named).any()]
    if gone := (same if request.topic else []) or within:
        return desk.without(*gone)
    if touching and request.topic:
        # Only a part of their scope is named, so the rest of each goal stays.
        left_out = Draft(None, (Detail(Role.PRODUCT, value=scope, excluded=True),), request.said)
        return desk.without(*touching).drafting(
            *(amended(draft_from(goal), left_out, None) for goal in touching)
        )
    if request.having(Role.NUMBER):
        return desk.noting("No goal has that number.")
    kind = f"{KINDS[request.topic]} " if request.topic in KINDS else ""
    return desk.noting(f"No {kind}goal is set on {describe_scope(scope)}, so there is none to remove.")


def _of_kind_or_number(request: Draft, desk: Desk) -> list[Goal]:
    if numbers := [whole_number(detail) for detail in request.having(Role.NUMBER)]:
        # Goals keep the numbers that they were shown with while one message removes several.
        return [
            goal
            for number, goal in enumerate((desk.before or desk).goals.goals, start=1)
            if number in numbers
        ]
    return [goal for goal in desk.goals.goals if request.topic is None or topic_of(goal) == request.topic]
