"""Linear models. In penalised least squares, the products of the columns serve every penalty."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
lazy from scipy.linalg import cho_factor, cho_solve
lazy from sklearn.linear_model import enet_path
lazy from sklearn.utils import check_array

from fitrank.errors import DataError
from fitrank.metrics import Output
from fitrank.models.family import Family, Sharing, Size, is_count, is_positive
from fitrank.models.sample import Sample
from fitrank.models.stored.linear import linear


def _direct_seconds(model: Any, size: Size) -> float:
    return 2e-8 * size.cells * (1 + size.n_columns / 100)


def _iterative_seconds(model: Any, size: Size) -> float:
    return 0.005 + 5e-8 * size.cells * size.outputs


def _centred(model: Any, sample: Sample) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """X, y, the new rows and the mean of y, as a problem with no intercept and no weights."""
    X, X_new = check_array(sample.X), check_array(sample.X_new, dtype=float)
    if X.dtype == np.float32:
        raise ValueError("a plain fit would work in single precision")
    X_mean = np.average(X, axis=0, weights=sample.weight) * model.fit_intercept
    y_mean = np.average(sample.y, weights=sample.weight) * model.fit_intercept
    X, y = np.subtract(X, X_mean, order="F"), sample.y - y_mean
    if sample.weight is not None:
        root = np.sqrt(sample.weight / sample.weight.mean())
        X *= root[:, None]
        y *= root
    return X, y, X_new - X_mean, y_mean


def _ridges(models: Sequence[Any], sample: Sample) -> Iterator[Output]:
    """The normal equations, by the products of the columns or of the rows, whichever are fewer."""
    X, y, X_new, y_mean = _centred(models[0], sample)
    wide, unit = X.shape[1] > len(X), 1 if sample.weight is None else sample.weight.mean()
    gram, right = (X @ X.T, y) if wide else (X.T @ X, X.T @ y)
    for model in models:
        solved = cho_solve(cho_factor(gram + model.alpha / unit * np.eye(len(gram))), right)
        yield Output(X_new @ (X.T @ solved if wide else solved) + y_mean)


def _one_gram_matrix(models: Sequence[Any], sample: Sample) -> Iterator[Output]:
    """Coordinate descent on the Gram matrix, whose steps no longer grow with the rows.

    Each penalty starts from zero, as its own fit would. A warm start would stop elsewhere within
    the tolerance, and a setting's score would then depend on its neighbours in the grid.
    """
    X, y, X_new, y_mean = _centred(models[0], sample)
    if len(X) <= X.shape[1]:
        raise ValueError("the Gram matrix would be larger than the table")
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
        yield Output(X_new @ coefficients[:, 0] + y_mean)


def _solves_directly(model: Any) -> bool:
    valid = is_positive(model.alpha) and (model.max_iter is None or is_count(model.max_iter))
    return valid and model.solver in ("auto", "cholesky")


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
        applies=_solves_directly,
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
