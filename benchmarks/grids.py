"""The tables and the grids on which FitRank and a GridSearchCV loop do the same job."""

import pandas as pd
from sklearn import datasets

from benchmarks.harness import real_table
from fitrank.models import FAMILIES

C, R = "classification", "regression"
# name: (target, task, separator)
TABLES = {
    "german_credit": ("default", C, ","),
    "bank_marketing": ("y", C, ";"),
    "penguins": ("body_mass_g", R, ","),
    "wine_quality_white": ("quality", R, ";"),
    "votes": ("vote", C, ","),
    "wages": ("wage", R, ","),
    "iris": ("target", C, ","),
    "diabetes": ("target", R, ","),
}

_KERNEL = {"C": [0.1, 1, 10, 100], "gamma": ["scale", 0.01, 0.001]}
_RATES = {"learning_rate": [0.05, 0.1]}
TUNING = {
    "logistic_regression": {"C": [0.01, 0.1, 1, 10, 100]},
    "ridge": {"alpha": [0.01, 0.1, 1, 10, 100]},
    "knn": {"n_neighbors": [3, 5, 7, 11, 15, 21], "weights": ["uniform", "distance"]},
    "svm": _KERNEL,
    "svr": _KERNEL,
    "decision_tree": {"max_depth": [3, 5, 8, 12, None], "min_samples_leaf": [1, 5, 20]},
    "random_forest": {"n_estimators": [100, 200, 300], "max_depth": [None, 10, 20]},
    "gradient_boosting": {"n_estimators": [50, 100, 200], **_RATES, "max_depth": [2, 3]},
    "hist_gradient_boosting": {"max_iter": [50, 100, 200], **_RATES},
}
ALMOST_NOTHING = {"naive_bayes": None}
# None stands for the model's default grid.
DEFAULT = dict.fromkeys(
    [
        *("logistic_regression", "naive_bayes", "linear_regression", "ridge", "lasso", "svm"),
        *("svr", "knn", "decision_tree", "random_forest", "gradient_boosting"),
    ]
)


def job_for(table, grids, folder):
    """The job, in the terms of peers/grid_loop.py."""
    target, task, separator = TABLES[table]
    if load := getattr(datasets, f"load_{table}", None):
        load(as_frame=True).frame.to_csv(path := f"{folder}/{table}.csv", index=False)
    else:
        path = str(real_table(table))
    models = {}
    for name, grid in grids.items():
        if task in FAMILIES[name].tasks:
            estimator, default = FAMILIES[name].build(task)
            usual, kind = type(estimator)().get_params(), type(estimator)
            models[name] = {
                "class": f"{kind.__module__}.{kind.__name__}",
                "fixed": {k: v for k, v in estimator.get_params().items() if v != usual[k]},
                "grid": grid or default,
            }
    return {"path": path, "separator": separator, "target": target, "task": task, "models": models}


def config_for(job, search="grid"):
    """The same job, as FitRank's configuration."""
    X = pd.read_csv(job["path"], sep=job["separator"]).drop(columns=job["target"])
    numbers = list(X.select_dtypes("number"))
    groups = {
        "numbers": {"columns": numbers, "steps": ["imputer", "scaler"]},
        "text": {"columns": [name for name in X if name not in numbers], "steps": ["encoder"]},
    }
    return {
        "data": {"path": job["path"], "target": job["target"]},
        "task": job["task"],
        "preprocessing": {name: group for name, group in groups.items() if group["columns"]},
        "models": [{"name": name, "params": each["grid"]} for name, each in job["models"].items()],
        "evaluation": {"search": search, "split": "random"},
    }
