"""The controller's one door: an account and its goals in, bids and forecasts out."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl
import torch
from numpy.typing import NDArray
from torch import Tensor

from ad_account.clusters import clusters_of
from ad_account.columns import Floats, Integers, Mask, digest
from ad_account.errors import Refusal
from ad_account.forecast import Forecast, Outlook, Range
from ad_account.marketplaces import MICROS
from controller.beliefs import form_beliefs
from controller.blueprint import Problem, draw_blueprint, frontier, wanted_bids
from controller.evidence import TINY, Evidence
from controller.forecast import Results, deviation, eighty_percent_range, expect
from controller.guide.model import Guide, shipped
from controller.guide.pools import Pace, Period, Step, paced
from controller.hours import Hours, conversion_factors
from controller.parts import DEFAULT_PARTS, Parts
from controller.prices import Pools
from controller.tiers import refined_bids
from intents.bounds import narrow
from intents.clock import earlier_hours, hour_now
from intents.plan import Plan
from intents.pools import Pool, pools_of
from intents.restraint import our_bounds
from intents.rules import Rule
from intents.worth import worth_of

# Limits that only slow a bid down. Given time, it can pass them.
_PASSING = {
    Rule.STEP_LIMIT,
    Rule.NO_NEW_DATA,
    Rule.MOVED_THIS_WEEK,
    Rule.SHORT_HISTORY,
    Rule.PARTIAL_DATA,
    Rule.STALE_DATA,
}


@dataclass(frozen=True)
class Proposal:
    """Bids are micros per target.

    Attributes:
        wanted: the bid if no limit on single bids applied.
        unpriced: the bid if no pooled goal applied.
        click_value: what one more click is worth, in currency, once every pooled goal has its say.
        prices: per pool, its dual price. A positive one means that the goal binds.
        within_reach: per pool, whether steps over later runs could meet it.
        paces: per pool, how it was paced.
    """

    bids: Integers
    wanted: Integers
    unpriced: Integers
    click_value: Floats
    prices: list[float]
    within_reach: list[bool]
    paces: list[Pace]


@dataclass(frozen=True)
class Memory:
    """What pacing brings to a run: earlier runs' steps, oldest first, and any model but the shipped one."""

    steps: Sequence[Step] = ()
    guide: Guide | None = None


NO_MEMORY = Memory()


def choose_device(name: str) -> str:
    if name == "cuda" and not torch.cuda.is_available():
        raise Refusal("BIDWRIGHT_DEVICE is cuda, but torch finds no CUDA device.", "Set it to cpu or auto.")
    return name if name != "auto" else "cuda" if torch.cuda.is_available() else "cpu"


class Controller:
    """Beliefs about one account on one day, and the bids and forecasts that follow from them."""

    def __init__(self, plan: Plan, device: str, parts: Parts = DEFAULT_PARTS) -> None:
        self.parts = parts
        self._plan, self.device, self._tick = plan, choose_device(device), plan.account.marketplace.tick
        self._bounds = our_bounds(plan)
        self.believed = form_beliefs(self._evidence, parts)

    def propose(self, memory: Memory = NO_MEMORY) -> Proposal:
        """Bids within limits worked out from the goals, apart from the filters that will judge them."""
        problem, legal = self.problem, narrow(self._bounds)
        blueprint = draw_blueprint(self.believed, problem, self.parts)
        guide, generator = (memory.guide or shipped(self.device)).to(self.device), self._generator()
        periods = [_period(pool) for pool in self._limits]
        blueprint, paces = paced(
            self.believed, problem, blueprint, periods, memory.steps, guide, self.parts, generator
        )
        refined = refined_bids(
            self._evidence, self.believed, problem, blueprint, self.parts, generator, guide.leaf
        )
        duals, unpriced, least_usage = blueprint.prices, blueprint.unpriced, blueprint.least_usage
        # Its tables are the largest thing in a run, and the next step makes as much again.
        del blueprint
        wanted = wanted_bids(
            self.believed, problem, duals, self._plan.account.marketplace.min_bid / self._tick
        )
        prices = duals.float()
        cost = problem.has_objective + prices @ problem.pools.member
        bids, free = legal.nearest(self._micros(refined)), self._micros(wanted)
        stopped = np.where(free > bids, bids == legal.highest, bids == legal.lowest)
        return Proposal(
            bids=bids,
            wanted=np.where(stopped, free, bids),
            unpriced=legal.nearest(self._micros(unpriced)),
            click_value=_array(
                torch.where(cost > 0, (problem.worth + prices @ problem.pools.allowance) / cost, torch.nan)
            ),
            prices=duals.tolist(),
            within_reach=(least_usage <= problem.pools.limit).tolist(),
            paces=paces,
        )

    def frontier(self) -> Iterator[Outlook]:
        """The most sales at each level of spend, lowest first, once step limits have had their time."""
        for ticks in frontier(self.believed, self.problem):
            yield self.outlook(self._micros(ticks), self._plan.running)

    def outlook(self, bids: Integers | Floats, running: Mask) -> Outlook:
        """Expected results at bids in micros. One that Amazon would refuse counts as the nearest it takes."""
        return Outlook(**{name: _array(values) for name, values in vars(self._expect(bids, running)).items()})

    def forecast(self, bids: Integers | Floats, running: Mask) -> Forecast:
        after, value = self._expect(bids, running), self.believed.conversion.order_value
        one, zero = torch.ones_like(value), torch.zeros_like(value)
        spread = deviation(
            self.believed, self._today, after, torch.stack([one, zero]), torch.stack([zero, value])
        )
        mean = torch.stack([after.spend, after.sales]).sum(dim=-1, dtype=torch.float64)
        spend, sales = (Range(*ends) for ends in eighty_percent_range(mean, spread).T.tolist())
        return Forecast(spend, sales, float(after.clicks.sum()), float(after.orders.sum()))

    def beliefs(self) -> dict[str, Floats]:
        """The beliefs behind each bid, for explaining it."""
        conversion = self.believed.conversion
        low, _, high = eighty_percent_range(conversion.rate, conversion.rate_variance.sqrt())
        nudges = self.believed.current_bid.unsqueeze(-1) * low.new_tensor([-0.05, 0.05]).exp()
        elasticity = (self.believed.at(nudges)[0] + 1e-30).log().diff(dim=-1).squeeze(-1) / 0.1
        columns = {
            "conversion": conversion.rate,
            "conversion_low": low,
            "conversion_high": high.clamp(max=1),
            "pool_conversion": conversion.pool_rate,
            "order_value": conversion.order_value,
            "elasticity": elasticity,
            "market_moved": self.believed.moved,
        }
        return {name: _array(values) for name, values in columns.items()}

    @cached_property
    def problem(self) -> Problem:
        plan, worth, pools = self._plan, worth_of(self._plan), self._limits
        legal, lasting = (
            narrow(self._bounds),
            narrow([bound for bound in self._bounds if bound.rule not in _PASSING]),
        )
        conversion, counts_units = self.believed.conversion, self._tensor(worth.counts_units)
        unit_price = (conversion.order_value / conversion.units_per_order)[counts_units].mean()
        order_worth = torch.where(
            counts_units, conversion.units_per_order * unit_price, conversion.order_value
        )
        return Problem(
            worth=conversion.rate
            * self._hourly_conversion()
            * (self._tensor(worth.per_sale) * order_worth + self._tensor(worth.per_order)),
            has_objective=self._tensor(worth.has_objective),
            running=self._tensor(plan.running),
            lowest=self._ticks(legal.lowest),
            highest=self._ticks(legal.highest),
            lowest_ever=self._ticks(lasting.lowest),
            highest_ever=self._ticks(lasting.highest),
            pools=self._pools(pools),
            banked=self._tensor(np.array([pool.banked for pool in pools], np.float32)),
            tick=self._tick / MICROS,
        )

    @cached_property
    def _limits(self) -> list[Pool]:
        return pools_of(self._plan)

    def _hourly_conversion(self) -> Tensor | float:
        """In a run during the day, a click is valued as in the coming hours."""
        if not (now := hour_now(self._plan)):
            return 1.0
        account, campaign = self._plan.account, self._evidence.campaign
        numbers = dict(zip(account.targets["campaign_id"], campaign.tolist(), strict=True))
        rows = earlier_hours(self._plan)[0]
        columns = (
            rows["row"].cast(int).fill_null(-1),
            rows["campaign_id"].replace_strict(numbers, default=-1, return_dtype=pl.Int64),
            rows["hour"].cast(int),
            *(rows[name].cast(float) for name in ("clicks", "orders")),
        )
        return conversion_factors(Hours(*(self._tensor(each.to_numpy()) for each in columns)), now, campaign)

    @cached_property
    def _today(self) -> Results:
        return self._expect(self._plan.account.bids, self._plan.running_before)

    def _expect(self, bids: Integers | Floats, running: Mask) -> Results:
        market = self._plan.account.marketplace
        usable = np.clip(
            np.where(np.isfinite(bids), bids, self._plan.account.bids), market.min_bid, market.max_bid
        )
        return expect(self.believed, self._tensor(usable / MICROS), self._tensor(running))

    @cached_property
    def _evidence(self) -> Evidence:
        account, history = self._plan.account, self._plan.history
        all_usable = history.usable.all()
        # Days without stock, or left out by their owner, say nothing about the target.
        observed = {
            name: values if all_usable else values * history.usable
            for name, values in {**history.metrics, "days": history.days}.items()
        }
        columns = observed | {
            "age": history.edges[-1] - (history.edges[:-1] + history.edges[1:]) / 2,
            "reliability": history.reliability,
            "arrived": history.arrived if self.parts.late_orders else np.ones_like(history.arrived),
            "bid": history.bid,
            "bid_certainty": history.bid_certainty,
            "current_bid": account.bids / MICROS,
            "uplift": account.floats("uplift"),
            "max_uplift": account.floats("max_uplift"),
            "price": account.floats("price") / MICROS,
            "product": account.groups("product"),
            "ad_group": account.groups("ad_group_id"),
            "campaign": account.groups("campaign_id"),
            "clusters": clusters_of(account) * self.parts.clusters,
            "campaign_budget": np.nan_to_num(account.floats("daily_budget") / MICROS, nan=np.inf) + TINY,
            "running": self._plan.running_before,
        }
        return Evidence(**{name: self._tensor(values) for name, values in columns.items()})

    def _generator(self) -> torch.Generator:
        """Seeded by the run's inputs, so that the same inputs give the same bids."""
        content = (self._plan.account.bids, self._plan.history.total("clicks"))
        return torch.Generator().manual_seed(zlib.crc32(b"".join(each.tobytes() for each in content)))

    def _pools(self, pools: Sequence[Pool]) -> Pools:
        shape, conversion = (len(pools), len(self._plan.account)), self.believed.conversion
        member, per_sale, per_order = (
            self._tensor(np.array([pool.targets * term(pool) for pool in pools], np.float32).reshape(shape))
            for term in (lambda _: 1, lambda pool: pool.per_sale, lambda pool: pool.per_order)
        )
        limit = torch.tensor([pool.per_day for pool in pools], dtype=torch.float64, device=self.device)
        return Pools(member, conversion.rate * (per_sale * conversion.order_value + per_order), limit)

    def _tensor(self, values: NDArray[np.generic]) -> Tensor:
        """It shares their memory where it can, so it is only ever read."""
        dtype = torch.float32 if values.dtype.kind == "f" else None
        return torch.as_tensor(np.require(values, requirements="W"), dtype=dtype, device=self.device)

    def _ticks(self, micros: Integers) -> Tensor:
        return self._tensor(np.maximum(np.round(micros / self._tick), 1))

    def _micros(self, ticks: Tensor) -> Integers:
        """Back to micros. A bid in force that is not a whole tick stays exactly as it is."""
        current, chosen = self._plan.account.bids, ticks.long().cpu().numpy()
        return np.where(chosen == np.round(current / self._tick), current, chosen * self._tick)


def _period(pool: Pool) -> Period:
    facts, goal = vars(pool.progress).copy(), pool.reach.goal.model_dump_json(exclude={"said"})
    return Period(digest(goal, str(facts.pop("start")))[:16], **facts)


def _array(values: Tensor) -> Floats:
    return values.double().cpu().numpy()
