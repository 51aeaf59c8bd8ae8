"""What commands share: their options, the account they open, and how they print."""

from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer

lazy from bidwright.api import Bidwright
lazy from bidwright.cli.screens import show
lazy from bidwright.results import AccountResult

Account = Annotated[str | None, typer.Option(metavar="NAME", help="The account, if the store holds several.")]
Today = Annotated[str | None, typer.Option(metavar="DATE", help="The date to act on, like 2027-01-31.")]
Json = Annotated[bool, typer.Option("--json", help="Print only JSON.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="Confirm without asking.")]
Marketplace = Annotated[
    str | None, typer.Option(metavar="CODE", help="US, UK, DE, JP... Needed once per account.")
]
Period = Annotated[
    str | None, typer.Option(metavar="START:END", help="The dates of a file that does not give them.")
]
Csv = Annotated[
    Path | None, typer.Option("--csv", "--out", metavar="FILE", help="Also write every row to this CSV file.")
]
Include = Annotated[
    list[str] | None,
    typer.Option(
        metavar="WHAT",
        help=(
            "Suggestions for the sheet: placements, budgets, negatives, keywords, campaigns, all, or numbers."
        ),
    ),
]
LatestRun = Annotated[
    int | None, typer.Argument(metavar="[RUN]", help="The latest if left out.", show_default=False)
]
Run = Annotated[int, typer.Argument(metavar="RUN", help="As `bidwright runs` lists it.")]
Day = Annotated[
    datetime | None,
    typer.Option(formats=["%Y-%m-%d"], metavar="DATE", help="Cover every run in these dates."),
]


def open_account(account: str | None, today: str | None) -> Bidwright:
    return Bidwright(account=account, today=today)


def print_result(result: AccountResult, as_json: bool) -> None:
    if as_json:
        print(result.model_dump_json(ensure_ascii=True))
    else:
        show(result)
