"""Time whole commands, from process start to exit, on generated accounts and on any bulk sheets given.

python -m benchmarks.commands [--copies 1 40 400] [BULK_SHEET ...]
"""

import argparse
import os
import subprocess
import sys
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter
from uuid import uuid4

from bidwright import Bidwright
from bidwright.demo.sample_account import sample_account

_PROGRAM = Path(sys.executable).with_name("bidwright")
_GOALS = "goals: [{kind: efficiency, max_acos: 25%}, {kind: bid_limits, max_bid: 1.8}]"


def seconds(folder: Path, *arguments: object, repeats: int, fresh_store: bool = False) -> float:
    times = []
    for _ in range(repeats):
        if fresh_store:
            (folder / "store.db").unlink(missing_ok=True)
        environment = os.environ | {"BIDWRIGHT_DB": f"sqlite:///{folder / 'store.db'}"}
        started = perf_counter()
        finished = subprocess.run(
            [_PROGRAM, *map(str, arguments)],
            cwd=folder,
            env=environment,
            stdout=subprocess.DEVNULL,
            check=False,
        )
        # An undo that a limit stops in part is still an undo.
        assert finished.returncode in (0, 4), arguments
        times.append(perf_counter() - started)
    return median(times)


def time_account(name: str, folder: Path, files: list[Path], repeats: int) -> None:
    sheet = Bidwright(f"sqlite:///{folder / 'probe.db'}").import_files(files[0], marketplace="US").files[0]
    today = ("--today", sheet.end + timedelta(1))
    (folder / "goals.yaml").write_text(_GOALS)
    run = ("run", *files, "--goals", "goals.yaml", "--marketplace", "US", "--out", "upload.xlsx", *today)
    timings = {"run": seconds(folder, *run, repeats=repeats, fresh_store=True)}
    started = perf_counter()
    Bidwright(f"sqlite:///{folder / f'api-{uuid4()}.db'}", today=today[1]).run(
        *files, goals=folder / "goals.yaml", marketplace="US", out=folder / "api.xlsx"
    )
    timings["run from Python"] = perf_counter() - started
    target = Bidwright(f"sqlite:///{folder / 'store.db'}").changes().changes[0].target_id
    commands = [("audit",), ("explain", target), ("check", "upload.xlsx", *today), ("follow-up", *today)]
    for command in [*commands, ("undo", 1, *today)]:
        timings[command[0]] = seconds(folder, *command, repeats=repeats)
    print(
        f"{name}, {sheet.rows:,} targets: "
        + ", ".join(f"{key} {value:.2f} s" for key, value in timings.items()),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sheets", nargs="*", type=Path, help="US bulk sheets, named as Amazon names them")
    parser.add_argument(
        "--copies", nargs="*", type=int, default=[1, 40, 400], help="multiples of the demo's account"
    )
    parser.add_argument("--repeats", type=int, default=1)
    options = parser.parse_args()
    print(f"--help: {seconds(Path.cwd(), '--help', repeats=options.repeats):.2f} s")
    for sheet in options.sheets:
        with TemporaryDirectory() as folder:
            time_account("given sheet", Path(folder), [sheet.resolve()], options.repeats)
    for copies in options.copies:
        with TemporaryDirectory() as folder:
            account = sample_account(date(2026, 6, 30), copies=copies, seed=copies, whole=True)
            files = account.write(Path(folder))
            time_account("generated sheet", Path(folder), files[:1], options.repeats)
            time_account(
                f"with {len(account.report.rows):,} daily rows", Path(folder), files[:3], options.repeats
            )
            terms = f"with placements and {len(account.breakdowns[1].rows):,} search terms"
            time_account(terms, Path(folder), [files[0], *files[2:]], options.repeats)


if __name__ == "__main__":
    main()
