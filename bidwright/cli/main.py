"""The commands. Anything slow to import is lazy, so that only the command that needs it waits."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Annotated

import typer

import bidwright
from ad_account.errors import Refusal
from bidwright.cli import ads, lab, week
from bidwright.cli.options import (
    Account,
    Csv,
    Day,
    Include,
    Json,
    LatestRun,
    Marketplace,
    Period,
    Run,
    Today,
    Yes,
    open_account,
    print_result,
)
lazy from bidwright.chatting import is_yes
lazy from bidwright.cli import parts
lazy from bidwright.cli.batch import run_all
lazy from bidwright.cli.chat_loop import converse
lazy from bidwright.cli.console import Screen, printable
lazy from bidwright.cli.screens import show
lazy from bidwright.demo.tour import run_demo
lazy from bidwright.results import GoalsReport
lazy from bidwright.web.server import serve_app

DIFFERENT, REFUSED, REJECTED, IN_PART = 1, 2, 3, 4

app = typer.Typer(
    help="Set Amazon Sponsored Products bids from goals. New here? Try `bidwright demo`.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
goals_app = typer.Typer(help="Show, replace or start the goals.", rich_markup_mode=None)


def _confirmation(yes: bool) -> Callable[[GoalsReport], bool] | None:
    """Ask only where someone can answer. In a script, the goals file is the confirmation."""
    if yes or not (sys.stdin.isatty() and sys.stderr.isatty()):
        return None

    def ask(goals: GoalsReport) -> bool:
        show(goals, stderr=True)
        return typer.confirm("Put these goals in force?", err=True)

    return ask


def _confirm_words(read_back: str) -> bool:
    """A model may have misread, so a script too must say yes: on standard input, or with --yes."""
    parts.reply(read_back, Screen(stderr=True))
    print("Put this in force? [y/N] ", end="", file=sys.stderr, flush=True)
    return is_yes(sys.stdin.readline().strip())


def _version(asked: bool) -> None:
    if asked:
        print(f"bidwright {bidwright.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command()
def demo(
    folder: Annotated[Path, typer.Option(metavar="DIR", help="Where its files and its own store go.")] = Path(
        "bidwright-demo"
    ),
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Do the whole job on a generated account, offline."""
    print_result(run_demo(folder), as_json)


@app.command("import")
def import_(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE...", help="Bulk sheets, reports, catalogs and upload error reports."),
    ],
    marketplace: Marketplace = None,
    period: Period = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Recognise each file and store it."""
    print_result(
        open_account(account, today).import_files(*files, marketplace=marketplace, period=period), as_json
    )


app.add_typer(goals_app, name="goals")


@goals_app.callback(invoke_without_command=True)
def goals(
    context: typer.Context,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    if context.invoked_subcommand is None:
        print_result(open_account(account, today).goals(), as_json)
    elif account or today or as_json or yes:
        raise Refusal(
            "Options follow the subcommand.", f"Put them after `goals {context.invoked_subcommand}`."
        )


@goals_app.command("set")
def set_goals(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A goals file.")],
    marketplace: Marketplace = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Replace the goals in force with those in a file."""
    print_result(
        open_account(account, today).set_goals(file, marketplace=marketplace, confirm=_confirmation(yes)),
        as_json,
    )


@goals_app.command("init")
def init_goals(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="Where to write it.")] = Path("goals.yaml"),
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Write a starter goals file for this account."""
    print_result(open_account(account, today).starter_goals(file), as_json)


@app.command()
def chat(
    history: Annotated[
        bool, typer.Option("--history", help="Show the stored conversations, and end.")
    ] = False,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Set goals and ask questions in plain words."""
    if history:
        print_result(open_account(account, today).chat_history(), as_json)
        return
    gc.enable()
    converse(open_account(account, today), confirmed=yes, as_json=as_json)


@app.command()
def run(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE...]", help="Files to import first.")
    ] = None,
    goals: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Replace the goals in force with this file's.")
    ] = None,
    goal: Annotated[str | None, typer.Option(metavar="TEXT", help="Add a goal stated in words.")] = None,
    max_acos: Annotated[
        str | None, typer.Option(metavar="30%", help="Add an ACOS ceiling on the whole account.")
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="UPLOAD.xlsx", help="Write the sheet to upload to Amazon.")
    ] = None,
    include: Include = None,
    every: Annotated[
        bool, typer.Option("--all", help="Run every account. --out then names a folder.")
    ] = False,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="With --all, a Dask scheduler to run on.")
    ] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", help="With --all, the size of the local cluster.")
    ] = None,
    marketplace: Marketplace = None,
    period: Period = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Import, decide, filter, store, and write the upload sheet."""
    if every:
        if any((files, goals, goal, max_acos, marketplace, period, account)):
            raise Refusal(
                "--all runs each account on its stored data and goals.",
                "Import files and set goals one account at a time, with --account.",
            )
        raise typer.Exit(
            0
            if run_all(open_account(None, today), out, include or (), scheduler, workers, as_json)
            else IN_PART
        )
    if scheduler or workers is not None:
        raise Refusal("--scheduler and --workers are for many accounts.", "Add --all, or leave them out.")
    report = open_account(account, today).run(
        *files or [],
        goals=goals,
        goal=goal,
        confirm_goal=yes or _confirm_words,
        max_acos=max_acos,
        out=out,
        include=include or (),
        marketplace=marketplace,
        period=period,
        confirm=_confirmation(yes),
    )
    print_result(report, as_json)


@app.command()
def check(
    sheet: Annotated[Path, typer.Argument(metavar="SHEET", help="An upload sheet from any tool or person.")],
    marketplace: Marketplace = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Put anyone's upload sheet through the filters."""
    report = open_account(account, today).check(sheet, marketplace=marketplace)
    print_result(report, as_json)
    raise typer.Exit(REJECTED if report.rejected else 0)


@app.command()
def audit(
    run: LatestRun = None,
    goal: Annotated[str | None, typer.Option(help="A goal's number, or words from it.")] = None,
    filter: Annotated[str | None, typer.Option(metavar="CODE", help="A filter, like bid_limits.")] = None,
    target: Annotated[str | None, typer.Option(help="A target's id, or words from it.")] = None,
    since: Day = None,
    until: Day = None,
    csv: Csv = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Show rejections and held-back bids, by cause and money."""
    first, last = (moment.date() if moment else None for moment in (since, until))
    print_result(
        open_account(account, today).audit(
            run, goal=goal, filter=filter, target=target, since=first, until=last, csv=csv, rows=as_json
        ),
        as_json,
    )


@app.command()
def changes(
    run: LatestRun = None,
    csv: Csv = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """List every change of a run, with its reason."""
    print_result(open_account(account, today).changes(run, csv=csv), as_json)


@app.command()
def explain(
    target_id: Annotated[
        str, typer.Argument(metavar="TARGET_ID", help="A Keyword ID or Product Targeting ID.")
    ],
    run: Annotated[int | None, typer.Option(help="The latest if left out.")] = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Show why a target got its bid."""
    print_result(open_account(account, today).explain(target_id, run), as_json)


@app.command()
def runs(account: Account = None, today: Today = None, as_json: Json = False, yes: Yes = False) -> None:
    """List past runs and checks."""
    print_result(open_account(account, today).runs(), as_json)


@app.command()
def replay(
    run: Run, account: Account = None, today: Today = None, as_json: Json = False, yes: Yes = False
) -> None:
    """Compute a run again and compare it with the stored one."""
    result = open_account(account, today).replay(run)
    print_result(result, as_json)
    raise typer.Exit(0 if result.identical else DIFFERENT)


@app.command()
def export(
    run: Run,
    out: Annotated[
        Path | None, typer.Option(metavar="UPLOAD.xlsx", help="upload-RUN.xlsx if left out.")
    ] = None,
    include: Include = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Write a run's upload sheet again."""
    print_result(
        open_account(account, today).export(run, out or f"upload-{run}.xlsx", include=include or ()), as_json
    )


@app.command()
def report(
    run: LatestRun = None,
    out: Annotated[Path, typer.Option(metavar="REPORT.html", help="Where to write it.")] = Path(
        "report.html"
    ),
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Write one HTML page about a run, for a client."""
    print_result(open_account(account, today).report(run, out=out), as_json)


@app.command()
def serve(
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free one.")] = 8765,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Any but loopback needs a token.")
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="A name by which others reach it. May be repeated."),
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(envvar="BIDWRIGHT_TOKEN", metavar="TEXT", help="Made up, if needed and left out."),
    ] = None,
    today: Today = None,
) -> None:
    """Start the web app."""
    gc.enable()
    serve_app(open_account(None, today), host, port, allow_host or [], token)


_OTHERS: tuple[Callable[..., None], ...] = (*week.COMMANDS, *ads.COMMANDS, *lab.COMMANDS)
for command in _OTHERS:
    app.command()(command)


def _skip_last_collection() -> None:
    # Triton, which training and the embedded model load, would list what is left of it as leaks.
    if "triton" not in sys.modules:
        gc.freeze()


def main() -> None:
    # A command is short-lived, and searching torch's objects for cycles would take a fifth of its time.
    gc.disable()
    atexit.register(_skip_last_collection)
    # Threads that spin while they wait make torch several times slower on a busy machine.
    os.environ.setdefault("GOMP_SPINCOUNT", "3000")
    for stream in (sys.stdin, sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        app(prog_name="bidwright")
    except Refusal as refusal:
        print(f"Refused: {printable(str(refusal))}", file=sys.stderr)
        sys.exit(REFUSED)
