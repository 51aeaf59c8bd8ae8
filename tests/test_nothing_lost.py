"""Kills, full disks and races each leave the old state or the new."""

import gzip
import random
import shutil
import sqlite3
import time
from contextlib import closing
from multiprocessing.connection import wait
from pathlib import Path

import pytest

from bidwright import Refusal
from storage.database import Database
from tests.crashing import PROCESSES, Command
from tests.shop import TODAY, Keyword, acos, on_both_databases, read_upload

KILLS = 200
KEYWORDS = [Keyword(str(1000 + n), orders=n % 60, group=f"group {n // 20}") for n in range(400)]
STEPS = ["import", "run", "export", "migration"]


def contents(path):
    """Schema and rows, less the clock's readings."""
    with closing(sqlite3.connect(path)) as store:
        assert store.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        schema = store.execute("SELECT type, name FROM sqlite_master ORDER BY 1, 2").fetchall()
        found = {"schema": schema}
        for table in (name for kind, name in schema if kind == "table"):
            rows = store.execute(f"SELECT * FROM {table}")
            kept = [n for n, (name, *_) in enumerate(rows.description) if name != "created_at"]
            found[table] = [[row[n] for n in kept] for row in rows]
        return found


class Trial:
    """One step, done again and again from the same old state."""

    def __init__(self, shop, step):
        self.shop, self.store, self.out = shop, shop.folder / "store.db", shop.folder / "upload.xlsx"
        if step == "migration":
            self.store.write_bytes(
                gzip.decompress((Path(__file__).parent / "stores" / "0001.db.gz").read_bytes())
            )
        else:
            shop.load(shop.sheet(KEYWORDS[:200], days=20))
            shop.api().run(goals=shop.goals(acos(0.3)))
        self.call = {
            "import": ("import_files", [shop.sheet(KEYWORDS), shop.catalog()], {}),
            "run": ("run", [shop.sheet(KEYWORDS)], {"goals": shop.goals(acos(0.2)), "out": self.out}),
            "export": ("export", [1, self.out], {}),
            "migration": ("runs", [], {}),
        }[step]
        self.old, self.kept = contents(self.store), shutil.copy(self.store, shop.folder / "old.db")
        command = self.start()
        began, self.statements = time.monotonic(), command.outcome()
        self.seconds, self.new = time.monotonic() - began, contents(self.store)
        self.sheet = self.out.exists() and read_upload(self.out)
        assert self.new != self.old

    def start(self, **trouble):
        for path in [
            *self.shop.folder.glob("store.db-[ws]*"),
            *self.shop.folder.glob("store.db-journal"),
            self.out,
        ]:
            path.unlink(missing_ok=True)
        shutil.copy(self.kept, self.store)
        method, arguments, options = self.call
        return Command(self.shop.url, TODAY, method, *arguments, **options, **trouble).started()

    def left(self):
        found = contents(self.store)
        assert found in (self.old, self.new)
        assert not self.out.exists() or (found == self.new and read_upload(self.out) == self.sheet)
        return "new" if found == self.new else "old"


@pytest.mark.parametrize("step", STEPS)
def test_a_kill_leaves_the_old_state_or_the_new(shop, step):
    """Half fall at a random time, and half after a random statement, which finds the brief writes."""
    trial, dice, killed = Trial(shop, step), random.Random(step), 0
    while killed < KILLS // len(STEPS):
        command = trial.start(die_at=dice.randrange(1, trial.statements) if killed % 2 else None)
        if not killed % 2:
            time.sleep(dice.uniform(0, trial.seconds))
            command.process.kill()
        killed += command.outcome() is None
        trial.left()

    assert isinstance(trial.start().outcome(), int)
    assert trial.left() == "new"


@pytest.mark.parametrize("step", STEPS)
def test_a_full_disk_is_refused_and_leaves_the_old_state(shop, step):
    trial, states = Trial(shop, step), set()
    for largest_file in (2_000, 20_000, 60_000, 10**8):
        outcome = trial.start(largest_file=largest_file).outcome()
        states.add(state := trial.left())

        assert isinstance(outcome, int) == (state == "new"), outcome
        assert state == "new" or "disk" in outcome or "cannot be written" in outcome
    assert states == {"old", "new"}


@on_both_databases
@pytest.mark.parametrize("method", ["run", "export"])
def test_of_two_at_once_one_wins_and_the_other_is_told(shop, method):
    shop.run(shop.sheet(KEYWORDS), goals=[acos(0.25)])
    barrier, outs = PROCESSES.Barrier(2), [shop.path("upload.xlsx") for _ in range(2)]
    given = {"run": 1} if method == "export" else {}

    # The winner waits for this writer, so the two are sure to overlap.
    with shop.api()._workspace(write=True):
        commands = [Command(shop.url, TODAY, method, out=out, barrier=barrier, **given) for out in outs]
        assert wait([each.process.sentinel for each in commands], timeout=20)
    outcomes = [each.started().outcome() for each in commands]

    (told,) = (each for each in outcomes if isinstance(each, str))
    assert "Another run or export of account “default” is under way" in told
    assert [out.exists() for out in outs] == [each is not told for each in outcomes]
    assert shop.sql("SELECT count(*) FROM exports") == [(2,)]


@on_both_databases
def test_a_claim_stops_only_its_own_account_and_only_while_held(shop):
    shop.run(shop.sheet(), goals=[acos(0.25)])

    with Database(shop.url).claim("Default"):
        with pytest.raises(Refusal, match="under way"):
            shop.api().run()
        shop.api(account="second").run(shop.sheet(advertiser="a2shop"), marketplace="US")

    assert shop.api(account="default").run().repeats == 1
