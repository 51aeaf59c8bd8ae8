"""Reading AuctionNet's trajectory files: one row for each advertiser, day and tick."""

import re
from pathlib import Path

import polars as pl
import torch

from ad_account.errors import Refusal
from ad_market.auctionnet.rules import LEAST_BUDGET
from bid_training.logged_days import Logs
from bidwright.amazon.files import decode, read_bytes
from bidwright.amazon.sizes import require_small_grid
from controller.guide.ticks import TICKS

_DAY = ("deliveryPeriodIndex", "advertiserNumber")
_NUMBERS = (*_DAY, "timeStepIndex", "budget", "CPAConstraint", "realAllCost", "action", "reward_continuous")
_STATE_SIZE = 16
_HEADER = re.compile(r'^.*timeStepIndex[" ]*([,;\t|]).*$', re.IGNORECASE | re.MULTILINE)
_AS_WRITTEN = "Use the file as AuctionNet's generator of training data wrote it."


def _cells(path: Path) -> pl.DataFrame:
    text = "\n".join(decode(read_bytes(path)).splitlines())
    if not (header := _HEADER.search(text)):
        raise Refusal("This is not a trajectory file: no header names timeStepIndex.", _AS_WRITTEN)
    require_small_grid(text.count("\n"), header[0].count(header[1]), len(text))
    try:
        grid = pl.read_csv(text[header.start() :].encode(), separator=header[1], infer_schema=False)
    except pl.exceptions.PolarsError as error:
        raise Refusal("A row does not fit the header, or the file is cut short.", _AS_WRITTEN) from error
    found, wanted = {name.strip().lower(): name for name in grid.columns}, (*_NUMBERS, "state")
    if missing := [name for name in wanted if name.lower() not in found]:
        raise Refusal(f"There is no {' or '.join(missing)} column.", _AS_WRITTEN)
    cells = grid.select(
        pl.col(found[name.lower()]).str.strip_chars().replace("", None).alias(name) for name in wanted
    )
    numbered = cells.with_row_index("line", text.count("\n", 0, header.start()) + 2)
    return numbered.filter(pl.any_horizontal(pl.col(wanted).is_not_null()))


def _refuse(rows: pl.DataFrame, wrong: pl.Expr, column: str, cause: str) -> None:
    if len(found := rows.filter(wrong.fill_null(True))):
        raise Refusal(cause, _AS_WRITTEN, place=f"row {found['line'][0]}, column “{column}”")


def read_logs(path: Path) -> Logs:
    rows = _cells(path).with_columns(
        pl.col(_NUMBERS).cast(pl.Float64, strict=False),
        # Written under NumPy 2, a tuple spells out each number's type.
        pl.col("state")
        .str.replace_all(r"np\.\w+|[()\[\]\s]", "")
        .str.split(",")
        .cast(pl.List(pl.Float32), strict=False),
    )
    for name in _NUMBERS:
        _refuse(
            rows, ~pl.col(name).is_between(0, 1e12), name, "This is not a number like 1234.5, of 0 or more."
        )
    for name in ("budget", "CPAConstraint"):
        _refuse(rows, pl.col(name) == 0, name, "A limit cannot be 0.")
    numbers = pl.col("state").list.eval(pl.element().is_finite())
    _refuse(
        rows,
        (numbers.list.sum() != _STATE_SIZE) | (numbers.list.len() != _STATE_SIZE),
        "state",
        f"A state is a tuple of {_STATE_SIZE} numbers.",
    )
    rows, tick = rows.sort(*_DAY, "timeStepIndex", "line"), pl.col("timeStepIndex")
    _refuse(
        rows,
        (tick != pl.int_range(pl.len()).over(_DAY)) | (tick >= TICKS),
        "timeStepIndex",
        f"A day's ticks run from 0 to at most {TICKS - 1}, with none left out or repeated.",
    )
    # Rows go on after a budget is spent, and a lone row shows no step's result.
    rows = rows.filter(
        (pl.col("state").list.get(1) * pl.col("budget") >= LEAST_BUDGET).cum_min().over(_DAY).cast(pl.Boolean)
    ).filter(pl.len().over(_DAY) > 1)
    if rows.is_empty():
        raise Refusal("It holds no day of two ticks or more.", _AS_WRITTEN)

    place = tuple(
        each.cast(pl.Int64).to_torch() for each in rows.select(day=(tick == 0).cum_sum() - 1, tick=tick)
    )
    days = rows.filter(tick == 0).select(pl.col("budget", "CPAConstraint", "realAllCost").cast(pl.Float32))

    def by_tick(values: pl.Series) -> torch.Tensor:
        cells = torch.tensor(values.to_numpy(), dtype=torch.float32)
        return cells.new_zeros(len(days), TICKS, *cells.shape[1:]).index_put_(place, cells)

    states, multipliers, conversions = map(
        by_tick, (rows["state"].list.to_array(_STATE_SIZE), rows["action"], rows["reward_continuous"])
    )
    return Logs(
        states, multipliers, conversions, by_tick(rows["budget"]) > 0, *(each.to_torch() for each in days)
    )
