"""Time the web app's pages over loopback on a generated account, idle and while long work holds the store.

python -m benchmarks.pages [--copies 400]
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Iterable
from datetime import date, timedelta
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory
from time import perf_counter, sleep
from urllib.parse import urlencode
from urllib.request import ProxyHandler, Request, build_opener

from ad_account.marketplaces import MARKETPLACES
from bidwright import Bidwright, GoalSet
from bidwright.amazon.writing import write_record
from bidwright.demo.sample_account import sample_account

_END = date(2026, 6, 30)
_GOALS = [{"kind": "efficiency", "max_acos": "25%"}, {"kind": "bid_limits", "max_bid": 1.8}]
_OPENER = build_opener(ProxyHandler({}))


def fetch(url: str, form: dict[str, str] | None = None, *, htmx: bool = False) -> tuple[float, bytes]:
    """Milliseconds to the last byte, and the page."""
    request = Request(
        url, None if form is None else urlencode(form).encode(), {"HX-Request": "true"} if htmx else {}
    )
    started = perf_counter()
    with _OPENER.open(request) as response:
        page = response.read()
    return 1000 * (perf_counter() - started), page


def line(name: str, times: list[float]) -> None:
    print(
        f"{name:32} first {times[0]:6.0f}  median {median(times):6.0f}  slowest "
        f"of the rest {max(times[1:]):6.0f} ms",
        flush=True,
    )


def time_pages(root: str, bidwright: Bidwright, repeats: int) -> None:
    account, changes = f"{root}accounts/1", bidwright.rows()
    run, targets = f"{account}/runs/1", [row.target_id for row in bidwright.rows(showing="raises").rows]
    print(
        f"{bidwright.review().report.targets:,} targets, {changes.total:,} changes, "
        f"{bidwright.verdicts(1).total:,} verdicts"
    )
    pages = {
        "accounts": root,
        "overview": account,
        "goals": f"{account}/goals",
        "review": run,
        "review, last page": f"{run}?page={changes.pages}",
        "review, search": f"{run}?search=glass+teapot",
        "review, search with no match": f"{run}?showing=all&search=z%C3%BCrich",
        "target": f"{run}/targets/{targets[0]}",
        "audit": f"{account}/audit",
        "audit's rows": f"{account}/audit/1",
    }
    for name, url in pages.items():
        line(name, [fetch(url)[0] for _ in range(repeats)])
    line("target's charts", [fetch(f"{run}/targets/{each}/model")[0] for each in targets[:repeats]])
    line(
        "strike",
        [fetch(f"{run}/targets/{each}", {"action": "strike"}, htmx=True)[0] for each in targets[:repeats]],
    )
    line("trade-off", [fetch(f"{account}/goals/trade-off")[0] for _ in range(repeats)])

    for name, start in [("a download", f"{run}/sheet"), ("a run", f"{account}/runs")]:
        time_during(name, start, pages.values())


def time_during(name: str, start: str, urls: Iterable[str]) -> None:
    started, times = perf_counter(), []
    with _OPENER.open(start, b"") as response:
        job = response.url
    for url in cycle(urls):
        times.append(fetch(url)[0])
        if b'id="stages"' not in fetch(job)[1]:
            break
        sleep(0.1)
    print(
        f"During {name} of {perf_counter() - started:.1f} s, {len(times)} pages: median "
        f"{median(times):.0f} ms, slowest {max(times):.0f} ms"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--copies", type=int, default=400, help="multiples of the demo's account")
    parser.add_argument("--repeats", type=int, default=9)
    options, today = parser.parse_args(), _END + timedelta(1)
    with TemporaryDirectory() as folder:
        store = f"sqlite:///{folder}/store.db"
        sheet = write_record(
            sample_account(_END, copies=options.copies, seed=options.copies).sheet,
            Path(folder),
            MARKETPLACES["US"],
            "demo",
        )
        bidwright = Bidwright(store, today=today)
        bidwright.run(sheet, goals=GoalSet.model_validate({"goals": _GOALS}), marketplace="US")
        command = [Path(sys.executable).with_name("bidwright"), "serve", "--port", "0", "--today", str(today)]
        with subprocess.Popen(
            command, env=os.environ | {"BIDWRIGHT_DB": store}, stdout=subprocess.PIPE, text=True
        ) as server:
            try:
                root = server.stdout.readline().split()[-1]
                sleep(8)  # It loads its libraries meanwhile.
                time_pages(root, bidwright, options.repeats)
            finally:
                server.terminate()


if __name__ == "__main__":
    main()
