"""A worker process, as the process that started it sees it.

It is a plain subprocess on pipes, in a session of its own. So there are no semaphores or helper
processes to leak, Ctrl-C reaches the parent alone, and one signal ends all that a fit has started.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

from fitrank.search.messages import READY, receive, send

_THREADS = ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMEXPR")
_ENVIRONMENT = {f"{library}_NUM_THREADS": "1" for library in _THREADS} | {
    "VECLIB_MAXIMUM_THREADS": "1",
    # What joblib takes n_jobs=-1 to mean.
    "LOKY_MAX_CPU_COUNT": "1",
}
_PROGRAM = (
    "import sys; sys.path[:] = sys.argv[3:]; from fitrank.search.worker import serve; "
    "serve(*map(int, sys.argv[1:3]))"
)
_EXIT_S = 1.0


def environment() -> dict[str, str]:
    """This process's, with one native thread for each worker."""
    return {**os.environ, **_ENVIRONMENT}


class Lost(Exception):
    """The worker has gone. The message says how."""


class Child:
    """Only `kill` may be called while another call is under way."""

    def __init__(self) -> None:
        # Nothing is ever written to this pipe. It closes when this process ends, however it ends.
        lifeline, self._alive = os.pipe()
        self._ready = self._killed = False
        self._lock = threading.Lock()
        try:
            self._process = subprocess.Popen(
                [
                    sys.executable,
                    "-c",
                    _PROGRAM,
                    f"{os.getpid()}",
                    f"{lifeline}",
                    *map(str, sys.path),
                ],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=environment(),
                pass_fds=[lifeline] if sys.platform == "linux" else [],
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
        except OSError:
            os.close(self._alive)
            raise
        finally:
            os.close(lifeline)

    def exchange(self, request: bytes, timeout: float | None = None) -> bytes:
        """The reply. Past the timeout, which leaves out its start, the worker is killed."""
        requests, replies = self._process.stdin, self._process.stdout
        assert requests and replies
        overdue = threading.Event()

        def stop() -> None:
            overdue.set()
            self.kill()

        timer = threading.Timer(min(timeout or 0, threading.TIMEOUT_MAX), stop)
        timer.daemon = True
        try:
            self._ready = self._ready or READY[1:] in iter(replies.readline, b"")
            if timeout:
                timer.start()
            send(requests, request)
            return receive(replies)
        except OSError, EOFError, ValueError:
            if overdue.is_set():
                raise TimeoutError from None
            raise Lost(self._how_it_ended()) from None
        finally:
            timer.cancel()

    def kill(self) -> None:
        with self._lock:
            if self._killed:
                return
            self._killed = True
            with suppress(ProcessLookupError, PermissionError):
                if sys.platform == "win32":
                    self._process.kill()
                else:
                    os.killpg(self._process.pid, signal.SIGKILL)
            self._process.wait()
            os.close(self._alive)
        for pipe in (self._process.stdin, self._process.stdout):
            with suppress(OSError):
                assert pipe
                pipe.close()

    def _how_it_ended(self) -> str:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(_EXIT_S)
        self.kill()
        code = self._process.returncode
        if code >= 0:
            return f"exited with code {code}"
        if code == -signal.SIGKILL:
            return "was killed, as happens when memory runs out"
        return f"crashed ({signal.strsignal(-code)})"
