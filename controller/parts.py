"""Which parts of the controller are at work. Runs use the defaults; trials switch parts to measure them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Parts:
    """`leash` multiplies every target's λ."""

    clusters: bool = True
    late_orders: bool = True
    learned_lag: bool = True
    pricing_rule: bool = True
    leash_mixture: bool = True
    margin: bool = True
    search: bool = False
    regrets: bool = False
    exploration: bool = False
    safe_gate: bool = True
    leash: float = 1.0


DEFAULT_PARTS = Parts()
