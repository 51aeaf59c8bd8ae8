"""Scores under AuctionNet's rules: against baselines, part by part, or with rivals who answer."""

import argparse
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import torch

from ad_market.auctionnet.baselines import Pacer, Pid, at_the_limit
from ad_market.auctionnet.day import Setting
from ad_market.auctionnet.replay import Bidder, Days, ceiling, judge, play, simulated_days
from ad_market.auctionnet.strategies import play_strategy
from bid_training.auction_days import GuidedBidder
from bid_training.cloning import Clone
from bid_training.learner import Recipe
from bid_training.training import Curriculum, Training
from bid_training.workshop import Workshop
from bidwright.auctionnet import AuctionNetBidder
from bidwright.simulation.contest import half_interval
from controller.guide.model import Guide, shipped

SETTINGS: tuple[Setting, ...] = ("usual", "other", "shifting")
DAYS_PER_SEED, CLONING_STEPS = 6, 2000
Q_WEIGHTS, SWEEP_STEPS, SWEEP_DAYS = (0, 1, 4, 16), 1200, 60


def table(bidders: dict[str, Callable[[], Bidder]], first_seed: int, seeds: int) -> None:
    """Differences are from the first bidder, on the same days."""
    print("| Bidder |", " | ".join(f"{setting}: score, difference, days over" for setting in SETTINGS), "|")
    cells: dict[str, list[str]] = {name: [] for name in bidders}
    for number, setting in enumerate(SETTINGS):
        first = first_seed + number * seeds * DAYS_PER_SEED
        days = simulated_days(range(first, first + seeds * DAYS_PER_SEED), setting)
        best, shares = ceiling(days).view(seeds, -1).sum(dim=-1), []
        for name, bidder in bidders.items():
            scores, over = judge(days, play(days, bidder()))
            shares.append(100 * (scores.view(seeds, -1).sum(dim=-1) / best).numpy())
            gap = shares[-1] - shares[0]
            cells[name].append(
                f"{shares[-1].mean():.1f} | {gap.mean():+.1f} ± "
                f"{half_interval(gap):.1f} | {over.float().mean():.0%}"
            )
    for name, row in cells.items():
        print(f"| {name} |", " | ".join(row), "|")


def baselines() -> dict[str, Callable[[], Bidder]]:
    logs = Days.joined(
        [
            simulated_days(range(40 * number, 40 * number + 40), each)
            for number, each in enumerate(SETTINGS[:2])
        ]
    )
    torch.manual_seed(0)
    cloned, transformer = (Clone(transformer=kind).fit(logs, CLONING_STEPS, 0) for kind in (False, True))
    return {
        "Bidwright": lambda: GuidedBidder(shipped()),
        "PID": Pid,
        "The CPA limit times the value": lambda: at_the_limit,
        "Pacer": Pacer,
        "Behaviour cloning": lambda: cloned,
        "Decision Transformer": lambda: transformer,
    }


def parts() -> dict[str, Callable[[], Bidder]]:
    def guided(guide: Guide, *pacing: str, gate: bool = True) -> Callable[[], Bidder]:
        return lambda: GuidedBidder(guide, *pacing, gate=gate)

    def trained(q_weight: float) -> Guide:
        with tempfile.TemporaryDirectory() as folder:
            curriculum = Curriculum(Recipe(SWEEP_STEPS, q_weight), days=SWEEP_DAYS)
            return Training(curriculum, Workshop(Path(folder), ""), "cpu", lambda _: None).run().guide

    return {
        **{
            each: guided(shipped(), each)
            for each in ("blueprint", "guide", "explorer", "safeguard", "random")
        },
        "guide, with no gate": guided(shipped(), gate=False),
        **{f"short training, Q weight {weight}": guided(trained(weight)) for weight in Q_WEIGHTS},
    }


def live(first_seed: int, days: int) -> None:
    """`AuctionNetBidder` in whole days, a new one for each, in every seat in turn."""
    totals = []
    for day in range(days):
        replayed, results = play_strategy(
            AuctionNetBidder(), first_seed + day, day % 48, SETTINGS[day // 48 % 2]
        )
        totals.append([float(each) for each in (*judge(replayed, results), ceiling(replayed))])
    score, over, best = np.mean(totals, axis=0)
    print(f"{score / best:.1%} of the ceiling in {days} days, with {over:.0%} of them over the limit")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["baselines", "parts", "live"])
    parser.add_argument("--seed", type=int, default=5000, help="the first; those under 1000 are for tuning")
    parser.add_argument(
        "--seeds", type=int, default=5, help=f"each is {DAYS_PER_SEED} days of 48 advertisers"
    )
    options = parser.parse_args()
    if options.table == "live":
        live(options.seed, 96)
    else:
        table(baselines() if options.table == "baselines" else parts(), options.seed, options.seeds)
