"""Error on unseen rows with no configuration, beside other tools: python -m benchmarks.quality

Each tool is a whole process. The other tools are slow, so their results are kept in
peers/recorded.json, and --record adds the tables that it lacks. A tool outside this environment is
run with the interpreter that its variable names: AUTOGLUON_PYTHON, PYCARET_PYTHON, or
RELEASED_PYTHON for commit 13ab8cb.
"""

import argparse
import json
import os
import sys
import tempfile
import time
from pathlib import Path
from statistics import geometric_mean

import numpy as np
import pandas as pd

from benchmarks.harness import PEERS, header, measure, row
from benchmarks.quality_tables import RMSE, SET_ASIDE, TABLES, error, prepare

RECORDED = PEERS / "recorded.json"
RELEASED = "13ab8cb"
PYTHONS = {
    RELEASED: "RELEASED_PYTHON",
    "autogluon_medium": "AUTOGLUON_PYTHON",
    "autogluon_best": "AUTOGLUON_PYTHON",
    "flaml": None,
    "pycaret": "PYCARET_PYTHON",
}
LIBRARIES = "autogluon.tabular catboost fastai flaml lightgbm pycaret ray scikit-learn torch"
VERSIONS = f"""
import importlib.metadata as m, json, platform
found = {{d.name: d.version for d in m.distributions()}}
wanted = {{k: v for k, v in found.items() if k in {LIBRARIES.split()} or "xgboost" in k}}
print(json.dumps({{"python": platform.python_version(), **dict(sorted(wanted.items()))}}))
"""


def run_fitrank(python, metric, train, test, *options):
    command, out = (python, "-m", "fitrank"), train.with_name("run")
    task = "regression" if metric == RMSE else "classification"
    job = (train, "--target", "y", "--task", task, "--metric", metric, "--no-cache", "--out", out)
    seconds = measure(*command, "run", *job, *options, memory=False).seconds
    measure(*command, "predict", out, test, "-o", out / "answers.csv", memory=False)
    answers = pd.read_csv(out / "answers.csv")
    predicted = answers.prediction if metric == RMSE else answers.filter(regex="^probability")
    return seconds, predicted.to_numpy()


def run_peer(python, tool, metric, train, test):
    output, start = train.with_suffix(".npy"), time.time()
    done = measure(python, PEERS / "automl.py", tool, metric, train, test, output, memory=False)
    return done.json - start, np.load(output)


def result(tool, python, name, options=()):
    with tempfile.TemporaryDirectory() as folder:
        metric, train, test = files = prepare(name, folder)
        if tool in ("fitrank", RELEASED):
            seconds, predicted = run_fitrank(python, *files, *options)
        else:
            seconds, predicted = run_peer(python, tool, metric, train, test)
        return {"error": error(metric, pd.read_csv(test).y, predicted), "seconds": seconds}


def fill(path, tool, python, names, *, again, options=()):
    """Add a tool's results to a file, one table at a time, so that a stopped run can carry on."""
    versions = measure(python, "-c", VERSIONS, memory=False).json
    for name in names:
        if name in load(path).get(tool, {}).get("tables", {}) and not again:
            continue
        found, known = result(tool, python, name, options), load(path)
        own = known.setdefault(tool, {"versions": versions, "tables": {}})
        own["versions"], own["tables"][name] = versions, found
        path.write_text(json.dumps(known, indent=1, sort_keys=True) + "\n")
        print(f"{tool} has finished {name}", file=sys.stderr)


def load(path):
    return json.loads(path.read_text()) if path.exists() else {}


def show(ours, peers):
    """FitRank's error and time as shares of each tool's."""
    header("Table", "Error", "Seconds", *(f"Error / {tool}" for tool in peers))
    for name, own in ours.items():
        shares = (_shares(ours, peer["tables"], [name], "error") for peer in peers.values())
        cells = (f"{share[0]:.3f}" if share else "" for share in shares)
        mark = " (set aside)" if name in SET_ASIDE else ""
        row(name + mark, f"{own['error']:.5g}", f"{own['seconds']:.1f}", *cells)
    header("Beside", "Tables", "Count", "Error ratio", "Worst table", "Time ratio")
    groups = {"all": list(ours), "set aside": [name for name in ours if name in SET_ASIDE]}
    for tool, peer in peers.items():
        for group, names in groups.items():
            errors, times = (_shares(ours, peer["tables"], names, k) for k in ("error", "seconds"))
            if errors:
                means = (f"{geometric_mean(errors):.3f}", f"{max(errors):.3f}")
                time_ratio = f"{geometric_mean(times):.2f}" if times else ""
                row(tool, group, len(errors), *means, time_ratio)


def _shares(ours, theirs, names, key):
    return [ours[name][key] / theirs[name][key] for name in names if key in theirs.get(name, {})]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", choices=list(TABLES), metavar="TABLE")
    parser.add_argument("--record", choices=list(PYTHONS), help="run this tool instead")
    parser.add_argument("--again", action="store_true", help="replace results that are known")
    parser.add_argument("--keep", type=Path, help="a file for FitRank's results, to carry on from")
    parser.add_argument("--time-budget", help="seconds for FitRank")
    args = parser.parse_args()
    names = args.tables or list(TABLES)
    if tool := args.record:
        python = os.environ.get(PYTHONS[tool]) if PYTHONS[tool] else sys.executable
        if not python:
            sys.exit(f"Set {PYTHONS[tool]} to the interpreter that has {tool}.")
        # It would otherwise put this source ahead of the released one.
        os.environ.pop("PYTHONPATH", None)
        fill(RECORDED, tool, python, names, again=args.again)
        return
    options = ["--split", "random"]
    options += ["--time-budget", args.time_budget] if args.time_budget else []
    with tempfile.TemporaryDirectory() as folder:
        path = args.keep or Path(folder) / "results.json"
        fill(path, "fitrank", sys.executable, names, again=args.again, options=options)
        ours = load(path)["fitrank"]["tables"]
    show({name: ours[name] for name in names}, load(RECORDED))


if __name__ == "__main__":
    main()
