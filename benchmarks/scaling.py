"""Time and memory at ten times the size, and on a million rows: python -m benchmarks.scaling

`tenfold` gives each command's CPU seconds in one process, with its imports, and its peak memory.
`monitor`, `compare` and `score` read a table ten times as long as the one that was trained on.
"""

import json
import shutil
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import header, measure, row, run_fitrank
from fitrank.tables import write_table

BASE = {"rows": 4_000, "columns": 20, "classes": 3, "settings": 10}
COMMAND = """
import atexit, os, re, time
from fitrank.__main__ import main
def report():
    peak = re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]
    print([time.process_time(), int(peak) / 1000])
atexit.register(report)
main()
"""


def write(folder, rows, columns, classes):
    """Mostly numbers, a category in every tenth column, and classes that depend on a few."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(rows, columns)).round(4)).add_prefix("x")
    signal = table.x1 + table.x2 * table.x3 + np.sin(2 * table.x4) + (table.x0 > 0)
    for name in table.columns[::10]:
        codes = np.digitize(table[name], np.linspace(-2, 2, 7))
        table[name] = pd.Categorical.from_codes(codes, list("abcdefgh"))
    table["y"] = pd.qcut(signal + rng.normal(size=rows), classes, labels=False)
    write_table(table, path := Path(folder) / f"{rows}_{columns}_{classes}.csv")
    return str(path)


def used(*arguments):
    """The command in a process that reports its own use, since polling misses a short peak."""
    return measure(sys.executable, "-c", COMMAND, *arguments, memory=False, ok=(0, 4)).json


def tenfold(folder, rows, columns, classes, settings):
    """The use of each of `run`, `monitor`, `compare` and `score`."""
    half, folder = settings // 2, Path(tempfile.mkdtemp(dir=folder))
    models = [
        {"name": "logistic_regression", "params": {"C": np.geomspace(0.001, 10, half).tolist()}},
        {
            "name": "decision_tree",
            "params": {"min_samples_leaf": list(range(20, 20 + half)), "max_depth": [6]},
        },
    ]
    data = {"path": write(folder, rows, columns, classes), "target": "y"}
    config = {"data": data, "task": "classification", "preprocessing": "auto", "models": models}
    (file := folder / "c.yaml").write_text(json.dumps(config | {"project": {"n_jobs": 1}}))
    run, other, answers = folder / "run", folder / "other", folder / "answers.csv"
    yield used("run", file, "--out", run, "--no-cache")
    if settings != BASE["settings"]:  # nothing else grows with them
        return
    new, metrics = write(folder, 10 * rows, columns, classes), ("-m", "f1_macro", "-m", "log_loss")
    shutil.copytree(run, other)
    used("predict", run, new, "-o", answers)
    yield used("monitor", run, new, "--out", folder / "checked")
    yield used("compare", run, other, "--data", new, *metrics)
    yield used("score", new, answers, "--target", "y", *metrics)


def main(parts):
    with tempfile.TemporaryDirectory() as folder:
        if "tenfold" in parts:
            header("Table", "`run`", "`monitor`", "`compare`", "`score`")
            sizes = {", ".join(f"{v:,} {k}" for k, v in BASE.items()): BASE}
            sizes |= {f"10x the {key}": BASE | {key: 10 * size} for key, size in BASE.items()}
            for title, size in sizes.items():
                row(title, *(f"{s:.1f} s, {mb:,.0f} MB" for s, mb in tenfold(folder, **size)))
        if "million" in parts:
            data = {"path": write(folder, 1_000_000, 30, 2), "target": "y"}
            measured = run_fitrank({"data": data}, folder)[0]
            header("Job", "Seconds", "Peak MB")
            title = "1M rows, 30 columns, no configuration"
            row(title, f"{measured.seconds:.1f}", f"{measured.megabytes:,.0f}")


if __name__ == "__main__":
    main(sys.argv[1:] or ("tenfold", "million"))
