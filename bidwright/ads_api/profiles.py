"""Profiles: Amazon has one for each advertiser in each marketplace."""

from dataclasses import dataclass

from ad_account.errors import Refusal
from ad_account.marketplaces import Marketplace, marketplace_named
from ad_account.wording import listing
from bidwright.ads_api.client import Client, understanding


@dataclass(frozen=True)
class Profile:
    id: str
    name: str
    kind: str
    market: Marketplace

    @property
    def attribution_days(self) -> int:
        return 14 if self.kind == "vendor" else 7

    def __str__(self) -> str:
        return f"{self.id} ({self.name}, {self.market.code})"


def list_profiles(client: Client) -> list[Profile]:
    """Those that can run Sponsored Products, by name. An agency's own profile has no campaigns."""
    listed, found = client.read("/v2/profiles"), []
    with understanding("list of profiles"):
        for item in listed:
            info, market = item.get("accountInfo") or {}, marketplace_named(item["countryCode"])
            if market and info.get("type") != "agency":
                name = " ".join((info.get("name") or "").split()) or f"Profile {item['profileId']}"
                found.append(Profile(str(item["profileId"]), name, info.get("type") or "seller", market))
    return sorted(found, key=lambda profile: (profile.name.casefold(), profile.market.code, profile.id))


def choose_profile(
    profiles: list[Profile], wanted: str | None, market: Marketplace | None, region: str
) -> Profile:
    """The one asked for, or else the only one that could be meant."""
    possible = [each for each in profiles if (each.id == wanted if wanted else market in (None, each.market))]
    if len(possible) == 1:
        return possible[0]
    if possible:
        raise Refusal(
            f"These credentials reach several profiles: {listing(map(str, possible), most=6)}.",
            "Name one with --profile or AMAZON_PROFILE_ID, or take them all with `bidwright connect --all`.",
        )
    sought = f"profile {wanted}" if wanted else f"profile on Amazon {market.code}" if market else "profile"
    raise Refusal(
        f"These credentials reach no {sought} in region {region}.",
        "`bidwright profiles` lists those they reach. For another region, set AMAZON_REGION to NA, EU or FE.",
    )


def advertiser_account(client: Client, profile: Profile) -> str:
    """Reporting v1 knows the advertiser by another id than the profile's."""
    # An account that serves a single marketplace may be listed only when asked for.
    for query in ({}, {"isGlobalAccountFilter": {"include": [False]}}):
        for page in client.pages("/adsApi/v1/query/advertiserAccounts", query):
            with understanding("list of advertiser accounts"):
                for account in page.get("advertiserAccounts") or []:
                    if any(
                        str(other.get("profileId")) == profile.id
                        for other in account.get("alternateIds") or []
                    ):
                        return str(account["advertiserAccountId"])
    raise Refusal(
        f"Amazon lists no advertiser account for profile {profile}, so its reports cannot be asked for.",
        "Check that these credentials may view its reports.",
    )
