"""What the report adds to a run: python -m benchmarks.report [ROWS]

Times are CPU seconds. The page is timed in a new process that has loaded the results, so its
imports and templates count. Beside it are the same charts drawn by matplotlib, which is why the
page has SVG templates of its own.
"""

import io
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import header, measure, row
from fitrank import Benchmark

PAGE = """
import pathlib, sys, time
from fitrank.runs import read_results
run = read_results(sys.argv[1])
run.ranking  # A run has this already.
start = time.process_time()
from fitrank.report import write_report
write_report(run, pathlib.Path(sys.argv[1]))
print(time.process_time() - start)
"""


def make_table(n_rows: int, n_columns: int, n_classes: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_columns - 1))).add_prefix("x")
    score = frame.x0 + frame.x1 * frame.x2 + rng.normal(size=n_rows)
    y = pd.qcut(score, n_classes, labels=False) if n_classes else score
    return frame.assign(region=rng.choice(list("abcdef"), n_rows), y=y)


def seconds(job, *arguments) -> str:
    start = time.process_time()
    job(*arguments)
    return f"{time.process_time() - start:.2f}"


def draw_all(results) -> None:
    for name in results.chart_names():
        results.plot(name).savefig(io.StringIO(), format="svg")


def time_case(n_rows: int, n_columns: int, n_classes: int, folder: Path) -> None:
    frame = make_table(n_rows, n_columns, n_classes)
    boosting = {"name": "lightgbm", "params": {"n_estimators": [10, 30]}}
    results = Benchmark(
        frame,
        "y",
        "classification" if n_classes else "regression",
        ["naive_bayes" if n_classes else "ridge", boosting],
        preprocessing="auto",
        evaluation={"slices": ["region"]},
        project={"n_jobs": 1},
    ).run()
    results.export(folder)
    row(
        f"{n_rows:,} × {n_columns}, {f'{n_classes} classes' if n_classes else 'regression'}",
        f"{measure(sys.executable, '-c', PAGE, folder, memory=False).json:.2f}",
        seconds(draw_all, results),
        f"{(folder / 'report.html').stat().st_size / 1000:.0f}",
    )


def main(n_rows: int = 20_000) -> None:
    times = ("Page, s", "matplotlib charts, s", "Page, kB")
    header("Table", *times)
    cases = [(1_000, 20, 2), (n_rows, 20, 2), (n_rows, 20, 7), (n_rows // 4, 100, 0)]
    with tempfile.TemporaryDirectory() as parent:
        for number, case in enumerate(cases):
            time_case(*case, Path(parent) / str(number))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
