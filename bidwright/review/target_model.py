"""One target's history, landscape and policy as a run saw them, beside the bid of AdLabs' formula."""

from datetime import date, timedelta

import numpy as np
import torch

from ad_account.account import total
from ad_account.columns import Mask
from ad_account.marketplaces import MICROS
from ad_market.rules import Record, adlabs
from bidwright.results import Range
from bidwright.review.studies import Study
from bidwright.review.views import AtBid, Formula, Option, Span, TargetModel
from bidwright.workspace import Workspace
from controller.portrait import curves_of, policy_of
from intents.plan import Plan

_LOWEST, _HIGHEST, _POINTS = 0.4, 2.0, 33
_FORMULA_DAYS = 28


def target_model(
    space: Workspace, run_id: int, study: Study, target_id: str, run_acos: float | None
) -> TargetModel:
    plan, index, believed = study.gate.plan, study.row_of(target_id), study.controller.believed
    bids = believed.current_bid[index] * torch.linspace(
        _LOWEST, _HIGHEST, _POINTS, device=believed.current_bid.device
    )
    curves = curves_of(believed, index, bids)
    columns = (bids, curves.clicks, curves.spend.T, curves.sales.T)
    options = zip(*(each.tolist() for each in policy_of(study.blueprint, index)), strict=True)
    return TargetModel(
        **space.identity,
        run=run_id,
        target_id=target_id,
        history=_history(plan, index),
        landscape=[
            AtBid(bid=bid, clicks=clicks, spend=_range(*spend), sales=_range(*sales))
            for bid, clicks, spend, sales in zip(*(each.tolist() for each in columns), strict=True)
        ],
        options=[
            Option(bid=ticks * space.market.tick / MICROS, anchor=anchor, policy=policy)
            for ticks, anchor, policy in options
        ],
        adlabs=_formula(plan, index, run_acos),
    )


def _range(low: float, mid: float, high: float) -> Range:
    return Range(low=low, mid=mid, high=high)


def _history(plan: Plan, index: int) -> list[Span]:
    history = plan.history
    return [
        Span(
            start=date.fromordinal(history.edges[span]),
            end=date.fromordinal(history.edges[span + 1] - 1),
            bid=float(history.bid[index, span]),
            **{
                name: float(history.metrics[name][index, span] / days)
                for name in ("clicks", "spend", "sales")
            },
        )
        for span, days in enumerate(history.days[index])
        if days
    ]


def _formula(plan: Plan, index: int, run_acos: float | None) -> Formula | None:
    """It aims at the ceiling of the target's objective, or else at the ACOS that the run forecasts."""
    account, history, market = plan.account, plan.history, plan.account.marketplace
    ceilings = (
        getattr(reach.goal, "max_acos", None) for reach in plan.goals if reach.number == plan.objective[index]
    )
    aim = float(next(ceilings, None) or run_acos or 0)
    spans = history.since(account.data_end - timedelta(_FORMULA_DAYS - 1))
    sums = {
        name: history.metrics[name][:, spans].sum(axis=1) for name in ("clicks", "orders", "spend", "sales")
    }
    parents: list[Mask] = [
        *(account.among(key, [account.targets[key][index]]) for key in ("ad_group_id", "campaign_id")),
        np.ones(len(account), np.bool_),
    ]
    parent = next((each for each in parents if total(sums["orders"], each) >= 1), None)
    if parent is None or not aim:
        return None
    clicks, orders, sales = (total(sums[name], parent) for name in ("clicks", "orders", "sales"))
    facts = {name: float(values[index]) for name, values in sums.items()} | {
        "bid": account.bids[index] / MICROS,
        "order_value": sales / orders,
        "clicks_per_order": clicks / orders,
        "campaign_sales_per_click": 0.0,
    }
    bid = adlabs(Record(**{name: torch.tensor([fact]) for name, fact in facts.items()}), torch.tensor(aim))
    return Formula(
        bid=max(round(bid.item(), market.decimals), market.min_bid / MICROS),
        target_acos=aim,
        days=int(np.diff(history.edges)[spans].sum()),
    )
