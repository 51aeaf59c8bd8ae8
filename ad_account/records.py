"""What one imported file holds. Records never change: a newer file is a new record.

The store keeps these tables as they are, so a change to a schema here needs a migration.
"""

from dataclasses import dataclass
from datetime import date, datetime, time, timedelta
from functools import cached_property
from typing import ClassVar

import polars as pl

from ad_account.columns import digest

COUNTS = ("impressions", "clicks", "orders", "units")
AMOUNTS = ("spend", "sales")
METRICS = (*COUNTS, *AMOUNTS)


def schema_of(text: str, whole: str = "", **others: type[pl.DataType]) -> pl.Schema:
    columns = dict.fromkeys(text.split(), pl.String) | dict.fromkeys(whole.split(), pl.Int64)
    return pl.Schema(columns | others)


CAMPAIGNS = schema_of(
    "campaign_id campaign portfolio_id portfolio campaign_state strategy",
    "daily_budget clicks spend",
    start=pl.Date,
    end=pl.Date,
)
# `placement` is top, rest, product_page, business or audience.
ADJUSTMENTS = schema_of("campaign_id placement", "percent clicks")
ADS = schema_of("ad_id campaign_id ad_group_id sku asin state", "clicks", eligible=pl.Boolean)
# `match_type` is exact, phrase, broad, auto or product. `text` is the keyword or the expression.
TARGETS = schema_of(
    "target_id campaign_id ad_group_id ad_group ad_group_state match_type text resolved_text state",
    "bid " + " ".join(METRICS),
    inherits_bid=pl.Boolean,
)
DAILY_ROWS = schema_of(
    "target_id campaign_id ad_group_id campaign ad_group match_type text",
    "bid " + " ".join(METRICS),
    day=pl.Date,
)
# `hour` is 0 to 23, in the account's time zone. A campaign's own row names no ad group or target.
HOURLY_ROWS = pl.Schema([*DAILY_ROWS.items(), ("hour", pl.Int64)])
# A row of any other report, with totals from `start` through `end`. `detail` is its search term, its
# placement, or its product's SKU or ASIN.
REPORT_ROWS = schema_of(
    "target_id campaign_id ad_group_id campaign ad_group match_type text detail",
    " ".join(METRICS),
    start=pl.Date,
    end=pl.Date,
)
# `match_type` is exact, phrase or product. A campaign's own negative has no `ad_group_id`.
NEGATIVES = schema_of("negative_id campaign_id ad_group_id match_type text state")
# All sales, advertised or not. A row for the whole account has neither `sku` nor `asin`.
SALES_ROWS = schema_of("sku asin title", "sales orders units", start=pl.Date, end=pl.Date)
# `line` is the row's number in the upload. `entity` and `id` are as in `SHEET_ROWS`, where they are known.
UPLOAD_ERRORS = schema_of("entity id message", "line")
PRODUCTS = schema_of("sku asin title brand category", "price unit_cost fees stock", units_per_day=pl.Float64)
# A row of an upload sheet of ours. `entity` is target or ad, and `state` is set only where it changes.
# `resume_bid` is the bid to return to after a stock guard's cut.
CHANGES = schema_of("entity id campaign_id ad_group_id match_type old_state state", "old_bid bid resume_bid")
# A change as exported. `after_import` was the newest import, and `goals` the digest of the active goals.
EXPORTS = schema_of("entity id state goals", "bid resume_bid after_import", day=pl.Date)
# An Update row of anyone's sheet. `entity` may also be ad_group. `bid` is micros: NaN if it is no number.
UPDATES = schema_of("entity id state", "line", bid=pl.Float64)

KEYWORD_MATCH_TYPES = ("exact", "phrase", "broad")


@dataclass(frozen=True, kw_only=True)
class BulkSheet:
    """Bids and states at the moment of download, with metric totals over the period.

    Negatives, placements' totals and search terms are None in a sheet that version 0.2 stored.
    `synced` is set if it came from the Ads API, which lists everything.
    """

    kind: ClassVar[str] = "bulk_sheet"
    start: date
    end: date
    downloaded: datetime
    downloaded_on: date
    download_errors: tuple[str, ...]
    campaigns: pl.DataFrame
    adjustments: pl.DataFrame
    ads: pl.DataFrame
    targets: pl.DataFrame
    negatives: pl.DataFrame | None = None
    placements: pl.DataFrame | None = None
    search_terms: pl.DataFrame | None = None
    synced: bool | None = None
    sequence: int = 0

    @property
    def seen_on(self) -> date:
        """The first whole day on which the sheet's bids are known to be in force."""
        return max(self.downloaded_on, self.end + timedelta(1))

    @cached_property
    def lists_idle_items(self) -> bool:
        """Whether it was downloaded with items that had no impressions, such as new ones and negatives."""
        return bool(self.synced or (self.targets["impressions"] == 0).any())

    @cached_property
    def metrics_digest(self) -> str:
        shown = self.targets.filter(pl.col("impressions") + pl.col("clicks") > 0)
        return digest(shown.select("target_id", *METRICS).sort("target_id"))


@dataclass(frozen=True, kw_only=True)
class DailyReport:
    """Metrics by target and day. A target with no row on a day was idle."""

    kind: ClassVar[str] = "targeting_report"
    start: date
    end: date
    attribution_days: int | None
    rows: pl.DataFrame
    sequence: int = 0

    @cached_property
    def metrics_digest(self) -> str:
        return digest(self.rows)


@dataclass(frozen=True, kw_only=True)
class HourlyReport:
    """Metrics by hour, for targets or else for whole campaigns."""

    kind: ClassVar[str] = "hourly_report"
    start: date
    end: date
    by_target: bool
    attribution_days: int | None
    rows: pl.DataFrame
    sequence: int = 0

    @cached_property
    def metrics_digest(self) -> str:
        return digest(self.rows)

    def _hours_on(self, day: date) -> list[int]:
        return self.rows.filter(day=day)["hour"].unique().to_list()

    @cached_property
    def through(self) -> datetime:
        """The end of the last reported hour, in local time."""
        return datetime.combine(self.end, time()) + timedelta(hours=max(self._hours_on(self.end)) + 1)

    def whole_days(self) -> DailyReport | None:
        """Its targets' days. The first and last count only if rows show that it reaches to midnight."""
        start = self.start + timedelta(0 not in self._hours_on(self.start))
        end = self.through.date() - timedelta(1)
        rows = self.rows.filter(pl.col("day").is_between(start, end)).drop("hour")
        if not self.by_target or rows.is_empty():
            return None
        return DailyReport(
            start=start, end=end, attribution_days=self.attribution_days, rows=rows, sequence=self.sequence
        )


@dataclass(frozen=True, kw_only=True)
class Breakdown:
    """The same clicks as the targets', divided another way. Rows are by day, or totals over several."""

    kind: ClassVar[str]
    start: date
    end: date
    attribution_days: int | None
    rows: pl.DataFrame
    sequence: int = 0

    @cached_property
    def metrics_digest(self) -> str:
        return digest(self.kind, self.rows)


class SearchTermReport(Breakdown):
    kind = "search_term_report"


class PlacementReport(Breakdown):
    kind = "placement_report"


class CampaignReport(Breakdown):
    kind = "campaign_report"


class ProductReport(Breakdown):
    kind = "advertised_product_report"


class TargetingSummary(Breakdown):
    kind = "targeting_summary"


BREAKDOWNS = {kind.kind: kind for kind in Breakdown.__subclasses__()}


@dataclass(frozen=True, kw_only=True)
class SalesReport:
    """A Business Report. One by product holds no dates, so it has them only if its owner gave them."""

    kind: ClassVar[str] = "business_report"
    start: date | None
    end: date | None
    rows: pl.DataFrame
    sequence: int = 0

    @cached_property
    def metrics_digest(self) -> str:
        return digest(self.rows)


@dataclass(frozen=True, kw_only=True)
class UploadErrors:
    """The rows that Amazon refused of the last sheet exported before this was imported."""

    kind: ClassVar[str] = "upload_errors"
    dated: date
    rows: pl.DataFrame
    sequence: int = 0

    @cached_property
    def metrics_digest(self) -> str:
        return digest(self.rows)


@dataclass(frozen=True, kw_only=True)
class Amendment:
    """What the owner has struck from the history: days, and whole imports. The newest replaces the others."""

    kind: ClassVar[str] = "amendment"
    dated: date
    left_out: tuple[tuple[date, date], ...] = ()
    withdrawn: tuple[int, ...] = ()
    sequence: int = 0

    @cached_property
    def metrics_digest(self) -> str:
        return digest(str(self.left_out))


@dataclass(frozen=True, kw_only=True)
class Catalog:
    """Product facts on one day. It has only the columns that its file had.

    A file of Amazon's says less than its owner's: an empty cell erases nothing, and no name is replaced.
    """

    kind: ClassVar[str] = "catalog"
    dated: date
    products: pl.DataFrame
    from_amazon: bool = False
    sequence: int = 0

    @cached_property
    def metrics_digest(self) -> str:
        return digest(self.products)


Record = BulkSheet | DailyReport | HourlyReport | Breakdown | SalesReport | UploadErrors | Amendment | Catalog
