"""Reporting v1: asking for a report, waiting for it, and reading its rows."""

import gzip
import json
import zlib
from collections.abc import Sequence
from datetime import timedelta
from itertools import count
from typing import Any, Protocol
from zoneinfo import ZoneInfo

import polars as pl

from ad_account.columns import digest
from ad_account.errors import Refusal
from ad_account.marketplaces import MICROS, Marketplace
from ad_account.records import AMOUNTS, COUNTS, METRICS
from bidwright.ads_api.client import ATTEMPTS, AmazonError, Client, pause_after, understanding
from bidwright.ads_api.settings import REPORT_FIELDS
from bidwright.amazon import headers
from bidwright.amazon.report_rows import match_type_of
from bidwright.amazon.spellings import read_date, read_hour
from bidwright.amazon.table import Period

_FIRST_POLL, _SLOWEST_POLL, _TRIES = 0.25, 60.0, 3
_PASSING = ("INTERNAL_ERROR", "TOO_MANY_REQUESTS", "THROTTLED")
_SPONSORED_PRODUCTS = {
    "on": {
        "field": "adProduct.value",
        "comparisonOperator": "EQUALS",
        "not": False,
        "values": ["SPONSORED_PRODUCTS"],
    }
}


class NoReport(Refusal):
    """Amazon will not make this report, and waiting would not help."""


class Receipts(Protocol):
    """The ids of reports asked for. Amazon lists none, so an interrupted sync can resume only from these."""

    def recall(self, request: str) -> str | None: ...
    def keep(self, request: str, report_id: str) -> None: ...


class Reporter:
    def __init__(self, client: Client, advertiser: str, market: Marketplace, receipts: Receipts) -> None:
        self._client, self._advertiser, self._market, self._receipts = client, advertiser, market, receipts

    def fetch(self, name: str, period: Period, by: Sequence[str]) -> pl.DataFrame:
        """Rows with the columns `by` and the metrics. What Amazon leaves empty stays null."""
        named = REPORT_FIELDS | self._client.settings.report_fields
        fields = {column: named[column] for column in (*by, "currency", *METRICS)}
        dates = {"startDate": str(period[0]), "endDate": str(period[1])}
        query = {"fields": list(filter(None, fields.values())), "filter": _SPONSORED_PRODUCTS}
        body = {
            "accessRequestedAccounts": [{"advertiserAccountId": self._advertiser}],
            "reports": [{"format": "GZIP_JSON", "periods": [{"datePeriod": dates}], "query": query}],
        }
        request = digest(json.dumps(body))
        report_id = self._receipts.recall(request)
        for attempt in count(1):
            if report_id is None:
                report_id = self._create(name, body)
                self._receipts.keep(request, report_id)
            try:
                return _typed(self._collect(name, report_id, fields), self._market)
            except NoReport:
                if attempt == _TRIES:
                    raise
                report_id = None
        raise AssertionError

    def _create(self, name: str, body: dict[str, Any]) -> str:
        with understanding(f"receipt for the {name}"):
            return str(self._ask(name, "create", body)["reportId"])

    def _ask(self, name: str, action: str, body: dict[str, Any]) -> dict[str, Any]:
        """The report that a 207 holds."""
        for attempt in range(1, ATTEMPTS + 1):
            try:
                reply = self._client.read(f"/adsApi/v1/{action}/reports", body)
            except AmazonError as error:
                if error.status not in (400, 404, 422):
                    raise
                raise _declined(name, error.cause) from None
            with understanding(f"reply about the {name}"):
                for each in reply.get("success") or []:
                    return dict(each["report"])
                errors = [error for each in reply.get("error") or [] for error in each["errors"]]
                said = self._client.without_secrets(
                    "; ".join(f"{each.get('code')}: {each.get('message')}" for each in errors)
                )
                if not all(each.get("code") in _PASSING for each in errors):
                    raise _declined(name, f"{said}.")
            self._client.clock.sleep(pause_after(attempt, None))
        raise AmazonError(f"Amazon is too busy for the {name}.", "Try again later.")

    def _collect(self, name: str, report_id: str, fields: dict[str, str]) -> pl.DataFrame:
        for attempt in count(1):
            report = self._finished(name, report_id)
            with understanding(f"parts of the {name}"):
                urls = [str(part["url"]) for part in report.get("completedReportParts") or []]
            try:
                return pl.concat(
                    _cells(name, content, fields) for content in [b"", *map(self._client.download, urls)]
                )
            except AmazonError as error:
                # An address expires, and asking again gives a new one.
                if attempt == _TRIES and error.status in (400, 403, 404, 410):
                    raise _declined(name, error.cause) from None
                if attempt == _TRIES or (error.passing and not isinstance(error, _Damaged)):
                    raise
        raise AssertionError

    def _finished(self, name: str, report_id: str) -> dict[str, Any]:
        clock, wait = self._client.clock, _FIRST_POLL
        deadline = clock.now() + timedelta(seconds=self._client.settings.report_wait)
        while (report := self._ask(name, "retrieve", {"reportIds": [report_id]})).get(
            "status"
        ) != "COMPLETED":
            if report.get("status") == "FAILED":
                why = report.get("failureReason") or report.get("failureCode") or "It gave no reason"
                raise _declined(name, f"{self._client.without_secrets(why)}.")
            if clock.now() >= deadline:
                raise Refusal(
                    f"Amazon has not finished the {name} yet.",
                    "Sync again later: it will take up the same report.",
                )
            clock.sleep(wait)
            wait = min(1.5 * wait, _SLOWEST_POLL)
        return report


class _Damaged(AmazonError):
    """A download that was cut short, or is no report."""


def _declined(name: str, why: str) -> NoReport:
    return NoReport(
        f"Amazon did not make the {name}. {why}",
        "If it names a field, give Amazon's name for it in AMAZON_REPORT_FIELDS.",
    )


def _cells(name: str, content: bytes, fields: dict[str, str]) -> pl.DataFrame:
    """One part as text, whether it is a JSON array, JSON lines or CSV. Ids may come as numbers."""
    schema = {field: pl.String for field in fields.values() if field}
    try:
        content = (
            (gzip.decompress(content) if content.startswith(b"\x1f\x8b") else content)
            .removeprefix(b"\xef\xbb\xbf")
            .strip()
        )
        match content[:1]:
            case b"":
                cells = pl.DataFrame(schema=schema)
            case b"[":
                cells = pl.read_json(content, schema=schema)
            case b"{":
                cells = pl.read_ndjson(content, schema=schema)
            case _:
                cells = pl.read_csv(content, infer_schema=False).select(list(schema))
    except OSError, EOFError, zlib.error, pl.exceptions.PolarsError:
        raise _Damaged(f"The {name} that Amazon sent cannot be read.", "Try again later.") from None
    return cells.select(
        (pl.col(field).replace("", None) if field else pl.repeat(None, pl.len(), dtype=pl.String)).alias(
            column
        )
        for column, field in fields.items()
    )


def _typed(cells: pl.DataFrame, market: Marketplace) -> pl.DataFrame:
    def each_as(column: str, kind: type[pl.DataType], read: Any) -> pl.Expr:
        meanings = {cell: read(cell) for cell in cells[column].drop_nulls().unique()}
        return (
            pl.col(column).replace_strict(meanings, default=None, return_dtype=kind)
            if meanings
            else pl.col(column).cast(kind)
        )

    zone = ZoneInfo(market.time_zone)
    readers = {
        "day": (pl.Date, lambda cell: read_date(cell[:10])[0] or read_date(cell)[0]),
        "hour": (pl.Int64, lambda cell: (read_hour(cell, zone) or (None, None))[1]),
        "placement": (pl.String, lambda cell: headers.PLACEMENTS.get(headers.plain(cell))),
        "match_type": (pl.String, lambda cell: headers.MATCH_TYPES.get(headers.plain(cell))),
    }

    def number(*columns: str) -> pl.Expr:
        parsed = pl.col(*columns).cast(pl.Float64, strict=False)
        return pl.when(parsed.is_finite() & (parsed >= 0)).then(parsed)

    rows = cells.with_columns(
        *(each_as(column, *reader) for column, reader in readers.items() if column in cells.columns),
        number(*COUNTS).round().cast(pl.Int64),
        (number(*AMOUNTS) * MICROS).round().cast(pl.Int64),
    )
    if "text" in rows.columns:
        rows = rows.with_columns(match_type=pl.coalesce("match_type", match_type_of(pl.col("text"))))
    return rows
