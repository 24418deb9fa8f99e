"""What runs inside a worker process: one call after another, until its parent goes."""

from __future__ import annotations

import gc
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from dataclasses import replace
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import TYPE_CHECKING, NoReturn

from fitrank.search.messages import READY, Unsendable, pack, receive, send, unpack

if TYPE_CHECKING:
    from fitrank.search.preparation import Preparation
    from fitrank.search.problem import Job, Problem, Trial

_preparation: Preparation | None = None


def serve(parent: int, lifeline: int) -> NoReturn:
    try:
        _end_with(parent, lifeline)
        # Whatever a fit prints goes to stderr, and it cannot read the requests.
        requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        sys.stdout = sys.stderr
        _boot()
        replies.write(READY)
        replies.flush()
        while True:
            send(replies, _answer(receive(requests)))
    except EOFError, BrokenPipeError:
        os._exit(0)


def _answer(request: bytes) -> bytes:
    """A result and None, or None and the class and words of an error."""
    try:
        function, *arguments = unpack(request)
        del request
        result = function(*arguments)
        try:
            return pack((result, None))
        except Unsendable as error:
            # A model that cannot travel does not cost its predictions.
            reason = f"The fitted model cannot leave its worker ({error}). Set project.n_jobs: 1."
            return pack(([replace(trial, model=None, error=reason) for trial in result], None))
    except Exception as error:
        kind = type(error) if isinstance(error, Unsendable | MemoryError) else RuntimeError
        return pack((None, (kind, str(error))))


def _end_with(parent: int, lifeline: int) -> None:
    if sys.platform != "linux":
        threading.Thread(target=_follow, args=(parent,), daemon=True).start()
        return
    import fcntl

    # When the pipe closes, the kernel kills this whole group. Unlike a thread that watches, that
    # works while a fit holds the interpreter in compiled code.
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, -os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC | os.O_NONBLOCK)
    with suppress(BlockingIOError):
        os.read(lifeline, 1)
        raise EOFError
    # When memory runs out, the kernel is to take a worker, and spare the process with the results.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _follow(pid: int) -> None:
    import psutil

    try:
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
        for child in psutil.Process().children(recursive=True):
            child.kill()
    finally:
        os._exit(1)


def _boot() -> None:
    # Imports make many objects and free none, so collecting garbage among them is wasted.
    gc.disable()
    import_module("fitrank.search.trials")
    gc.freeze()
    gc.enable()


def enter(folder: str, path: list[str]) -> None:
    """Find modules where the caller finds them, as far as this machine has those places."""
    with suppress(OSError):
        os.chdir(folder)
    sys.path[:] = dict.fromkeys([*path, *sys.path])
    invalidate_caches()


def adopt(environment: dict[str, str]) -> None:
    os.environ.clear()
    os.environ.update(environment)


def load(problem: Problem | None) -> None:
    from fitrank.search.preparation import Preparation

    global _preparation
    _preparation = Preparation(problem) if problem else None


def warm(modules: tuple[str, ...]) -> None:
    """Import before any fit is timed. A class whose module is not found may come by value."""
    for module in modules:
        with suppress(ImportError):
            import_module(module)


def run(job: Job) -> list[Trial]:
    from fitrank.search.trials import run_job

    assert _preparation is not None
    return run_job(_preparation, job)
