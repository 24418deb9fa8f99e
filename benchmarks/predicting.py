"""A saved model beside a pickled pipeline of the same estimators: python -m benchmarks.predicting

A default model's peer is scikit-learn's voting estimator over the same fitted members.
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
if hasattr(pipeline, "predict_proba"):
    chance = pipeline.predict_proba(frame)[:, 1]
    frame = frame.assign(prediction=pipeline.classes_[(chance > 0.5) * 1], probability=chance)
else:
    frame = frame.assign(prediction=pipeline.predict(frame))
    if len(sys.argv) > 4:
        frame = frame.assign(low=frame.prediction - 1, high=frame.prediction + 1)
frame.to_csv(sys.argv[3], index=False)
"""
OPEN = "import pickle, sys; pickle.load(open(sys.argv[1], 'rb'))"
LOAD = "import fitrank, sys; fitrank.load_model(sys.argv[1])"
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
# The default model of each of these tables, by its target.
DEFAULTS = frozendict(bank_marketing="y", saratoga="price", films="rating")
NAMES = (*MODELS, *DEFAULTS)


@dataclass(frozen=True)
class Pair:
    """A results folder, the peer's pickle, and the table without its target."""

    name: str
    run: Path
    pickled: Path
    rows: pd.DataFrame


def pairs(folder: Path, names=NAMES) -> Iterator[Pair]:
    """Those that the folder holds already are not trained again."""
    for name in names:
        source = name if name in DEFAULTS else "bank_marketing"
        table = pd.read_csv(real_table(source), sep=";" if source == "bank_marketing" else ",")
        run, pickled, target = folder / name, folder / f"{name}.pickle", DEFAULTS[source]
        if not run.exists():
            folder.mkdir(parents=True, exist_ok=True)
            results, peer = _default(table, target) if name in DEFAULTS else _single(table, name)
            pickled.write_bytes(pickle.dumps(peer))
            results.export(run)
        model = load_model(run)
        title = f"{name}, default ({len(model.members)} members)" if name in DEFAULTS else name
        yield Pair(title, run, pickled, table[model.feature_names_in_])


def _default(table: pd.DataFrame, target: str):
    results = Benchmark(table, target, output={"report": False}).run()
    return results, results.best_model().pipeline


def _single(table: pd.DataFrame, name: str):
    results = Benchmark(
        table,
        "y",
        models=[{"name": name, "params": MODELS[name]}],
        preprocessing="auto",
        project={"n_jobs": 1},
        evaluation={"cv": 2, "split": "random"},
        output={"report": False, "refit": "all"},
    ).run()
    rows, linear = table.drop(columns="y"), name == "logistic_regression"
    encoder = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    if not linear:
        encoder = OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=np.nan)
    numbers = make_pipeline(SimpleImputer(), StandardScaler()) if linear else "passthrough"
    text = list(rows.select_dtypes(exclude="number"))
    prepare = make_column_transformer((encoder, text), remainder=numbers)
    peer = make_pipeline(prepare, clone(results.best_model().pipeline[-1]))
    return results, peer.fit(rows, table.y)


def process(*command: object) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    start = time.perf_counter()
    peak = float(subprocess.check_output([sys.executable, "-c", LAUNCHER, *map(str, command)]))
    return time.perf_counter() - start, peak / (1e6 if sys.platform == "darwin" else 1e3)


def processes(pair: Pair, job: str, peer: list, ours: list, repeats: int) -> None:
    theirs, own = (min(process(*each) for _ in range(repeats)) for each in (peer, ours))
    report(pair, f"{job}, whole process", theirs[0], own[0], f"{theirs[1]:.0f} / {own[1]:.0f}")


def report(pair: Pair, job: str, theirs: float, ours: float, memory: str = "") -> None:
    times = (f"{each * 1e3:,.{2 * (each < 0.1)}f} ms" for each in (theirs, ours))
    row(pair.name, job, *times, f"{ours / theirs:.2f}", memory)


def commands(pair: Pair, n_rows: int, repeats: int) -> None:
    """The peer's intervals have one width for all rows, which costs nothing."""
    file, out = pair.run.with_suffix(".csv"), pair.run.with_name("out.csv")
    pair.rows.sample(n_rows, replace=True, random_state=0).to_csv(file, index=False)
    peer = [sys.executable, "-c", SCRIPT, pair.pickled, file, out]
    ours = [*FITRANK, "predict", pair.run, file, "-o", out, "-q"]
    processes(pair, f"{n_rows:,} rows", peer, ours, repeats)
    if load_model(pair.run).card.intervals:
        asked = ["--interval", 0.9]
        processes(pair, f"{n_rows:,} intervals", peer + asked, ours + asked, repeats)


def opening(pair: Pair) -> None:
    peer, ours = [sys.executable, "-c", OPEN, pair.pickled], [sys.executable, "-c", LOAD, pair.run]
    processes(pair, "`load_model`", peer, ours, 3)


def answering(model):
    """The function that gives a number for each row."""
    if hasattr(model, "predict_proba"):
        return lambda rows: model.predict_proba(rows)[:, 1]
    return model.predict


def one_row(pair: Pair) -> None:
    ours, peer = answering(load_model(pair.run)), answering(pickle.loads(pair.pickled.read_bytes()))
    one = pair.rows.iloc[0].to_dict()
    calls = lambda: peer(pd.DataFrame([one])), lambda: ours(one)
    times = (min(timeit.repeat(call, number=10, repeat=5)) / 10 for call in calls)
    report(pair, "One row as a dict", *times)


def sampling_loop(answer, rows: pd.DataFrame, known: pd.DataFrame) -> np.ndarray:
    """Shapley values from about 500 predictions a row, with one call for each order."""
    random, effects = np.random.default_rng(0), np.zeros(rows.shape)
    n_orders = max(2, min(64, 512 // rows.shape[1]))
    for _ in range(n_orders):
        order = random.permutation(rows.shape[1])
        steps = [known.sample(len(rows), replace=True, random_state=random, ignore_index=True)]
        for name in rows.columns[order]:
            steps.append(steps[-1].assign(**{name: rows[name]}))
        along = answer(pd.concat(steps)).reshape(len(steps), -1)
        effects[:, order] += np.diff(along, axis=0).T
    return effects / n_orders


def reasons(pair: Pair, n_rows: int) -> None:
    """Beside LightGBM's own values where the model is one booster, and else a sampling loop."""
    model, peer = load_model(pair.run), pickle.loads(pair.pickled.read_bytes())
    rows = pair.rows.sample(n_rows, replace=True, random_state=0, ignore_index=True)
    if hasattr(peer[-1], "booster_"):
        theirs = lambda: peer.predict(rows, pred_contrib=True)  # noqa: E731
    else:
        theirs = lambda: sampling_loop(answering(peer), rows, pair.rows)  # noqa: E731
    times = (timeit.timeit(call, number=1) for call in (theirs, lambda: model.contributions(rows)))
    report(pair, f"Reasons for {n_rows:,} rows", *times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=100_000, help="the size of the large file")
    parser.add_argument("--reasons", type=int, default=200, help="the rows to explain")
    parser.add_argument("--models", nargs="+", default=NAMES, choices=NAMES)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the models between runs")
    jobs = {
        "row": one_row,
        "load": opening,
        "small": lambda pair: commands(pair, 200, 3),
        "large": lambda pair: commands(pair, options.rows, 1),
        "reasons": lambda pair: reasons(pair, options.reasons),
    }
    parser.add_argument("--jobs", nargs="*", default=list(jobs), choices=jobs)
    options = parser.parse_args()
    header("Model", "Job", "Pipeline", "FitRank", "Ratio", "Peak MB")
    with tempfile.TemporaryDirectory() as scratch:
        for pair in pairs(options.keep or Path(scratch), options.models):
            for job in options.jobs:
                jobs[job](pair)


if __name__ == "__main__":
    main()
