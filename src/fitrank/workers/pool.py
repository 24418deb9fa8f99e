"""Calls in workers, each of which is started when it is needed and replaced when it is lost."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, wait
from dataclasses import dataclass
from functools import partial
from time import sleep
from typing import Any, Protocol

from fitrank.errors import FitRankError
from fitrank.workers import child
from fitrank.workers.messages import Unsendable, pack, result_of
from fitrank.workers.process import Lost

_STARTS_IN_A_ROW = 3
_LOOK_S = 0.1

type Fallback[T] = Callable[[T, Unsendable], T] | None


@dataclass(frozen=True)
class Setup:
    """What a worker does before its first call, so that no timeout counts it.

    Every function is called with the state. `libraries` are modules that can be imported once for
    all workers, and `own_modules` are the user's, which each worker imports afresh.
    """

    make_state: Callable[[], Any]
    libraries: tuple[str, ...] = ()
    own_modules: tuple[str, ...] = ()


class Worker(Protocol):
    def exchange(self, request: bytes, timeout: float | None = None) -> bytes: ...

    def kill(self) -> None: ...


def call(worker: Worker, function: Callable[[], Any]) -> Any:
    return result_of(worker.exchange(pack((function, None))))


class Pool(ABC):
    """It has no queue: the caller keeps at most `size` calls running."""

    def __init__(self, setup: Setup, size: int) -> None:
        self.setup, self.size = setup, size
        self._idle: list[Worker] = []
        self._running: dict[Future[Any], Worker | None] = {}
        self._lock = threading.Lock()
        self._closed = False

    def submit[T](
        self,
        function: Callable[[Any], T],
        timeout: float | None = None,
        fallback: Fallback[T] = None,
    ) -> Future[T]:
        """The future fails with TimeoutError, with Unsendable, or with Lost in a second worker.

        `fallback` gives what to send back in place of a result that cannot be pickled.
        """
        future: Future[T] = Future()
        try:
            request = pack((partial(child.with_state, function), fallback))
        except Unsendable as error:
            future.set_exception(error)
            return future
        self._running[future] = None
        # A daemon thread never holds up Python's exit, as an executor's would.
        threading.Thread(target=self._serve, args=(future, request, timeout), daemon=True).start()
        return future

    def wait(self, futures: Collection[Future[Any]], timeout: float) -> None:
        """Until one of them is done."""
        wait(futures, timeout, FIRST_COMPLETED)

    def stop(self, future: Future[Any]) -> None:
        with self._lock:
            worker = self._running.pop(future, None)
        if worker:
            worker.kill()

    def close(self) -> None:
        self._closed = True
        for future in list(self._running):
            self.stop(future)
        self._kill_idle()

    @abstractmethod
    def _start(self) -> Worker | None:
        """A worker that has been through the setup, or None while there is no room for one."""

    def _serve(self, future: Future[Any], request: bytes, timeout: float | None) -> None:
        try:
            try:
                reply = self._exchange(future, request, timeout)
            except Lost:
                if future not in self._running:
                    raise
                # The cause may have nothing to do with this call, and may have struck others too.
                self._kill_idle()
                reply = self._exchange(future, request, timeout)
            settle = partial(future.set_result, result_of(reply))
        except Exception as error:
            settle = partial(future.set_exception, error)
        self._running.pop(future, None)
        settle()

    def _exchange(self, future: Future[Any], request: bytes, timeout: float | None) -> bytes:
        worker = self._take(future)
        if not self._assign(future, worker):
            self._release(worker)
            raise CancelledError
        try:
            reply = worker.exchange(request, timeout)
        except Exception:
            worker.kill()
            raise
        # A worker whose call was stopped at the last moment is dead all the same.
        if self._assign(future, None):
            self._release(worker)
        return reply

    def _assign(self, future: Future[Any], worker: Worker | None) -> bool:
        """False if the call has been stopped."""
        with self._lock:
            if wanted := future in self._running:
                self._running[future] = worker
            return wanted

    def _take(self, future: Future[Any]) -> Worker:
        failures = 0
        while future in self._running:
            with self._lock:
                if self._idle:
                    return self._idle.pop()
            try:
                if worker := self._start():
                    return worker
                sleep(_LOOK_S)
            except FitRankError:
                raise
            except Exception as error:
                if (failures := failures + 1) == _STARTS_IN_A_ROW:
                    cause = f"The worker {error}." if isinstance(error, Lost) else repr(error)
                    raise FitRankError(f"Workers keep failing as they start. {cause}") from None
        raise CancelledError

    def _release(self, worker: Worker) -> None:
        self._idle.append(worker)
        if self._closed:
            self._kill_idle()

    def _kill_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for worker in idle:
            worker.kill()
