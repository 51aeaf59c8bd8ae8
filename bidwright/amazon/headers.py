"""The one table of every header and value that Bidwright knows, in every layout."""

import re
import unicodedata

from ad_account.marketplaces import MARKETPLACES

_INFO = " (Informational only)"

# A field's spellings, best first. Letter case, spacing and punctuation do not count.
HEADERS = {
    "ad_product": ["Product", "Ad product"],
    "entity": ["Entity"],
    "operation": ["Operation"],
    "campaign_id": ["Campaign ID"],
    "ad_group_id": ["Ad Group ID"],
    "portfolio_id": ["Portfolio ID"],
    "ad_id": ["Ad ID"],
    "keyword_id": ["Keyword ID"],
    "product_targeting_id": ["Product Targeting ID"],
    "target_id": ["Target ID"],
    "campaign": ["Campaign Name", "Campaign"],
    "campaign_info": ["Campaign Name" + _INFO],
    "ad_group": ["Ad Group Name", "Ad Group"],
    "ad_group_info": ["Ad Group Name" + _INFO],
    "portfolio": ["Portfolio Name" + _INFO, "Portfolio name"],
    "start": ["Start Date"],
    "end": ["End Date"],
    "state": ["State"],
    "campaign_state": ["Campaign State" + _INFO],
    "ad_group_state": ["Ad Group State" + _INFO],
    "daily_budget": ["Daily Budget"],
    "eligibility": ["Eligibility Status" + _INFO],
    "default_bid": ["Ad Group Default Bid"],
    "default_bid_info": ["Ad Group Default Bid" + _INFO],
    "bid": ["Bid", "Target bid"],
    "keyword": ["Keyword Text"],
    "match_type": ["Match Type", "Targeting match type"],
    "strategy": ["Bidding Strategy"],
    "placement": ["Placement", "Placement classification"],
    "percent": ["Percentage"],
    "audience_percent": ["Shopper Cohort Percentage"],
    "expression": ["Product Targeting Expression"],
    "resolved_text": ["Resolved Product Targeting Expression" + _INFO],
    "impressions": ["Impressions"],
    "clicks": ["Clicks"],
    "spend": ["Spend", "Total cost"],
    "sales": ["Sales", "Total Sales"],
    "orders": ["Orders", "Total Orders", "Purchases"],
    "units": ["Units", "Total Units", "Units sold"],
    # Reports
    "day": ["Date", "Day"],
    "date_range": ["Date range"],
    "day_of_month": ["Day of Month"],
    "month": ["Month"],
    "year": ["Year"],
    "hour": ["Hour", "Hour of day", "Start Time"],
    "currency": ["Currency", "Budget currency", "Budget Currency Code"],
    "country": ["Country", "Marketplace"],
    "retailer": ["Retailer"],
    "advertiser": ["Advertiser account ID"],
    "targeting": ["Targeting"],
    "search_term": ["Customer Search Term", "Search term"],
    "advertised": ["Advertised product ID", "Advertised product SKU", "Advertised SKU", "Advertised ASIN"],
    "record_type": ["Record Type"],
    "rows_affected": ["Type of rows affected"],
    # The catalog
    "sku": ["SKU", "Seller SKU", "MSKU"],
    "asin": ["ASIN" + _INFO, "ASIN"],
    "title": ["Title", "Product name", "Item name", "Name"],
    "brand": ["Brand"],
    "category": ["Category"],
    "price": ["Price", "Selling price"],
    "unit_cost": ["Unit cost", "Cost per unit", "COGS", "Cost of goods", "Cost"],
    "fees": ["Fees", "Fees per unit", "Amazon fees", "Fee"],
    "stock": ["Stock", "Units in stock", "Inventory"],
    "units_per_day": ["Units per day", "Units/day", "Daily units"],
}

# What each spelling of a value means, by field. Spellings are as `plain` leaves them.
STATES = {state: state for state in ("enabled", "paused", "archived")} | {"proposed": "paused"}
ENTITIES = {
    "campaign": "campaign",
    "biddingadjustment": "adjustment",
    "adgroup": "ad_group",
    "productad": "ad",
    "keyword": "keyword",
    "producttargeting": "product_target",
    "negativekeyword": "negative",
    "campaignnegativekeyword": "negative",
    "negativeproducttargeting": "negative",
    "campaignnegativeproducttargeting": "negative",
}
OPERATIONS = {operation: operation for operation in ("create", "update", "archive")}
MATCH_TYPES = {match: match for match in ("exact", "phrase", "broad")}
STRATEGIES = {
    "fixedbid": "fixed",
    "fixedbids": "fixed",
    "dynamicbidsdownonly": "down_only",
    "dynamicbidsupanddown": "up_and_down",
    "rulebased": "rule_based",
    "rulebasedbidding": "rule_based",
}
PLACEMENTS = {
    "placementtop": "top",
    "placementrestofsearch": "rest",
    "placementproductpage": "product_page",
    "placementamazonbusiness": "business",
}
SPONSORED_PRODUCTS = ("sponsoredproducts", "sp")
AD_PRODUCTS = {name: name for name in (*SPONSORED_PRODUCTS, "sponsoredbrands", "sponsoreddisplay", "ras")}
AUTO_TARGETS = ("close-match", "loose-match", "substitutes", "complements", "*")

_CURRENCIES = "|".join(market.currency for market in MARKETPLACES.values())
_DECORATION = re.compile(rf"\((read only|{_CURRENCIES})\)|[ _]({_CURRENCIES})\s*$", re.IGNORECASE)
_WINDOW = re.compile(r"^(\d+)day(?=total)")


def plain(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).lower())


_FIELDS = {plain(name): (field, rank) for field, names in HEADERS.items() for rank, name in enumerate(names)}


def field_of(header: str) -> tuple[str, int] | None:
    """The field that a header names, and how good a spelling of it this is."""
    return _FIELDS.get(_WINDOW.sub("", plain(_DECORATION.sub("", unicodedata.normalize("NFKC", header)))))


def attribution_days(header: str) -> int | None:
    window = _WINDOW.match(plain(header))
    return int(window[1]) if window else None
