"""A goal on its way from words to its typed form, and the doubts that can stop it."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from decimal import Decimal
from typing import Literal

from intents.goals import Scope
from planner.reading import FLAGS, Request, Role, Topic
from planner.text import tidy

Value = Decimal | date | Scope
Caps = Literal["bid", "click", "either"]
# A model marks a cap on bids and a cap on clicks alike. Like a currency, the unit is read from the message.
_UNITS: dict[Caps, re.Pattern[str]] = {
    "bid": re.compile(r"\bbid|gebot|\bpuja|enchère|offert|入札|竞价|出价", re.IGNORECASE),
    "click": re.compile(r"(?<![a-z])cpc|\bcli(ck|c|que)s?\b|klick|クリック|点击", re.IGNORECASE),
}


@dataclass(frozen=True)
class Detail:
    """A mark, with the message that it points into.

    Attributes:
        value: what it stands for, where the user or an earlier goal has settled that.
        near: the scope under discussion, among which "the blue one" is looked for first.
        caps: what a highest amount applies to, where its message names a bid, a click or both.
    """

    role: Role
    words: str = ""
    message: str = ""
    excluded: bool = False
    english: str | None = None
    value: Value | None = None
    near: Scope | None = None
    caps: Caps | None = None

    def meaning(self, value: Value) -> Detail:
        return replace(self, value=value)


class Doubt(Exception):
    """A question for the user. Each option, if chosen, takes the place of the detail in doubt."""

    def __init__(
        self, question: str, about: Detail | None = None, options: Iterable[tuple[str, Detail]] = ()
    ) -> None:
        super().__init__(question)
        self.question, self.about, self.options = question, about, tuple(options)


@dataclass(frozen=True)
class Draft:
    """`said` holds the messages that shaped it. `insisted` is set once the user has waved a caution aside."""

    topic: Topic | None
    details: tuple[Detail, ...]
    said: tuple[str, ...]
    insisted: bool = False

    def having(self, *roles: Role) -> list[Detail]:
        return [detail for detail in self.details if detail.role in roles]

    def swapping(self, old: Sequence[Detail | None], new: Sequence[Detail]) -> Draft:
        return replace(self, details=(*(detail for detail in self.details if detail not in old), *new))


def draft_of(request: Request, message: str) -> Draft:
    units = [unit for unit, words in _UNITS.items() if words.search(message)]
    caps: Caps | None = "either" if len(units) > 1 else next(iter(units), None)
    details = (
        Detail(
            role,
            "" if role in FLAGS else tidy(mark.words or ""),
            message,
            mark.excluded,
            mark.english,
            caps=caps if role in (Role.MAX, Role.AMOUNT) else None,
        )
        for mark in request.marks
        for role in ((Role.UP, Role.DOWN) if mark.role == Role.BOTH else (mark.role,))
    )
    draft = Draft(request.topic, tuple(dict.fromkeys(details)), (message,))
    # A ceiling at break-even differs from product to product, which only a profit goal can say.
    return (
        replace(draft, topic=Topic.PROFIT)
        if draft.topic == Topic.EFFICIENCY and draft.having(Role.BREAKEVEN)
        else draft
    )
