"""Runs set up again from their pins, and kept, since that takes seconds on a large account."""

from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property
from threading import Lock

import polars as pl

from ad_account.errors import Refusal
from bidwright.workspace import Workspace
from filters.gate import Gate
from intents.plan import make_plan
from storage import runs
from storage.goals import load_goals
lazy from controller.blueprint import Blueprint, draw_blueprint
lazy from controller.front import Controller

# A dataclass evaluates its annotations, which would load a lazy import, but it leaves an alias alone.
type _Controller = Controller


class Recent[T]:
    """The last few results of slow work. Threads that ask for the same one share the work."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, Lock()
        self._kept: OrderedDict[Hashable, Future[T]] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            first = key not in self._kept
            result = self._kept.setdefault(key, Future())
            self._kept.move_to_end(key)
            if len(self._kept) > self._most:
                self._kept.popitem(last=False)
        if first:
            try:
                result.set_result(make())
            except BaseException as failure:
                result.set_exception(failure)
                with self._lock:
                    self._kept.pop(key, None)
        return result.result()


@dataclass(frozen=True)
class Study:
    """`changes` are the run's own, before any edit."""

    gate: Gate
    controller: _Controller
    changes: pl.DataFrame

    @cached_property
    def blueprint(self) -> Blueprint:
        return draw_blueprint(self.controller.believed, self.controller.problem, self.controller.parts)

    def row_of(self, target_id: str) -> int:
        row = self.gate.plan.account.targets["target_id"].index_of(target_id)
        if row is None:
            raise no_such_target("This run", target_id)
        return row


def no_such_target(run: str, target_id: str) -> Refusal:
    return Refusal(
        f"{run} has no target {target_id}.",
        "Give its Keyword ID or Product Targeting ID, as the bulk sheet shows it.",
    )


def study_of(space: Workspace, run: runs.StoredRun, device: str) -> Study:
    goals = load_goals(space.connection, run.pins.goal_revision)
    plan = make_plan(space.account(goals, run.pins), goals, run.pins.day)
    return Study(Gate(plan), Controller(plan, device), runs.load_changes(space.connection, run.id))
