"""The rows that take an upload back."""

import polars as pl

from ad_account.reconciling import as_listed
from ad_account.records import BulkSheet
from ad_account.sheet_rows import KEY, SHEET_ROWS

NEVER_LIVE = ("not_applied", "refused", "not_sent")
_WHY_LEFT = {
    "edited_by_hand": "it has been edited by hand since",
    "replaced": "a later sheet of Bidwright's has changed it since",
    "pending": "Amazon's id for it is not known until a bulk sheet lists it",
    "unseen": "Amazon's id for it is not known until a bulk sheet lists it",
}


def reverse(followed: pl.DataFrame, newest: BulkSheet) -> tuple[pl.DataFrame, pl.DataFrame]:
    """From reconciled rows, the `SHEET_ROWS` that reverse them, and the rows that cannot be, with `why`.

    What was created is paused, since archiving is for ever.
    """
    outcome, created = pl.col("outcome"), pl.col("operation") == "create"
    may_be_live = outcome.is_in(["applied", "pending", "unseen"])
    switched = pl.col("state").is_not_null()
    updates = followed.filter(~created, may_be_live).with_columns(
        value="old_value",
        old_value="value",
        state=pl.when(switched).then("old_state"),
        old_state=pl.coalesce("state", "found_state", "old_state"),
    )
    pauses = followed.filter(created, found_state="enabled", outcome="applied").with_columns(
        operation=pl.lit("update"),
        id="amazon_id",
        campaign_id=pl.when(entity="campaign").then("amazon_id").otherwise("campaign_id"),
        value="found",
        old_value="found",
        state=pl.lit("paused"),
        old_state="found_state",
    )
    # A campaign's row restates all its fields, and they must be today's.
    today = (
        as_listed(newest)
        .filter(entity="campaign")
        .select(*KEY, "campaign", "strategy", "portfolio_id", "start", "end")
    )
    rows = pl.concat([updates, pauses]).select(SHEET_ROWS.names()).update(today, on=KEY, include_nulls=True)
    # So does an adjustment's row, with the strategy.
    rows = rows.update(
        rows.filter(entity="placement")
        .select(*KEY, "campaign_id")
        .join(newest.campaigns, on="campaign_id")
        .select(*KEY, "strategy"),
        on=KEY,
    )
    left = followed.filter(
        outcome.is_in(["edited_by_hand", "replaced"])
        | (created & (pl.col("state") == "enabled") & outcome.is_in(["pending", "unseen"]))
    )
    return rows, left.with_columns(why=outcome.replace(_WHY_LEFT))
