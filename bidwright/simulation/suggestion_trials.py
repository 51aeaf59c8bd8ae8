"""Closed-loop trials of suggestions, each worked out from records and filtered as in a run."""

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl
import torch
from torch import Tensor

from ad_account import records
from ad_account.account import assemble
from ad_account.marketplaces import MARKETPLACES, MICROS
from ad_account.sheet_rows import PLACEMENTS, SUGGESTED_ROWS
from ad_market.aims import Aim, Kind
from ad_market.market import Report
from ad_market.placed import PlacedMarket
from ad_market.terms import Terms, draw_terms, search_days, ten_click_rule
from ad_market.trial import WEEKS, usual_aim
from ad_market.world import HISTORY_DAYS, World
from bidwright.deciding import judged
from bidwright.simulation.bidder import FIRST_DAY, goals_for
from bidwright.simulation.records import Exporter, _metrics, conformed
from bidwright.suggestions.suggesting import suggest
from bidwright.suggestions.what_if import WhatIf
from controller.front import Controller
from filters.gate import Gate
from intents.goals import GoalsInForce
from intents.plan import Plan, make_plan

_US = MARKETPLACES["US"]


class _Desk:
    """The records of one simulated account, and each week's run on them."""

    def __init__(self, world: World, aim: Aim, today: int) -> None:
        self.exporter, stated = Exporter(world, FIRST_DAY, _US), goals_for(aim)
        self._goals = GoalsInForce(stated, (self.exporter.day(today),) * len(stated.goals))
        catalog = self.exporter.catalog(today)
        self.records: list[records.Record] = [
            replace(catalog, products=catalog.products.drop("stock", "units_per_day"))
        ]
        self._exports = pl.DataFrame(schema=records.EXPORTS)

    def run(
        self, sheet: records.BulkSheet, today: int, kinds: Collection[str]
    ) -> tuple[Plan, Controller, np.ndarray, pl.DataFrame]:
        self.records.append(replace(sheet, sequence=len(self.records)))
        plan = make_plan(assemble(_US, self.records, self._exports), self._goals, self.exporter.day(today))
        gate, controller = Gate(plan), Controller(plan, "cpu")
        proposal = controller.propose()
        bids = judged(gate, controller, proposal.bids).bids
        rows = pl.DataFrame(schema=SUGGESTED_ROWS)
        if kinds:
            suggested = suggest(gate, controller, proposal, bids)
            rows = suggested.rows.join(
                suggested.suggestions.filter(pl.col("kind").is_in(kinds)), on="number", how="semi"
            )
            stated = plan.account.per_target(rows)["value"]
            bids = np.where(stated.is_null().to_numpy(), bids, stated.fill_null(0).to_numpy())
        sent = pl.concat(
            [
                plan.account.targets.select(entity=pl.lit("target"), id="target_id", bid=bids).filter(
                    bids != plan.account.bids
                ),
                rows.filter(pl.col("entity") != "target").select("entity", "id", bid="value"),
            ]
        ).with_columns(goals=pl.lit(plan.goals_digest), after_import=len(self.records) - 1, day=plan.today)
        self._exports = pl.concat([self._exports, conformed(sent, records.EXPORTS)])
        return plan, controller, bids, rows


def settings_trial(
    world: World, seed: int, kind: Kind, kinds: Collection[str], weeks: int = WEEKS
) -> tuple[float, float, float]:
    """The score, the mean spend and the use of the limit, when the suggestions of `kinds` are all taken.

    The same world and seed give the same luck, whatever is taken.
    """
    market = PlacedMarket(world, seed)
    market.run_days(HISTORY_DAYS)
    aim = usual_aim(kind, market, seed)
    desk = _Desk(world, aim, market.day)
    market.split(1)
    for week in range(weeks):
        report = market.report(0, market.day - HISTORY_DAYS)
        desk.records.append(
            desk.exporter.daily_report(report, market.day, 14 if week else HISTORY_DAYS, len(desk.records))
        )
        plan, controller, bids, rows = desk.run(
            _placed_sheet(desk.exporter, market, report), market.day, kinds
        )
        settings = WhatIf(plan, controller).settings_in(rows)
        market.set_campaigns(
            torch.tensor(settings.percents).float(), torch.tensor(settings.budgets / MICROS).float()
        )
        market.bids = torch.tensor(bids / MICROS).float()[None]
        market.run_days(7)
    spend, sales = (market.totals(HISTORY_DAYS)[name].mean(dim=0) for name in ("spend", "sales"))
    worth = market.worth.double() / (7 * weeks)
    score = aim.score(spend, worth.sum(dim=-1), worth @ world.margin.double())
    return float(score), float(spend), float(aim.use_of_limit(spend, sales))


def _placed_sheet(exporter: Exporter, market: PlacedMarket, report: Report) -> records.BulkSheet:
    sheet = exporter.bulk_sheet(report, market.day)
    totals = {name: values.double().flatten() for name, values in market.by_placement(report).items()}
    placed = (
        sheet.campaigns.select("campaign_id")
        .join(pl.DataFrame({"placement": PLACEMENTS}), how="cross", maintain_order="left_right")
        .with_columns(
            percent=market.percents.flatten().long().numpy(),
            detail="placement",
            start=sheet.start,
            end=sheet.end,
            **_metrics(totals),
        )
    )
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
    terms, desk = draw_terms(world, seed), _Desk(world, Aim("profit"), HISTORY_DAYS)
    clicks, orders = search_days(terms, HISTORY_DAYS + 7 * weeks, seed)
    parents = desk.exporter.targets[terms.target.numpy()]
    named = parents.with_columns(
        detail=pl.format(
            "{} w{}",
            pl.when(match_type="auto").then("ad_group").otherwise("text"),
            pl.Series(terms.word.numpy()),
        )
    )
    loose = torch.tensor(named["match_type"].is_in(["broad", "auto"]).to_numpy())
    # A negative holds for its whole ad group, so that is where both rules count clicks.
    group = torch.tensor(
        named.select(pl.struct("ad_group_id", "detail").rank("dense")).to_series().cast(pl.Int64).to_numpy()
    )
    size = int(group.max()) + 1

    def by_group(values: Tensor) -> Tensor:
        return torch.zeros(size).index_add_(0, group, values * loose)

    profit, negated, lost, forgone = by_group(terms.profit), torch.zeros(size, dtype=torch.bool), 0.0, 0.0
    for today in range(HISTORY_DAYS, len(clicks), 7):
        seen = clicks[today - HISTORY_DAYS : today], orders[today - HISTORY_DAYS : today]
        if rule == "ten_clicks":
            negated |= ten_click_rule(*(by_group(each.sum(dim=0)) for each in seen))
        elif rule == "posterior":
            sheet = _term_sheet(desk.exporter, world, terms, named, *seen, today)
            del desk.records[1:]
            rows = desk.run(
                replace(sheet, negatives=_as_negatives(named.filter(negated[group].numpy()))),
                today,
                ["negatives"],
            )[3]
            hit = named.join(
                rows.select("ad_group_id", detail="text", hit=True),
                on=["ad_group_id", "detail"],
                how="left",
                maintain_order="left",
            )
            negated[group[torch.tensor(hit["hit"].is_not_null().to_numpy())]] = True
        clicks[today:] *= ~negated[group]
        orders[today:] *= ~negated[group]
        lost += float((-profit).clamp(min=0)[~negated].sum()) / weeks
        forgone += float(profit.clamp(min=0)[negated].sum()) / weeks
    return Waste(
        lost,
        forgone,
        float(by_group(terms.clicks * terms.price).sum()),
        int(negated.sum()),
        int((negated & (profit > 0)).sum()),
    )


def _as_negatives(terms: pl.DataFrame) -> pl.DataFrame:
    rows = terms.with_columns(
        negative_id=pl.col("ad_group_id") + pl.col("detail"), text="detail", match_type=pl.lit("exact")
    )
    return conformed(rows, records.NEGATIVES)


def _term_sheet(
    exporter: Exporter,
    world: World,
    terms: Terms,
    named: pl.DataFrame,
    clicks: Tensor,
    orders: Tensor,
    today: int,
) -> records.BulkSheet:
    figures = {
        "impressions": clicks * 100,
        "clicks": clicks,
        "spend": clicks * terms.price,
        "orders": orders,
        "units": orders,
        "sales": orders * terms.order_value,
    }
    of_targets = {
        name: torch.zeros(len(values), len(world.targets)).index_add_(1, terms.target, values)
        for name, values in figures.items()
    }
    sheet = exporter.bulk_sheet(Report(world.first_bid, **of_targets), today)
    rows = named.with_columns(
        start=sheet.start,
        end=sheet.end,
        **_metrics({name: values.double().sum(dim=0) for name, values in figures.items()}),
    )
    return replace(sheet, search_terms=conformed(rows.filter(pl.col("clicks") > 0), records.REPORT_ROWS))
