"""What the API's methods for review return. Amounts and rates are as in `bidwright.results`."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import Field, computed_field

from bidwright.results import (
    AccountResult,
    Audit,
    Cause,
    Change,
    Explanation,
    Forecast,
    GoalStatus,
    Range,
    Result,
    Rounded,
    RunReport,
    Suggestion,
    Verdict,
)

Action = Literal["bid", "strike", "restore"]


class Row(Change):
    """A target after review. `proposed` is the run's own bid, and `edit` what stands over it, if anything."""

    proposed: Rounded
    edit: Literal["bid", "strike"] | None = None


class Page(AccountResult):
    """`total` counts the rows on all pages."""

    run: int
    page: int
    pages: int
    total: int


class RowPage(Page):
    rows: list[Row]


class VerdictPage(Page):
    rows: list[Verdict]


class Edit(Result):
    """`bid` is the one asked for. `rejection` says why the filters refused it, if they did."""

    run: int
    target_id: str
    target: str
    campaign: str
    action: Action
    old_bid: Rounded
    bid: Rounded
    sentence: str
    rejection: str | None


class Edited(AccountResult):
    """`row` is as it now stands. If the filters refused the edit, `rejection` sums up their `rejections`."""

    run: int
    row: Row
    rejection: str | None
    rejections: list[Verdict]


class AuditWithEdits(Audit):
    edits: list[Edit] = Field(default_factory=list)
    suggestions: list[Suggestion] = Field(default_factory=list)


class Review(AccountResult):
    """A run whose counts and forecast allow for its edits. `closed` says why it can no longer be edited."""

    report: RunReport
    ads_switched: int
    struck: int
    edited: int
    exported_on: date | None
    edited_since_export: bool
    closed: str | None


class Attention(Result):
    """`about` is what would settle it."""

    about: Literal["import", "sync", "goals", "run", "review", "apply", "audit"]
    text: str


class Overview(AccountResult):
    """`latest` is the newest run. `statuses` are its goals', for as long as those are the goals in force."""

    today: date
    data_end: date | None
    goals: int
    statuses: list[GoalStatus]
    latest: Review | None
    attention: list[Attention]


class StatedGoal(Result):
    number: int
    kind: str
    sentence: str
    said: str | None
    set_on: date
    active: bool


class GoalRevision(Result):
    revision: int
    made: datetime
    added: list[StatedGoal]
    removed: list[StatedGoal]
    brand_terms: list[str] | None


class GoalHistory(AccountResult):
    """`revision`, `brand_terms` and `goals` are those in force, and `in_force` has them in words."""

    revision: int
    brand_terms: list[str]
    goals: list[dict[str, Any]]
    in_force: list[StatedGoal]
    revisions: list[GoalRevision]


class ProposedGoal(Result):
    number: int
    sentence: str
    new: bool
    targets: int
    spend: Rounded
    outlook: str | None
    notes: list[str]


class GoalProposal(AccountResult):
    """`brand_terms` and `goals` would replace revision `replacing`. The rest is the run that would follow."""

    replacing: int
    brand_terms: list[str]
    goals: list[dict[str, Any]]
    new_brand_terms: bool
    read_back: list[ProposedGoal]
    removed: list[str]
    changed: int
    current: Forecast
    forecast: Forecast


class Point(Result):
    spend: Rounded
    sales: Rounded

    @property
    def acos(self) -> float | None:
        return self.spend / self.sales if self.sales else None


class TradeOff(AccountResult):
    """`curve` is the most sales at each spend. `ceilings` are its points at round ACOS percentages."""

    today: Point
    curve: list[Point]
    ceilings: dict[int, Point]


class RunCause(Cause):
    run: int
    today: date


class GoalCost(Result):
    """One goal's causes, or with no `goal` the sanity filters' and Bidwright's own restraint.

    `spend` and `sales` are what its own bids would have added in a day, averaged over the runs that it bound.
    """

    goal: str | None
    said: str | None
    spend: Rounded
    sales: Rounded
    causes: list[RunCause]


class AuditSummary(AccountResult):
    runs: list[int]
    goals: list[GoalCost]
    edits: list[Edit]
    suggestions: list[Suggestion] = Field(default_factory=list)


class PastDecision(Result):
    run: int
    today: date
    exported: bool
    row: Row


class TargetRecord(Explanation):
    """`row` is the target after review, and `past` has it in each recent run, newest first."""

    row: Row
    past: list[PastDecision]


class Span(Result):
    """Means a day from `start` through `end`, with the bid taken to have been in force."""

    start: date
    end: date
    bid: Rounded
    clicks: Rounded
    spend: Rounded
    sales: Rounded


class AtBid(Result):
    bid: Rounded
    clicks: Rounded
    spend: Range
    sales: Range


class Option(Result):
    bid: Rounded
    anchor: Rounded
    policy: Rounded


class Formula(Result):
    """AdLabs' published formula, aiming at `target_acos`, on the totals of the last `days` days."""

    bid: Rounded
    target_acos: Rounded
    days: int


class TargetModel(AccountResult):
    """`options` are the blueprint's, before pacing. `adlabs` is None while there is no ACOS to aim at."""

    run: int
    target_id: str
    history: list[Span]
    landscape: list[AtBid]
    options: list[Option]
    adlabs: Formula | None


class Hindsight(Result):
    """A run's forecast beside the daily means that followed. Sales allow for orders yet to arrive.

    `applied` counts those of its `changed` bids that a later bulk sheet shows, and is None without one.
    Where no sheet was exported, or none of its bids applied, `forecast` is the one at the bids then in force.
    """

    run: int
    exported: bool
    start: date
    end: date
    from_daily_rows: bool
    changed: int
    applied: int | None
    forecast: Forecast
    actual: Point

    @computed_field  # type: ignore[prop-decorator]
    @property
    def spend_in_range(self) -> bool:
        return self.forecast.spend.low <= self.actual.spend <= self.forecast.spend.high

    @computed_field  # type: ignore[prop-decorator]
    @property
    def sales_in_range(self) -> bool:
        return self.forecast.sales.low <= self.actual.sales <= self.forecast.sales.high


class ClientReport(AccountResult):
    run: int
    file: str | None
    html: str = Field(exclude=True)
