"""The API's methods for pacing models."""

from collections.abc import Callable
from pathlib import Path

from bidwright import results
from bidwright.opened import File, OpenStore
lazy from bidwright.training import job


class TrainingMethods(OpenStore):
    def train(
        self,
        *files: File,
        runs: bool = False,
        out: File = "pacing.safetensors",
        steps: int | None = None,
        days: int | None = None,
        trials: int | None = None,
        q_weight: float | None = None,
        seed: int = 0,
        progress: Callable[[str], None] = lambda _: None,
    ) -> results.Training:
        """Train a pacing model: on AuctionNet's files, on the account's `runs`, or else in the simulators."""
        return job.train(
            self._workspace,
            [Path(file) for file in files],
            from_runs=runs,
            out=Path(out),
            sizes={"steps": steps, "days": days, "trials": trials},
            q_weight=q_weight,
            seed=seed,
            device=self._settings.device,
            progress=progress,
        )

    def use_pacing_model(self, model: File | None) -> results.PacingModel:
        """Put a model in force for this account's runs, or with None the shipped one."""
        with self._workspace(write=True) as space:
            return job.use_model(space, None if model is None else Path(model))
