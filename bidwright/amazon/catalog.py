"""A table of products to a `Catalog`."""

from datetime import date

import polars as pl

from ad_account.columns import folded
from ad_account.errors import Refusal
from ad_account.marketplaces import Marketplace
from ad_account.records import PRODUCTS, Catalog
from bidwright.amazon.table import Table

FACTS = [name for name in PRODUCTS if name not in ("sku", "asin")]


def read_catalog(table: Table, market: Marketplace, dated: date) -> tuple[Catalog, list[str]]:
    names = table.text("sku").fill_null(table.text("asin"))
    is_total = table.cells.select(
        pl.any_horizontal(pl.exclude("line").str.contains(r"(?i)^(grand )?totals?:?$"))
    ).to_series()
    is_last = table.cells.select(pl.col("line") == pl.col("line").max()).to_series()
    # A line with nothing but text in its first cell is a remark, not a product.
    has_facts = table.cells.select(pl.sum_horizontal(pl.exclude("line").is_not_null()) > 1).to_series()
    table = table.where(
        ~(is_total.fill_null(False) & is_last) & (has_facts | names.str.contains(r"^\w\S*$").fill_null(False))
    )
    if not len(table):
        raise Refusal("This catalog lists no products.", "Add a row for each SKU or ASIN.")
    key = "sku" if table.has("sku") else "asin"
    unnamed = table.text("sku").is_null() & table.text("asin").is_null()
    table.refuse(key, unnamed, "This row has neither a SKU nor an ASIN.", "Add one, or remove the row.")
    cause = f"{{}} is not this account's currency, {market.currency}."
    table.refuse(
        "currency",
        table.text("currency").str.to_uppercase() != market.currency,
        cause,
        "Use this marketplace's catalog.",
    )

    columns = {name: table.text(name) for name in ("sku", "asin", "title", "brand", "category")}
    columns |= {
        name: table.amounts(name, market.currency, required=False) for name in ("price", "unit_cost", "fees")
    }
    columns |= {
        "stock": table.counts("stock", required=False),
        "units_per_day": table.quantities("units_per_day", required=False),
    }
    products = pl.DataFrame(columns).select("sku", "asin", *(name for name in FACTS if table.has(name)))
    again = products.select(
        ~folded(pl.coalesce("sku", "asin")).is_first_distinct() & pl.struct(pl.all()).is_first_distinct()
    )
    table.refuse(
        key, again.to_series(), "{} is listed twice, with different values.", "Keep one row for each product."
    )

    costs = ("price", "unit_cost", "fees")
    lacking = [name for name in costs if not table.has(name)]
    notes = [f"It has no {' or '.join(lacking)} column, and a margin needs all of {', '.join(costs)}."]
    return Catalog(dated=dated, products=products.unique().sort("sku", "asin")), notes if 0 < len(
        lacking
    ) < 3 else []
