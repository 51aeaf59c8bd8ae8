"""What the API's methods for Amazon return."""

from collections import Counter
from collections.abc import Iterable
from datetime import date, datetime
from itertools import groupby

from pydantic import Field

from ad_account.wording import listing
from bidwright.follow_up.views import SheetRow
from bidwright.results import AccountResult, ImportedFile, Result, Rounded
from bidwright.review.views import AuditWithEdits

RECORD_NAMES = {
    "bulk_sheet": "Bids and totals",
    "targeting_report": "Daily metrics",
    "hourly_report": "Hourly metrics",
}


class ListedProfile(Result):
    """`account` is the account that it is connected to, and `new` says that this has just happened."""

    profile_id: str
    name: str
    kind: str
    marketplace: str
    account: str | None
    new: bool = False


class ProfileList(Result):
    region: str
    profiles: list[ListedProfile]


class SyncReport(AccountResult):
    """`files` are the records read, under the kinds that their files would have."""

    profile_id: str
    files: list[ImportedFile]
    past_bids: int
    warnings: list[str]
    follow_up: list[str]


class SyncFailure(Result):
    account: str
    cause: str
    remedy: str


class SyncOfAll(Result):
    synced: list[SyncReport]
    failed: list[SyncFailure]


class ApplyPlan(AccountResult):
    """`rows` would be sent, the largest by money first, and `left` would not. Spend is a day's forecast.

    `cautions` are why it may not be applied unattended. `digest` changes with whatever is approved.
    """

    run: int
    kind: str
    profile_id: str
    included: list[int]
    spend_before: Rounded
    spend_after: Rounded
    in_force: int
    rows: list[SheetRow]
    left: list[SheetRow]
    cautions: list[str]
    digest: str


class ApplyReport(AccountResult):
    """`applied` went live now, and `in_force` before. `left` names every row that is not known to be live."""

    run: int
    applied: int
    in_force: int
    skipped: int
    failed: int
    unknown: int
    left: list[SheetRow]
    approver: str | None

    @property
    def summary(self) -> str:
        figures = {
            "applied": self.applied,
            "in force already": self.in_force,
            "skipped": self.skipped,
            "failed": self.failed,
            "unknown": self.unknown,
        }
        told = [f"{number:,} {name}" for name, number in figures.items() if number]
        return (
            f"Run {self.run}: {listing(told, most=len(figures))}."
            if told
            else f"Run {self.run} changes nothing."
        )


class Write(SheetRow):
    """What last became of one row of a run, and who approved it. `live` is None while that is unknown."""

    run: int
    day: date
    approved_by: str
    approved_at: datetime
    attended: bool
    live: bool | None

    @property
    def sentence(self) -> str:
        move = f"{self.before} to {self.sent}" if self.before else f"create, {self.sent}"
        approval = f"approved by {self.approved_by} on {self.day}{'' if self.attended else ', unattended'}"
        return "; ".join(filter(None, [move, approval, self.note]))


class AuditWithWrites(AuditWithEdits):
    writes: list[Write] = Field(default_factory=list)


class Approved(Result):
    """The rows of a run that one approval answers for."""

    run: int
    day: date
    approved_by: str
    attended: bool
    writes: list[Write]

    @property
    def summary(self) -> str:
        fates = Counter(write.live for write in self.writes)
        names = {True: "live", False: "not live", None: "unknown"}
        return listing(f"{fates[fate]:,} {name}" for fate, name in names.items() if fates[fate])


def by_approval(writes: Iterable[Write]) -> list[Approved]:
    """The newest first."""
    ordered = sorted(writes, key=lambda write: (write.approved_at, write.run), reverse=True)
    groups = (list(group) for _, group in groupby(ordered, lambda write: (write.approved_at, write.run)))
    return [Approved(**vars(group[0]), writes=group) for group in groups]
