"""Records laid out as Amazon's files, so that a simulated account can be imported like a real one."""

from itertools import takewhile
from pathlib import Path

import polars as pl

from ad_account.marketplaces import MICROS, Marketplace
from ad_account.records import (
    AMOUNTS,
    KEYWORD_MATCH_TYPES,
    METRICS,
    Breakdown,
    BulkSheet,
    Catalog,
    DailyReport,
    PlacementReport,
)
from bidwright.amazon.headers import HEADERS, STRATEGY_NAMES
from bidwright.amazon.workbook import workbook
from bidwright.output import write_file

_PLACEMENTS = {
    "top": "Placement Top",
    "rest": "Placement Rest Of Search",
    "product_page": "Placement Product Page",
}
# The alias table lists the bulk sheet's fields first, in the sheet's own order.
_BULK_FIELDS = [
    *(field for field in takewhile("day".__ne__, HEADERS) if field not in ("target_id", "targeting_type")),
    "sku",
    "asin",
]
_IS_KEYWORD = pl.col("match_type").is_in(KEYWORD_MATCH_TYPES)


def write_record(
    record: BulkSheet | DailyReport | Breakdown | Catalog,
    folder: Path,
    marketplace: Marketplace,
    advertiser: str,
) -> Path:
    match record:
        case BulkSheet():
            name, content = (
                f"bulk-{advertiser}-{record.start:%Y%m%d}-{record.end:%Y%m%d}.xlsx",
                workbook(bulk_rows(record)),
            )
        case DailyReport() | Breakdown():
            name, content = (
                f"{record.kind.replace('_', '-')}.csv",
                _report_rows(record, marketplace).write_csv().encode(),
            )
        case Catalog():
            name, content = (
                "catalog.csv",
                _in_units(record.products, "price", "unit_cost", "fees").drop("asin").write_csv().encode(),
            )
    write_file(folder / name, content)
    return folder / name


def as_bulk_rows(rows: pl.DataFrame, fields: list[str]) -> pl.DataFrame:
    """Put Amazon's headers on rows whose columns are named by field."""
    rows = rows.with_columns(ad_product=pl.lit("Sponsored Products"))
    return rows.select(
        (pl.col(field) if field in rows.columns else pl.lit(None, pl.String)).alias(HEADERS[field][0])
        for field in fields
    )


def _in_units(frame: pl.DataFrame, *columns: str) -> pl.DataFrame:
    return frame.with_columns((pl.col(columns) / MICROS).round(2))


def bulk_rows(sheet: BulkSheet) -> pl.DataFrame:
    targets = _in_units(sheet.targets, "bid", *AMOUNTS).drop("ad_group_state")
    sums = pl.col(METRICS).sum().round(2)
    groups = targets.group_by("campaign_id", "ad_group_id", "ad_group", maintain_order=True).agg(
        sums, default_bid=pl.col("bid").median().round(2)
    )
    campaigns = _in_units(sheet.campaigns, "daily_budget").select(
        "campaign_id",
        "campaign",
        "daily_budget",
        pl.col("strategy").replace(STRATEGY_NAMES),
        pl.col("start").dt.strftime("%Y%m%d"),
        state="campaign_state",
    )
    targets = targets.rename({"ad_group": "ad_group_info"})
    rows = {
        "Campaign": campaigns.join(targets.group_by("campaign_id").agg(sums), on="campaign_id"),
        "Bidding Adjustment": sheet.adjustments.with_columns(pl.col("placement").replace(_PLACEMENTS)),
        "Ad Group": groups.with_columns(state=pl.lit("enabled")),
        "Product Ad": sheet.ads.drop("clicks")
        .join(groups.select("ad_group_id", *METRICS), on="ad_group_id")
        .with_columns(eligibility=pl.lit("Eligible")),
        "Keyword": targets.filter(_IS_KEYWORD)
        .with_columns(pl.col("match_type").str.to_titlecase())
        .rename({"target_id": "keyword_id", "text": "keyword"}),
        "Product Targeting": targets.filter(~_IS_KEYWORD)
        .drop("match_type")
        .rename({"target_id": "product_targeting_id", "text": "expression"}),
    }
    every = pl.concat(
        (frame.with_columns(entity=pl.lit(entity)) for entity, frame in rows.items()), how="diagonal_relaxed"
    )
    return as_bulk_rows(every.sort("campaign_id", maintain_order=True), _BULK_FIELDS)


def _report_rows(report: DailyReport | Breakdown, marketplace: Marketplace) -> pl.DataFrame:
    """A targeting, placement or search term report. A column that it has nothing for is left out."""
    detail = pl.col("detail").alias("Customer Search Term")
    detail = detail.replace(_PLACEMENTS).alias("Placement") if isinstance(report, PlacementReport) else detail
    own = (
        [pl.col("day").alias("Date")]
        if isinstance(report, DailyReport)
        else [pl.col("start").alias("Start Date"), pl.col("end").alias("End Date"), detail]
    )
    rows = _in_units(report.rows, *AMOUNTS).select(
        *own,
        pl.lit(marketplace.currency).alias("Currency"),
        pl.col("campaign").alias("Campaign Name"),
        pl.col("ad_group").alias("Ad Group Name"),
        pl.col("text").alias("Targeting"),
        pl.when(_IS_KEYWORD)
        .then(pl.col("match_type").str.to_uppercase())
        .when(pl.col("text").is_not_null())
        .then(pl.lit("-"))
        .alias("Match Type"),
        *(pl.col(name).alias(name.title()) for name in ("impressions", "clicks", "spend")),
        *(
            pl.col(name).alias(f"{report.attribution_days} Day Total {name.title()}")
            for name in ("sales", "orders", "units")
        ),
    )
    return rows.select(column.name for column in rows if column.count())
