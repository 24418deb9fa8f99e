"""A real Dask scheduler and real workers, on loopback."""

import json
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager

import pandas as pd
import psutil
import pytest
from faults.processes import HERE, alive, fits, python, until

from fitrank import Benchmark, ConfigError
from fitrank.workers import ClusterPool

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="They use Linux's signals")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
TIMINGS = ["fit_s", "predict_us"]


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack = folder, stack
        file = folder / "scheduler.json"
        self.dask("scheduler", "--port", "0", "--scheduler-file", file)
        until(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = stack.enter_context(distributed.Client(self.address, set_as_default=False))

    def dask(self, program, *options, path=()):
        module = f"distributed.cli.dask_{program}"
        started = python(
            "-m", module, *options, *LOOPBACK, cwd=self.folder, path=path, output=subprocess.DEVNULL
        )
        return self.stack.enter_context(started)

    def add_worker(self, threads=1, path=()):
        before = len(self.client.nthreads())
        options = ("--no-nanny", "--nthreads", threads, "--local-directory", self.folder)
        process = self.dask("worker", self.address, *options, path=path)
        until(lambda: len(self.client.nthreads()) > before)
        return psutil.Process(process.pid)

    @contextmanager
    def extra_worker(self, **options):
        before, worker = len(self.client.nthreads()), self.add_worker(**options)
        try:
            yield worker
        finally:
            if alive(worker):
                worker.kill()
            until(lambda: len(self.client.nthreads()) == before)


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dask")
    with ExitStack() as stack, pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(HERE)
        patch.setenv("FIT_LOG", str(folder / "fits.log"))
        started = Cluster(folder, stack)
        started.worker, started.log = started.add_worker(threads=2), folder / "fits.log"
        yield started


def benchmark(address, *models, **evaluation):
    project = {"cluster": address, "allowed_modules": ["troublemaker"], "n_jobs": 1}
    return Benchmark(dataset="wine", models=models, project=project, evaluation=evaluation)


def trouble(*troubles, **params):
    return {"class": "troublemaker.Troublemaker", "params": {"trouble": list(troubles), **params}}


def fitting_on(worker):
    """A Dask worker's child is the fork server, whose children do the fits."""
    return [process for server in worker.children() for process in server.children()]


def assert_same(first, second):
    boards = (each.leaderboard().drop(columns=TIMINGS) for each in (first, second))
    pd.testing.assert_frame_equal(*boards, check_exact=True)


def test_a_race_equals_the_local_one_and_sends_the_table_once_to_a_worker(dask, monkeypatch):
    sent, put = [], ClusterPool.put

    def noting(pool, host, value, key=None):
        sent.extend([host] if value else [])
        return put(pool, host, value, key)

    monkeypatch.setattr(ClusterPool, "put", noting)
    models = ("knn", "naive_bayes", "decision_tree")
    there = benchmark(dask.address, *models, search="race").run(cache=True)
    assert sent == list(dask.client.nthreads())
    assert_same(there, benchmark(None, *models, search="race").run())
    assert benchmark(None, *models, search="race").run(cache=True)._run.cached_trials > 20
    until(lambda: not fitting_on(dask.worker))
    until(lambda: not any(dask.client.has_what().values()))


def test_a_hung_fit_times_out_and_spares_the_dask_worker(dask):
    dask.log.unlink(missing_ok=True)
    limits = {"fit_timeout": 2, "time_budget": 600}
    trials = benchmark(dask.address, trouble("hang", "none"), cv=2, **limits).run().trials()
    assert set(trials.status) == {"ok", "timeout"}
    assert {threads for *_, threads in fits(dask.log)} == {"1"}
    assert os.getpid() not in {int(pid) for _, pid, _ in fits(dask.log)}
    assert alive(dask.worker)
    until(lambda: not fitting_on(dask.worker))


def test_the_leaderboard_is_the_same_when_a_worker_is_killed_midway(dask):
    dask.log.unlink(missing_ok=True)
    models = (trouble("wait", power=[1, 2]), "naive_bayes")
    with dask.extra_worker() as doomed, ThreadPoolExecutor() as threads:
        running = threads.submit(benchmark(dask.address, *models, cv=3).run)
        try:
            until(lambda: len(fits(dask.log)) == 3 or running.done())
            (fitting,) = fitting_on(doomed)
            doomed.kill()
            until(lambda: not alive(fitting))
        finally:
            dask.log.with_suffix(".go").touch()
        there = running.result()
    assert_same(there, benchmark(None, *models, cv=3).run())


def test_a_worker_with_another_scikit_learn_is_refused_by_name(dask, tmp_path):
    (record := tmp_path / "scikit_learn-0.1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: scikit-learn\nVersion: 0.1\n")
    refused = pytest.raises(ConfigError, match=r"worker at tcp://127.* scikit-learn 0.1 \(here")
    with dask.extra_worker(path=[tmp_path]), refused:
        benchmark(dask.address, "naive_bayes").run()


@pytest.mark.parametrize("listening", [False, True])
def test_an_address_where_no_scheduler_answers_is_a_clear_error(capfd, listening):
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        if listening:
            reserved.listen()
        address = f"tcp://127.0.0.1:{reserved.getsockname()[1]}"
        with pytest.raises(ConfigError, match=f"cannot reach a Dask scheduler at {address}"):
            benchmark(address, "naive_bayes").run()
    assert capfd.readouterr() == ("", "")
