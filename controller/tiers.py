"""Steps 5 and 6: more thought where there is more money, and the blueprint wherever that is not safe."""

from dataclasses import dataclass

import torch
from torch import Tensor

from controller.beliefs import Beliefs
from controller.blueprint import Blueprint, Problem
from controller.continuations import futures
from controller.evidence import TINY, Evidence, pick
from controller.leaf import Leaf
from controller.parts import Parts
from controller.regret import matched
from controller.safety import keeping_goals, within_margin
from controller.search import searched_policy

# The head is the busiest targets with this share of spend, and the tail the quietest with that.
_HEAD_SHARE, _LARGEST_HEAD, _TAIL_SHARE = 0.5, 512, 0.1
_LARGEST_MIDDLE = 4096
# A departure may lose this share of the target's daily spend in its worst continuation.
_SAFETY_MARGIN = 0.02
# Exploration may move this share of the account's spend.
_ALLOWANCE = 0.02
_REGRET_HALF_LIFE_DAYS, _PRIOR_CLICKS, _PRIOR_ORDERS = 14.0, 8.0, 12.0


@dataclass(frozen=True)
class Tiers:
    """Row numbers, the most spend first."""

    head: Tensor
    middle: Tensor
    tail: Tensor


def tiers_by_stakes(spend: Tensor, eligible: Tensor) -> Tiers:
    rows = eligible.nonzero().squeeze(-1)
    rows = rows[spend[rows].argsort(descending=True, stable=True)]
    ahead = (spend[rows].double().cumsum(0) - spend[rows]) / (spend[rows].sum() + TINY)
    head = min(int((ahead < _HEAD_SHARE).sum()), _LARGEST_HEAD)
    tail = int((ahead < 1 - _TAIL_SHARE).sum())
    return Tiers(rows[:head], rows[head:tail], rows[tail:])


def refined_bids(
    evidence: Evidence,
    beliefs: Beliefs,
    problem: Problem,
    blueprint: Blueprint,
    parts: Parts,
    generator: torch.Generator,
    leaf: Leaf | None = None,
) -> Tensor:
    """(target,) whole ticks. `generator` is on the CPU, so that every device draws the same."""
    table, choice = blueprint.table, blueprint.choice
    tiers = tiers_by_stakes(table.menu.spend[:, 0], problem.has_objective & problem.running)
    prices = blueprint.prices.float()
    per_click, per_spend = problem.worth + prices @ problem.pools.allowance, 1 + prices @ problem.pools.member
    head, middle = (
        tiers.head[: len(tiers.head) * parts.search],
        tiers.middle[: _LARGEST_MIDDLE * parts.regrets],
    )
    if len(rows := torch.cat([head, middle])):
        some, bids = beliefs.rows(rows), table.grid[rows] * problem.tick
        ahead = futures(some, bids, per_click[rows], per_spend[rows], leaf if parts.leaf else None)
        at = choice[rows].view(-1, 1, 1).expand(-1, 1, ahead.value.shape[-1])
        gain = ahead.value - ahead.value.gather(1, at)
        searched = searched_policy(
            gain[: len(head)],
            table.anchor[head],
            table.leashes[head],
            table.belief[head],
            table.allowed[head],
        )
        regrets = _regrets(
            evidence.rows(middle),
            beliefs.rows(middle),
            bids[len(head) :],
            choice[middle],
            per_click[middle],
            per_spend[middle],
        )
        score = torch.cat([searched, matched(regrets) * table.anchor[middle].exp() * (regrets > 0)])
        score = score * table.allowed[rows]
        proposal = torch.where(score.amax(dim=-1) > 0, score.argmax(dim=-1), choice[rows])
        to = proposal.view(-1, 1, 1).expand_as(at)
        gain = gain.gather(1, to).squeeze(1)
        more_clicks, more_spend = (
            (each.gather(1, to) - each.gather(1, at)).squeeze(1) for each in (ahead.clicks, ahead.spend)
        )
        safe = within_margin(gain, _SAFETY_MARGIN * table.stake[rows] * per_spend[rows]) | (
            not parts.safe_gate
        )
        # Without the gate, goals are still kept if rivals hold.
        guarded = slice(None if parts.safe_gate else 1)
        kept = _fitting(
            blueprint,
            choice,
            rows[safe],
            more_clicks[safe, guarded],
            more_spend[safe, guarded],
            gain[safe].mean(dim=-1),
        )
        choice = choice.index_put((rows[safe][kept],), proposal[safe][kept])
    if parts.exploration and len(tiers.tail):
        choice = _explored(beliefs, blueprint, choice, tiers.tail, per_click, per_spend, generator)
    return pick(table.grid, choice)


def _regrets(
    part: Evidence, beliefs: Beliefs, bids: Tensor, chosen: Tensor, per_click: Tensor, per_spend: Tensor
) -> Tensor:
    """(target, option) what each bid would have earned over the blueprint's, weighted to recent spans."""
    expected = beliefs.at(part.bid)[0] * part.days
    demand = (part.clicks + _PRIOR_CLICKS) / (expected + _PRIOR_CLICKS)
    luck = (part.orders + _PRIOR_ORDERS) / (
        part.clicks * part.arrived * beliefs.conversion.rate.unsqueeze(-1) + _PRIOR_ORDERS
    )
    weight = part.days * part.reliability * part.recency(_REGRET_HALF_LIFE_DAYS) * demand
    clicks, spend = beliefs.at(bids)
    earned = ((weight * luck).sum(dim=-1) * per_click).unsqueeze(-1) * clicks - (
        weight.sum(dim=-1) * per_spend
    ).unsqueeze(-1) * spend
    return earned - pick(earned, chosen).unsqueeze(-1)


def _explored(
    beliefs: Beliefs,
    blueprint: Blueprint,
    choice: Tensor,
    rows: Tensor,
    per_click: Tensor,
    per_spend: Tensor,
    generator: torch.Generator,
) -> Tensor:
    """Thompson sampling: bid as if a draw from the posterior over the conversion rate were the truth."""
    table, conversion = blueprint.table, beliefs.conversion
    spread = (conversion.rate_variance[rows] / conversion.rate[rows] ** 2).log1p().sqrt()
    noise, turn = (draw(len(rows), generator=generator).to(spread) for draw in (torch.randn, torch.rand))
    clicks, spend = table.menu.clicks[rows], table.menu.spend[rows]
    value = (per_click[rows] * (spread * noise - spread**2 / 2).exp()).unsqueeze(-1) * clicks - per_spend[
        rows, None
    ] * spend
    proposal = (
        (value + table.leash[rows] * table.anchor[rows])
        .masked_fill(~table.allowed[rows], -torch.inf)
        .argmax(dim=-1)
    )
    more_clicks, more_spend = (pick(each, proposal) - pick(each, choice[rows]) for each in (clicks, spend))
    affordable = keeping_goals(
        more_spend.abs().unsqueeze(0), _ALLOWANCE * table.menu.spend[:, 0].sum(0, keepdim=True), turn
    )
    rows, proposal = rows[affordable], proposal[affordable]
    kept = _fitting(
        blueprint, choice, rows, more_clicks[affordable, None], more_spend[affordable, None], turn[affordable]
    )
    return choice.index_put((rows[kept],), proposal[kept])


def _fitting(
    blueprint: Blueprint, choice: Tensor, rows: Tensor, more_clicks: Tensor, more_spend: Tensor, merit: Tensor
) -> Tensor:
    """The changes to `rows`, each (row, continuation), that leave every pooled goal no nearer to breaking."""
    pools = blueprint.aims
    extra = pools.member[:, None, rows] * more_spend.T - pools.allowance[:, None, rows] * more_clicks.T
    room = (pools.limit - blueprint.table.menu.usage(pools, choice)).clamp(min=0)
    return keeping_goals(extra.flatten(0, 1), room.repeat_interleave(more_spend.shape[-1]), merit)
