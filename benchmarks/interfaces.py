"""Every command and public function beside a peer or plain code: python -m benchmarks.interfaces

The tables are generated here, and no other benchmark uses them. A line's baseline is the least
that a script would do for the same result, so it leaves out our checks, intervals and report.
"""

import json
import sys
import tempfile
import time
import warnings
from contextlib import chdir
from itertools import count
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_val_predict

import fitrank
from benchmarks.grids import config_for
from benchmarks.harness import FITRANK, PEERS, header, measure, row
from benchmarks.peers.grid_loop import search_for, split

SIZES = {"small": 600, "large": 120_000}
MODELS = {
    "logistic_regression": {
        "class": "sklearn.linear_model.LogisticRegression",
        "fixed": {"max_iter": 1000},
        "grid": {"C": [0.1, 1, 10]},
    },
    "hist_gradient_boosting": {
        "class": "sklearn.ensemble.HistGradientBoostingClassifier",
        "fixed": {},
        "grid": {"max_iter": [20, 40, 80]},
    },
}
READ = "import pandas as pd; t = pd.read_csv('t.csv'); "
SPLIT = READ + "from sklearn.model_selection import train_test_split as s; s(t, stratify=t.y)"
LOAD = READ + "import joblib; m = joblib.load('plain.joblib'); "
PREDICT = LOAD + "t.assign(p=m.predict(t), q=m.predict_proba(t)[:, 1]).to_csv('plain.csv')"
DRIFT = (
    "from scipy import stats; p = m.predict_proba(t); old = pd.read_csv('t.csv'); "
    "[stats.ks_2samp(old[c], t[c]) for c in t.select_dtypes('number')]"
)
AUC = (
    "import numpy as np; from sklearn.metrics import roc_auc_score as auc; "
    "p = pd.read_csv('p.csv').probability.values; y = t.y.values; r = np.random.default_rng(0); "
    "[auc(y[i], p[i]) for i in (r.integers(0, len(y), len(y)) for _ in range(100))]"
)
PLOTS = (
    "import numpy as np, io, matplotlib.pyplot as plt; x = np.sort(np.random.rand(300)); "
    "[(plt.figure(), plt.plot(x), plt.savefig(io.StringIO(), format='svg')) for _ in range(12)]"
)
_names = count()


def make_table(n_rows):
    rng = np.random.default_rng(7)
    table = pd.DataFrame(rng.gamma(2, size=(n_rows, 8)).round(3)).add_prefix("m")
    table["plan"] = rng.choice(["basic", "plus", "family", "pro"], n_rows)
    odds = table.m0 - table.m1 * (table.plan == "pro") - np.log1p(table.m2 * table.m3)
    return table.assign(y=(odds + rng.logistic(size=n_rows) > 0.5).astype(int))


def clock(job, most=5):
    """The best of a few runs, or of one when it is long."""
    times = []
    while len(times) < most and sum(times) < 1.5:
        start = time.perf_counter()
        job()
        times.append(time.perf_counter() - start)
    return min(times)


def python(*arguments):
    return lambda: measure(sys.executable, *arguments, memory=False)


def command(text):
    def run():
        words = text.replace("NEW", f"new{next(_names)}").split()
        measure(*FITRANK, *words, memory=False, ok=(0, 4))

    return run


def show(what, size, ours, baseline, theirs):
    a, b = clock(ours), theirs if isinstance(theirs, float) else clock(theirs)
    row(what, size, f"{a:.3g}", baseline, f"{b:.3g}", f"{a / b:.2f}")


def start_up():
    sklearn = clock(python("-c", "import sklearn"))
    show("`import fitrank`", "", python("-c", "import fitrank"), "import sklearn", sklearn)
    for text in (
        "--version",
        "--help",
        "explain f1",
        "list models",
        "list metrics",
        "cache",
        "schema",
    ):
        show(f"`{text}`", "", command(text), "import sklearn", sklearn)


def commands(size, job):
    Path("c.yaml").write_text(json.dumps(config_for(job)))
    command("run c.yaml --no-cache --out run")()
    command("predict run t.csv -o p.csv")()
    loop = clock(python(PEERS / "grid_loop.py", json.dumps(job)))
    for name, text, baseline, theirs in (
        ("run", "c.yaml --no-cache --out NEW", "GridSearchCV loop", loop),
        ("rerank", "run --metric roc_auc --no-cache --out NEW", "the loop again", loop),
        ("validate", "c.yaml", "read and split", python("-c", SPLIT)),
        ("init", "--data t.csv --target y --force", "read and split", python("-c", SPLIT)),
        ("predict", "run t.csv -o NEW.csv", "pandas and a pickle", python("-c", PREDICT)),
        ("monitor", "run t.csv --out NEW", "KS tests and a pickle", python("-c", LOAD + DRIFT)),
        ("report", "run", "12 matplotlib charts", python("-c", PLOTS)),
        (
            "score",
            "t.csv p.csv --target y -m roc_auc --resamples 100",
            "bootstrap loop",
            python("-c", READ + AUC),
        ),
    ):
        show(f"`{name}`", size, command(f"{name} {text}"), baseline, theirs)


def functions(size, job, table, plain):
    X, _, y, _ = split(job)
    results, boosting = fitrank.load_results("run"), job["models"]["hist_gradient_boosting"]
    model, chance = results.best_model(), plain.predict_proba(table)[:, 1]
    loop = clock(lambda: [search_for(job, each, X).fit(X, y) for each in job["models"].values()])
    rng, truth = np.random.default_rng(0), table.y.to_numpy()

    def bootstrap():
        for rows in (rng.integers(0, len(truth), len(truth)) for _ in range(100)):
            roc_auc_score(truth[rows], chance[rows])

    def drift():
        plain.predict_proba(table)
        return [stats.ks_2samp(X[name], table[name]) for name in X.select_dtypes("number")]

    resampled, systems = clock(bootstrap), {"a": chance, "b": chance.round(1)}
    joblib.dump(results._run.candidates, "r.joblib")
    lines = (
        ("Benchmark.run", fitrank.Benchmark.from_yaml("c.yaml").run, "GridSearchCV loop", loop),
        ("Results.rerank", lambda: results.rerank("roc_auc"), "the loop again", loop),
        (
            "SearchCV.fit",
            lambda: search_for(job, boosting, X, fitrank.SearchCV).fit(X, y),
            "GridSearchCV",
            lambda: search_for(job, boosting, X).fit(X, y),
        ),
        (
            "Results.oof_proba",
            results.oof_proba,
            "cross_val_predict",
            lambda: cross_val_predict(plain, X, y, method="predict_proba"),
        ),
        (
            "model.predict",
            lambda: model.predict(table),
            "the pipeline",
            lambda: plain.predict(table),
        ),
        (
            "load_model",
            lambda: fitrank.load_model("run"),
            "a pickle",
            lambda: joblib.load("plain.joblib"),
        ),
        (
            "load_results",
            lambda: fitrank.load_results("run"),
            "a pickle of the same",
            lambda: joblib.load("r.joblib"),
        ),
        (
            "Results.export",
            lambda: results.export(f"new{next(_names)}"),
            "12 matplotlib charts",
            lambda: exec(PLOTS, {}),
        ),
        ("monitor", lambda: fitrank.monitor(model, table), "KS tests", drift),
        (
            "score",
            lambda: fitrank.score("roc_auc", truth, chance),
            "scikit-learn",
            lambda: roc_auc_score(truth, chance),
        ),
        (
            "interval",
            lambda: fitrank.interval("roc_auc", truth, chance, n_resamples=100),
            "bootstrap loop",
            resampled,
        ),
        (
            "compare",
            lambda: fitrank.compare(truth, systems, metric="roc_auc", n_resamples=100),
            "two such loops",
            2 * resampled,
        ),
        (
            "compare_rankings",
            lambda: fitrank.compare_rankings(results, results),
            "SciPy's two tests",
            lambda: [test([1, 2], [1, 2]) for test in (stats.kendalltau, stats.spearmanr)],
        ),
    )
    for name, *rest in lines:
        show(f"`{name}`", size, *rest)


def main(sizes):
    warnings.simplefilter("ignore")
    header("Interface", "Size", "Seconds", "Baseline", "Its seconds", "Ratio")
    start_up()
    for size in sizes:
        with tempfile.TemporaryDirectory() as folder, chdir(folder):
            (table := make_table(SIZES[size])).to_csv(path := f"{folder}/t.csv", index=False)
            job = {
                "path": path,
                "separator": ",",
                "target": "y",
                "task": "classification",
                "models": MODELS,
            }
            winner = fitrank.Benchmark(**config_for(job)).run().verdict().winner
            X, _, y, _ = split(job)
            plain = search_for(job, MODELS[winner], X).fit(X, y).best_estimator_
            joblib.dump(plain, "plain.joblib")
            commands(size, job)
            functions(size, job, table, plain)


if __name__ == "__main__":
    main(sys.argv[1:] or SIZES)
