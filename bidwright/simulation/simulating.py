"""`simulate`: bidders side by side, in a preset market or one fitted to an account."""

from collections.abc import Callable, Sequence
from typing import cast, get_args

from pydantic import ValidationError

from ad_account.errors import Refusal
from ad_market.aims import Kind
from ad_market.shop import tea_shop
from ad_market.world import PRESETS, World, draw_world
from bidwright.results import Simulation
from bidwright.simulation.contest import ORACLE, Trial, bidder_named, scores, trial
from bidwright.simulation.fitting import fitted_worlds, unit_of
from intents.goals import Budget, Efficiency
from intents.goals_file import describe_problem
from intents.plan import Plan

OWN_ACCOUNT = "account"
_USUAL_BIDDERS = ("bidwright", "adlabs", "shrunk-rpc", "steps", "hold")
_SIZES = {"targets": (20, 200_000), "weeks": (1, 104), "seeds": (1, 1000), "seed": (0, 10**9)}


def simulate(
    plan: Plan | None,
    market: str,
    goal: str,
    limit: str | float | None,
    bidders: Sequence[str],
    sizes: dict[str, int],
    device: str,
    progress: Callable[[int, int], None],
) -> Simulation:
    """`plan` is the account's, if the market is to be fitted to it. `sizes` holds the keys of `_SIZES`."""
    for name, value, choices in [("market", market, [*PRESETS, OWN_ACCOUNT]), ("goal", goal, get_args(Kind))]:
        if value not in choices:
            raise Refusal(
                f"“{value}” is not a {name} for a trial.",
                f"The choices are {', '.join(choices)}.",
                place=f"--{name}",
            )
    for name, (least, most) in _SIZES.items():
        if not least <= sizes[name] <= most:
            raise Refusal(
                f"{sizes[name]} is out of range.",
                f"It must be from {least:,} to {most:,}.",
                place=f"--{name}",
            )
    names = [name for name in dict.fromkeys(bidders or _USUAL_BIDDERS) if name != ORACLE]
    for name in names:
        bidder_named(name, device)
    unit, stated = unit_of(plan) if plan else 1.0, _limit(goal, limit)

    def preset(seed: int) -> World:
        return draw_world(tea_shop(sizes["targets"]), PRESETS[market], seed)

    worlds = fitted_worlds(plan, device, needs_margins=goal == "profit") if plan else preset
    in_market = stated / unit if stated and goal == "budget" else stated
    trials: list[Trial] = []
    for seed in range(sizes["seed"], sizes["seed"] + sizes["seeds"]):
        progress(len(trials) + 1, sizes["seeds"])
        trials.append(trial(worlds(seed), seed, cast(Kind, goal), in_market, names, sizes["weeks"], device))
    return Simulation(
        marketplace=plan.account.marketplace.code if plan else "US",
        market=market,
        goal=goal,
        limit=stated,
        **sizes | ({"targets": int(plan.running_before.sum())} if plan else {}),
        bidders=sorted(scores(trials, names, unit), key=lambda score: -score.share_of_oracle),
    )


def _limit(goal: str, limit: str | float | None) -> float | None:
    if limit is None:
        return None
    if goal == "profit":
        raise Refusal(
            "A trial for profit has no limit.", "Leave it out, or choose another --goal.", place="--limit"
        )
    try:
        if goal == "acos":
            return float(Efficiency.model_validate({"max_acos": limit}).max_acos)
        return float(Budget.model_validate({"amount": limit, "period": "day"}).amount)
    except ValidationError as invalid:
        raise describe_problem(invalid.errors()[0]).at("--limit") from invalid
