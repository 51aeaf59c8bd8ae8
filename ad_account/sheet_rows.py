"""The rows of an upload sheet, whoever wrote it, and how each is told from the others."""

import polars as pl

from ad_account.columns import folded
from ad_account.records import KEYWORD_MATCH_TYPES, schema_of

# `entity` is target, ad, ad_group, campaign, placement or negative, and `operation` create or update.
# `value` is what the row sets: a bid or a daily budget in micros, or a placement's percentage.
# `text` is a keyword, an expression or a placement. `match_type` of a campaign is auto or manual.
SHEET_ROWS = schema_of(
    "entity operation id campaign_id ad_group_id campaign ad_group text match_type sku asin "
    "old_state state strategy portfolio_id",
    "old_value value",
    start=pl.Date,
    end=pl.Date,
)
# `kind` is one of `KINDS`. One that a filter stopped has no `number`, and the fields of that verdict.
SUGGESTIONS = schema_of(
    "kind campaign_id campaign change reason filter goal said detail",
    "number goal_number",
    spend=pl.Float64,
    sales=pl.Float64,
)
SUGGESTED_ROWS = pl.Schema([*SHEET_ROWS.items(), ("number", pl.Int64)])
KINDS = ("placements", "budgets", "negatives", "keywords", "campaigns")
KEY = ["entity", "id"]
PLACEMENTS = ("top", "rest", "product_page")
PLACEMENT_NAMES = {
    "top": "top of search",
    "rest": "rest of search",
    "product_page": "product pages",
    "business": "Amazon Business",
}
HIGHEST_PERCENT = 900


def with_ids(rows: pl.DataFrame) -> pl.DataFrame:
    """Give an `id` to rows for which Amazon has none: a placement, or something not yet created."""
    parts: dict[str, list[str | pl.Expr]] = {
        "placement": ["campaign_id", "text"],
        "ad": ["ad_group_id", pl.coalesce("sku", "asin")],
        "target": ["ad_group_id", "match_type", "text"],
        "negative": [pl.coalesce("ad_group_id", "campaign_id"), "match_type", "text"],
    }
    made = (
        pl.when(entity=entity).then(folded(pl.concat_str(key, separator="/")))
        for entity, key in parts.items()
    )
    return rows.with_columns(id=pl.coalesce("id", *made))


def sheet_rows(*parts: pl.DataFrame) -> pl.DataFrame:
    """Rows with any of the columns, as `SHEET_ROWS` and whatever others they have."""
    return with_ids(
        pl.concat([pl.DataFrame(schema=SHEET_ROWS), *parts], how="diagonal_relaxed").cast(SHEET_ROWS)
    )


def as_uploaded(changes: pl.DataFrame, suggested: pl.DataFrame | None = None) -> pl.DataFrame:
    """A run's `CHANGES` and its chosen suggestions' rows, in the order of its upload sheet.

    A suggestion's bids take the place of the run's.
    """
    own = changes.rename({"bid": "value", "old_bid": "old_value"}).with_columns(operation=pl.lit("update"))
    own = pl.concat([pl.DataFrame(schema=SHEET_ROWS), own], how="diagonal").select(SHEET_ROWS.names())
    if suggested is None or suggested.is_empty():
        return own
    added = suggested.select(SHEET_ROWS.names())
    rows = pl.concat(
        [
            own.update(added.select(*KEY, "value"), on=KEY),
            added.join(own, on=KEY, how="anti", maintain_order="left"),
        ]
    )
    return rows.filter(pl.col("value").ne_missing(pl.col("old_value")) | pl.col("state").is_not_null())


def labels() -> pl.Expr:
    """What a person would call each row."""
    keyword = pl.when(pl.col("match_type").is_in(KEYWORD_MATCH_TYPES)).then(
        pl.format("{} [{}]", "text", "match_type")
    )
    names = {
        "target": pl.coalesce(keyword, "text"),
        "negative": "negative " + pl.coalesce(keyword, "text"),
        "placement": pl.col("text").replace(PLACEMENT_NAMES) + " adjustment",
        "campaign": "campaign " + pl.col("campaign"),
        "ad_group": "ad group " + pl.col("ad_group"),
        "ad": "product ad " + pl.coalesce("sku", "asin"),
    }
    return pl.coalesce(*(pl.when(entity=entity).then(name) for entity, name in names.items()), "id")
