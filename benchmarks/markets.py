"""Closed-loop scores in every preset market and goal: against managers' rules, or part by part."""

import argparse
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from typing import get_args

import numpy as np
import torch

from ad_market.aims import Kind
from ad_market.rules import FORMULAS
from ad_market.shop import tea_shop
from ad_market.trial import WEEKS
from ad_market.world import PRESETS, draw_world
from bidwright.simulation.contest import Trial, half_interval, scores, shares_of_oracle, trial
from controller.parts import DEFAULT_PARTS

TARGETS = 1500
CELLS = list(product(PRESETS, get_args(Kind)))
SCALES = (0.6, 0.8, 1, 1.2, 1.45, 1.75, 2.2)
RULES = ["hold", *(f"{rule}:{scale}" for rule in FORMULAS if rule != "hold" for scale in SCALES)]
SWITCHED = [
    *(
        f"{part}={'off' if on else 'on'}"
        for part, on in vars(DEFAULT_PARTS).items()
        if isinstance(on, bool) and part not in ("safe_gate", "leaf")
    ),
    "search=on,regrets=on,safe_gate=off",
    "search=on,leaf=off",
    "daily=off",
    *(f"leash={scale}" for scale in (0.1, 10, 100)),
]


def one(market: str, kind: Kind, seed: int, names: list[str]) -> Trial:
    torch.set_num_threads(1)
    return trial(draw_world(tea_shop(TARGETS), PRESETS[market], seed), seed, kind, None, names, WEEKS, "cpu")


def run(
    names: list[str], first_seed: int, seeds: int, goals: Sequence[str] = get_args(Kind)
) -> list[list[Trial]]:
    """By cell, then seed. No two trials share a world."""
    with ProcessPoolExecutor(mp_context=get_context("spawn")) as pool:
        started = [
            [pool.submit(one, *cell, first_seed + number + len(CELLS) * seed, names) for seed in range(seeds)]
            for number, cell in enumerate(CELLS)
            if cell[1] in goals
        ]
        return [[each.result() for each in cell] for cell in started]


def against_rules(first_seed: int, seeds: int) -> None:
    names = ["bidwright", *RULES]
    cells = run(names, first_seed, seeds)
    print(
        "| Market | Goal | Bidwright | AdLabs | Best rule, tuned | Most of "
        "limit used | Spend, sales in range |"
    )
    rows = []
    for (market, kind), trials in zip(CELLS, cells, strict=True):
        _, ours, *rules = scores(trials, names)
        adlabs, best = rules[RULES.index("adlabs:1")], max(rules, key=lambda score: score.share_of_oracle)
        rows.append(
            [
                ours.share_of_oracle,
                adlabs.share_of_oracle,
                best.share_of_oracle,
                ours.spend_covered,
                ours.sales_covered,
            ]
        )
        used = f"{ours.highest_use_of_limit:.1%}" if ours.highest_use_of_limit else ""
        print(
            f"| {market} | {kind} | {100 * rows[-1][0]:.1f} ± "
            f"{100 * (ours.interval or 0):.1f} | {100 * rows[-1][1]:.1f} "
            f"| {100 * rows[-1][2]:.1f} ({best.bidder}) | {used} | {rows[-1][3]:.0%}, {rows[-1][4]:.0%} |"
        )
    print("| All | | {:.1f} | {:.1f} | {:.1f} | | {:.0f}%, {:.0f}% |".format(*100 * np.mean(rows, axis=0)))
    uses = [
        float(each.outcome.use_of_limit[1]) for trials in cells for each in trials if each.outcome.aim.limit
    ]
    print(f"{sum(use > 1.02 for use in uses)} of {len(uses)} totals end over 2% above their limit.")


def part_by_part(first_seed: int, seeds: int, switched: list[str], goals: Sequence[str]) -> None:
    names = ["bidwright", *(f"bidwright:{each}" for each in switched)]
    trials = [each for cell in run(names, first_seed, seeds, goals) for each in cell]
    shares = 100 * shares_of_oracle(trials)
    print("| Setting | Score | Against the default | Most of limit used | By market |")
    for seat, score in list(enumerate(scores(trials, names)))[1:]:
        gap = shares[:, seat] - shares[:, 1]
        by_market = " ".join(f"{each.mean():.1f}" for each in np.split(shares[:, seat], len(PRESETS)))
        print(
            f"| {score.bidder} | {shares[:, seat].mean():.1f} | {gap.mean():+.1f} ± {half_interval(gap):.1f} "
            f"| {score.highest_use_of_limit:.1%} | {by_market} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["rules", "parts"])
    parser.add_argument("settings", nargs="*", default=SWITCHED, help="for parts, like search=on")
    parser.add_argument("--seed", type=int, default=5000, help="the first; those under 1000 are for tuning")
    parser.add_argument("--seeds", type=int, default=4, help="for each market and goal")
    parser.add_argument(
        "--goals", nargs="+", default=get_args(Kind), choices=get_args(Kind), help="for parts"
    )
    options = parser.parse_args()
    if options.table == "rules":
        against_rules(options.seed, options.seeds)
    else:
        part_by_part(options.seed, options.seeds, options.settings, options.goals)
