"""What each row of a campaigns sheet is about."""

import polars as pl

from ad_account.sheet_rows import with_ids
from bidwright.amazon import headers
from bidwright.amazon.report_rows import match_type_of
from bidwright.amazon.table import Table


def identify(table: Table) -> pl.DataFrame:
    """The `entity`, `id`, parents and text of each row. What cannot be read is null."""

    def meaning(field: str, meanings: dict[str, str]) -> pl.Series:
        return table.plain(field).replace_strict(meanings, default=None, return_dtype=pl.String)

    def ids(field: str) -> pl.Expr:
        # Something that the same sheet creates goes by a temporary id, which is any text.
        temporary = table.text(field).str.contains(r"\p{L}.*\p{L}|^\p{L}").fill_null(False)
        return pl.when(temporary).then(table.text(field)).otherwise(table.ids(field, required=False))

    entity = meaning("entity", headers.ENTITIES).replace(
        {"keyword": "target", "product_target": "target", "adjustment": "placement"}
    )
    rows = pl.DataFrame(
        {"entity": entity, **{name: table.text(name) for name in ("sku", "asin")}}
    ).with_columns(
        campaign_id=ids("campaign_id"),
        ad_group_id=ids("ad_group_id"),
        text=pl.coalesce(
            table.text("keyword"), table.text("expression"), meaning("placement", headers.PLACEMENTS)
        ),
        match_type=pl.coalesce(
            meaning("match_type", headers.MATCH_TYPES | headers.NEGATIVE_MATCH_TYPES),
            match_type_of(pl.lit(table.text("expression"))),
        ),
    )
    target_id = pl.coalesce(ids("keyword_id"), ids("product_targeting_id"))
    own = {"campaign": pl.col("campaign_id"), "ad_group": pl.col("ad_group_id"), "ad": ids("ad_id")}
    chosen = (
        pl.when(entity=name).then(id)
        for name, id in (own | {"target": target_id, "negative": target_id}).items()
    )
    return with_ids(rows.with_columns(id=pl.coalesce(chosen)))
