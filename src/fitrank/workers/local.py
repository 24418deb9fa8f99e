"""Calls on this machine: in worker processes, or in the caller's own."""

import signal
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import cached_property, partial
from pathlib import Path
from threading import Lock, current_thread, main_thread
from typing import Any

lazy import joblib
lazy from threadpoolctl import ThreadpoolController

from fitrank.errors import FitRankError
from fitrank.workers import child
from fitrank.workers.pool import Pool, Setup, Worker, call
from fitrank.workers.process import Process, environment


def usable_cores() -> int:
    return int(joblib.cpu_count())


class LocalPool(Pool):
    def __init__(self, setup: Setup, size: int) -> None:
        super().__init__(setup, size)
        # Each worker that is being given the state needs a pickled copy of it.
        self._one_copy = Lock()

    def _start(self) -> Worker:
        try:
            process = Process(self.setup.libraries)
        except OSError as error:
            raise FitRankError(f"Cannot start a worker: {error.strerror}.") from error
        try:
            call(process, partial(child.enter, str(Path.cwd()), sys.path, environment()))
            call(process, partial(child.import_all, self.setup.own_modules))
            with self._one_copy:
                call(process, partial(child.load, self.setup.make_state))
        except BaseException:
            process.kill()
            raise
        return process


class ThisProcess:
    """Like a pool of one, whose call is over when `submit` returns, and so has no timeout."""

    size = 1

    def __init__(self, setup: Setup) -> None:
        self._setup = setup

    def submit[T](self, function: Callable[[Any], T], *limits: object) -> Future[T]:
        (state, threads), future = self._loaded, Future[T]()
        # One thread, as in a worker: the order of a sum can depend on their number.
        with threads.limit(limits=1), _heeding_signals():
            future.set_result(function(state))
        return future

    @cached_property
    def _loaded(self) -> tuple[Any, Any]:
        # Only the libraries that are loaded by now can be limited.
        child.import_all(self._setup.libraries)
        return self._setup.make_state(), ThreadpoolController()


@contextmanager
def _heeding_signals() -> Iterator[None]:
    """Ctrl-C ends the call even if the function catches it, as some do to return early."""
    raised: list[BaseException] = []

    def noting(number: int, frame: Any) -> None:
        try:
            handlers[number](number, frame)
        except BaseException as error:
            raised.append(error)
            raise

    numbers = (signal.SIGINT, signal.SIGTERM) if current_thread() is main_thread() else ()
    handlers: dict[int, Any] = {n: h for n in numbers if callable(h := signal.getsignal(n))}
    for number in handlers:
        signal.signal(number, noting)
    try:
        yield
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
    if raised:
        raise raised[0]
