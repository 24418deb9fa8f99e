"""`fitrank predict` beside pandas and the bare pipeline: python -m benchmarks.predicting

Whole process against whole process, from a CSV file to a CSV file.
"""

import pickle
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.reading import make_table
from fitrank import Benchmark
from fitrank.tables import write_table

PEER = """
import pickle, sys
import pandas as pd
pipeline = pickle.load(open(sys.argv[1], "rb"))
frame = pd.read_csv(sys.argv[2])
chance = pipeline.predict_proba(frame)[:, 1]
frame = frame.assign(prediction=(chance > 0.5).astype(int), probability=chance)
frame.to_csv(sys.argv[3], index=False)
"""
# A child starts with its parent's peak memory on record, so a small process starts each one.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
usage = resource.getrusage(resource.RUSAGE_CHILDREN)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss)
"""
KINDS = "ffffggiiccc"
MODELS = {"logistic_regression": {"C": [1]}, "hist_gradient_boosting": {"max_iter": [100]}}


def measure(*arguments: object) -> tuple[float, float, float]:
    """Wall seconds, CPU seconds and peak megabytes."""
    start = time.perf_counter()
    command = [sys.executable, "-c", LAUNCHER, sys.executable, *map(str, arguments)]
    cpu, peak = map(float, subprocess.check_output(command).split())
    return time.perf_counter() - start, cpu, peak / (1e6 if sys.platform == "darwin" else 1e3)


def main() -> None:
    print(
        "| Model | Rows | pandas (s) | FitRank (s) | Ratio | Of CPU | pandas (MB) | FitRank (MB) |"
    )
    print("|---|---:|---:|---:|---:|---:|---:|---:|")
    table = make_table(10**6, KINDS)
    known = table.head(5000)
    known = known.assign(y=(known.f0 + known.f1 * known.f2 > 0).astype(int))
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        rows, out, bare = folder / "rows.csv", folder / "out.csv", folder / "bare.pickle"
        write_table(table, rows)
        for name, params in MODELS.items():
            models = [{"name": name, "params": params}]
            results = Benchmark(known, "y", models=models, preprocessing="auto").run()
            run = results.export(folder / name)
            bare.write_bytes(pickle.dumps(results.best_model().pipeline))
            peer = measure("-c", PEER, bare, rows, out)
            ours = measure("-m", "fitrank", "predict", run, rows, "-o", out, "-q")
            times = f"{peer[0]:.1f} | {ours[0]:.1f} | {ours[0] / peer[0]:.2f}"
            rest = f"{ours[1] / peer[1]:.2f} | {peer[2]:.0f} | {ours[2]:.0f}"
            print(f"| {name} | 1,000,000 | {times} | {rest} |", flush=True)
        header, _, body = rows.read_bytes().partition(b"\n")
        rows.write_bytes(header + b"\n" + body * 4)
        name = next(iter(MODELS))
        ours = measure("-m", "fitrank", "predict", folder / name, rows, "-o", out, "-q")
        print(f"| {name} | 4,000,000 | | {ours[0]:.1f} | | | | {ours[2]:.0f} |")


if __name__ == "__main__":
    main()
