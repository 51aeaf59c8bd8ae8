"""GUIDE's networks: a Decision Transformer, an inverse dynamics module and twin critics.

Inside them, states are standardised and actions are in `ACTION_UNIT`s.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import scaled_dot_product_attention

CONTEXT, ACTION_UNIT, LARGEST_ACTION = 48, 0.1, 0.4
# Unbounded, the explorer would run off to wherever the critics had never been taught.
_REACH = LARGEST_ACTION / ACTION_UNIT


@dataclass(frozen=True)
class Size:
    """`side` is the width of the inverse dynamics module and of the critics."""

    width: int = 64
    layers: int = 2
    heads: int = 4
    side: int = 96


def perceptron(inputs: int, width: int, outputs: int, depth: int = 2) -> nn.Sequential:
    hidden = (
        part for layer in range(depth) for part in (nn.Linear(width if layer else inputs, width), nn.SiLU())
    )
    return nn.Sequential(*hidden, nn.Linear(width, outputs))


@dataclass
class Cache:
    """The keys and values of earlier steps, as (layer, 2, episode, head, step, feature)."""

    stored: Tensor
    steps: int = 0


class _Block(nn.Module):
    def __init__(self, size: Size) -> None:
        super().__init__()
        self.heads = size.heads
        self.attend = nn.Sequential(nn.LayerNorm(size.width), nn.Linear(size.width, 3 * size.width))
        self.merge = nn.Linear(size.width, size.width)
        self.think = nn.Sequential(
            nn.LayerNorm(size.width), perceptron(size.width, size.width, size.width, 1)
        )

    def forward(self, tokens: Tensor, bias: Tensor, stored: Tensor | None) -> Tensor:
        projected = self.attend(tokens).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if stored is not None:
            stored[:, :, :, -tokens.shape[1] :] = projected[1:]
        keys, values = projected[1:] if stored is None else stored
        attended = scaled_dot_product_attention(projected[0], keys, values, bias)
        tokens = tokens + self.merge(attended.transpose(1, 2).flatten(2))
        return torch.add(tokens, self.think(tokens))


class Transformer(nn.Module):
    """One token per step holds its return-to-go, its state and the action before it.

    Attention spans the whole period and fades with distance, as in ALiBi, so a cache changes no result.
    """

    def __init__(self, features: int, size: Size) -> None:
        super().__init__()
        self.size = size
        self.embed = perceptron(features + 2, size.width, size.width, 1)
        self.blocks = nn.ModuleList(_Block(size) for _ in range(size.layers))
        self.head = nn.Sequential(nn.LayerNorm(size.width), nn.Linear(size.width, 1 + features))

    def new_cache(self, like: Tensor, steps: int = CONTEXT) -> Cache:
        size = self.size
        return Cache(like.new_empty(size.layers, 2, len(like), size.heads, steps, size.width // size.heads))

    def forward(
        self, states: Tensor, last_actions: Tensor, to_go: Tensor, cache: Cache | None = None
    ) -> tuple[Tensor, Tensor]:
        """From (episode, step, ...) inputs, each step's action and the state that follows it."""
        first, device = cache.steps if cache else 0, states.device
        steps = torch.arange(first + states.shape[1], device=device)
        age = steps[first:].unsqueeze(-1) - steps
        slopes = 0.5 ** (1 + 6 * torch.arange(self.size.heads, device=device) / self.size.heads)
        bias = (-slopes.view(1, -1, 1, 1) * age).masked_fill(age < 0, -torch.inf).to(states.dtype)
        tokens = self.embed(torch.cat([states, torch.stack([last_actions, to_go], dim=-1)], dim=-1))
        for layer, block in enumerate(self.blocks):
            tokens = block(tokens, bias, cache.stored[layer, :, :, :, : len(steps)] if cache else None)
        if cache:
            cache.steps = len(steps)
        output = self.head(tokens)
        return _REACH * (output[..., 0] / _REACH).tanh(), states + output[..., 1:]


class InverseDynamics(nn.Module):
    def __init__(self, features: int, size: Size) -> None:
        super().__init__()
        self.layers = perceptron(2 * features, size.side, 1)

    def forward(self, states: Tensor, next_states: Tensor) -> Tensor:
        """The action that leads from each state to the next."""
        action: Tensor = self.layers(torch.cat([states, next_states - states], dim=-1))
        return action.squeeze(-1)


class Critics(nn.Module):
    """Each twin's Q is a parabola in the action whose shape depends on the state.

    A step moves the return far less than the state does. Apart, its effect is not lost in the state's.
    """

    def __init__(self, features: int, size: Size) -> None:
        super().__init__()
        self.twins = nn.ModuleList(perceptron(features, size.side, 4, 3) for _ in range(2))

    def forward(self, states: Tensor) -> Tensor:
        """(twin, ..., 4) terms, for `worth`."""
        return torch.stack([twin(states) for twin in self.twins])

    @staticmethod
    def worth(terms: Tensor, actions: Tensor) -> Tensor:
        """(twin, ...) Q. The parabola bends down, by a different amount on each side of the blueprint."""
        base, slope, left, right = terms.unbind(-1)
        return (
            base + slope * actions - nn.functional.softplus(left.where(actions < 0, right) - 1) * actions**2
        )
