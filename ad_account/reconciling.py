"""What became of the rows of an upload sheet, as a later bulk sheet and Amazon's error report tell it."""

from collections.abc import Sequence

import polars as pl

from ad_account.records import BulkSheet, UploadErrors
from ad_account.sheet_rows import KEY, sheet_rows

OUTCOMES = (
    "applied",
    "not_applied",
    "edited_by_hand",
    "replaced",
    "refused",
    "not_sent",
    "unseen",
    "pending",
)
# How an apply's message begins for a row that never reached Amazon.
NOT_SENT = "not sent: "


def as_listed(sheet: BulkSheet, *, as_created: bool = False) -> pl.DataFrame:
    """Everything in a sheet as `SHEET_ROWS`, with its `amazon_id`.

    With `as_created`, each is there again under the id that it had in the sheet that created it.
    """

    def rows(entity: str, frame: pl.DataFrame, key: str, *columns: str, **renamed: str) -> pl.DataFrame:
        return frame.select(*columns, entity=pl.lit(entity), id=key, amazon_id=key, **renamed)

    parents, keyword = ("campaign_id", "ad_group_id", "state"), ("text", "match_type")
    parts = [
        rows("target", sheet.targets, "target_id", *parents, *keyword, value="bid"),
        rows("ad", sheet.ads, "ad_id", *parents, "sku", "asin"),
        *(
            []
            if sheet.negatives is None
            else [rows("negative", sheet.negatives, "negative_id", *parents, *keyword)]
        ),
    ]
    campaigns = rows(
        "campaign",
        sheet.campaigns,
        "campaign_id",
        "campaign_id",
        "campaign",
        "strategy",
        "portfolio_id",
        "start",
        "end",
        state="campaign_state",
        value="daily_budget",
    )
    placements = sheet.adjustments.select(
        "campaign_id", entity=pl.lit("placement"), text="placement", value=pl.col("percent").fill_null(0)
    )
    # A campaign that we create has its name for its temporary id.
    again = [*(part.drop("id") for part in parts), campaigns.with_columns(id="campaign")]
    return sheet_rows(*parts, campaigns, placements, *again * as_created).unique(
        KEY, keep="first", maintain_order=True
    )


def reconcile(
    sent: pl.DataFrame, sheet: BulkSheet | None, refusals: pl.DataFrame, others: pl.DataFrame
) -> pl.DataFrame:
    """Give `SHEET_ROWS` an `outcome`, the value `found` in the sheet, and any `message` of Amazon's.

    `others` are the rows of other sheets of ours that could have been uploaded before `sheet` was downloaded.
    """
    listed = (
        sheet_rows().with_columns(amazon_id=pl.lit(None, pl.String))
        if sheet is None
        else as_listed(sheet, as_created="create" in sent["operation"])
    )
    # What lies within a new campaign shares its fate, and is known to Amazon by other ids.
    new_campaigns = sent.filter(entity="campaign", operation="create")["id"].implode()
    sent = sent.filter((pl.col("entity") == "campaign") | ~pl.col("campaign_id").is_in(new_campaigns))
    found = listed.select(*KEY, "amazon_id", found="value", found_state="state", listed=True)
    rows = (
        sent.join(found, on=KEY, how="left", maintain_order="left")
        .join(
            refusals.group_by(KEY).agg(pl.col("message").str.join(" ")),
            on=KEY,
            how="left",
            maintain_order="left",
        )
        .join(
            others.select(*KEY, found="value", ours=True).unique(),
            on=[*KEY, "found"],
            how="left",
            maintain_order="left",
        )
    )

    def shows(value: str, state: str) -> pl.Expr:
        same_value = pl.col("value").is_null() | (pl.col("found") == pl.col(value))
        return same_value & (pl.col("state").is_null() | (pl.col("found_state") == pl.col(state)))

    creates, absent = pl.col("operation") == "create", pl.col("listed").is_null()
    outcomes = {
        "applied": ~absent & (creates | shows("value", "state")),
        "not_sent": pl.col("message").str.starts_with(NOT_SENT),
        "refused": pl.col("message").is_not_null(),
        "pending": pl.lit(sheet is None),
        "unseen": absent & ~(creates & bool(sheet and sheet.lists_idle_items)),
        "not_applied": absent | shows("old_value", "old_state"),
        "replaced": pl.col("ours"),
    }
    outcome = pl.coalesce(
        *(pl.when(test).then(pl.lit(name)) for name, test in outcomes.items()), pl.lit("edited_by_hand")
    )
    return rows.with_columns(outcome=outcome).drop("listed", "ours")


def without_refused(exports: pl.DataFrame, reports: Sequence[UploadErrors]) -> pl.DataFrame:
    """Exported rows, less those that Amazon refused: of each row, its last export before the report."""
    for report in reports:
        earlier = exports.with_row_index().filter(pl.col("after_import") < report.sequence)
        refused = earlier.join(report.rows, on=KEY, how="semi").filter(
            pl.col("after_import") == pl.col("after_import").max().over(KEY)
        )
        exports = exports.filter(~pl.int_range(pl.len()).is_in(refused["index"].implode()))
    return exports
