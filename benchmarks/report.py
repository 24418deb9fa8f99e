"""What the report adds to a run: python -m benchmarks.report

The page is timed in a new process that has loaded the results, so its imports and templates count.
Beside it are the same charts drawn by matplotlib, and scikit-learn's permutation importance with
one shuffle, on all test rows.
"""

import io
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import inspection

from fitrank import Benchmark
from fitrank.analysis import effort, permutation_importance

PAGE = """
import pathlib, sys, time
import fitrank.benchmark.exporting, fitrank.report.terminal
from fitrank.runs.storage import read_results
run = read_results(sys.argv[1])
run.ranking  # A run has this already.
start = time.perf_counter()
from fitrank.report.run_page import write_report
write_report(run, pathlib.Path(sys.argv[1]))
print(time.perf_counter() - start)
"""
CASES = [(1_000, 20, 2), (50_000, 20, 2), (50_000, 20, 7), (50_000, 20, 0), (5_000, 100, 0)]


def make_table(n_rows: int, n_columns: int, n_classes: int) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_columns - 1))).add_prefix("x")
    score = frame.x0 + frame.x1 * frame.x2 + rng.normal(size=n_rows)
    y = pd.qcut(score, n_classes, labels=False) if n_classes else score
    return frame.assign(region=rng.choice(list("abcdef"), n_rows), y=y)


def seconds(job, *arguments) -> float:
    start = time.perf_counter()
    job(*arguments)
    return time.perf_counter() - start


def draw_all(results) -> None:
    for name in results.chart_names():
        results.plot(name).savefig(io.StringIO(), format="svg")


def measure(n_rows: int, n_columns: int, n_classes: int) -> list[str]:
    frame = make_table(n_rows, n_columns, n_classes)
    boosting = {"name": "lightgbm", "params": {"n_estimators": [10, 30]}}
    results = Benchmark(
        frame,
        "y",
        "classification" if n_classes else "regression",
        ["naive_bayes" if n_classes else "ridge", boosting],
        preprocessing="auto",
        evaluation={"slices": ["region"]},
    ).run()
    record, model = results._run.record, results.best_model()
    scoring, predict_us = record.scoring, record.refit(record.saved).predict_us
    test = frame.iloc[scoring.splits.test]
    given = (model, model.typed(test), scoring.test_truth, scoring.metric, scoring.seed, predict_us)
    importance = seconds(permutation_importance, *given)
    with tempfile.TemporaryDirectory() as parent:
        folder = results.export(Path(parent) / "run")
        page = float(subprocess.check_output([sys.executable, "-c", PAGE, folder]))
        size = (folder / "report.html").stat().st_size
    peer = seconds(
        partial(inspection.permutation_importance, n_repeats=1),
        model,
        test.drop(columns="y"),
        test.y,
    )
    return [
        f"{n_rows:,} × {n_columns}, {f'{n_classes} classes' if n_classes else 'regression'}",
        f"{page + importance:.2f}",
        f"{page:.2f}",
        f"{importance:.2f} ({effort(len(test), n_columns, predict_us)[0]:,} rows)",
        f"{size / 1000:.0f}",
        f"{seconds(draw_all, results):.1f}",
        f"{peer:.1f} ({len(test):,} rows)",
    ]


def main() -> None:
    header = ["Table", "Added, s", "Page, s", "Importance, s", "Page, kB"]
    header += ["matplotlib charts, s", "scikit-learn importance, s"]
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for case in CASES:
        print(f"| {' | '.join(measure(*case))} |", flush=True)


if __name__ == "__main__":
    main()
