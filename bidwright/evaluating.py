"""Scoring a model on labelled conversations, each held in a scratch store of its own."""

import shutil
import statistics
import time
from collections import Counter
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal

from langchain_core.language_models import BaseChatModel
from pydantic import BaseModel, Field, ValidationError

import planner
from ad_account.errors import Refusal
from bidwright.amazon.files import decode, read_bytes
from bidwright.api import Bidwright
from bidwright.chatting import model_from
from bidwright.importing import reading
from bidwright.results import CaseResult, Evaluation
from bidwright.settings import load_settings
from intents.conflicts import days_of_goal
from intents.goals import NO_GOALS, Goal, GoalSet, Pause, StockGuard
from intents.goals_file import describe_problem
from planner.checking import limits_of
from planner.directory import Directory
from planner.listening import Listener
from planner.replies import Outcome

OWN_CASES = Path(planner.__file__).parent / "cases" / "home"
_ANY_MESSAGE = "hello"


class _Expected(BaseModel):
    outcome: Outcome
    intents: list[dict[str, Any]]


class _Case(BaseModel):
    id: str
    turns: list[str] = Field(min_length=1)
    expect: _Expected


def evaluate(
    folder: Path | None = None,
    *,
    marketplace: str = "US",
    today: date | str | None = None,
    model: BaseChatModel | None = None,
    progress: Callable[[CaseResult], None] = lambda _: None,
) -> Evaluation:
    """`today` defaults to the day after the folder's bulk sheet ends."""
    folder, settings = folder or OWN_CASES, load_settings()
    cases = list(_read_cases(folder / "cases.jsonl"))
    files = [*sorted(folder.glob("bulk*")), *sorted(folder.glob("catalog*"))]
    model = model or model_from(settings)
    # The first message loads the model, which is no part of a turn's time.
    heard = Listener(model).hear(_ANY_MESSAGE)
    if heard.raw is None:
        raise Refusal(str(heard.failure), "Nothing was scored.")
    with TemporaryDirectory() as scratch:
        store, copy = Path(scratch) / "store.db", Path(scratch) / "case.db"
        if today is None:
            imported = Bidwright(f"sqlite:///{copy}").import_files(*files[:1], marketplace=marketplace)
            today = (imported.files[0].end or date.min) + timedelta(1)
        bidwright = Bidwright(f"sqlite:///{store}", today=today)
        identity = bidwright.import_files(*files, marketplace=marketplace).model_dump(exclude={"files"})
        if (folder / "goals.yaml").exists():
            bidwright.set_goals(folder / "goals.yaml")
        scored = []
        for case in cases:
            shutil.copy(store, copy)
            scored.append(_score(case, Bidwright(f"sqlite:///{copy}", today=today, model=model)))
            progress(scored[-1])
    seconds, verdicts = (
        [each for case in scored for each in case.seconds],
        Counter(case.verdict for case in scored),
    )
    return Evaluation(
        **identity,
        model=heard.model,
        **{verdict: verdicts[verdict] for verdict in ("right", "asked", "wrong")},
        median_seconds=statistics.median(seconds),
        slowest_seconds=max(seconds),
        cases=scored,
    )


def _read_cases(path: Path) -> Iterator[_Case]:
    with reading(path):
        lines = [
            (number, line)
            for number, line in enumerate(decode(read_bytes(path)).split("\n"), 1)
            if line.strip()
        ]
        if not lines:
            raise Refusal("This file holds no case.", "Write one JSON object a line.")
        for number, line in lines:
            try:
                case = _Case.model_validate_json(line)
                GoalSet.model_validate({"goals": case.expect.intents})
            except ValidationError as invalid:
                cause = describe_problem(invalid.errors()[0]).cause.removeprefix("the goal: ")
                remedy = "A case is a JSON object with id, turns, expect.outcome and expect.intents."
                raise Refusal(cause, remedy, place=f"line {number}") from invalid
            yield case


def _score(case: _Case, bidwright: Bidwright) -> CaseResult:
    chat, turns, seconds = bidwright.chat(confirmed=True), [], []
    for message in case.turns:
        started = time.perf_counter()
        turns.append(chat.say(message))
        seconds.append(time.perf_counter() - started)
    last = turns[-1]
    with bidwright._workspace(write=False) as space:
        directory = Directory(space.account(NO_GOALS), last.brand_terms, space.today)
    got, wanted = (
        {fact for goal in GoalSet.model_validate({"goals": goals}).goals for fact in _facts(goal, directory)}
        for goals in (last.goals, case.expect.intents)
    )
    verdict: Literal["right", "asked", "wrong"] = "asked"
    if got == wanted and (
        last.outcome == case.expect.outcome
        or (last.outcome not in ("clarify", "intents") and case.expect.outcome == "intents")
    ):
        verdict = "right"
    elif got != wanted and (last.outcome == "intents" or (got - wanted and last.outcome != "clarify")):
        verdict = "wrong"
    return CaseResult(
        id=case.id,
        turns=case.turns,
        verdict=verdict,
        expected=case.expect.outcome,
        outcome=last.outcome,
        reply=last.reply,
        goals=last.goals,
        seconds=seconds,
    )


def _facts(goal: Goal, directory: Directory) -> Iterator[tuple[object, ...]]:
    """Each limit with what it reaches and when, so that a goal's spelling does not count."""
    reach, (first, last) = directory.reach(goal), days_of_goal(goal)
    limits = limits_of(goal) | (
        {"min_days_cover": goal.days_cover} if isinstance(goal, StockGuard) and goal.days_cover else {}
    )
    ads = reach.ads.tobytes() if isinstance(goal, Pause | StockGuard) and reach.by_product else None
    for name, value in limits.items():
        rounded = value if isinstance(value, str) else round(float(value), 3)  # type: ignore[arg-type]
        yield (
            goal.kind,
            limits.get("period"),
            name,
            rounded,
            reach.targets.tobytes(),
            ads,
            max(first, directory.today),
            last,
        )
