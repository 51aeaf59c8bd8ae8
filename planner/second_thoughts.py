"""Signs that a reading which makes good goals may still not be what the message said."""

import re
from collections import Counter
from collections.abc import Sequence

from intents.goals import GoalSet
from planner.checking import limits_of, replaces
from planner.desk import Desk, Question
from planner.directory import Directory
from planner.editing import edit, edits_in
from planner.reading import NAMES, NUMBERS, SCOPES, Act, Mark, Reading, Request, Role
from planner.retrieval import query_words
from planner.text import places, tidy

UNSURE = "I am not sure that I read that right. Do you mean:"
_NUMBER_NEXT = re.compile(r"[ :=@$€£]*\d")


def question_reading(
    edits: Sequence[Request],
    runner_up: Reading | None,
    message: str,
    before: Desk,
    after: Desk,
    directory: Directory,
) -> None:
    """Raises a `Question` if another reading is plausible and comes to other goals."""
    if _reuses_a_number(edits, message) or _skips_a_number(edits, message):
        raise Question(UNSURE, before, [(_difference(before.goals, after.goals, directory), after)])
    overlooked = _with_overlooked_category(edits, message, directory)
    for other in [*overlooked, *([edits_in(runner_up)] if runner_up else [])]:
        try:
            options = [after, edit(before, other, message, directory)] if other else [after]
        except Question:
            # It saw a name that fits nothing, where the first saw none and so took the whole account.
            if _named(edits) or not _named(other):
                continue
            options = [after]
        labelled = {
            _difference(before.goals, each.goals, directory): each
            for each in options
            if each.goals != before.goals
        }
        agree = len(options) == 2 and _come_to_the_same(after.goals, options[1].goals, directory)
        if len(labelled) == len(options) and not agree:
            likeliest_first = list(labelled.items())[:: -1 if other in overlooked else 1]
            raise Question(UNSURE, before, likeliest_first)


def _named(requests: Sequence[Request]) -> bool:
    return any(mark.role in NAMES for request in requests for mark in request.marks)


def _reuses_a_number(edits: Sequence[Request], message: str) -> bool:
    """Whether one figure of the message was given to goals of different kinds."""
    uses = {
        (request.topic, tidy(mark.words or "").strip("$€£% "))
        for request in edits
        for mark in request.marks
        if mark.role in NUMBERS
    }
    return any(
        kinds > len(places(words, message))
        for words, kinds in Counter(words for _, words in uses).items()
        if kinds > 1
    )


def _skips_a_number(edits: Sequence[Request], message: str) -> bool:
    """Whether a figure right after a name went unused, as when one goal of a list is missed."""
    marks = [
        (mark.role, place)
        for request in edits
        for mark in request.marks
        for place in places(tidy(mark.words or ""), message)
    ]
    following = (_NUMBER_NEXT.match(message, end) for role, (_, end) in marks if role in NAMES)
    return any(
        found and not any(start < found.end() <= end for _, (start, end) in marks) for found in following
    )


def _come_to_the_same(first: GoalSet, second: GoalSet, directory: Directory) -> bool:
    return len(first.goals) == len(second.goals) and all(
        any(
            limits_of(goal) == limits_of(other) and replaces(goal, other, directory) for other in second.goals
        )
        for goal in first.goals
    )


def _with_overlooked_category(
    edits: Sequence[Request], message: str, directory: Directory
) -> list[list[Request]]:
    """Missing a scope widens a goal to the whole account, which is the costliest way to misread."""
    marks = [mark for request in edits for mark in request.marks]
    if any(request.act != Act.SET for request in edits) or any(mark.role in SCOPES for mark in marks):
        return []
    used = {stem for mark in marks for _, stem in query_words(mark.words or "")}
    categories = directory.products["category"].drop_nulls().unique()
    known = {stem for _, stem in query_words(" ".join(categories))} - used
    found = (
        Mark(role=Role.PRODUCTS, excluded=False, words=word, english=None)
        for word, stem in query_words(message)
        if stem in known
    )
    return [
        [request.model_copy(update={"marks": [*request.marks, mark]}) for request in edits] for mark in found
    ][:1]


def _difference(before: GoalSet, after: GoalSet, directory: Directory) -> str:
    added = [directory.sentence(goal) for goal in after.goals if goal not in before.goals]
    gone = [f"Remove: {directory.sentence(goal)}" for goal in before.goals if goal not in after.goals]
    return " ".join(added + gone) or f"Brand terms: {', '.join(after.brand_terms)}."
