"""A proposal in words: generated from the typed goals, so that a misreading shows."""

from collections.abc import Iterator

from ad_account.forecast import Forecast
from ad_account.marketplaces import Marketplace
from ad_account.wording import count, percent
from intents.goals import GoalSet
from planner.tools import GoalPreview, Preview, Tools


def describe(proposed: GoalSet, tools: Tools) -> Iterator[str]:
    preview, market = tools.preview(proposed), tools.plan.account.marketplace
    if proposed.brand_terms != tools.goals.brand_terms:
        yield f"Brand terms: {', '.join(proposed.brand_terms) or 'none'}."
    for goal in preview.goals:
        yield from describe_goal(goal, market) if goal.new else ()
    yield from (f"Removes: {sentence}" for sentence in preview.removed)
    yield from describe_forecast(preview, market)


def describe_goal(goal: GoalPreview, market: Marketplace) -> Iterator[str]:
    yield f"Goal {goal.number}: {goal.sentence}"
    reach = f"  Reaches {count(goal.targets, 'target')}, spending {market.money(goal.spend)} a day."
    yield f"{reach} {goal.outlook}" if goal.outlook else reach
    yield from (f"  {note}" for note in goal.notes)


def describe_forecast(preview: Preview, market: Marketplace) -> Iterator[str]:
    now, then, money = preview.current, preview.forecast, market.money
    yield f"Forecast for the account, a day, after a run that makes {count(preview.changed, 'change')}:"
    for name, before, after in [("Spend", now.spend, then.spend), ("Sales", now.sales, then.sales)]:
        yield (
            f"  {name} {money(before.mid)} → {money(after.mid)} (80% range "
            f"{money(after.low)} to {money(after.high)})"
        )
    yield f"  ACOS {_acos(now)} → {_acos(then)}"


def _acos(forecast: Forecast) -> str:
    return percent(forecast.spend.mid / forecast.sales.mid) if forecast.sales.mid else "none"
