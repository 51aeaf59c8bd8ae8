"""A whole training: gather trajectories, learn from them in rounds, and validate along the way."""

import json
from collections.abc import Callable, Mapping
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import pairwise

import torch

from ad_market.auctionnet.day import Setting
from ad_market.auctionnet.replay import Days, ceiling, judge, play, simulated_days
from ad_market.dice import Dice
from bid_training.auction_days import GuidedBidder, practised
from bid_training.episodes import Episodes
from bid_training.learner import Learner, Recipe
from bid_training.leaves import Leaves, fit_leaf
from bid_training.paced_runs import episodes_of
from bid_training.workshop import Tensors, Workshop
from controller.guide.model import Guide
from controller.guide.networks import Size
from controller.guide.pools import Step

STEPS_IN_A_BATCH = 1280
# In each round the model so far plays the simulated days again, so that it meets its own states.
_ROUNDS, _VALIDATIONS, _DRILLS_AT_ONCE = 3, 12, 10
# Markets with lower seeds are kept for tuning and for benchmarks.
_FIRST_SEED, _SEEDS_PER_TRAINING = 1_000_000, 100_000
_AUCTIONS, _DRILLS = "AuctionNet days", "simulated runs"
_TARGET_QUANTILE = 0.9


@dataclass(frozen=True)
class Curriculum:
    """Attributes:
    start: a model to go on from. The weights that validate best, perhaps its own, are then the result.
    days: simulated AuctionNet days. Each gives 48 advertisers' trajectories in every round.
    drills: closed-loop trials in the sponsored search market, which `drill` runs, given a seed.
    given: trajectories from elsewhere, by the name of their source.
    """

    recipe: Recipe
    start: Guide | None = None
    days: int = 0
    drills: int = 0
    drill: Callable[[int], tuple[list[Step], list[Leaves]]] = lambda _: ([], [])
    given: Mapping[str, Episodes] = field(default_factory=dict)


@dataclass(frozen=True)
class Validation:
    """Losses on held-out trajectories, and with simulated days, the score on held-out ones."""

    step: int
    action: float
    state: float
    inverse: float
    critics: float
    share_of_ceiling: float | None
    days_over: float | None


@dataclass(frozen=True)
class Trained:
    """`steps_seen` is by source of trajectories. `leaf_errors` is without the model, and with it."""

    guide: Guide
    steps_seen: dict[str, int]
    validations: list[Validation]
    kept: Validation
    leaf_errors: tuple[float, float] | None


class Training:
    def __init__(
        self, curriculum: Curriculum, workshop: Workshop, device: str, progress: Callable[[str], None]
    ) -> None:
        self._curriculum, self._recipe = curriculum, curriculum.recipe
        self._workshop, self._device, self._progress = workshop, device, progress
        self._first_seed = _FIRST_SEED + _SEEDS_PER_TRAINING * curriculum.recipe.seed

    def run(self) -> Trained:
        drilled, leaves = self._drills()
        sources = {**self._curriculum.given, **drilled}
        if self._curriculum.days:
            sources[_AUCTIONS] = self._practice(0, None)
        taught, held_out = {}, {}
        for name, episodes in sources.items():
            taught[name], held_out[name] = (part.to(self._device) for part in episodes.split())
        learner = Learner(self._first_model(taught), self._recipe)
        validations, guide = self._learn(learner, taught, held_out), learner.guide
        kept = validations[-1]
        if self._curriculum.start:
            kept = min(validations, key=lambda each: each.critics)
            guide.load_state_dict(self._workshop.load(f"step-{kept.step}") or {})
        seen = {name: int(episodes.taken.sum()) for name, episodes in taught.items()}
        return Trained(
            guide.cpu(), seen, validations, kept, self._fit_leaf(guide, leaves) if leaves else None
        )

    def _learn(
        self, learner: Learner, taught: dict[str, Episodes], held_out: Mapping[str, Episodes]
    ) -> list[Validation]:
        """From one validation to the next, each saved. Later rounds' days are added to `taught`."""
        guide, validations = learner.guide, []
        if saved := self._workshop.load("learner"):
            learner.restore(saved)
            validations = [Validation(**row) for row in json.loads(bytes(saved["validations"].tolist()))]
        stops = [self._recipe.steps * part // _VALIDATIONS for part in range(_VALIDATIONS + 1)]
        for part, (first, stop) in enumerate(pairwise([0, *stops])):
            round_number, into_round = divmod(part - 1, _VALIDATIONS // _ROUNDS)
            if self._curriculum.days and round_number > 0 and not into_round:
                taught[_AUCTIONS] = Episodes.joined(
                    [taught[_AUCTIONS], self._practice(round_number, guide).to(self._device)]
                )
            if part < len(validations):
                continue
            for number in range(first, stop):
                learner.step(self._batch(taught, number, guide.scale), number)
            validations.append(self._validate(learner, held_out, stop))
            self._workshop.save(f"step-{stop}", guide.state_dict())
            rows = torch.tensor(
                list(json.dumps([vars(each) for each in validations]).encode()), dtype=torch.uint8
            )
            self._workshop.save("learner", learner.snapshot() | {"validations": rows})
        return validations

    def _first_model(self, taught: Mapping[str, Episodes]) -> Guide:
        if self._curriculum.start:
            return deepcopy(self._curriculum.start).to(self._device)
        with torch.random.fork_rng([]):
            torch.manual_seed(self._recipe.seed)
            guide = Guide(Size()).to(self._device)
        # Each source counts alike, or a feature that only one of them varies would seem constant.
        states = [episodes.states[episodes.taken] for episodes in taught.values()]
        guide.mean.copy_(torch.stack([each.mean(dim=0) for each in states]).mean(dim=0))
        guide.scale.copy_(
            torch.stack([(each - guide.mean).square().mean(dim=0) for each in states])
            .mean(dim=0)
            .sqrt()
            .clamp(min=0.03)
        )
        guide.target.copy_(
            torch.cat([episodes.to_go[:, 0] for episodes in taught.values()]).quantile(_TARGET_QUANTILE)
        )
        return guide

    def _batch(self, taught: Mapping[str, Episodes], number: int, scale: torch.Tensor) -> Episodes:
        """Drawn from the seed and the step's number alone, so that resuming changes nothing."""
        dice, sources = Dice(self._first_seed + number), list(taught.values())
        shares = torch.tensor([each.taken.numel() for each in sources]) ** 0.3
        episodes = sources[int((shares.cumsum(0)[:-1] < dice.uniform() * shares.sum()).sum())]
        size = min(STEPS_IN_A_BATCH // episodes.taken.shape[1], len(episodes))
        batch = episodes.rows((len(episodes) * dice.uniform(size)).long().clamp(max=len(episodes) - 1))
        # A few trajectories would be learned by heart, so the fewer there are, the more they are blurred.
        blur = min(3 / len(episodes) ** 0.5, 0.4) * dice.normal(len(batch), 1, len(scale)).to(scale)
        return replace(batch, states=batch.states + blur * scale)

    @torch.no_grad()
    def _validate(self, learner: Learner, held_out: Mapping[str, Episodes], step: int) -> Validation:
        each = [learner.losses(episodes) for episodes in held_out.values()]
        losses = {
            name: float(sum(some[name] for some in each)) / len(each) for name in each[0] if name != "q"
        }
        share = over = None
        if self._curriculum.days:
            days, best = self._held_out_days
            scores, is_over = judge(days, play(days, GuidedBidder(learner.guide)))
            share, over = float(scores.sum() / best.sum()), float(is_over.float().mean())
        played = f", {share:.1%} of the ceiling with {over:.0%} of days over" if share else ""
        self._progress(
            f"Step {step:,} of {self._recipe.steps:,}: critics' held-out error "
            f"{losses['critics']:.1f}{played}"
        )
        return Validation(step, **losses, share_of_ceiling=share, days_over=over)

    @cached_property
    def _held_out_days(self) -> tuple[Days, torch.Tensor]:
        count = self._curriculum.days
        days = self._simulated(count, count + 1 + count // 20)
        return days, ceiling(days)

    @cached_property
    def _days(self) -> Days:
        self._progress(f"Simulating {self._curriculum.days:,} days of AuctionNet's market")
        return self._simulated(0, self._curriculum.days)

    def _simulated(self, first: int, stop: int) -> Days:
        settings: tuple[Setting, ...] = ("usual", "other", "other", "usual", "shifting")
        days = (
            simulated_days([self._first_seed + day], settings[day % len(settings)])
            for day in range(first, stop)
        )
        return Days.joined(list(days)).to(self._device)

    def _practice(self, number: int, guide: Guide | None) -> Episodes:
        def make() -> Tensors:
            return vars(practised(self._days, guide, Dice(self._first_seed - 1 - number)).to("cpu"))

        return Episodes(**self._workshop.kept(f"days-{number}", make))

    def _drills(self) -> tuple[dict[str, Episodes], list[Leaves]]:
        count = self._curriculum.drills

        def make(first: int) -> Tensors:
            self._progress(f"Closed-loop trial {first + 1:,} of {count:,}")
            trials = [
                self._curriculum.drill(self._first_seed + each)
                for each in range(first, min(first + _DRILLS_AT_ONCE, count))
            ]
            episodes = Episodes.joined([episode for steps, _ in trials for episode in episodes_of(steps)])
            return vars(episodes) | vars(Leaves.joined([each for _, leaves in trials for each in leaves]))

        kept = [
            self._workshop.kept(f"drills-{first}", partial(make, first))
            for first in range(0, count, _DRILLS_AT_ONCE)
        ]
        leaves = [Leaves(each.pop("features"), each.pop("errors")) for each in kept]
        return {_DRILLS: Episodes.joined([Episodes(**each) for each in kept])} if kept else {}, leaves

    def _fit_leaf(self, guide: Guide, leaves: list[Leaves]) -> tuple[float, float]:
        self._progress("Fitting the search's leaf")
        examples = Leaves.joined(leaves)
        taught, held_out = (
            Leaves(examples.features[rows], examples.errors[rows])
            for rows in (slice(len(examples.errors) // 8, None), slice(len(examples.errors) // 8))
        )
        fit_leaf(guide.leaf, taught, self._recipe.seed)
        return float(held_out.errors.square().mean()), float(held_out.loss(guide.leaf).detach())
