"""Pacing between the store and the controller: what a run remembers, and what it says of its choice."""

import math
from dataclasses import dataclass, replace

from pydantic import TypeAdapter

from bidwright.deciding import Decided
from bidwright.results import GoalPace
from bidwright.workspace import Workspace
from controller.front import Memory
from controller.guide.model import SHIPPED, Guide
from controller.guide.pools import Pace, Step
from controller.guide.selection import CANDIDATES
from storage import pacing
from storage.pacing import StoredPace

STEP = TypeAdapter(Step)
_MOST_REMEMBERED = 2000


@dataclass(frozen=True)
class Pacer:
    """`checkpoint` is the model's digest."""

    memory: Memory
    checkpoint: str

    @classmethod
    def of(cls, space: Workspace, last_export: int, model: bytes | None) -> Pacer:
        """Without a `model`, the shipped one."""
        stored = pacing.exported_steps(space.connection, space.stored, last_export, _MOST_REMEMBERED)
        memory = Memory(list(map(STEP.validate_python, stored)))
        return cls(
            replace(memory, guide=Guide.from_bytes(model)) if model else memory,
            pacing.digest_of(model or SHIPPED.read_bytes()),
        )

    def paces(self, decided: Decided) -> tuple[list[GoalPace], list[StoredPace]]:
        """For the run's report, and for the store."""
        proposal, told, stored = decided.proposal, [], []
        for pool, pace, price in zip(decided.gate.pools, proposal.paces, proposal.prices, strict=True):
            told.append(
                GoalPace(
                    goal_number=pool.reach.number,
                    chosen=pace.chosen,
                    factor=math.exp(pace.step.action),
                    why=_why(pace, price),
                    checkpoint=self.checkpoint,
                )
            )
            stored.append(
                StoredPace(
                    **told[-1].model_dump(), goal=pace.step.period.key, step=STEP.dump_python(pace.step)
                )
            )
        return told, stored


def _why(pace: Pace, price: float) -> str:
    def named(candidate: int) -> str:
        return f"the {CANDIDATES[candidate]}'s price ({math.expm1(pace.actions[candidate]):+.0%})"

    if not pace.binds:
        return (
            "the goal is out of this run's reach, so it is approached as fast as the other limits allow"
            if price
            else "the goal does not bind, so it has no price to move"
        )
    departing = [candidate for candidate, action in enumerate(pace.actions) if action]
    refused = [
        named(candidate)
        for candidate in departing
        if pace.worthwhile[candidate] and not pace.admitted[candidate]
    ]
    veto = [f"the safe gate refused {' and '.join(refused)}"] if refused else []
    if chosen := CANDIDATES.index(pace.chosen):
        return "; ".join(
            [f"the critics expect {named(chosen)} to gain, and it is safe however rivals go on", *veto]
        )
    if departing and not veto:
        return f"the critics expect too little from {' or '.join(map(named, departing))}"
    return (
        veto[0] if veto else "within the limit, neither the explorer nor the safeguard would move the price"
    )
