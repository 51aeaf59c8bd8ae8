"""Long work, done one piece at a time away from the threads that answer pages."""

import logging
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from secrets import token_urlsafe
from threading import Thread
from time import monotonic
from typing import Any

from ad_account.errors import Refusal

_KEPT = 20


@dataclass(frozen=True)
class Download:
    name: str
    media_type: str
    content: bytes


@dataclass(frozen=True)
class Done:
    """What to show: a `template` with its `context`, or else the page at `url`."""

    url: str = ""
    template: str = ""
    context: dict[str, Any] = field(default_factory=dict)
    download: Download | None = None


@dataclass
class Job:
    """`back` is the page that it was started from. `stages` are those begun so far."""

    title: str
    back: str
    id: str = field(default_factory=lambda: token_urlsafe(12))
    started: float = field(default_factory=monotonic)
    stages: list[str] = field(default_factory=list)
    result: Done | Refusal | None = None

    @property
    def url(self) -> str:
        return f"/jobs/{self.id}"

    @property
    def seconds(self) -> int:
        return int(monotonic() - self.started)


Work = Callable[[Callable[[str], None]], Done]


class Jobs:
    def __init__(self) -> None:
        # The store takes one writer at a time, so a second worker would only wait for its lock.
        self._worker, self._jobs = ThreadPoolExecutor(1), dict[str, Job]()

    def start(self, title: str, back: str, work: Work, *, waits: bool = False) -> Job:
        """Work that `waits` on Amazon, perhaps for hours, holds up neither other work nor shutdown."""
        job = Job(title, back)
        for old in [each for each in list(self._jobs.values()) if each.result][:-_KEPT]:
            self._jobs.pop(old.id, None)
        self._jobs[job.id] = job
        if waits:
            Thread(target=self._do, args=(job, work), daemon=True).start()
        else:
            self._worker.submit(self._do, job, work)
        return job

    def find(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def unfinished(self) -> list[Job]:
        return [job for job in list(self._jobs.values()) if job.result is None]

    def close(self) -> None:
        self._worker.shutdown(cancel_futures=True)

    @staticmethod
    def _do(job: Job, work: Work) -> None:
        try:
            job.result = work(job.stages.append)
        except Refusal as refusal:
            job.result = Refusal(refusal.cause, refusal.remedy, place=refusal.place)
        except BaseException:  # A panic in polars is no Exception, and its page must not wait for ever.
            logging.getLogger(__name__).exception("%s failed", job.title)
            job.result = Refusal("Bidwright failed unexpectedly.", "The server's output has the details.")
