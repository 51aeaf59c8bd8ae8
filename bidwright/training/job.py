"""`train`: a pacing model from the simulators, an account's stored runs, or AuctionNet's files."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path

from safetensors.torch import save

from ad_account.errors import Refusal
from ad_account.wording import count
from bid_training.episodes import Episodes
from bid_training.learner import Recipe
from bid_training.logged_days import episodes_from_logs
from bid_training.paced_runs import episodes_of
from bid_training.training import Curriculum, Trained, Training
from bid_training.workshop import OtherTraining, Workshop
from bidwright import results
from bidwright.amazon.files import read_bytes
from bidwright.importing import reading
from bidwright.output import StagedFile
from bidwright.pacing import STEP
from bidwright.simulation.practice import drill
from bidwright.training.trajectory_files import read_logs
from bidwright.workspace import Workspace
from controller.front import choose_device
from controller.guide.model import SHIPPED, Guide, NotACheckpoint
from storage import pacing, runs

_FEWEST_STEPS = 8
# From nothing, which with seed 0 gives the shipped model, and going on from the model in force.
_AFRESH = {"steps": 6000, "days": 200, "trials": 120}
_GOING_ON = {"steps": 600, "days": 0, "trials": 0}
_GOING_ON_RATE = 2e-4
_RANGES = {
    "steps": (12, 10**7),
    "days": (0, 5000),
    "trials": (0, 5000),
    "seed": (0, 10**6),
    "q-weight": (0, 1000),
}


def train(
    workspace: Callable[..., AbstractContextManager[Workspace]],
    files: Sequence[Path],
    *,
    from_runs: bool,
    out: Path,
    sizes: dict[str, int | None],
    q_weight: float | None,
    seed: int,
    device: str,
    progress: Callable[[str], None],
) -> results.Training:
    """`sizes` has the `steps`, `days` and `trials` asked for."""
    afresh = not files and not from_runs
    size = {
        name: usual if (asked := sizes[name]) is None else asked
        for name, usual in (_AFRESH if afresh else _GOING_ON).items()
    }
    recipe = Recipe(
        size["steps"],
        Recipe.q_weight if q_weight is None else q_weight,
        seed=seed,
        learning_rate=Recipe.learning_rate if afresh else _GOING_ON_RATE,
    )
    for name, value in (size | {"seed": seed, "q-weight": recipe.q_weight}).items():
        least, most = _RANGES[name]
        if not least <= value <= most:
            raise Refusal(
                f"{value} is out of range.", f"It must be from {least:,} to {most:,}.", place=f"--{name}"
            )
    if afresh and not size["days"] and not size["trials"]:
        raise Refusal(
            "There is nothing to train on.",
            "Ask for some --days or --trials, pass --runs, or name trajectory files.",
        )
    if out.suffix != ".safetensors":
        raise Refusal(
            "A model is a safetensors file.", "Give it a name that ends in .safetensors.", place=str(out)
        )

    given, start, identity = {}, None if afresh else SHIPPED.read_bytes(), {}
    if files:
        given["trajectory files"] = Episodes.joined([_logged(path) for path in files])
    if from_runs:
        with workspace(write=False) as space:
            given["stored runs"], identity = _stored(space), space.identity
            start = pacing.checkpoint_in_force(space.connection, space.stored) or start
    device = choose_device(device)
    curriculum = Curriculum(
        recipe,
        Guide.from_bytes(start) if start else None,
        size["days"],
        size["trials"],
        lambda seed: drill(seed, device),
        given,
    )
    data = [
        pacing.digest_of(each)
        for each in (start or b"", *(save(vars(episodes)) for episodes in given.values()))
    ]
    with StagedFile(out, not_over=files) as file:
        workshop = _workshop(out, repr([recipe, size, data]))
        if workshop.resumed:
            progress("Going on from where this training was interrupted")
        trained = Training(curriculum, workshop, device, progress).run()
        file.write(content := trained.guide.to_bytes())
    workshop.clear()
    return _report(trained, out, content, identity)


def use_model(space: Workspace, model: Path | None) -> results.PacingModel:
    with reading(model):
        content = read_bytes(model) if model else None
        try:
            if content is not None:
                Guide.from_bytes(content)
        except NotACheckpoint as error:
            raise Refusal(
                "This is not a pacing model that this Bidwright can read.", "Make one with `bidwright train`."
            ) from error
    pacing.add_checkpoint(space.connection, space.stored, content)
    return results.PacingModel(
        **space.identity,
        file=str(model) if model else None,
        checkpoint=pacing.digest_of(content or SHIPPED.read_bytes()),
    )


def _logged(path: Path) -> Episodes:
    with reading(path):
        return _enough([episodes_from_logs(read_logs(path))], "The file has", "Use one with more rows.")


def _stored(space: Workspace) -> Episodes:
    steps = pacing.exported_steps(space.connection, space.stored, runs.last_export(space.connection))
    remedy = "A step is an exported run with a ceiling or budget, followed by another on newer data."
    return _enough(list(episodes_of(map(STEP.validate_python, steps))), "This account's runs have", remedy)


def _enough(episodes: list[Episodes], subject: str, remedy: str) -> Episodes:
    """An episode's first step is never held out, so only the later ones can validate."""
    steps = sum(int(each.taken.sum()) for each in episodes)
    if steps < _FEWEST_STEPS or steps == sum(map(len, episodes)):
        raise Refusal(
            f"{subject} {count(steps, 'step')} to learn from. It takes {_FEWEST_STEPS}, and two in a row.",
            remedy,
        )
    return Episodes.joined(episodes)


def _workshop(out: Path, settings: str) -> Workshop:
    folder = out.with_suffix(".training")
    try:
        return Workshop(folder, settings)
    except (OtherTraining, NotADirectoryError) as error:
        raise Refusal(
            "This holds something else, such as an interrupted training with other options or data.",
            "Repeat that command to finish it, remove this, or choose another --out.",
            place=str(folder),
        ) from error


def _report(trained: Trained, out: Path, content: bytes, identity: dict[str, str]) -> results.Training:
    without_leaf, with_leaf = trained.leaf_errors or (None, None)
    return results.Training(
        **identity,
        file=str(out),
        checkpoint=pacing.digest_of(content),
        size=len(content),
        steps_by_source=trained.steps_seen,
        validations=[results.Validation(**asdict(each)) for each in trained.validations],
        kept_step=trained.kept.step,
        leaf_error=with_leaf,
        leaf_error_without=without_leaf,
    )
