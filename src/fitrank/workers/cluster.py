"""Workers on a Dask cluster: one for each thread of each of Dask's own."""

import asyncio
import logging
import platform
import sys
import threading
import warnings
from collections.abc import Collection, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import packages_distributions, version
from pathlib import Path
from time import monotonic, sleep
from typing import Any
from uuid import uuid4

lazy from distributed import Security, rpc

from fitrank.errors import ConfigError, FitRankError, import_extra
from fitrank.workers import child, dask_worker
from fitrank.workers.child import revision
from fitrank.workers.messages import out_of_reach, pack, result_of
from fitrank.workers.pool import Pool, Setup, Worker, call
from fitrank.workers.process import Lost

_CONNECT_S = 3
_FIRST_WORKER_S = 4
_NO_WORKERS_S = 60
_LOOK_S = 0.5
_LIBRARIES = ("fitrank", "numpy", "scipy", "pandas", "cloudpickle", "distributed")
_LOGS = ("distributed", "distributed.client")


class ClusterPool(Pool):
    def __init__(self, setup: Setup, address: str) -> None:
        distributed = import_extra("distributed", "dask", "project.cluster")
        super().__init__(setup, 1)
        self.address = address
        # Dask logs a traceback for each lost connection. What matters of that is said once, here.
        self._levels = {log: log.level for log in map(logging.getLogger, _LOGS)}
        for log in self._levels:
            log.setLevel(logging.CRITICAL + 1)
        try:
            # On a thread, since a notebook's own thread has an event loop running already.
            with warnings.catch_warnings(action="ignore"), ThreadPoolExecutor(1) as thread:
                thread.submit(asyncio.run, _knock(address)).result()
                self.client = distributed.Client(address, timeout=_CONNECT_S, set_as_default=False)
        except Exception as error:
            self._restore_logs()
            raise ConfigError(
                f"project.cluster: cannot reach a Dask scheduler at {address} ({_brief(error)}). "
                "Start one with: dask scheduler. To run on this machine, remove project.cluster."
            ) from None
        self.threads: dict[str, int] = {}
        self._slots: list[_Slot] = []
        self._checked: set[str] = set()
        self._states: dict[str, Any] = {}
        self._looking, self._sending = threading.RLock(), threading.Lock()
        self._looked = self._manned = monotonic()
        try:
            while not self._look(_FIRST_WORKER_S):
                sleep(0.1)
        except BaseException:
            self.close()
            raise

    def wait(self, futures: Collection[Future[Any]], timeout: float) -> None:
        super().wait(futures, timeout)
        if monotonic() > self._looked + _LOOK_S:
            self._look(_NO_WORKERS_S)

    def close(self) -> None:
        super().close()
        with suppress(Exception):
            self.client.close(timeout=2)
        self._restore_logs()

    def _start(self) -> Worker | None:
        with self._looking:
            self._look(_NO_WORKERS_S)
            self._slots = [slot for slot in self._slots if not slot.killed]
            taken = [slot.host for slot in self._slots]
            free = [host for host, n in self.threads.items() if taken.count(host) < n]
            if not free:
                return None
            self._slots.append(slot := _Slot(self, free[0]))
        try:
            slot.start()
            self._share_own_modules(slot)
            result_of(slot.exchange(self._state_on(slot.host)))
        except BaseException:
            slot.kill()
            raise
        return slot

    def _share_own_modules(self, slot: _Slot) -> None:
        modules = [module for module in self.setup.own_modules if not out_of_reach(module)]
        # The workers' own libraries stay theirs. The user's modules may be on a shared disk.
        path = [place for place in sys.path if not place.startswith((sys.prefix, sys.base_prefix))]
        call(slot, partial(child.enter, str(Path.cwd()), path if self.setup.own_modules else []))
        try:
            for module in modules:
                if call(slot, partial(revision, module)) != revision(module):
                    raise RuntimeError(f"Its copy of {module} differs from this one")
        except RuntimeError as error:
            raise ConfigError(
                f"project.cluster: the worker at {slot.host} cannot run your estimators "
                f"({_brief(error)}). Install the same code on every worker."
            ) from None

    def _state_on(self, host: str) -> Any:
        """The request that loads the state, sent once to a Dask worker for all of its slots."""
        with self._sending:
            if host not in self._states or self._states[host].status != "finished":
                request = pack((partial(child.load, self.setup.make_state), None))
                self._states[host] = self.put(host, request)
            return self._states[host]

    def put(self, host: str, value: bytes, key: str | None = None) -> Any:
        key = key or f"fitrank-state-{uuid4().hex}"
        return self.client.scatter({key: value}, [host], direct=False, timeout=_CONNECT_S)[key]

    def hosts(self) -> dict[str, int]:
        """The workers that the scheduler has now, with their threads."""
        with self._asking():
            return dict(self.client.nthreads(callback_timeout=_NO_WORKERS_S))

    def _restore_logs(self) -> None:
        for log, level in self._levels.items():
            log.setLevel(level)

    @contextmanager
    def _asking(self) -> Iterator[None]:
        try:
            yield
        except FitRankError:
            raise
        except Exception as error:
            raise FitRankError(
                f"The Dask scheduler at {self.address} was lost ({_brief(error)}). "
                "Finished trials are in the cache, if it is on."
            ) from None

    def _look(self, patience_s: float) -> bool:
        with self._looking:
            threads = self.hosts()
            if new := [host for host in threads if host not in self._checked]:
                with self._asking():
                    self._checked |= self._check(new)
            self.threads = {host: n for host, n in threads.items() if host in self._checked}
            self.size, self._looked = max(1, sum(self.threads.values())), monotonic()
        if self.threads:
            self._manned = self._looked
        elif self._looked > self._manned + patience_s:
            raise ConfigError(
                f"project.cluster: the scheduler at {self.address} has no workers. "
                f"Start one with: dask worker {self.address}"
            )
        return bool(self.threads)

    def _check(self, hosts: list[str]) -> set[str]:
        """Those that answer. Other versions could give other scores, and are refused."""
        answered = set(hosts)
        packages = {module.partition(".")[0] for module in self.setup.libraries} - {"fitrank"}
        installed = packages_distributions()
        libraries = [installed[package][0] for package in sorted(packages & installed.keys())]
        questions: list[tuple[str, Any, tuple[str, ...]]] = [
            ("Python", platform.python_version_tuple, ()),
            *((name, version, (name,)) for name in dict.fromkeys([*_LIBRARIES, *libraries])),
        ]
        different: dict[str, list[str]] = {}
        for name, function, arguments in questions:
            own = _shown(function(*arguments))
            found = self.client.run(function, *arguments, workers=hosts, on_error="return")
            for host, answer in found.items():
                if isinstance(answer, OSError):
                    answered.discard(host)
                elif (theirs := _shown(answer)) != own:
                    different.setdefault(host, []).append(f"{name} {theirs} (here {own})")
        if not different:
            own = revision("fitrank")
            found = self.client.run(revision, "fitrank", workers=hosts, on_error="return")
            for host, answer in found.items():
                if answer != own and not isinstance(answer, OSError):
                    different[host] = ["another revision of FitRank"]
        for host, differences in different.items():
            raise ConfigError(
                f"project.cluster: the worker at {host} has {', '.join(differences)}. "
                "Install the same versions on every worker, and start them again."
            )
        return answered


class _Slot:
    """A process of ours beside one thread of a Dask worker."""

    def __init__(self, pool: ClusterPool, host: str) -> None:
        self.host, self.killed = host, False
        self._pool, self._name = pool, f"fitrank-slot-{uuid4().hex}"
        self._token: Any = None

    def start(self) -> None:
        self._token = self._pool.put(self.host, b"", self._name)
        start = partial(dask_worker.start, modules=self._pool.setup.libraries)
        self._task(start, self._token)

    def exchange(self, request: Any, timeout: float | None = None) -> bytes:
        reply: bytes | Exception = self._task(dask_worker.exchange, request, timeout)
        if isinstance(reply, Exception):
            raise reply
        return reply

    def kill(self) -> None:
        self.killed = True
        if token := self._token:
            token.release()

    def _task(self, function: Any, *arguments: Any) -> Any:
        # Dask would take the slot's name, which is a key, for its value.
        task = partial(function, self._name)
        future = self._pool.client.submit(task, *arguments, workers=[self.host], pure=False)
        try:
            while not self.killed:
                with suppress(TimeoutError):
                    return future.result(_LOOK_S)
                # A task waits for ever for a worker that has gone.
                if self.host not in self._pool.hosts():
                    break
        except FitRankError:
            raise
        except Exception as error:
            self._pool.hosts()
            raise Lost(f"at {self.host} was lost ({_brief(error)})") from None
        finally:
            future.release()
        raise Lost(f"at {self.host} was lost")


async def _knock(address: str) -> None:
    """A Client would wait for ever on a port that accepts a connection and then says nothing."""
    security = Security().get_connection_args("client")
    try:
        async with asyncio.timeout(_CONNECT_S), rpc(address, connection_args=security) as peer:
            kind = (await peer.identity())["type"]
    except TimeoutError:
        raise OSError(f"no answer in {_CONNECT_S:g} s") from None
    if "Scheduler" not in kind:
        raise OSError(f"that is a {kind}")


def _shown(answer: Any) -> str:
    if isinstance(answer, Exception):
        return "missing"
    return ".".join(answer[:2]) if isinstance(answer, tuple | list) else str(answer)


def _brief(error: BaseException) -> str:
    return str(error).strip().partition("\n")[0][:200].rstrip(".") or type(error).__name__
