"""Files into the store, each checked to belong to the account."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import polars as pl

from ad_account.columns import folded
from ad_account.errors import Refusal
from ad_account.marketplaces import MICROS
from ad_account.products import merge_catalogs
from ad_account.records import (
    AMOUNTS,
    Amendment,
    Breakdown,
    BulkSheet,
    Catalog,
    DailyReport,
    HourlyReport,
    Record,
    UploadErrors,
)
from bidwright.amazon.bulk_sheet import advertiser_of
from bidwright.amazon.files import decode, read_bytes
from bidwright.amazon.recognise import Recognised, recognise
from bidwright.amazon.spellings import read_date
from bidwright.amazon.table import Period
from bidwright.amazon.vocabulary import Vocabulary, built_in
from bidwright.follow_up.outcomes import news_of_exports, place_errors
from bidwright.notices import about_sheet
from bidwright.results import ImportedFile
from bidwright.workspace import Workspace
from intents.goals import NO_GOALS
from storage import accounts, runs

_SECOND_ACCOUNT = "To keep it as a second account, pass --account NAME and --marketplace."


@contextmanager
def reading(path: Path | None) -> Iterator[None]:
    """Name the file in any refusal."""
    try:
        yield
    except Refusal as refusal:
        raise (refusal.at(str(path)) if path else refusal) from None


def parse_period(text: str | None) -> Period | None:
    if text is None:
        return None
    ends = [read_date(part) for part in text.split(":")]
    if len(ends) == 2 and all(first and first == second for first, second in ends):
        start, end = ends[0][0], ends[1][0]
        if start and end and start <= end:
            return start, end
    raise Refusal(
        f"“{text}” is not a period.",
        "Write its first and last day like 2026-11-01:2026-12-30.",
        place="--period",
    )


def parse_days(text: str) -> Period:
    """A period, or one day."""
    try:
        period = parse_period(text if ":" in text else f"{text}:{text}")
    except Refusal as refusal:
        raise Refusal(f"“{text}” is not a day or a period.", refusal.remedy) from None
    assert period is not None
    return period


def vocabulary_with(aliases: Path | None) -> Vocabulary:
    with reading(aliases):
        return built_in().with_aliases(decode(read_bytes(aliases))) if aliases else built_in()


def recognise_all(paths: Sequence[Path], aliases: Path | None) -> list[Recognised]:
    files, vocabulary = [], vocabulary_with(aliases) if paths else None
    for path in paths:
        with reading(path):
            files.append(recognise(path, vocabulary))
    return files


def import_files(space: Workspace, files: Sequence[Recognised], period: Period | None) -> list[ImportedFile]:
    known = (
        accounts.load_records(space.connection, space.stored, space.last_import(), space.today)
        if files
        else []
    )
    imported = []
    for file in files:
        path = file.source.path
        with reading(path):
            record, notes = file.read(space.market, period, space.today)
            advertiser = advertiser_of(file.source) if isinstance(record, BulkSheet) else None
            _refuse_strangers(space, record, advertiser, known)
        if isinstance(record, UploadErrors):
            record, notes = place_errors(space, record)
        new = _is_news(space, record, known)
        if new:
            accounts.add_record(space.connection, space.stored, record, path.name, advertiser)
            known.append(replace(record, sequence=space.last_import()))
        notes += about_sheet(record, space.market) if isinstance(record, BulkSheet) else []
        imported.append(describe(record, file=path.name, new=new, notes=notes))
    return imported


def news_in(space: Workspace, imported: Sequence[ImportedFile]) -> list[str]:
    """What a new bulk sheet among these files says of the last export."""
    if any(file.new and file.kind == BulkSheet.kind for file in imported) and runs.list_exports(
        space.connection, space.stored
    ):
        return list(news_of_exports(space, space.account(NO_GOALS)))
    return []


def _is_news(space: Workspace, record: Record, known: Sequence[Record]) -> bool:
    if not isinstance(record, Catalog):
        return not accounts.holds(space.connection, space.stored, record)
    # Stock can return to an earlier level, so a catalog is a repeat only if it changes nothing now.
    catalogs = [other for other in known if isinstance(other, Catalog)]
    before, after = (
        merge_catalogs(each).drop("stock_dated")
        for each in (catalogs, [*catalogs, replace(record, sequence=space.last_import() + 1)])
    )
    return not before.equals(after)


def _campaigns(record: Record) -> pl.DataFrame:
    rows = (
        record.campaigns
        if isinstance(record, BulkSheet)
        else record.rows
        if isinstance(record, DailyReport | HourlyReport | Breakdown)
        else None
    )
    if rows is None:
        return pl.DataFrame(schema={"campaign_id": pl.String, "campaign": pl.String})
    return rows.select("campaign_id", "campaign").unique().with_columns(folded(pl.col("campaign")))


def _refuse_strangers(
    space: Workspace, record: Record, advertiser: str | None, known: Sequence[Record]
) -> None:
    ours = accounts.advertisers(space.connection, space.stored)
    if advertiser and ours:
        if advertiser not in ours:
            raise Refusal(
                f"This sheet is from Amazon account {advertiser}, and “{space.stored.name}” is {min(ours)}.",
                _SECOND_ACCOUNT,
            )
        return
    new = _campaigns(record)
    # Reports may each cover different campaigns. A sheet lists them all, so it is the witness.
    witnesses = [other for other in known if isinstance(record, BulkSheet) or isinstance(other, BulkSheet)]
    old = pl.concat([new.clear(), *map(_campaigns, witnesses)])
    key = "campaign_id" if new["campaign_id"].count() and old["campaign_id"].count() else "campaign"
    if new[key].count() and old[key].count() and new.join(old, on=key, how="semi").is_empty():
        raise Refusal(
            f"None of this file's campaigns is in account “{space.stored.name}”, "
            "so it seems to be another account's.",
            _SECOND_ACCOUNT,
        )


def describe(record: Record, **known: Any) -> ImportedFile:
    known["kind"] = record.kind
    assert not isinstance(record, Amendment)  # No file holds one.
    if isinstance(record, Catalog | UploadErrors):
        rows = record.products if isinstance(record, Catalog) else record.rows
        return ImportedFile(**known, rows=len(rows), start=record.dated, end=record.dated)
    rows = record.targets if isinstance(record, BulkSheet) else record.rows
    totals = {
        name: rows[name].sum() / (MICROS if name in AMOUNTS else 1)
        for name in ("clicks", "spend", "sales", "orders")
        if name in rows.columns and rows[name].count()
    }
    return ImportedFile(**known, rows=len(rows), start=record.start, end=record.end, **totals)
