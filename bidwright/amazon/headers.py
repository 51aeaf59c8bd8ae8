"""The one table of every English header and value that Bidwright knows, in every layout."""

import re
import unicodedata

from ad_account.marketplaces import MARKETPLACES

SHEET_NAME, TERM_SHEET, ERROR_SHEET = (
    "Sponsored Products Campaigns",
    "SP Search Term Report",
    "Upload Processing Summary",
)
SHEETS = (SHEET_NAME, TERM_SHEET, ERROR_SHEET, "Portfolios", "Download Error Summary")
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
    "targeting_type": ["Targeting Type"],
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
    "country": ["Country", "Marketplace", "amazon-store"],
    "retailer": ["Retailer"],
    "advertiser": ["Advertiser account ID"],
    "targeting": ["Targeting"],
    "search_term": ["Customer Search Term", "Search term"],
    "advertised_sku": ["Advertised SKU", "Advertised product SKU"],
    "advertised_asin": ["Advertised ASIN", "Advertised product ID"],
    "record_type": ["Record Type"],
    "rows_affected": ["Type of rows affected"],
    # Upload errors
    "record_number": ["Original record #"],
    "error_code": ["Error code"],
    "error_message": ["Error message"],
    # Business Reports
    "total_sales": ["Ordered Product Sales"],
    "total_units": ["Units Ordered"],
    "total_orders": ["Total Order Items"],
    "parent_asin": ["(Parent) ASIN"],
    # Listings, inventory and fee reports
    "listing": ["listing-id", "open-date"],
    "quantity": ["quantity"],
    "channel": ["fulfillment-channel", "fulfilment-channel"],
    "amazon_stock": ["afn-fulfillable-quantity"],
    "own_stock": ["mfn-fulfillable-quantity"],
    "amazon_listed": ["afn-listing-exists"],
    "sale_price": ["sales-price"],
    "estimated_fees": ["estimated-fee-total"],
    # The catalog
    "sku": ["SKU", "Seller SKU", "MSKU"],
    "asin": ["ASIN" + _INFO, "ASIN", "(Child) ASIN", "asin1"],
    "title": ["Title", "Product name", "Item name", "Name"],
    "brand": ["Brand"],
    "category": ["Category", "product-group"],
    "price": ["Price", "Selling price", "your-price"],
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
NEGATIVE_MATCH_TYPES = {"negativeexact": "exact", "negativephrase": "phrase"}
STRATEGIES = {
    "fixedbid": "fixed",
    "fixedbids": "fixed",
    "dynamicbidsdownonly": "down_only",
    "dynamicbidsupanddown": "up_and_down",
    "rulebased": "rule_based",
    "rulebasedbidding": "rule_based",
}
STRATEGY_NAMES = {
    "fixed": "Fixed bid",
    "down_only": "Dynamic bids - down only",
    "up_and_down": "Dynamic bids - up and down",
}
PLACEMENTS = {
    spelling: placement
    for placement, spellings in {
        "top": (
            "placementtop firstpagetopofsearchonamazon topofsearchonamazon topofsearchfirstpage topofsearch"
        ),
        "rest": "placementrestofsearch restofsearchonamazon otheronamazon restofsearch",
        "product_page": (
            "placementproductpage productpagesonamazon detailpageonamazon productpages productpage detailpage"
        ),
        "business": "placementamazonbusiness siteamazonbusiness",
    }.items()
    for spelling in spellings.split()
}
SPONSORED_PRODUCTS = ("sponsoredproducts", "sp")
AD_PRODUCTS = {name: name for name in (*SPONSORED_PRODUCTS, "sponsoredbrands", "sponsoreddisplay", "ras")}
MEANINGS = (
    STATES,
    ENTITIES,
    OPERATIONS,
    MATCH_TYPES,
    NEGATIVE_MATCH_TYPES,
    STRATEGIES,
    PLACEMENTS,
    AD_PRODUCTS,
)
AUTO_TARGETS = ("close-match", "loose-match", "substitutes", "complements", "*")

_CURRENCIES = "|".join(market.currency for market in MARKETPLACES.values())
_DECORATION = re.compile(rf"\((read only|{_CURRENCIES})\)|[ _]({_CURRENCIES})\s*$", re.IGNORECASE)
_WINDOW = re.compile(r"^(\d+)day(?=total)")


def plain(text: str) -> str:
    return re.sub(r"[\W_]", "", unicodedata.normalize("NFKC", text).lower())


_FIELDS = {plain(name): (field, rank) for field, names in HEADERS.items() for rank, name in enumerate(names)}


def undecorated(header: str) -> str:
    return _DECORATION.sub("", unicodedata.normalize("NFKC", header))


def field_of(header: str) -> tuple[str, int] | None:
    """The field that an English header names, and how good a spelling of it this is."""
    return _FIELDS.get(_WINDOW.sub("", plain(undecorated(header))))


def attribution_days(header: str) -> int | None:
    """The window that a sales header states, in any language."""
    window = re.search(r"[0-9]+", plain(header))
    return int(window[0]) if window and 0 < int(window[0]) <= 30 else None
