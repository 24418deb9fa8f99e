"""Time and memory at ten times the size, and on a million rows: python -m benchmarks.scaling"""

import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.harness import FITRANK, header, measure, row, run_fitrank
from fitrank.tables import write_table

BASE = {"rows": 10_000, "columns": 20, "classes": 3, "settings": 10}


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


def listed(folder, rows, columns, classes, settings):
    half = settings // 2
    models = [
        {"name": "logistic_regression", "params": {"C": np.geomspace(0.001, 10, half).tolist()}},
        {
            "name": "decision_tree",
            "params": {"min_samples_leaf": list(range(20, 20 + half)), "max_depth": [6]},
        },
    ]
    data = {"path": write(folder, rows, columns, classes), "target": "y"}
    config = {"data": data, "task": "classification", "preprocessing": "auto", "models": models}
    return run_fitrank(config, folder)


def main(parts):
    with tempfile.TemporaryDirectory() as folder:
        header("Job", "Seconds", "Peak MB")

        def show(title, measured):
            row(title, f"{measured.seconds:.1f}", f"{measured.megabytes:,.0f}")

        if "tenfold" in parts:
            show(", ".join(f"{v:,} {k}" for k, v in BASE.items()), listed(folder, **BASE)[0])
            for key, size in BASE.items():
                show(f"10x the {key}", listed(folder, **BASE | {key: 10 * size})[0])
            _, results = listed(folder, 5000, 20, 2, 100)
            options = ("--metric", "roc_auc", "--no-refit", "--out", Path(folder) / "again")
            again = measure(*FITRANK, "rerank", results, *options)
            show("`rerank --no-refit`, 5,000 rows, 100 settings", again)
        if "million" in parts:
            data = {"path": write(folder, 1_000_000, 30, 2), "target": "y"}
            show("1M rows, 30 columns, no configuration", run_fitrank({"data": data}, folder)[0])


if __name__ == "__main__":
    main(sys.argv[1:] or ("tenfold", "million"))
