"""What a model did to an account's goals that no person has confirmed."""

from collections.abc import Iterator
from typing import Any

from ad_account.wording import listing
from bidwright.workspace import Workspace
from intents.goals import GoalSet
from intents.readback import read_back
from storage import ads_api
from storage.goals import load_goals


def unconfirmed(space: Workspace, revision: int | None) -> tuple[list[dict[str, Any]], list[str]]:
    """A revision's unconfirmed goals as written, and a caution for each of those and each other change."""
    connection = space.connection
    stated = load_goals(connection, revision).stated
    confirmed = [
        goal for apply in ads_api.list_applies(connection, space.stored) for goal in apply.confirmed_goals
    ]
    doubtful = {
        number: goal
        for number in ads_api.unreviewed_goals(connection, revision)
        if (goal := stated.goals[number - 1]).as_written() not in confirmed
    }
    cautions = [
        f"A model read goal {number} from “{goal.said}”, and no person has "
        f"confirmed it: {read_back(goal, space.market)}"
        for number, goal in doubtful.items()
    ]
    others = dict.fromkeys(_other_changes(space, revision, stated))
    return [goal.as_written() for goal in doubtful.values()], [*cautions, *others]


def _other_changes(space: Workspace, revision: int | None, now: GoalSet) -> Iterator[str]:
    """To lose a limit, or the brand terms that it rests on, can cost more than any new goal."""
    for change in ads_api.unreviewed_changes(space.connection, space.stored, revision):
        before, after = (load_goals(space.connection, each).stated for each in change)
        for goal in after.lacking(before):
            if goal in now.lacking(before):
                sentence = read_back(goal, space.market)
                yield f"A model removed a goal, and no person has confirmed that: {sentence}"
        old, new, kept = (set(each.brand_terms) for each in (before, after, now))
        for verb, terms in [("added", (new - old) & kept), ("removed", old - new - kept)]:
            if terms:
                named = listing(f"“{term}”" for term in sorted(terms))
                yield f"A model {verb} brand terms, and no person has confirmed that: {named}."
