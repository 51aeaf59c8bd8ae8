"""Large accounts: a run beside pandas, a million targets, a year of runs, and months of syncs."""

import os
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import polars as pl

from ad_account.marketplaces import MARKETPLACES
from benchmarks.large import END, large_account
from bidwright import Bidwright
from bidwright.amazon.writing import bulk_rows, write_record
from bidwright.demo.sample_account import sample_account
from storage.accounts import add_account, add_record
from storage.database import Database

_PROGRAM = Path(sys.executable).with_name("bidwright")
_GOALS = "goals: [{kind: efficiency, max_acos: 25%}, {kind: bid_limits, max_bid: 1.8}]"
_US, _WEEKS, _SYNCS, _TARGETS_A_COPY = MARKETPLACES["US"], 52, 120, 259
_CONTROLLER = """
import sys, time
from bidwright import Bidwright
from controller.front import Controller
from intents.plan import make_plan
from storage.goals import goals_in_force
with Bidwright()._workspace(write=False) as space:
    goals = goals_in_force(space.connection, space.stored)
    plan = make_plan(space.account(goals), goals, space.today)
started = time.perf_counter()
Controller(plan, "cpu").propose()
print(f"  of which the controller: {time.perf_counter() - started:.2f} s", file=sys.stderr)
"""


def timed(name: str, folder: Path, *command: object) -> None:
    """From process start to exit, with its peak memory."""
    settings = {"BIDWRIGHT_DB": f"sqlite:///{folder}/store.db", "BIDWRIGHT_TODAY": str(END + timedelta(1))}
    started = perf_counter()
    process = subprocess.Popen(
        list(map(str, command)), cwd=folder, env=os.environ | settings, stdout=subprocess.DEVNULL
    )
    _, process.returncode, usage = os.wait4(process.pid, 0)
    if process.returncode:
        sys.exit(f"{name} failed.")
    if name:
        print(f"{name}: {perf_counter() - started:.2f} s, {usage.ru_maxrss * 1024 / 1e9:.2f} GB", flush=True)


def in_a_process(function: str, folder: Path, targets: int) -> None:
    """A child's peak memory starts from its parent's, so this process makes nothing large itself."""
    code = f"from benchmarks.reach import *; {function}(Path({str(folder)!r}), {targets})"
    subprocess.run([sys.executable, "-c", code], check=True)
    (folder / "goals.yaml").write_text(_GOALS)


def write_workbook(folder: Path, targets: int) -> None:
    write_record(large_account(targets).sheet, folder, _US, "demo")


def write_text(folder: Path, targets: int) -> None:
    """A million targets are more rows than a workbook holds."""
    sheet = large_account(targets).sheet
    bulk_rows(sheet).write_csv(folder / f"bulk-demo-{sheet.start:%Y%m%d}-{sheet.end:%Y%m%d}.csv")


def store_syncs(folder: Path, targets: int) -> None:
    """As a daily `sync` stores them: a sheet, and three weeks of daily rows, or once a week all of them."""
    account = sample_account(END, copies=round(targets / _TARGETS_A_COPY), seed=1)
    sheet, report = account.sheet, account.report
    with Database(f"sqlite:///{folder}/store.db").transaction(write=True) as connection:
        stored = add_account(connection, "synced", _US)
        for age in reversed(range(_SYNCS)):
            back, start = timedelta(age), END - timedelta(20) if age % 7 else report.start
            rows = report.rows.filter(pl.col("day") >= start).with_columns(pl.col("day") - back)
            dates = {
                name: getattr(sheet, name) - back for name in ("start", "end", "downloaded", "downloaded_on")
            }
            for record in (
                replace(sheet, **dates),
                replace(report, start=start - back, end=END - back, rows=rows),
            ):
                add_record(connection, stored, record, "sync", None)


def after_daily_syncs(folder: Path) -> None:
    in_a_process("store_syncs", folder, 5_000)
    timed(
        f"run on 5,000 targets after {_SYNCS} daily syncs", folder, _PROGRAM, "run", "--goals", "goals.yaml"
    )


def beside_pandas(folder: Path) -> None:
    in_a_process("write_workbook", folder, 100_000)
    (sheet,) = folder.glob("bulk*")
    timed(
        "pandas.read_excel", folder, sys.executable, "-c", f"import pandas; pandas.read_excel({sheet.name!r})"
    )
    options = "--goals", "goals.yaml", "--marketplace", "US", "--out", "upload.xlsx"
    timed("run, from the same sheet to the upload sheet", folder, _PROGRAM, "run", sheet, *options)


def a_year_of_runs(folder: Path) -> None:
    """The run in the folder is copied, row for row, to make the others."""
    with closing(sqlite3.connect(folder / "store.db")) as store, store:
        for table, key in [
            ("runs", "id"),
            *((each, "run_id") for each in ("decisions", "changes", "verdicts")),
        ]:
            others = ", ".join(
                f'"{row[1]}"' for row in store.execute(f"PRAGMA table_info({table})") if row[1] != key
            )
            for run in range(2, _WEEKS + 1):
                store.execute(
                    f"INSERT INTO {table} ({key}, {others}) SELECT {run}, {others} "
                    f"FROM {table} WHERE {key} = 1"
                )
    print(f"{_WEEKS} runs take {(folder / 'store.db').stat().st_size / 1e9:.1f} GB")
    audit = Bidwright(f"sqlite:///{folder}/store.db").audit(rows=False)
    target = audit.causes[0].largest[0].target_id
    print(f"The last has {sum(cause.count for cause in audit.causes):,} verdicts")
    for command in [
        ["audit"],
        ["audit", "--json"],
        ["audit", "--target", target],
        ["explain", target],
        ["runs"],
    ]:
        timed(" ".join(command[:2]), folder, _PROGRAM, *command)


def from_the_store(folder: Path, targets: int) -> None:
    in_a_process("write_text", folder, targets)
    timed(
        f"{targets:,} targets, import",
        folder,
        _PROGRAM,
        "import",
        *folder.glob("bulk*"),
        "--marketplace",
        "US",
    )
    timed("  goals set", folder, _PROGRAM, "goals", "set", "goals.yaml")
    timed("  run", folder, _PROGRAM, "run")
    timed("", folder, sys.executable, "-c", _CONTROLLER)
    timed("  export", folder, _PROGRAM, "export", 1)


def main() -> None:
    for targets in (100_000, 1_000_000):
        with TemporaryDirectory() as scratch:
            from_the_store(Path(scratch), targets)
    with TemporaryDirectory() as scratch:
        beside_pandas(Path(scratch))
        a_year_of_runs(Path(scratch))
    with TemporaryDirectory() as scratch:
        after_daily_syncs(Path(scratch))


if __name__ == "__main__":
    main()
