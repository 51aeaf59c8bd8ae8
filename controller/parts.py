"""Which parts of the controller are at work. Runs use the defaults; trials switch parts to measure them."""

from dataclasses import dataclass
from typing import Literal

# With "guide" the critics select. "random" tosses a coin between explorer and safeguard.
Pacing = Literal["guide", "blueprint", "explorer", "safeguard", "random"]


@dataclass(frozen=True)
class Parts:
    """`leash` multiplies every target's λ. `pacing_noise` makes prices stray, to gather trajectories."""

    clusters: bool = True
    late_orders: bool = True
    learned_lag: bool = True
    pricing_rule: bool = True
    leash_mixture: bool = True
    margin: bool = True
    search: bool = False
    leaf: bool = True
    regrets: bool = False
    exploration: bool = False
    safe_gate: bool = True
    leash: float = 1.0
    pacing: Pacing = "guide"
    pacing_noise: float = 0.0


DEFAULT_PARTS = Parts()
