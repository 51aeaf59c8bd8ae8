"""Transactions, pinned runs, exports and the schema."""

import socket
import sqlite3
from dataclasses import replace

import psycopg
import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from bidwright import Bidwright, Refusal
from controller.front import Controller
from storage import runs, tables
from storage.database import MIGRATIONS, SCHEMA_VERSION, Database
from tests.scripted import Talk
from tests.shop import (
    END,
    FAIR,
    GOOD,
    POOR,
    TODAY,
    acos,
    after,
    days_until,
    on_both_databases,
    read_upload,
    report_rows,
)

pytestmark = on_both_databases


def counts(shop):
    return {table: shop.sql(f"SELECT count(*) FROM {table}")[0][0] for table in tables.metadata.tables}


def test_the_migrations_build_the_schema_that_the_code_expects(shop):
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == SCHEMA_VERSION
    with Database(shop.server or f"sqlite:///{shop.folder}/new folder/store.db").transaction(
        write=False
    ) as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_every_table_is_append_only(shop):
    shop.run(shop.sheet(), goals=[acos(0.2)])
    Talk(today=TODAY)("acos 25 => efficiency; acos 25")
    for name, table in tables.metadata.tables.items():
        column = table.columns.keys()[-1]
        # SQLite's triggers fire for each row, so there must be one.
        if not shop.server and not counts(shop)[name]:
            shop.sql(f"INSERT INTO {name} VALUES ({', '.join('1' * len(table.columns))})")
        for statement in [
            f"DELETE FROM {name}",
            f"UPDATE {name} SET {column} = {column}",
            *[f"TRUNCATE {name} CASCADE"] * bool(shop.server),
        ]:
            with pytest.raises((sqlite3.IntegrityError, psycopg.IntegrityError), match="append-only"):
                shop.sql(statement)


def test_a_repeated_import_changes_nothing(shop):
    files = shop.sheet(), shop.catalog(), shop.csv(report_rows(FAIR, [END]))
    first, before = shop.load(*files), counts(shop)
    again = shop.load(*files, today=after(3))
    assert counts(shop) == before
    assert [(file.new, file.spend) for file in again.files] == [(False, file.spend) for file in first.files]


def test_a_run_that_fails_at_its_last_step_leaves_nothing(shop, monkeypatch):
    shop.load(shop.sheet(end=after(-7)))
    before, out = counts(shop), shop.text("last week's", "upload.xlsx")
    monkeypatch.setattr(runs, "add_export", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        shop.api().run(shop.sheet(), max_acos="20%", out=out)
    assert counts(shop) == before
    assert [file.read_text() for file in out.parent.iterdir()] == ["last week's"]


@pytest.mark.parametrize("name", ["missing/upload.xlsx", "upload.csv", None])
def test_an_upload_that_cannot_be_written_stores_nothing(shop, name):
    sheet = shop.sheet()
    original = sheet.read_bytes()
    with pytest.raises(Refusal):
        shop.api().run(sheet, max_acos="20%", marketplace="US", out=shop.folder / name if name else sheet)
    assert shop.is_empty()
    assert sheet.read_bytes() == original


def test_runs_and_checks_replay_after_the_account_has_moved_on(shop):
    shop.run(
        shop.sheet(), shop.catalog(), goals=[acos(0.2), {"kind": "budget", "amount": 800, "period": "month"}]
    )
    shop.run(today=after(2))
    shop.api(after(2)).check(
        shop.updates({"Keyword ID": POOR.id, "Bid": 1.2}, {"Keyword ID": GOOD.id, "Bid": "x"})
    )
    daily = shop.csv(report_rows(FAIR.but(clicks=9, orders=3), days_until(after(7), 20)))
    shop.run(
        shop.sheet(shop.uploaded([GOOD, FAIR]), end=after(7)),
        daily,
        shop.catalog(MUGS={"stock": 0}),
        goals=[acos(0.5)],
        today=after(8),
    )
    later = shop.api(after(400))
    assert [(run.run, run.kind, later.replay(run.run).identical) for run in later.runs().runs] == [
        (4, "run", True),
        (3, "check", True),
        (2, "run", True),
        (1, "run", True),
    ]


def test_replay_reports_a_difference(shop, monkeypatch):
    shop.run(shop.sheet([POOR]), goals=[acos(0.2)])
    honest = Controller.propose
    monkeypatch.setattr(
        Controller, "propose", lambda self, _: replace(honest(self), bids=honest(self).bids + 50_000)
    )
    replay = shop.api().replay(1)
    assert not replay.identical
    assert ("change", "0.75", "0.8") in [
        (each.what, each.stored, each.replayed) for each in replay.differences
    ]


def test_export_writes_the_same_sheet_again(shop):
    shop.run(shop.sheet(), goals=[acos(0.2)])
    shop.load(shop.sheet([each.but(clicks=310) for each in (GOOD, FAIR, POOR)], end=after(1)))
    assert shop.api(after(2)).export(1, out := shop.path("again.xlsx")).changed == len(shop.rows)
    assert read_upload(out) == shop.rows


@pytest.mark.parametrize("change", ["goals", "bids", "stock", "window", "old"])
def test_a_run_that_no_longer_describes_the_account_cannot_be_exported(shop, change):
    shop.run(
        shop.sheet(), goals=[acos(0.3), {"kind": "freeze", "window": {"start": after(5), "end": after(6)}}]
    )
    if change == "goals":
        shop.api().set_goals(shop.goals(acos(0.25)))
    elif change in ("bids", "stock"):
        shop.load(
            shop.sheet([GOOD.but(bid=1.01), FAIR, POOR])
            if change == "bids"
            else shop.catalog(MUGS={"stock": 0})
        )
    out = shop.path("late.xlsx")
    with pytest.raises(Refusal, match="too old" if change == "old" else "No sheet was written"):
        shop.api(after({"window": 5, "old": 15}.get(change, 1))).export(1, out)
    assert not out.exists()


def test_accounts_are_kept_apart(shop):
    shop.api(account="north").run(shop.sheet(), max_acos="20%", marketplace="US")
    shop.api(account="south").import_files(shop.sheet(advertiser="a2other"), marketplace="DE")
    assert shop.api(account="south").goals().goals == []
    for api, message in [
        (shop.api(), "several accounts: north and south"),
        (shop.api(account="south"), "no run 1"),
        (shop.api(account="east"), "no account called"),
    ]:
        with pytest.raises(Refusal, match=message):
            api.audit(1)


def test_a_store_that_is_not_ours_to_use_is_refused_and_left_alone(shop):
    shop.api()
    shop.sql("UPDATE alembic_version SET version_num = '9999'")
    text = shop.text("not a database, but precious" * 20)
    for url, message in [
        (None, "newer Bidwright"),
        (f"sqlite:///{text}", "not a database"),
        ("mysql://host/db", "SQLite"),
        ("store.db", "not a database URL"),
    ]:
        with pytest.raises(Refusal, match=message):
            Bidwright(url)
    assert text.read_text() == "not a database, but precious" * 20


def test_awkward_text_and_numbers_come_back_from_the_store(shop):
    texts = ["\\.", 'a "quoted", word', "two\nlines", "NULL", "茶 \\N"]
    keywords = [POOR.but(id=str(number), text=text) for number, text in enumerate(texts, start=1)]
    shop.run(shop.sheet([*keywords, GOOD.but(clicks=0, orders=0)]), goals=[acos(0.2)])

    stored = {change.target_id: change.target for change in shop.api().changes().changes}

    assert all(stored[each.id] == f"{each.text} [exact]" for each in keywords)
    assert shop.api().replay(1).identical


def test_a_server_that_cannot_be_used_is_named_without_its_password(shop):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(Refusal, match="The store cannot be used") as refused:
            Bidwright(f"postgresql://sam:s3cret@127.0.0.1:{closed.getsockname()[1]}/bids?password=s3cret")

    assert "127.0.0.1" in str(refused.value)
    assert "s3cret" not in str(refused.value)
