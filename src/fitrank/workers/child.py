"""What runs inside a worker process: one call after another, until its parent goes."""

import hashlib
import os
import sys
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from importlib import import_module, invalidate_caches
from pathlib import Path
from typing import Any, NoReturn

lazy import psutil

from fitrank.workers.messages import READY, Unsendable, pack, receive, send, unpack

_state: Any = None


def serve() -> NoReturn:
    """Answer the requests on standard input, on standard output."""
    # When memory runs out, Linux is to take a worker, and spare the process with the results.
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    # Whatever a function prints goes to stderr, and it cannot read the requests.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    with suppress(EOFError, BrokenPipeError):
        replies.write(READY)
        replies.flush()
        while True:
            send(replies, _answer(receive(requests)))
    os._exit(0)


def serve_alone(parent: int) -> NoReturn:
    """With no fork server to end it, a worker watches its parent itself."""
    threading.Thread(target=_follow, args=(parent,), daemon=True).start()
    serve()


def _follow(pid: int) -> None:
    try:
        parent = psutil.Process(pid)
        while parent.is_running() and parent.status() != psutil.STATUS_ZOMBIE:
            time.sleep(0.25)
        for child in psutil.Process().children(recursive=True):
            child.kill()
    finally:
        os._exit(1)


def _answer(request: bytes) -> bytes:
    """A result and None, or None and the class and words of an error."""
    try:
        function, fallback = unpack(request)
        del request
        result = function()
        try:
            return pack((result, None))
        except Unsendable as error:
            if fallback is None:
                raise
            return pack((fallback(result, error), None))
    except Exception as error:
        kind = type(error) if isinstance(error, Unsendable | MemoryError) else RuntimeError
        return pack((None, (kind, str(error))))


def enter(folder: str, path: list[str], environment: dict[str, str] | None = None) -> None:
    """Find modules where the caller finds them, as far as this machine has those places."""
    with suppress(OSError):
        os.chdir(folder)
    sys.path[:] = dict.fromkeys([*path, *sys.path])
    invalidate_caches()
    if environment is not None:
        os.environ.clear()
        os.environ.update(environment)


def import_all(modules: Iterable[str]) -> None:
    """A class whose module is not found may come by value."""
    for module in modules:
        with suppress(ImportError):
            import_module(module)


def revision(module: str) -> str:
    """A hash of a module's or a package's source, which changes between releases too."""
    file = Path(import_module(module).__file__ or "")
    files = sorted(file.parent.rglob("*.py")) if file.stem == "__init__" else [file]
    return hashlib.sha256(b"".join(each.read_bytes() for each in files)).hexdigest()


def load(make_state: Callable[[], Any]) -> None:
    global _state
    _state = make_state()


def with_state(function: Callable[[Any], Any]) -> Any:
    return function(_state)
