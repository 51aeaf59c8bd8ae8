"""Adaptive pacing (Balseiro and Gur, 2019): a price on spend that rises when spend runs ahead."""

from torch import Tensor


def shading(price: Tensor) -> Tensor:
    """The share of its value to bid for a click."""
    return 1 / (1 + price)


def updated_price(price: Tensor, spent: Tensor, rate: float, step: Tensor | float, highest: float) -> Tensor:
    """`rate` is the budget's share for one round, and `spent` what that round cost."""
    return (price - step * (rate - spent)).clamp(0, highest)
