"""AuctionNet's rules as a market, and Bidwright behind its interface."""

import numpy as np
import pytest
import torch

import bidwright
from ad_market.auctionnet.baselines import Pacer, Pid, at_the_limit
from ad_market.auctionnet.day import Day
from ad_market.auctionnet.replay import Days, ceiling, judge, play, simulated_days, tabulate
from ad_market.auctionnet.rivals import pid_step
from ad_market.auctionnet.rules import BUDGETS, CPA_LIMITS, rank, score
from ad_market.auctionnet.strategies import play_strategy
from bid_training.auction_days import GuidedBidder
from bid_training.cloning import Clone
from controller.guide.model import shipped
from controller.guide.slots import ONE_SLOT, THREE_SLOTS, slots

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def days():
    return Days.joined([simulated_days(range(700, 703), "usual"), simulated_days(range(703, 706), "other")])


def test_each_slot_pays_the_next_bid_and_a_lone_bidder_wins_nothing():
    bids = torch.tensor([[0.3, 0.0], [0.9, 0.0], [0.1, 0.7], [0.5, 0.0], [0.2, 0.0]])

    ranking = rank(bids)

    assert ranking.seats[:, 0].tolist() == [1, 3, 0, 4]
    torch.testing.assert_close(ranking.prices, torch.tensor([[0.5, 0], [0.3, 0], [0.2, 0]]))
    assert ranking.least_winning_cost.tolist() == pytest.approx([0.2, 1e-4])


def test_ranking_agrees_with_a_sort():
    bids = torch.rand(48, 5000, generator=torch.Generator().manual_seed(0))

    torch.testing.assert_close(
        rank(bids).bids, bids.sort(dim=0, descending=True).values[:4], rtol=1e-5, atol=0
    )


def test_the_score_falls_with_the_square_of_the_overshoot():
    assert score(
        torch.tensor([10.0, 10, 0]), torch.tensor([500.0, 2000, 0]), torch.tensor(100.0)
    ).tolist() == [10, 2.5, 0]


def test_the_pid_steps_up_when_slow_and_down_when_fast():
    stepped = pid_step(torch.tensor(10.0), torch.tensor([1.0, 2.5, 4]), torch.tensor(100.0), tick=8)

    assert stepped.tolist() == pytest.approx([12, 10, 7])


def test_a_day_keeps_every_budget_and_shows_slots_as_often_as_the_rules_say():
    day = Day(1, opportunities=100_000)
    ticks = list(day.play())
    spent, shown = sum(tick.cost for tick in ticks), torch.cat([tick.shown for tick in ticks], dim=1)
    expected, converted = (
        float(sum(getattr(tick, name).sum() for tick in ticks)) for name in ("expected", "conversions")
    )

    assert (spent <= day.budgets * 1.00001).all()
    assert (spent > 0.99 * day.budgets).sum() >= 5
    assert shown.float().mean(dim=1).tolist() == pytest.approx([1, 0.8, 0.48], abs=0.01)
    assert not (shown[2] & ~shown[1]).any()
    assert converted == pytest.approx(expected, abs=4 * expected**0.5)


def test_a_replay_gives_what_the_auctions_gave():
    day, seats = Day(2, opportunities=100_000), torch.arange(48)
    ticks = list(day.play())[:20]
    days = tabulate(((tick.values, tick.bids, tick.weight) for tick in ticks), seats, day.budgets)

    replayed = sum(
        days.results(
            number, (tick.bids.sum(dim=1) / tick.values.sum(dim=1)).unsqueeze(-1) * days.values(number)
        )
        for number, tick in enumerate(ticks)
    )

    real = sum(torch.stack([tick.cost, tick.expected], dim=-1) for tick in ticks)
    assert replayed.sum(dim=0).tolist() == pytest.approx(real.sum(dim=0).tolist(), rel=0.06)
    assert torch.corrcoef(torch.stack([replayed[:, 0], real[:, 0]]))[0, 1] > 0.99


def test_no_constant_multiplier_beats_the_ceiling(days):
    scores = torch.stack(
        [judge(days, play(days, lambda replay, m=m: m * replay.values))[0] for m in (70, 100, 140)]
    )

    assert (scores <= 1.02 * ceiling(days)).all()


def test_bidwright_beats_every_baseline_and_breaks_the_limit_less_than_those_that_pace(days):
    torch.manual_seed(0)
    clones = [Clone(transformer=kind).fit(days, 60, 0) for kind in (False, True)]

    ours, pid, pacer, *others = (
        [float(each.float().mean()) for each in judge(days, play(days, bidder))]
        for bidder in (GuidedBidder(shipped()), Pid(), Pacer(), at_the_limit, *clones)
    )

    assert ours[0] > 1.05 * max(each[0] for each in (pid, pacer, *others))
    assert ours[1] < 0.5 * min(pid[1], pacer[1])


def test_bids_are_shaded_for_three_slots_and_truthful_for_one():
    worth = torch.tensor([0.3, 1.0, 1.3])

    assert slots(ONE_SLOT, CPU).bid(worth).tolist() == pytest.approx(worth.tolist(), rel=0.02)
    assert slots(THREE_SLOTS, CPU).bid(torch.tensor([2.0])) < 1.7


def test_the_strategy_scores_in_a_whole_day_as_the_batched_bidder_does_in_its_replay():
    bidder, live, replayed = bidwright.AuctionNetBidder(), 0, 0
    for seat in (3, 13, 30):
        day, results = play_strategy(bidder, 710 + seat, seat, opportunities=200_000)
        assert results[0, 0] <= bidder.budget
        live += judge(day, results)[0]
        replayed += judge(day, play(day, GuidedBidder(shipped())))[0]

    assert float(live) == pytest.approx(float(replayed), rel=0.12)


def offline_day(bidder, counts, value=0.0005, ticks=range(48)):
    """AuctionNet's offline replay: a bid at the logged cost wins and pays it."""
    dice, histories, totals = np.random.default_rng(0), [[] for _ in range(5)], np.zeros(2)
    bidder.reset()
    for tick in range(48):
        values = dice.normal(value, value / 2, counts[tick]).clip(0)
        costs = dice.lognormal(np.log(170 * value), 0.12, counts[tick])
        bids = bidder.bidding(tick, values, values / 9, *histories) if tick in ticks else 0 * values
        assert bids.shape == values.shape
        assert np.isfinite(bids).all()
        assert (bids >= 0).all()
        won = (bids >= costs) & (np.cumsum(costs * (bids >= costs)) <= bidder.remaining_budget)
        bidder.remaining_budget -= costs @ won
        totals += costs @ won, values @ won
        news = np.c_[values, values / 9], bids, np.c_[won, won, costs * won], np.zeros((len(won), 2)), costs
        for history, each in zip(histories, news, strict=True):
            history.append(each)
    return totals


@pytest.mark.parametrize(
    ("budget", "value", "counts", "ticks"),
    [
        (BUDGETS[0], 0.0005, [10_000] * 48, range(48)),
        (400, 0.0005, [1000] * 48, range(48)),
        (9000, 0.005, [3000] * 48, range(48)),
        (1000, 0.0005, [0, 0, 1, *[8000] * 20, 0, *[4000] * 24], range(48)),
        (1000, 0.0005, [5000] * 48, [*range(5, 20), *range(25, 48)]),
    ],
    ids=["usual", "little traffic", "other values", "empty ticks", "ticks left out"],
)
def test_offline_the_strategy_uses_its_budget_within_the_limit(budget, value, counts, ticks):
    bidder = bidwright.AuctionNetBidder(float(budget), cpa=float(CPA_LIMITS[0]))

    cost, conversions = offline_day(bidder, counts, value, ticks)

    assert cost > 0.85 * budget
    assert cost / conversions <= 1.02 * bidder.cpa


def test_the_strategy_keeps_a_limit_that_binds_and_learns_from_the_day_before():
    bidder, counts = bidwright.AuctionNetBidder(3000, cpa=70), [10_000] * 48
    # On its first day it counts on richer blocks to come, which this market never brings.
    first, second = (np.divide(*offline_day(bidder, counts)) / 70 for _ in range(2))
    assert 0.95 < second <= 1.02
    assert first < 1.06

    bidder, late = bidwright.AuctionNetBidder(300, cpa=130), [200] * 40 + [9000] * 8
    first, second = (offline_day(bidder, late)[1] for _ in range(2))
    assert second > 1.02 * first
