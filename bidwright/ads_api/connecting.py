"""Which account in the store is which profile at Amazon. Each has at most one of the other."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date

from sqlalchemy import Connection

from ad_account.errors import Refusal
from ad_account.records import BulkSheet
from bidwright.ads_api import entities
from bidwright.ads_api.client import Client
from bidwright.ads_api.desk import Desk
from bidwright.ads_api.profiles import Profile, choose_profile, list_profiles
from bidwright.ads_api.settings import load_amazon_settings
from bidwright.ads_api.views import ListedProfile, ProfileList
from bidwright.workspace import open_workspace
from storage import accounts, ads_api, postgresql
from storage.accounts import StoredAccount

_OWN_ACCOUNT = "Check the profile, or give it an account of its own with --account NAME."


@dataclass(frozen=True)
class Known:
    """An account with its profile or, until it has one, the campaigns by which to recognise that."""

    account: StoredAccount
    profile_id: str | None
    campaign_ids: list[str]


def known_accounts(connection: Connection) -> list[Known]:
    def campaigns(account: StoredAccount) -> list[str]:
        last = accounts.last_import(connection, account)
        sheets = accounts.load_records(connection, account, last, date.max, kinds=[BulkSheet.kind])
        return sorted(
            {
                each
                for sheet in sheets
                if isinstance(sheet, BulkSheet)
                for each in sheet.campaigns["campaign_id"]
            }
        )

    linked = ads_api.profiles_of_accounts(connection)
    return [
        Known(each, linked.get(each.id), [] if each.id in linked else campaigns(each))
        for each in accounts.list_accounts(connection)
    ]


def account_meant(connection: Connection, name: str | None, profile_id: str | None) -> Known | None:
    """By its name, by its profile, or as the only one. None if it is a new one."""
    known = known_accounts(connection)
    if name is None and known:
        owner = next((each for each in known if profile_id and each.profile_id == profile_id), None)
        name = (owner.account if owner else open_workspace(connection, None, None).stored).name
    meant = next(
        (each for each in known if name and each.account.name.casefold() == name.strip().casefold()), None
    )
    if meant and meant.profile_id and profile_id not in (None, meant.profile_id):
        raise Refusal(
            f"Account “{meant.account.name}” is connected to profile {meant.profile_id}, not {profile_id}.",
            "Leave out --profile and AMAZON_PROFILE_ID, or name another account with --account.",
        )
    return meant


def holds_campaigns(client: Client, profile: Profile, known: Known) -> bool:
    client.profile_id = profile.id
    return bool(
        entities.list_some(client, entities.CAMPAIGNS, known.campaign_ids)["id"]
        .is_in(known.campaign_ids)
        .any()
    )


def require_fit(client: Client, profile: Profile, known: Known) -> None:
    name, market = known.account.name, known.account.marketplace
    if market != profile.market:
        raise Refusal(
            f"Account “{name}” is on Amazon {market.code}, and profile {profile} is not.", _OWN_ACCOUNT
        )
    if known.campaign_ids and not holds_campaigns(client, profile, known):
        cause = (
            f"None of the campaigns of account “{name}” is in profile {profile}, so "
            "that seems to be another advertiser's."
        )
        raise Refusal(cause, _OWN_ACCOUNT)


def require_free(connection: Connection, profile: Profile, name: str) -> None:
    """Two accounts on one profile would undo each other's bids."""
    linked = ads_api.profiles_of_accounts(connection)
    for account in accounts.list_accounts(connection):
        own = account.name.casefold() == name.strip().casefold()
        if account.id in linked and own != (linked[account.id] == profile.id):
            raise Refusal(
                f"Account “{account.name}” is already connected to profile {linked[account.id]}.",
                "An account has one profile, and a profile one account. `bidwright profiles` lists them.",
            )


def link(connection: Connection, profile: Profile, name: str) -> bool:
    """To the account of this name, made if need be. False if it was connected already."""
    postgresql.lock(connection, "profiles")
    require_free(connection, profile, name)
    account = open_workspace(connection, name, None, profile.market, create=True, write=True).stored
    if new := account.id not in ads_api.profiles_of_accounts(connection):
        ads_api.link_profile(connection, account, profile.id)
    return new


def name_for(profile: Profile, profiles: Iterable[Profile], taken: Iterable[str]) -> str:
    """An advertiser in several marketplaces has the same name in each."""
    twins = any(other != profile and other.name.casefold() == profile.name.casefold() for other in profiles)
    used, in_market = {name.casefold() for name in taken}, f"{profile.name} {profile.market.code}"
    names = [*[profile.name] * (not twins), in_market, f"{in_market} {profile.id}"]
    return next((name for name in names if name.casefold() not in used), names[-1])


def connect(desk: Desk, profile_ids: Sequence[str], every: bool, region: str | None) -> ProfileList:
    settings = load_amazon_settings(region=region)
    with desk.database.transaction(write=False) as connection:
        known = known_accounts(connection)
    named = next(
        (each for each in known if each.account.name.casefold() == (desk.account or "").strip().casefold()),
        None,
    )
    names: dict[Profile, str] = {}
    with Client(
        settings, settings.region_for(named.account.marketplace if named else None), desk.clock
    ) as client:
        profiles = list_profiles(client)
        chosen = (
            profiles
            if every
            else [choose_profile(profiles, each, None, client.region) for each in profile_ids]
        )
        if desk.account and len(chosen) == 1:
            if named:
                require_fit(client, chosen[0], named)
            names, chosen = {chosen[0]: desk.account}, []
        elif desk.account and len(profile_ids) + every:
            raise Refusal("An account has one profile.", "Name one profile, or leave out --account.")
        for profile in (each for each in chosen if each.id not in {other.profile_id for other in known}):
            free = (
                each
                for each in known
                if each.account.marketplace == profile.market and each.account.name not in names.values()
            )
            owner = next((each.account.name for each in free if holds_campaigns(client, profile, each)), None)
            names[profile] = owner or name_for(
                profile, profiles, [*(each.account.name for each in known), *names.values()]
            )
    with desk.database.transaction(write=bool(names)) as connection:
        new = {profile for profile, name in names.items() if link(connection, profile, name)}
        linked = ads_api.profiles_of_accounts(connection)
        owners = {
            linked[each.id]: each.name for each in accounts.list_accounts(connection) if each.id in linked
        }
    listed = [
        ListedProfile(
            profile_id=each.id,
            name=each.name,
            kind=each.kind,
            marketplace=each.market.code,
            account=owners.get(each.id),
            new=each in new,
        )
        for each in profiles
    ]
    return ProfileList(region=client.region, profiles=listed)
