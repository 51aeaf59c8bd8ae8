"""The demo: write a sample account's files, then run and check them through the ordinary API."""

import os
import shlex
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path
from shutil import which

import polars as pl

from ad_account.errors import Refusal
from ad_account.marketplaces import MARKETPLACES, MICROS
from ad_market.shop import BRAND
from bidwright.amazon.workbook import workbook
from bidwright.amazon.writing import as_bulk_rows
from bidwright.api import Bidwright
from bidwright.demo.sample_account import SampleAccount, sample_account
from bidwright.output import write_file
from bidwright.results import Demo

_STORE, _MARKER = "demo.db", "README.txt"
_ABOUT = (
    "`bidwright demo` generated these files. The account is simulated. "
    "Running the demo again replaces them.\n"
)
_GOALS = f"""\
brand_terms: [{BRAND.lower()}]
goals:
  - kind: efficiency
    max_acos: "30%"
    scope: {{exclude: {{categories: [Seasonal]}}}}
    said: keep ACOS under 30%, leaving out the gift tins
  - kind: liquidate
    scope: {{categories: [Seasonal]}}
    said: clear the winter gift tins
  - kind: budget
    amount: 240
    period: day
    said: no more than 240 a day
  - kind: protect
    scope: {{brand_terms: true}}
    said: never give up our own name
  - kind: bid_limits
    max_bid: 1.80
    said: no bid over 1.80
  - kind: stock_guard
    min_days_cover: 14
    scope: {{brand_terms: false}}
    said: ease off with under two weeks of stock
"""


def store_in(folder: Path) -> str:
    return f"sqlite:///{folder.resolve() / _STORE}"


def run_demo(folder: Path, *, export: bool = True) -> Demo:
    today = MARKETPLACES["US"].day_of(datetime.now(UTC))
    _prepare(folder)
    account = sample_account(today - timedelta(1), whole=True)
    files = account.write(folder)
    write_file(folder / "goals.yaml", _GOALS.encode())
    write_file(folder / "hand-made-upload.xlsx", workbook(_hand_made_sheet(account)))

    store = store_in(folder)
    bidwright = Bidwright(store, account="demo", today=today)
    run = bidwright.run(
        *files, goals=folder / "goals.yaml", marketplace="US", out=folder / "upload.xlsx" if export else None
    )
    check = bidwright.check(folder / "hand-made-upload.xlsx")
    steps = [
        "suggestions",
        f"audit {check.run}",
        f"explain {run.largest_changes[0].target_id}",
        f"run --max-acos 25% --today {today}",
    ]
    return Demo(
        account=run.account,
        marketplace=run.marketplace,
        folder=str(folder),
        run=run,
        check=check,
        commands=_commands(store, steps),
    )


def _prepare(folder: Path) -> None:
    """Start afresh, in a folder that is new, empty or the demo's own."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        marker = folder / _MARKER
        if any(folder.iterdir()) and not (marker.is_file() and marker.read_bytes() == _ABOUT.encode()):
            raise Refusal(
                "This folder holds files that are not the demo's.",
                "Name a new one with --folder.",
                place=str(folder),
            )
        marker.write_bytes(_ABOUT.encode())
        for old in [*folder.glob(f"{_STORE}*"), *folder.glob("bulk-demo-*.xlsx")]:
            old.unlink(missing_ok=True)
    except OSError as error:
        raise Refusal(
            f"The demo cannot write here: {error.strerror}.", "Name another with --folder.", place=str(folder)
        ) from error


def _hand_made_sheet(account: SampleAccount) -> pl.DataFrame:
    """A hurried manager's edits: two sound ones, and others that each break a goal or a sanity filter."""
    edits = [
        ("gooseneck kettle", 2.2),
        (f"{BRAND.lower()} tea infuser", 0.8),
        ("glass teapot", 1.1),
        ("matcha whisk", 1.1),
        ("tea infuser", 0.5),
        ("cheap stovetop kettle", 0.9),
        ("vintage tea gift tin", 0.9),
    ]
    factors = pl.DataFrame(edits, schema=["text", "factor"], orient="row")
    rows = factors.join(
        account.sheet.targets.filter(match_type="exact"), on="text", maintain_order="left"
    ).with_columns(
        entity=pl.lit("Keyword"),
        operation=pl.lit("Update"),
        state=pl.lit("enabled"),
        keyword_id="target_id",
        keyword="text",
        bid=(pl.col("bid") / MICROS * pl.col("factor")).round(2),
    )
    return as_bulk_rows(
        rows,
        [
            "ad_product",
            "entity",
            "operation",
            "campaign_id",
            "ad_group_id",
            "keyword_id",
            "keyword",
            "state",
            "bid",
        ],
    )


def _commands(store: str, steps: list[str]) -> list[str]:
    """Commands that work as printed, on the demo's store and no other."""
    script = Path(sys.argv[0])
    program = "bidwright" if which("bidwright") or script.stem != "bidwright" else str(script)
    if os.name == "nt":
        return [f'$env:BIDWRIGHT_DB="{store}"; & "{program}" {step}; $env:BIDWRIGHT_DB=""' for step in steps]
    return [f"BIDWRIGHT_DB={shlex.quote(store)} {shlex.quote(program)} {step}" for step in steps]
