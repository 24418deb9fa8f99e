"""Every command and public function beside a peer or plain code: python -m benchmarks.interfaces

The tables are generated here, and no other benchmark uses them. A line's baseline is the least
that a script would do for the same result, so it leaves out our checks, intervals and report.
Arguments choose among the parts: start, small, large.
"""

import io
import json
import os
import shutil
import sys
import tempfile
import time
import warnings
from contextlib import chdir
from functools import partial
from itertools import count
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats
from sklearn.inspection import permutation_importance
from sklearn.metrics import RocCurveDisplay, f1_score, roc_auc_score, roc_curve
from sklearn.model_selection import cross_val_predict

import fitrank
from benchmarks.grids import config_for
from benchmarks.harness import FITRANK, PEERS, header, measure, row
from benchmarks.peers.grid_loop import search_for, split
from fitrank.analysis import effort, explain_columns, slice_scores
from fitrank.runs import read_results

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
TWO_MODELS = (
    "import numpy as np; from sklearn.metrics import roc_auc_score as auc; y = t.y.values; "
    "p = [joblib.load('plain.joblib').predict_proba(t)[:, 1], m.predict_proba(t)[:, 1]]; "
    "r = np.random.default_rng(0); "
    "[auc(y[i], q[i]) for i in (r.integers(0, len(y), len(y)) for _ in range(100)) for q in p]"
)
LOG = """
import json, mlflow
mlflow.set_tracking_uri('sqlite:///mlflow.db')
with mlflow.start_run():
    mlflow.log_artifacts('run')
    for row in filter(lambda row: row['rank'], json.load(open('run/leaderboard.json'))):
        with mlflow.start_run(nested=True):
            mlflow.log_params(row['best_params'])
            mlflow.log_metrics({k: v for k, v in row.items() if type(v) is float})
"""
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
    shutil.copytree("run", "other")
    python("-c", LOG)()  # makes the database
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
        (
            "compare",
            "run other --data t.csv -m roc_auc --resamples 100",
            "two pickles and a bootstrap loop",
            python("-c", LOAD + TWO_MODELS),
        ),
        ("mlflow", "run --tracking-uri sqlite:///mlflow.db", "MLflow's calls", python("-c", LOG)),
    ):
        show(f"`{name}`", size, command(f"{name} {text}"), baseline, theirs)


def bootstrap(score, truth, answers):
    rng, truth, answers = np.random.default_rng(0), np.asarray(truth), np.asarray(answers)
    for rows in (rng.integers(0, len(truth), len(truth)) for _ in range(100)):
        score(truth[rows], answers[rows])


def of_runs(job, table, plain):
    """Each line is a name, our call, the baseline's name, and its call or its seconds."""
    X, _, y, _ = split(job)
    results, benchmark = fitrank.load_results("run"), fitrank.Benchmark.from_yaml("c.yaml")
    loop = clock(lambda: [search_for(job, each, X).fit(X, y) for each in job["models"].values()])
    yield "Benchmark.run", benchmark.run, "GridSearchCV loop", loop
    yield "Benchmark.validate", benchmark.validate, "read and split", lambda: split(job)
    yield "Results.rerank", lambda: results.rerank("roc_auc"), "the loop again", loop
    boosting = partial(search_for, job, job["models"]["hist_gradient_boosting"], X)
    ours, theirs = boosting(fitrank.SearchCV), boosting()
    yield "SearchCV.fit", lambda: ours.fit(X, y), "GridSearchCV", lambda: theirs.fit(X, y)
    again = partial(cross_val_predict, plain, X, y, method="predict_proba")
    yield "Results.oof_proba", results.oof_proba, "cross_val_predict", again
    chance = results.oof_proba()[1].to_numpy()
    yield "Results.curve", lambda: results.curve("roc"), "roc_curve", lambda: roc_curve(y, chance)

    def plot():
        axes = Figure(layout="constrained").add_subplot(title="ROC curve")
        RocCurveDisplay.from_predictions(y, chance, ax=axes, plot_chance_level=True)
        axes.figure.savefig(io.BytesIO())

    yield "Results.plot", lambda: results.plot("roc").savefig(io.BytesIO()), "RocCurveDisplay", plot
    yield (
        "Results.export",
        lambda: results.export(f"new{next(_names)}"),
        "12 matplotlib charts",
        lambda: exec(PLOTS, {}),
    )
    joblib.dump(read_results("run").candidates, "r.joblib")
    unpickle = partial(joblib.load, "r.joblib")
    yield "load_results", lambda: fitrank.load_results("run"), "a pickle of the same", unpickle
    yield (
        "compare_rankings",
        lambda: fitrank.compare_rankings(results, results),
        "SciPy's two tests",
        lambda: [test([1, 2], [1, 2]) for test in (stats.kendalltau, stats.spearmanr)],
    )


def of_analysis(job, table, plain):
    """A run calls these for its report. The baselines leave out the effects and the four rates."""
    run = read_results("run")
    scoring, saved, model = run.scoring, run.saved, fitrank.load_model("run")
    test, predict_us = table.iloc[scoring.splits.test], run.refit(saved).predict_us
    rows = test.drop(columns="y")
    asked = (model.own_output, saved.rule, rows, scoring.test_truth, scoring.metric, 0, predict_us)
    n, shuffles = effort(*rows.shape, predict_us)
    shuffle = partial(permutation_importance, scoring="f1_weighted", n_repeats=shuffles)
    yield (
        "importance",
        lambda: explain_columns(*asked),
        "permutation_importance",
        lambda: shuffle(plain, rows[:n], test.y[:n]),
    )
    answered = table.iloc[scoring.validation.rows].assign(answer=saved.output.predicted)
    yield (
        "slices",
        lambda: slice_scores(table[["plan"]], scoring.validation, saved.output, scoring.metric, 0),
        "a bootstrap loop for each",
        lambda: [bootstrap(f1_score, part.y, part.answer) for _, part in answered.groupby("plan")],
    )


def of_models(job, table, plain):
    model, truth = fitrank.load_model("run"), table.y.to_numpy()
    unpickle = partial(joblib.load, "plain.joblib")
    yield "load_model", lambda: fitrank.load_model("run"), "a pickle", unpickle
    yield (
        "model.predict",
        lambda: model.predict(table),
        "the pipeline",
        lambda: plain.predict(table),
    )

    def chances():
        return plain.predict_proba(table)[:, 1]

    def drift():
        return chances(), [stats.ks_2samp(old[name], table[name]) for name in old]

    old = split(job)[0].select_dtypes("number")
    yield "monitor", lambda: fitrank.monitor(model, table), "KS tests", drift
    chance = chances()
    auc = partial(roc_auc_score, truth, chance)
    yield "score", lambda: fitrank.score("roc_auc", truth, chance), "scikit-learn", auc
    resampled = clock(lambda: bootstrap(roc_auc_score, truth, chance))
    interval = partial(fitrank.interval, truth=truth, predicted=chance, n_resamples=100)
    yield "interval", lambda: interval("roc_auc"), "bootstrap loop", resampled
    fitrank.register_metric("own", lambda y, p: roc_auc_score(y, p), needs="scores")
    yield "interval, registered metric", lambda: interval("own"), "bootstrap loop", resampled
    systems, options = (
        {"a": chance, "b": chance.round(1)},
        {"metric": "roc_auc", "n_resamples": 100},
    )
    compare = partial(fitrank.compare, truth, systems, **options)
    yield "compare", compare, "two such loops", 2 * resampled
    compare = partial(fitrank.compare_models, {"a": model, "b": model}, table, **options)
    yield "compare_models", compare, "two pipelines and loops", 2 * (clock(chances) + resampled)


def main(parts):
    warnings.simplefilter("ignore")
    os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
    header("Interface", "Size", "Seconds", "Baseline", "Its seconds", "Ratio")
    if "start" in parts:
        start_up()
    for size in filter(parts.__contains__, SIZES):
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
            for lines in (of_runs, of_analysis, of_models):
                for name, *rest in lines(job, table, plain):
                    show(f"`{name}`", size, *rest)


if __name__ == "__main__":
    main(sys.argv[1:] or ("start", *SIZES))
