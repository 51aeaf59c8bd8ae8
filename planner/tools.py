"""What the planner may ask of the store and the controller. Nothing here can change anything."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from typing import Protocol

from ad_account.columns import Mask
from ad_account.forecast import Forecast
from intents.goals import GoalSet
from intents.plan import Plan


@dataclass(frozen=True)
class GoalPreview:
    """`spend` is recent spend a day. `outlook` is what the next run would do about it, if it is active."""

    number: int
    sentence: str
    new: bool
    targets: int
    spend: float
    outlook: str | None
    notes: list[str]


@dataclass(frozen=True)
class Preview:
    """The next run under some goals, worked out and not stored."""

    goals: list[GoalPreview]
    removed: list[str]
    changed: int
    current: Forecast
    forecast: Forecast


class Move(Protocol):
    """What a run decided for one target."""

    @property
    def target(self) -> str: ...
    @property
    def campaign(self) -> str: ...
    @property
    def old_bid(self) -> float: ...
    @property
    def bid(self) -> float: ...
    @property
    def reason(self) -> str: ...


@dataclass(frozen=True)
class PastRun:
    """`moves` are its decisions for the targets asked about, the largest by money first."""

    id: int
    day: date
    exported: bool
    changed: int
    moves: Sequence[Move]


@dataclass(frozen=True)
class Blocked:
    """Verdicts that share a cause. `spend` and `sales` are what the proposals would have added in a day."""

    outcome: str
    count: int
    cause: str
    spend: float
    sales: float
    examples: list[str]


class Suggested(Protocol):
    """A change other than a bid or a pause. One that a filter stopped has no number."""

    @property
    def number(self) -> int | None: ...
    @property
    def kind(self) -> str: ...
    @property
    def campaign(self) -> str: ...
    @property
    def change(self) -> str: ...
    @property
    def reason(self) -> str: ...
    @property
    def detail(self) -> str | None: ...


class Tools(Protocol):
    @property
    def plan(self) -> Plan:
        """The account, with the goals in force."""

    @property
    def goals(self) -> GoalSet: ...

    def preview(self, goals: GoalSet) -> Preview:
        """Raises a Refusal if a new goal is impossible."""

    def runs(self, targets: Mask, since: date | None, most_moves: int) -> list[PastRun]:
        """The runs since a day, newest first, or with no day only the latest."""

    def blocked(self, targets: Mask) -> tuple[int, list[Blocked]] | None:
        """The latest run or check, and what it rejected or held back among these targets."""

    def suggestions(self, targets: Mask) -> tuple[int, Sequence[Suggested]] | None:
        """The latest run, and its suggestions for these targets' campaigns."""

    def follow_up(self) -> list[str]:
        """What became of the last sheet exported and the last forecast, where the data can tell."""
