"""A form for each kind of goal, made from its type, and the goals that a filled form asks for.

A form's values are text, keyed by the goal's path to each field, as in `scope.exclude.skus`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic.fields import FieldInfo

from ad_account.errors import Refusal
from intents.goals import PRODUCT_KEYS, Goal, GoalSet, Objective, Scope, Tacos
from intents.goals_file import describe_problem
from intents.values import Fraction

Input = Literal["percent", "money", "number", "choice", "lines", "date", "text"]

_TITLES = {
    "efficiency": "ACOS ceiling",
    "cpa": "Cost per order",
    "tacos": "TACOS ceiling",
    "liquidate": "Clear stock",
}
_LABELS = {
    "max_up": "Largest raise",
    "max_down": "Largest cut",
    "min_margin": "Margin to leave",
    "min_days_cover": "Fewest days of cover",
    "min_units": "Fewest units",
    "spent": "Already spent in this period",
    "start": "First day",
    "end": "Last day",
}
_WORDS = {"max": "highest", "min": "lowest", "skus": "SKUs", "asins": "ASINs", "ids": "IDs"} | {
    word: word.upper() for word in ("acos", "tacos", "cpa", "cpc")
}
_NOT_MONEY = ("min_days_cover", "min_units")
_SHARED = ("kind", "scope", "window", "said")
_BRAND = {"true": "Only brand terms", "false": "All but brand terms"}


@dataclass(frozen=True)
class FormField:
    """`choices` maps each value to its label. A `lines` field has one name on each line."""

    path: str
    label: str
    input: Input
    required: bool = False
    choices: Mapping[str, str] | None = None


@dataclass(frozen=True)
class GoalForm:
    kind: str
    title: str
    meaning: str
    is_objective: bool
    own: list[FormField]
    scope: list[FormField]
    exclude: list[FormField]
    window: list[FormField]

    @property
    def fields(self) -> list[FormField]:
        return [*self.own, *self.scope, *self.exclude, *self.window, FormField("said", "Your words", "text")]


def _label(name: str) -> str:
    words = " ".join(_WORDS.get(word, word) for word in name.split("_"))
    return _LABELS.get(name, words[0].upper() + words[1:])


def _parts(annotation: object) -> Iterator[object]:
    """A type, and everything that it is made of."""
    yield annotation
    for part in get_args(annotation):
        yield from _parts(part)


def _own_field(name: str, field: FieldInfo) -> FormField:
    parts = [*_parts(field.annotation), *field.metadata]
    choices = next((get_args(part) for part in parts if get_origin(part) is Literal), None)
    if choices:
        return FormField(
            name, _label(name), "choice", field.is_required(), {each: _label(each) for each in choices}
        )
    is_fraction = get_args(Fraction)[-1] in parts
    return FormField(
        name,
        _label(name),
        "percent" if is_fraction else "number" if name in _NOT_MONEY else "money",
        field.is_required(),
    )


def _scope_fields(path: str, goal: type[BaseModel]) -> list[FormField]:
    if goal is Tacos:
        return [FormField(f"{path}.{name}", _label(name), "lines") for name in PRODUCT_KEYS]
    names = [name for name in Scope.model_fields if name not in ("brand_terms", "exclude")]
    return [
        *(FormField(f"{path}.{name}", _label(name), "lines") for name in names),
        FormField(f"{path}.brand_terms", "Brand terms", "choice", choices=_BRAND),
    ]


def _form(goal: type[BaseModel]) -> GoalForm:
    kind, meaning = (
        goal.model_fields["kind"].default,
        (goal.__doc__ or "").partition(". ")[0].strip().rstrip("."),
    )
    for name in goal.model_fields:
        meaning = meaning.replace(f"`{name}`", f"a stated {name.partition('_')[2] or name}")
    return GoalForm(
        kind=kind,
        title=_TITLES.get(kind, _label(kind)),
        meaning=f"{meaning}.",
        is_objective=goal in get_args(Objective),
        own=[_own_field(name, field) for name, field in goal.model_fields.items() if name not in _SHARED],
        scope=_scope_fields("scope", goal),
        exclude=_scope_fields("scope.exclude", goal),
        window=[FormField(f"window.{name}", _label(name), "date") for name in ("start", "end")],
    )


@cache
def goal_forms() -> dict[str, GoalForm]:
    return {form.kind: form for form in map(_form, get_args(Goal))}


def form_for(kind: str) -> GoalForm:
    if kind not in goal_forms():
        raise Refusal(f"“{kind}” is not a kind of goal.", f"The kinds are {', '.join(goal_forms())}.")
    return goal_forms()[kind]


def values_of(goal: Mapping[str, Any]) -> dict[str, str]:
    """A goal, as the goals file has it, as the values of its form."""
    values = {"kind": goal["kind"]}
    for field in form_for(goal["kind"]).fields:
        value: Any = goal
        for key in field.path.split("."):
            value = value.get(key) if value else None
        if value is not None:
            values[field.path] = _as_text(field, value)
    return values


def _as_text(field: FormField, value: Any) -> str:
    match field.input:
        case "lines":
            return "\n".join(value)
        case "choice":
            return str(value).lower()
        case "percent" | "money" | "number" if not isinstance(value, str):
            return f"{(Decimal(str(value)) * (100 if field.input == 'percent' else 1)).normalize():f}"
    return str(value).removesuffix("%") if field.input == "percent" else str(value)


def read_goals(written: str) -> GoalSet:
    """Goals from JSON of the goals file's shape."""
    try:
        return GoalSet.model_validate_json(written)
    except ValidationError as invalid:
        raise describe_problem(invalid.errors()[0]) from invalid


def goal_numbered(goals: GoalSet, number: int) -> dict[str, Any]:
    if not 1 <= number <= len(goals.goals):
        raise Refusal(f"There is no goal {number}.", "Look at the goals again.")
    return goals.goals[number - 1].as_written()


def without(goals: GoalSet, number: int) -> GoalSet:
    goal_numbered(goals, number)
    return goals.model_copy(update={"goals": goals.goals[: number - 1] + goals.goals[number:]})


def with_brand_terms(goals: GoalSet, lines: str) -> GoalSet:
    return goals.model_copy(update={"brand_terms": tuple(_names(lines.replace(",", "\n")))})


def with_form(goals: GoalSet, values: Mapping[str, str], number: int | None = None) -> GoalSet:
    """`goals` with a filled form's goal added, or put in the place of goal `number`."""
    form = form_for(values.get("kind", ""))
    written: dict[str, Any] = {"kind": form.kind}
    # No form has a field for an exception to an exception, so one from a goals file is carried over.
    if number and (inner := goal_numbered(goals, number).get("scope", {}).get("exclude", {}).get("exclude")):
        written["scope"] = {"exclude": {"exclude": inner}}
    for field in form.fields:
        if text := values.get(field.path, "").strip():
            *parents, name = field.path.split(".")
            holder = written
            for parent in parents:
                holder = holder.setdefault(parent, {})
            percent = f"{text.removesuffix('%')}%"
            holder[name] = {"lines": _names(text), "percent": percent}.get(field.input, text)
        elif field.required:
            raise Refusal(f"{field.label} is empty.", "Fill it in.")
    try:
        (goal,) = GoalSet.model_validate({"goals": [written]}).goals
    except ValidationError as invalid:
        problem = describe_problem(invalid.errors()[0])
        cause = problem.cause.removeprefix(f"{form.kind}: ")
        for field in [*form.own, *form.scope]:
            name = field.path.removeprefix("scope.")
            cause = cause.replace(name, field.label) if "_" in name else cause
        remedy = "Write it like 30." if "percentage" in cause else problem.remedy
        raise Refusal(cause[0].upper() + cause[1:], remedy) from invalid
    if not number:
        return goals.adding(goal)
    return goals.model_copy(update={"goals": (*goals.goals[: number - 1], goal, *goals.goals[number:])})


def _names(lines: str) -> list[str]:
    return [name for line in lines.splitlines() if (name := line.strip())]
