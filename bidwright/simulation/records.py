"""A simulated account as the records that its exports would be read into."""

from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import polars as pl
import torch
from torch import Tensor

from ad_account import records
from ad_account.marketplaces import MICROS, Marketplace
from ad_account.sheet_rows import PLACEMENTS
from ad_market.market import ATTRIBUTION_DAYS, METRICS, Report
from ad_market.placed import PlacedMarket
from ad_market.shop import BRAND, Target, numbered
from ad_market.world import World

_AGE_OF_CAMPAIGNS = timedelta(260)


def _ids(first_digit: int, numbers: Tensor) -> pl.Series:
    return pl.Series((numbers * 7919 + first_digit * 10**14).numpy()).cast(pl.String)


def as_metrics(values: dict[str, Tensor]) -> dict[str, pl.Series]:
    return {
        name: pl.Series(
            (
                (100 * each).round().long() * (MICROS // 100) if name in records.AMOUNTS else each.long()
            ).numpy()
        )
        for name, each in values.items()
    }


def conformed(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    return frame.select(
        (pl.col(name) if name in frame.columns else pl.lit(None)).cast(kind).alias(name)
        for name, kind in schema.items()
    )


class Exporter:
    """`first_day` is the date of the market's day 0."""

    def __init__(self, world: World, first_day: date, marketplace: Marketplace) -> None:
        self._first_day, self._marketplace, targets = first_day, marketplace, world.targets
        self.targets = pl.DataFrame(
            {
                "target_id": _ids(2, torch.arange(len(targets))),
                "campaign_id": _ids(3, world.campaign),
                "ad_group_id": _ids(4, numbered([(each.campaign, each.ad_group) for each in targets])),
                "campaign": [each.campaign.name for each in targets],
                "strategy": [each.campaign.strategy for each in targets],
                "percent": [each.campaign.top_percent for each in targets],
                "daily_budget": (world.budget[world.campaign].clamp(max=1e6).double() * MICROS)
                .long()
                .numpy(),
                "ad_group": [each.ad_group for each in targets],
                "sku": [each.product.sku for each in targets],
                "text": [each.text for each in targets],
                "match_type": [each.match_type for each in targets],
            }
        ).with_columns(
            **dict.fromkeys(("state", "ad_group_state", "campaign_state"), pl.lit("enabled")),
            inherits_bid=False,
            eligible=True,
        )
        self._products = _products(targets)

    def day(self, number: int) -> date:
        return self._first_day + timedelta(number)

    def catalog(self, today: int, sequence: int = 0) -> records.Catalog:
        return records.Catalog(dated=self.day(today), products=self._products, sequence=sequence)

    def bulk_sheet(self, report: Report, today: int, sequence: int = 0, hour: int = 0) -> records.BulkSheet:
        totals = {name: getattr(report, name).double().sum(dim=0) for name in records.METRICS}
        bids = pl.Series((100 * report.bids.double()).round().long().numpy() * (MICROS // 100))
        targets = self.targets.with_columns(bid=bids, **as_metrics(totals))

        def per(key: str) -> pl.DataFrame:
            return targets.with_columns(pl.col("clicks", "spend").sum().over(key)).unique(
                key, keep="first", maintain_order=True
            )

        campaigns = per("campaign_id").with_columns(start=self._first_day - _AGE_OF_CAMPAIGNS)
        return records.BulkSheet(
            start=self.day(today - len(report.clicks)),
            end=self.day(today - 1),
            downloaded=datetime.combine(self.day(today), time(hour), ZoneInfo(self._marketplace.time_zone)),
            downloaded_on=self.day(today),
            download_errors=(),
            campaigns=conformed(campaigns, records.CAMPAIGNS),
            adjustments=conformed(
                campaigns.drop("clicks").with_columns(placement=pl.lit("top")), records.ADJUSTMENTS
            ),
            ads=conformed(
                per("ad_group_id").with_columns(ad_id="5" + pl.col("ad_group_id").str.slice(1)), records.ADS
            ),
            targets=conformed(targets, records.TARGETS),
            sequence=sequence,
        )

    def daily_report(self, report: Report, today: int, days: int, sequence: int = 0) -> records.DailyReport:
        """A row for each target and day on which it was shown."""
        days = min(days, len(report.clicks))
        day, row = (report.impressions[-days:] > 0).nonzero(as_tuple=True)
        calendar = pl.date_range(self.day(today - days), self.day(today - 1), eager=True)
        names = self.targets.select("campaign", "ad_group", "text", "match_type")[row.numpy()]
        metrics = as_metrics(
            {name: getattr(report, name)[-days:][day, row].double() for name in records.METRICS}
        )
        rows = conformed(names.with_columns(day=calendar.gather(day.numpy()), **metrics), records.DAILY_ROWS)
        return records.DailyReport(
            start=calendar[0],
            end=calendar[-1],
            attribution_days=ATTRIBUTION_DAYS,
            rows=rows,
            sequence=sequence,
        )

    def hourly_report(self, hours: Tensor, today: int, sequence: int = 0) -> records.HourlyReport:
        """From (hour, metric, target) figures that begin at a midnight and end now, on `today`."""
        first = today - len(hours) // 24
        hour, row = (hours[:, METRICS.index("impressions")] > 0).nonzero(as_tuple=True)
        calendar = pl.date_range(self.day(first), self.day(today), eager=True).gather((hour // 24).numpy())
        metrics = as_metrics(dict(zip(METRICS, hours[hour, :, row].double().T, strict=True)))
        rows = self.targets[row.numpy()].with_columns(day=calendar, hour=(hour % 24).numpy(), **metrics)
        return records.HourlyReport(
            start=calendar[0],
            end=calendar[-1],
            by_target=True,
            attribution_days=ATTRIBUTION_DAYS,
            rows=conformed(rows, records.HOURLY_ROWS),
            sequence=sequence,
        )


def placement_rows(market: PlacedMarket, sheet: records.BulkSheet, report: Report) -> pl.DataFrame:
    """Each campaign's adjustment and totals in each placement, over the sheet's days."""
    totals = {name: values.double().flatten() for name, values in market.by_placement(report).items()}
    placements = pl.DataFrame({"placement": PLACEMENTS})
    return (
        sheet.campaigns.select("campaign_id", "campaign")
        .join(placements, how="cross", maintain_order="left_right")
        .with_columns(
            percent=market.percents.flatten().long().numpy(),
            detail="placement",
            start=sheet.start,
            end=sheet.end,
            **as_metrics(totals),
        )
    )


def _products(targets: Sequence[Target]) -> pl.DataFrame:
    products = pl.DataFrame([vars(product) for product in dict.fromkeys(each.product for each in targets)])
    described = products.with_columns(
        (pl.col("price", "unit_cost", "fees") * MICROS).round(),
        title=f"{BRAND} " + pl.col("phrase").str.to_titlecase(),
        brand=pl.lit(BRAND),
    )
    return conformed(described, records.PRODUCTS)
