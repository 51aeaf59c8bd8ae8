"""A sync from end to end: finding the profile and its account, resuming, and storing."""

from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from datetime import timedelta

from ad_account.errors import Refusal
from ad_account.marketplaces import require_marketplace
from bidwright.ads_api import connecting
from bidwright.ads_api.client import Client
from bidwright.ads_api.desk import Desk
from bidwright.ads_api.profiles import choose_profile, list_profiles
from bidwright.ads_api.reading import Reading
from bidwright.ads_api.settings import load_amazon_settings
from bidwright.ads_api.views import SyncReport
from bidwright.workspace import open_workspace
from storage import accounts, ads_api, browsing

# An older report is asked for afresh, since Amazon will have restated some of it.
_RESUMED_WITHIN = timedelta(hours=8)


@dataclass
class _Receipts:
    desk: Desk
    profile_id: str
    requests: set[str] = field(default_factory=set)

    def recall(self, request: str) -> str | None:
        self.requests.add(request)
        with self.desk.database.transaction(write=False) as connection:
            return ads_api.awaited_report(
                connection, self.profile_id, request, self.desk.clock.now() - _RESUMED_WITHIN
            )

    def keep(self, request: str, report_id: str | None) -> None:
        with self.desk.database.transaction(write=True) as connection:
            ads_api.add_report_request(connection, self.profile_id, request, report_id, self.desk.clock.now())

    def discard(self) -> None:
        for request in self.requests:
            self.keep(request, None)


def sync(
    desk: Desk,
    profile_id: str | None,
    marketplace: str | None,
    region: str | None,
    progress: Callable[[str], None],
) -> SyncReport:
    settings = load_amazon_settings(profile_id=profile_id, region=region)
    stated = require_marketplace(marketplace) if marketplace else None
    with desk.database.transaction(write=False) as connection:
        known = connecting.account_meant(connection, desk.account, settings.profile_id)
        data_end = browsing.data_end(connection, known.account) if known else None
        taken = [each.name for each in accounts.list_accounts(connection)]
    market = known.account.marketplace if known else stated
    with Client(settings, settings.region_for(market), desk.clock) as client:
        progress("Signing in to Amazon")
        profiles = list_profiles(client)
        profile = choose_profile(
            profiles, settings.profile_id or (known.profile_id if known else None), market, client.region
        )
        if stated not in (None, profile.market):
            raise Refusal(f"Profile {profile} is not on Amazon {marketplace}.", "Leave out --marketplace.")
        if known:
            connecting.require_fit(client, profile, known)
        name = (
            known.account.name
            if known
            else (desk.account or "").strip() or connecting.name_for(profile, profiles, taken)
        )
        with desk.database.transaction(write=False) as connection:
            connecting.require_free(connection, profile, name)

        client.profile_id, desk, receipts = (
            profile.id,
            replace(desk, account=name),
            _Receipts(desk, profile.id),
        )
        today = desk.settings.today or profile.market.day_of(desk.clock.now())
        reading = Reading(client, profile, today, desk.settings.today is not None, progress)
        reading.read_reports(receipts, data_end)
        # An apply between reading the bids and storing them would leave the store sure of the old ones.
        with desk.turn() if known else nullcontext():
            reading.read_entities()
            progress("Storing")
            # Whether or not the reports prove sound, the next sync needs new ones.
            receipts.discard()
            with desk.database.transaction(write=True) as connection:
                connecting.link(connection, profile, name)
                return reading.store(open_workspace(connection, name, today, write=True))
