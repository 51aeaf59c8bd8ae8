"""What suggestions earn in simulated markets: placements and budgets against bids alone, and negation."""

import argparse
from itertools import product
from typing import get_args

import numpy as np
import torch

from ad_market.aims import Kind
from ad_market.placed import with_varied_placements
from ad_market.shop import tea_shop
from ad_market.world import PRESETS, draw_world
from bidwright.simulation.contest import half_interval
from bidwright.simulation.suggestion_trials import negation_trial, settings_trial

TARGETS = 777


def with_interval(values, sign=""):
    return f"{np.mean(values):{sign}.1f} ± {half_interval(np.array(values)) or 0:.1f}"


def settings(first_seed: int, seeds: int, kinds: list[str]) -> None:
    """Gains are in percent of the score of bids alone, or of a tenth of their spend if that is more."""
    print(
        "| Placements | Goal | Gain over bids alone | Trials won | Most of "
        "limit used: bids alone, with them |"
    )
    cells = list(product(range(seeds), PRESETS, get_args(Kind)))
    for varied in (False, True):
        results = []
        for seed, (_, market, goal) in enumerate(cells, start=first_seed):
            world = draw_world(tea_shop(TARGETS), PRESETS[market], seed)
            world = with_varied_placements(world, seed) if varied else world
            (alone, spend, used), (score, _, now_used) = (
                settings_trial(world, seed, goal, each) for each in ([], kinds)
            )
            results.append((goal, 100 * (score - alone) / max(alone, 0.1 * spend), used, now_used))
        for goal in (*get_args(Kind), "all"):
            gains, used, now_used = np.array([row[1:] for row in results if goal in (row[0], "all")]).T
            limits = f"{used.max():.1%}, {now_used.max():.1%}" if used.any() else ""
            print(
                f"| {'varied' if varied else 'usual'} | {goal} | {with_interval(gains, '+')} "
                f"| {(gains > 0).sum()} of {len(gains)} | {limits} |",
                flush=True,
            )


def negation(first_seed: int, seeds: int) -> None:
    """Money is in percent of what broad and auto targets spend with nothing negated."""
    rules, trials = ("none", "ten_clicks", "posterior"), []
    for seed, (_, market) in enumerate(product(range(seeds), PRESETS), start=first_seed):
        world = draw_world(tea_shop(TARGETS), PRESETS[market], seed)
        wastes = (negation_trial(world, seed, rule) for rule in rules)
        trials.append(
            [
                (100 * each.lost / each.spend, 100 * each.forgone / each.spend, each.negated, each.wrongly)
                for each in wastes
            ]
        )
    lost, forgone, negated, wrongly = np.array(trials).T
    print(
        "| Rule | Lost on bad terms | Forgone on good ones | Waste | Against ten clicks | Negated | Wrongly |"
    )
    for place, rule in enumerate(rules):
        waste, usual = lost[place] + forgone[place], lost[1] + forgone[1]
        print(
            f"| {rule} | {lost[place].mean():.1f} | {forgone[place].mean():.1f} | {waste.mean():.1f} "
            f"| {with_interval(waste - usual, '+')}, less in {(waste < usual).sum()} of {len(waste)} "
            f"| {negated[place].mean():.0f} | {wrongly[place].sum() / max(negated[place].sum(), 1):.0%} |"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("table", choices=["settings", "negation"])
    parser.add_argument("kinds", nargs="*", default=["placements", "budgets"], help="for settings")
    parser.add_argument("--seed", type=int, default=5000, help="the first; those under 1000 are for tuning")
    parser.add_argument("--seeds", type=int, default=3, help="for each market and goal")
    options = parser.parse_args()
    torch.set_num_threads(1)
    if options.table == "settings":
        settings(options.seed, options.seeds, options.kinds)
    else:
        negation(options.seed, options.seeds)
