"""Signs that a reading which makes good goals may still not be what the message said."""

from collections import Counter
from collections.abc import Sequence

from intents.goals import GoalSet
from planner.desk import Desk, Question
from planner.directory import Directory
from planner.editing import edit, edits_in
from planner.reading import NAMES, NUMBERS, SCOPES, Act, Mark, Reading, Request, Role
from planner.retrieval import query_words
from planner.text import places, tidy

_UNSURE = "I am not sure that I read that right. Do you mean:"


def question_reading(
    edits: Sequence[Request],
    runner_up: Reading | None,
    message: str,
    before: Desk,
    after: Desk,
    directory: Directory,
) -> None:
    """Raises a `Question` if another reading is plausible and comes to other goals."""
    if _reuses_a_number(edits, message):
        raise Question(_UNSURE, before, [(_difference(before.goals, after.goals, directory), after)])
    others = [
        *([edits_in(runner_up)] if runner_up else []),
        *_with_overlooked_category(edits, message, directory),
    ]
    for other in others:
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
        if len(labelled) == len(options):
            raise Question(_UNSURE, before, list(labelled.items()))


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
