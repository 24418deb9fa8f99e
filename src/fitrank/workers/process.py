"""A worker process and the fork server, as the process that started them sees them.

They talk over pipes, outside the terminal's process group. So there are no semaphores to leak,
the main script is never imported again, and Ctrl-C reaches the caller alone.
"""

import atexit
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Pipe
from multiprocessing.reduction import send_handle
from typing import Any

from fitrank.workers.messages import READY, receive, send

_THREADS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR")
_ENVIRONMENT = frozendict(
    {f"{library}_NUM_THREADS": "1" for library in _THREADS},
    VECLIB_MAXIMUM_THREADS="1",
    # What joblib takes n_jobs=-1 to mean.
    LOKY_MAX_CPU_COUNT="1",
    # Arrow's allocator would start a thread, and a process with threads is not safe to fork.
    JE_ARROW_MALLOC_CONF="background_thread:false",
)


class Lost(Exception):
    """The worker has gone. The message says how."""


def environment() -> dict[str, str]:
    """This process's, with one native thread for each worker."""
    return {**os.environ, **_ENVIRONMENT}


def _python(module: str, call: str, **options: Any) -> subprocess.Popen[bytes]:
    program = f"import sys; sys.path[:] = sys.argv[1:]; from {module} import *; {call}"
    return subprocess.Popen(
        [sys.executable, "-c", program, *map(str, sys.path)],
        env=environment(),
        process_group=0,
        creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
        **options,
    )


class _ForkServer:
    def __init__(self, modules: Sequence[str]) -> None:
        self._channel, theirs = Pipe()
        self._lock, self._greeted = threading.Lock(), False
        with theirs:
            self.process = _python(
                "fitrank.workers.fork_server",
                f"serve({theirs.fileno()}, {list(modules)})",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                pass_fds=[theirs.fileno()],
            )

    @property
    def ready(self) -> bool:
        return self._greeted or self._channel.poll()

    def ask(self, request: object, streams: Sequence[int] = ()) -> int:
        with self._lock:
            try:
                if not self._greeted:
                    self._channel.recv()
                    self._greeted = True
                self._channel.send(request)
                for stream in streams:
                    send_handle(self._channel, stream, self.process.pid)
                return int(self._channel.recv())
            except BaseException as error:
                # After half an exchange, the next reply would answer the wrong request.
                self.stop()
                if isinstance(error, OSError | EOFError):
                    raise Lost("was lost with the process that started it") from None
                raise

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()
        self._channel.close()


_servers: dict[int, _ForkServer] = {}
_starting = threading.Lock()


def _server(modules: Sequence[str]) -> _ForkServer:
    """By process id, since a forked copy of this process must leave the original's alone."""
    with _starting:
        server = _servers.get(os.getpid())
        if server is None or server.process.poll() is not None:
            _stop_server()
            server = _servers[os.getpid()] = _ForkServer(modules)
        return server


@atexit.register
def _stop_server() -> None:
    if server := _servers.pop(os.getpid(), None):
        server.stop()


def warm_up(modules: Sequence[str]) -> None:
    """Have the fork server import these, while this process goes on."""
    if hasattr(os, "fork"):
        with suppress(OSError):
            _server(modules)


def is_warm() -> bool:
    """Whether a worker would start at once."""
    server = _servers.get(os.getpid())
    return bool(server and server.process.poll() is None and server.ready)


class Process:
    """`modules` are imported once for all workers. Only `kill` may be called during a call."""

    def __init__(self, modules: Sequence[str]) -> None:
        self._ready = False
        self._code: int | None = None
        self._lock = threading.Lock()
        (stdin, requests), (replies, stdout) = os.pipe(), os.pipe()
        self._requests, self._replies = os.fdopen(requests, "wb"), os.fdopen(replies, "rb")
        try:
            self._end = (_fork if hasattr(os, "fork") else _spawn)(modules, stdin, stdout)
        except BaseException:
            self._close()
            raise
        finally:
            os.close(stdin)
            os.close(stdout)

    def exchange(self, request: bytes, timeout: float | None = None) -> bytes:
        """The reply. Past the timeout, the worker is killed."""
        overdue = threading.Event()

        def stop() -> None:
            overdue.set()
            self.kill()

        timer = threading.Timer(min(timeout or 0, threading.TIMEOUT_MAX), stop)
        timer.daemon = True
        try:
            self._ready = self._ready or READY[1:] in iter(self._replies.readline, b"")
            if timeout:
                timer.start()
            send(self._requests, request)
            return receive(self._replies)
        except OSError, EOFError, ValueError:
            if overdue.is_set():
                raise TimeoutError from None
            self.kill()
            raise Lost(_how_it_ended(self._code or 0)) from None
        finally:
            timer.cancel()

    def kill(self) -> None:
        with self._lock:
            if self._code is None:
                self._code = self._end()
        self._close()

    def _close(self) -> None:
        for pipe in (self._requests, self._replies):
            with suppress(OSError):
                pipe.close()


def _fork(modules: Sequence[str], stdin: int, stdout: int) -> Callable[[], int]:
    """Start a worker. The function returned kills it, and gives its exit code."""
    server = _server(modules)
    pid = server.ask(modules, [stdin, stdout, 2])

    def end() -> int:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
        with suppress(Lost):
            return server.ask(pid)
        return -signal.SIGKILL

    return end


def _spawn(modules: Sequence[str], stdin: int, stdout: int) -> Callable[[], int]:
    call = f"import_all({list(modules)}); serve_alone({os.getpid()})"
    process = _python("fitrank.workers.child", call, stdin=stdin, stdout=stdout)

    def end() -> int:
        process.kill()
        return process.wait()

    return end


def _how_it_ended(code: int) -> str:
    if code >= 0:
        return f"exited with code {code}"
    if code == -signal.SIGKILL:
        return "was killed, as happens when memory runs out"
    return f"crashed ({signal.strsignal(-code)})"
