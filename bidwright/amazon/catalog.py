"""A table of products to a `Catalog`: the owner's own, or Amazon's listings, inventory or fee report."""

from datetime import date

import polars as pl

from ad_account.columns import folded
from ad_account.errors import Refusal
from ad_account.marketplaces import Marketplace
from ad_account.records import PRODUCTS, Catalog
from bidwright.amazon.report_rows import local_rows
from bidwright.amazon.table import Table

FACTS = [name for name in PRODUCTS if name not in ("sku", "asin")]


def has_own_facts(table: Table) -> bool:
    """Whether it has columns that none of Amazon's reports has, and so is a catalog made from one."""
    return any(map(table.has, ("unit_cost", "fees", "stock", "units_per_day")))


def source_of(table: Table) -> str:
    marks = {"inventory": ["amazon_stock"], "fee": ["estimated_fees"], "listings": ["listing", "channel"]}
    found = (source for source, fields in marks.items() if any(map(table.has, fields)))
    return "own" if has_own_facts(table) else next(found, "own")


def _amazons_facts(table: Table, source: str, currency: str) -> dict[str, pl.Series]:
    """The facts that one of Amazon's reports holds under names and rules of its own."""
    if source == "fee":
        usual, on_sale, fees = (
            table.amounts(name, currency, required=False)
            for name in ("price", "sale_price", "estimated_fees")
        )
        return {"price": on_sale.replace(0, None).fill_null(usual), "fees": fees}
    if source == "listings":
        # For an item that Amazon ships, the listing's quantity says nothing of its stock.
        shipped_by_amazon = table.plain("channel").str.starts_with("amazon").fill_null(False)
        return {"stock": table.counts("quantity", required=False).set(shipped_by_amazon, None)}
    own, amazons = (table.counts(name, required=False) for name in ("own_stock", "amazon_stock"))
    amazons = amazons.set((table.plain("amazon_listed") == "no").fill_null(False), None)
    return {"stock": (own + amazons).fill_null(own).fill_null(amazons)}


def read_catalog(table: Table, market: Marketplace, dated: date) -> tuple[Catalog, list[str]]:
    source = source_of(table)
    table = table if source == "own" or not len(table) else local_rows(table, market)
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
    amazons = {} if source == "own" else _amazons_facts(table, source, market.currency)
    facts = [name for name in FACTS if table.has(name) or name in amazons]
    products = pl.DataFrame(columns | amazons).select("sku", "asin", *facts)
    again = products.select(
        ~folded(pl.coalesce("sku", "asin")).is_first_distinct() & pl.struct(pl.all()).is_first_distinct()
    )
    table.refuse(
        key, again.to_series(), "{} is listed twice, with different values.", "Keep one row for each product."
    )

    catalog = Catalog(dated=dated, products=products.unique().sort("sku", "asin"), from_amazon=bool(amazons))
    if amazons:
        return catalog, [
            f"Read as Amazon's {source} report. No such report holds unit_cost, which a margin needs."
        ]
    costs = ("price", "unit_cost", "fees")
    lacking = [name for name in costs if not table.has(name)]
    note = f"It has no {' or '.join(lacking)} column, and a margin needs all of {', '.join(costs)}."
    return catalog, [note] if 0 < len(lacking) < len(costs) else []
