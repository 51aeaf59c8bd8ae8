"""The hidden truth of a market, drawn from ranges that cover the real accounts on record."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor

from ad_market.auction import Rivals, outcome
from ad_market.dice import Dice, Range
from ad_market.shop import Target, numbered

# By placement: top of search, rest of search, product pages.
_SEARCHES, _CLICK_RATE = (0.05, 0.35, 0.6), (8.0, 1.0, 0.35)
_CONVERSION, _DEARNESS = (1.25, 1.0, 0.7), (1.25, 1.0, 0.88)
_DYNAMIC = {"fixed": (1.0, 1.0, 1.0), "down_only": (1.0, 0.96, 0.9), "up_and_down": (1.45, 1.2, 1.1)}
_MATCH_CONVERSION = {"exact": 1.15, "phrase": 1.0, "broad": 0.85, "auto": 0.85, "product": 0.8}
RIVALS, HISTORY_DAYS = 3, 60


@dataclass(frozen=True)
class Preset:
    """Each account draws one value from each range.

    Attributes:
        spread: of rivals' bids from one auction to the next, in logs. Small makes traffic steep in the bid.
        clicks: a day for the mean target.
        inequality: the spread of traffic among targets, in logs.
        diversity: the spread of conversion rates among an ad group's targets, in logs.
    """

    spread: Range
    clicks: Range
    inequality: Range = (1.5, 1.9)
    conversion: Range = (0.06, 0.16)
    diversity: Range = (0.15, 0.55)
    acos: Range = (0.22, 0.45)
    duds: Range = (0.02, 0.15)


PRESETS = {
    "gentle": Preset(spread=(0.55, 0.9), clicks=(0.5, 1.2)),
    "steep": Preset(spread=(0.14, 0.26), clicks=(0.5, 1.2)),
    "sparse": Preset(spread=(0.3, 0.7), clicks=(0.05, 0.12), inequality=(1.7, 2.1), conversion=(0.04, 0.14)),
}


@dataclass(frozen=True)
class Observed:
    """(target,) facts of a real account, which a market fitted to it reproduces. `clicks` are a day's."""

    bid: Tensor
    clicks: Tensor
    click_rate: Tensor
    click_cost: Tensor
    conversion: Tensor
    order_value: Tensor
    campaign_budget: Tensor
    elasticity: float


@dataclass(frozen=True)
class World:
    """Two-axis tensors are (target, placement), and the others (target,) unless noted.

    Attributes:
        uplift: effective bid over bid, from the placement adjustment and dynamic bidding.
        rivals: as they start, with their bids for the rest of search.
        own_bid_share, soft_reserve: a win costs at least this share of the bid, and this amount.
        following, learning: (target, rival) how fast a rival tracks our bid, or its own share of wins.
        budget: (campaign,) a day.
        late_share, lateness: the share of orders that come after their click's day, and their mean delay.
        still_days: how long nothing drifts, so that a fitted market is the account's when a trial begins.
    """

    targets: Sequence[Target]
    first_bid: Tensor
    searches: Tensor
    click_rate: Tensor
    conversion: Tensor
    uplift: Tensor
    order_value: Tensor
    margin: Tensor
    rivals: Rivals
    own_bid_share: float
    soft_reserve: Tensor
    following: Tensor
    learning: Tensor
    campaign: Tensor
    budget: Tensor
    weekday: Tensor
    daily_noise: float
    late_share: float
    lateness: float
    still_days: int = 0

    def auctions(self, bids: Tensor, rivals: Rivals) -> tuple[Tensor, Tensor]:
        """(..., target, placement) chances of winning and prices, at (..., target) bids."""
        dearness = bids.new_tensor(_DEARNESS)
        effective = bids.unsqueeze(-1) * self.uplift / dearness
        won, price = outcome(
            effective, (self.own_bid_share * effective).maximum(self.soft_reserve[:, None]), rivals
        )
        return won, price * dearness


def draw_world(
    targets: Sequence[Target], preset: Preset, seed: int, observed: Observed | None = None
) -> World:
    dice, size = Dice(seed), len(targets)
    campaign, product = (
        numbered([each.campaign for each in targets]),
        numbered([each.product for each in targets]),
    )
    ad_group = numbered([(each.campaign, each.ad_group) for each in targets])
    branded = torch.tensor([each.theme == "brand" for each in targets])
    price = torch.tensor([each.product.price for each in targets])

    conversion = dice.within(preset.conversion) * dice.shared(0.3, product) * dice.shared(0.15, ad_group)
    conversion *= dice.shared(dice.within((0, 0.3)), numbered([each.theme for each in targets]))
    conversion *= torch.tensor([_MATCH_CONVERSION[each.match_type] for each in targets])
    conversion *= dice.factor(dice.within(preset.diversity), size) * torch.where(branded, 2.2, 1.0)
    conversion *= torch.where(~branded & (dice.uniform(size) < dice.within(preset.duds)), 0.12, 1.0)
    order_value = price * dice.within((1.0, 1.2)) * dice.shared(0.08, ad_group)
    # Rivals know something of what a click is worth, and the manager something of what rivals bid.
    worth = (conversion * order_value).log()
    log_price = 0.35 * worth + 0.25 * price.log() + 0.3 * dice.normal(size) - 0.7 * branded
    spread = dice.within(preset.spread) * dice.factor(0.2, size)
    top = torch.tensor([[1 + each.campaign.top_percent / 100, 1, 1] for each in targets])
    uplift = top * torch.tensor([_DYNAMIC[each.campaign.strategy] for each in targets])
    misjudgement = (0.07 + 0.3 * spread) * dice.within((0.8, 1.3)) * dice.normal(size)
    first_bid = (log_price + spread * dice.within((-0.9, 0.4)) + misjudgement).exp() / uplift[:, 1]
    if observed:
        log_price, first_bid = log_price + (observed.bid / first_bid).log(), observed.bid
        spread = spread * min(max(0.9 / observed.elasticity, 0.14), 0.9) / spread.mean()

    rule = dice.uniform()
    named = dice.uniform(size, RIVALS)
    is_crowd = torch.arange(RIVALS) == 0
    world = World(
        targets=targets,
        first_bid=first_bid,
        searches=torch.tensor([each.popularity for each in targets]).unsqueeze(-1)
        * dice.factor(dice.within(preset.inequality), size).clamp(max=30).unsqueeze(-1)
        * torch.tensor(_SEARCHES),
        click_rate=(dice.within((0.002, 0.0075)) * dice.factor(0.45, size) * (1 + 3 * branded))
        .outer(torch.tensor(_CLICK_RATE))
        .clamp(max=0.3),
        conversion=conversion.outer(torch.tensor(_CONVERSION)).clamp(max=0.7),
        uplift=uplift,
        order_value=order_value,
        margin=torch.tensor([each.product.margin for each in targets]),
        rivals=Rivals(
            log_bid=log_price.unsqueeze(-1)
            - 0.5 * spread.unsqueeze(-1)
            + 0.2 * dice.normal(size, RIVALS) * ~is_crowd,
            presence=torch.where(is_crowd, 1.0, 0.8 * (dice.uniform(size, RIVALS) < 0.6)),
            spread=spread,
        ),
        own_bid_share=0.96 if rule > 2 / 3 else 0.0,
        soft_reserve=log_price.exp() * (dice.within((0.7, 1.1)) if 1 / 3 < rule <= 2 / 3 else 0.0),
        following=0.04 * (~is_crowd & (named < 0.2)),
        learning=0.02 * (~is_crowd & (named > 0.75)),
        campaign=campaign,
        budget=torch.full((int(campaign.max()) + 1,), torch.inf),
        daily_noise=dice.within((0.25, 0.7)),
        weekday=7 * (0.09 * dice.normal(7)).softmax(dim=0),
        late_share=dice.within((0.2, 0.55)),
        lateness=dice.within((1.5, 3.5)),
    )
    return _fitted(world, observed) if observed else _scaled(world, preset, dice)


def _a_day(world: World) -> tuple[Tensor, Tensor]:
    """(target, placement) clicks and spend a day at the first bids."""
    won, price = world.auctions(world.first_bid, world.rivals)
    clicks = world.searches * won * world.click_rate
    return clicks, clicks * price


def _repriced(world: World, factor: Tensor) -> World:
    """Rivals' prices times a (target,) factor."""
    rivals = replace(world.rivals, log_bid=world.rivals.log_bid + factor.log().unsqueeze(-1))
    return replace(world, rivals=rivals, soft_reserve=world.soft_reserve * factor)


def _scaled(world: World, preset: Preset, dice: Dice) -> World:
    """Set traffic and prices so that the account starts at the drawn size and ACOS."""
    clicks, spend = _a_day(world)
    volume = dice.within(preset.clicks) * len(clicks) / clicks.sum()
    sales = (clicks * world.conversion).sum(dim=-1) @ world.order_value
    money = dice.within(preset.acos) * sales / spend.sum()
    usual = torch.zeros_like(world.budget).index_add(0, world.campaign, spend.sum(dim=-1)) * volume * money
    # One campaign in seven runs out of budget on a busy day.
    room = torch.where(dice.uniform(len(usual)) < 1 / 7, 1.1, 4.0)
    return replace(
        _repriced(world, money.expand(len(clicks))),
        first_bid=(world.first_bid * money).round(decimals=2).clamp(min=0.05),
        searches=world.searches * volume,
        budget=(usual * room).ceil().clamp(min=10),
    )


def _fitted(world: World, observed: Observed) -> World:
    """Match each target's clicks, conversion and order value, and the account's cost per click."""

    def matched(world: World) -> World:
        clicks, _ = _a_day(world)
        shown = (clicks / world.click_rate).sum(dim=-1)
        total = clicks.sum(dim=-1)
        return replace(
            world,
            searches=world.searches * (observed.clicks / observed.click_rate / shown).unsqueeze(-1),
            click_rate=(world.click_rate * (observed.click_rate * shown / total).unsqueeze(-1)).clamp(max=1),
            conversion=(
                world.conversion
                * (observed.conversion * total / (clicks * world.conversion).sum(dim=-1)).unsqueeze(-1)
            ).clamp(max=1),
        )

    # A bid far below every rival's would need boundless searches to explain its clicks.
    shortfall = world.rivals.log_bid.amax(dim=-1) - world.first_bid.log() - world.rivals.spread
    world = matched(_repriced(world, (-shortfall.clamp(min=0)).exp()))
    paid = observed.clicks @ observed.click_cost
    rules = (
        replace(world, own_bid_share=share / 20, soft_reserve=0 * world.soft_reserve) for share in range(21)
    )
    world = min(rules, key=lambda each: float((_a_day(each)[1].sum() - paid).abs()))
    budget = world.budget.scatter(0, world.campaign, observed.campaign_budget)
    return replace(world, order_value=observed.order_value, budget=budget, still_days=HISTORY_DAYS)
