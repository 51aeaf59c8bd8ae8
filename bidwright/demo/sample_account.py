"""An invented tea shop's account, simulated day by day and laid out as Amazon's files."""

from dataclasses import dataclass
from datetime import date, timedelta
from itertools import takewhile

import numpy as np
import polars as pl

from bidwright.amazon.headers import AUTO_TARGETS, HEADERS

BRAND = "Tolvane"
# sku, category, search phrase, price, unit cost, fees, stock, units a day
_PRODUCTS = [
    ("KET-GOOSE", "Kettles", "gooseneck kettle", 54.00, 15.20, 14.90, 640, 11.0),
    ("KET-STOVE", "Kettles", "stovetop kettle", 36.50, 10.40, 11.80, 410, 6.0),
    ("POT-GLASS", "Teapots", "glass teapot", 27.90, 6.30, 9.70, 54, 9.0),
    ("POT-IRON", "Teapots", "cast iron teapot", 44.00, 13.10, 13.60, 380, 4.0),
    ("INF-BASKET", "Accessories", "tea infuser", 12.90, 1.90, 5.60, 2200, 21.0),
    ("WHISK-SET", "Accessories", "matcha whisk", 21.50, 4.40, 7.50, 0, 5.0),
    ("TIN-WINTER", "Seasonal", "tea gift tin", 24.00, 7.80, 8.40, 1500, 2.0),
]
_PHRASES = [
    "{}",
    "best {}",
    "small {}",
    "large {}",
    "{} set",
    "{} gift",
    "japanese {}",
    "{} for loose leaf",
    "travel {}",
    "black {}",
    "cheap {}",
    "{} for one",
    "modern {}",
    "handmade {}",
    "{} for office",
    "vintage {}",
]
_STRATEGIES = {
    "Exact": "Dynamic bids - down only",
    "Broad": "Dynamic bids - down only",
    "Auto": "Fixed bid",
    "Rivals": "Dynamic bids - up and down",
    "Brand": "Fixed bid",
}
_METRICS = ["impressions", "clicks", "spend", "sales", "orders", "units"]
# The alias table lists the bulk sheet's fields first, in the sheet's own order.
_BULK_COLUMNS = [
    *(field for field in takewhile("day".__ne__, HEADERS) if field != "target_id"),
    "sku",
    "asin",
]


@dataclass(frozen=True)
class SampleAccount:
    """`days` has a row for each target and day on which it was shown."""

    start: date
    end: date
    targets: pl.DataFrame
    days: pl.DataFrame

    def catalog(self) -> pl.DataFrame:
        columns = ["sku", "category", "title", "price", "unit_cost", "fees", "stock", "units_per_day"]
        products = pl.DataFrame(_PRODUCTS, schema=columns, orient="row")
        return products.with_columns(
            title=f"{BRAND} " + pl.col("title").str.to_titlecase(), brand=pl.lit(BRAND)
        )

    def targeting_report(self) -> pl.DataFrame:
        rows = self.days.join(self.targets, on="id", maintain_order="left")
        return rows.select(
            pl.col("day").alias("Date"),
            pl.lit("USD").alias("Currency"),
            pl.col("campaign").alias("Campaign Name"),
            pl.col("ad_group").alias("Ad Group Name"),
            pl.col("text").alias("Targeting"),
            pl.col("match_type").str.to_uppercase().fill_null("-").alias("Match Type"),
            *(pl.col(name).alias(name.title()) for name in _METRICS[:3]),
            *(pl.col(name).alias(f"7 Day Total {name.title()}") for name in _METRICS[3:]),
        )

    def bulk_sheet(self) -> pl.DataFrame:
        sums = pl.col(_METRICS).sum().round(2)
        totals = self.days.group_by("id").agg(sums)
        targets = self.targets.join(totals, on="id", how="left", maintain_order="left").with_columns(
            pl.col(_METRICS).fill_null(0)
        )
        is_keyword = pl.col("match_type").is_not_null()
        campaigns = targets.group_by(
            "campaign_id", "campaign", "strategy", "percent", maintain_order=True
        ).agg(sums)
        groups = targets.group_by(
            "campaign_id", "ad_group_id", "ad_group", "sku", "default_bid", maintain_order=True
        ).agg(sums)
        days, started = (self.end - self.start).days + 1, f"{self.start - timedelta(200):%Y%m%d}"
        rows = {
            "Campaign": campaigns.drop("percent").with_columns(
                start=pl.lit(started), daily_budget=(pl.col("spend") / days * 2 + 10).round()
            ),
            "Bidding Adjustment": campaigns.select(
                "campaign_id", "strategy", "percent", placement=pl.lit("Placement Top")
            ),
            "Ad Group": groups.drop("sku"),
            "Product Ad": groups.drop("ad_group", "default_bid").with_columns(
                ad_id="5" + pl.col("ad_group_id").str.slice(1), eligibility=pl.lit("Eligible")
            ),
            "Keyword": targets.filter(is_keyword).rename({"id": "keyword_id", "text": "keyword"}),
            "Product Targeting": targets.filter(~is_keyword).rename(
                {"id": "product_targeting_id", "text": "expression"}
            ),
        }
        for entity in ("Keyword", "Product Targeting"):
            informational = {
                "campaign": "campaign_info",
                "ad_group": "ad_group_info",
                "default_bid": "default_bid_info",
            }
            rows[entity] = rows[entity].drop("sku", "strategy", "percent").rename(informational)
        sheet = pl.concat(
            (frame.with_columns(entity=pl.lit(entity)) for entity, frame in rows.items()),
            how="diagonal_relaxed",
        )
        enabled = pl.when(pl.col("entity") != "Bidding Adjustment").then(pl.lit("enabled"))
        return as_bulk_rows(
            sheet.sort("campaign_id", maintain_order=True).with_columns(state=enabled), _BULK_COLUMNS
        )


def as_bulk_rows(rows: pl.DataFrame, fields: list[str]) -> pl.DataFrame:
    """Put Amazon's headers on rows whose columns are named by field."""
    rows = rows.with_columns(ad_product=pl.lit("Sponsored Products"))
    return rows.select(
        (pl.col(field) if field in rows.columns else pl.lit(None, pl.String)).alias(HEADERS[field][0])
        for field in fields
    )


def sample_account(end: date, *, days: int = 60, copies: int = 1, seed: int = 0) -> SampleAccount:
    """`copies` repeats the shop's campaigns, each with a market of its own, to make a larger account."""
    random = np.random.default_rng(seed)
    targets = _structure(copies)
    size, price, kind = len(targets), targets["price"].to_numpy(), targets["kind"].to_numpy()
    branded = kind == "Brand"
    group = targets["ad_group_id"].rank("dense").to_numpy()
    conversion = (
        0.095 * random.lognormal(0, 0.25, group.max() + 1)[group] * random.lognormal(-0.05, 0.35, size)
    )
    conversion = np.minimum(
        conversion * np.where(branded, 2.5, np.where(random.random(size) < 0.12, 0.12, 1)), 0.5
    )
    rival = 0.17 * np.sqrt(price) * random.lognormal(0, 0.3, size) * np.where(branded, 0.5, 1)
    bid = np.round(rival * random.lognormal(0.05, 0.3, size), 2)
    searches = (
        random.lognormal(3.0, 1.9, size)
        * np.where(branded, 0.3, 1)
        * (1 + 20 / targets["rank"].to_numpy() ** 2)
    )
    searches = np.where(branded, np.minimum(searches, 40), np.minimum(searches, 9000))
    uplift = (1 + 0.4 * targets["percent"].to_numpy() / 100) * np.where(kind == "Rivals", 1.25, 1)

    calendar = [end - timedelta(back) for back in reversed(range(days))]
    demand = np.array([1.12 if day.weekday() in (0, 6) else 0.95 for day in calendar]) * random.lognormal(
        0, 0.08, days
    )
    won = 1 / (1 + (rival / bid) ** 2.5)
    impressions = random.poisson(np.outer(searches * won, demand) * random.gamma(4, 1 / 4, (size, days)))
    clicks = random.binomial(
        impressions,
        np.minimum(0.006 * random.lognormal(0, 0.45, size) * np.where(branded, 8, 1), 0.2)[:, None],
    )
    arrived = 1 - 0.35 * np.exp(-np.arange(days)[::-1] / 2)
    orders = random.binomial(clicks, np.outer(conversion, arrived))
    cost = (bid * uplift * (1 - 0.3 * won))[:, None] * random.uniform(0.85, 1, (size, days))
    units = orders + random.binomial(orders, 0.07)

    row, day = np.nonzero(impressions)
    metrics = {
        "impressions": impressions,
        "clicks": clicks,
        "spend": (clicks * cost).round(2),
        "sales": (units * price[:, None]).round(2),
        "orders": orders,
        "units": units,
    }
    shown = pl.DataFrame(
        {"id": targets["id"].gather(row), "day": pl.Series(calendar).gather(day)}
        | {name: values[row, day] for name, values in metrics.items()}
    )
    default_bid = pl.col("bid").median().over("ad_group_id").round(2)
    return SampleAccount(
        calendar[0], end, targets.with_columns(bid=bid).with_columns(default_bid=default_bid), shown
    )


def _structure(copies: int) -> pl.DataFrame:
    rows = []
    for number, (sku, category, phrase, price, *_) in enumerate(_PRODUCTS):
        keywords = [pattern.format(phrase) for pattern in _PHRASES]
        texts = {
            "Exact": keywords,
            "Broad": keywords[:10],
            "Auto": AUTO_TARGETS[:4],
            "Rivals": [f'asin="B0RIVAL{number}{rival:02}"' for rival in range(6)],
            "Brand": [f"{BRAND.lower()} {phrase}"],
        }
        for kind, group in texts.items():
            campaign, match = (
                f"{BRAND} brand" if kind == "Brand" else f"{category} {kind.lower()}",
                {"Brand": "Exact"}.get(kind, kind),
            )
            rows += [
                (
                    campaign,
                    phrase,
                    sku,
                    price,
                    kind,
                    _STRATEGIES[kind],
                    30 * (match == "Exact"),
                    text,
                    match if match in ("Exact", "Broad") else None,
                    rank,
                )
                for rank, text in enumerate(group, start=1)
            ]
    columns = [
        "campaign",
        "ad_group",
        "sku",
        "price",
        "kind",
        "strategy",
        "percent",
        "text",
        "match_type",
        "rank",
    ]
    shop = pl.DataFrame({"copy": range(copies)}).join(
        pl.DataFrame(rows, schema=columns, orient="row"), how="cross", maintain_order="left_right"
    )
    shop = shop.with_columns(
        campaign=pl.when(copy=0).then("campaign").otherwise(pl.format("{} {}", "campaign", "copy"))
    )

    def ids(first: int, key: pl.Expr) -> pl.Expr:
        return (key.rank("dense").cast(pl.Int64) * 7919 + first * 10**14).cast(pl.String)

    return shop.with_columns(
        id=ids(2, pl.int_range(pl.len())),
        campaign_id=ids(3, pl.col("campaign")),
        ad_group_id=ids(4, pl.struct("campaign", "ad_group")),
    )
