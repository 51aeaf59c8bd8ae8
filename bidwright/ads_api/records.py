"""What the API says of an account, as the records that its files would be read into."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from datetime import date, datetime, timedelta

import polars as pl

from ad_account import records
from ad_account.errors import Refusal
from ad_account.joining import IDENTITY, Directory
from ad_account.marketplaces import Marketplace
from ad_account.records import METRICS, BulkSheet, DailyReport, HourlyReport
from bidwright.ads_api.entities import adjustments_of, with_default_bids
from bidwright.amazon.table import Period

SHEET_DAYS = 60
# Amazon may still be counting days as recent as this.
_UNSETTLED = timedelta(3)
_NEEDED = ("clicks", "spend", "orders", "sales")


@dataclass(frozen=True)
class Entities:
    """Each is `LISTED`. `portfolios` are names by id."""

    campaigns: pl.DataFrame
    groups: pl.DataFrame
    ads: pl.DataFrame
    targets: pl.DataFrame
    negatives: pl.DataFrame
    portfolios: Mapping[str, str]


def _as(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return (
        pl.concat([pl.DataFrame(schema=schema), frame], how="diagonal_relaxed")
        .select(schema.names())
        .cast(schema)
    )


def own_rows(rows: pl.DataFrame, entities: Entities, market: Marketplace) -> pl.DataFrame:
    """This profile's rows that show any traffic. One advertiser's report holds all its marketplaces."""
    ours = rows.filter(pl.col("campaign_id").is_in(entities.campaigns["id"].implode()))
    if len(rows) and not rows["campaign_id"].count():
        raise Refusal("Amazon's report names no campaigns.", "Check AMAZON_REPORT_FIELDS.")
    if foreign := set(ours["currency"].drop_nulls().str.to_uppercase()) - {market.currency}:
        raise Refusal(
            f"Amazon reports in {min(foreign)}, and this profile bids in {market.currency}.",
            "Nothing was stored.",
        )
    # Where nothing was clicked, nothing can have been spent or sold.
    unclicked = pl.when(clicks=0).then(0)
    return ours.filter(pl.any_horizontal(pl.col(METRICS) > 0)).with_columns(
        pl.col("impressions").fill_null(0), pl.col("spend", "orders", "sales").fill_null(unclicked)
    )


def is_complete(*columns: str) -> pl.Expr:
    return pl.all_horizontal(pl.col(*_NEEDED, *columns).is_not_null())


def last_complete_day(rows: pl.DataFrame, period: Period) -> date:
    """Missing is never zero: the newest days wait for their figures, and an older gap is refused."""
    gaps = rows.filter(~is_complete("day") | pl.all_horizontal(pl.col("target_id", "text").is_null()))
    if gaps.is_empty():
        return period[1]
    first = gaps.sort("day").row(0, named=True)
    if first["day"] is None or first["day"] <= period[1] - _UNSETTLED:
        lacking = next(name for name in ("day", *_NEEDED, "target_id") if first[name] is None)
        raise Refusal(
            f"Amazon's daily report gives no {lacking} for a row of campaign {first['campaign_id']}"
            f"{f' on {day}' if (day := first['day']) else ''}, and missing is not zero.",
            "Sync again later. If Amazon calls the field something else, say so in AMAZON_REPORT_FIELDS.",
        )
    last: date = first["day"] - timedelta(1)
    return last


def bare_sheet(entities: Entities, period: Period, downloaded: datetime, market: Marketplace) -> BulkSheet:
    """Bids and states, with no traffic yet."""
    groups = entities.groups.select(
        ad_group_id="id", ad_group=pl.coalesce("text", "id"), ad_group_state="state"
    )
    targets = (
        with_default_bids(entities.targets, entities.groups)
        .join(groups, on="ad_group_id", how="left")
        .with_columns(
            *(pl.lit(0).alias(name) for name in METRICS),
            target_id="id",
            bid="value",
            text=pl.coalesce("text", "id"),
        )
    )
    sound = (
        pl.col("bid").is_not_null()
        & pl.col("ad_group").is_not_null()
        & pl.col("campaign_id").is_in(entities.campaigns["id"].implode())
    )
    if len(orphans := targets.filter(~sound, pl.col("state") != "archived")):
        raise Refusal(
            f"Amazon lists target {orphans['id'][0]} without its campaign, its ad group or any bid.",
            "Sync again.",
        )
    if (targets := targets.filter(sound)).is_empty():
        raise Refusal(
            "This profile has no Sponsored Products keywords or targets.",
            "Create a campaign first, or check the profile.",
        )
    campaigns = entities.campaigns.with_columns(
        campaign=pl.coalesce("text", "id"),
        campaign_state="state",
        daily_budget="value",
        portfolio=pl.col("portfolio_id").replace_strict(
            dict(entities.portfolios), default=None, return_dtype=pl.String
        ),
    )
    return BulkSheet(
        start=period[0],
        end=period[1],
        downloaded=downloaded,
        downloaded_on=market.day_of(downloaded),
        download_errors=(),
        synced=True,
        campaigns=_as(campaigns, records.CAMPAIGNS).sort("campaign_id"),
        adjustments=_as(adjustments_of(entities.campaigns), records.ADJUSTMENTS).sort(
            "campaign_id", "placement"
        ),
        ads=_as(entities.ads.with_columns(ad_id="id"), records.ADS).sort("ad_id"),
        targets=_as(targets, records.TARGETS).sort("target_id"),
        negatives=_as(
            entities.negatives.with_columns(negative_id="id").drop_nulls("text"), records.NEGATIVES
        ).sort(pl.all()),
    )


def with_target_ids(rows: pl.DataFrame, sheet: BulkSheet) -> pl.DataFrame:
    """Rows that name their target only in words get its id."""
    rows = rows.with_columns(
        pl.lit(None, pl.String).alias(name) for name in IDENTITY if name not in rows.columns
    )
    if not rows["target_id"].null_count():
        return rows
    places = Directory([sheet], sheet.targets).locate(rows)["row"]
    return rows.with_columns(pl.col("target_id").fill_null(sheet.targets["target_id"].gather(places)))


def totals_over(rows: pl.DataFrame, period: Period, detail: str) -> pl.DataFrame:
    """`REPORT_ROWS`, as a bulk workbook has them for placements and search terms."""
    inside = rows.filter(is_complete(detail), pl.col("day").is_between(*period)).rename({detail: "detail"})
    sums = _as(inside, records.REPORT_ROWS).group_by(*IDENTITY, "detail").agg(_sums())
    return _as(sums.with_columns(start=period[0], end=period[1]), records.REPORT_ROWS).sort(pl.all())


def _sums() -> list[pl.Expr]:
    return [pl.when(pl.col(name).count() > 0).then(pl.col(name).sum()) for name in METRICS]


def with_traffic(
    sheet: BulkSheet, daily: pl.DataFrame, placements: pl.DataFrame, terms: pl.DataFrame
) -> BulkSheet:
    rows = daily.filter(pl.col("day").is_between(sheet.start, sheet.end))

    def summed(frame: pl.DataFrame, key: str, *metrics: str) -> pl.DataFrame:
        sums = rows.group_by(key).agg(_sums()).select(key, *metrics)
        return frame.with_columns(pl.lit(0, pl.Int64).alias(name) for name in metrics).update(
            sums, on=key, include_nulls=True
        )

    # No report here divides an ad group's clicks among several products.
    ads = summed(sheet.ads, "ad_group_id", "clicks").with_columns(
        pl.when(pl.len().over("ad_group_id") == 1).then("clicks")
    )
    by_place = placements.group_by("campaign_id", placement="detail").agg(pl.col("clicks").sum())
    return replace(
        sheet,
        targets=summed(sheet.targets, "target_id", *METRICS),
        campaigns=summed(sheet.campaigns, "campaign_id", "clicks", "spend"),
        ads=ads,
        adjustments=sheet.adjustments.update(by_place, on=["campaign_id", "placement"]),
        placements=placements,
        search_terms=terms,
    )


def daily_report(rows: pl.DataFrame, period: Period, attribution_days: int) -> DailyReport:
    inside = _as(rows.filter(pl.col("day").is_between(*period)), records.DAILY_ROWS)
    return DailyReport(
        start=period[0],
        end=period[1],
        attribution_days=attribution_days,
        rows=inside.sort("day", *IDENTITY, *METRICS),
    )


def hourly_report(rows: pl.DataFrame, until: datetime, attribution_days: int) -> HourlyReport | None:
    """The whole hours before `until`, a local time, and before the first that lacks a figure."""
    start = pl.col("day").cast(pl.Datetime) + pl.duration(hours=pl.col("hour"))
    gap = start.filter(~is_complete()).min()
    whole = rows.filter(start + timedelta(hours=1) <= pl.min_horizontal(pl.lit(until), gap))
    if whole.is_empty():
        return None
    first, last = whole.select(first=pl.col("day").min(), last=pl.col("day").max()).row(0)
    kept = _as(whole, records.HOURLY_ROWS).sort("day", "hour", *IDENTITY, *METRICS)
    return HourlyReport(start=first, end=last, by_target=True, attribution_days=attribution_days, rows=kept)
