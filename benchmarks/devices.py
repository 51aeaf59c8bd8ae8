"""Time the controller, the simulator and training on each device, and check CUDA against the CPU.

python -m benchmarks.devices [TARGETS ...]

It needs only torch, numpy and safetensors.
"""

import sys
from collections.abc import Callable
from copy import deepcopy
from functools import partial
from statistics import median
from time import perf_counter

import torch
from torch import Tensor

from ad_market.auctionnet.day import Day
from ad_market.auctionnet.replay import Days, judge, play, simulated_days
from ad_market.auctionnet.rules import TICKS
from ad_market.dice import Dice
from benchmarks.synthetic import overlapping_goals, periods_of, random_evidence
from bid_training.auction_days import GuidedBidder, practised
from bid_training.episodes import Episodes
from bid_training.learner import Learner, Recipe
from bid_training.training import STEPS_IN_A_BATCH
from controller.beliefs import form_beliefs
from controller.blueprint import draw_blueprint
from controller.evidence import Evidence
from controller.forecast import expect
from controller.guide.model import Guide, shipped
from controller.guide.networks import Size
from controller.guide.pools import paced
from controller.guide.states import FEATURES
from controller.parts import Parts

_REPEATS, _TRAINING_STEPS, _ADVERTISERS = 3, 40, 256
# The width and depth of the authors' networks.
AUTHORS_SIZE = Size(width=512, layers=6, heads=8, side=256)


def decide(evidence: Evidence) -> Tensor:
    """Beliefs, blueprint and pacing. The noise forces the second solve that a departure needs."""
    beliefs = form_beliefs(evidence)
    problem, guide = overlapping_goals(beliefs), shipped(evidence.days.device)
    blueprint, _ = paced(
        beliefs,
        problem,
        draw_blueprint(beliefs, problem),
        periods_of(problem),
        [],
        guide,
        Parts(pacing_noise=0.1),
        torch.Generator().manual_seed(1),
    )
    results = expect(beliefs, blueprint.bids * problem.tick, problem.running)
    if (problem.pools.usage(results.clicks, results.spend) > problem.pools.limit).any():
        sys.exit("A goal does not hold.")
    return blueprint.bids


def replay(days: Days) -> Tensor:
    return judge(days, play(days, GuidedBidder(shipped(days.budget.device))))[0]


def learn(episodes: Episodes) -> Tensor:
    learner = Learner(deepcopy(shipped(episodes.states.device)), Recipe(_TRAINING_STEPS))
    for step in range(_TRAINING_STEPS):
        learner.step(episodes, step)
    return torch.stack(list(learner.losses(episodes).values())).detach()


def propose(guide: Guide) -> Tensor:
    """A day of the networks' decisions for many advertisers, with the cache."""
    states = Dice(0).normal(TICKS, _ADVERTISERS, 1, len(FEATURES)).to(guide.mean)
    cache, actions = guide.transformer.new_cache(states[0]), states.new_zeros(_ADVERTISERS, 3)
    for state in states:
        actions, _ = guide.propose(state, actions[:, 1:2], cache)
    return actions


def timed(work: Callable[[], Tensor], clock: Callable[[], float] = perf_counter) -> tuple[Tensor, float]:
    """The result of a first call, and the median seconds of some more."""

    def seconds() -> float:
        started = clock()
        work().cpu()
        return clock() - started

    return work().cpu(), median(seconds() for _ in range(_REPEATS))


def whole_day() -> Tensor:
    return torch.stack([tick.conversions for tick in Day(0).play()])


def compare(name: str, on: Callable[[str], Callable[[], Tensor]], units: int, least_equal: float) -> None:
    results = {}
    for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        results[device], seconds = timed(on(device))
        print(f"{name} on {device}: {seconds:.3f} s, {units / seconds:,.0f} a second", flush=True)
    if "cuda" in results:
        equal = float(torch.isclose(results["cuda"], results["cpu"], rtol=0.002, atol=0.002).double().mean())
        print(f"  {equal:.3%} of the results are the same")
        if equal < least_equal:
            sys.exit("CUDA and the CPU disagree.")


def main() -> None:
    gpu = torch.cuda.get_device_name() if torch.cuda.is_available() else "no GPU"
    print(f"torch {torch.__version__}, {torch.get_num_threads()} threads, {gpu}")
    for targets in map(int, sys.argv[1:] or ["1000", "100000", "1000000"]):
        evidence = random_evidence(targets, seed=targets)
        compare(
            f"{targets:,} targets",
            lambda device, own=evidence: partial(decide, own.to(device)),
            targets,
            0.98,
        )
    print(f"A day of 500,000 opportunities on cpu: {timed(whole_day)[1]:.3f} s")
    days = simulated_days(range(20), "usual")
    compare(
        f"{len(days.budget)} days replayed",
        lambda device: partial(replay, days.to(device)),
        len(days.budget),
        0.9,
    )
    batch = practised(days.rows(slice(-(-STEPS_IN_A_BATCH // TICKS))), None, Dice(0))
    compare(
        f"{_TRAINING_STEPS} training steps",
        lambda device: partial(learn, batch.to(device)),
        _TRAINING_STEPS,
        0.8,
    )
    for name, guide in [("shipped", shipped()), ("authors' size", Guide(AUTHORS_SIZE))]:
        compare(
            f"Decisions, {name},",
            lambda device, own=guide: partial(propose, deepcopy(own).to(device)),
            TICKS * _ADVERTISERS,
            0.99,
        )


if __name__ == "__main__":
    main()
