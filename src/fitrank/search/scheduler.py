"""Handing jobs to workers, most urgent first, and containing what goes wrong in them."""

import heapq
import math
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from time import monotonic
from typing import Any

from fitrank.errors import FitRankError
from fitrank.models import Setting
from fitrank.search.problem import Job, Trial
from fitrank.search.trials import reason_for, run_job, without_models
from fitrank.workers import Lost, Pool, ThisProcess, Unsendable

_TICK_S = 0.25
# A wait for a job shorter than this is not worth filling.
_LONG_S = 0.2
# A final fit has more rows than the trials that passed the timeout, and must not be lost to it.
_FINAL_PATIENCE = 4


@dataclass(frozen=True, kw_only=True)
class Request[K]:
    """Settings to fit together on one split, each under a key. A lower `priority` goes first.

    `wanted` is asked about each key just before the job starts. `deliver` gets each key once,
    with its trial, or with None if it was no longer wanted. `gives_up` is asked now and then while
    the job runs, with its seconds so far, and stops it.
    """

    split: int
    settings: Mapping[K, Setting]
    seconds: float
    deliver: Callable[[Mapping[K, Trial | None]], None]
    priority: tuple[float, ...] = ()
    final: bool = False
    wanted: Callable[[K], bool] = lambda key: True
    gives_up: Callable[[float], bool] = lambda seconds: False

    def only(self, keys: Sequence[K]) -> Request[K]:
        return replace(self, settings={key: self.settings[key] for key in keys})


class Scheduler:
    """Jobs run in this process for as long as they add up to less than `small_s()` seconds."""

    def __init__(self, workers: Pool, small_s: Callable[[], float], timeout: float | None) -> None:
        self.workers, self._small_s, self._timeout = workers, small_s, timeout
        self._pool: Pool | ThisProcess = ThisProcess(workers.setup)
        self._queue: list[tuple[tuple[float, ...], int, Request[Any]]] = []
        self._order = count()
        self._running: dict[Future[list[Trial]], tuple[Request[Any], float]] = {}
        self._waiting_s = self._spent_s = 0.0

    def add(self, request: Request[Any]) -> None:
        heapq.heappush(self._queue, (request.priority, next(self._order), request))
        self._waiting_s += request.seconds

    def run(
        self,
        until: Callable[[], bool],
        deadline: Callable[[], float] = lambda: math.inf,
        spare: Callable[[], Request[Any] | None] = lambda: None,
    ) -> None:
        """Work until the condition holds, the deadline passes or nothing is left to do.

        `spare` is asked for work that may prove useful, when a worker would otherwise be idle.
        """
        while not until() and monotonic() < deadline():
            self.start_jobs()
            if self._is_idle_beside_long_job():
                self._fill(spare)
            if until() or not self._running:
                break
            self.workers.wait(list(self._running), max(0, min(_TICK_S, deadline() - monotonic())))
            for future in [future for future in self._running if future.done()]:
                self._collect(future)
            for future, (request, since) in list(self._running.items()):
                if not future.done() and request.gives_up(monotonic() - since):
                    self._stop(future)
                    request.deliver(dict.fromkeys(request.settings))

    def start_jobs(self) -> None:
        """Give every free worker something to do."""
        if self._queue and not self._running:
            # The guess at what waits may be too low, and then the time spent shows it.
            small = self._waiting_s + self._spent_s / 2 < self._small_s()
            self._pool = self._pool if small else self.workers
        self._fill(lambda: None)

    def abandon(self) -> None:
        """Forget the waiting jobs and stop the running ones."""
        self._queue, self._waiting_s = [], 0.0
        for future in list(self._running):
            self._stop(future)

    def _fill(self, spare: Callable[[], Request[Any] | None]) -> None:
        while len(self._running) < self._pool.size and (request := self._next() or spare()):
            wanted = [key for key in request.settings if request.wanted(key)]
            if wanted:
                self._start(request.only(wanted))
            if len(wanted) < len(request.settings):
                request.deliver(dict.fromkeys(key for key in request.settings if key not in wanted))

    def _next(self) -> Request[Any] | None:
        if not self._queue:
            return None
        request = heapq.heappop(self._queue)[-1]
        self._waiting_s = max(0.0, self._waiting_s - request.seconds)
        return request

    def _start(self, request: Request[Any]) -> None:
        job = Job(request.split, tuple(request.settings.values()), request.final)
        timeout = self._timeout and self._timeout * (_FINAL_PATIENCE if job.final else 1)
        since = monotonic()
        future = self._pool.submit(partial(run_job, job), timeout, without_models)
        self._running[future] = request, since

    def _stop(self, future: Future[list[Trial]]) -> None:
        del self._running[future]
        self.workers.stop(future)

    def _is_idle_beside_long_job(self) -> bool:
        lengths = (max(each.seconds, monotonic() - since) for each, since in self._running.values())
        return len(self._running) < self._pool.size and max(lengths, default=0) > _LONG_S

    def _collect(self, future: Future[list[Trial]]) -> None:
        request, since = self._running.pop(future)
        self._spent_s += monotonic() - since
        keys, error = list(request.settings), future.exception()
        if error is None:
            request.deliver(dict(zip(keys, future.result(), strict=True)))
        elif isinstance(error, FitRankError):
            raise error
        elif len(keys) == 1:
            request.deliver({keys[0]: self._failure(error)})
        else:
            # One by one, to find out which setting is to blame.
            for key in keys:
                self.add(replace(request.only([key]), seconds=request.seconds / len(keys)))

    def _failure(self, error: BaseException) -> Trial:
        if isinstance(error, TimeoutError) and self._timeout:
            reason = f"A fit took longer than evaluation.fit_timeout ({self._timeout:g} s)."
            return Trial("timeout", None, self._timeout, reason)
        if isinstance(error, Unsendable):
            reason = f"The estimator cannot be sent to a worker ({error}). Set project.n_jobs: 1."
        else:
            reason = f"The worker {error}." if isinstance(error, Lost) else reason_for(error)
        return Trial("failed", error=reason)
