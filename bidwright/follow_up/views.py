"""What the API's methods for follow-up return."""

from datetime import date

from pydantic import Field

from bidwright.results import AccountResult, Cause, Forecast, Result
from bidwright.review.views import Hindsight


class SheetRow(Result):
    """A row of an upload sheet, with its values as a person reads them. `found` is a later sheet's."""

    entity: str
    target_id: str
    target: str
    campaign: str | None
    before: str | None
    sent: str | None
    found: str | None
    outcome: str
    note: str | None


class FollowUp(AccountResult):
    """`rows` are those exported, the applied ones last. `other_edits` are hand edits of other bids."""

    run: int | None = None
    exported_on: date | None = None
    seen_on: date | None = None
    summary: str | None = None
    counts: dict[str, int] = Field(default_factory=dict)
    rows: list[SheetRow] = Field(default_factory=list)
    other_edits: list[SheetRow] = Field(default_factory=list)
    forecasts: list[Hindsight] = Field(default_factory=list)


class Undo(AccountResult):
    """`left` are the rows that may be in force and are not reversed, each with why."""

    run: int
    undoes: int
    today: date
    changed: int
    rejected: int
    never_applied: int
    left: list[SheetRow]
    forecast: Forecast
    current: Forecast
    causes: list[Cause]
    warnings: list[str]
    upload: str


class StoredImport(Result):
    number: int
    file: str
    kind: str
    start: date | None
    end: date | None
    withdrawn: bool


class ImportList(AccountResult):
    """`left_out` are the periods that nothing is learned from, both ends included."""

    imports: list[StoredImport] = Field(default_factory=list)
    left_out: list[tuple[date, date]] = Field(default_factory=list)
    notes: list[str] = Field(default_factory=list)
