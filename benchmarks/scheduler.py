"""How well the search uses its cores: python -m benchmarks.scheduler [TABLE...]

The speed-up on many workers is simulated. Each job is run once for real, and its CPU seconds are
replayed through the real scheduler. The calling process's own CPU time, pickling included, counts
in full, and so do each worker's start and preprocessing. Workers do not slow each other down.
"""

import sys
import tempfile
from concurrent.futures import Future
from contextlib import closing, contextmanager
from time import perf_counter, process_time
from unittest.mock import patch

import psutil
from threadpoolctl import threadpool_limits

from benchmarks.grids import TUNING, config_for, job_for
from benchmarks.harness import header, row
from fitrank import Benchmark
from fitrank.search import pools, scheduler
from fitrank.workers import LocalPool, usable_cores
from fitrank.workers.messages import pack, unpack

MANY = 16


class Recording:
    """Each job's reply and CPU seconds, and those of preprocessing each split."""

    def __init__(self, setup):
        self.preparation, self.jobs, self.steps = setup.make_state(), {}, {}
        for _ in range(2):
            # The second start finds the fork server warm, as a command does.
            with closing(LocalPool(setup, 1)) as pool:
                start = perf_counter()
                pool.submit(bool).result()
                self.start_s = perf_counter() - start

    def of(self, function):
        (job,) = function.args
        steps = (job.split, job.final, *(step.key for step in job.settings[0].steps))
        key = (job.split, job.final, *(setting.key for setting in job.settings))
        if steps not in self.steps:
            start = process_time()
            self.preparation.prepared(job.split, job.settings[0].steps, job.final)
            self.steps[steps] = process_time() - start
        if key not in self.jobs:
            start = process_time()
            self.jobs[key] = pack(function(self.preparation)), process_time() - start
        return steps, *self.jobs[key]


class Replay:
    """A pool on a simulated clock."""

    def __init__(self, size, recordings):
        self.size, self.recordings, self.running = size, recordings, {}
        self.idle, self.offset = [], 0.0

    def open(self, setup, size):
        self.setup = setup
        if not self.recordings:
            self.recordings.append(Recording(setup))
        self.offset = -process_time()
        return self

    def now(self):
        return process_time() + self.offset

    @contextmanager
    def paused(self):
        now = self.now()
        yield
        self.offset += now - self.now()

    def submit(self, function, timeout, fallback):
        pack(function)
        (recording,), future = self.recordings, Future()
        with self.paused():
            steps, reply, seconds = recording.of(function)
        # A worker is the set of what it has preprocessed.
        seconds += 0 if self.idle else recording.start_s
        worker = self.idle.pop() if self.idle else set()
        seconds += 0 if steps in worker else recording.steps[steps]
        self.running[future] = (self.now() + seconds, worker | {steps}, reply)
        return future

    def wait(self, futures, timeout):
        first = min(end for end, *_ in self.running.values())
        self.offset += min(timeout, max(0, first - self.now()))
        for future, (end, worker, reply) in list(self.running.items()):
            if end <= self.now():
                del self.running[future]
                self.idle.append(worker)
                future.set_result(unpack(reply))

    def stop(self, future):
        del self.running[future]

    def close(self):
        self.seconds = self.now()


def run(config):
    # A timeout keeps every fit in the pool.
    evaluation = config["evaluation"] | {"fit_timeout": 1e6}
    Benchmark(**config | {"evaluation": evaluation, "output": {"report": False}}).run()


def simulated_s(config, size, recordings):
    """From the start of the search to the end of the last final fit."""
    replay = Replay(size, recordings)
    clock = patch.object(scheduler, "monotonic", replay.now)
    with patch.object(pools, "LocalPool", replay.open), clock, threadpool_limits(1):
        run(config)
    return replay.seconds


def cpu_s():
    """Of this process, its fork server, and the workers that have ended."""
    own = psutil.Process()
    return sum(sum(each.cpu_times()[:4]) for each in (own, *own.children()))


def busy_share(config):
    """Of this machine's cores, over the same span, in a real run."""
    marks = []

    class Timed(LocalPool):
        def __init__(self, setup, size):
            super().__init__(setup, size)
            marks.append((cpu_s(), perf_counter()))

        def close(self):
            super().close()
            marks.append((cpu_s(), perf_counter()))

    with patch.object(pools, "LocalPool", Timed):
        run(config)
    cpu, wall = (end - start for start, end in zip(*marks, strict=True))
    return cpu / wall / usable_cores()


def main(tables):
    many = f"{MANY} workers s, simulated"
    header("Table", "Search", "1 worker s, simulated", many, "Speed-up", "Busy share here")
    with tempfile.TemporaryDirectory() as folder:
        for table in tables:
            recordings = []
            for search in ("grid", "race"):
                config = config_for(job_for(table, TUNING, folder), search)
                one, more = (simulated_s(config, size, recordings) for size in (1, MANY))
                busy = f"{busy_share(config):.0%}"
                row(table, search, f"{one:.1f}", f"{more:.2f}", f"{one / more:.1f}x", busy)


if __name__ == "__main__":
    main(sys.argv[1:] or ["german_credit"])
