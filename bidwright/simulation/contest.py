"""Trials over several seeds, summed up for each bidder against the oracle."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, cast, get_args

import numpy as np
import torch

from ad_account.columns import Floats
from ad_account.errors import Refusal
from ad_market.aims import Aim, Kind
from ad_market.market import Market
from ad_market.oracle import Oracle
from ad_market.rules import FORMULAS, RuleBidder
from ad_market.trial import Bidder, Outcome, run_trial, usual_aim, with_history
from ad_market.world import World
from bidwright.results import BidderScore
from bidwright.simulation.bidder import BidwrightBidder
from controller.parts import DEFAULT_PARTS, Pacing, Parts

ORACLE = "oracle"
_SWITCHES = [name for name, value in vars(DEFAULT_PARTS).items() if isinstance(value, bool)]
# Student's t at 97.5%, by degrees of freedom. Beyond the table, Cornish and Fisher's first term is enough.
_T = {1: 12.71, 2: 4.30, 3: 3.18, 4: 2.78, 5: 2.57, 6: 2.45}


def bidder_named(name: str, device: str) -> Callable[[Market, int, Aim], Bidder]:
    """`adlabs`, `adlabs:1.2` with its target ACOS scaled, `bidwright`, or `bidwright:search=on,leash=3`."""
    base, _, options = name.partition(":")
    try:
        if base == ORACLE and not options:
            return Oracle
        if base in FORMULAS and 0 < (scale := float(options or 1)) < 100:
            return lambda market, _, aim: RuleBidder(FORMULAS[base], market.world, aim, scale)
        if base == "bidwright":
            settings = dict(option.split("=") for option in options.split(",") if option)
            daily, leash = _switch(settings.pop("daily", "on")), float(settings.pop("leash", 1))
            pacing = cast(Pacing, settings.pop("pacing", "guide"))
            switches: dict[str, Any] = {part: _switch(state) for part, state in settings.items()}
            parts = Parts(leash=leash, pacing=pacing, **switches)
            if 0 < leash < 1e4 and pacing in get_args(Pacing) and set(switches) <= set(_SWITCHES):
                return lambda market, _, aim: BidwrightBidder(market, aim, parts, daily=daily, device=device)
    except KeyError, TypeError, ValueError:
        pass
    raise Refusal(
        f"“{name}” is not a bidder.",
        f"The bidders are bidwright, {', '.join(FORMULAS)} and {ORACLE}. A "
        "rule takes a scale, like adlabs:1.2. "
        f"Bidwright takes leash=NUMBER, pacing={'|'.join(get_args(Pacing))}, and on or off for daily, "
        f"{', '.join(_SWITCHES)}, like bidwright:search=on.",
        place="--bidder",
    )


def _switch(state: str) -> bool:
    return {"on": True, "off": False}[state]


@dataclass(frozen=True)
class Trial:
    """Seat 0 is the oracle's. `covered` gives, by seat, the share of weeks inside each forecast range."""

    outcome: Outcome
    covered: Mapping[int, tuple[float, float]]


def trial(
    world: World, seed: int, kind: Kind, limit: float | None, names: Sequence[str], weeks: int, device: str
) -> Trial:
    """Without a `limit`, one is drawn near what the account has been doing."""
    seated: dict[int, Bidder] = {}

    def seating(name: str, market: Market, seat: int, aim: Aim) -> Bidder:
        return seated.setdefault(seat, bidder_named(name, device)(market, seat, aim))

    market = with_history(world, seed)
    aim = Aim(kind, limit) if limit else usual_aim(kind, market, seed)
    outcome = run_trial(market, aim, [partial(seating, name) for name in (ORACLE, *names)], weeks)
    covered = {
        seat: (
            float(
                np.mean(
                    [
                        week.spend.low <= spent <= week.spend.high
                        for week, spent in zip(bidder.forecasts, outcome.spend[:, seat], strict=True)
                    ]
                )
            ),
            float(
                np.mean(
                    [
                        week.sales.low <= sold <= week.sales.high
                        for week, sold in zip(bidder.forecasts, outcome.sales[:, seat], strict=True)
                    ]
                )
            ),
        )
        for seat, bidder in seated.items()
        if isinstance(bidder, BidwrightBidder)
    }
    return Trial(outcome, covered)


def shares_of_oracle(trials: Sequence[Trial]) -> Floats:
    """(trial, seat). Profit can be near zero, so gaps are scaled by at least a tenth of oracle spend."""
    scores = torch.stack([each.outcome.score for each in trials]).numpy()
    least = np.array([0.1 * float(each.outcome.spend[:, 0].mean()) + 1e-9 for each in trials])
    return np.asarray(1 - (scores[:, :1] - scores) / np.maximum(scores[:, 0], least)[:, None])


def half_interval(values: Floats) -> float | None:
    """Half the width of the 95% interval of the values' mean."""
    freedom = len(values) - 1
    return (
        _T.get(freedom, 1.96 + 2.8 / max(freedom, 1)) * float(values.std(ddof=1)) / len(values) ** 0.5
        if freedom
        else None
    )


def scores(trials: Sequence[Trial], names: Sequence[str], unit: float = 1.0) -> Iterator[BidderScore]:
    shares, outcomes = shares_of_oracle(trials), [each.outcome for each in trials]
    for seat, name in enumerate((ORACLE, *names)):
        spend, sales = (
            unit * torch.stack([getattr(each, figure)[:, seat] for each in outcomes])
            for figure in ("spend", "sales")
        )
        uses = [float(each.use_of_limit[seat]) for each in outcomes if each.aim.kind != "profit"]
        covered = (
            np.mean([each.covered[seat] for each in trials], axis=0).tolist()
            if seat in trials[0].covered
            else [None, None]
        )
        yield BidderScore(
            bidder=name,
            share_of_oracle=shares[:, seat].mean(),
            interval=half_interval(shares[:, seat]),
            spend=float(spend.mean()),
            sales=float(sales.mean()),
            highest_use_of_limit=min(max(uses), 1e6) if uses else None,
            spend_covered=covered[0],
            sales_covered=covered[1],
            weekly_spend=spend.mean(dim=0).tolist(),
            weekly_sales=sales.mean(dim=0).tolist(),
        )
