"""Turning all of a desk's drafts into goals, or none of them."""

from collections.abc import Sequence
from dataclasses import replace

from intents.goals import BidLimits, Goal, Objective, Scope, StepLimit, StockGuard
from planner.checking import INSIST, contradiction, limits_of, question_slips, replaces
from planner.compiling import draft_from, goal_of
from planner.desk import Desk, Made, Question
from planner.directory import Directory
from planner.drafts import Detail, Doubt, Draft
from planner.reading import Role
from planner.scopes import scope_of


def checked_goal(draft: Draft, directory: Directory) -> Goal:
    goal = goal_of(draft, directory)
    question_slips(draft, goal, directory)
    return goal


def settle(desk: Desk, directory: Directory) -> Desk:
    """Raises a `Question` about the first draft that is in doubt."""
    directory, made = directory.with_terms(desk.goals.brand_terms), []
    # "Everything else" can be worked out only once the rest is clear.
    for at, draft in sorted(enumerate(desk.drafts), key=lambda pair: bool(pair[1].having(Role.REST))):
        try:
            made.append(Made(draft, checked_goal(_with_rest(draft, desk, directory), directory)))
        except Doubt as doubt:
            options = [(label, _choosing(desk, at, doubt.about, detail)) for label, detail in doubt.options]
            raise Question(doubt.question, replace(desk, in_doubt=doubt.about), options) from None
    if pair := contradiction([each.goal for each in made], directory):
        options = [
            (
                directory.sentence(made[kept].goal),
                replace(desk, drafts=tuple(draft for draft in desk.drafts if draft is not made[gone].draft)),
            )
            for kept, gone in (pair, pair[::-1])
        ]
        raise Question("Those two contradict each other. Which should hold?", desk, options)
    settled = replace(desk, drafts=(), in_doubt=None)
    placed: list[Made] = []
    for each in made:
        displaced = tuple(old for old in settled.goals.goals if replaces(each.goal, old, directory))
        goal = _keeping_other_limits(each.goal, displaced, desk, directory)
        # A goal that is only said again stays as it is, and so keeps the day from which it counts.
        goal = next((old for old in displaced if limits_of(old) == limits_of(goal)), goal)
        draft = each.draft if limits_of(goal) == limits_of(each.goal) else draft_from(goal)
        placed = [*(other for other in placed if other.goal not in displaced), Made(draft, goal, displaced)]
        settled = settled if goal in displaced else settled.without(*displaced).adding(goal)
    return (
        replace(settled, made=(*settled.made, tuple(placed)), subject=placed[-1].goal.scope)
        if placed
        else settled
    )


def _keeping_other_limits(goal: Goal, displaced: Sequence[Goal], desk: Desk, directory: Directory) -> Goal:
    """A new floor keeps the old cap, and so on: stating one limit must not lift another."""
    if not isinstance(goal, BidLimits | StepLimit | StockGuard) or not displaced:
        return goal
    limits = {name: value for each in (*displaced, goal) for name, value in limits_of(each).items()}
    merged = goal.model_copy(update=limits)
    if (
        isinstance(merged, BidLimits)
        and merged.min_bid
        and merged.max_bid
        and merged.min_bid > merged.max_bid
    ):
        text = f"That contradicts “{directory.sentence(displaced[0])}” Should this take its place?"
        raise Question(text, desk, [(directory.sentence(goal), desk.without(*displaced))])
    return merged


def _with_rest(draft: Draft, desk: Desk, directory: Directory) -> Draft:
    """Leave out of "everything else" what this message names, or failing that what earlier goals do."""
    if not draft.having(Role.REST):
        return draft
    candidates = [
        [scope_of(each, directory) for each in desk.drafts if not each.having(Role.REST)],
        [each.goal.scope for turn in desk.made for each in turn if each.draft.topic == draft.topic],
        [each.goal.scope for each in desk.last_made],
        [goal.scope for goal in desk.goals.goals if isinstance(goal, Objective)],
    ]
    narrow = (
        [scope for scope in scopes if scope.named() or scope.brand_terms is not None] for scopes in candidates
    )
    named: list[Scope] = next(filter(None, narrow), [])
    if not named:
        raise Doubt("Everything apart from what?", draft.having(Role.REST)[0])
    return draft.swapping(
        [], [Detail(Role.PRODUCT, value=scope, excluded=True) for scope in dict.fromkeys(named)]
    )


def _choosing(desk: Desk, at: int, about: Detail | None, chosen: Detail) -> Desk:
    """An answer about a name or a figure holds for every draft that has it."""

    def answered(position: int, draft: Draft) -> Draft:
        if position != at and about not in draft.details:
            return draft
        return replace(draft, insisted=True) if chosen is INSIST else draft.swapping([about], [chosen])

    return replace(desk, drafts=tuple(answered(*pair) for pair in enumerate(desk.drafts)))
