"""Finding the target and campaign that a report's row speaks of."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from ad_account.columns import folded
from ad_account.records import METRICS, BulkSheet

_NAMES = ["campaign", "ad_group", "text", "match_type"]
IDENTITY = ["target_id", "campaign_id", "ad_group_id", *_NAMES]


@dataclass(frozen=True)
class Directory:
    """Every name each target has gone by, so that a rename does not orphan older reports."""

    sheets: Sequence[BulkSheet]
    targets: pl.DataFrame

    @cached_property
    def _names(self) -> pl.DataFrame:
        listed = pl.concat(
            sheet.targets.join(sheet.campaigns.select("campaign_id", "campaign"), on="campaign_id").select(
                *IDENTITY, "resolved_text", "impressions"
            )
            for sheet in self.sheets
        )
        resolved = listed.filter(pl.col("resolved_text").is_not_null()).with_columns(text="resolved_text")
        names = pl.concat([resolved, listed]).sort("impressions", "target_id").select(IDENTITY)
        return names.unique(keep="last", maintain_order=True).with_columns(folded(pl.col(_NAMES)))

    def locate(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Give rows their target's `row` and their `campaign_id`, by id where there is one, else by names.

        A row of no known target gets instead a `stray` name that is the same in every report.
        """
        distinct = rows.select(IDENTITY).unique(maintain_order=True)
        names = self._names if len(distinct) else distinct
        keys = distinct.with_columns(folded(pl.col(_NAMES)))

        def look_up(column: str, by: list[str]) -> pl.Series:
            known = names.unique(by, keep="last").select(*by, found=column)
            return keys.join(known, on=by, how="left", maintain_order="left")["found"]

        found = keys.select(
            target_id=pl.coalesce(
                look_up("target_id", ["target_id"]),
                look_up("target_id", ["ad_group_id", "text", "match_type"]),
                look_up("target_id", _NAMES),
            ),
            campaign=pl.coalesce("campaign_id", look_up("campaign_id", ["campaign"])),
            name=pl.coalesce("target_id", pl.concat_str(_NAMES, separator="\n", ignore_nulls=True)),
            whole_campaign=pl.all_horizontal(pl.col("target_id", "ad_group_id", "text").is_null()),
        )
        places = self.targets.select("target_id", owner="campaign_id").with_row_index("row")
        found = found.join(places, on="target_id", how="left", maintain_order="left").select(
            "row",
            owner=pl.coalesce("owner", "campaign"),
            stray=pl.when("whole_campaign")
            .then(pl.coalesce("campaign", "name"))
            .when(pl.col("row").is_null())
            .then("name"),
        )
        located = rows.join(distinct.hstack(found), on=IDENTITY, nulls_equal=True, maintain_order="left")
        return located.with_columns(campaign_id="owner").drop("owner")

    def totals(self, rows: pl.DataFrame, by: Sequence[str]) -> pl.DataFrame:
        """Rows summed to one for each target, or stray, and value of `by`."""
        return (
            self.locate(rows)
            .group_by("row", "stray", *by)
            .agg(
                pl.col("^bid$").max(),
                pl.col(*(name for name in METRICS if name != "units")).sum(),
                units=pl.coalesce("units", "orders").sum(),
                campaign_id=pl.col("campaign_id").first(),
            )
        )
