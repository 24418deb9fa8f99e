"""scikit-learn's boosted trees. The first n rounds of a long fit are the fit of n rounds."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
lazy from sklearn import config_context
lazy from sklearn.base import clone
lazy from sklearn.utils import check_array

from fitrank.errors import ConfigError
from fitrank.metrics import Output
from fitrank.models.family import Family, Sharing, Size, Stopping, is_count
from fitrank.models.outputs import of_log_odds
from fitrank.models.sample import Sample
from fitrank.models.stored.ensembles import gradient_boosting, hist_gradient_boosting

# Past this many rows, histogram boosting stops early unless told not to.
_AUTOMATIC_ROWS = 10_000
# The two kinds break an exact tie in opposite directions.
_EXACT_TIE, _BINNED_TIE = 1, 0


def _exact_stages(models: Sequence[Any], sample: Sample) -> Iterator[Output]:
    # Splitting reads one column at a time.
    sample = replace(sample, X=check_array(sample.X, dtype=np.float32, order="F"))
    longest = max(models, key=lambda model: model.n_estimators)
    # Once here, and not again for each of its trees.
    longest._validate_params()
    with config_context(skip_parameter_validation=True):
        longest = sample.fit(longest)
    return _stages(longest, [model.n_estimators for model in models], sample, _EXACT_TIE)


def _binned_stages(models: Sequence[Any], sample: Sample) -> Iterator[Output]:
    longest = max(models, key=lambda model: model.max_iter)
    if sample.structured and _stops_by_itself(longest, len(sample.y)):
        _STOPPING.run(longest := clone(longest), sample, sample.y)
    else:
        longest = sample.fit(longest)
    return _stages(longest, [model.max_iter for model in models], sample, _BINNED_TIE)


def _stages(longest: Any, counts: list[int], sample: Sample, tie: int) -> Iterator[Output]:
    stages = longest.staged_decision_function if sample.n_classes else longest.staged_predict
    wanted = {}
    for count, last in enumerate(stages(sample.X_new), 1):
        if count in counts:
            wanted[count] = last
    for count in counts:
        # A fit that stopped early has fewer stages, and would have stopped there too.
        raw = wanted.get(count, last)
        yield of_log_odds(raw, tie=tie) if sample.n_classes else Output(raw)


def _output(tie: int, model: Any, X: Any) -> Output | None:
    if model.loss != "log_loss":
        return None
    return of_log_odds(model.decision_function(X), tie=tie)


def _stops_by_itself(model: Any, n_rows: int) -> bool:
    automatic = model.early_stopping == "auto"
    return n_rows > _AUTOMATIC_ROWS if automatic else bool(model.early_stopping)


def _fit_watched(model: Any, fit: Sample, held: Sample, patience: int) -> int:
    if not _stops_by_itself(model, len(fit.y) + len(held.y)):
        model.set_params(n_iter_no_change=patience)
    model.set_params(early_stopping=True)
    model.fit(fit.X, fit.y, fit.weight, X_val=held.X, y_val=held.y, sample_weight_val=held.weight)
    return max(1, int(np.argmax(model.validation_score_)))


def _check_bins(model: Any, sample: Sample) -> None:
    marked = model.categorical_features
    if not (isinstance(sample.X, np.ndarray) and isinstance(marked, list) and marked):
        return
    most = max(len(np.unique(codes[~np.isnan(codes)])) for codes in sample.X[:, marked].T)
    if is_count(model.max_bins) and model.max_bins < most <= 255:
        raise ConfigError(
            f"max_bins is {model.max_bins}, and a text column has {most} categories, which need "
            f"a bin each. Raise max_bins to {most} or more."
        )


def _exact_seconds(model: Any, size: Size) -> float:
    per_tree = 5e-4 + 3e-8 * size.cells * size.depth(model.max_depth)
    return float(model.n_estimators * size.outputs * per_tree)


def _binned_seconds(model: Any, size: Size) -> float:
    return float(min(model.max_iter, 400) * size.outputs * (1.5e-3 + 5e-9 * size.cells))


_SAFE = (
    *("learning_rate", "loss", "max_depth", "max_features", "max_leaf_nodes", "min_samples_leaf"),
    *("n_iter_no_change", "tol", "validation_fraction"),
)
_STOPPING = Stopping(
    rounds="max_iter", fit=_fit_watched, by_itself=_stops_by_itself, off={"early_stopping": False}
)

GRADIENT_BOOSTING = Family(
    name="gradient_boosting",
    summary="Boosted trees",
    classifier="sklearn.ensemble.GradientBoostingClassifier",
    regressor="sklearn.ensemble.GradientBoostingRegressor",
    grid={"n_estimators": [100, 200], "learning_rate": [0.05, 0.1]},
    complexity=7,
    promise=2,
    seconds=_exact_seconds,
    form="ordinal",
    sharing=Sharing(
        axes=("n_estimators",),
        safe=(
            *(*_SAFE, "alpha", "ccp_alpha", "min_impurity_decrease", "min_samples_split"),
            *("min_weight_fraction_leaf", "subsample"),
        ),
        applies=lambda model: is_count(model.n_estimators) and model.loss != "exponential",
        run=_exact_stages,
    ),
    output=partial(_output, _EXACT_TIE),
    stored=gradient_boosting,
)
HIST_GRADIENT_BOOSTING = Family(
    name="hist_gradient_boosting",
    summary="Boosted trees on binned columns",
    classifier="sklearn.ensemble.HistGradientBoostingClassifier",
    regressor="sklearn.ensemble.HistGradientBoostingRegressor",
    grid={"max_iter": [100, 200], "learning_rate": [0.05, 0.1]},
    complexity=7,
    promise=6,
    seconds=_binned_seconds,
    form="native",
    categories=lambda n, width: {"categorical_features": list(range(n))} if n else {},
    check=_check_bins,
    sharing=Sharing(
        axes=("max_iter",),
        safe=(
            *(*_SAFE, "categorical_features", "class_weight", "early_stopping", "interaction_cst"),
            *("l2_regularization", "max_bins", "monotonic_cst", "quantile"),
        ),
        applies=lambda model: is_count(model.max_iter),
        run=_binned_stages,
    ),
    stopping=_STOPPING,
    output=partial(_output, _BINNED_TIE),
    stored=hist_gradient_boosting,
)
