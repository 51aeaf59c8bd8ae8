"""What the catalog implies for each product."""

import polars as pl

from ad_account.marketplaces import MICROS, Marketplace

_PRICE = pl.when(pl.col("price") > 0).then("price")
# The ACOS at which an order's ads cost all of its margin.
BREAK_EVEN = ((_PRICE - pl.col("unit_cost") - pl.col("fees")) / _PRICE).alias("break_even")
COVER = (
    pl.when(pl.col("stock") <= 0)
    .then(0.0)
    .otherwise(pl.col("stock") / pl.col("units_per_day"))
    .alias("cover")
)
LOW_COVER_DAYS, SLOW_COVER_DAYS = 14, 180


def margin_lines(products: pl.DataFrame, market: Marketplace) -> list[str]:
    def money(micros: int) -> str:
        return market.money(micros / MICROS)

    rows = products.select("name", BREAK_EVEN, "price", "unit_cost", "fees").rows()
    return [
        (
            f"{name} breaks even at {share:.1%} ACOS (price {money(price)}, cost "
            f"{money(cost)}, fees {money(fees)})"
        )
        for name, share, price, cost, fees in rows
    ]


def stock_lines(products: pl.DataFrame) -> list[str]:
    def line(name: str, stock: int, rate: float | None, cover: float | None) -> str:
        if stock <= 0:
            return f"{name} is out of stock"
        pace = "at an unknown pace" if cover is None else f"at {rate:g} a day"
        return f"{name} has {stock:,} units {pace}" + (
            f", which last {cover:,.0f} days" if rate and cover else ""
        )

    return [line(*row) for row in products.select("name", "stock", "units_per_day", COVER).rows()]


def some(lines: list[str], most: int) -> list[str]:
    """The first few, indented as a list."""
    rest = [f"  ... and {len(lines) - most:,} more."] if len(lines) > most else []
    return [f"  {line}." for line in lines[:most]] + rest
