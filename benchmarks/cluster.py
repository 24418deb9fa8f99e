"""A search of about a minute on Dask, beside the same cores used locally.

python -m benchmarks.cluster [ROWS]
"""

import json
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from distributed import Client
from sklearn.datasets import make_classification

from benchmarks.harness import header, leaderboard, row, run_fitrank
from fitrank.workers import usable_cores

ROWS_A_CORE = 3000
MODELS = ["logistic_regression", "knn", "decision_tree", "random_forest", "gradient_boosting"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def dask(program, *options):
    command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *options, *LOOPBACK]
    with subprocess.Popen([*map(str, command)], stderr=subprocess.DEVNULL) as process:
        try:
            yield
        finally:
            process.kill()


@contextmanager
def cluster(folder, threads):
    """A scheduler and a worker that are already running, as a cluster is."""
    file = folder / "scheduler.json"
    worker = ["--no-nanny", "--nthreads", threads, "--local-directory", folder]
    with dask("scheduler", "--port", 0, "--scheduler-file", file):
        for _ in range(600):
            if file.exists() and file.read_text().rstrip().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(file.read_text())["address"]
        with dask("worker", address, *worker):
            with Client(address) as client:
                client.wait_for_workers(1, timeout=60)
            yield address


def scores(results):
    timings = ("fit_s", "predict_us")
    return [{k: v for k, v in each.items() if k not in timings} for each in leaderboard(results)]


def main():
    cores = usable_cores()
    n_rows = int(sys.argv[1]) if sys.argv[1:] else ROWS_A_CORE * cores
    X, y = make_classification(n_rows, 20, n_informative=10, flip_y=0.05, random_state=0)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        pd.DataFrame(X).add_prefix("x").assign(y=y).to_csv(folder / "table.csv", index=False)
        config = {"data": {"path": str(folder / "table.csv"), "target": "y"}, "models": MODELS}
        local, here = run_fitrank(config, folder)
        with cluster(folder, cores) as address:
            remote, there = run_fitrank(config | {"project": {"cluster": address}}, folder)
        header("Rows", "Cores", "Local s", "Dask s", "Dask / local", "Same leaderboard")
        seconds = (f"{each.seconds:.1f}" for each in (local, remote))
        ratio, same = remote.seconds / local.seconds, scores(here) == scores(there)
        row(f"{n_rows:,}", cores, *seconds, f"{ratio:.2f}", "yes" if same else "no")


if __name__ == "__main__":
    main()
