"""What runs on a Dask worker: it keeps a process of ours for each slot, and passes bytes along.

No call runs in the Dask worker itself. So it has one native thread and an interpreter of its
own, and it can crash or be stopped without harm to other people's tasks.
"""

import threading
import time

lazy from distributed import get_worker

from fitrank.workers.process import Lost, Process

_children: dict[str, Process] = {}
_LOOK_S = 0.2
_WORKING = ("running", "paused", "closing_gracefully")


def start(slot: str, token: object, modules: tuple[str, ...]) -> None:
    """The process lasts while this worker holds the key `slot`, whose value is the token.

    The scheduler frees that key when the client drops it, and when the client itself goes.
    """
    host = get_worker()
    if slot in _children:
        return
    _children[slot] = Process(modules)

    def watch() -> None:
        while slot in host.data and host.status.name in _WORKING:
            time.sleep(_LOOK_S)
        _children.pop(slot).kill()

    threading.Thread(target=watch, daemon=True).start()


def exchange(slot: str, request: bytes, timeout: float | None) -> bytes | Exception:
    """Errors are returned, since Dask would log them and count them against the task."""
    try:
        if not (child := _children.get(slot)):
            raise Lost("was restarted")
        return child.exchange(request, timeout)
    except (Lost, TimeoutError) as error:
        return error.with_traceback(None)
