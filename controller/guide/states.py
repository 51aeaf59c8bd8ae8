"""A course as the networks see it: shares and logs of ratios, free of currency and scale."""

import torch
from torch import Tensor

from controller.evidence import TINY
from controller.guide.course import Course, Limits, results_at

FEATURES = (
    "elapsed",
    "step_share",
    "has_budget",
    "has_ceiling",
    "budget_spent",
    "budget_use",
    "ceiling_slack",
    "ceiling_use",
    "spend_to_come",
    "step_richness",
    "step_cost",
    "step_elasticity",
    "rest_elasticity",
    "room_in_budget",
    "room_under_ceiling",
    "spend_pace",
    "unseen",
    "price_trend",
    "surprise",
    "departure",
)
_PROBE = 0.1


def state_of(course: Course, last: Tensor) -> Tensor:
    """(goal, feature). `last` is (goal, 3): the last step's spend, its forecast, and the blueprint's."""
    limits, place, (spent, gained) = course.limits, course.place, course.done.unbind(-1)
    step, ahead = course.step[:, 0], course.step[:, 0] + course.rest[:, 0]
    totals = course.done.unsqueeze(-1) + ahead
    spend, value = results_at(totals, place).unbind(-1)
    (step_spend, step_value), to_come = results_at(step, place).unbind(-1), spend - spent
    little = 0.02 * course.step_share * spend + TINY

    def log_ratio(above: Tensor, below: Tensor) -> Tensor:
        return ((above.clamp(min=0) + little) / (below.clamp(min=0) + little)).log()

    def elasticity(curves: Tensor) -> Tensor:
        ends = (results_at(curves, place + side * _PROBE / course.stride)[:, 0] for side in (1, -1))
        return log_ratio(next(ends), next(ends)) / (2 * _PROBE)

    def room(alone: Limits) -> Tensor:
        return (course.stride * (alone.keenest(totals) - place)).clamp(-0.6, 0.6)

    of_budget, of_ceiling = limits.use(spend, value)
    features = {
        "elapsed": course.elapsed,
        "step_share": course.step_share.log(),
        "has_budget": limits.budget.isfinite().float(),
        "has_ceiling": limits.has_ceiling.float(),
        "budget_spent": (spent / limits.budget).clamp(max=1.5),
        "budget_use": of_budget.clamp(max=1.5),
        "ceiling_slack": (limits.has_ceiling * (gained - spent) / (spend + TINY)).clamp(-0.5, 0.5),
        "ceiling_use": (limits.has_ceiling * (of_ceiling - 1)).clamp(-0.5, 0.5),
        "spend_to_come": to_come / (spend + TINY),
        "step_richness": log_ratio(step_spend, to_come * course.step_share / (1 - course.elapsed)),
        "step_cost": (limits.has_ceiling * log_ratio(step_spend, step_value)).clamp(-1, 1),
        "step_elasticity": elasticity(step),
        "rest_elasticity": elasticity(ahead),
        "room_in_budget": room(Limits(limits.budget, limits.has_ceiling & False)),
        "room_under_ceiling": room(Limits(limits.budget + torch.inf, limits.has_ceiling)),
        "spend_pace": log_ratio(spent, spend * course.elapsed),
        "unseen": course.unseen,
        "price_trend": course.price_trend.clamp(-1, 1),
        "surprise": log_ratio(last[:, 0], last[:, 1]),
        "departure": log_ratio(last[:, 1], last[:, 2]),
    }
    return torch.stack([features[name] for name in FEATURES], dim=-1).nan_to_num().clamp(-12, 12)
