"""The goals file: YAML text to a `GoalSet`, with mistakes named by line."""

import re
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from itertools import count
from typing import Any, get_args

import yaml
from pydantic import ValidationError
from pydantic_core import ErrorDetails

from ad_account.errors import Refusal
from ad_account.limits import MOST_VALUES_IN_GOALS
from intents.goals import Goal, GoalSet, Scope, Window

_KINDS = {kind.model_fields["kind"].default: kind for kind in get_args(Goal)}
_NOTHING = ("", "~", "null", "Null", "NULL")
_DEEPEST, _TOO_DEEP = 12, "This nests too deeply, or refers to itself."
_EXAMPLE = "`bidwright goals init` writes an example."


def parse_goals(text: str) -> GoalSet:
    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", None)
        remedy = "Indent with spaces, and put quotes round text that holds a colon or a bracket."
        cause = f"This is not valid YAML: {problem or 'it holds a character that text cannot'}."
        raise Refusal(cause, remedy, place=mark and f"line {mark.line + 1}") from error
    except RecursionError:
        raise Refusal(_TOO_DEEP, _EXAMPLE) from None
    if not isinstance(root, yaml.MappingNode):
        raise Refusal(
            "This file has no `goals:` list.", f"To remove every goal, write `goals: []`. {_EXAMPLE}"
        )
    try:
        return GoalSet.model_validate(_plain(root, 0, count()))
    except ValidationError as invalid:
        # A misspelt key also shows as a missing one, and the misspelling is the better clue.
        problem = min(invalid.errors(), key=lambda found: found["type"] != "extra_forbidden")
        raise describe_problem(problem).at(f"line {_line_of(root, problem['loc'])}") from invalid


def _plain(node: yaml.Node, depth: int, seen: Iterator[int]) -> Any:
    """Scalars stay text, so that YAML cannot turn the SKU 0123 into 83, or the keyword `no` into False."""
    # A few lines of YAML aliases can stand for billions of values.
    if next(seen) > MOST_VALUES_IN_GOALS:
        raise Refusal(
            f"The goals hold over {MOST_VALUES_IN_GOALS:,} values.",
            "Name campaigns or categories, not each target.",
        )
    if depth > _DEEPEST:
        raise Refusal(_TOO_DEEP, _EXAMPLE, place=f"line {node.start_mark.line + 1}")
    if isinstance(node, yaml.SequenceNode):
        return [_plain(item, depth + 1, seen) for item in node.value]
    if isinstance(node, yaml.ScalarNode):
        return node.value
    fields: dict[str, Any] = {}
    for key, value in node.value:
        name, place = _key(key), f"line {key.start_mark.line + 1}"
        if name in fields:
            raise Refusal(
                f"{name} is given twice.", "Keep one, or start a second goal with `- kind:`.", place=place
            )
        fields[name] = _plain(value, depth + 1, seen)
        if isinstance(value, yaml.ScalarNode) and not value.style and value.value in _NOTHING:
            # Read as absent, a forgotten scope or limit would widen the goal.
            if not value.value and name != ("said" if depth else "brand_terms"):
                remedy = (
                    "List some, or for none write `goals: []`."
                    if name == "goals"
                    else "Fill it in or remove it."
                )
                raise Refusal(f"{name} is empty.", remedy, place=place)
            fields[name] = None
    return {name: value for name, value in fields.items() if value is not None}


def _key(node: yaml.Node) -> str:
    return re.sub(r"[\s-]+", "_", str(node.value).strip().lower())


def _line_of(node: yaml.Node, path: Sequence[int | str]) -> int:
    for step in path:
        if isinstance(node, yaml.SequenceNode) and isinstance(step, int):
            node = node.value[step]
        elif isinstance(node, yaml.MappingNode):
            node = next((value for key, value in node.value if _key(key) == step), node)
    return node.start_mark.line + 1


def describe_problem(problem: ErrorDetails) -> Refusal:
    path = problem["loc"]
    names = [step for step in path if isinstance(step, str)]
    field = names[-1] if names else "the goal"
    place = (
        f"goal {path[1] + 1}" if len(path) > 1 and path[0] == "goals" and isinstance(path[1], int) else None
    )
    match problem["type"]:
        case "union_tag_invalid" | "union_tag_not_found":
            kind = problem.get("ctx", {}).get("tag")
            cause = f"{kind!r} is not a kind of goal." if kind else "This goal has no kind."
            return Refusal(cause, f"The kinds are {', '.join(_KINDS)}.", place=place)
        case "extra_forbidden":
            owners = {**_KINDS, "scope": Scope, "exclude": Scope, "window": Window}
            known = list(owners.get(names[-2] if len(names) > 1 else "", GoalSet).model_fields)
            near = get_close_matches(field, known, n=1)
            remedy = f"Did you mean {near[0]}?" if near else f"The keys here are {', '.join(known)}."
            return Refusal(f"{field} is not a key that belongs here.", remedy, place=place)
        case "missing":
            return Refusal(f"{field} is missing.", f"Add it. {_EXAMPLE}", place=place)
        case kind if kind.startswith("date_"):
            return Refusal(
                f"{field}: {problem['input']!r} is not a date.", "Write it like 2027-01-31.", place=place
            )
    message = problem["msg"].removeprefix("Value error, ")
    cause, _, remedy = message.partition("; ")
    return Refusal(
        f"{field}: {cause}.", f"{remedy[:1].upper()}{remedy[1:]}." if remedy else "Correct it.", place=place
    )
