"""Linear models. In penalised least squares, the products of the columns serve every penalty."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
lazy from sklearn.base import clone
lazy from sklearn.linear_model import enet_path
lazy from sklearn.utils import check_array

from fitrank.errors import DataError
from fitrank.models.family import Family, Sharing, Size, is_count, is_positive
from fitrank.models.outputs import Answers
from fitrank.models.sample import Sample
from fitrank.models.stored.linear import linear


def _direct_seconds(model: Any, size: Size) -> float:
    return 2e-8 * size.cells * (1 + size.n_columns / 100)


def _iterative_seconds(model: Any, size: Size) -> float:
    return 0.005 + 5e-8 * size.cells * size.outputs


def _ridges(models: Sequence[Any], sample: Sample) -> Iterator[Answers]:
    """Ridge takes a penalty for each target, so one target repeated serves every penalty."""
    X = check_array(sample.X)
    if len(models) == 1 or X.dtype != np.float64:
        raise ValueError("nothing to share")
    together = clone(models[0]).set_params(alpha=np.array([model.alpha for model in models], float))
    fitted = sample.fit(together, np.tile(sample.y[:, None], len(models)))
    for predicted in fitted.predict(sample.X_new).T:
        yield Answers(predicted.copy())


def _one_gram_matrix(models: Sequence[Any], sample: Sample) -> Iterator[Answers]:
    """Coordinate descent on the Gram matrix, whose steps no longer grow with the rows.

    Each penalty starts from zero, as its own fit would. A warm start would stop elsewhere within
    the tolerance, and a setting's score would then depend on its neighbours in the grid.
    """
    X, X_new = check_array(sample.X, dtype=float), check_array(sample.X_new, dtype=float)
    if len(X) <= X.shape[1]:
        raise ValueError("the Gram matrix would be larger than the table")
    first, y = models[0], sample.y
    X_mean = np.average(X, axis=0, weights=sample.weight) * first.fit_intercept
    y_mean = np.average(y, weights=sample.weight) * first.fit_intercept
    X, y = np.subtract(X, X_mean, order="F"), y - y_mean
    if sample.weight is not None:
        root = np.sqrt(sample.weight / sample.weight.mean())
        X *= root[:, None]
        y *= root
    gram, products = np.ascontiguousarray(X.T @ X), X.T @ y
    for model in models:
        _, coefficients, _ = enet_path(
            X,
            y,
            l1_ratio=model.l1_ratio,
            alphas=[model.alpha],
            precompute=gram,
            Xy=products,
            copy_X=False,
            check_input=False,
            positive=model.positive,
            tol=model.tol,
            max_iter=model.max_iter,
        )
        yield Answers((X_new - X_mean) @ coefficients[:, 0] + y_mean)


def _descends(model: Any) -> bool:
    mixed = is_positive(model.l1_ratio) and model.l1_ratio <= 1
    return (
        mixed and is_positive(model.alpha) and is_positive(model.tol) and is_count(model.max_iter)
    )


def _check_sign(model: Any, sample: Sample) -> None:
    power = getattr(model, "power", 2 if type(model).__name__.startswith("Gamma") else 1)
    if power >= 2 and sample.y.min() <= 0:
        raise DataError("It needs a target above 0. Where there are zeros, try tweedie or poisson.")
    if power >= 1 and sample.y.min() < 0:
        raise DataError("It needs a target that is never negative. Try ridge.")


_DESCENT = Sharing(
    axes=("alpha", "l1_ratio"),
    safe=("fit_intercept", "max_iter", "positive", "tol"),
    applies=_descends,
    run=_one_gram_matrix,
)

LINEAR_REGRESSION = Family(
    name="linear_regression",
    summary="Least squares",
    regressor="sklearn.linear_model.LinearRegression",
    grid={"fit_intercept": [True, False]},
    complexity=1,
    seconds=_direct_seconds,
    stored=linear,
)
LOGISTIC_REGRESSION = Family(
    name="logistic_regression",
    summary="Linear, with probabilities",
    classifier="sklearn.linear_model.LogisticRegression",
    fixed={"max_iter": 1000},
    grid={"C": [0.1, 1, 10]},
    class_weights=True,
    complexity=1,
    seconds=_iterative_seconds,
    stored=linear,
)
RIDGE = replace(
    LINEAR_REGRESSION,
    name="ridge",
    summary="Linear, with small coefficients",
    regressor="sklearn.linear_model.Ridge",
    grid={"alpha": [0.1, 1, 10]},
    sharing=Sharing(
        axes=("alpha",),
        safe=("fit_intercept", "max_iter", "solver"),
        applies=lambda model: is_positive(model.alpha) and model.solver in ("auto", "cholesky"),
        run=_ridges,
    ),
)
LASSO = replace(
    LINEAR_REGRESSION,
    name="lasso",
    summary="Linear, with few coefficients",
    regressor="sklearn.linear_model.Lasso",
    fixed={"max_iter": 10000},
    grid={"alpha": [0.01, 0.1, 1]},
    sharing=_DESCENT,
)
ELASTIC_NET = replace(
    LASSO,
    name="elastic_net",
    summary="Between ridge and lasso",
    regressor="sklearn.linear_model.ElasticNet",
    grid={"alpha": [0.01, 0.1, 1], "l1_ratio": [0.2, 0.5, 0.8]},
    complexity=1.5,
)
POISSON = Family(
    name="poisson",
    summary="Counts, with effects that multiply",
    regressor="sklearn.linear_model.PoissonRegressor",
    fixed={"max_iter": 1000},
    grid={"alpha": [0.0001, 0.01, 1]},
    complexity=1.25,
    seconds=_iterative_seconds,
    check=_check_sign,
    stored=linear,
)
GAMMA = replace(
    POISSON,
    name="gamma",
    summary="Positive amounts, with effects that multiply",
    regressor="sklearn.linear_model.GammaRegressor",
)
TWEEDIE = replace(
    POISSON,
    name="tweedie",
    summary="Amounts that are often zero, with effects that multiply",
    regressor="sklearn.linear_model.TweedieRegressor",
    fixed={"max_iter": 1000, "power": 1.5},
)
