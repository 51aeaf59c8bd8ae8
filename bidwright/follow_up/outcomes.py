"""Each exported row set against the next bulk sheet, and against Amazon's error reports."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from ad_account.account import Account
from ad_account.marketplaces import MICROS, Marketplace
from ad_account.reconciling import OUTCOMES, reconcile
from ad_account.records import UPLOAD_ERRORS, BulkSheet, UploadErrors
from ad_account.sheet_rows import KEY, labels, sheet_rows
from ad_account.wording import count, listing
from bidwright.follow_up.hindsight import scored_forecasts
from bidwright.follow_up.views import FollowUp, SheetRow
from bidwright.review.views import Hindsight
from bidwright.workspace import Workspace
from intents.goals import NO_GOALS
from storage import accounts, runs
from storage.runs import StoredExport

_ERRORS_NAMED = 5
_NEWS_FIRST = pl.Enum(
    ["refused", "not_sent", "edited_by_hand", "not_applied", "replaced", "unseen", "pending", "applied"]
)


def sheets_after(account: Account, export: StoredExport) -> list[BulkSheet]:
    """The bulk sheets that could show an export's rows."""
    return [
        sheet
        for sheet in account.sheets
        if sheet.sequence > export.after_import and sheet.seen_on >= export.day
    ]


def followed(
    space: Workspace,
    account: Account,
    export: StoredExport,
    sheet: BulkSheet | None,
    sent: pl.DataFrame | None = None,
) -> pl.DataFrame:
    """An export's rows, or the rows `sent`, each with its `outcome` in `sheet`, and its name."""
    connection, every = space.connection, runs.list_exports(space.connection, space.stored)
    sent = runs.exported_rows(connection, export.run_id, export.id) if sent is None else sent
    rivals = [
        runs.exported_rows(connection, other.run_id, other.id)
        for other in every
        if sheet and other.id != export.id and export.after_import <= other.after_import < sheet.sequence
    ]
    # An error report speaks of the sheets that left last before it was imported.
    superseded = min(
        (other.after_import for other in every if other.after_import > export.after_import),
        default=space.last_import(),
    )
    reports = accounts.load_records(
        connection, space.stored, superseded, space.today, kinds=[UploadErrors.kind]
    )
    refusals = [
        each.rows
        for each in reports
        if isinstance(each, UploadErrors) and each.sequence > export.after_import
    ]
    rows = reconcile(
        sent, sheet, pl.concat([pl.DataFrame(schema=UPLOAD_ERRORS), *refusals]), sheet_rows(*rivals)
    )
    return named(account, rows)


def named(account: Account, rows: pl.DataFrame) -> pl.DataFrame:
    """`SHEET_ROWS` with their `campaign`, and a `name`. A run's changes hold only ids."""
    known = [
        account.targets.select("text", entity=pl.lit("target"), id="target_id"),
        account.ads.select("sku", "asin", entity=pl.lit("ad"), id="ad_id"),
    ]
    described = rows.update(pl.concat(known, how="diagonal"), on=KEY).update(
        account.campaigns.table.select("campaign_id", "campaign"), on="campaign_id"
    )
    return rows.with_columns(campaign=described["campaign"], name=described.select(labels()).to_series())


def as_rows(rows: pl.DataFrame, market: Marketplace, note: str) -> list[SheetRow]:
    """`note` is the column that says more about each row."""

    def shown(row: dict[str, Any], value: str, state: str) -> str | None:
        number = row[value] if row["value"] != row["old_value"] else None
        amount = (
            None
            if number is None
            else f"{number}%"
            if row["entity"] == "placement"
            else market.money(number / MICROS)
        )
        return ", ".join(filter(None, [amount, row["state"] and row[state]])) or None

    return [
        SheetRow(
            entity=row["entity"],
            target_id=row["id"],
            target=row["name"],
            campaign=row["campaign"],
            before=shown(row, "old_value", "old_state"),
            sent=shown(row, "value", "state"),
            found=shown(row, "found", "found_state") if "found" in row else None,
            outcome=row["outcome"],
            note=row[note],
        )
        for row in rows.iter_rows(named=True)
    ]


def _counts(rows: pl.DataFrame) -> dict[str, int]:
    return {name: number for name in OUTCOMES if (number := len(rows.filter(outcome=name)))}


def _summary(run_id: int, counts: dict[str, int]) -> str:
    words = {
        "refused": "refused by Amazon",
        "replaced": "replaced by another run's",
        "unseen": "left out of the sheet",
        "pending": "awaiting a new bulk sheet",
    }
    parts = (f"{number:,} {words.get(name, name.replace('_', ' '))}" for name, number in counts.items())
    return (
        f"Of run {run_id}'s {count(sum(counts.values()), 'exported row')}: "
        f"{listing(parts, most=len(OUTCOMES))}."
    )


def follow_up(space: Workspace, run_id: int | None) -> FollowUp:
    """Of one run, or of the newest export that a later sheet or error report can speak of."""
    account, every = space.account(NO_GOALS), runs.list_exports(space.connection, space.stored)
    if run_id is not None:
        run_id = space.find_run(run_id).id
    own = [export for export in every if run_id in (None, export.run_id)]
    judged = [export for export in own if export.after_import < space.last_import()]
    forecasts = [each for each in scored_forecasts(space, run_id) if run_id in (None, each.run)]
    export = next(reversed(judged or own), None)
    sheet = next(iter(sheets_after(account, export)), None) if export else None
    # Hand edits are known between the last two sheets only.
    by_hand = account.trail.edited_by_hand & (run_id is None or sheet is account.sheets[-1])
    edited = sheet_rows(
        account.targets.select(
            "campaign_id",
            "match_type",
            entity=pl.lit("target"),
            id="target_id",
            found="bid",
            old_value=account.trail.previous_bid,
            found_state="state",
        ).filter(by_hand)
    ).with_columns(outcome=pl.lit("edited_by_hand"), message=None)
    report = FollowUp(**space.identity, run=run_id, forecasts=forecasts)
    if export:
        rows = followed(space, account, export, sheet)
        edited, counts = edited.join(rows, on=KEY, how="anti"), _counts(rows)
        update = {
            "run": export.run_id,
            "exported_on": export.day,
            "seen_on": sheet and sheet.seen_on,
            "counts": counts,
            "summary": _summary(export.run_id, counts)
            if counts
            else f"Run {export.run_id}'s sheet held no rows.",
            "rows": as_rows(
                rows.sort(pl.col("outcome").cast(_NEWS_FIRST), maintain_order=True), space.market, "message"
            ),
        }
        report = report.model_copy(update=update)
    return report.model_copy(update={"other_edits": as_rows(named(account, edited), space.market, "message")})


def news_of_exports(space: Workspace, account: Account) -> Iterator[str]:
    """What became of the last export that the newest bulk sheet is the first to show."""
    for export in reversed(runs.list_exports(space.connection, space.stored)):
        if later := sheets_after(account, export):
            if later[0] is account.sheets[-1] and (
                counts := _counts(followed(space, account, export, later[0]))
            ):
                yield _summary(export.run_id, counts)
            return


def news_for_run(space: Workspace, account: Account) -> Iterator[str]:
    yield from news_of_exports(space, account)
    yield from (in_words(score, space.market) for score in scored_forecasts(space, most=1, account=account))


def in_words(score: Hindsight, market: Marketplace) -> str:
    def figure(name: str) -> str:
        stated, actual = getattr(score.forecast, name), getattr(score.actual, name)
        side = "under" if actual < stated.low else "over" if actual > stated.high else "within"
        return (
            f"{name} {market.money(actual)} a day, {side} the forecast "
            f"{market.money(stated.low)} to {market.money(stated.high)}"
        )

    estimated = "" if score.from_daily_rows else " (estimated from bulk sheets' totals)"
    return (
        f"After run {score.run}, {score.start} to {score.end}: "
        f"{figure('spend')}; {figure('sales')}{estimated}."
    )


def place_errors(space: Workspace, errors: UploadErrors) -> tuple[UploadErrors, list[str]]:
    """Find the rows that an error report gives only by number in the last sheet exported."""
    exports: Sequence[StoredExport] = runs.list_exports(space.connection, space.stored)
    rows, notes = errors.rows.with_columns(name=pl.format("row {}", "line")), []
    if exports:
        sent = named(
            space.account(NO_GOALS), runs.exported_rows(space.connection, exports[-1].run_id, exports[-1].id)
        )
        sent = sent.with_row_index("line", 2).select(pl.col("line").cast(pl.Int64), *KEY, "name")
        numbered = rows.filter(pl.col("entity").is_null()).update(sent, on="line")
        rows = pl.concat([rows.drop_nulls("entity").update(sent.drop("line"), on=KEY), numbered])
        ours = rows.join(sent, on=KEY, how="semi").n_unique(KEY)
        notes.append(
            f"Amazon refused {ours:,} of the {count(len(sent), 'row')} of run "
            f"{exports[-1].run_id}'s sheet, the last one exported."
        )
    else:
        notes.append("No sheet has been exported from this account, so these rows are not Bidwright's.")
    notes += [
        f"{name}: {message}" for name, message in rows.select("name", "message").head(_ERRORS_NAMED).rows()
    ]
    notes += [f"And {len(rows) - _ERRORS_NAMED:,} more; `bidwright follow-up` lists them."] * (
        len(rows) > _ERRORS_NAMED
    )
    return replace(errors, rows=rows.drop("name")), notes
