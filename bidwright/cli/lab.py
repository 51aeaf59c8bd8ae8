"""The commands that measure and train."""

import gc
import sys
from pathlib import Path
from typing import Annotated

import typer

from ad_account.errors import Refusal
from bidwright.cli.options import Account, Json, Today, Yes, open_account, print_result
lazy from bidwright import evaluating
lazy from bidwright.cli.console import printable
lazy from bidwright.cli.training_screen import training_screen


def evaluate(
    folder: Annotated[
        Path | None,
        typer.Argument(
            metavar="[FOLDER]", help="cases.jsonl with its account's files. Bidwright's own if left out."
        ),
    ] = None,
    marketplace: Annotated[
        str, typer.Option(metavar="CODE", help="The marketplace of the cases' account.")
    ] = "US",
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Score the planner's model on labelled conversations."""
    gc.enable()
    print_result(
        evaluating.evaluate(
            folder,
            marketplace=marketplace,
            today=today,
            progress=lambda case: print(printable(f"{case.id} {case.verdict}"), file=sys.stderr),
        ),
        as_json,
    )


def simulate(
    bidder: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME", help="bidwright, adlabs, shrunk-rpc, rpc, steps or hold. May be repeated."
        ),
    ] = None,
    market: Annotated[
        str, typer.Option(metavar="NAME", help="gentle, steep, sparse, or account for one fitted to yours.")
    ] = "gentle",
    goal: Annotated[str, typer.Option(metavar="KIND", help="acos, budget or profit.")] = "acos",
    limit: Annotated[
        str | None, typer.Option(metavar="30%", help="The ACOS, or spend a day. Drawn if left out.")
    ] = None,
    targets: Annotated[int, typer.Option(metavar="N", help="The size of a preset market.")] = 1500,
    weeks: Annotated[int, typer.Option(metavar="N", help="Weekly runs in each trial.")] = 10,
    seeds: Annotated[int, typer.Option(metavar="N", help="Trials, each in a market of its own.")] = 5,
    seed: Annotated[int, typer.Option(metavar="N", help="The first trial's seed.")] = 0,
    chart: Annotated[Path | None, typer.Option(metavar="FILE", help="Also draw it, as .svg or .png.")] = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Compare bidders in a simulated market."""
    gc.enable()
    result = open_account(account, today).simulate(
        *bidder or [],
        market=market.lower(),
        goal=goal.lower(),
        limit=limit,
        targets=targets,
        weeks=weeks,
        seeds=seeds,
        seed=seed,
        chart=chart,
        progress=lambda number, total: print(f"Trial {number} of {total}", file=sys.stderr),
    )
    print_result(result, as_json)


def train(
    files: Annotated[
        list[Path] | None, typer.Argument(metavar="[FILE...]", help="AuctionNet's trajectory files.")
    ] = None,
    runs: Annotated[bool, typer.Option("--runs", help="Learn from this account's exported runs.")] = False,
    out: Annotated[Path, typer.Option(metavar="FILE", help="Where the model goes.")] = Path(
        "pacing.safetensors"
    ),
    steps: Annotated[int | None, typer.Option(metavar="N", help="Steps of training.")] = None,
    days: Annotated[
        int | None, typer.Option(metavar="N", help="Simulated days of AuctionNet's market.")
    ] = None,
    trials: Annotated[
        int | None, typer.Option(metavar="N", help="Closed-loop trials in sponsored search.")
    ] = None,
    q_weight: Annotated[
        float | None, typer.Option(metavar="X", help="The weight of the critics' term.")
    ] = None,
    seed: Annotated[int, typer.Option(metavar="N", help="The same seed gives the same model.")] = 0,
    use: Annotated[
        str | None,
        typer.Option(
            metavar="FILE", help="Train nothing, and put this model in force for the account. Or: shipped."
        ),
    ] = None,
    account: Account = None,
    today: Today = None,
    as_json: Json = False,
    yes: Yes = False,
) -> None:
    """Train a pacing model: in the simulators, or on your runs or trajectory files."""
    gc.enable()
    api = open_account(account, today)
    if use and (files or runs or any(each is not None for each in (steps, days, trials, q_weight))):
        raise Refusal("--use trains nothing.", "Train first, and then put the file in force with --use.")
    result = (
        api.use_pacing_model(None if use.lower() == "shipped" else use)
        if use
        else api.train(
            *files or [],
            runs=runs,
            out=out,
            steps=steps,
            days=days,
            trials=trials,
            q_weight=q_weight,
            seed=seed,
            progress=lambda line: print(line, file=sys.stderr),
        )
    )
    if as_json:
        print_result(result, as_json)
    else:
        training_screen(result)


COMMANDS = (evaluate, simulate, train)
