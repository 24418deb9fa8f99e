"""Starting real processes, and waiting for what they do."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

import fitrank

HERE = Path(__file__).parent
SOURCE = Path(fitrank.__file__).parents[1]
PATIENCE_S = 120


def until(condition):
    end = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < end, "it did not happen"
        time.sleep(0.02)
    return found


def alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def fits(log):
    """The trouble, the process and the number of native threads of each fit so far."""
    return [line.split() for line in log.read_text().splitlines()] if log.exists() else []


@contextmanager
def python(*arguments, cwd, path=(HERE,), output=subprocess.PIPE):
    """In a group of its own, as a shell would start it."""
    with subprocess.Popen(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, [*path, SOURCE]))},
        stdout=output,
        stderr=output,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process
        finally:
            process.kill()
