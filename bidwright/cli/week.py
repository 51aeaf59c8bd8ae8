"""The commands round a run's bids: its suggestions, and what came of it."""

from pathlib import Path
from typing import Annotated

import typer

from bidwright.cli.options import Account, Csv, Json, LatestRun, Run, Today, Yes, open_account, print_result

DONE_IN_PART = 4


def suggestions(
    run: LatestRun = None,
    csv: Csv = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """List a run's suggestions: placements, budgets, search terms and campaigns."""
    print_result(open_account(account, today).suggestions(run, csv=csv), as_json)


def follow_up(
    run: LatestRun = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Show what became of an exported sheet, and how the forecasts fared."""
    print_result(open_account(account, today).follow_up(run), as_json)


def undo(
    run: Run,
    out: Annotated[Path | None, typer.Option(metavar="UNDO.xlsx", help="undo-RUN.xlsx if left out.")] = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Write the sheet that reverses a run."""
    result = open_account(account, today).undo(run, out or f"undo-{run}.xlsx")
    print_result(result, as_json)
    raise typer.Exit(DONE_IN_PART if result.left else 0)


def imports(account: Account = None, today: Today = None, as_json: Json = False, yes: Yes = False) -> None:
    """List the files imported, and the days left out."""
    print_result(open_account(account, today).imports(), as_json)


def withdraw(
    number: Annotated[int, typer.Argument(metavar="IMPORT", help="As `bidwright imports` lists it.")],
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Stop reading an import, such as one given the wrong period."""
    print_result(open_account(account, today).withdraw(number), as_json)


def leave_out(
    days: Annotated[str, typer.Argument(metavar="START[:END]", help="Like 2026-11-27:2026-11-30.")],
    restore: Annotated[bool, typer.Option("--restore", help="Learn from these days again.")] = False,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Leave the days of a sale or holiday out of the history."""
    print_result(open_account(account, today).leave_out(days, restore=restore), as_json)


COMMANDS = (suggestions, follow_up, undo, imports, withdraw, leave_out)
