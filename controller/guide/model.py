"""One pacing model: GUIDE's networks and the search's leaf, as a safetensors checkpoint."""

import json
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from controller.guide.networks import ACTION_UNIT, Cache, Critics, InverseDynamics, Size, Transformer
from controller.guide.states import FEATURES
from controller.leaf import Leaf

SHIPPED = Path(__file__).with_name("shipped.safetensors")
_FORMAT = 1


class NotACheckpoint(ValueError):
    pass


class _Unfilled(TorchFunctionMode):
    """Skips drawing first weights, for which the meta device would spend 0.2 s importing sympy."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        fills = getattr(func, "__module__", None) == "torch.nn.init"
        return None if fills else func(*args, **(kwargs or {}))


class Guide(nn.Module):
    """`target` is the return per step still to go that the transformer is asked for."""

    mean: Tensor
    scale: Tensor
    target: Tensor

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size, features = size, len(FEATURES)
        self.transformer = Transformer(features, size)
        self.inverse = InverseDynamics(features, size)
        self.critics = Critics(features, size)
        self.leaf = Leaf()
        self.register_buffer("mean", torch.zeros(features))
        self.register_buffer("scale", torch.ones(features))
        self.register_buffer("target", torch.zeros(()))

    def standardised(self, states: Tensor) -> Tensor:
        return ((states - self.mean) / self.scale).clamp(-6, 6)

    @torch.no_grad()
    def propose(
        self, states: Tensor, last_actions: Tensor, cache: Cache | None = None, lowest: Tensor | None = None
    ) -> tuple[Tensor, Tensor]:
        """For the newest of some (goal, step) steps: (goal, 3) actions, and the lower critic's gains.

        The three are the blueprint's, which is 0, the explorer's and the safeguard's. None is under `lowest`.
        """
        states = self.standardised(states)
        explored, foreseen = self.transformer(
            states, last_actions / ACTION_UNIT, self.target.expand_as(last_actions), cache
        )
        state, explored = states[:, -1], explored[:, -1]
        actions = torch.stack(
            [torch.zeros_like(explored), explored, self.inverse(state, foreseen[:, -1])], dim=-1
        )
        if lowest is not None:
            actions = actions.maximum(lowest / ACTION_UNIT)
        worth = Critics.worth(self.critics(state).unsqueeze(2), actions)
        return actions * ACTION_UNIT, (worth - worth[..., :1]).amin(dim=0)

    def to_bytes(self) -> bytes:
        # In a tensor, since safetensors reads metadata only from files.
        facts = json.dumps({"format": _FORMAT, "size": asdict(self.size)}).encode()
        weights = {name: value.detach().cpu().contiguous() for name, value in self.state_dict().items()}
        return save(weights | {"facts": torch.tensor(list(facts), dtype=torch.uint8)})

    @staticmethod
    def from_bytes(content: bytes) -> "Guide":
        try:
            weights = load(content)
            facts = json.loads(bytes(weights.pop("facts").tolist()))
            if facts["format"] != _FORMAT or not all(each.isfinite().all() for each in weights.values()):
                raise ValueError
            with torch.device("meta"), _Unfilled():
                guide = Guide(Size(**facts["size"]))
            guide.load_state_dict(weights, assign=True)
        except (SafetensorError, KeyError, TypeError, ValueError, RuntimeError) as error:
            raise NotACheckpoint from error
        return guide.float().eval()


@cache
def shipped(device: torch.device | str = "cpu") -> Guide:
    return Guide.from_bytes(SHIPPED.read_bytes()).to(device)
