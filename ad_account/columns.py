"""Per-target columns. Every such array is in the row order of `Account.targets`."""

import hashlib
from collections.abc import Iterable
from datetime import date
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Integers = NDArray[np.int64]
Floats = NDArray[np.floating[Any]]


def divide(numerator: Floats | Integers, denominator: Floats | Integers, otherwise: float = 0.0) -> Floats:
    """Divide, giving `otherwise` where the denominator is not positive."""
    positive = denominator > 0
    return np.asarray(np.where(positive, numerator / np.where(positive, denominator, 1), otherwise))


def union(size: int, masks: Iterable[Mask]) -> Mask:
    """The targets in any of the masks, of which there may be none."""
    return np.asarray(np.any([np.zeros(size, np.bool_), *masks], axis=0))


def ordinals(days: pl.Series) -> Integers:
    """Dates as `date.toordinal` numbers them. An unknown one counts as long past."""
    return (days.to_physical().fill_null(0).cast(pl.Int64) + date(1970, 1, 1).toordinal()).to_numpy(
        writable=True
    )


def aligned(targets: pl.DataFrame, facts: pl.DataFrame, on: str = "target_id") -> pl.DataFrame:
    """One row of `facts` per target, null where it has none. `on` must be unique in `facts`."""
    return targets.select(on).join(facts, on=on, how="left", maintain_order="left")


def folded(text: pl.Expr) -> pl.Expr:
    """Text as it is compared: letter case, Unicode form and spacing do not count."""
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s+", " ").str.strip_chars()


def fold(*texts: str) -> list[str]:
    return pl.select(folded(pl.lit(pl.Series(texts, dtype=pl.String)))).to_series().to_list()


def digest(*parts: pl.DataFrame | str) -> str:
    """A hash of content that stays the same across library versions and machines."""
    content = hashlib.sha256()
    for part in parts:
        content.update((part if isinstance(part, str) else part.write_csv()).encode() + b"\0")
    return content.hexdigest()
