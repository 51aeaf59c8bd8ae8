"""Reading a profile into an account. Nothing is stored until all of it has been read."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import polars as pl

from ad_account.records import REPORT_ROWS, BulkSheet, DailyReport, HourlyReport, Record
from ad_account.wording import count
from bidwright import importing
from bidwright.ads_api import entities, freshness, history, ledger, records
from bidwright.ads_api.client import AmazonError, Client
from bidwright.ads_api.profiles import Profile, advertiser_account
from bidwright.ads_api.reports import NoReport, Receipts, Reporter
from bidwright.ads_api.views import SyncReport
from bidwright.amazon.table import Period
from bidwright.workspace import Workspace
from storage import accounts, runs

_DAY, _HOURLY_DAYS, _LONGEST_REPORT = timedelta(1), timedelta(13), timedelta(119)
# An order can come 14 days after its click, and be restated 28 days after that.
_RESTATED = timedelta(42)
_TARGET = ("campaign_id", "ad_group_id", "target_id", "text", "match_type")


@dataclass
class Reading:
    """One sync. With `pretended`, `today` was given and is not the clock's."""

    client: Client
    profile: Profile
    today: date
    pretended: bool
    progress: Callable[[str], None]
    warnings: list[str] = field(default_factory=list)

    def read_reports(self, receipts: Receipts, data_end: date | None) -> None:
        """One at a time, since Amazon may allow no more."""
        reporter = Reporter(
            self.client, advertiser_account(self.client, self.profile), self.profile.market, receipts
        )
        today = self.today
        recent = (today - timedelta(records.SHEET_DAYS), today - _DAY)
        # After a long gap it reaches further back, to the days that were still open when last read.
        first = max(min(recent[0], (data_end or today) - _RESTATED), recent[1] - _LONGEST_REPORT)
        self._period = (first, recent[1])

        def optional(name: str, period: Period, by: Sequence[str], loss: str) -> pl.DataFrame | None:
            self.progress(f"Waiting for the {name}")
            try:
                return reporter.fetch(name, period, ["day", *by])
            except NoReport as refusal:
                self.warnings.append(f"{refusal.cause} {loss}.")
                return None

        self.progress("Waiting for the daily report")
        self._daily = reporter.fetch("daily report", self._period, ["day", *_TARGET])
        self._placements = optional(
            "placement report", recent, ["campaign_id", "placement"], "Placements cannot be judged without it"
        )
        self._terms = optional(
            "search term report",
            recent,
            [*_TARGET, "search_term"],
            "Search terms cannot be judged without it",
        )
        # Last, so that today's spend is as fresh as can be.
        self._hours_end = self._now()
        self._hourly = optional(
            "hourly report",
            (today - _HOURLY_DAYS, today),
            ["hour", *_TARGET],
            "Runs will not see today's spend",
        )

    def read_entities(self) -> None:
        """After the reports, which can take hours, so that the bids are those of now."""
        self.progress("Reading campaigns, targets and bids")

        def listed(*resources: entities.Resource) -> pl.DataFrame:
            return pl.concat(entities.list_all(self.client, resource) for resource in resources)

        def if_given(resource: entities.Resource) -> pl.DataFrame:
            try:
                return listed(resource)
            except AmazonError as error:
                if error.status not in (403, 404):
                    raise
                self.warnings.append(f"{error.cause} They are taken to be as last seen.")
                return pl.DataFrame(schema=entities.LISTED)

        # Children first: whatever is created meanwhile then lacks children, and never a parent.
        targets, negatives = (
            listed(entities.KEYWORDS, entities.TARGETS),
            pl.concat(map(if_given, entities.NEGATIVES)),
        )
        ads, groups, campaigns = (
            if_given(entities.ADS),
            listed(entities.AD_GROUPS),
            listed(entities.CAMPAIGNS),
        )
        portfolios = entities.portfolio_names(self.client) if campaigns["portfolio_id"].count() else {}
        if portfolios is None:
            self.warnings.append(
                "Amazon did not give the portfolios' names. Goals can name a new one by its id."
            )
        self._entities, self._seen = (
            records.Entities(campaigns, groups, ads, targets, negatives, portfolios or {}),
            self._now(),
        )
        self.progress("Reading past bids")
        try:
            since = datetime.combine(self._period[0], time(), self._seen.tzinfo)
            self._events = history.bid_events(self.client, self.profile.market, since, self._seen)
        except AmazonError as error:
            if error.passing:
                raise
            self.warnings.append(f"{error.cause} Past bids are inferred instead, as they are from files.")
            self._events = pl.DataFrame(schema=history.EVENTS)

    def store(self, space: Workspace) -> SyncReport:
        connection = space.connection
        known = accounts.load_records(
            connection, space.stored, space.last_import(), space.today, kinds=accounts.BY_TARGET
        )
        sheets = [each for each in known if isinstance(each, BulkSheet)]
        newest = max(sheets, key=lambda sheet: (sheet.downloaded, sheet.sequence), default=None)
        exports = runs.load_exports(
            connection, space.stored, runs.last_export(connection), self._period[0] - _DAY
        )
        sheet, *reports = self._records(newest, exports)
        assert isinstance(sheet, BulkSheet)
        # An unchanged sheet is news after an export: it says that the export is not in force.
        repeat = (
            newest
            and freshness.repeats(sheet, newest)
            and exports.filter(pl.col("after_import") >= newest.sequence).is_empty()
        )
        files = []
        for record in (sheet, *reports):
            if isinstance(record, DailyReport | HourlyReport):
                news: Record | None = freshness.news_in(record, known)
            else:
                news = None if repeat else record
            name = f"Ads API, {self.today}"
            if news:
                accounts.add_record(connection, space.stored, news, name, None)
            files.append(importing.describe(record, file=name, new=news is not None, notes=[]))
        ledger.settle(space, sheet, self.client.clock.now())
        return SyncReport(
            **space.identity,
            profile_id=self.profile.id,
            files=files,
            past_bids=len(self._events),
            warnings=self.warnings,
            follow_up=importing.news_in(space, files),
        )

    def _now(self) -> datetime:
        """In local time. A pretended day is taken at its end, as a file's is."""
        zone = ZoneInfo(self.profile.market.time_zone)
        return (
            datetime.combine(self.today, time(23, 59, 59), zone)
            if self.pretended
            else self.client.clock.now().astimezone(zone)
        )

    def _records(self, newest: BulkSheet | None, exports: pl.DataFrame) -> list[Record]:
        market, window, found = self.profile.market, self.profile.attribution_days, self._entities
        daily = records.own_rows(self._daily, found, market)
        if (end := records.last_complete_day(daily, self._period)) < self._period[1]:
            self.warnings.append(
                f"Amazon's figures after {end} are not complete yet, so those days were left out."
            )
        # A file of today's counts as downloaded at midnight, and these bids are newer all the same.
        same_day = [newest.downloaded] if newest and newest.downloaded_on == self._seen.date() else []
        if newest:
            earlier = newest.campaigns.select("portfolio_id", "portfolio").drop_nulls()
            found = replace(found, portfolios={**dict(earlier.iter_rows()), **found.portfolios})
        period = (self.today - timedelta(records.SHEET_DAYS), end)
        sheet = records.bare_sheet(found, period, max([self._seen, *same_day]).astimezone(UTC), market)
        daily = records.with_target_ids(daily, sheet)

        def totals(rows: pl.DataFrame | None, detail: str) -> pl.DataFrame:
            if rows is None:
                return pl.DataFrame(schema=REPORT_ROWS)
            rows = records.own_rows(rows, found, market)
            if gaps := len(rows.filter(~records.is_complete("day"))):
                self.warnings.append(
                    f"Left out {count(gaps, 'row')} by {detail.replace('_', ' ')} that lacked a figure."
                )
            return records.totals_over(rows, period, detail)

        sheet = records.with_traffic(
            sheet, daily, totals(self._placements, "placement"), totals(self._terms, "search_term")
        )
        report = records.daily_report(
            history.with_past_bids(daily.with_columns(bid=None), self._events, sheet.targets, exports),
            (self._period[0], end),
            window,
        )
        if self._hourly is None:
            return [sheet, report]
        hours, until = records.own_rows(self._hourly, found, market), self._hours_end.replace(tzinfo=None)
        # Only a pretended day can have a last hour, and a run on it should not know how it went.
        if len(hours.filter(day=self.today, hour=23)):
            until = datetime.combine(self.today, time())
        hourly = records.hourly_report(records.with_target_ids(hours, sheet), until, window)
        return [sheet, report, *filter(None, [hourly])]
