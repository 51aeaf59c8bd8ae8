"""Ceilings and budgets as limits on a scope's forecast totals, allowing for what is already spent."""

from calendar import monthrange
from dataclasses import dataclass, replace
from datetime import date, timedelta

import numpy as np
import polars as pl

from ad_account.account import total
from ad_account.breakdowns import campaign_spend
from ad_account.columns import Floats, Mask
from ad_account.forecast import HORIZON_DAYS, Outlook
from ad_account.marketplaces import MICROS
from ad_account.wording import percent
from intents.clock import day_so_far
from intents.goals import Budget, Cpa, Efficiency, Grow, Liquidate, Profit, Scope, Tacos
from intents.plan import Plan, period_start
from intents.reach import Reach

_DAY = timedelta(1)
# Orders are noisy, so a ceiling wins back more slowly than a daily cap does.
_CEILING_WIN_BACK_DAYS = 14
# Winning back tightens a limit by at most this share, so that it never shuts a scope down.
_DEEPEST_CEILING_WIN_BACK, _DEEPEST_CAP_WIN_BACK = 0.3, 0.5
# A limit with no end is paced as if it had this long to run.
_ROLLING_DAYS = 28


@dataclass(frozen=True)
class Progress:
    """How far a limit's period has come. Time is in days of usual spend, and a run paces one `step`.

    Under a ceiling there is no `budget`: `allowed` is what the results so far could have cost, and
    `win_back` the share by which it is tightened for now.
    """

    start: date
    gone: float
    spent: float
    budget: float | None = None
    step: float = HORIZON_DAYS
    left: float = _ROLLING_DAYS
    allowed: float = 0.0
    win_back: float = 0.0


@dataclass(frozen=True)
class Pool:
    """Over `targets`, a day's spend may not exceed `per_day + per_sale * sales + per_order * orders`.

    `banked` is the money left unspent under the limit since it was set, which can absorb a bad week.
    """

    reach: Reach
    targets: Mask
    stated: float  # the limit as the goal gives it: a fraction or an amount
    progress: Progress
    per_day: float = 0.0
    per_sale: Floats | float = 0.0
    per_order: float = 0.0
    note: str = ""
    overspent: bool = False
    banked: float = 0.0

    @property
    def is_budget(self) -> bool:
        return isinstance(self.reach.goal, Budget)

    def usage(self, outlook: Outlook) -> Floats:
        """What each target adds to the total that `per_day` limits."""
        return np.where(
            self.targets, outlook.spend - self.per_sale * outlook.sales - self.per_order * outlook.orders, 0
        )

    def excess(self, outlook: Outlook) -> float:
        """Money a day over the limit. Rounding error in the forecast does not count."""
        return (
            total(self.usage(outlook), self.targets)
            - self.per_day
            - 1e-6 * total(outlook.spend, self.targets)
        )


def pools_of(plan: Plan) -> list[Pool]:
    return [pool for reach in plan.goals if (pool := pool_of(plan, reach))]


def pool_of(plan: Plan, reach: Reach) -> Pool | None:
    """The limit that an active goal puts on a total, if it puts one."""
    match goal := reach.goal:
        case _ if reach not in plan.goals:
            return None
        case Budget():
            return _daily_cap(goal, reach, plan) if goal.period == "day" else _period_cap(goal, reach, plan)
        case Tacos():
            # Without a report, sales that ads did not bring count as none, which is the safe side.
            share, sold = float(goal.max_tacos), plan.total_sales(reach)
            return _ceiling(
                plan,
                reach,
                reach.targets,
                share,
                per_sale=share,
                per_day=share * sold.organic if sold else 0.0,
            )
        case Cpa():
            return _ceiling(plan, reach, reach.targets, float(goal.max_cpa), per_order=float(goal.max_cpa))
        case Efficiency() | Grow() | Liquidate() if goal.max_acos is not None:
            return _ceiling(plan, reach, reach.targets, float(goal.max_acos), per_sale=float(goal.max_acos))
        case Profit(min_margin=None):
            return None
    needed = plan.margin_needed(reach)
    if needed is None or not (targets := needed[1] & ~plan.lacks_margin(reach)).any():
        return None
    left = float(goal.min_margin or 0) if isinstance(goal, Profit) else 0.0
    return _ceiling(plan, reach, targets, left, per_sale=np.nan_to_num(plan.account.floats(needed[0])) - left)


def measure(plan: Plan, reach: Reach, outlook: Outlook) -> tuple[str, str]:
    """The name of the figure that a goal is about, and its value in an outlook."""
    targets, money = reach.targets, plan.account.marketplace.money
    spend, sales, orders = (
        total(values, targets) for values in (outlook.spend, outlook.sales, outlook.orders)
    )
    match reach.goal:
        case Budget():
            return "spend a day", money(spend)
        case Cpa():
            return "cost per order", money(spend / orders) if orders else "none"
        case Tacos():
            everything = sales + (sold.organic if (sold := plan.total_sales(reach)) else 0)
            return "TACOS", percent(spend / everything) if everything else "none"
        case Profit():
            known = targets & ~plan.lacks_margin(reach)
            return "profit a day", money(
                total(plan.account.floats("margin") * outlook.sales - outlook.spend, known)
            )
    return "ACOS", percent(spend / sales) if sales else "none"


def _ceiling(
    plan: Plan,
    reach: Reach,
    targets: Mask,
    stated: float,
    *,
    per_sale: Floats | float = 0.0,
    per_order: float = 0.0,
    per_day: float = 0.0,
) -> Pool:
    history, spans = plan.history, plan.history.since(reach.since)
    spend = history.metrics["spend"][:, spans].sum(axis=1)
    sales, orders = (
        (history.metrics[name] / history.arrived)[:, spans].sum(axis=1) for name in ("sales", "orders")
    )
    overshoot = total(spend - per_sale * sales - per_order * orders, targets) - per_day * _days_reported(
        plan, spans
    )
    rate, spent = recent_daily_spend(plan, targets), total(spend, targets)
    progress = Progress(reach.since, _days_reported(plan, spans), spent, allowed=spent - overshoot)
    if overshoot <= 0 or rate <= 0:
        return Pool(
            reach,
            targets,
            stated,
            progress,
            per_day=per_day,
            per_sale=per_sale,
            per_order=per_order,
            banked=max(-overshoot, 0),
        )
    tighter = min(overshoot / (_CEILING_WIN_BACK_DAYS * rate), _DEEPEST_CEILING_WIN_BACK)
    note = (
        f"{tighter:.0%} tighter for now, to win back "
        f"{plan.account.marketplace.money(overshoot)} overspent since {reach.since}"
    )
    per_sale = per_sale - tighter * np.abs(per_sale)
    return Pool(
        reach,
        targets,
        stated,
        replace(progress, win_back=tighter),
        per_day * (1 - tighter),
        per_sale,
        per_order * (1 - tighter),
        note if tighter >= 0.005 else "",
    )


def _daily_cap(budget: Budget, reach: Reach, plan: Plan) -> Pool:
    cap, spans = float(budget.amount), plan.history.since(reach.since)
    days = _days_reported(plan, spans)
    spent = total(plan.history.metrics["spend"][:, spans], reach.targets) + _stray_spend(
        plan, reach, reach.since
    )
    overshoot = max(spent - cap * days, 0)
    note = (
        "tighter for now, to win back "
        f"{plan.account.marketplace.money(overshoot)} overspent since "
        f"{reach.since}"
    )
    allowance = cap - min(overshoot / HORIZON_DAYS, _DEEPEST_CAP_WIN_BACK * cap)
    progress, note = (
        Progress(reach.since, days, spent, cap * (days + _ROLLING_DAYS)),
        note if overshoot else "",
    )
    if today := day_so_far(plan, reach.targets):
        # A slow morning is no reason to spend faster: the bids may stand for days.
        rest = max((cap - today.spent) / (1 - today.gone), (1 - _DEEPEST_CAP_WIN_BACK) * cap)
        allowance, progress = (
            min(allowance, rest),
            Progress(plan.today, today.gone, today.spent, cap, today.next_hour, 1 - today.gone),
        )
        money = plan.account.marketplace.money
        note = (
            f"{money(today.spent)} spent today by {today.hour:02}:00, which allows "
            f"a pace of {money(allowance)} a day"
        )
    return Pool(reach, reach.targets, cap, progress, allowance, note=note, banked=max(cap * days - spent, 0))


def _days_reported(plan: Plan, spans: Mask) -> int:
    return int(np.diff(plan.history.edges)[spans & plan.history.days.any(axis=0)].sum())


def _period_cap(budget: Budget, reach: Reach, plan: Plan) -> Pool:
    today, amount, money = plan.today, float(budget.amount), plan.account.marketplace.money
    start, window_end = period_start(budget, reach.set_on, today), budget.window and budget.window.end
    length = 7 if budget.period == "week" else monthrange(today.year, today.month)[1]
    end = window_end or today + timedelta(HORIZON_DAYS - 1)
    if budget.period != "total":
        end = min(start + timedelta(length - 1), window_end or date.max)

    spent, estimated = _spent_since(plan, reach, start)
    source = "the high end of an estimate" if estimated else "from the reports"
    if budget.spent is not None and start <= reach.set_on:
        later, later_estimated = _spent_since(plan, reach, reach.set_on)
        if estimated or float(budget.spent) + later > spent:
            spent, source = (
                float(budget.spent) + later,
                "as stated, plus an estimate since" if later_estimated else "as stated",
            )

    days_left: float = (end - today).days + 1
    step = min(days_left, HORIZON_DAYS)
    # A sheet that runs through today has counted today's spend already.
    if plan.account.data_end < today and (so_far := day_so_far(plan, reach.targets)):
        spent, days_left, step = spent + so_far.spent, days_left - so_far.gone, so_far.next_hour
    progress = Progress(start, (end - start).days + 1 - days_left, spent, amount, step, days_left)
    allowance = max(amount - spent, 0) / days_left
    if budget.period != "total" and days_left < HORIZON_DAYS and budget.active_on(end + _DAY):
        # Bids outlive the period, so what is left of this one is no reason to start the next too fast.
        allowance = min(allowance, max(amount / length, recent_daily_spend(plan, reach.targets)))
    note = f"{money(spent)} of {money(amount)} spent since {start} ({source})"
    overspent = spent >= amount
    note += ", so the cap is already used up" if overspent else f", which allows {money(allowance)} a day"
    return Pool(reach, reach.targets, amount, progress, allowance, note=note, overspent=overspent)


def recent_daily_spend(plan: Plan, targets: Mask) -> float:
    """Spend a day over the last week of data, or over all of it for a target not seen that week."""
    history = plan.history
    recent = history.daily_rate("spend", history.since(plan.account.data_end - timedelta(6)))
    overall = np.nan_to_num(history.daily_rate("spend", history.since(date.min)))
    return total(np.where(np.isnan(recent), overall, recent), targets & plan.running_before)


def _spent_since(plan: Plan, reach: Reach, start: date) -> tuple[float, bool]:
    """Spend from `start` through yesterday, and whether part is the high end of an estimate."""
    history, targets, by_campaign = plan.history, reach.targets, 0
    if plan.account.breakdowns:
        by_campaign, start = campaign_spend(plan.account, targets, start, plan.today)
    spend, spans = history.metrics["spend"], history.since(start)
    exact = total((spend * history.from_daily)[:, spans], targets) + _stray_spend(plan, reach, start)
    shared_out = spend * ~history.from_daily
    clicks = total((history.metrics["clicks"] * ~history.from_daily)[:, spans], targets)
    cushion = 1 + 1.28 * float(np.sqrt(0.08**2 + 2 / (clicks + 4)))
    # However a sheet's spend fell among its days, the period cannot have had more than all of it.
    at_most = total(shared_out[:, history.since(min(start, plan.account.sheets[-1].start))], targets)
    from_sheets = min(cushion * total(shared_out[:, spans], targets), at_most)

    reported = _days_reported(plan, spans)
    before_any_campaign = max(min(_first_start(plan), plan.today) - start, timedelta(0)).days
    unreported_days = max((plan.today - start).days - before_any_campaign - reported, 0)
    unreported = 1.1 * unreported_days * recent_daily_spend(plan, targets)
    return by_campaign / MICROS + exact + from_sheets + unreported, from_sheets + unreported > 0


def _first_start(plan: Plan) -> date:
    first: date = plan.account.targets.select(pl.col("start").fill_null(date.min).min()).item()
    return first


def _stray_spend(plan: Plan, reach: Reach, start: date) -> float:
    """Spend of targets that no sheet lists, where the scope holds the account or their whole campaign."""
    strays = plan.account.daily.strays.filter(pl.col("day") >= start)
    if not reach.goal.scope.same_as(Scope()):
        campaigns = plan.account.targets["campaign_id"]
        inside, outside = (campaigns.filter(side).implode() for side in (reach.targets, ~reach.targets))
        strays = strays.filter(pl.col("campaign_id").is_in(inside) & ~pl.col("campaign_id").is_in(outside))
    return float(strays["spend"].sum()) / MICROS
