"""What an account is made of, read through Sponsored Products v3."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from typing import Any

import polars as pl

from ad_account.marketplaces import to_micros
from ad_account.records import KEYWORD_MATCH_TYPES, schema_of
from bidwright.ads_api import expressions
from bidwright.ads_api.client import AmazonError, Client, understanding

# Anything that Amazon lists. `text` is its name, keyword or expression, `value` its bid or budget in micros,
# and `bidding` a campaign's strategy and adjustments as Amazon's own JSON.
LISTED = schema_of(
    "id campaign_id ad_group_id text resolved_text match_type sku asin state strategy portfolio_id bidding",
    "value",
    start=pl.Date,
    end=pl.Date,
    eligible=pl.Boolean,
)
STRATEGIES = {
    "MANUAL": "fixed",
    "LEGACY_FOR_SALES": "down_only",
    "AUTO_FOR_SALES": "up_and_down",
    "RULE_BASED": "rule_based",
}
PLACEMENTS = {
    "PLACEMENT_TOP": "top",
    "PLACEMENT_REST_OF_SEARCH": "rest",
    "PLACEMENT_PRODUCT_PAGE": "product_page",
    "SITE_AMAZON_BUSINESS": "business",
}
_STATES = {"ENABLED": "enabled", "ARCHIVED": "archived", "USER_DELETED": "archived"}
_INELIGIBLE = (
    "INELIGIBLE",
    "NOT_BUYABLE",
    "NOT_IN_BUYBOX",
    "OUT_OF_STOCK",
    "NO_INVENTORY",
    "NO_PURCHASABLE_OFFER",
    "MISSING_IMAGE",
    "MISSING_DECORATION",
    "LANDING_PAGE_NOT_AVAILABLE",
    "AD_POLICING_SUSPENDED",
)
_PAGE, _MOST_IDS, _MOST_PARENTS, _TRIES = 1000, 1000, 100, 3


@dataclass(frozen=True)
class Resource:
    """`key` holds the items in a body, `id` is an item's field, and `by_id` the filter on it."""

    name: str
    kind: str
    key: str
    id: str
    by_id: str

    @property
    def path(self) -> str:
        return f"/sp/{self.name}"

    @property
    def media(self) -> str:
        return f"application/vnd.sp{self.kind}.v3+json"


CAMPAIGNS: Resource = Resource("campaigns", "Campaign", "campaigns", "campaignId", "campaignIdFilter")
AD_GROUPS = Resource("adGroups", "AdGroup", "adGroups", "adGroupId", "adGroupIdFilter")
ADS = Resource("productAds", "ProductAd", "productAds", "adId", "adIdFilter")
KEYWORDS = Resource("keywords", "Keyword", "keywords", "keywordId", "keywordIdFilter")
TARGETS = Resource("targets", "TargetingClause", "targetingClauses", "targetId", "targetIdFilter")
NEGATIVE_KEYWORDS = Resource(
    "negativeKeywords", "NegativeKeyword", "negativeKeywords", "keywordId", "negativeKeywordIdFilter"
)
NEGATIVE_TARGETS = Resource(
    "negativeTargets",
    "NegativeTargetingClause",
    "negativeTargetingClauses",
    "targetId",
    "negativeTargetIdFilter",
)
CAMPAIGN_NEGATIVE_KEYWORDS = Resource(
    "campaignNegativeKeywords",
    "CampaignNegativeKeyword",
    "campaignNegativeKeywords",
    "keywordId",
    "campaignNegativeKeywordIdFilter",
)
CAMPAIGN_NEGATIVE_TARGETS = Resource(
    "campaignNegativeTargets",
    "CampaignNegativeTargetingClause",
    "campaignNegativeTargetingClauses",
    "targetId",
    "campaignNegativeTargetIdFilter",
)
NEGATIVES = (NEGATIVE_KEYWORDS, NEGATIVE_TARGETS, CAMPAIGN_NEGATIVE_KEYWORDS, CAMPAIGN_NEGATIVE_TARGETS)


def list_all(client: Client, resource: Resource) -> pl.DataFrame:
    """Archived ones too: otherwise they would be presumed to run on."""
    query: dict[str, Any] = {"stateFilter": {"include": ["ENABLED", "PAUSED", "ARCHIVED"]}}
    # Only extended data say whether an ad is eligible, and they cost five times as much.
    query |= {"includeExtendedDataFields": True} if resource is ADS else {}
    for _ in range(_TRIES):
        found, promised = _list(client, resource, query)
        if len(found) >= promised:
            return found
    raise AmazonError(
        f"Amazon listed {len(found):,} of the account's {promised:,} {resource.name}.", "Try again later."
    )


def list_some(
    client: Client, resource: Resource, ids: Sequence[str], *, of_campaigns: bool = False
) -> pl.DataFrame:
    """By their own ids, or by their campaigns'."""
    name = CAMPAIGNS.by_id if of_campaigns else resource.by_id
    size, wanted = (
        _MOST_PARENTS if name in (CAMPAIGNS.by_id, AD_GROUPS.by_id) else _MOST_IDS,
        sorted(set(ids)),
    )
    parts = (
        _list(client, resource, {name: {"include": wanted[first : first + size]}})[0]
        for first in range(0, len(wanted), size)
    )
    return pl.concat([pl.DataFrame(schema=LISTED), *parts]).unique("id", keep="last", maintain_order=True)


def with_default_bids(targets: pl.DataFrame, groups: pl.DataFrame) -> pl.DataFrame:
    """A target without a bid of its own bids its ad group's."""
    defaults = groups.select(ad_group_id="id", default_bid="value")
    return (
        targets.join(defaults, on="ad_group_id", how="left", maintain_order="left")
        .with_columns(inherits_bid=pl.col("value").is_null(), value=pl.coalesce("value", "default_bid"))
        .drop("default_bid")
    )


def adjustments_of(campaigns: pl.DataFrame) -> pl.DataFrame:
    """Each campaign's `placement` and `percent`. Amazon leaves out the placements that have none."""
    rows = []
    with understanding("placement adjustments"):
        for campaign_id, text in campaigns.select("id", "bidding").iter_rows():
            bidding, percents = json.loads(text or "{}"), dict.fromkeys(("top", "rest", "product_page"), 0)
            for each in bidding.get("placementBidding") or []:
                if each.get("placement") in PLACEMENTS:
                    percents[PLACEMENTS[each["placement"]]] = int(each.get("percentage") or 0)
            for each in bidding.get("shopperCohortBidding") or []:
                percents["audience"] = max(percents.get("audience", 0), int(each.get("percentage") or 0))
            rows += [(campaign_id, *pair) for pair in percents.items()]
    return pl.DataFrame(rows, schema_of("campaign_id placement", "percent"), orient="row")


def portfolio_names(client: Client) -> dict[str, str] | None:
    """None if Amazon will not give them."""
    with suppress(AmazonError), understanding("list of portfolios"):
        pages = client.pages("/portfolios/list", {}, "application/vnd.spPortfolio.v3+json")
        return {
            str(each["portfolioId"]): each["name"] for page in pages for each in page.get("portfolios") or []
        }
    return None


def _list(client: Client, resource: Resource, query: dict[str, Any]) -> tuple[pl.DataFrame, int]:
    """With the number that Amazon says there are."""
    parts, promised = [pl.DataFrame(schema=LISTED)], 0
    for page in client.pages(f"{resource.path}/list", query | {"maxResults": _PAGE}, resource.media):
        with understanding(f"list of {resource.name}"):
            parts.append(
                pl.DataFrame([_row(resource, item) for item in page.get(resource.key) or []], LISTED)
            )
            promised = int(page.get("totalResults") or promised)
    return pl.concat(parts).unique("id", keep="last", maintain_order=True), promised


def _row(resource: Resource, item: dict[str, Any]) -> dict[str, Any]:
    amount = item.get("bid") or item.get("defaultBid") or (item.get("budget") or {}).get("budget")
    expression = expressions.as_text(item.get("expression"))
    row = {
        "id": str(item[resource.id]),
        "campaign_id": str(item["campaignId"]),
        "ad_group_id": item.get("adGroupId") and str(item["adGroupId"]),
        "text": item.get("keywordText") or item.get("name") or expression,
        "state": _STATES.get(item["state"].upper(), "paused"),
        "value": to_micros(str(amount)) if amount else None,
    }
    if resource is CAMPAIGNS:
        bidding = item.get("dynamicBidding") or {}
        return row | {
            "strategy": STRATEGIES.get(bidding.get("strategy", "")),
            "portfolio_id": str(item.get("portfolioId") or "") or None,
            "bidding": json.dumps(bidding),
            **{
                name: date.fromisoformat(day[:10])
                for name in ("start", "end")
                if (day := item.get(f"{name}Date"))
            },
        }
    if resource is ADS:
        status = (item.get("extendedData") or {}).get("servingStatus") or ""
        return row | {
            "sku": item.get("sku") or None,
            "asin": item.get("asin") or None,
            "eligible": not status.endswith(_INELIGIBLE),
        }
    if "keywordText" in item:
        match = item["matchType"].lower().removeprefix("negative_")
        # An unknown match type is taken as the widest.
        known = KEYWORD_MATCH_TYPES[:2] if resource in NEGATIVES else KEYWORD_MATCH_TYPES
        return row | {"match_type": match if match in known else known[-1]}
    auto = item.get("expressionType") == "AUTO" or expression in expressions.AUTO.values()
    return row | {
        "resolved_text": expressions.as_text(item.get("resolvedExpression")),
        "match_type": "auto" if auto else "product",
    }
