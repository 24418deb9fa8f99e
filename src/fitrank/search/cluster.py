"""Slots on a Dask cluster: one for each thread of each of its workers."""

from __future__ import annotations

import asyncio
import logging
import platform
import sys
import threading
import warnings
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import packages_distributions, version
from pathlib import Path
from time import monotonic, sleep
from typing import Any
from uuid import uuid4

from fitrank.errors import ConfigError, FitRankError, import_extra
from fitrank.search import outpost, worker
from fitrank.search.child import Lost
from fitrank.search.edition import own_code
from fitrank.search.messages import pack
from fitrank.search.pool import Slot
from fitrank.search.problem import Problem
from fitrank.search.remote import Remote, result_of

_CONNECT_S = 3
_FIRST_WORKER_S = 4
_NO_WORKERS_S = 60
_LOOK_S = 0.5
_LIBRARIES = ("fitrank", "scikit-learn", "numpy", "scipy", "pandas", "cloudpickle", "distributed")
_LOGS = ("distributed", "distributed.client")
_BOOSTERS = ("lightgbm", "xgboost")


class ClusterPool:
    """`foreign` says that the workers must import the user's code."""

    def __init__(self, address: str, foreign: bool) -> None:
        distributed = import_extra("distributed", "dask", "project.cluster")
        self.address, self.foreign = address, foreign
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
        self._slots: list[_DaskSlot] = []
        self._checked: set[str] = set()
        self._tables: dict[str, Any] = {}
        self._sending = threading.Lock()
        self._looked = self._manned = monotonic()
        try:
            while not self._look(_FIRST_WORKER_S):
                sleep(0.1)
        except BaseException:
            self.close()
            raise

    @property
    def size(self) -> int:
        return max(1, sum(self.threads.values()))

    def open(self, n_open: int, waiting_s: float) -> Slot | None:
        if monotonic() > self._looked + _LOOK_S:
            self._look(_NO_WORKERS_S)
        self._slots = [slot for slot in self._slots if not slot.killed]
        for host, threads in self.threads.items():
            if sum(slot.host == host for slot in self._slots) < threads:
                self._slots.append(_DaskSlot(self, host))
                return self._slots[-1]
        return None

    def keeps(self, slot: Slot, waiting_s: float) -> bool:
        return True

    def release(self, slot: Slot) -> None:
        slot.kill()

    def close(self) -> None:
        with suppress(Exception):
            self.client.close(timeout=2)
        self._restore_logs()

    def table_on(self, host: str, problem: Problem) -> Any:
        """The request that loads the problem, sent once to a worker for all of its slots."""
        with self._sending:
            if host not in self._tables or self._tables[host].status != "finished":
                self._tables[host] = self.put(host, pack((worker.load, problem)))
            return self._tables[host]

    def put(self, host: str, value: bytes, key: str | None = None) -> Any:
        key = key or f"fitrank-table-{uuid4().hex}"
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
        threads = self.hosts()
        if new := [host for host in threads if host not in self._checked]:
            with self._asking():
                self._checked |= self._check(new)
        self.threads = {host: n for host, n in threads.items() if host in self._checked}
        self._looked = monotonic()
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
        boosters = [
            packages_distributions()[module][0] for module in _BOOSTERS if module in sys.modules
        ]
        questions: list[tuple[str, Any, tuple[str, ...]]] = [
            ("Python", platform.python_version_tuple, ()),
            *((name, version, (name,)) for name in (*_LIBRARIES, *boosters)),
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
            for host, code in self.client.run(own_code, workers=hosts, on_error="return").items():
                if code != own_code() and not isinstance(code, OSError):
                    different[host] = ["another revision of FitRank"]
        for host, libraries in different.items():
            raise ConfigError(
                f"project.cluster: the worker at {host} has {', '.join(libraries)}. "
                "Install the same versions on every worker, and start them again."
            )
        return answered


class _DaskSlot(Remote):
    def __init__(self, pool: ClusterPool, host: str) -> None:
        self.host, self.killed = host, False
        self._pool, self._name = pool, f"fitrank-slot-{uuid4().hex}"
        self._token: Any = None
        super().__init__()

    def kill(self) -> None:
        self.killed = True
        super().kill()
        if token := self._token:
            token.release()

    def _give(self, problem: Problem) -> None:
        pool = self._pool
        self._token = pool.put(self.host, b"", self._name)
        self._task(outpost.start, self._token)
        # The workers' own libraries stay theirs. The user's modules may be on a shared disk.
        path = [place for place in sys.path if not place.startswith((sys.prefix, sys.base_prefix))]
        try:
            self._call(worker.enter, str(Path.cwd()), path if pool.foreign else [])
        except RuntimeError as error:
            raise ConfigError(
                f"project.cluster: the worker at {self.host} cannot run your estimators "
                f"({_brief(error)}). Install the same code on every worker."
            ) from None
        result_of(self._exchange(pool.table_on(self.host, problem), None))

    def _exchange(self, request: Any, timeout: float | None) -> bytes:
        reply: bytes | Exception = self._task(outpost.exchange, request, timeout)
        if isinstance(reply, Exception):
            raise reply
        return reply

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
    from distributed import Security, rpc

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
