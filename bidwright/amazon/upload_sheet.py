"""Upload sheets: writing ours, and reading anyone's."""

from collections.abc import Iterator
from pathlib import Path

import polars as pl

from ad_account.errors import Refusal
from ad_account.marketplaces import MICROS, Marketplace
from ad_account.records import KEYWORD_MATCH_TYPES, UPDATES
from ad_account.sheet_rows import sheet_rows
from ad_account.wording import count
from bidwright.amazon import headers
from bidwright.amazon.bulk_sheet import campaign_rows
from bidwright.amazon.recognise import recognise
from bidwright.amazon.sheet_rows import identify
from bidwright.amazon.table import Table
from bidwright.amazon.vocabulary import Vocabulary
from bidwright.amazon.workbook import workbook

# For each entity that is judged: what it is to us, and the fields of its id and its bid.
_JUDGED = {
    "keyword": ("target", "keyword_id", "bid"),
    "product_target": ("target", "product_targeting_id", "bid"),
    "ad_group": ("ad_group", "ad_group_id", "default_bid"),
    "ad": ("ad", "ad_id", None),
}
_ENTITY_NAMES = {
    "ad": "Product Ad",
    "ad_group": "Ad Group",
    "campaign": "Campaign",
    "placement": "Bidding Adjustment",
}
_PLACEMENT_NAMES = {
    "top": "placementTop",
    "rest": "placementRestOfSearch",
    "product_page": "placementProductPage",
}


def upload_sheet(rows: pl.DataFrame) -> bytes:
    """`SHEET_ROWS` with only what Amazon needs.

    A target always has a bid: an empty one has no known meaning.
    """
    entity, updates = pl.col("entity"), pl.col("operation") == "update"
    is_keyword, creates = pl.col("match_type").is_in(KEYWORD_MATCH_TYPES).fill_null(False), ~updates
    worded, amount = entity.is_in(["target", "negative"]), (pl.col("value") / MICROS).round(6)
    negated = pl.when(entity="negative").then(pl.lit("Negative ")).otherwise(pl.lit(""))
    always = {
        "ad_product": pl.lit("Sponsored Products"),
        "entity": pl.when(worded)
        .then(negated + pl.when(is_keyword).then(pl.lit("Keyword")).otherwise(pl.lit("Product Targeting")))
        .otherwise(entity.replace(_ENTITY_NAMES)),
        "operation": pl.col("operation").str.to_titlecase(),
        "campaign_id": pl.col("campaign_id"),
        "ad_group_id": pl.col("ad_group_id"),
        "ad_id": pl.when(updates, entity="ad").then("id"),
        "keyword_id": pl.when(updates, worded, is_keyword).then("id"),
        "product_targeting_id": pl.when(updates, worded, ~is_keyword).then("id"),
        "state": pl.coalesce("state", "old_state"),
        "bid": pl.when(entity="target").then(amount),
    }
    where_needed = {
        "campaign": pl.when(entity="campaign").then("campaign"),
        "ad_group": pl.when(entity="ad_group").then("ad_group"),
        "start": pl.col("start").dt.strftime("%Y%m%d"),
        "targeting_type": pl.when(creates, entity="campaign").then(pl.col("match_type").str.to_uppercase()),
        "daily_budget": pl.when(entity="campaign").then(amount),
        "strategy": pl.col("strategy").replace(headers.STRATEGY_NAMES),
        "placement": pl.when(entity="placement").then(pl.col("text").replace(_PLACEMENT_NAMES)),
        "percent": pl.when(entity="placement").then("value"),
        "sku": pl.col("sku"),
        "asin": pl.col("asin"),
        "default_bid": pl.when(entity="ad_group").then(amount),
        "keyword": pl.when(creates, worded, is_keyword).then("text"),
        "match_type": pl.when(creates, worded, is_keyword).then(
            pl.when(entity="negative")
            .then("negative" + pl.col("match_type").str.to_titlecase())
            .otherwise("match_type")
        ),
        "expression": pl.when(creates, worded, ~is_keyword).then("text"),
        # Amazon takes a campaign out of its portfolio, and erases its end date,
        # where an update leaves them empty.
        "portfolio_id": pl.col("portfolio_id"),
        "end": pl.col("end").dt.strftime("%Y%m%d"),
    }
    cells = rows.select(**always, **where_needed)
    of_campaigns = ["portfolio_id", "end"] * ("campaign" in rows["entity"])
    fields = [field for field in cells.columns if field in (*always, *of_campaigns) or cells[field].count()]
    names = {field: headers.HEADERS[field][0] for field in fields} | (
        {"asin": "ASIN"} if "asin" in fields else {}
    )
    return workbook(cells.select(fields).rename(names))


def read_updates(
    path: Path, market: Marketplace, vocabulary: Vocabulary | None = None
) -> tuple[pl.DataFrame, list[str]]:
    """The rows that the filters can judge, and notes on any others.

    Changes of bid and state are `UPDATES`. The rest are `SHEET_ROWS`, and only they have an `operation`.
    """
    file = recognise(path, vocabulary)
    if file.kind != "bulk_sheet":
        raise Refusal(
            f"This is a file of the kind “{file.kind.replace('_', ' ')}”, not an upload sheet.",
            "Use `bidwright import` for it.",
        )
    parts, marked = [pl.DataFrame(schema=UPDATES), sheet_rows()], 0
    for table in map(campaign_rows, file.tables):
        table.require("operation", remedy="Amazon acts only on rows whose Operation is filled in.")
        rows = table.where(table.text("operation").is_not_null())
        marked += len(rows)
        creates = rows.choice("operation", headers.OPERATIONS) == "create"
        settings = rows.choice("entity", headers.ENTITIES).is_in(["campaign", "adjustment"])
        parts += [*_updates(rows.where(~creates), market), _others(rows.where(creates | settings), market)]
    updates = pl.concat(parts, how="diagonal")
    notes = [] if marked else ["No row has an Operation, so Amazon would ignore this whole sheet."]
    if marked > len(updates):
        notes.append(f"Not judged: {count(marked - len(updates), 'row')} that pause or archive a negative.")
    if stateless := updates.filter(pl.col("entity") != "placement")["state"].null_count():
        notes.append(f"Amazon requires a State, which is missing from {count(stateless, 'row')}.")
    if bidless := len(
        updates.filter(
            pl.col("bid").is_null(), pl.col("operation").is_null(), entity="target", state="enabled"
        )
    ):
        notes.append(
            f"The Bid is empty on {count(bidless, 'row')}. Amazon does not say what "
            "that does; it was judged as no change."
        )
    return updates, notes


def _others(rows: Table, market: Marketplace) -> pl.DataFrame:
    """A value that is no number, or no whole percentage, is put at -1, which lies outside every range."""
    rows = rows.with_field(
        "percent", rows.text("percent").str.strip_suffix("%"), rows.headers.get("percent", "Percentage")
    )
    fields = {"target": "bid", "ad_group": "default_bid", "campaign": "daily_budget", "placement": "percent"}

    def value(field: str) -> pl.Expr:
        number = pl.lit(rows.numbers(field, market.currency))
        scaled = number if field == "percent" else (number * MICROS).round()
        usable = pl.when(scaled.is_between(0, 2**52), scaled % 1 == 0).then(scaled)
        return pl.when(rows.text(field).is_not_null()).then(usable.fill_null(-1))

    operation = rows.plain("operation")
    named = identify(rows).with_columns(
        value=pl.coalesce(pl.when(entity=entity).then(value(field)) for entity, field in fields.items()),
        state=pl.when(operation == "archive").then(pl.lit("archived")).otherwise(rows.plain("state")),
        operation=operation.replace("archive", "update"),
        strategy=rows.choice("strategy", headers.STRATEGIES, required=False),
        portfolio_id=rows.ids("portfolio_id", required=False),
        end=rows.dates("end", required=False),
        line=rows.cells["line"].cast(pl.Int64),
        **{name: rows.text(name) for name in ("campaign", "ad_group")},
    )
    return sheet_rows(named).with_columns(pl.col("id").fill_null(pl.format("row {}", "line")))


def _updates(rows: Table, market: Marketplace) -> Iterator[pl.DataFrame]:
    entity = rows.choice("entity", headers.ENTITIES)
    for name, (ours, id_field, bid_field) in _JUDGED.items():
        part = rows.where(entity == name)
        update = pl.DataFrame(
            {"id": part.ids(id_field), "state": part.plain("state"), "operation": part.plain("operation")}
        )
        if bid_field:
            bid = (part.numbers(bid_field, market.currency) * MICROS).round()
            update = update.with_columns(
                bid=bid.set(bid.is_null() & part.text(bid_field).is_not_null(), float("nan"))
            )
        archived = pl.when(operation="archive").then(pl.lit("archived")).otherwise("state")
        yield update.with_columns(
            entity=pl.lit(ours), state=archived, line=part.cells["line"].cast(pl.Int64)
        ).drop("operation")
