"""Closed-loop trials of suggestions, each worked out from records and filtered as in a run."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from functools import partial

import polars as pl
import torch
from torch import Tensor

from ad_account import records
from ad_account.columns import Integers
from ad_account.marketplaces import MARKETPLACES, MICROS
from ad_account.sheet_rows import SUGGESTED_ROWS
from ad_market.aims import Aim, Kind
from ad_market.market import Market, Report
from ad_market.placed import PlacedMarket
from ad_market.terms import Terms, draw_terms, search_days, ten_click_rule
from ad_market.trial import WEEKS, usual_aim
from ad_market.world import HISTORY_DAYS, World
from bidwright.simulation.bidder import FIRST_DAY, BidwrightBidder
from bidwright.simulation.records import Exporter, as_metrics, conformed, placement_rows
from bidwright.suggestions.suggesting import bids_in, suggest
from bidwright.suggestions.what_if import WhatIf
from controller.parts import DEFAULT_PARTS
from filters.gate import Gate


class _Taker(BidwrightBidder):
    """A bidder that also uploads every suggestion of some kinds. `more` adds to each sheet what they need."""

    def __init__(
        self,
        market: Market,
        aim: Aim,
        kinds: Collection[str],
        more: Callable[[records.BulkSheet, Report], records.BulkSheet],
        *,
        daily: bool,
    ) -> None:
        super().__init__(market, aim, DEFAULT_PARTS, daily=daily)
        self._kinds, self._more = kinds, more
        self.taken = pl.DataFrame(schema=SUGGESTED_ROWS)

    def _sheet(self, report: Report, today: int) -> records.BulkSheet:
        return self._more(super()._sheet(report, today), report)

    def _uploaded(self, gate: Gate, bids: Integers) -> tuple[Integers, pl.DataFrame]:
        if self._kinds:
            suggested = suggest(gate, self.controller, self.proposal, bids)
            chosen = suggested.suggestions.filter(pl.col("kind").is_in(self._kinds))
            self.taken = suggested.rows.join(chosen, on="number", how="semi")
        self.settings = WhatIf(gate.plan, self.controller).settings_in(self.taken)
        others = self.taken.filter(pl.col("entity") != "target").select("entity", "id", bid="value")
        return bids_in(gate.plan.account, self.taken, bids), others


def settings_trial(
    world: World, seed: int, kind: Kind, kinds: Collection[str], weeks: int = WEEKS
) -> tuple[float, float, float]:
    """The score, the mean spend and the use of the limit, when the suggestions of `kinds` are all taken.

    The same world and seed give the same luck, whatever is taken.
    """
    market = PlacedMarket(world, seed)
    market.run_days(HISTORY_DAYS)
    aim = usual_aim(kind, market, seed)
    bidder = _Taker(market, aim, kinds, partial(_with_placements, market), daily=True)
    market.split(1)
    for _ in range(weeks):
        market.bids = bidder(market.report(0, market.day - HISTORY_DAYS))[None]
        percents, budgets = bidder.settings.percents, bidder.settings.budgets / MICROS
        market.set_campaigns(torch.tensor(percents).float(), torch.tensor(budgets).float())
        market.run_days(7)
    spend, sales = (market.totals(HISTORY_DAYS)[name].mean(dim=0) for name in ("spend", "sales"))
    worth = market.worth.double() / (7 * weeks)
    score = aim.score(spend, worth.sum(dim=-1), worth @ world.margin.double())
    return float(score), float(spend), float(aim.use_of_limit(spend, sales))


def _with_placements(market: PlacedMarket, sheet: records.BulkSheet, report: Report) -> records.BulkSheet:
    placed = placement_rows(market, sheet, report)
    budgets = (market.world.budget.double() * MICROS).long().numpy()
    return replace(
        sheet,
        campaigns=sheet.campaigns.with_columns(daily_budget=budgets),
        adjustments=conformed(placed, records.ADJUSTMENTS),
        placements=conformed(placed, records.REPORT_ROWS),
    )


@dataclass(frozen=True)
class Waste:
    """Expected money a day, against knowing every term's true rate.

    `lost` is what terms that lose money lost before they were negated, and `forgone` what negated terms
    that earn money would have earned. `spend` is that of all broad and auto targets with nothing negated.
    """

    lost: float
    forgone: float
    spend: float
    negated: int
    wrongly: int


def negation_trial(world: World, seed: int, rule: str, weeks: int = WEEKS) -> Waste:
    """`rule` is posterior, ten_clicks or none. Each week it sees 60 days, and bids stay as they are."""
    terms = draw_terms(world, seed)
    clicks, orders = search_days(terms, HISTORY_DAYS + 7 * weeks, seed)
    stem = pl.when(match_type="auto").then("ad_group").otherwise("text")
    parents = Exporter(world, FIRST_DAY, MARKETPLACES["US"]).targets[terms.target.numpy()]
    named = parents.with_columns(detail=pl.format("{} w{}", stem, pl.Series(terms.word.numpy())))
    loose = torch.tensor(named["match_type"].is_in(["broad", "auto"]).to_numpy())
    # A negative holds for its whole ad group, so that is where both rules count clicks.
    group = torch.tensor(
        named.select(pl.struct("ad_group_id", "detail").rank("dense").cast(pl.Int64)).to_series().to_numpy()
    )

    def by_group(values: Tensor) -> Tensor:
        return torch.zeros(int(group.max()) + 1).index_add_(0, group, values * loose)

    profit, lost, forgone = by_group(terms.profit), 0.0, 0.0
    negated = torch.zeros_like(profit, dtype=torch.bool)
    for today in range(HISTORY_DAYS, len(clicks), 7):
        seen = clicks[today - HISTORY_DAYS : today], orders[today - HISTORY_DAYS : today]
        if rule == "ten_clicks":
            negated |= ten_click_rule(*(by_group(each.sum(dim=0)) for each in seen))
        elif rule == "posterior":
            negated[group[_by_posterior(world, terms, named, negated[group], *seen)]] = True
        clicks[today:] *= ~negated[group]
        orders[today:] *= ~negated[group]
        lost += float((-profit).clamp(min=0)[~negated].sum()) / weeks
        forgone += float(profit.clamp(min=0)[negated].sum()) / weeks
    spend = float(by_group(terms.clicks * terms.price).sum())
    return Waste(lost, forgone, spend, int(negated.sum()), int((negated & (profit > 0)).sum()))


def _by_posterior(
    world: World, terms: Terms, named: pl.DataFrame, negated: Tensor, clicks: Tensor, orders: Tensor
) -> Tensor:
    """(term,) those that a run for profit negates, given one bulk sheet with these (day, term) figures."""
    figures = {
        "impressions": clicks * 100,
        "clicks": clicks,
        "spend": clicks * terms.price,
        "orders": orders,
        "units": orders,
        "sales": orders * terms.order_value,
    }

    def with_terms(sheet: records.BulkSheet, _: Report) -> records.BulkSheet:
        totals = as_metrics({name: values.double().sum(dim=0) for name, values in figures.items()})
        rows = named.with_columns(start=sheet.start, end=sheet.end, **totals).filter(pl.col("clicks") > 0)
        negatives = named.filter(negated.numpy()).with_columns(
            negative_id=pl.col("ad_group_id") + pl.col("detail"), text="detail", match_type=pl.lit("exact")
        )
        return replace(
            sheet,
            search_terms=conformed(rows, records.REPORT_ROWS),
            negatives=conformed(negatives, records.NEGATIVES),
        )

    blank = torch.zeros(len(clicks), len(world.targets))
    bidder = _Taker(Market(world, 0), Aim("profit"), ["negatives"], with_terms, daily=False)
    bidder(
        Report(
            world.first_bid,
            **{name: blank.index_add(1, terms.target, values) for name, values in figures.items()},
        )
    )
    hit = bidder.taken.select("ad_group_id", detail="text", hit=True)
    return torch.tensor(
        named.join(hit, on=["ad_group_id", "detail"], how="left", maintain_order="left")["hit"]
        .is_not_null()
        .to_numpy()
    )
