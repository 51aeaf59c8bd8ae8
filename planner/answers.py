"""Answers to questions. The wording is fixed, and every figure in it comes from a tool."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from datetime import date, timedelta
from itertools import groupby

from ad_account.columns import Mask
from ad_account.marketplaces import MICROS, Marketplace
from ad_account.wording import count
from intents.goals import Scope
from intents.readback import describe_scope, read_back
from planner import performance
from planner.catalog_facts import BREAK_EVEN, COVER, margin_lines, some, stock_lines
from planner.dates import days_of, length_in_days
from planner.directory import Directory
from planner.drafts import Doubt, Draft
from planner.proposals import describe_forecast, describe_goal
from planner.reading import PLURALS, Role, Topic
from planner.scopes import scope_of
from planner.tools import Move, PastRun, Tools

_MOST_PRODUCTS, _MOST_MOVES, _MOST_SUGGESTIONS = 12, 5, 2
_NO_RUN = "There has been no run yet; `bidwright run` starts one."
HELP = """\
Tell me a goal and I read it back, with its reach and a forecast. It takes effect only if you say yes.
  Aims: an ACOS ceiling (ad spend over ad sales), a ROAS floor (sales over spend), a cost per order,
  a TACOS ceiling (ad spend over all sales), the most profit, growth, or clearing stock.
  Limits: a budget, bounds on bids, clicks or steps, a stock guard, protection from cuts,
  a freeze (bids stay as they are) or a pause (ads stop).
  Each can be for products, campaigns, keywords or brand terms, with exceptions and dates.
Ask why a bid moved or was rejected, what changed since last week, or about results, stock or margins.
Try “what if...”, or “suggest a plan”. `bidwright run` turns the goals into bids."""


@dataclass(frozen=True)
class _Asked:
    draft: Draft
    scope: Scope
    targets: Mask
    directory: Directory
    tools: Tools

    @property
    def market(self) -> Marketplace:
        return self.tools.plan.account.marketplace

    @property
    def where(self) -> str:
        return describe_scope(self.scope)

    @property
    def days(self) -> tuple[date | None, date | None]:
        return days_of(self.draft, self.directory.today, self.market, looking_back=True)


def answer(draft: Draft, directory: Directory, tools: Tools) -> tuple[Scope, list[str]]:
    """The scope asked about, and the answer's lines."""
    if draft.topic not in _ANSWERS:
        return Scope(), HELP.splitlines()
    try:
        scope = scope_of(draft, directory)
    except Doubt:
        # A question changes nothing, so a name that fits several things may be answered for them all.
        widened = (replace(detail, role=PLURALS.get(detail.role, detail.role)) for detail in draft.details)
        scope = scope_of(replace(draft, details=tuple(widened)), directory)
    asked = _Asked(draft, scope, directory.reach(scope).targets, directory, tools)
    return scope, list(_ANSWERS[draft.topic](asked))


def _move(move: Move, market: Marketplace) -> str:
    bids = f"stays at {market.money(move.bid)}"
    if move.bid != move.old_bid:
        bids = f"{market.money(move.old_bid)} → {market.money(move.bid)}"
    return f"  {move.target} in “{move.campaign}”, {bids}: {move.reason}."


def _run_line(run: PastRun, where: str) -> str:
    return (
        f"Run {run.id} on {run.day} changed {count(run.changed, 'target')} of {where}"
        f"{'' if run.exported or not run.changed else ', and was not exported'}."
    )


def suggestion_lines(tools: Tools, targets: Mask) -> Iterator[str]:
    """The latest run's suggestions: the first few of each kind."""
    run, found = tools.suggestions(targets) or (0, ())
    if offered := [each for each in found if each.number]:
        yield (
            f"Run {run} has {count(len(offered), 'suggestion')}, which enter its "
            "sheet only if you include them:"
        )
        for _, alike in groupby(sorted(offered, key=lambda each: each.kind), key=lambda each: each.kind):
            lines = [f"{each.number}. {each.change} (“{each.campaign}”): {each.reason}." for each in alike]
            yield from some(lines, _MOST_SUGGESTIONS)


def _why(asked: _Asked) -> Iterator[str]:
    runs = asked.tools.runs(asked.targets, None, _MOST_MOVES)
    if not runs:
        yield f"{_NO_RUN} The bids are as you set them:"
        rows = asked.tools.plan.account.targets.filter(asked.targets).sort("spend", descending=True)
        lines = [
            f"{label} in “{campaign}”: {asked.market.money(bid / MICROS)}"
            for label, campaign, bid in rows.select("label", "campaign", "bid").rows()
        ]
        yield from some(lines, _MOST_MOVES)
        return
    yield _run_line(runs[0], asked.where)
    yield from (_move(move, asked.market) for move in runs[0].moves)


def _rejected(asked: _Asked) -> Iterator[str]:
    if (found := asked.tools.blocked(asked.targets)) is None:
        yield _NO_RUN
        return
    run, causes = found
    yield (
        f"In run {run}, for {asked.where}:"
        if causes
        else f"Run {run} rejected and held back nothing of {asked.where}."
    )
    for each in causes:
        spend, sales = (asked.market.money(amount, signed=True) for amount in (each.spend, each.sales))
        yield (
            f"  {each.count:,} {each.outcome.replace('_', ' ')} by {each.cause} "
            f"(otherwise spend {spend}, sales {sales} a day)."
        )
        yield from (f"    {example}" for example in each.examples)
    run, suggested = asked.tools.suggestions(asked.targets) or (0, ())
    if stopped := [
        f"{each.change} (“{each.campaign}”): {each.detail}." for each in suggested if not each.number
    ]:
        yield from [
            f"The filters stopped {count(len(stopped), 'suggestion')} of run {run}:",
            *some(stopped, _MOST_MOVES),
        ]


def _changes(asked: _Asked) -> Iterator[str]:
    plan = asked.tools.plan
    since = min(asked.days[0] or plan.today - timedelta(7), plan.today - timedelta(1))
    yield from performance.comparison(plan, asked.targets, asked.where, max((plan.today - since).days, 7))
    for reach in plan.goals:
        if reach.since >= since and (reach.targets & asked.targets).any():
            yield f"Goal {reach.number} began on {reach.since}: {read_back(reach.goal, asked.market)}"
    if edited := int((plan.account.trail.edited_by_hand & asked.targets).sum()):
        yield f"Between the last two bulk sheets, {count(edited, 'bid')} changed by hand."
    runs = asked.tools.runs(asked.targets, since, _MOST_MOVES)
    if not runs:
        yield f"There has been no run since {since}."
    for run in runs[:_MOST_MOVES]:
        yield _run_line(run, asked.where)
        yield from (
            _move(move, asked.market) for move in run.moves if run is runs[0] and move.bid != move.old_bid
        )
    yield from asked.tools.follow_up() if asked.targets.all() else ()
    yield from suggestion_lines(asked.tools, asked.targets)


def _goals(asked: _Asked) -> Iterator[str]:
    stated = asked.tools.goals.goals
    if not stated:
        yield "No goals are in force. State one, or say “suggest a plan”."
        return
    preview = asked.tools.preview(asked.tools.goals)
    shown = [
        (described, goal)
        for described, goal in zip(preview.goals, stated, strict=True)
        if asked.targets.all() or (asked.directory.reach(goal).targets & asked.targets).any()
    ]
    for described, goal in shown:
        yield from describe_goal(described, asked.market)
        yield from [f"  You said “{goal.said}”."] if goal.said else []
    yield from describe_forecast(preview, asked.market) if shown else [f"No goal covers {asked.where}."]


def _stock(asked: _Asked) -> Iterator[str]:
    products = (
        asked.directory.products_in(asked.scope).drop_nulls("stock").sort(COVER, "name", nulls_last=True)
    )
    if products.is_empty():
        yield f"I know no stock level for {asked.where}. Import a catalog with stock and units_per_day."
        return
    counted, horizon = products["stock_dated"].min(), asked.draft.having(Role.COVER, Role.DURING)
    try:
        days = length_in_days(horizon[0], asked.market) if horizon else None
    except Doubt:
        days = None
    if days is None:
        yield f"Stock as counted on {counted!s}, the shortest cover first:"
    else:
        products = products.filter(float(days) >= COVER)
        yield (
            f"From the count on {counted!s}, {count(len(products), 'product')} "
            f"would be out within {days:g} days."
        )
    lines = stock_lines(products)
    yield from some(lines, _MOST_PRODUCTS)
    if len(lines) > _MOST_PRODUCTS and days is None:
        yield from [
            "The slowest:",
            *some(stock_lines(products.filter(COVER.is_not_null()).reverse().head(3)), 3),
        ]


def _margins(asked: _Asked) -> Iterator[str]:
    products = (
        asked.directory.products_in(asked.scope).filter(BREAK_EVEN.is_not_null()).sort(BREAK_EVEN, "name")
    )
    if products.is_empty():
        yield f"I know no margin for {asked.where}. Import a catalog with price, unit_cost and fees."
        return
    yield "Ads make a profit below the break-even ACOS. The thinnest margins first:"
    yield from some(margin_lines(products, asked.market), _MOST_PRODUCTS)


def _results(asked: _Asked) -> Iterator[str]:
    period = performance.Period(asked.tools.plan, *asked.days)
    yield from period.summary(asked.targets, asked.where)
    if asked.draft.topic != Topic.RESULTS:
        yield from period.ranking(asked.targets, best=asked.draft.topic == Topic.BEST)


_ANSWERS: dict[Topic | None, Callable[[_Asked], Iterator[str]]] = {
    Topic.WHY: _why,
    Topic.REJECTED: _rejected,
    Topic.CHANGES: _changes,
    Topic.GOALS: _goals,
    Topic.STOCK: _stock,
    Topic.MARGINS: _margins,
    **dict.fromkeys((Topic.RESULTS, Topic.BEST, Topic.WORST), _results),
}
