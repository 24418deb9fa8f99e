"""What decisions cost on unseen rows, and the time that they take.

Run as `python -m benchmarks.decisions [simulation] [tables] [by_row] [constraints] [speed]`.
All but the simulation read the tables in FITRANK_TEST_DATA.
"""

import os
import sys
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import make_scorer, precision_score, recall_score
from sklearn.model_selection import (
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_val_predict,
    train_test_split,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

import fitrank
from fitrank.candidates import Candidate
from fitrank.decisions import CURVES, Constraint, Policy, fit_rule
from fitrank.metrics import Costs, Output, Truth, get_metric
from fitrank.ranking import Judge, Predictions, Validation

MISS = 5.0
COSTS = Costs(np.array([[0, 1], [MISS, 0]]))
DECISION = {"costs": {"false_negative": MISS, "false_positive": 1}}
COST = get_metric("cost")
N_SPLITS = 10
N_DRAWS = 50

# The quicker the models, the larger the share of a run that decisions take.
QUICK = ["logistic_regression", "decision_tree", "knn"]

# File, separator, target, positive class, and the columns that are unknown or useless in advance.
TABLES = {
    "german_credit": (",", "default", 2, []),
    "telco_churn": (",", "Churn", "Yes", ["customerID", "TotalCharges"]),
    "bank_marketing": (";", "y", "yes", ["duration"]),
}
MODELS = {
    "logistic": make_pipeline(StandardScaler(), LogisticRegression()),
    "logistic, balanced": make_pipeline(
        StandardScaler(), LogisticRegression(class_weight="balanced")
    ),
    "naive Bayes": GaussianNB(),
    "kNN": make_pipeline(StandardScaler(), KNeighborsClassifier(15)),
    "LightGBM": LGBMClassifier(n_estimators=50, num_leaves=15, n_jobs=1, verbose=-1),
}


def load(name):
    separator, target, positive, unused = TABLES[name]
    path = Path(os.environ["FITRANK_TEST_DATA"]) / "tables" / f"{name}.csv"
    frame = pd.read_csv(path, sep=separator).drop(columns=unused)
    y = (frame.pop(target) == positive).to_numpy(int)
    return pd.get_dummies(frame, drop_first=True).astype(float), y


def paid(y, flagged, miss=MISS):
    """The mean cost. `y` may hold true probabilities, which gives the expected cost."""
    return np.where(flagged, 1 - y, y * miss).mean()


def as_output(probabilities):
    return Output(probabilities.argmax(axis=1), probabilities)


def folds(seed):
    return StratifiedKFold(5, shuffle=True, random_state=seed)


def out_of_fold(model, x, y, seed):
    return as_output(cross_val_predict(model, x, y, cv=folds(seed), method="predict_proba"))


def peer(model, **options):
    scoring = make_scorer(paid, greater_is_better=False)
    return TunedThresholdClassifierCV(model, scoring=scoring, **options)


def splits(y):
    for seed in range(N_SPLITS):
        yield (
            seed,
            *train_test_split(np.arange(len(y)), test_size=0.2, stratify=y, random_state=seed),
        )


def show(title, header, rows):
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)


def simulation():
    """Whole runs on rows whose true probabilities are known."""

    def draw(rng, n, signal):
        x = pd.DataFrame(rng.normal(size=(n, 4)), columns=list("abcd"))
        chance = expit(signal * (x["a"] - 0.8 * x["b"] + 0.5 * x["c"]) - 1.5).to_numpy()
        return x.assign(y=(rng.random(n) < chance).astype(int)), chance

    def run(frame, models):
        return fitrank.Benchmark(
            data=frame, target="y", models=models, decision=DECISION, project={"n_jobs": 1}
        ).run()

    rows = []
    for weights in (None, "balanced"):
        excess = []
        for seed in range(10):
            rng = np.random.default_rng(seed)
            model = {"name": "logistic_regression", "params": {"class_weight": [weights]}}
            fitted = run(draw(rng, 5000, 1)[0], [model]).best_model()
            unseen, chance = draw(rng, 50_000, 1)
            best = paid(chance, chance >= 1 / (1 + MISS))
            excess.append(paid(chance, fitted.predict(unseen)) / best - 1)
        rows.append([str(weights), f"{np.mean(excess):.2%}", f"{max(excess):.2%}"])
    show(
        "Cost above the best possible: 5,000 rows, 10 seeds",
        ["Class weights", "Mean", "Worst"],
        rows,
    )

    figures = []
    for seed in range(40):
        frame, _ = draw(np.random.default_rng(seed), 500, 0)
        results = run(frame, ["logistic_regression", "decision_tree", "naive_bayes"])
        board = results.leaderboard()
        lazy = board.loc[board["status"] == "baseline", "cv_cost"].min()
        figures.append([results.verdict().expected.value - lazy, board["cv_cost"].iloc[0] - lazy])
    errors = np.std(figures, axis=0, ddof=1) / np.sqrt(len(figures))
    cells = [f"{m:+.4f} ± {e:.4f}" for m, e in zip(np.mean(figures, axis=0), errors, strict=True)]
    show(
        "Pure noise, cost less that of doing nothing: 500 rows, 40 seeds, ± a standard error",
        ["Expected cost", "Best cv_cost of 15 settings"],
        [cells],
    )


def tables():
    """Both tools see the same folds, and decide for the same fitted model."""
    rows = []
    for name in TABLES:
        frame, y = load(name)
        x = frame.to_numpy()
        for label, model in MODELS.items():
            costs = []
            for seed, train, test in splits(y):
                tuned = peer(model, cv=folds(seed)).fit(x[train], y[train])
                stored = out_of_fold(model, x[train], y[train], seed)
                rule = fit_rule(Policy(), COST, Truth(y[train], 2, 1, costs=COSTS), stored)
                own = as_output(tuned.estimator_.predict_proba(x[test]))
                answers = rule.apply(own).predicted, tuned.predict(x[test]), own.predicted
                costs.append([paid(y[test], flagged) for flagged in answers])
            ours, theirs, half = np.mean(costs, axis=0)
            figures = [f"{ours:.4f}", f"{theirs:.4f}", f"{ours / theirs - 1:+.1%}"]
            rows.append([name, label, *figures, f"{half:.4f}", f"{1 - ours / half:.0%}"])
    show(
        f"Cost per unseen row: miss 5, false alarm 1, {N_SPLITS} splits",
        ["Table", "Model", "FitRank", "TunedThresholdClassifierCV", "Gap", "At 0.5", "Saving"],
        rows,
    )


def by_row():
    frame, y = load("german_credit")
    x, amount = frame.to_numpy(), frame["amount"].to_numpy()
    rows = []
    for label in ("logistic", "LightGBM"):
        cells = np.zeros((len(y), 2, 2))
        cells[:, 1, 0], cells[:, 0, 1] = 0.6 * amount, 400
        truth, model, costs = Truth(y, 2, 1, costs=Costs(cells)), MODELS[label], []
        for seed, train, test in splits(y):
            seen, unseen = truth.take(train), truth.take(test)
            stored = out_of_fold(model, x[train], y[train], seed)
            own = as_output(clone(model).fit(x[train], y[train]).predict_proba(x[test]))
            decided = fit_rule(Policy(), COST, seen, stored).apply(own, unseen.costs)
            swept = CURVES["cost"](seen, stored)
            single = own.probabilities[:, 1] >= swept["threshold"][swept["cost"].argmin()]
            costs.append([COST.score(unseen, each) for each in (decided, Output(single * 1))])
        ours, single = np.mean(costs, axis=0)
        rows.append([label, f"{ours:.1f}", f"{single:.1f}", f"{1 - ours / single:.1%}"])
    show(
        f"german_credit: a miss costs 0.6 × amount, a false alarm 400, {N_SPLITS} splits",
        ["Model", "By row", "Best single threshold of the training rows", "Saving"],
        rows,
    )


def constraints():
    """How often a bound that the verdict does not call out of reach holds on the other rows."""
    bounds = [("recall", 0.7), ("recall", 0.9), ("precision", 0.5), ("precision", 0.7)]
    measures = {"recall": recall_score, "precision": partial(precision_score, zero_division=0)}
    model, rows = MODELS["logistic"], []
    for name, size in [("german_credit", 500), ("telco_churn", 1000), ("bank_marketing", 1500)]:
        frame, y = load(name)
        x, held = frame.to_numpy(), {bound: [] for bound in bounds}
        for seed in range(1000, 1000 + N_DRAWS):
            train, test = train_test_split(np.arange(len(y)), train_size=size, random_state=seed)
            order = np.concatenate([fold for _, fold in folds(seed).split(train, y[train])])
            stored = out_of_fold(model, x[train], y[train], seed).take(order)
            own = as_output(clone(model).fit(x[train], y[train]).predict_proba(x[test]))
            limits = np.arange(6) * size // 5
            validation = Validation(Truth(y[train][order], 2, 1), limits, order, order)
            candidate = Candidate(name, "none", 1, (Predictions({}, "ok", stored, (0.0,) * 5),))
            for kind, level in bounds:
                judge = Judge(validation, get_metric("f1"), Policy(Constraint(kind, level)))
                entry = judge.choose(candidate)
                if entry.status == "ok" and not entry.shortfall:
                    reached = measures[kind](y[test], entry.rule.apply(own).predicted)
                    held[kind, level].append(reached >= level)
        rows.append([name, str(size), *(f"{sum(each)} of {len(each)}" for each in held.values())])
    show(
        f"Runs in which a constraint held, of those in {N_DRAWS} that promised it",
        ["Table", "Training rows", *(f"{kind} {level}" for kind, level in bounds)],
        rows,
    )


def fastest(*jobs, repeats=3):
    """Each job's least CPU time. They take turns, so that a busy spell slows them alike."""
    times = np.empty((repeats, len(jobs)))
    for repeat, index in np.ndindex(times.shape):
        start = time.process_time()
        jobs[index]()
        times[repeat, index] = time.process_time() - start
    return times.min(axis=0)


def time_threshold(name):
    frame, y = load(name)
    x, model, truth = frame.to_numpy(), MODELS["logistic"], Truth(y, 2, 1, costs=COSTS)
    stored, fitted = out_of_fold(model, x, y, 0), clone(model).fit(x, y)
    ours, *theirs = fastest(
        lambda: fit_rule(Policy(), COST, truth, stored),
        lambda: peer(model, cv=folds(0), refit=True).fit(x, y),
        lambda: peer(fitted, cv="prefit", refit=False).fit(x, y),
    )
    return [name, f"{ours * 1e3:.1f}", *(f"{t * 1e3:.0f} ({t / ours:.0f}x)" for t in theirs)]


def time_run(name, models):
    frame, y = load(name)
    shared = {
        "data": frame.assign(y=y),
        "target": "y",
        "preprocessing": "auto",
        "models": models,
        "project": {"n_jobs": 1},
    }
    plain, costs = fastest(
        lambda: fitrank.Benchmark(**shared).run(),
        lambda: fitrank.Benchmark(**shared, decision=DECISION).run(),
    )
    return [name, str(len(models)), f"{plain:.2f}", f"{costs:.2f}", f"{costs / plain - 1:+.1%}"]


def speed():
    show(
        "Choosing a threshold for logistic regression, CPU milliseconds",
        ["Table", "FitRank", "TunedThresholdClassifierCV", "The same with cv='prefit'"],
        [time_threshold(name) for name in TABLES],
    )
    show(
        "A run of the three quickest models, and with boosting too: default grids, CPU seconds",
        ["Table", "Models", "Without decisions", "With costs", "Added"],
        [
            *(time_run(name, QUICK) for name in TABLES),
            time_run("german_credit", [*QUICK, "hist_gradient_boosting"]),
        ],
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (simulation, tables, by_row, constraints, speed)}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
