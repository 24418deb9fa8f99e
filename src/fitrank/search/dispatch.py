"""Handing jobs to slots, most urgent first, and containing what goes wrong in them."""

import heapq
import math
from collections.abc import Callable
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from itertools import count
from time import monotonic, sleep
from typing import Any

from fitrank.errors import FitRankError
from fitrank.search.child import Lost
from fitrank.search.messages import Unsendable
from fitrank.search.pool import Pool, Slot
from fitrank.search.problem import Job, Problem, Trial
from fitrank.search.trials import explain

_LOADS_IN_A_ROW = 3
_TICK_S = 0.5
_CHORE_S = 0.3
# A final fit has more rows than the trials that passed the timeout, and must not be lost to it.
_FINAL_PATIENCE = 4


@dataclass(frozen=True)
class Ticket:
    """A job that waits. `keys` name its blueprints, and a lower `priority` goes first.

    `wanted` is asked about each key just before the job starts. `deliver` gets each key once,
    with its trial, or with None if it was no longer wanted. `gives_up` is asked now and then while
    the job runs, with its seconds so far, and stops it.
    """

    job: Job
    keys: tuple[Any, ...]
    priority: tuple[float, ...]
    effort_s: float
    deliver: Callable[[Any, Trial | None], None]
    wanted: Callable[[Any], bool] = field(default=lambda key: True)
    gives_up: Callable[[float], bool] = field(default=lambda seconds: False)
    retried: bool = False

    def only(self, positions: list[int]) -> Ticket:
        job = replace(self.job, blueprints=tuple(self.job.blueprints[i] for i in positions))
        return replace(self, job=job, keys=tuple(self.keys[i] for i in positions))


@dataclass(frozen=True)
class _Busy:
    """A slot at work on a ticket, or loading the problem when it has none."""

    slot: Slot
    ticket: Ticket | None
    since: float = field(default_factory=monotonic)


class Dispatcher:
    """`chores` are done in this process, if a core should fall idle beside a long job."""

    def __init__(self, problem: Problem, pool: Pool, fit_timeout: float | None = None) -> None:
        self.problem, self.pool = problem, pool
        self._timeout = fit_timeout
        self._queue: list[tuple[tuple[float, ...], int, Ticket]] = []
        self._order = count()
        self._waiting_s = 0.0
        self._free: list[Slot] = []
        self._busy: dict[Future[Any], _Busy] = {}
        self._failed_loads = 0
        self.chores: list[Callable[[], object]] = []

    def add(self, ticket: Ticket) -> None:
        heapq.heappush(self._queue, (ticket.priority, next(self._order), ticket))
        self._waiting_s += ticket.effort_s

    def run(
        self, until: Callable[[], bool], deadline: Callable[[], float] = lambda: math.inf
    ) -> None:
        """Work until the condition holds, the deadline passes or nothing is left to do."""
        while not until() and monotonic() < deadline():
            self._start_jobs()
            if until():
                break
            if not self._queue and not any(busy.ticket for busy in self._busy.values()):
                break
            self._use_idle_core()
            patience = max(0.0, min(_TICK_S, deadline() - monotonic()))
            if not self._busy:
                # A cluster has lost its workers, and others may yet come.
                sleep(patience)
            done, _ = wait(self._busy, patience, FIRST_COMPLETED)
            results = [result for future in done for result in self._collect(future)]
            if any(not future.done() for future in self._busy) or len(self._free) > 1:
                # Workers need not wait while results are digested.
                self._start_jobs()
            for ticket, key, trial in results:
                ticket.deliver(key, trial)
            self._stop_the_hopeless()

    def start_jobs(self) -> None:
        """Give every free worker something to do, before this process turns to other things."""
        if self._busy or len(self._free) > 1:
            self._start_jobs()

    def abandon(self) -> None:
        """Forget the waiting tickets and stop the running ones."""
        self._queue, self._waiting_s = [], 0.0
        for future, busy in list(self._busy.items()):
            if busy.ticket:
                del self._busy[future]
                busy.slot.kill()

    def close(self) -> None:
        self.abandon()
        for slot in [*self._free, *(busy.slot for busy in self._busy.values())]:
            self.pool.release(slot)
        self._free, self._busy = [], {}
        self.pool.close()

    def _start_jobs(self) -> None:
        self._free = [slot for slot in self._free if self.pool.keeps(slot, self._waiting_s)]
        while self._queue and self._free:
            ticket = heapq.heappop(self._queue)[-1]
            self._waiting_s -= ticket.effort_s
            wanted = [i for i, key in enumerate(ticket.keys) if ticket.wanted(key)]
            if wanted:
                slot, kept = self._free.pop(), ticket.only(wanted)
                timeout = self._timeout and self._timeout * (
                    _FINAL_PATIENCE if kept.job.final else 1
                )
                self._busy[slot.submit(kept.job, timeout)] = _Busy(slot, kept)
            for position in sorted(set(range(len(ticket.keys))).difference(wanted)):
                ticket.deliver(ticket.keys[position], None)
        loading = sum(not busy.ticket for busy in self._busy.values())
        for _ in range(len(self._queue) - loading):
            if not (opened := self.pool.open(len(self._busy), self._waiting_s)):
                break
            self._busy[opened.load(self.problem)] = _Busy(opened, None)

    def _stop_the_hopeless(self) -> None:
        for future, busy in list(self._busy.items()):
            ticket = busy.ticket
            if ticket and not future.done() and ticket.gives_up(monotonic() - busy.since):
                del self._busy[future]
                busy.slot.kill()
                for key in ticket.keys:
                    ticket.deliver(key, None)

    def _use_idle_core(self) -> None:
        if self.chores and self._free and not self._queue:
            running = [busy.ticket for future, busy in self._busy.items() if not future.done()]
            if any(ticket and ticket.effort_s > _CHORE_S for ticket in running):
                self.chores.pop(0)()

    def _collect(self, future: Future[Any]) -> list[tuple[Ticket, Any, Trial]]:
        busy, error = self._busy.pop(future), future.exception()
        ticket = busy.ticket
        if error is None:
            self._free.append(busy.slot)
            self._failed_loads = 0
            trials = zip(ticket.keys, future.result(), strict=True) if ticket else ()
            return [(ticket, key, trial) for key, trial in trials if ticket]
        if ticket and isinstance(error, Unsendable):
            self._free.append(busy.slot)
            reason = f"The estimator cannot be sent to a worker ({error}). Set project.n_jobs: 1."
            return self._blame(ticket, Trial("failed", error=reason))
        busy.slot.kill()
        if isinstance(error, FitRankError):
            raise error
        cause = f"The worker {error}." if isinstance(error, Lost) else explain(error)
        if ticket is None:
            self._failed_loads += 1
            if self._failed_loads >= _LOADS_IN_A_ROW * max(1, self.pool.size):
                raise FitRankError(f"Workers keep failing as they start. {cause}")
            return []
        if isinstance(error, TimeoutError) and self._timeout:
            reason = f"A fit took longer than evaluation.fit_timeout ({self._timeout:g} s)."
            return self._blame(ticket, Trial("timeout", None, self._timeout, reason))
        if not ticket.retried:
            # The worker may have been killed for a reason that has nothing to do with this job.
            self.add(replace(ticket, retried=True))
            return []
        return self._blame(ticket, Trial("failed", error=cause))

    def _blame(self, ticket: Ticket, trial: Trial) -> list[tuple[Ticket, Any, Trial]]:
        """A lone setting takes the blame. Several are tried again one by one, to find out which."""
        if len(ticket.keys) == 1:
            return [(ticket, ticket.keys[0], trial)]
        for position in range(len(ticket.keys)):
            self.add(replace(ticket.only([position]), effort_s=ticket.effort_s / len(ticket.keys)))
        return []
