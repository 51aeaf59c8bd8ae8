"""A frozen linear layer with a low-rank update (Hu et al., 2021), made fast enough to train on a CPU."""

from typing import Any

import torch
from torch import Tensor, nn

_RANK = 8
# SmolLM2's weights are about five times the usual size, so its updates must be too.
_SCALE = 6.0


def _to_int8(rows: Tensor) -> tuple[Tensor, Tensor]:
    step = rows.abs().amax(dim=-1, keepdim=True).float().clamp_min(1e-20) / 127
    return (rows / step).round_().to(torch.int8), step


class _FrozenProduct(torch.autograd.Function):
    """Gradients bear rounding to eight bits, which doubles their speed. Activations do not."""

    @staticmethod
    def forward(context: Any, inputs: Tensor, layer: Adapted) -> Tensor:
        context.layer = layer
        product: Tensor = torch.ops.mkldnn._linear_pointwise(inputs, layer.packed, None, "none", [], "")
        return product

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        (rows, row_steps), (columns, column_steps) = _to_int8(gradient[0]), context.layer.columns
        return (torch._int_mm(rows, columns.T) * row_steps).mul_(column_steps.T).bfloat16()[None], None


class Adapted(nn.Module):
    """Takes (1, token, feature) in bfloat16."""

    def __init__(self, frozen: nn.Linear, tokens: int) -> None:
        super().__init__()
        self.packed = torch.ops.mkldnn._reorder_linear_weight(frozen.weight, tokens)
        self.columns = _to_int8(frozen.weight.T.contiguous())
        self.down = nn.Parameter(torch.randn(_RANK, frozen.in_features) / (3 * frozen.in_features) ** 0.5)
        self.up = nn.Parameter(torch.zeros(frozen.out_features, _RANK))

    def factors(self) -> dict[str, Tensor]:
        return {"down": self.down.bfloat16(), "up": (_SCALE * self.up).bfloat16()}

    def forward(self, inputs: Tensor) -> Tensor:
        down, up = self.factors().values()
        frozen: Tensor = _FrozenProduct.apply(inputs, self)
        return frozen + inputs @ down.T @ up.T if self.up.requires_grad else frozen
