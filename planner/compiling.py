"""A draft to a typed goal, or to the question that must come first; and a goal back to a draft."""

from dataclasses import replace
from datetime import date
from decimal import Decimal
from typing import Any

from pydantic import ValidationError

from ad_account.wording import percent
from intents.goals import Goal, GoalSet, Scope
from intents.goals_file import describe_problem
from intents.readback import describe_scope
from planner import figures
from planner.dates import days_of, length_in_days
from planner.directory import Directory
from planner.drafts import Detail, Doubt, Draft
from planner.reading import NUMBERS, PERIODS, Role, Topic
from planner.scopes import scope_of

KINDS = {
    **{topic: topic.value for topic in list(Topic)[: list(Topic).index(Topic.TERMS)]},
    Topic.BIDS: "bid_limits",
    Topic.STEP: "step_limit",
    Topic.STOCK: "stock_guard",
}
_CEILING = dict.fromkeys((Role.ACOS, Role.ROAS, Role.TACOS, Role.AMOUNT), "max_acos")
# The field that each role fills. An unnamed `amount` goes where a goal of that kind would most need it.
FIELDS: dict[Topic, dict[Role, str]] = {
    Topic.EFFICIENCY: _CEILING,
    Topic.CPA: {Role.AMOUNT: "max_cpa", Role.MAX: "max_cpa"},
    Topic.PROFIT: dict.fromkeys((Role.MARGIN, Role.BREAKEVEN, Role.AMOUNT), "min_margin"),
    Topic.GROW: _CEILING | {Role.BREAKEVEN: "max_acos"},
    Topic.LIQUIDATE: _CEILING,
    Topic.BUDGET: {Role.AMOUNT: "amount", Role.MAX: "amount", Role.SPENT: "spent"}
    | dict.fromkeys(PERIODS, "period"),
    Topic.BIDS: {Role.MAX: "max_bid", Role.MIN: "min_bid", Role.AMOUNT: "max_bid"},
    Topic.STEP: {Role.UP: "max_up", Role.NORAISE: "max_up", Role.DOWN: "max_down", Role.NOCUT: "max_down"},
    Topic.STOCK: {Role.COVER: "min_days_cover", Role.UNITS: "min_units"},
    **{topic: {} for topic in (Topic.PROTECT, Topic.FREEZE, Topic.PAUSE)},
}
VALUES = (*NUMBERS, *PERIODS, Role.COVER, Role.BREAKEVEN, Role.NORAISE, Role.NOCUT)
_PERIODS = dict(zip(PERIODS, ("day", "week", "month", "total"), strict=True))
NO_BRAND_TERMS = "Which words are your brand's? Say it like “our brand terms are acme and akme”."
_IMPLIED = (Topic.EFFICIENCY, Topic.PROFIT, Topic.BIDS, Topic.BUDGET, Topic.STEP, Topic.STOCK)
_NEEDS = {
    Topic.EFFICIENCY: "What is the highest ACOS, or the lowest ROAS, that you would accept on {}?",
    Topic.CPA: "What is the most that you would pay for an order on {}?",
    Topic.BUDGET: "How much may be spent on {}, and is that a day, a week, a month or in total?",
    Topic.BIDS: "What is the highest bid, or the lowest, that you would allow on {}?",
    Topic.STEP: "By what percentage may a bid on {} move in one run?",
}


def goal_of(draft: Draft, directory: Directory) -> Goal:
    scope = scope_of(draft, directory)
    if scope.mentions("brand_terms") and not directory.brand_terms:
        raise Doubt(NO_BRAND_TERMS)
    if draft.topic not in KINDS:
        raise Doubt(
            f"What should I aim for on {describe_scope(scope)}? "
            "It might be an ACOS ceiling, the most profit, growth, a budget, or a cap on bids."
        )
    fields = _fields(draft, draft.topic, directory)
    if draft.topic in _NEEDS and not fields.keys() - {"period", "spent"}:
        raise Doubt(_NEEDS[draft.topic].format(describe_scope(scope)))
    window = _window(draft, directory, counts_past=fields.get("period") == "total")
    if draft.topic == Topic.BUDGET and "period" not in fields:
        amount = directory.account.marketplace.money(fields["amount"])
        labels = ("a day", "a week", "a month", "in total")
        options = [(f"{amount} {label}", Detail(role)) for role, label in zip(PERIODS, labels, strict=True)]
        raise Doubt(f"Over what period may {amount} be spent?", options=options)
    written = {
        "kind": "tacos" if "max_tacos" in fields else KINDS[draft.topic],
        **fields,
        "scope": scope,
        "window": window,
        "said": " / ".join(draft.said),
    }
    try:
        return GoalSet.model_validate({"goals": [written]}).goals[0]
    except ValidationError as invalid:
        raise Doubt(
            f"That cannot hold. {describe_problem(invalid.errors()[0]).cause} What should it be?"
        ) from None


def with_topic(draft: Draft) -> Draft:
    """A fragment such as "200 a day" with nothing before it still shows what kind of goal it is."""
    roles = {detail.role for detail in draft.having(*VALUES)}
    fitting = (topic for topic in _IMPLIED if roles - {Role.AMOUNT} and roles <= FIELDS[topic].keys())
    return replace(draft, topic=draft.topic or next(fitting, None))


def _fields(draft: Draft, topic: Topic, directory: Directory) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    # In "200 a day in total" the total is over campaigns, not days.
    recurs = draft.having(Role.DAILY, Role.WEEKLY, Role.MONTHLY)
    for detail in draft.having(*(role for role in VALUES if not (recurs and role == Role.TOTAL))):
        if detail.role not in FIELDS[topic]:
            # Left out in silence, it might be the very limit that the user cared about.
            unclear = f"“{detail.words}”" if detail.words else f"“{detail.role}”"
            raise Doubt(
                f"I cannot tell how {unclear} limits a {KINDS[topic]} goal. Would you say it another way?",
                detail,
            )
        field = _field(detail, draft, topic, directory)
        value = _value(detail, field, directory)
        if fields.setdefault(field, value) != value:
            raise Doubt("That gives two different figures for one limit. Which should hold?", detail)
    return {field: value for field, value in fields.items() if value is not None}


def _field(detail: Detail, draft: Draft, topic: Topic, directory: Directory) -> str:
    """Two roles can each fill either of two fields, and where it is not plain which, the user is asked."""
    field = FIELDS[topic][detail.role]
    if field == "max_bid" and detail.caps == "either":
        amount = directory.account.marketplace.money(figures.money(detail, directory.account.marketplace))
        raise Doubt(
            "Placement adjustments and dynamic bidding can make a click cost "
            "more than its bid. Which do you mean?",
            detail,
            [
                (f"a bid of at most {amount}", replace(detail, caps="bid")),
                (f"a click that costs at most {amount}", replace(detail, caps="click")),
            ],
        )
    if detail.role == Role.TACOS and detail.value is None:
        raise _which_tacos(
            detail, can_hold=topic == Topic.EFFICIENCY and any(each.end for each in directory.account.sales)
        )
    if detail.role == Role.TACOS and topic == Topic.EFFICIENCY:
        return "max_tacos"
    return "max_cpc" if field == "max_bid" and detail.caps == "click" else field


def _which_tacos(detail: Detail, *, can_hold: bool) -> Doubt:
    share = figures.fraction(detail)
    options = [(f"an ACOS of at most {percent(share)}", replace(detail, role=Role.ACOS, value=share))]
    options += [(f"ad spend of at most {percent(share)} of total sales", detail.meaning(share))] * can_hold
    lacking = (
        "" if can_hold else " To hold the second I need a Business Report, and that as a goal of its own."
    )
    return Doubt(
        f"TACOS can mean target ACOS, or ad spend over total sales.{lacking} Did you mean:", detail, options
    )


def _value(detail: Detail, field: str, directory: Directory) -> object:
    market = directory.account.marketplace
    match field:
        case "period":
            return _PERIODS[detail.role]
        case _ if detail.role in (Role.BREAKEVEN, Role.NORAISE, Role.NOCUT):
            return None if field == "max_acos" else 0
        case "max_acos" | "max_tacos" | "min_margin" | "max_up" | "max_down":
            share = figures.acos(detail) if field == "max_acos" else figures.fraction(detail)
            return f"{share * 100:f}%" if share > 1 else share.normalize()
        case "min_days_cover":
            return length_in_days(detail, market)
        case "min_units":
            return figures.whole_number(detail)
    return figures.money(detail, market)


def _window(draft: Draft, directory: Directory, *, counts_past: bool) -> dict[str, date | None] | None:
    today = directory.today
    first, last = days_of(draft, today, directory.account.marketplace)
    if last and last < max(today, first or today):
        cause = "has passed" if last < today else f"is before {first}"
        raise Doubt(
            f"That would end on {last}, which {cause}. When should it end?",
            draft.having(Role.UNTIL, Role.DURING)[0],
        )
    if first and first <= today and not (last or counts_past):
        return None
    start = first if first and counts_past else max(first or today, today)
    return {"start": start, "end": last} if first or last else None


def topic_of(goal: Goal) -> Topic:
    return next((topic for topic, kind in KINDS.items() if kind == goal.kind), Topic.EFFICIENCY)


def draft_from(goal: Goal) -> Draft:
    """A goal from an earlier day or a file, so that it can be corrected in words."""
    topic = topic_of(goal)
    roles = {field: role for role, field in reversed(FIELDS[topic].items())} | {
        "max_tacos": Role.TACOS,
        "max_cpc": Role.MAX,
    }
    details = [
        Detail(next(role for role in PERIODS if _PERIODS[role] == value))
        if field == "period"
        else Detail(roles[field], value=Decimal(value), caps="click" if field == "max_cpc" else None)
        for field, value in goal
        if field in roles and value is not None
    ]
    if not goal.scope.same_as(Scope()):
        details.append(Detail(Role.SAME, value=goal.scope))
    for role, day in zip(
        (Role.FROM, Role.UNTIL), (goal.window.start, goal.window.end) if goal.window else (), strict=False
    ):
        details += [Detail(role, value=day)] if day else []
    return Draft(topic, tuple(details), (goal.said,) if goal.said else ())
