"""The catalog in force, and what it says about each ad group."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise

import polars as pl

from ad_account.columns import folded
from ad_account.records import PRODUCTS, Catalog, SalesReport

_FACTS = [name for name in PRODUCTS if name not in ("sku", "asin")]
_MERGED = pl.Schema([*PRODUCTS.items(), ("stock_dated", pl.Date)])
# An ad's say in its ad group. The one click extra gives unclicked ads an equal say.
AD_WEIGHT = pl.col("clicks").fill_null(0) + 1


def _revisions(catalogs: Sequence[Catalog]) -> Iterator[tuple[Catalog, pl.DataFrame]]:
    """Each catalog in order of import, with every product's facts as they stood after it."""
    merged = pl.DataFrame(schema=_MERGED)
    for catalog in sorted(catalogs, key=lambda catalog: catalog.sequence):
        newer = catalog.products
        if "stock" in newer.columns:
            newer = newer.with_columns(stock_dated=pl.when(pl.col("stock").is_not_null()).then(catalog.dated))
        merged = _overlay(merged, newer, catalog.from_amazon)
        yield catalog, merged


def merge_catalogs(catalogs: Sequence[Catalog]) -> pl.DataFrame:
    """Each product's facts, from the newest file that lists the product and has the column."""
    revisions = [pl.DataFrame(schema=_MERGED), *(merged for _, merged in _revisions(catalogs))]
    return revisions[-1].sort("sku", "asin")


def _overlay(older: pl.DataFrame, newer: pl.DataFrame, from_amazon: bool) -> pl.DataFrame:
    older, newer = older.with_row_index("older"), newer.with_row_index("newer")
    pairs = pl.concat(
        [_matches(newer, "newer", older, "older"), _matches(older, "older", newer, "newer")], how="diagonal"
    ).unique()
    updated = pairs.join(older, on="older").join(newer, on="newer", suffix="_new")

    def merged(name: str) -> pl.Expr:
        if from_amazon and name in ("title", "brand", "category"):
            return pl.coalesce(name, f"{name}_new")
        return (
            pl.coalesce(f"{name}_new", name)
            if from_amazon or name in ("sku", "asin")
            else pl.col(f"{name}_new")
        )

    changes = [merged(name).alias(name) for name in newer.columns if name != "newer"]
    parts = [
        older.join(pairs, on="older", how="anti"),
        updated.sort("older", "newer").with_columns(changes),
        newer.join(pairs, on="newer", how="anti"),
    ]
    rows = pl.concat(parts, how="diagonal").select(_MERGED.names())
    return rows.unique(["sku", "asin"], keep="first", maintain_order=True)


def _matches(left: pl.DataFrame, left_row: str, right: pl.DataFrame, right_row: str) -> pl.DataFrame:
    """Pair rows by SKU, and by ASIN where either side has no SKU."""

    def keys(frame: pl.DataFrame, row: str) -> pl.DataFrame:
        return frame.select(row, folded(pl.col("sku", "asin")))

    ours, theirs = keys(left, left_row), keys(right, right_row)
    by_sku = ours.join(theirs, on="sku").select(left_row, right_row)
    by_asin = (
        ours.join(by_sku, on=left_row, how="anti")
        .join(theirs, on="asin")
        .filter(pl.col("sku").is_null() | pl.col("sku_right").is_null())
        .select(left_row, right_row)
    )
    return pl.concat([by_sku, by_asin]).sort(left_row, right_row).unique(left_row, keep="first")


def catalogs_from_sales(report: SalesReport) -> list[Catalog]:
    """What a Business Report by product says of each: its title, its mean price and its units a day."""
    sold = (
        report.rows.filter(pl.coalesce("sku", "asin").is_not_null())
        .group_by("sku", "asin", maintain_order=True)
        .agg(
            pl.col("title").first(),
            pl.col("sales").sum(),
            pl.when(pl.col("units").count() > 0).then(pl.col("units").sum()),
        )
    )
    price = pl.when(pl.col("units") > 0).then((pl.col("sales") / pl.col("units")).round()).cast(pl.Int64)
    # A mean price is a guess beside a listed one, so it goes before every other file.
    facts = {report.sequence - 2**31: sold.select("sku", "asin", "title", price=price)}
    if report.start and report.end:
        days = (report.end - report.start).days + 1
        facts[report.sequence] = sold.select("sku", "asin", units_per_day=pl.col("units") / days)
    return [
        Catalog(dated=report.end or date.min, products=products, from_amazon=True, sequence=sequence)
        for sequence, products in facts.items()
        if len(products)
    ]


def with_asins(catalog: Catalog, ads: pl.DataFrame) -> Catalog:
    """Give products their ads' ASINs, so that a file by SKU and a file by ASIN can be merged."""
    advertised = (
        ads.drop_nulls("asin")
        .select(key=folded(pl.col("sku")), advertised="asin")
        .unique("key", keep="first")
    )
    products = catalog.products.with_columns(key=folded(pl.col("sku"))).join(
        advertised, on="key", how="left", maintain_order="left"
    )
    return replace(
        catalog,
        products=products.with_columns(asin=pl.coalesce("asin", "advertised")).select(
            catalog.products.columns
        ),
    )


def describe_ads(ads: pl.DataFrame, products: pl.DataFrame) -> pl.DataFrame:
    """Add to each product ad what the catalog knows of its product.

    `shown` marks the ads that speak for their ad group: the enabled ones, or all if none is.
    """
    enabled = pl.col("state") == "enabled"
    ads = ads.with_columns(shown=enabled | ~enabled.any().over("ad_group_id"))
    ads, products = ads.with_row_index("ad"), products.with_row_index("product")
    facts = _matches(ads, "ad", products, "product").join(products, on="product")
    return (
        ads.join(facts, on="ad", how="left", suffix="_listed", maintain_order="left")
        .with_columns(sku=pl.coalesce("sku", "sku_listed"), asin=pl.coalesce("asin", "asin_listed"))
        .select(*ads.columns[1:], *_FACTS, "stock_dated")
    )


def ad_group_facts(ads: pl.DataFrame) -> pl.DataFrame:
    """One row per ad group: its main product, price, margins, and whether it has any stock."""
    price = pl.when(pl.col("price") > 0).then("price")

    def average(value: pl.Expr) -> pl.Expr:
        known = AD_WEIGHT.filter(value.is_not_null()).sum()
        # A figure known for a minority of the clicks does not speak for the ad group.
        return pl.when(2 * known >= AD_WEIGHT.sum()).then((value * AD_WEIGHT).sum() / known)

    return (
        ads.filter("shown")
        .group_by("ad_group_id")
        .agg(
            product=pl.coalesce("sku", "asin").sort_by(AD_WEIGHT, "ad_id").last(),
            price=average(price.cast(pl.Float64)),
            margin=average((price - pl.col("unit_cost") - pl.col("fees")) / price),
            sunk_cost_margin=average((price - pl.col("fees")) / price),
            out_of_stock=(pl.col("stock") <= 0).fill_null(False).all(),
        )
    )


def outages(ads: pl.DataFrame, catalogs: Sequence[Catalog]) -> pl.DataFrame:
    """Spans (`ad_group_id`, `start`, `stop`) in which an ad group had nothing to sell."""
    counts = {
        catalog.dated: known for catalog, known in _revisions(catalogs) if "stock" in catalog.products.columns
    }
    spans = [pl.DataFrame(schema={"ad_group_id": pl.String, "start": pl.Date, "stop": pl.Date})]
    for day, following in pairwise([*counts, date.max]):
        empty = ad_group_facts(describe_ads(ads, counts[day])).filter("out_of_stock")
        spans.append(empty.select("ad_group_id", start=pl.lit(day), stop=pl.lit(following)))
    return pl.concat(spans)
