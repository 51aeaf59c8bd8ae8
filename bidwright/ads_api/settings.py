"""How Amazon is reached. Credentials come from the environment and go nowhere but to Amazon."""

from contextlib import suppress
from ipaddress import ip_address
from os import environ
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, BeforeValidator, Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from ad_account.errors import Refusal
from ad_account.marketplaces import Marketplace
from ad_account.wording import listing

Region = Literal["NA", "EU", "FE"]
_HOSTS = {
    "NA": ("https://advertising-api.amazon.com", "https://api.amazon.com"),
    "EU": ("https://advertising-api-eu.amazon.com", "https://api.amazon.co.uk"),
    "FE": ("https://advertising-api-fe.amazon.com", "https://api.amazon.co.jp"),
}
_OUTSIDE_EU: dict[Region, str] = {"NA": "US CA MX BR", "FE": "JP AU SG"}
_TOKEN_PATH = "/auth/o2/token"
# Reporting v1's name for each of our columns.
REPORT_FIELDS = {
    "day": "date.value",
    "hour": "hour.value",
    "campaign_id": "campaign.id",
    "ad_group_id": "adGroup.id",
    "target_id": "adGroupTarget.id",
    "text": "targeting.value",
    "match_type": "targetingMatchType.value",
    "search_term": "searchTerm.value",
    "placement": "placementClassification.value",
    "currency": "budgetCurrency.value",
    "impressions": "metric.impressions",
    "clicks": "metric.clicks",
    "spend": "metric.totalCost",
    "orders": "metric.purchases",
    "sales": "metric.sales",
    "units": "metric.unitsSold",
}
_CREDENTIAL, _URL = "plain text without spaces", "an https address, or an http one on this machine"
_FORMS = {
    **dict.fromkeys(("client_id", "client_secret", "refresh_token"), _CREDENTIAL),
    **dict.fromkeys(("ads_url", "token_url"), _URL),
    **dict.fromkeys(("timeout", "report_wait"), "a number of seconds"),
    "profile_id": "a profile's number, as `bidwright profiles` lists it",
    "region": "NA, EU or FE",
    "report_fields": f"like text=target.value,target_id= with names among {', '.join(REPORT_FIELDS)}",
}


def on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def _private(url: str) -> str:
    parts = urlsplit(url)
    if parts.port == 0 or not parts.hostname or parts.username:
        raise ValueError
    if parts.scheme != "https" and not (parts.scheme == "http" and on_this_machine(url)):
        raise ValueError
    return url.rstrip("/")


def _fit_for_a_header(text: str) -> SecretStr:
    if not (text.isascii() and text.isprintable() and text.strip()):
        raise ValueError
    return SecretStr(text.strip())


def _overrides(text: str | dict[str, str]) -> dict[str, str]:
    pairs = (
        text if isinstance(text, dict) else dict(pair.split("=") for pair in text.replace(" ", "").split(","))
    )
    if pairs.keys() - REPORT_FIELDS.keys():
        raise ValueError
    return pairs


_Secret = Annotated[SecretStr, BeforeValidator(lambda text: _fit_for_a_header(text.strip()))]
_Url = Annotated[str, AfterValidator(_private)]


class AmazonSettings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="AMAZON_", env_ignore_empty=True, frozen=True, str_strip_whitespace=True
    )

    client_id: _Secret
    client_secret: _Secret
    refresh_token: _Secret
    profile_id: Annotated[str, Field(pattern=r"^[0-9]+$")] | None = None
    region: Annotated[Region, BeforeValidator(lambda text: text.strip().upper())] | None = None
    ads_url: _Url | None = None
    token_url: _Url | None = None
    timeout: Annotated[float, Field(gt=0, lt=10**6)] = 30
    report_wait: Annotated[float, Field(ge=0, lt=10**6)] = 3 * 3600
    report_fields: Annotated[dict[str, str], NoDecode, BeforeValidator(_overrides)] = {}

    def region_for(self, market: Marketplace | None) -> Region:
        """A marketplace lies in one region, so the setting matters only until that is known."""
        if market is None:
            return self.region or "NA"
        return next((region for region, codes in _OUTSIDE_EU.items() if market.code in codes.split()), "EU")

    def addresses(self, region: Region) -> tuple[str, str]:
        """Of the API, and of the token service."""
        ads, token = self.ads_url or _HOSTS[region][0], self.token_url or _HOSTS[region][1]
        return ads, token if urlsplit(token).path else token + _TOKEN_PATH


def has_credentials() -> bool:
    """Whether anyone has begun to set them, so that a slip gets its message rather than silence."""
    return any(environ.get(f"AMAZON_{name}") for name in ("CLIENT_ID", "CLIENT_SECRET", "REFRESH_TOKEN"))


def load_amazon_settings(**given: Any) -> AmazonSettings:
    given = {name: value for name, value in given.items() if value is not None}
    try:
        return AmazonSettings(**given)
    except ValidationError as invalid:
        problems = [(str(each["loc"][0]), each["type"]) for each in invalid.errors()]
    # Raised out here, since pydantic's error holds every value that it was given.
    if missing := [f"AMAZON_{name.upper()}" for name, kind in problems if kind == "missing"]:
        raise Refusal(
            f"{listing(missing)} {'is' if len(missing) == 1 else 'are'} not "
            "set, so Amazon cannot be reached.",
            "Set the credentials of your Amazon Ads API application in the environment.",
        )
    name = problems[0][0]
    place = f"--{name.removesuffix('_id')}" if name in given else f"AMAZON_{name.upper()}"
    raise Refusal("This value cannot be used.", f"It must be {_FORMS[name]}.", place=place)
