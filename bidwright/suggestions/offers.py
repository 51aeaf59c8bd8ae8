"""What every kind of suggestion is made of."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import polars as pl

from ad_account.sheet_rows import SHEET_ROWS, sheet_rows

# A person reviews these, so only so many of a kind are offered, the largest by money.
MOST_OF_A_KIND = 200
_SUMMARY = {
    **dict.fromkeys(["key", "kind", "campaign_id", "campaign", "change", "reason"], pl.String),
    **dict.fromkeys(["spend", "sales"], pl.Float64),
}


def _no_rows() -> pl.DataFrame:
    return pl.DataFrame(schema={**SHEET_ROWS, "key": pl.String})


@dataclass(frozen=True)
class Offers:
    """Suggestions not yet judged. `rows` are `SHEET_ROWS`, each with the `key` of its suggestion.

    In `summary`, `spend` and `sales` are what a suggestion would add in a day.
    """

    summary: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_SUMMARY))
    rows: pl.DataFrame = field(default_factory=_no_rows)


_NONE = Offers()


def together(offers: Iterable[Offers]) -> Offers:
    parts = [_NONE, *(each for each in offers if len(each.summary))]
    if len(parts) == 1:
        return _NONE
    summary = pl.concat((part.summary for part in parts), how="diagonal_relaxed").select(list(_SUMMARY))
    return Offers(summary, sheet_rows(*(part.rows for part in parts)).select(_no_rows().columns))
