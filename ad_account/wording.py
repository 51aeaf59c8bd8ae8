"""Small pieces of English that every layer's messages share."""

from collections.abc import Iterable
from decimal import Decimal


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def percent(fraction: float | Decimal) -> str:
    return f"{fraction * 100:.1f}".removesuffix(".0") + "%"


def listing(items: Iterable[str], joiner: str = "and", *, most: int = 4) -> str:
    """Join items as a sentence would, cutting a long list short."""
    names = list(items)
    if len(names) > most:
        names = [*names[: most - 1], f"{len(names) - most + 1:,} more"]
    return f"{', '.join(names[:-1])} {joiner} {names[-1]}" if len(names) > 1 else "".join(names)
