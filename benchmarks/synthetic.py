"""Random evidence and goals for the controller's core. Needs only torch."""

import torch

from controller.beliefs import Beliefs
from controller.blueprint import Problem
from controller.evidence import Evidence
from controller.forecast import expect
from controller.guide.pools import Period
from controller.prices import Pools


def random_evidence(targets: int, seed: int, weeks: int = 9) -> Evidence:
    """Weekly results of targets whose bids changed once, three weeks ago."""
    generator = torch.Generator().manual_seed(seed)

    def spread(sigma: float, size: int = targets) -> torch.Tensor:
        return (sigma * torch.randn(size, 1, generator=generator)).exp()

    ad_group = torch.arange(targets) // 10
    price = 25 * spread(0.4, targets // 10 + 1)[ad_group]
    first_bid, change = 0.03 * price * spread(0.4), spread(0.15)
    bid = (
        (first_bid * torch.where(torch.arange(weeks) >= weeks - 3, change, 1))
        .round(decimals=2)
        .clamp(min=0.05)
    )
    impressions = torch.poisson(700 * spread(1.5) * (bid / first_bid) ** 1.5, generator)
    clicks = torch.poisson(0.005 * spread(0.4) * impressions, generator)
    orders = torch.poisson(0.1 * spread(0.5) * clicks, generator)
    ones = torch.ones_like(bid)
    return Evidence(
        age=7.0 * torch.arange(weeks).flip(0) + 3.5,
        days=7 * ones,
        reliability=ones,
        impressions=impressions,
        clicks=clicks,
        spend=0.8 * bid * clicks,
        orders=orders,
        units=orders,
        sales=orders * price,
        arrived=ones,
        bid=bid,
        bid_certainty=ones,
        current_bid=bid[:, -1],
        uplift=ones[:, 0],
        max_uplift=ones[:, 0],
        price=price[:, 0],
        product=ad_group // 5,
        ad_group=ad_group,
        campaign=ad_group // 2,
        clusters=torch.arange(targets).unsqueeze(-1) % torch.tensor([5, 7, 97, 991]),
        campaign_budget=1e4 * ones[:, 0],
        running=ones[:, 0].bool(),
    )


def overlapping_goals(beliefs: Beliefs) -> Problem:
    """The most sales under an ACOS ceiling 8% below today's, and a budget 20% below on half the targets."""
    bids, sales_per_click = beliefs.current_bid, beliefs.conversion.rate * beliefs.conversion.order_value
    everyone, ticks = torch.ones_like(bids), (100 * bids).round()
    half = (torch.arange(len(bids), device=bids.device) % 2).float()
    now = expect(beliefs, bids, everyone.bool())
    ceiling = 0.92 * now.spend.sum() / now.sales.sum()
    pools = Pools(
        member=torch.stack([everyone, half]),
        allowance=torch.stack([ceiling * sales_per_click, 0 * half]),
        limit=torch.stack([0 * ceiling, 0.8 * half @ now.spend]).double(),
    )
    lowest, highest = (0.75 * ticks).ceil(), (1.25 * ticks).floor()
    return Problem(
        2 * sales_per_click,
        everyone.bool(),
        everyone.bool(),
        lowest,
        highest,
        2 * everyone,
        1e5 * everyone,
        pools,
        0.01,
    )


def periods_of(problem: Problem) -> list[Period]:
    """For `overlapping_goals`, two weeks after they were set."""
    budget = float(problem.pools.limit[1])
    return [
        Period("ceiling", 14, 7, 28, 30 * budget, None, 30 * budget, 0),
        Period("budget", 14, 7, 28, 14 * budget, 42 * budget, 0, 0),
    ]
