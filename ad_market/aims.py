"""What the bidders in a trial are asked for, and how each is scored."""

from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

Kind = Literal["profit", "acos", "budget"]
LOWEST_BID = 0.02


@dataclass(frozen=True)
class Aim:
    """`limit` is an ACOS, or spend a day. Every bidder may move a bid by `step` of itself in one run."""

    kind: Kind
    limit: float = 0.0
    step: float = 0.3

    def use_of_limit(self, spend: Tensor, sales: Tensor) -> Tensor:
        """Spend and sales are means a day. Above 1, the limit is broken."""
        if self.kind == "profit":
            return torch.zeros_like(spend)
        return spend / self.limit / (sales if self.kind == "acos" else 1)

    def score(self, spend: Tensor, sales: Tensor, margin: Tensor) -> Tensor:
        """Profit, or sales divided by the square of any overshoot, so that breaking a limit never pays."""
        return (
            margin - spend
            if self.kind == "profit"
            else sales / self.use_of_limit(spend, sales).clamp(min=1) ** 2
        )

    def allowed(self, wanted: Tensor, bids: Tensor) -> Tensor:
        """The nearest whole cents within the step. One cent is always allowed."""
        cents = (100 * bids.double()).round()
        room = (self.step * cents + 1e-6).floor().clamp(min=1)
        return (
            ((100 * wanted.double()).round().clamp(cents - room, cents + room) / 100)
            .clamp(min=LOWEST_BID)
            .float()
        )
