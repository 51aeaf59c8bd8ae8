"""Commands in processes of their own, to be killed, raced or starved of disk."""

import multiprocessing
import os
import resource
import signal
from itertools import count

from sqlalchemy import Engine, event

from bidwright import Bidwright, Refusal

# Forked from a server that has imported everything and computed nothing, a process starts at once.
PROCESSES = multiprocessing.get_context("forkserver")
PROCESSES.set_forkserver_preload(
    ["tests.crashing", "bidwright.api", "bidwright.running", "alembic.command", "pytest"]
)


def _work(pipe, url, today, method, arguments, options, die_at, largest_file, barrier):
    statements = count(1)
    for moment in ("after_cursor_execute", "commit"):
        event.listen(
            Engine, moment, lambda *_: next(statements) == die_at and os.kill(os.getpid(), signal.SIGKILL)
        )
    if largest_file:
        resource.setrlimit(resource.RLIMIT_FSIZE, (largest_file, largest_file))
    if barrier:
        barrier.wait()
    pipe.send("started")
    try:
        getattr(Bidwright(url, today=today, device="cpu"), method)(*arguments, **options)
        pipe.send(next(statements))
    except Refusal as refusal:
        pipe.send(str(refusal))


class Command:
    """It dies of its own accord after statement number `die_at`."""

    def __init__(
        self, url, today, method, *arguments, die_at=None, largest_file=None, barrier=None, **options
    ):
        self._pipe, theirs = PROCESSES.Pipe(duplex=False)
        given = theirs, url, today, method, arguments, options, die_at, largest_file, barrier
        self.process = PROCESSES.Process(target=_work, args=given)
        self.process.start()
        theirs.close()

    def started(self):
        assert self._pipe.recv() == "started"
        return self

    def outcome(self):
        """How many statements it ran, its refusal, or None if it died."""
        self.process.join()
        try:
            return self._pipe.recv()
        except EOFError:
            assert self.process.exitcode == -signal.SIGKILL
            return None
        finally:
            self._pipe.close()
