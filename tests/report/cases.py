"""Small runs of each kind that a report must show. Each is made once."""

from functools import cache

import numpy as np
import pandas as pd

from fitrank import Benchmark

ODD_TARGET = "<b>$x_$ цель"
ODD_COLUMN = '"><img src=x onerror=alert(1)> $a^$'
ODD_LABELS = ["</script><i>نعم</i>", "_$y_$ {{ 7 * 7 }} " + "long" * 30]
TREE = {"name": "decision_tree", "params": {"max_depth": [2, 5]}}


def table(n_rows=400, seed=0):
    """`signal` drives the score, `weak` adds to it, and the other columns are noise."""
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n_rows, 3)), columns=["signal", "weak", "noise"])
    frame["region"] = rng.choice(["north", "south", "east"], n_rows)
    frame["amount"] = rng.uniform(1, 10, n_rows).round(2)
    return frame, 2 * frame.signal + 0.7 * frame.weak + rng.normal(size=n_rows)


def run(frame, y, models, target="y", **keys):
    keys = {"preprocessing": "auto", "project": {"n_jobs": 1}} | keys
    return Benchmark(frame.assign(**{target: y}), target, models=models, **keys).run()


def two(**keys):
    frame, score = table()
    return run(frame, np.where(score > 1, "yes", "no"), ["logistic_regression", TREE], **keys)


def classes(count, n_rows=400, **keys):
    frame, score = table(n_rows)
    y = pd.qcut(score, count, [f"grade number {k:02}" for k in range(count)]).astype(str)
    return run(frame, y, ["naive_bayes", TREE], **keys)


def regression(**keys):
    frame, score = table()
    return run(frame, 200_000 + 30_000 * score, ["ridge", TREE], **keys)


def forty():
    frame, score = table(120)
    names = [
        "linear_model.RidgeClassifier",
        "linear_model.Perceptron",
        "svm.LinearSVC",
        "tree.ExtraTreeClassifier",
        "discriminant_analysis.LinearDiscriminantAnalysis",
        "neighbors.NearestCentroid",
        "naive_bayes.BernoulliNB",
    ]
    models = ["naive_bayes", "knn", TREE, *({"class": f"sklearn.{name}"} for name in names)]
    reduction = ["none", "pca", {"select_k_best": {"k": [1, 2]}}, "variance_threshold"]
    keys = {"reduction": reduction, "evaluation": {"cv": 2}, "preprocessing": None}
    return run(frame.drop(columns="region"), score > 0, models, **keys)


def failures():
    """Its winner gives no probabilities, and its names are awkward."""
    frame, score = table(200)
    frame = frame.rename(columns={"region": ODD_COLUMN}).replace({"north": "<u>$n_$</u>"})
    models = [
        {"name": "svm", "params": {"C": [1, -1, 10]}},
        {"name": "knn", "params": {"n_neighbors": [5000]}},
    ]
    y = np.where(score > 0, *ODD_LABELS)
    return run(frame, y, models, ODD_TARGET, evaluation={"slices": [ODD_COLUMN]})


def bent(**keys):
    """A line and a tree each see a part of the target, so their blend wins."""
    frame, score = table()
    return run(frame, score + 2 * frame.weak.abs(), ["ridge", TREE], **keys)


COSTS = {"false_negative": 5, "false_positive": 1}
_MAKERS = {
    "two": lambda: two(decision={"costs": COSTS}, evaluation={"slices": ["region", "amount"]}),
    "seven": lambda: classes(7),
    "regression": lambda: regression(evaluation={"slices": ["region"]}),
    "forty": forty,
    "failures": failures,
}
NAMES = list(_MAKERS)


@cache
def case(name):
    return _MAKERS[name]()
