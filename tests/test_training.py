"""`train`: seeded, resumable, and on AuctionNet's files."""

import csv

import pytest
import torch

from ad_market.auctionnet.day import Day
from ad_market.auctionnet.rules import CPA_LIMITS
from bid_training.logged_days import episodes_from_logs
from bidwright import Bidwright, Refusal
from bidwright.training.trajectory_files import read_logs
from controller.guide.model import Guide
from controller.guide.states import FEATURES
from tests.test_cli import bidwright  # noqa: F401

SMALL = {"steps": 24, "days": 1, "trials": 1}
HEADER = (
    "deliveryPeriodIndex,advertiserNumber,advertiserCategoryIndex,budget,CPAConstraint,realAllCost,"
    "realAllConversion,timeStepIndex,state,action,reward,reward_continuous,done,next_state"
).split(",")


class Killed(Exception):
    pass


def test_an_interrupted_training_ends_as_an_unbroken_one_and_another_seed_does_not(tmp_path):
    whole, broken, lines = tmp_path / "whole.safetensors", tmp_path / "broken.safetensors", []
    report = Bidwright().train(out=whole, **SMALL)

    def until_step_12(line):
        if line.startswith("Step 12 "):
            raise Killed

    with pytest.raises(Killed):
        Bidwright().train(out=broken, progress=until_step_12, **SMALL)
    assert not broken.exists()
    with pytest.raises(Refusal, match="interrupted training with other options"):
        Bidwright().train(out=broken, seed=1, **SMALL)
    resumed = Bidwright().train(out=broken, progress=lines.append, **SMALL)

    assert broken.read_bytes() == whole.read_bytes()
    assert resumed.validations == report.validations
    assert not any(line.startswith(("Step 2 ", "Closed-loop")) for line in lines)
    assert set(report.steps_by_source) == {"AuctionNet days", "simulated runs"}
    assert Guide.from_bytes(whole.read_bytes()).leaf.layers[-1].weight.any()
    assert Bidwright().train(out=whole, seed=1, steps=12, days=1, trials=0).checkpoint != report.checkpoint
    assert {path.name for path in tmp_path.iterdir()} <= {whole.name, broken.name, "store.db"}


@pytest.fixture(scope="module")
def logged():
    """Three seats' rows as AuctionNet writes them, with only the numbers of the state that are read."""
    day, rows = Day(5, opportunities=50_000), []
    ticks = list(day.play())
    for seat in (1, 2, 3):
        budget, costs = float(day.budgets[seat]), [float(tick.cost[seat]) for tick in ticks]
        prices = [float(tick.ranking.least_winning_cost.mean()) for tick in ticks]
        for number, tick in enumerate(ticks):
            state = [0.0] * 16
            state[1], state[4] = 1 - sum(costs[:number]) / budget, sum(prices[:number]) / max(number, 1)
            state[12], state[13] = float(tick.values[seat].mean()), float(tick.values.shape[1])
            action = float(tick.bids[seat].sum() / tick.values[seat].sum())
            limits = [budget, float(CPA_LIMITS[seat]), sum(costs), 0]
            rows.append(
                [7.0, seat, 0, *limits, number, tuple(state), action, 0, float(tick.expected[seat]), 0, ""]
            )
    return rows


def written(path, rows, header=HEADER, **dialect):
    with path.open("w", newline="") as file:
        csv.writer(file, **dialect).writerows([header, *rows])
    return path


def test_a_log_gives_the_states_that_bidwright_would_have_seen(logged, tmp_path):
    episodes = episodes_from_logs(read_logs(written(tmp_path / "log.csv", logged)))

    spent = episodes.states[0, :, FEATURES.index("budget_spent")][episodes.taken[0]]
    assert spent.tolist() == pytest.approx([1 - row[8][1] for row in logged[: len(spent)]], abs=1e-4)
    assert len(episodes) == 3
    assert episodes.rewards.isfinite().all()
    assert episodes.rewards.sum() < 0


def test_a_log_saved_another_way_reads_the_same(logged, tmp_path):
    clean = read_logs(written(tmp_path / "clean.csv", logged))
    typed = [
        [*row[:8], f"({', '.join(f'np.float64({each})' for each in row[8])})", *row[9:]] for row in logged
    ]
    path = written(
        tmp_path / "other.csv", [*typed[::-1], [""] * 14], [name.upper() for name in HEADER], delimiter=";"
    )
    path.write_text("Trajectories\n\n" + path.read_text(), encoding="utf-16")

    assert all(map(torch.equal, vars(read_logs(path)).values(), vars(clean).values(), strict=True))


@pytest.mark.parametrize(
    ("column", "cell", "cause"),
    [
        (9, "", "row 4, column “action”"),
        (8, "(1, 2)", "tuple of 16"),
        (7, 1, "left out or repeated"),
        (3, 0, "cannot be 0"),
    ],
)
def test_a_damaged_log_is_refused_with_the_place(logged, tmp_path, column, cell, cause):
    rows = [list(row) for row in logged]
    rows[2][column] = cell

    with pytest.raises(Refusal, match=cause):
        Bidwright().train(written(tmp_path / "log.csv", rows), out=tmp_path / "model.safetensors")


def test_the_command_trains_on_a_log_and_refuses_nonsense(bidwright, logged, tmp_path):  # noqa: F811
    finished = bidwright("train", written(tmp_path / "log.csv", logged), "--steps", 12)

    assert finished.status == 0
    assert "steps of trajectory files" in finished.out
    assert "Step 12 of 12" in finished.error
    assert (tmp_path / "pacing.safetensors").exists()
    for options in (
        ["--steps", 0],
        ["--out", "model.pt"],
        ["--runs"],
        ["--days", 0, "--trials", 0],
        ["--use", "x", "--runs"],
    ):
        assert bidwright("train", *options).status == 2
