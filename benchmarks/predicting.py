"""A saved model beside a pickled pipeline of the same estimator: python -m benchmarks.predicting

`--rows 1000000` is the size of the large file that the targets name.
"""

import argparse
import pickle
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, OrdinalEncoder, StandardScaler

from benchmarks.harness import FITRANK, header, real_table, row
from fitrank import Benchmark, load_model

SCRIPT = """
import pickle, sys
import pandas as pd
pipeline = pickle.load(open(sys.argv[1], "rb"))
frame = pd.read_csv(sys.argv[2])
chance = pipeline.predict_proba(frame)[:, 1]
frame = frame.assign(prediction=pipeline.classes_[(chance > 0.5) * 1], probability=chance)
frame.to_csv(sys.argv[3], index=False)
"""
# A child starts with its parent's peak memory on record, so a small process starts each one.
LAUNCHER = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""
MODELS = frozendict(
    logistic_regression={"C": [1]},
    lightgbm={"n_estimators": [200]},
    random_forest={"n_estimators": [100]},
)


@dataclass(frozen=True)
class Pair:
    """A results folder, the peer's pickle, and the table without its target."""

    name: str
    run: Path
    pickled: Path
    rows: pd.DataFrame


def pairs(folder: Path, names=tuple(MODELS)) -> Iterator[Pair]:
    table = pd.read_csv(real_table("bank_marketing"), sep=";")
    rows = table.drop(columns="y")
    text = list(rows.select_dtypes(exclude="number"))
    for name in names:
        results = Benchmark(
            table,
            "y",
            models=[{"name": name, "params": MODELS[name]}],
            preprocessing="auto",
            project={"n_jobs": 1},
            evaluation={"cv": 2, "split": "random"},
            output={"report": False, "refit": "all"},
        ).run()
        linear = name == "logistic_regression"
        encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        if not linear:
            encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
        numbers = make_pipeline(SimpleImputer(), StandardScaler()) if linear else "passthrough"
        prepare = make_column_transformer((encoder, text), remainder=numbers)
        peer = make_pipeline(prepare, clone(results.best_model().pipeline[-1])).fit(rows, table.y)
        (pickled := folder / f"{name}.pickle").write_bytes(pickle.dumps(peer))
        yield Pair(name, results.export(folder / name), pickled, rows)


def process(*command: object) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    peak = float(subprocess.check_output([sys.executable, "-c", LAUNCHER, *map(str, command)]))
    return time.perf_counter() - start, peak / (1e6 if sys.platform == "darwin" else 1e3)


def commands(pair: Pair, n_rows: int, repeats: int) -> None:
    file, out = pair.run.with_name(f"{n_rows}.csv"), pair.run.with_name("out.csv")
    if not file.exists():
        pair.rows.sample(n_rows, replace=True, random_state=0).to_csv(file, index=False)
    peer = min(
        process(sys.executable, "-c", SCRIPT, pair.pickled, file, out) for _ in range(repeats)
    )
    ours = min(
        process(*FITRANK, "predict", pair.run, file, "-o", out, "-q") for _ in range(repeats)
    )
    times = f"{peer[0]:.2f} s", f"{ours[0]:.2f} s", f"{ours[0] / peer[0]:.2f}"
    row(pair.name, f"{n_rows:,} rows, whole process", *times, f"{peer[1]:.0f} / {ours[1]:.0f}")


def one_row(pair: Pair) -> None:
    model, peer = load_model(pair.run), pickle.loads(pair.pickled.read_bytes())
    one = pair.rows.iloc[0].to_dict()
    calls = lambda: peer.predict_proba(pd.DataFrame([one])), lambda: model.predict_proba(one)
    theirs, ours = (min(timeit.repeat(call, number=10, repeat=5)) / 10 for call in calls)
    times = f"{theirs * 1e6:,.0f} µs", f"{ours * 1e6:,.0f} µs", f"{ours / theirs:.3f}"
    row(pair.name, "One row as a dict", *times, "")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=200_000, help="0 leaves the large file out")
    parser.add_argument("--models", nargs="+", default=list(MODELS), choices=MODELS)
    options = parser.parse_args()
    header("Model", "Job", "Pipeline", "FitRank", "Ratio", "Peak MB")
    with tempfile.TemporaryDirectory() as scratch:
        for pair in pairs(Path(scratch), options.models):
            one_row(pair)
            commands(pair, 200, 3)
            if options.rows:
                commands(pair, options.rows, 1)


if __name__ == "__main__":
    main()
