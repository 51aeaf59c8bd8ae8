"""How a correction such as "sorry, 60" or "only the black one" changes an earlier draft."""

from dataclasses import replace

from intents.goals import Scope
from planner.compiling import FIELDS, VALUES, with_topic
from planner.drafts import Detail, Doubt, Draft
from planner.reading import DATES, MATCH_TYPES, NAMES, NUMBERS, SCOPES, Role, Topic

_OBJECTIVES = {Topic.EFFICIENCY, Topic.CPA, Topic.PROFIT, Topic.GROW, Topic.LIQUIDATE}
_WHOLE_SCOPES = (*NAMES, Role.SAME, Role.REST, Role.ALL)


def can_take(draft: Draft, change: Draft) -> bool:
    """Whether the change's kind and figures make sense for this draft."""
    fields = FIELDS.get(draft.topic or change.topic or Topic.EFFICIENCY, {})
    fits = all(
        detail.role in fields or (detail.role == Role.AMOUNT and fields) for detail in change.having(*VALUES)
    )
    a_ceiling = (
        change.topic == Topic.EFFICIENCY and draft.topic in _OBJECTIVES and bool(change.having(*VALUES))
    )
    return draft.topic is None or (fits and (change.topic in (None, draft.topic) or a_ceiling))


def swaps_kind(draft: Draft, change: Draft) -> bool:
    """Whether the change names another kind of goal in this one's place, and not beside it."""
    return bool(change.topic) and (not change.having(*NUMBERS) or {draft.topic, change.topic} <= _OBJECTIVES)


def amended(draft: Draft, change: Draft, scope_now: Scope | None, in_doubt: Detail | None = None) -> Draft:
    """`in_doubt` is the detail that was asked about, which an answer of its sort replaces."""
    topic = draft.topic if draft.topic and can_take(draft, change) else change.topic or draft.topic
    fields = FIELDS.get(topic or Topic.EFFICIENCY, {})
    if topic != draft.topic:
        draft = draft.swapping([detail for detail in draft.having(*VALUES) if detail.role not in fields], [])
    new = [each for detail in change.details for each in _in_context(detail, draft, scope_now, in_doubt)]
    answers_a_name = bool(in_doubt and in_doubt.role in _WHOLE_SCOPES and change.having(*SCOPES))
    old = [
        detail
        for detail in draft.details
        if (detail == in_doubt and (answers_a_name or (detail.role in VALUES and change.having(*VALUES))))
        or any(_replaces(each, detail, fields) for each in new if not (answers_a_name and each.role in NAMES))
    ]
    # "Make it 2" keeps the unit of the cap that it corrects.
    caps = next((detail.caps for detail in old if detail.role in (Role.MAX, Role.AMOUNT)), None)
    new = [
        replace(each, caps=each.caps or caps) if each.role in (Role.MAX, Role.AMOUNT) else each
        for each in new
    ]
    said = tuple(dict.fromkeys(draft.said + change.said))
    return with_topic(replace(draft.swapping(old, new), topic=topic, said=said, insisted=False))


def _in_context(
    detail: Detail, draft: Draft, scope_now: Scope | None, in_doubt: Detail | None
) -> list[Detail]:
    if detail.role in NAMES:
        excluded = detail.excluded or bool(in_doubt and in_doubt.role in NAMES and in_doubt.excluded)
        return [replace(detail, near=scope_now, excluded=excluded)]
    if detail.role == Role.SAME:
        return []
    if detail.role != Role.AMOUNT:
        return [detail]
    figures = [each for each in draft.having(*NUMBERS, Role.COVER) if each.role != Role.SPENT]
    figures = [in_doubt] if in_doubt in figures and in_doubt and draft.topic != Topic.STEP else figures
    if len({(each.words, each.value) for each in figures}) > 1:
        roles = " or the ".join(f"“{each.role}”" for each in figures)
        raise Doubt(f"Is {detail.words} the {roles} figure?")
    roles_now = [
        Role.ACOS if each.role == Role.TACOS and each.value is None else each.role for each in figures
    ]
    if roles_now == [Role.COVER] and detail.words.isdigit() and "day" in (figures[0].words.lower() or "day"):
        return [replace(detail, role=Role.COVER, words=f"{detail.words} days")]
    if roles_now == [Role.ROAS] and "%" in detail.words and "%" not in figures[0].words:
        return [replace(detail, role=Role.ACOS)]
    unnamed = [Role.UP, Role.DOWN] if draft.topic == Topic.STEP else [Role.AMOUNT]
    return [replace(detail, role=role) for role in roles_now or unnamed]


def _replaces(new: Detail, old: Detail, fields: dict[Role, str]) -> bool:
    if new.role in VALUES:
        return old.role in VALUES and fields.get(old.role, old.role) == fields.get(new.role, new.role)
    if new.role in (Role.ALWAYS, Role.DURING):
        # "Make it two weeks" keeps a start that was stated on its own.
        return old.role in DATES and (
            new.role == Role.ALWAYS or old.role != Role.FROM or old.value is not None
        )
    if new.role in DATES:
        return old.role == new.role
    if new.role == Role.BRAND:
        return old.role == Role.BRAND
    if new.excluded:
        return False
    if new.role in MATCH_TYPES:
        return old.role in MATCH_TYPES
    return (
        new.role in _WHOLE_SCOPES
        and old.role in SCOPES
        and not (old.excluded and old.role in (Role.BRAND, *MATCH_TYPES))
    )
