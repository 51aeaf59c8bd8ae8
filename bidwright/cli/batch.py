"""`run --all`, and what it shows."""

import gc
import sys
from collections.abc import Sequence
from pathlib import Path

from ad_account.marketplaces import MARKETPLACES
from ad_account.wording import count
from bidwright.api import Bidwright
from bidwright.batch.results import Batch
from bidwright.cli.console import Cell, Screen, printable, styled
from bidwright.cli.options import print_result
from bidwright.results import RunReport


def run_all(
    api: Bidwright,
    out: Path | None,
    include: Sequence[str],
    scheduler: str | None,
    workers: int | None,
    as_json: bool,
) -> bool:
    """Whether every account ran."""
    gc.enable()
    batch = api.run_all(
        out=out,
        include=include,
        scheduler=scheduler,
        workers=workers,
        progress=lambda each: print(printable(f"{each.account}: {each.status}"), file=sys.stderr),
    )
    if as_json:
        print_result(batch, as_json)
    else:
        _show(batch)
    return not batch.exceptions


def _row(report: RunReport) -> list[Cell]:
    money, unmet = (
        MARKETPLACES[report.marketplace or ""].money,
        [goal for goal in report.goals if goal.status != "met"],
    )
    goals = ", ".join(f"{goal.number} {goal.status}" for goal in unmet) or ("met" if report.goals else "none")
    return [
        report.account or "",
        f"{report.run}{' (preview)' * report.preview}",
        *(f"{number:,}" for number in (report.changed, report.rejected, len(report.warnings))),
        f"{money(report.current.spend.mid)} → {money(report.forecast.spend.mid)}",
        styled(goals, "yellow" if unmet else ""),
        report.upload or "",
    ]


def _show(batch: Batch) -> None:
    screen = Screen()
    screen.heading(f"{batch.done} of {count(len(batch.accounts), 'account')} ran")
    if batch.done:
        columns = ["account", ">run", ">changed", ">rejected", ">warnings", ">spend a day", "goals", "sheet"]
        screen.table(columns, (_row(each.report) for each in batch.accounts if each.report))
    if batch.exceptions:
        screen.heading("Exceptions")
    for each in batch.accounts:
        if each.problem:
            screen.line(styled(f"{each.account}: ", "bold red"), each.problem, indent=2)
