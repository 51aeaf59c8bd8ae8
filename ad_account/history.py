"""Sheets and daily rows laid on one timeline, so that no click is counted twice.

Time is cut into spans at every date where something changes. Daily rows fill their spans exactly.
A sheet's totals are shared among the spans of its period that daily rows leave open: older sheets
say how much fell in the spans they also cover, and the rest belongs to the new days.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import pairwise

import numpy as np
import polars as pl

from ad_account.account import Account
from ad_account.columns import Floats, Integers, Mask, aligned, divide, ordinals
from ad_account.marketplaces import MICROS
from ad_account.overlap import Spans, share_out
from ad_account.records import AMOUNTS, METRICS, BulkSheet, CampaignReport
from ad_account.trail import CERTAIN, DOUBTFUL

_DAY = timedelta(1)
_RECENT_CUTS = (7, 14, 21, 28, 42, 56, 84)
# A campaign's targets are taken to be all listed if they hold this share of its clicks.
_COMPLETE = 0.9
# The usual price of a click, as a share of the effective bid.
_USUAL_PRICE = 0.9


@dataclass(frozen=True)
class History:
    """Two-axis arrays are (target, span). Money is in currency units."""

    edges: Integers  # (span + 1,) ordinals; a span holds its first edge's day and not its second's
    metrics: dict[str, Floats]
    days: Floats  # days in the span on which the target existed and a file reports on it
    from_daily: Mask
    reliability: Floats  # 0 to 1: how well the span's traffic shows the target's rate
    usable: Mask  # in stock, and not left out by the owner
    arrived: Floats
    bid: Floats
    bid_certainty: Floats
    earlier_bid: Floats  # (target,) the highest bid that its cost per click implies, or 0

    def since(self, day: date) -> Mask:
        """The spans from `day` on. Pass `day` as a cut for this to be exact."""
        return self.edges[:-1] >= day.toordinal()

    def total(self, metric: str) -> Floats:
        return np.asarray(self.metrics[metric].sum(axis=1, dtype=np.float64))

    @property
    def days_covered(self) -> int:
        return int(self.days.max(axis=0).sum())

    def daily_rate(self, metric: str, spans: Mask) -> Floats:
        """Each target's mean per day over the usable part of some spans; NaN if there is none."""
        weight = (self.reliability * self.usable)[:, spans]
        observed = (self.metrics[metric][:, spans] * weight).sum(axis=1)
        return divide(observed, (self.days[:, spans] * weight).sum(axis=1), np.nan)


def build_history(account: Account, cuts: Iterable[date] = ()) -> History:
    """Lay the account's metrics on a timeline that is also cut at each of `cuts`."""
    edges = _edges(account, cuts)
    starts = [date.fromordinal(day) for day in edges[:-1]]
    shape = (len(account), len(starts))
    open_days = np.clip(edges[1:] - np.maximum(edges[:-1], _first_day(account)[:, None]), 0, None).astype(
        np.float32
    )
    enabled = np.stack([account.trail.enabled_share(day) for day in starts], axis=1, dtype=np.float32)
    in_force = [account.trail.in_force(day) for day in starts]
    bid = np.stack([bid / MICROS for bid, _ in in_force], axis=1, dtype=np.float32)
    certainty = np.stack([sure for _, sure in in_force], axis=1, dtype=np.float32)

    cells = np.zeros((len(METRICS), *shape), np.float32)
    from_daily, reported_on = np.zeros(shape, np.bool_), np.zeros(shape, np.int32)
    for report in account.daily.coverage:
        spans = _spans(edges, report.start, report.end)
        from_daily[report.targets, spans] = True
        reported_on[report.targets, spans] = report.end.toordinal() + 1
    _fill_daily(account.daily.rows, edges, cells, bid, certainty)

    _allow_for_adjustments(account, edges, bid, certainty)

    precision = from_daily.astype(np.float32)
    # A paused span gets a sliver of the weight, so that totals always have somewhere to go.
    exposure = open_days * np.maximum(enabled, 1e-3)
    earlier = slice(0, 0)
    for sheet in sorted(account.sheets, key=lambda sheet: (sheet.end, sheet.downloaded, sheet.sequence)):
        spans = _spans(edges, sheet.start, sheet.end)
        rows, totals = _sheet_totals(account, sheet)
        dropped = slice(earlier.start, spans.start if earlier.stop > spans.start else earlier.start)
        guessed, fixed = ~from_daily[rows, dropped], from_daily[rows, spans]
        cells[:, rows, spans], precision[rows, spans] = share_out(
            totals,
            Spans(cells[:, rows, spans], exposure[rows, spans]),
            Spans(cells[:, rows, dropped] * guessed, exposure[rows, dropped] * guessed),
            precision[rows, spans],
            fixed,
        )
        reported_on[rows, spans] = np.where(fixed, reported_on[rows, spans], sheet.seen_on.toordinal())
        earlier = spans

    metrics: dict[str, Floats] = dict(zip(METRICS, cells, strict=True))
    return History(
        edges=edges,
        metrics=metrics,
        days=open_days * (precision > 0),
        from_daily=from_daily,
        reliability=precision * enabled**3,
        usable=_usable(account, edges),
        arrived=_arrived(edges, reported_on, account.daily.lag),
        earlier_bid=_infer_earlier_bids(account, metrics, precision, bid, certainty),
        bid=bid,
        bid_certainty=certainty,
    )


def _edges(account: Account, cuts: Iterable[date]) -> Integers:
    first, stop = account.data_start, account.data_end + _DAY
    days = {
        first,
        stop,
        *cuts,
        *account.exports["day"].unique(),
        *account.outages["start"],
        *account.outages["stop"],
    }
    days |= {day for first_day, last_day in account.left_out for day in (first_day, last_day + _DAY)}
    days |= {report.end + _DAY for report in account.breakdowns if isinstance(report, CampaignReport)}
    days |= {stop - timedelta(back) for back in _RECENT_CUTS}
    days |= {day for sheet in account.sheets for day in (sheet.start, sheet.end + _DAY, sheet.seen_on)}
    days |= {day for report in account.daily.coverage for day in (report.start, report.end + _DAY)}
    return np.array(sorted(day.toordinal() for day in days if first <= day <= stop))


def _spans(edges: Integers, start: date, end: date) -> slice:
    return slice(*np.searchsorted(edges, [start.toordinal(), end.toordinal() + 1]))


def _complete_campaigns(sheet: BulkSheet) -> pl.Series:
    """Campaigns whose unlisted targets can be taken to have had no traffic."""
    listed = sheet.targets.group_by("campaign_id").agg(listed=pl.col("clicks").sum())
    both = sheet.campaigns.join(listed, on="campaign_id")
    return both.filter(pl.col("listed") >= _COMPLETE * pl.col("clicks"))["campaign_id"]


def _first_day(account: Account) -> Integers:
    """When each target's exposure began: its campaign's start, or after the last sheet to lack it."""
    first = ordinals(account.targets["start"])
    first_listed = account.trail.listed.argmax(axis=1)
    ends = np.array([sheet.end.toordinal() for sheet in account.sheets])
    for index, sheet in enumerate(account.sheets[:-1]):
        absent = (first_listed > index) & (ends[first_listed] > ends[index])
        absent &= account.among("campaign_id", _complete_campaigns(sheet))
        first = np.where(absent, np.maximum(first, ends[index] + 1), first)
    # Traffic outranks a start date, which can be edited.
    first = np.where((account.floats("impressions") > 0) & (first > ends[-1]), 0, first)
    shown = account.daily.rows.filter(pl.col("impressions") + pl.col("clicks") > 0)
    earliest = shown.group_by("row").agg(pl.col("day").min())
    np.minimum.at(first, earliest["row"].to_numpy(), ordinals(earliest["day"]))
    return first


def _in_units(frame: pl.DataFrame) -> Floats:
    scaled = frame.with_columns(pl.col(AMOUNTS) / MICROS, units=pl.coalesce("units", "orders"))
    return scaled.select(pl.col(METRICS).fill_null(0).cast(pl.Float32)).to_numpy().T


def _fill_daily(rows: pl.DataFrame, edges: Integers, cells: Floats, bid: Floats, certainty: Floats) -> None:
    span = np.searchsorted(edges, ordinals(rows["day"]), side="right") - 1
    sums = (
        rows.with_columns(span=span)
        .group_by("row", "span")
        .agg(pl.col(METRICS).sum(), bid=pl.col("bid").mean() / MICROS, steady=pl.col("bid").n_unique() == 1)
    )
    cells[:, sums["row"].to_numpy(), sums["span"].to_numpy()] = _in_units(sums)
    stated = sums.drop_nulls("bid")
    where = stated["row"].to_numpy(), stated["span"].to_numpy()
    bid[where] = stated["bid"].to_numpy()
    certainty[where] = np.where(stated["steady"].to_numpy(), CERTAIN, CERTAIN / 2)


def _allow_for_adjustments(account: Account, edges: Integers, bid: Floats, certainty: Floats) -> None:
    """Restate each bid as the one that would buy the same traffic under today's placement adjustments."""
    campaigns = account.campaigns
    if (campaigns.factors == campaigns.factors[-1]).all():
        return
    bid *= np.stack([campaigns.worth_then(day) for day in edges[:-1]], axis=1)[campaigns.of_target]
    for (first, stop), undated in zip(pairwise(campaigns.seen_on), campaigns.undated[1:], strict=True):
        certainty[np.ix_(undated[campaigns.of_target], (edges[:-1] >= first) & (edges[:-1] < stop))] = (
            DOUBTFUL
        )


def _sheet_totals(account: Account, sheet: BulkSheet) -> tuple[Integers, Floats]:
    """The targets that a sheet reports on, if only by leaving them out, and their (metric, target) totals."""
    seen = aligned(account.targets, sheet.targets.select("target_id", *METRICS))
    reported = seen["clicks"].is_not_null().to_numpy() | account.among(
        "campaign_id", _complete_campaigns(sheet)
    )
    return np.flatnonzero(reported), _in_units(seen.filter(reported))


def _arrived(edges: Integers, reported_on: np.typing.NDArray[np.int32], lag: Floats) -> Floats:
    """The share of each span's orders that had been reported, on average over its days."""
    ages = np.arange(1, reported_on.max() - edges[0] + 2)
    summed = np.concatenate([[0], lag[np.minimum(ages, len(lag) - 1)].cumsum()])
    oldest, newest = (np.maximum(reported_on - edge, 0) for edge in (edges[:-1], edges[1:]))
    shares = (summed[oldest] - summed[newest]) / np.diff(edges)
    return np.asarray(np.where(reported_on > 0, shares, 1), np.float32)


def _usable(account: Account, edges: Integers) -> Mask:
    usable = np.ones((len(account), len(edges) - 1), np.bool_)
    for (start, stop), groups in account.outages.group_by("start", "stop"):
        spans = (edges[:-1] >= start.toordinal()) & (edges[:-1] < stop.toordinal())
        usable[np.ix_(account.among("ad_group_id", groups["ad_group_id"]), spans)] = False
    for first, last in account.left_out:
        usable[:, (edges[:-1] >= first.toordinal()) & (edges[:-1] <= last.toordinal())] = False
    return usable


def _infer_earlier_bids(
    account: Account, metrics: dict[str, Floats], precision: Floats, bid: Floats, certainty: Floats
) -> Floats:
    """Where clicks cost more than the bid could pay, put in `bid` the earlier one that could have."""
    clicks, spend = metrics["clicks"], metrics["spend"]
    cost = divide(spend, clicks)
    highest = account.floats("max_uplift")[:, None]
    # The cost per click of a span that was itself estimated is too noisy to judge by.
    too_dear = (cost > 1.02 * bid * highest) & (certainty < CERTAIN) & (precision == 1)
    campaign = account.groups("campaign_id")
    paid, bid_for = (
        np.bincount(campaign, (values * ~too_dear).sum(axis=1)) for values in (spend, clicks * bid)
    )
    usual = _USUAL_PRICE * account.floats("uplift")
    prior = 5 * bid[:, -1]
    ratio = ((paid[campaign] + prior * usual) / (bid_for[campaign] + prior))[:, None]
    inferred = cost / np.minimum(ratio, highest)
    bid[too_dear], certainty[too_dear] = inferred[too_dear], DOUBTFUL
    return np.asarray(np.where(too_dear, inferred, 0).max(axis=1))
