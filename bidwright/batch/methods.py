"""The API's method for many accounts."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ad_account.errors import Refusal
from bidwright.batch.results import AccountOutcome, Batch
from bidwright.opened import File, OpenStore
from bidwright.output import write_file
lazy from bidwright.batch import cluster

_MOST_WORKERS = 256


class BatchMethods(OpenStore):
    def run_all(
        self,
        *,
        out: File | None = None,
        include: Sequence[str] = (),
        scheduler: str | None = None,
        workers: int | None = None,
        progress: Callable[[AccountOutcome], None] = lambda _: None,
    ) -> Batch:
        """Run every account on its stored data and goals. With `out`, that folder gets each one's sheet."""
        accounts = self.account_names()
        if not accounts:
            raise Refusal("The store is empty.", "Start with `bidwright import BULK_SHEET --marketplace US`.")
        if workers is not None and (scheduler or not 1 <= workers <= _MOST_WORKERS):
            raise Refusal(
                f"A local cluster has 1 to {_MOST_WORKERS} workers, and a scheduler brings its own.",
                "Change it or leave it out.",
                place="--workers",
            )
        sheets = _sheet_paths(Path(out), accounts) if out else {}
        # SQLite takes one writer at a time, so more workers would only queue.
        usual = min(os.cpu_count() or 1, len(accounts)) if self._database.is_shared else 1
        job, done = (
            cluster.Job(
                self._database.url, self._settings.today, self._settings.device, bool(out), tuple(include)
            ),
            {},
        )
        with cluster.connected(scheduler, workers or usual) as client:
            for outcome, sheet in cluster.outcomes(client, job, list(accounts.values())):
                done[outcome.account] = (
                    _written(outcome, sheets[outcome.account], sheet) if sheet else outcome
                )
                progress(done[outcome.account])
        ordered = [done[name] for name in accounts.values()]
        exceptions = [each.account for each in ordered if each.problem]
        return Batch(done=len(ordered) - len(exceptions), exceptions=exceptions, accounts=ordered)


def _sheet_paths(folder: Path, accounts: Mapping[int, str]) -> dict[str, Path]:
    """An account's name may hold anything, so its file's is a plain form of it, kept apart by its number."""
    try:
        if folder.suffix.lower() == ".xlsx":
            raise Refusal(
                "With --all, --out names a folder.", "Each account's sheet goes into it.", place=str(folder)
            )
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise Refusal(
            f"This folder cannot be made: {error.strerror}.", "Name another.", place=str(folder)
        ) from error
    plain = {number: "-".join(re.findall(r"\w+", name))[:60] for number, name in accounts.items()}
    taken = [each.casefold() for each in plain.values()]
    return {
        accounts[number]: folder
        / (f"{name}.xlsx" if name and taken.count(name.casefold()) == 1 else f"{name} ({number}).xlsx")
        for number, name in plain.items()
    }


def _written(outcome: AccountOutcome, path: Path, sheet: bytes) -> AccountOutcome:
    assert outcome.report
    try:
        write_file(path, sheet)
    except Refusal as refusal:
        problem = f"{refusal} Run {outcome.report.run} is stored, and `bidwright export` writes its sheet."
        return AccountOutcome(account=outcome.account, status="failed", problem=problem)
    return outcome.model_copy(update={"report": outcome.report.model_copy(update={"upload": str(path)})})
