"""Sending a run's rows, batch by batch: read what is live, record the intent, send, record the answer."""

from collections.abc import Callable, Iterator

import polars as pl

from ad_account.sheet_rows import KEY
from ad_account.wording import count
from bidwright.ads_api import writes
from bidwright.ads_api.client import AmazonError, Client, is_last, pause_after
from bidwright.ads_api.entities import CAMPAIGNS, Resource
from bidwright.ads_api.ledger import IS_LIVE, OUTCOME

BATCH = 1000
Record = Callable[[pl.DataFrame], None]
_PROGRESS = ["outcome", "note", "found", "found_state", "amazon_id", "doubted"]
_QUEUED, _CREATES = OUTCOME == "queued", pl.col("operation") == "create"
_PLACEMENT, _RISES, _FALLS = (
    pl.col("entity") == "placement",
    pl.col("value") > pl.col("old_value"),
    pl.col("value") < pl.col("old_value"),
)
# Adjustments multiply bids. With their cuts first and their raises last, stopping anywhere pays no more for a
# click than either the old settings or the new.
_STAGES = [
    (CAMPAIGNS, _PLACEMENT & ~_RISES),
    *((resource, rows & ~_CREATES) for resource, rows in writes.DESTINATIONS.items()),
    *((resource, rows & _CREATES) for resource, rows in writes.DESTINATIONS.items()),
    (CAMPAIGNS, _PLACEMENT & _RISES),
]


def _as(outcome: str, rows: pl.DataFrame, note: str | None = None) -> pl.DataFrame:
    return rows.with_columns(outcome=pl.lit(outcome), note=pl.lit(note) if note else "note")


class Sender:
    """`rows` are `SHEET_ROWS`, each with how far it has got."""

    def __init__(self, client: Client, rows: pl.DataFrame) -> None:
        self._client, self.rows = client, rows
        self._record: Record = lambda _: None

    def look(self) -> None:
        """Set the queued rows against what is live, and send nothing."""
        for resource, batch in self._batches():
            self._note(writes.compared(self._client, resource, batch))

    def take_in(self, later: pl.DataFrame) -> None:
        """Learn from a later copy of the rows what another apply has done since these were looked at."""
        doubts, live = (
            later.filter("doubted").select(*KEY, "doubted"),
            later.filter(IS_LIVE).select(*KEY, "outcome", "amazon_id"),
        )
        self.rows = self.rows.update(doubts, on=KEY).update(live, on=KEY)

    def send(self, record: Record, progress: Callable[[str], None]) -> None:
        """`record` must have stored its rows by the time that it returns."""
        self._record = record
        for resource, batch in self._batches():
            progress(f"Sending {count(len(batch), 'change')} to {resource.name}")
            self._send(resource, batch)

    def _note(self, rows: pl.DataFrame) -> None:
        if len(rows):
            self._record(rows)
            self.rows = self.rows.update(rows.select(*KEY, *_PROGRESS), on=KEY, include_nulls=True)

    def _batches(self) -> Iterator[tuple[Resource, pl.DataFrame]]:
        for resource, stage in _STAGES:
            if self.rows.filter(stage, _QUEUED).is_empty():
                continue
            for held, why in self._dependants():
                self._note(_as("skipped", self.rows.filter(stage, _QUEUED, held), why))
            for batch in self._with_parents(self.rows.filter(stage, _QUEUED)).iter_slices(BATCH):
                yield resource, batch

    def _dependants(self) -> Iterator[tuple[pl.Expr, str]]:
        """Rows that make sense only beside others, which have not gone live."""
        missed = self.rows.filter(~IS_LIVE, ~_QUEUED)

        def beside(rows: pl.DataFrame, key: str = "campaign_id") -> pl.Expr:
            return pl.col(key).is_in(rows[key].implode()).fill_null(False)

        is_target = pl.col("entity") == "target"
        yield (
            is_target & _RISES & beside(missed.filter(_PLACEMENT, _FALLS)),
            "its campaign's placement adjustment was not lowered",
        )
        yield (
            _PLACEMENT & _RISES & beside(missed.filter(is_target | _PLACEMENT, _FALLS)),
            "a cut that goes with it in this campaign was not made",
        )
        yield beside(missed.filter(_CREATES, entity="campaign")), "its campaign was not created"
        yield (
            beside(missed.filter(_CREATES, entity="ad_group"), "ad_group_id"),
            "its ad group was not created",
        )

    def _with_parents(self, rows: pl.DataFrame) -> pl.DataFrame:
        """With Amazon's ids for parents that we created, less the rows whose parents are yet to be."""
        for parent in ("campaign", "ad_group"):
            key, made = pl.col(f"{parent}_id"), self.rows.filter(_CREATES, entity=parent)
            waiting = key.is_in(made.filter(~IS_LIVE)["id"].implode()).fill_null(False) & (
                pl.col("entity") != parent
            )
            rows = rows.filter(~waiting).with_columns(
                key.replace(dict(made.filter(IS_LIVE).select("id", "amazon_id").iter_rows()))
            )
        return rows

    def _send(self, resource: Resource, batch: pl.DataFrame) -> None:
        attempts, error = 0, None
        while True:
            # This also reads back whatever the last attempt left in doubt.
            batch = writes.compared(self._client, resource, batch)
            self._note(batch.filter(~_QUEUED))
            if (batch := batch.filter(_QUEUED)).is_empty():
                return
            if is_last(attempts, error):
                break
            attempts += 1
            self._note(_as("sending", batch))
            batch, error = self._write(resource, batch)
            self._note(batch := batch.with_columns(doubted=pl.col("doubted") | (OUTCOME == "unknown")))
            if error and not error.passing and error.status not in (400, 413, 422):
                raise error
            if (batch := batch.filter(OUTCOME.is_in(["queued", "unknown"]))).is_empty():
                return
            self._client.clock.sleep(pause_after(attempts, error))
        self._note(_as("failed", batch))
        if error:
            raise error

    def _write(self, resource: Resource, batch: pl.DataFrame) -> tuple[pl.DataFrame, AmazonError | None]:
        items, indexed = writes.items_for(resource, batch)
        method = "POST" if batch["operation"][0] == "create" else "PUT"
        try:
            reply = self._client.send(method, resource.path, {resource.key: items}, resource.media)
            return writes.answered(self._client, resource, indexed, reply), None
        except AmazonError as error:
            outcome = "unknown" if error.in_doubt else "queued" if error.passing else "failed"
            return _as(outcome, batch, error.cause.rstrip(".")), error
