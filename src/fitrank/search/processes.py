"""Worker processes on this machine, and those that wait for the next search."""

from __future__ import annotations

import atexit
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

import joblib

from fitrank.errors import FitRankError
from fitrank.search import worker
from fitrank.search.child import Child, environment
from fitrank.search.remote import Remote

if TYPE_CHECKING:
    from fitrank.search.problem import Problem

# How long idle workers wait for the next search, as in a notebook.
IDLE_S = 300
# Starting more than this before the size of the job is known would be a waste on small tables.
_MOST_AHEAD = 7
# Each worker that is being given the table needs a pickled copy of it.
_one_copy = threading.Lock()


class Process(Remote):
    def __init__(self) -> None:
        try:
            self._child = Child()
        except OSError as error:
            raise FitRankError(f"Cannot start a worker: {error.strerror}.") from error
        super().__init__()
        self._booted = self._later(lambda: self._call(worker.warm, ()))

    @property
    def booted(self) -> bool:
        return self._booted.done()

    def unload(self) -> None:
        self._later(lambda: self._call(worker.load, None))

    def kill(self) -> None:
        super().kill()
        self._child.kill()

    def _give(self, problem: Problem) -> None:
        self._call(worker.enter, str(Path.cwd()), sys.path)
        # It may have been started for an earlier search.
        self._call(worker.adopt, environment())
        with _one_copy:
            self._call(worker.load, problem)

    def _exchange(self, request: bytes, timeout: float | None) -> bytes:
        return self._child.exchange(request, timeout)


_idle: list[Process] = []
_lock = threading.Lock()
_timer: threading.Timer | None = None


def usable_cores() -> int:
    return int(joblib.cpu_count())


def start_ahead(n_jobs: int | None) -> None:
    """Start workers on the spare cores, while this process imports and reads."""
    spare = min(n_jobs or usable_cores(), usable_cores()) - 1
    for _ in range(min(spare, _MOST_AHEAD) - len(_idle)):
        keep(Process())


def any_ready() -> bool:
    return any(process.booted for process in _idle)


def take() -> Process:
    with _lock:
        return _idle.pop(0) if _idle else Process()


def keep(process: Process) -> None:
    global _timer
    with _lock:
        _idle.append(process)
        if _timer:
            _timer.cancel()
        _timer = threading.Timer(IDLE_S, stop_idle)
        _timer.daemon = True
        _timer.start()


@atexit.register
def stop_idle() -> None:
    while _idle:
        with suppress(IndexError):
            _idle.pop().kill()


if hasattr(os, "register_at_fork"):
    # A forked copy of this process shares the workers' pipes, and must leave them alone.
    os.register_at_fork(after_in_child=_idle.clear)
