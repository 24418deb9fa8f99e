"""No configuration, beside FLAML and PyCaret: python -m benchmarks.automatic [flaml] [pycaret]

PyCaret needs an environment of its own. Name its interpreter in PYCARET_PYTHON, or it is skipped.
Only parkinsons_updrs had a part in choosing the portfolio, so the means leave it out.
"""

import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import roc_auc_score, root_mean_squared_error
from sklearn.model_selection import train_test_split

import fitrank
from benchmarks.harness import FITRANK, PEERS, header, measure, real_table, row
from fitrank.tables import read_table

C, R = "classification", "regression"
# name: (target, task, columns that no tool gets)
TABLES = {
    "bank_marketing": ("y", C, []),
    "adult": ("Salary", C, []),
    "ames_housing": ("SalePrice", R, ["Order", "PID"]),
    "parkinsons_updrs": ("total_UPDRS", R, ["motor_UPDRS"]),
    "wine_quality_white": ("quality", R, []),
    "penguins": ("body_mass_g", R, []),
}
SEEN = ("parkinsons_updrs",)
BUDGET_S = 15


def prepare(name, folder):
    """A clean training file and test file, the same for every tool. Copies of rows are removed."""
    target, task, unused = TABLES[name]
    table = read_table(real_table(name)).frame.drop(columns=unused).drop_duplicates()
    table = table.dropna(subset=target)
    y = table.pop(target)
    table.columns = [f"c{number}" for number in range(table.shape[1])]
    table["y"] = y.cat.codes if task == C else y
    stratify = table.y if task == C else None
    parts = train_test_split(table, test_size=0.25, random_state=0, stratify=stratify)
    paths = [Path(folder) / f"{name}_{part}.csv" for part in ("train", "test")]
    for part, path in zip(parts, paths, strict=True):
        part.to_csv(path, index=False)
    return task, *paths


def error(task, test, predicted):
    y = pd.read_csv(test).y
    if task == R:
        return root_mean_squared_error(y, predicted)
    return 1 - roc_auc_score(y, predicted[:, 1] if predicted.ndim == 2 else predicted)


def ours(task, train, test, *options):
    out = Path(tempfile.mkdtemp(dir=train.parent)) / "run"
    metric = "roc_auc" if task == C else "rmse"
    command = ("run", train, "--target", "y", "--task", task, "--metric", metric, "--no-cache")
    seconds = measure(*FITRANK, *command, "--out", out, *options, memory=False).seconds
    model = fitrank.load_model(out)
    methods = ["predict"] if task == R else ["predict_proba", "decision_function"]
    predict = getattr(model, next(name for name in methods if hasattr(model, name)))
    return seconds, error(task, test, predict(pd.read_csv(test)))


def peer(python, tool, task, train, test):
    output, start = train.with_suffix(".npy"), time.time()
    done = measure(python, PEERS / "automl.py", tool, task, train, test, output, memory=False)
    return done.json - start, error(task, test, np.load(output))


def compare(tables, python, tool, *options):
    header("Table", f"{tool} s", "FitRank s", f"{tool} error", "FitRank error", "Error ratio")
    speeds, errors = [], {C: [], R: []}
    for name, files in tables.items():
        (their_s, theirs), (our_s, own) = peer(python, tool.lower(), *files), ours(*files, *options)
        if name not in SEEN:
            speeds.append(their_s / our_s)
            errors[files[0]].append(own / theirs)
        row(
            name,
            f"{their_s:.1f}",
            f"{our_s:.1f}",
            f"{theirs:.5g}",
            f"{own:.5g}",
            f"{own / theirs:.3f}",
        )
    mean = statistics.geometric_mean
    ratios = ", ".join(f"{mean(each):.3f} in {task}" for task, each in errors.items() if each)
    print(f"\nGeometric means: {mean(speeds):.1f}x sooner; error ratio {ratios}")


def main(peers):
    with tempfile.TemporaryDirectory() as folder:
        tables = {name: prepare(name, folder) for name in TABLES}
        if "flaml" in peers:
            compare(tables, sys.executable, "FLAML", "--time-budget", BUDGET_S)
        if "pycaret" in peers and (python := os.environ.get("PYCARET_PYTHON")):
            compare(tables, python, "PyCaret")
        elif "pycaret" in peers:
            print("\nPyCaret is skipped, since PYCARET_PYTHON is not set.")


if __name__ == "__main__":
    main(sys.argv[1:] or ("flaml", "pycaret"))
