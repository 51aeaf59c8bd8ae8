"""The API's methods for Amazon. Each is several short transactions, with the network between them.

They import the client when called, so that other commands do not wait for it.
"""

from collections.abc import Callable
from datetime import date

from ad_account.errors import Refusal
from bidwright import auditing
from bidwright.ads_api import ledger, views
from bidwright.ads_api.clock import Clock
from bidwright.ads_api.desk import Desk
from bidwright.ads_api.settings import load_amazon_settings
from bidwright.review.methods import ReviewMethods
from bidwright.suggestions.choosing import Include
from storage import accounts, ads_api
lazy from bidwright.ads_api.applying import Approval, apply, plan
lazy from bidwright.ads_api.connecting import connect
lazy from bidwright.ads_api.syncing import sync

Progress = Callable[[str], None]


class AmazonMethods(ReviewMethods):
    """Credentials come from the environment. `clock` does all waiting, and may be replaced."""

    clock = Clock()

    def profiles(self, *, region: str | None = None) -> views.ProfileList:
        """The profiles that the credentials reach, each with the account that it is connected to."""
        return self.connect(region=region)

    def connect(self, *profile_ids: str, all: bool = False, region: str | None = None) -> views.ProfileList:
        """Give profiles an account each: the one that holds their campaigns already, or else a new one."""
        return connect(self._desk(), profile_ids, all, region)

    def connected_accounts(self) -> dict[str, str]:
        """The profile of each account that has one, by the account's name."""
        with self._database.transaction(write=False) as connection:
            linked = ads_api.profiles_of_accounts(connection)
            return {
                each.name: linked[each.id] for each in accounts.list_accounts(connection) if each.id in linked
            }

    def sync(
        self,
        *,
        profile: str | None = None,
        marketplace: str | None = None,
        region: str | None = None,
        progress: Progress = lambda _: None,
    ) -> views.SyncReport:
        """Read bids, metrics and past bids from Amazon. If interrupted, it resumes when repeated."""
        return sync(self._desk(), profile, marketplace, region, progress)

    def sync_all(self, *, progress: Progress = lambda _: None) -> views.SyncOfAll:
        """Sync every connected account. One that fails does not stop the others."""
        if not (connected := self.connected_accounts()):
            raise Refusal("No account is connected to a profile.", "Start with `bidwright connect --all`.")
        load_amazon_settings()
        synced, failed = [], []
        for name, profile in connected.items():
            progress(f"Syncing {name}")
            try:
                synced.append(self.for_account(name).sync(profile=profile))
            except Refusal as refusal:
                failed.append(views.SyncFailure(account=name, cause=refusal.cause, remedy=refusal.remedy))
        return views.SyncOfAll(synced=synced, failed=failed)

    def plan_apply(self, run: int | None = None, *, include: Include | None = None) -> views.ApplyPlan:
        """What `apply` would send, set against the live bids. Nothing is sent."""
        return plan(self._desk(), run, include, self._study)

    def apply(
        self,
        run: int | None = None,
        *,
        confirm: Callable[[views.ApplyPlan], bool] | bool = False,
        include: Include | None = None,
        approver: str | None = None,
        show: Callable[[views.ApplyPlan], None] = lambda _: None,
        progress: Progress = lambda _: None,
    ) -> views.ApplyReport:
        """Put a run or an undo in force at Amazon. It can be repeated, and sends nothing twice.

        `confirm` is a function that asks a person about the plan, or True for an unattended apply. Without
        `include`, the suggestions are those of the run's last apply or sheet.
        """
        return apply(self._desk(), run, include, self._study, Approval(confirm, approver, show), progress)

    def writes(
        self, run: int | None = None, *, since: date | None = None, until: date | None = None
    ) -> list[views.Write]:
        """Each row sent to Amazon in the runs of `audit`: who approved it, and whether it went live."""
        with self._workspace(write=False) as space:
            return ledger.listed_writes(
                space, [each.id for each in auditing.runs_covered(space, run, since, until)]
            )

    def _desk(self) -> Desk:
        return Desk(self._database, self._settings, self._account, self.clock)
