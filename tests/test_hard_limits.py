"""No written bid breaks a hard limit, whatever the account, the goals or the controller.

The limits are worked out here afresh, bid by bid in Decimal, with none of the product's code.
"""

from contextlib import nullcontext
from dataclasses import replace
from decimal import ROUND_CEILING, ROUND_FLOOR, Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
from hypothesis import given, reject, settings
from hypothesis import strategies as st

from bidwright import Refusal
from controller.front import Controller
from tests.shop import Keyword, Shop

CENT, ENDLESS = Decimal("0.01"), Decimal(10**9)
GROUPS = ["a", "b", "c"]
cents = st.integers(2, 400).map(lambda number: number / 100)
fractions = st.integers(0, 100).map(lambda number: number / 100)


@st.composite
def accounts(draw):
    keywords = []
    for number in range(draw(st.integers(1, 9))):
        clicks, bid, group = (
            draw(st.sampled_from([0, 1, 12, 300, 5000])),
            draw(cents),
            draw(st.sampled_from(GROUPS)),
        )
        orders, cpc = round(clicks * draw(fractions) / 3), bid * draw(st.sampled_from([0.3, 0.9, 2.5]))
        state = draw(st.sampled_from(["enabled"] * 5 + ["paused"]))
        keywords.append(
            Keyword(
                str(number + 1), bid, clicks, orders, cpc, state=state, group=group, campaign=group.upper()
            )
        )
    stock = {group: draw(st.sampled_from([0, 20, 900, 900])) for group in GROUPS}
    budgets = {group.upper(): draw(st.sampled_from([3, 40, 5000])) for group in GROUPS}
    return keywords, stock, budgets


def goals_over(ids):
    def goal(kind, optional=None, **fields):
        scope = st.lists(st.sampled_from(ids), min_size=1, unique=True).map(
            lambda chosen: {"target_ids": chosen}
        )
        return st.fixed_dictionaries(
            {"kind": st.just(kind), **fields}, optional={"scope": scope, **(optional or {})}
        )

    ceilings = st.integers(2, 150).map(lambda number: number / 100)
    objectives = [
        goal("efficiency", max_acos=ceilings),
        goal("cpa", max_cpa=cents),
        goal("profit", {"min_margin": st.just(0.1)}),
        goal("grow"),
        goal("liquidate"),
    ]
    limits = [
        goal("budget", amount=st.integers(1, 900), period=st.sampled_from(["day", "week", "month", "total"])),
        goal("bid_limits", max_bid=cents),
        goal("bid_limits", min_bid=cents),
        goal("step_limit", {"max_down": fractions}, max_up=fractions),
        *(goal(kind) for kind in ("protect", "freeze", "pause", "stock_guard")),
    ]
    return st.tuples(
        st.lists(st.one_of(objectives), max_size=3), st.lists(st.one_of(limits), max_size=5)
    ).map(lambda both: both[0] + both[1])


def limits_in_order(keyword, goals, stock, budget):
    old = Decimal(str(keyword.bid))
    mine = [goal for goal in goals if keyword.id in goal.get("scope", {}).get("target_ids", [keyword.id])]
    kinds = {goal["kind"] for goal in mine}

    def stated(field):
        return [Decimal(str(goal[field])) for goal in mine if field in goal]

    if keyword.state == "paused" or "pause" in kinds:
        yield old, old
    yield Decimal("0.02"), Decimal(min(1000, budget))
    if "freeze" in kinds:
        yield old, old
    if stock == 0:
        yield 0, old
    yield max(stated("min_bid"), default=0), min(stated("max_bid"), default=ENDLESS)
    if "stock_guard" in kinds and stock < 14 * 5:
        yield 0, old * (Decimal("0.3") + Decimal("0.7") * stock / 70) + CENT / 2
        return
    if "protect" in kinds:
        yield old, ENDLESS
    down, up = (min(stated(field), default=Decimal("0.25")) for field in ("max_down", "max_up"))
    yield (
        min((old * (1 - down)).quantize(CENT, ROUND_CEILING), old - CENT),
        max((old * (1 + up)).quantize(CENT, ROUND_FLOOR), old + CENT),
    )


def legal_range(limits):
    lowest, highest = Decimal(0), ENDLESS
    for floor, ceiling in limits:
        lowest, highest = min(max(lowest, floor), highest), max(min(highest, ceiling), lowest)
    return lowest, highest


def wild_controller(seed):
    honest, random = Controller.propose, np.random.default_rng(seed)

    def propose(self, memory):
        proposal = honest(self, memory)
        wild = (proposal.bids * random.lognormal(0, 0.7, len(proposal.bids))).round(-4)
        junk = random.choice([np.nan, np.inf, -1e6, 0, 1_234_567, 1e30], len(wild))
        return replace(proposal, bids=np.where(random.random(len(wild)) < 0.2, junk, wild))

    return patch.object(Controller, "propose", propose)


@settings(max_examples=100)
@given(account=accounts(), data=st.data(), fault=st.none() | st.integers(0, 999))
def test_no_written_bid_breaks_a_hard_limit(account, data, fault):
    keywords, stock, budgets = account
    goals = data.draw(goals_over([keyword.id for keyword in keywords]))
    with TemporaryDirectory() as folder, nullcontext() if fault is None else wild_controller(fault):
        shop = Shop(Path(folder))
        sheet = shop.sheet(
            keywords, campaigns={name: {"Daily Budget": budget} for name, budget in budgets.items()}
        )
        catalog = shop.catalog(**{group.upper(): {"stock": units} for group, units in stock.items()})
        try:
            report = shop.run(sheet, catalog, goals=goals)
        except Refusal as refusal:
            if "min_bid above max_bid" not in str(refusal):
                raise
            reject()

    for keyword in keywords:
        lowest, highest = legal_range(
            limits_in_order(keyword, goals, stock[keyword.group], budgets[keyword.campaign])
        )
        bid = Decimal(str(shop.bids.get(keyword.id, keyword.bid)))
        assert lowest <= bid <= highest
        assert bid == bid.quantize(CENT)
    assert np.isfinite([report.forecast.spend.high, report.forecast.sales.high]).all()
    for goal, outcome in zip(goals, report.goals, strict=True):
        if outcome.status == "met" and "scope" not in goal:
            spend, sales = report.forecast.spend.mid, report.forecast.sales.mid
            assert spend <= 1.0001 * goal.get("max_acos", np.inf) * (sales + 1e-4) + 1e-4
            assert goal.get("period") != "day" or spend <= 1.0001 * goal["amount"]
