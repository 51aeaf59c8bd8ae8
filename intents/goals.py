"""The thirteen kinds of goal, with their scopes and windows."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from ad_account.errors import Refusal
from ad_account.limits import MOST_GOALS
from intents.values import LOWER_CASE, ONE_OR_MORE, Amount, Fraction, Frozen, Names

MatchType = Annotated[Literal["exact", "phrase", "broad", "auto", "product"], LOWER_CASE]
Ceiling = Annotated[Fraction, Field(gt=0)]
Positive = Annotated[Amount, Field(gt=0)]

PRODUCT_KEYS = ("skus", "asins", "categories")
PARENT_KEYS = ("portfolios", "campaigns", "ad_groups")
TARGET_KEYS = ("keywords", "match_types", "target_ids")


class Scope(Frozen):
    """Part of an account. Keys combine with AND and the names under a key with OR."""

    skus: Names = ()
    asins: Names = ()
    categories: Names = ()
    portfolios: Names = ()
    campaigns: Names = ()
    ad_groups: Names = ()
    keywords: Names = ()
    match_types: Annotated[tuple[MatchType, ...], ONE_OR_MORE] = ()
    target_ids: Names = ()
    brand_terms: bool | None = None
    exclude: Scope | None = None

    @model_validator(mode="after")
    def _no_empty_key(self) -> Self:
        # Read as "no restriction", an empty list would widen the goal to the whole account.
        empty = [key for key in self.model_fields_set if getattr(self, key) == ()]
        if empty or self.exclude == _EVERYTHING:
            raise ValueError(
                f"{min(empty, default='exclude')} is empty; list something under it or remove it"
            )
        return self

    def named(self) -> dict[str, tuple[str, ...]]:
        return {
            key: names for key in (*PRODUCT_KEYS, *PARENT_KEYS, *TARGET_KEYS) if (names := getattr(self, key))
        }

    def mentions(self, *keys: str) -> bool:
        own = any(getattr(self, key) not in ((), None) for key in keys)
        return own or (self.exclude is not None and self.exclude.mentions(*keys))

    @property
    def picks_targets(self) -> bool:
        """Whether it tells one target of an ad group from another."""
        return self.mentions(*TARGET_KEYS, "brand_terms")

    def same_as(self, other: Scope) -> bool:
        def key(scope: Scope | None) -> object:
            if scope is None:
                return None
            names = {key: {name.casefold() for name in names} for key, names in scope.named().items()}
            return names, scope.brand_terms, key(scope.exclude)

        return key(self) == key(other)


_EVERYTHING = Scope.model_construct()


class Window(Frozen):
    """The days on which a goal is active, both ends included."""

    start: date | None = None
    end: date | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if not (self.start or self.end):
            raise ValueError("a window needs a start or an end")
        if self.start and self.end and self.end < self.start:
            raise ValueError(f"it ends on {self.end}, before it starts on {self.start}")
        return self

    def holds(self, day: date) -> bool:
        return (self.start or day) <= day <= (self.end or day)


class _Goal(Frozen):
    scope: Scope = _EVERYTHING
    window: Window | None = None
    said: str | None = Field(None, description="The advertiser's own words for this goal.")

    def active_on(self, day: date) -> bool:
        return self.window is None or self.window.holds(day)

    def same_as(self, other: _Goal) -> bool:
        """Whether two goals ask for the same thing, however they were worded."""
        wording = {"said", "scope"}
        return self.scope.same_as(other.scope) and self.model_dump(exclude=wording) == other.model_dump(
            exclude=wording
        )

    def as_written(self) -> dict[str, Any]:
        """The goal as the goals file would state it."""
        fields = self.model_dump(mode="json", exclude_defaults=True)
        context = {key: fields.pop(key) for key in _Goal.model_fields if key in fields}
        return {"kind": vars(self)["kind"], **fields, **context}

    def _needs_one_of(self, *fields: str) -> None:
        if all(getattr(self, field) is None for field in fields):
            raise ValueError(f"it needs {' or '.join(fields)}")


class Efficiency(_Goal):
    """The most sales with the scope's total ACOS under a ceiling."""

    kind: Literal["efficiency"] = "efficiency"
    max_acos: Ceiling


class Tacos(_Goal):
    """The most sales with ad spend under a share of all sales, whether ads brought them or not."""

    kind: Literal["tacos"] = "tacos"
    max_tacos: Annotated[Fraction, Field(gt=0, le=1)]

    @model_validator(mode="after")
    def _is_about_products(self) -> Self:
        if self.scope.mentions(*PARENT_KEYS) or self.scope.picks_targets:
            raise ValueError(
                "total sales belong to products, so its scope takes only skus, asins and categories"
            )
        return self


class Cpa(_Goal):
    """The most orders with the scope's cost per order under a ceiling."""

    kind: Literal["cpa"] = "cpa"
    max_cpa: Positive


class Profit(_Goal):
    """The most margin after ad spend, or the most sales that leave `min_margin`."""

    kind: Literal["profit"] = "profit"
    min_margin: Annotated[Fraction, Field(gt=-1, lt=1)] | None = None


class Grow(_Goal):
    """The most sales within the ceilings and budgets over the scope, or at break-even if there are none."""

    kind: Literal["grow"] = "grow"
    max_acos: Ceiling | None = None


class Liquidate(_Goal):
    """The most units, with unit cost counted as sunk, until stock is gone."""

    kind: Literal["liquidate"] = "liquidate"
    max_acos: Ceiling | None = None


class Budget(_Goal):
    """A cap on the scope's spend. `spent` is what its period had spent when the goal was set."""

    kind: Literal["budget"] = "budget"
    amount: Positive
    period: Annotated[Literal["day", "week", "month", "total"], LOWER_CASE]
    spent: Annotated[Amount, Field(ge=0)] | None = None

    @model_validator(mode="after")
    def _spent_needs_a_period(self) -> Self:
        if self.period == "day" and self.spent is not None:
            raise ValueError("spent belongs to a week, a month or a total, not to a daily cap")
        return self


class Protect(_Goal):
    """Keep these targets visible: never cut, and raise when they lose ground."""

    kind: Literal["protect"] = "protect"


class BidLimits(_Goal):
    """Bounds on each bid, and on what a click can cost after every adjustment."""

    kind: Literal["bid_limits"] = "bid_limits"
    min_bid: Positive | None = None
    max_bid: Positive | None = None
    max_cpc: Positive | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        self._needs_one_of("min_bid", "max_bid", "max_cpc")
        for name, cap in [("max_bid", self.max_bid), ("max_cpc", self.max_cpc)]:
            if self.min_bid and cap and self.min_bid > cap:
                raise ValueError(f"min_bid {self.min_bid} is above {name} {cap}")
        return self


class StepLimit(_Goal):
    """The largest change of a bid in one run."""

    kind: Literal["step_limit"] = "step_limit"
    max_up: Annotated[Fraction, Field(ge=0)] | None = None
    max_down: Annotated[Fraction, Field(ge=0, le=1)] | None = None

    @model_validator(mode="after")
    def _has_a_side(self) -> Self:
        self._needs_one_of("max_up", "max_down")
        return self


class Freeze(_Goal):
    """Change nothing."""

    kind: Literal["freeze"] = "freeze"


class Pause(_Goal):
    """Pause the targets, or for products their product ads, and resume them afterwards."""

    kind: Literal["pause"] = "pause"


class StockGuard(_Goal):
    """No raises once stock is low, and cuts as it runs out."""

    kind: Literal["stock_guard"] = "stock_guard"
    min_days_cover: Positive | None = None
    min_units: Annotated[int, Field(gt=0)] | None = None

    @property
    def days_cover(self) -> float | None:
        if self.min_days_cover:
            return float(self.min_days_cover)
        return None if self.min_units else 14.0


def _lower_kind(goal: object) -> object:
    if isinstance(goal, dict) and isinstance(goal.get("kind"), str):
        return goal | {"kind": goal["kind"].strip().lower()}
    return goal


Objective = Efficiency | Tacos | Cpa | Profit | Grow | Liquidate
Limit = Budget | Protect | BidLimits | StepLimit | Freeze | Pause | StockGuard
Goal = Objective | Limit


def _replaces(new: Goal, old: Goal) -> bool:
    return (old.kind, old.window) == (new.kind, new.window) and old.scope.same_as(new.scope)


class GoalSet(Frozen):
    """The content of a goals file. Later goals are newer."""

    brand_terms: Names = ()
    goals: tuple[Annotated[Goal, Field(discriminator="kind"), BeforeValidator(_lower_kind)], ...]

    def as_written(self) -> dict[str, Any]:
        return {"brand_terms": list(self.brand_terms), "goals": [goal.as_written() for goal in self.goals]}

    def adding(self, new: Goal) -> GoalSet:
        """These goals and `new`, which takes the place of one of the same kind, scope and window."""
        if any(old.same_as(new) for old in self.goals):
            return self
        return GoalSet(
            brand_terms=self.brand_terms, goals=(*(old for old in self.goals if not _replaces(new, old)), new)
        )

    def lacking(self, others: GoalSet) -> list[Goal]:
        """The goals of `others` of which none here takes the place."""
        return [old for old in others.goals if not any(_replaces(new, old) for new in self.goals)]


@dataclass(frozen=True)
class GoalsInForce:
    """One revision of an account's goals, with the day on which each was first set."""

    stated: GoalSet
    set_on: tuple[date, ...]
    revision: int | None = None

    def replaced_by(self, stated: GoalSet, today: date) -> GoalsInForce:
        """A goal that stays keeps its date, so that a reloaded file does not forgive an overshoot."""
        if len(stated.goals) > MOST_GOALS:
            raise Refusal(
                f"That makes {len(stated.goals):,} goals, and an account has at most {MOST_GOALS}.",
                "Give goals that are alike one wider scope.",
            )
        earlier = list(zip(self.stated.goals, self.set_on, strict=True))
        days = (next((day for old, day in earlier if old.same_as(goal)), today) for goal in stated.goals)
        return GoalsInForce(stated, tuple(days))


NO_GOALS = GoalsInForce(GoalSet(goals=()), ())
