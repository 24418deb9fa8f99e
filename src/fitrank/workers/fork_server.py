"""A process that imports the libraries once, and forks a worker whenever it is asked.

It starts no thread and runs none of the user's code, so it is safe to fork, which the caller's own
process is not. When the caller goes, however it goes, the server kills every worker: unlike a
thread in the worker, that works while a function holds the interpreter in compiled code.
"""

import gc
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from multiprocessing.reduction import recv_handle
from typing import NoReturn

from fitrank.workers import child

# With no worker, it waits this long for the next search, as in a notebook.
_IDLE_S = 300


def serve(channel: int, modules: Sequence[str]) -> NoReturn:
    """A request is a list of modules, followed by a new worker's three streams, or a worker's id.

    The reply is the new worker's id, or the exit code of the one named, which is killed.
    """
    caller, workers = Connection(channel), set[int]()
    # Outside the terminal's own group, printing could otherwise suspend a worker.
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    # Imports make many objects and free none, so collecting garbage among them is wasted.
    gc.disable()
    child.import_all(modules)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit())
    try:
        caller.send(None)
        while caller.poll(None if workers else _IDLE_S):
            if isinstance(request := caller.recv(), int):
                workers.remove(request)
                caller.send(_end(request))
            else:
                streams = [recv_handle(caller) for _ in range(3)]
                child.import_all(request)
                workers.add(pid := _fork(caller, streams))
                caller.send(pid)
    finally:
        for pid in workers:
            _end(pid)
        os._exit(0)


def _fork(caller: Connection, streams: Sequence[int]) -> int:
    gc.freeze()
    if pid := os.fork():
        # In a group of its own, so that one signal ends all that it starts.
        os.setpgid(pid, pid)
        for stream in streams:
            os.close(stream)
        return pid
    try:
        gc.enable()
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        caller.close()
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        # Every worker would otherwise draw the same numbers.
        if random := sys.modules.get("numpy.random"):
            random.seed()
        child.serve()
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(1)


def _end(pid: int) -> int:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(pid, signal.SIGKILL)
    return os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
