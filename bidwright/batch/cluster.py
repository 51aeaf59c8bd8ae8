"""One task for each account, on worker processes. Dask runs a task again if its worker dies."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import dask
from distributed import Client, KilledWorker, LocalCluster, as_completed

from ad_account.errors import Refusal
from bidwright.api import Bidwright
from bidwright.batch.results import AccountOutcome

_CONNECT_SECONDS = 10
_ADDRESS = "Give the address that `dask scheduler` printed, like tcp://127.0.0.1:8786."


@dataclass(frozen=True)
class Job:
    db: str = field(repr=False)
    today: date | None
    device: str
    with_sheet: bool
    include: tuple[str, ...]

    def run(self, account: str) -> tuple[AccountOutcome, bytes | None]:
        """The sheet travels back with the outcome, since a worker may be on another machine."""
        try:
            with TemporaryDirectory() as folder:
                out = Path(folder) / "upload.xlsx" if self.with_sheet else None
                report = Bidwright(self.db, account=account, today=self.today, device=self.device).run(
                    out=out, include=self.include
                )
                return AccountOutcome(
                    account=account, status="done", report=report
                ), out.read_bytes() if out else None
        except Refusal as refusal:
            return AccountOutcome(account=account, status="refused", problem=str(refusal)), None


@contextmanager
def connected(scheduler: str | None, workers: int) -> Iterator[Client]:
    """Without a `scheduler`, a cluster on loopback that only this process has the keys to."""
    with ExitStack() as stack:
        if scheduler:
            try:
                client = stack.enter_context(
                    Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
                )
                client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
            except (OSError, TimeoutError, ValueError) as error:
                raise Refusal(
                    "No scheduler with a worker answers there.", _ADDRESS, place="--scheduler"
                ) from error
        else:
            threads = max((os.cpu_count() or 1) // workers, 1)
            # A worker is sent only the account that it is on, so that its death is blamed on no other.
            settings = {
                "scheduler.worker-saturation": 1.0,
                "scheduler.http.routes": [],
                "worker.http.routes": [],
                "nanny.pre-spawn-environ.OMP_NUM_THREADS": threads,
                "nanny.pre-spawn-environ.MKL_NUM_THREADS": threads,
            }
            stack.enter_context(
                dask.config.set({f"distributed.{name}": value for name, value in settings.items()})
            )
            cluster = LocalCluster(
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                security=True,
                dashboard_address=None,
                memory_limit=0,
                silence_logs=logging.CRITICAL,
                scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
            )
            client = stack.enter_context(Client(stack.enter_context(cluster), set_as_default=False))
        yield client


def outcomes(
    client: Client, job: Job, accounts: Sequence[str]
) -> Iterator[tuple[AccountOutcome, bytes | None]]:
    """As they finish."""
    tasks = {client.submit(job.run, account, pure=False): account for account in accounts}
    for task in as_completed(tasks, loop=client.loop):
        try:
            yield task.result()
        except KilledWorker:
            problem = "Every worker that took this account died, perhaps for want of memory."
            yield AccountOutcome(account=tasks[task], status="failed", problem=problem), None
        except Exception as error:  # One account's fault, whatever it is, must stop no other.
            yield (
                AccountOutcome(
                    account=tasks[task], status="failed", problem=f"{type(error).__name__}: {error}"
                ),
                None,
            )
