"""Timing whole processes, and finding the real tables."""

import json
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

FITRANK = [sys.executable, "-m", "fitrank"]
PEERS = Path(__file__).parent / "peers"


@dataclass(frozen=True)
class Measured:
    """`megabytes` is the peak of the process and its children, counting shared pages once."""

    seconds: float
    megabytes: float
    stdout: str

    @property
    def json(self):
        return json.loads(self.stdout.splitlines()[-1])


def measure(*command, memory=True, ok=(0,)):
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start, peak = time.perf_counter(), 0
        process = subprocess.Popen([str(part) for part in command], stdout=out, stderr=err)
        while memory and process.poll() is None:
            peak = max(peak, _bytes(process.pid))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.25)
        process.wait()
        seconds = time.perf_counter() - start
        out.seek(0), err.seek(0)
        if process.returncode not in ok:
            raise RuntimeError(f"{command} failed:\n{err.read()[-3000:]}")
        return Measured(seconds, peak / 1e6, out.read())


def _bytes(pid):
    total = 0
    with suppress(psutil.Error):
        parent = psutil.Process(pid)
        for process in (parent, *parent.children(recursive=True)):
            info = process.memory_full_info()
            total += getattr(info, "pss", info.rss)
    return total


def run_fitrank(config, folder, *options):
    """`fitrank run` with no cache and every output. Returns the measurement and the results."""
    out = Path(tempfile.mkdtemp(dir=folder)) / "run"
    (file := out.with_name("fitrank.yaml")).write_text(json.dumps(config))
    return measure(*FITRANK, "run", file, "--out", out, "--no-cache", *options), out


def leaderboard(results):
    return json.loads((results / "leaderboard.json").read_text())


def real_table(name):
    folder = Path(os.environ.get("FITRANK_TEST_DATA", "../shared/data"))
    if not (found := list(folder.glob(f"*/{name}.?sv"))):
        sys.exit(f"{folder} has no {name}. Set FITRANK_TEST_DATA to the folder that holds tables/.")
    return found[0].resolve()


def header(*titles):
    print(f"\n| {' | '.join(titles)} |\n|{'---|' * len(titles)}", flush=True)


def row(*cells):
    print(f"| {' | '.join(map(str, cells))} |", flush=True)
