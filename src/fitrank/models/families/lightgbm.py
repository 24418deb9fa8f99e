"""LightGBM, which can predict from its first rounds."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
lazy from lightgbm import early_stopping

from fitrank.metrics import Output
from fitrank.models.family import Family, Sharing, Stopping, is_count
from fitrank.models.outputs import of_log_odds
from fitrank.models.sample import Sample
from fitrank.models.stored.boosters import LightGBM, entry, trees_in
from fitrank.models.stored.forms import Attributes, class_name, require

_KEYWORDS = (
    *("alpha", "cat_l2", "cat_smooth", "extra_trees", "feature_fraction_bynode", "is_unbalance"),
    *("linear_lambda", "linear_tree", "max_bin", "max_cat_threshold", "max_cat_to_onehot"),
    *("min_data_per_group", "monotone_constraints", "path_smooth", "scale_pos_weight"),
    *("tweedie_variance_power", "verbose"),
)
# Not boosting_type, since dropout rewrites earlier trees.
_SAFE = (
    *(*_KEYWORDS, "categorical_column", "class_weight", "colsample_bytree", "force_col_wise"),
    *("learning_rate", "max_depth", "min_child_samples", "min_child_weight", "min_split_gain"),
    *("n_jobs", "num_leaves", "objective", "reg_alpha", "reg_lambda", "subsample"),
    *("subsample_for_bin", "subsample_freq"),
)
# These change how margins become probabilities, under any of LightGBM's names for them.
_OTHER_LINKS = ("sigmoid", "objective_type", "app", "application", "loss", "boosting", "boost")
_IDENTITY = ("regression", "regression_l1", "huber", "fair", "quantile", "mape")


def _first_rounds(models: Sequence[Any], sample: Sample) -> Iterator[Output]:
    longest = sample.fit(max(models, key=lambda model: model.n_estimators))
    for model in models:
        if sample.n_classes:
            yield _output(longest, sample.X_new, num_iteration=model.n_estimators)
        else:
            yield Output(longest.predict(sample.X_new, num_iteration=model.n_estimators))


def _output(model: Any, X: Any, **rounds: int) -> Output:
    margins = model.decision_function(X, **rounds)
    log_loss = model.objective is None and model.boosting_type == "gbdt" and model.n_classes_ > 1
    if log_loss and model.get_params().keys().isdisjoint(_OTHER_LINKS):
        return of_log_odds(margins)
    probabilities = model.predict_proba(X, **rounds)[:, : model.n_classes_]
    return Output(probabilities.argmax(axis=1), probabilities, margins)


def _fit_watched(model: Any, fit: Sample, held: Sample, patience: int) -> int:
    # LightGBM encodes the classes of the rows that it fits on, and not of those that it watches.
    watched = np.unique(fit.y).searchsorted(held.y) if fit.n_classes else held.y
    model.fit(
        fit.X,
        fit.y,
        sample_weight=fit.weight,
        eval_X=held.X,
        eval_y=watched,
        eval_sample_weight=[held.weight],
        callbacks=[early_stopping(patience, verbose=False)],
        **{"eval_class_weight": [model.class_weight]} if fit.n_classes else {},
    )
    return int(model.best_iteration_ or model.n_estimators_)


def _stored(model: Any) -> LightGBM:
    booster = model._Booster
    require(not booster.pandas_categorical, "categories that pandas coded")
    whole = (
        vars(booster)["_handle"] if isinstance(booster, Attributes) else booster.model_to_string()
    )
    text = trees_in(whole)
    objective, *options = entry(text, "objective").split() or ["custom"]
    rounds = text.count("\nTree=") / int(entry(text, "num_class"))
    divisor = rounds if "\naverage_output\n" in text else 1.0
    if class_name(model) == "LGBMRegressor":
        require(objective in (*_IDENTITY, "poisson", "gamma", "tweedie"), objective)
        require("sqrt" not in options, "a squared output")
        return LightGBM(text, link="identity" if objective in _IDENTITY else "exp", divisor=divisor)
    if objective == "multiclass":
        return LightGBM(text, link="softmax", divisor=divisor, margins=True)
    require(objective in ("binary", "cross_entropy"), objective)
    slope = float(options[0].removeprefix("sigmoid:")) if options else 1.0
    return LightGBM(text, link="logistic", divisor=divisor / slope, margins=True)


LIGHTGBM = Family(
    name="lightgbm",
    summary="LightGBM's boosted trees",
    classifier="lightgbm.LGBMClassifier",
    regressor="lightgbm.LGBMRegressor",
    fixed={"verbose": -1, "force_col_wise": True},
    grid={"n_estimators": [100, 200], "learning_rate": [0.05, 0.1]},
    keywords=_KEYWORDS,
    complexity=8,
    promise=8,
    seconds=lambda model, size: size.boosting_s(model.n_estimators, model.num_leaves),
    form="native",
    categories=lambda n, width: {"categorical_column": list(range(n))} if n else {},
    threaded=True,
    sharing=Sharing(
        axes=("n_estimators",),
        safe=_SAFE,
        applies=lambda model: is_count(model.n_estimators),
        run=_first_rounds,
    ),
    stopping=Stopping(rounds="n_estimators", fit=_fit_watched),
    output=_output,
    stored=_stored,
    trusted=(
        "lightgbm.basic.Booster",
        "lightgbm.sklearn.LGBMClassifier",
        "lightgbm.sklearn.LGBMRegressor",
    ),
)
