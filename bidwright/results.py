"""What the Python API returns. `--json` prints these, and a run's report is stored as one.

Amounts are in the account's currency, and rates are per day unless named otherwise.
"""

from datetime import date
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict

Rounded = Annotated[float, AfterValidator(lambda value: round(value, 6) + 0.0)]
Status = Literal["met", "approaching", "unreachable"]


class Result(BaseModel):
    model_config = ConfigDict(frozen=True, from_attributes=True, defer_build=True)


class AccountResult(Result):
    """Both are None for a listing of an empty store."""

    account: str | None = None
    marketplace: str | None = None


class ImportedFile(Result):
    """Totals are None for a catalog.

    A bulk sheet's are over its targets. A Business Report may lack dates.
    """

    file: str
    kind: str
    new: bool
    rows: int
    start: date | None
    end: date | None
    clicks: int | None = None
    spend: Rounded | None = None
    sales: Rounded | None = None
    orders: int | None = None
    notes: list[str]


class ImportReport(AccountResult):
    """`follow_up` is what a new bulk sheet says of the last export."""

    files: list[ImportedFile]
    follow_up: list[str] = []


class GoalReadBack(Result):
    """A goal with the targets and recent daily spend that it reaches."""

    number: int
    kind: str
    sentence: str
    said: str | None
    set_on: date
    new: bool
    active: bool
    targets: int
    spend: Rounded
    remarks: list[str]
    cautions: list[str]


class GoalsReport(AccountResult):
    """`goals` and `brand_terms` are as the goals file has them."""

    brand_terms: list[str] = []
    goals: list[dict[str, Any]] = []
    read_back: list[GoalReadBack] = []
    removed: list[str] = []


class GoalStatus(Result):
    number: int
    kind: str
    sentence: str
    said: str | None
    status: Status
    targets: int
    detail: str


class GoalPace(Result):
    """Whose price a pooled goal got. `factor` is on the blueprint's. `checkpoint` is the model's digest."""

    goal_number: int
    chosen: str
    factor: Rounded
    why: str
    checkpoint: str


class Range(Result):
    low: Rounded
    mid: Rounded
    high: Rounded


class Forecast(Result):
    """Means per day over the next seven days, with 80% ranges."""

    spend: Range
    sales: Range
    clicks: Rounded
    orders: Rounded


class Change(Result):
    """`spend` and `sales` are what the change is forecast to add."""

    target_id: str
    target: str
    campaign: str
    ad_group: str
    old_bid: Rounded
    bid: Rounded
    new_state: str | None
    spend: Rounded
    sales: Rounded
    reason: str


class Verdict(Result):
    """`spend` and `sales` are what the proposal would have added to the bid that stands, `written`."""

    run: int
    outcome: str
    filter: str
    target_id: str
    target: str | None
    campaign: str | None
    goal: str | None
    goal_number: int | None
    said: str | None
    proposed: float | None
    limit: float | None
    written: float | None
    spend: float | None
    sales: float | None
    detail: str


class Cause(Result):
    """The verdicts that share an outcome, filter and goal, with the largest by money."""

    outcome: str
    filter: str
    goal: str | None
    goal_number: int | None
    said: str | None
    detail: str
    count: int
    spend: Rounded
    sales: Rounded
    largest: list[Verdict]


class Suggestion(Result):
    """A change other than a bid or a pause. `spend` and `sales` are what it is forecast to add.

    One that a filter stopped has no `number`. `included` says whether the run's newest export holds it.
    """

    run: int
    number: int | None
    kind: str
    campaign_id: str | None
    campaign: str
    change: str
    reason: str
    spend: Rounded
    sales: Rounded
    included: bool
    filter: str | None
    goal: str | None
    goal_number: int | None
    said: str | None
    detail: str | None


class SuggestionList(AccountResult):
    run: int
    suggestions: list[Suggestion]


class RunReport(AccountResult):
    """`current` is the forecast at today's bids. `repeats` is the run whose bids this one proposes again.

    `suggested` counts suggestions by kind. They are in neither `changed` nor `forecast`.
    """

    run: int
    today: date
    preview: bool
    partial: bool
    data_start: date
    data_end: date
    repeats: int | None
    targets: int
    changed: int
    raised: int
    cut: int
    paused: int
    resumed: int
    rejected: int
    held_back: int
    forecast: Forecast
    current: Forecast
    goals: list[GoalStatus]
    largest_changes: list[Change]
    causes: list[Cause]
    warnings: list[str]
    pacing: list[GoalPace] = []
    suggested: dict[str, int] = {}
    suggestions: list[Suggestion] = []
    follow_up: list[str] = []
    files: list[ImportedFile] = []
    new_goals: list[GoalReadBack] = []
    removed_goals: list[str] = []
    upload: str | None = None


class Audit(AccountResult):
    runs: list[int] = []
    causes: list[Cause] = []
    rejections: list[Verdict] = []
    corrections: list[Verdict] = []
    held_back: list[Verdict] = []


class CheckReport(AccountResult):
    run: int
    today: date
    file: str
    checked: int
    rejected: int
    forecast: Forecast
    current: Forecast
    causes: list[Cause]
    warnings: list[str]
    rejections: list[Verdict] = []


class ChangeList(AccountResult):
    run: int
    changes: list[Change]


class RunSummary(Result):
    run: int
    kind: str
    today: date
    preview: bool = False
    changed: int | None = None
    checked: int | None = None
    rejected: int
    forecast: Forecast
    exported: bool
    applied: bool


class RunList(AccountResult):
    runs: list[RunSummary] = []


class Evidence(Result):
    """Totals over the days that the run looked at."""

    days: Rounded
    impressions: Rounded
    clicks: Rounded
    orders: Rounded
    spend: Rounded
    sales: Rounded


class Belief(Result):
    """`click_value` is one more click's worth under the goals. `elasticity` is that of clicks to the bid."""

    conversion: Rounded
    conversion_low: Rounded
    conversion_high: Rounded
    pool_conversion: Rounded
    order_value: Rounded
    elasticity: Rounded
    market_moved: Rounded
    click_value: Rounded | None
    click_cost: Rounded | None


class Explanation(AccountResult):
    """`goal` governs the target. `limit` is the filter that bound its bid, if one did."""

    run: int
    today: date
    change: Change
    wanted: Rounded
    highest_cpc: Rounded
    goal: str | None
    said: str | None
    limit: str | None
    limit_goal: str | None
    evidence: Evidence
    belief: Belief
    verdicts: list[Verdict]
    notes: list[str]


class Difference(Result):
    target_id: str
    what: str
    stored: str | None
    replayed: str | None


class Replay(AccountResult):
    run: int
    identical: bool
    compared: int
    differences: list[Difference]
    stored_version: str
    stored_device: str


class Export(AccountResult):
    run: int
    changed: int
    included: list[int] = []
    upload: str


class StarterGoals(AccountResult):
    file: str | None
    text: str


class ChatTurn(AccountResult):
    """`goals` are those in force after the turn, and `proposed` those that a yes would put in their place."""

    conversation: int
    outcome: Literal["intents", "clarify", "answer", "refuse"]
    reply: str
    brand_terms: list[str]
    goals: list[dict[str, Any]]
    proposed: list[dict[str, Any]] | None
    model: str | None


class StoredTurn(Result):
    conversation_id: int
    day: date
    message: str
    model: str | None
    raw_output: str | None
    outcome: str
    reply: str


class ChatHistory(AccountResult):
    turns: list[StoredTurn] = []


class CaseResult(Result):
    id: str
    turns: list[str]
    verdict: Literal["right", "asked", "wrong"]
    expected: str
    outcome: str
    reply: str
    goals: list[dict[str, Any]]
    seconds: list[Rounded]


class Evaluation(AccountResult):
    """`asked` counts every miss that proposed nothing wrong. The times are of single turns."""

    model: str
    right: int
    asked: int
    wrong: int
    median_seconds: Rounded
    slowest_seconds: Rounded
    cases: list[CaseResult]


class BidderScore(Result):
    """`interval` is half the width of the 95% interval. Only Bidwright forecasts, and so has `*_covered`."""

    bidder: str
    share_of_oracle: Rounded
    interval: Rounded | None
    spend: Rounded
    sales: Rounded
    highest_use_of_limit: Rounded | None
    spend_covered: Rounded | None
    sales_covered: Rounded | None
    weekly_spend: list[Rounded]
    weekly_sales: list[Rounded]


class Simulation(AccountResult):
    """Without a `limit`, each seed drew its own."""

    market: str
    goal: str
    limit: Rounded | None
    targets: int
    weeks: int
    seed: int
    seeds: int
    bidders: list[BidderScore]
    chart: str | None = None


class Validation(Result):
    """Mean squared errors on held-out trajectories, and with simulated days, the score on held-out ones."""

    step: int
    action: Rounded
    state: Rounded
    inverse: Rounded
    critics: Rounded
    share_of_ceiling: Rounded | None
    days_over: Rounded | None


class Training(AccountResult):
    """`size` is in bytes. The file holds the weights as they were at `kept_step`."""

    file: str
    checkpoint: str
    size: int
    steps_by_source: dict[str, int]
    validations: list[Validation]
    kept_step: int
    leaf_error: Rounded | None
    leaf_error_without: Rounded | None


class PacingModel(AccountResult):
    """The model in force. Without a `file`, it is the shipped one."""

    file: str | None
    checkpoint: str


class Demo(AccountResult):
    folder: str
    run: RunReport
    check: CheckReport
    commands: list[str]
