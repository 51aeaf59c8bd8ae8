"""One account as it stands now, folded together from every record imported."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date, timedelta
from functools import cached_property

import numpy as np
import polars as pl

from ad_account.campaigns import Campaigns, trace_campaigns, with_uplifts
from ad_account.columns import Floats, Integers, Mask, aligned, digest
from ad_account.daily import Daily, join_reports
from ad_account.errors import Refusal
from ad_account.hourly import Hourly, join_hours
from ad_account.joining import Directory
from ad_account.marketplaces import Marketplace
from ad_account.products import (
    ad_group_facts,
    catalogs_from_sales,
    describe_ads,
    merge_catalogs,
    outages,
    with_asins,
)
from ad_account.reconciling import without_refused
from ad_account.records import (
    KEYWORD_MATCH_TYPES,
    Amendment,
    Breakdown,
    BulkSheet,
    Catalog,
    DailyReport,
    HourlyReport,
    Record,
    SalesReport,
    UploadErrors,
)
from ad_account.trail import BidTrail, trace_bids

# A target that the newest sheet leaves out is presumed to run on for this long.
PRESUMED_RUNNING = timedelta(30)


@dataclass(frozen=True)
class Account:
    """`targets` has one row per target, sorted by id, with its campaign's and products' facts."""

    marketplace: Marketplace
    targets: pl.DataFrame
    ads: pl.DataFrame
    products: pl.DataFrame
    outages: pl.DataFrame
    sheets: tuple[BulkSheet, ...]
    daily: Daily
    hourly: Hourly
    trail: BidTrail
    exports: pl.DataFrame
    directory: Directory
    breakdowns: tuple[Breakdown, ...]
    sales: tuple[SalesReport, ...]
    left_out: tuple[tuple[date, date], ...]

    def __len__(self) -> int:
        return len(self.targets)

    @property
    def bids(self) -> Integers:
        return self.trail.bids[:, -1]

    @property
    def listed(self) -> Mask:
        return self.trail.listed[:, -1]

    @property
    def data_start(self) -> date:
        return min([sheet.start for sheet in self.sheets] + [span.start for span in self.daily.coverage])

    @property
    def data_end(self) -> date:
        return max([sheet.end for sheet in self.sheets] + [span.end for span in self.daily.coverage])

    def where(self, condition: pl.Expr) -> Mask:
        return self.targets.select(condition.fill_null(False)).to_series().to_numpy()

    def floats(self, column: str) -> Floats:
        """A numeric column, NaN where it is unknown."""
        return self.targets[column].cast(pl.Float64).to_numpy()

    def groups(self, column: str) -> Integers:
        """Number the distinct values of a column from 0. Unknown is a value of its own."""
        return self.targets[column].rank("dense").fill_null(0).cast(pl.Int64).to_numpy()

    def among(self, column: str, values: Iterable[str] | pl.Series) -> Mask:
        return self.where(pl.col(column).is_in(pl.Series(values, dtype=pl.String).implode()))

    def per_target(self, rows: pl.DataFrame) -> pl.DataFrame:
        """Rows keyed by `entity` and `id`, as one row per target: null where a target has none."""
        return aligned(self.targets, rows.filter(entity="target").rename({"id": "target_id"}))

    def labels(self, targets: Mask) -> list[str]:
        """Names for some targets, the biggest spenders first."""
        chosen = self.targets.filter(targets).sort("spend", descending=True, maintain_order=True)
        return chosen["label"].to_list()

    def parents_active(self, day: date, switches: pl.DataFrame | None = None) -> Mask:
        """Whether campaign, ad group and a product ad let each target serve, after any `switches`."""
        ads = _switched(self.ads, "ad_id", "ad", switches)
        serving = (pl.col("state") == "enabled") & pl.col("eligible")
        dark = ads.group_by("ad_group_id").agg(serving=serving.any()).filter(~pl.col("serving"))
        open_ended = pl.col("end").is_null() | (pl.col("end") >= day)
        groups = _switched(
            self.targets.select("ad_group_id", state="ad_group_state"), "ad_group_id", "ad_group", switches
        )
        campaigns = _switched(
            self.targets.select("campaign_id", state="campaign_state"), "campaign_id", "campaign", switches
        )
        enabled = pl.lit((campaigns["state"] == "enabled") & (groups["state"] == "enabled"))
        return self.where(enabled & open_ended) & ~self.among("ad_group_id", dark["ad_group_id"])

    def running(self, day: date, switches: pl.DataFrame | None = None) -> Mask:
        """Which targets can spend on `day`, after any `switches` (`entity`, `id`, `state`)."""
        states = _switched(self.targets, "target_id", "target", switches)["state"]
        recent = self.where(pl.col("last_seen") >= self.sheets[-1].seen_on - PRESUMED_RUNNING)
        return self.where(pl.lit(states == "enabled")) & recent & self.parents_active(day, switches)

    @cached_property
    def our_bid(self) -> pl.DataFrame:
        """For each target, the newest export of ours that set the bid it has now; nulls if none did."""
        sent = self.exports.filter(pl.col("entity") == "target").rename({"id": "target_id"})
        matching = sent.join(
            self.targets.select("target_id", "bid"), on=["target_id", "bid"], maintain_order="left"
        )
        earlier = matching.filter(
            pl.col("after_import") < self.sheets[-1].sequence, pl.col("state").is_null()
        )
        return aligned(self.targets, earlier.unique("target_id", keep="last", maintain_order=True))

    @cached_property
    def campaigns(self) -> Campaigns:
        return trace_campaigns(self.sheets, self.targets, self.exports)

    @cached_property
    def created_unseen(self) -> pl.Series:
        """The ids of what we exported for creation, if the newest sheet would not list it even so."""
        sheet = self.sheets[-1]
        sent = self.exports.filter(pl.col("after_import") < sheet.sequence, pl.col("entity") != "placement")
        return sent.filter(not sheet.lists_idle_items, pl.col("id").str.contains(r"\D"))["id"].unique()

    def bids_digest(self) -> str:
        states = self.targets.select("target_id", "bid", "state", "ad_group_state", "campaign_state")
        return digest(states, self.ads.select("ad_id", "state"))


def _switched(frame: pl.DataFrame, key: str, entity: str, switches: pl.DataFrame | None) -> pl.DataFrame:
    if switches is None or switches.is_empty():
        return frame
    states = switches.filter(pl.col("entity") == entity).select(pl.col("id").alias(key), "state")
    return frame.update(states, on=key)


def assemble(marketplace: Marketplace, records: Sequence[Record], exports: pl.DataFrame) -> Account:
    """Fold records into the account they describe. The order they were imported in does not matter."""
    sheets = sorted(
        _each_download_once([record for record in records if isinstance(record, BulkSheet)]),
        key=lambda sheet: (sheet.downloaded, sheet.end, sheet.sequence),
    )
    if not sheets:
        raise Refusal(
            "This account has no bulk sheet, and only a bulk sheet holds its bids.",
            "Download one from Bulk operations in Amazon's advertising console and import it.",
        )
    bare_ads = _newest((sheet.ads for sheet in sheets), "ad_id")
    sales = [record for record in records if isinstance(record, SalesReport)]
    catalogs = [record for record in records if isinstance(record, Catalog)]
    catalogs += [catalog for report in sales for catalog in catalogs_from_sales(report)]
    catalogs = [with_asins(catalog, bare_ads) for catalog in catalogs]
    products = merge_catalogs(catalogs)
    ads = describe_ads(bare_ads, products)
    campaigns = _newest((with_uplifts(sheet.campaigns, sheet.adjustments) for sheet in sheets), "campaign_id")
    keyword = pl.col("match_type").is_in(KEYWORD_MATCH_TYPES)
    targets = (
        _newest((sheet.targets.with_columns(last_seen=sheet.seen_on) for sheet in sheets), "target_id")
        .join(campaigns.drop("clicks", "spend"), on="campaign_id", maintain_order="left")
        .join(ad_group_facts(ads), on="ad_group_id", how="left", maintain_order="left")
        .with_columns(
            pl.col("ad_group", "ad_group_state").sort_by("last_seen").last().over("ad_group_id"),
            label=pl.when(keyword).then(pl.format("{} [{}]", "text", "match_type")).otherwise("text"),
        )
    )
    reports = [record for record in records if isinstance(record, DailyReport)]
    by_hour = [record for record in records if isinstance(record, HourlyReport)]
    # Hours add nothing to a daily report that covers their days.
    summed = [days for report in by_hour if (days := report.whole_days())]
    reports += [
        days
        for days in summed
        if not any(
            each.start <= days.start and each.end >= days.end and _covers(each, days) for each in reports
        )
    ]
    exports = without_refused(exports, [record for record in records if isinstance(record, UploadErrors)])
    directory = Directory(sheets, targets)
    return Account(
        marketplace=marketplace,
        targets=targets,
        ads=ads,
        products=products,
        outages=outages(bare_ads, catalogs),
        sheets=tuple(sheets),
        daily=join_reports(reports, directory, _attribution_days(records, sheets[-1])),
        hourly=join_hours(by_hour, directory),
        trail=trace_bids(sheets, targets, exports),
        exports=exports,
        directory=directory,
        breakdowns=tuple(record for record in records if isinstance(record, Breakdown)),
        sales=tuple(sales),
        left_out=next((record.left_out for record in reversed(records) if isinstance(record, Amendment)), ()),
    )


def _each_download_once(sheets: Sequence[BulkSheet]) -> list[BulkSheet]:
    """A sheet that 0.2 stored, imported again for its search terms, is no later sight of the bids."""
    kept: list[BulkSheet] = []
    for sheet in sheets:
        twins = (
            place
            for place, old in enumerate(kept)
            if old.placements is None
            and sheet.placements is not None
            and (old.downloaded, old.start) == (sheet.downloaded, sheet.start)
            and old.targets.equals(sheet.targets)
        )
        if (place := next(twins, None)) is None:
            kept.append(sheet)
        else:
            kept[place] = replace(sheet, sequence=kept[place].sequence)
    return kept


def _attribution_days(records: Sequence[Record], sheet: BulkSheet) -> int:
    """As a report states it, or else 14 for a vendor, whose ads have no SKU, and 7 for a seller."""
    stated = [
        each.attribution_days for each in records if isinstance(each, Breakdown) and each.attribution_days
    ]
    # A sheet that 0.2 stored stays a seller's, so that its runs replay.
    is_vendor = sheet.placements is not None and sheet.ads["asin"].count() > sheet.ads["sku"].count() == 0
    return stated[-1] if stated else 14 if is_vendor else 7


def _covers(report: DailyReport, other: DailyReport) -> bool:
    ours, theirs = (
        each.rows.select(pl.coalesce("campaign_id", "campaign")).unique() for each in (report, other)
    )
    return theirs.join(ours, on="campaign_id", how="anti").is_empty()


def _newest(frames: Iterable[pl.DataFrame], key: str) -> pl.DataFrame:
    return pl.concat(frames).unique(key, keep="last").sort(key)


def total(values: Floats, targets: Mask) -> float:
    """Sum the rows of some targets, in double precision."""
    return float(values[targets].sum(dtype=np.float64))
