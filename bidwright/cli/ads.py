"""The commands that reach Amazon through its Ads API."""

import gc
import json
import sys
from typing import Annotated

import typer

from ad_account.errors import Refusal
from bidwright.cli.options import Account, Include, Json, LatestRun, Marketplace, Today, Yes, open_account
from bidwright.cli.week import DONE_IN_PART
lazy from bidwright.ads_api.views import ApplyPlan
lazy from bidwright.cli.ads_screens import plan_screen, show
lazy from bidwright.cli.console import Screen, printable, styled
lazy from bidwright.results import Result

Region = Annotated[
    str | None, typer.Option(metavar="NA|EU|FE", help="Where to look for profiles. AMAZON_REGION, or NA.")
]


def _print(result: Result, as_json: bool) -> None:
    if as_json:
        print(result.model_dump_json(ensure_ascii=True))
    else:
        show(result)


def _progress(stage: str) -> None:
    """Only for someone who is watching: a scheduler's mail should hold results."""
    if sys.stderr.isatty():
        Screen(stderr=True).line(styled(stage, "dim"))


def accounts(as_json: Json = False, yes: Yes = False) -> None:
    """List the accounts' names, one a line."""
    store = open_account(None, None)
    names, profiles = store.account_names().values(), store.connected_accounts()
    if as_json:
        print(
            json.dumps({"accounts": [{"account": name, "profile_id": profiles.get(name)} for name in names]})
        )
    else:
        sys.stdout.writelines(f"{printable(name)}\n" for name in names)


def profiles(region: Region = None, as_json: Json = False, yes: Yes = False) -> None:
    """List the profiles that the Amazon credentials reach."""
    _print(open_account(None, None).profiles(region=region), as_json)


def connect(
    profile_ids: Annotated[
        list[str] | None, typer.Argument(metavar="[PROFILE...]", help="As `bidwright profiles` lists them.")
    ] = None,
    every: Annotated[bool, typer.Option("--all", help="Every profile in the region.")] = False,
    region: Region = None,
    account: Account = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Give Amazon profiles an account each."""
    if not (profile_ids or every):
        raise Refusal("No profile was named.", "Name some as `bidwright profiles` lists them, or pass --all.")
    _print(open_account(account, None).connect(*profile_ids or [], all=every, region=region), as_json)


def sync(
    every: Annotated[bool, typer.Option("--all", help="Every connected account.")] = False,
    profile: Annotated[
        str | None, typer.Option(metavar="ID", help="AMAZON_PROFILE_ID, or the account's own.")
    ] = None,
    region: Region = None,
    marketplace: Marketplace = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Read bids and metrics from Amazon, in place of files."""
    gc.enable()
    if not every:
        report = open_account(account, today).sync(
            profile=profile, marketplace=marketplace, region=region, progress=_progress
        )
        _print(report, as_json)
        return
    if account or profile or marketplace or region:
        raise Refusal("--all syncs every connected account.", "Leave it out to name an account or a profile.")
    result = open_account(None, today).sync_all(progress=_progress)
    _print(result, as_json)
    raise typer.Exit(DONE_IN_PART if result.failed else 0)


def apply(
    run: LatestRun = None,
    include: Include = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show the whole plan, and send nothing.")
    ] = False,
    approver: Annotated[
        str | None,
        typer.Option(metavar="NAME", envvar="BIDWRIGHT_APPROVER", help="For the audit. You, if left out."),
    ] = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Apply unattended, unless the run needs a person.")
    ] = False,
) -> None:
    """Put a run or an undo in force at Amazon."""

    def show_plan(plan: ApplyPlan) -> None:
        plan_screen(plan, Screen(stderr=as_json), brief=True)

    def ask(plan: ApplyPlan) -> bool:
        show_plan(plan)
        sys.stdout.flush()
        print("\nSend these changes to Amazon? [y/N] ", end="", file=sys.stderr, flush=True)
        answer = sys.stdin.readline().strip()
        if not sys.stdin.isatty():
            print(file=sys.stderr)
        return answer.lower() in ("y", "yes")

    store = open_account(account, today)
    if dry_run:
        _print(store.plan_apply(run, include=include or None), as_json)
        return
    report = store.apply(
        run,
        confirm=yes or ask,
        include=include or None,
        approver=approver,
        show=(lambda _: None) if as_json else show_plan,
        progress=_progress,
    )
    _print(report, as_json)
    raise typer.Exit(DONE_IN_PART if report.left else 0)


COMMANDS = (accounts, profiles, connect, sync, apply)
