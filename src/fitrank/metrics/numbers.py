"""Metrics of predicted numbers."""

from collections.abc import Callable
from functools import cache, partial
from math import inf
from typing import Any

import numpy as np

from fitrank.metrics.declaration import Domain, Metric, Parameter, fraction
from fitrank.metrics.inputs import Output, Statistic, Truth
from fitrank.metrics.statistics import Means, Squares, Weighted, blocks

NOT_ZERO = Domain("0", lambda values: values == 0)
NOT_NEGATIVE = Domain("negative", lambda values: values < 0)
POSITIVE = Domain("0 or negative", lambda values: values <= 0)


def _error(actual: np.ndarray, predicted: Any) -> np.ndarray:
    return np.subtract(actual, predicted, dtype=float)


def _absolute(actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    error = _error(actual, predicted)
    return np.abs(error, out=error)


def _squared(actual: np.ndarray, predicted: np.ndarray) -> Squares:
    return Squares(_error(actual, predicted))


def _relative(actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    error = _error(actual, predicted)
    return np.abs(np.divide(error, actual, out=error), out=error)


def _squared_log(actual: np.ndarray, predicted: np.ndarray) -> Squares:
    # ln(1 + a) - ln(1 + p), with one logarithm in place of two.
    ratio = np.add(actual, 1, dtype=float)
    ratio /= np.add(predicted, 1, dtype=float)
    return Squares(np.log(ratio, out=ratio))


def _pinball(actual: np.ndarray, predicted: np.ndarray, quantile: float) -> np.ndarray:
    error = _error(actual, predicted)
    return np.maximum(quantile * error, (quantile - 1) * error, out=error)


def _expectile(actual: np.ndarray, predicted: np.ndarray, level: float) -> np.ndarray:
    return abs(level - (actual < predicted)) * _error(actual, predicted) ** 2


def _poisson(actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    return 2 * (actual * np.log(actual / predicted + (actual == 0)) - actual + predicted)


def _gamma(actual: np.ndarray, predicted: np.ndarray) -> np.ndarray:
    ratio = np.divide(actual, predicted, dtype=float)
    return 2 * (ratio - np.log(ratio) - 1)


def _tweedie(actual: np.ndarray, predicted: np.ndarray, power: float = 1.5) -> np.ndarray:
    if power in (1, 2):
        return (_poisson if power == 1 else _gamma)(actual, predicted)
    first, second = 1 - power, 2 - power
    cross = actual * predicted**first / first
    return 2 * (actual**second / (first * second) - cross + predicted**second / second)


def _mean(loss: Callable, finish: Callable, truth: Truth, output: Output, *at: float) -> Statistic:
    arrays = truth.values, output.predicted
    return Means(arrays, finish, truth.weight, derive=lambda *rows: [loss(*rows, *at)])


def _variance(mean: Any, mean_square: Any) -> Any:
    """NaN for a constant, whose variance would otherwise be rounding error."""
    variance = mean_square - mean**2
    return np.where(variance > 1e-13 * mean_square, variance, np.nan)


def _r2(truth: Truth, output: Output, forgive_offset: bool = False) -> Statistic:
    # Squares are taken about a typical value, so that a large offset costs no precision.
    sample = slice(None, None, len(truth) // 64 + 1)
    typical = truth.values[sample]
    centre = typical.mean()
    far = abs(centre) > typical.max() - typical.min()
    offset = _error(truth.values[sample], output.predicted[sample]).mean() if forgive_offset else 0

    def columns(actual: np.ndarray, predicted: np.ndarray) -> list:
        centred = _error(actual, centre) if far else actual.astype(float, copy=False)
        if not forgive_offset:
            return [centred, Squares(centred), _squared(actual, predicted)]
        error = _error(actual, predicted) - offset
        return [centred, Squares(centred), Squares(error), error]

    def finish(mean: Any, mean_square: Any, squared_error: Any, bias: Any = 0) -> Any:
        return 1 - np.maximum(squared_error - bias**2, 0) / _variance(mean, mean_square)

    return Means((truth.values, output.predicted), finish, truth.weight, derive=columns)


def _median_of(values: np.ndarray) -> Callable[[np.ndarray | None], Any]:
    """The median under any weights, sorting once. It is that of the rows repeated by weight."""
    order = cache(values.argsort)

    def median(weight: np.ndarray | None) -> Any:
        if weight is None:
            middle = len(values) // 2
            parted = np.partition(values, middle)
            lower = parted[middle] if len(values) % 2 else parted[:middle].max()
            return (lower + parted[middle]) / 2
        running = weight.take(order(), axis=-1).cumsum(-1)
        half = running[..., -1:] / 2
        slack = half * 1e-12
        lower, upper = (running >= half - slack).argmax(-1), (running > half + slack).argmax(-1)
        both = values[order()[lower]] + values[order()[upper]]
        return np.where(half[..., 0] > 0, both / 2, np.nan)

    return median


def _median_error(truth: Truth, output: Output) -> Statistic:
    return Weighted(len(truth), _median_of(_absolute(truth.values, output.predicted)), truth.weight)


def _max_error(truth: Truth, output: Output) -> Statistic:
    def largest(weight: np.ndarray | None, rows: slice) -> Any:
        error = _absolute(truth.values[rows], output.predicted[rows])
        return (error if weight is None else error * (weight[..., rows] > 0)).max(-1)

    parts = blocks(len(truth))
    return Weighted(len(truth), lambda w: np.max([largest(w, x) for x in parts], 0), truth.weight)


def _d2_absolute(truth: Truth, output: Output) -> Statistic:
    error, median = _absolute(truth.values, output.predicted), _median_of(truth.values)

    def evaluate(weight: np.ndarray | None) -> Any:
        spread = _absolute(truth.values, np.asarray(median(weight))[..., None])
        if weight is None:
            return 1 - error.sum() / spread.sum()
        return 1 - (weight @ error) / (weight * spread).sum(-1)

    return Weighted(len(truth), evaluate, truth.weight)


def _zeros_for_gamma(truth: Truth, power: float) -> str | None:
    if power < 2 or truth.values.all():
        return None
    return "is undefined for a true value of 0. Try a power below 2: mean_tweedie_deviance@1.5."


def _loss(name: str, loss: Callable, finish: Callable = lambda x: x, **declared: Any) -> Metric:
    return Metric(name, "numbers", partial(_mean, loss, finish), **_ERROR, **declared)


_ERROR: frozendict[str, Any] = frozendict(greater_is_better=False, bounds=(0, inf))
_SKILL: frozendict[str, Any] = frozendict(
    bounds=(-inf, 1), undefined="the true values are all the same"
)
_LOGS: frozendict[str, Any] = frozendict(
    use="The values are positive and very spread out, so that ratios matter.",
    trap="It needs values that are not negative, and rewards aiming below the mean.",
    lazy="The best constant is close to the geometric mean.",
    truth_domain=NOT_NEGATIVE,
    output_domain=NOT_NEGATIVE,
)
_TWEEDIE: frozendict[str, Any] = frozendict(
    use="The target is often 0 and otherwise a skewed amount, such as a policy's claims.",
    trap="One prediction that is 0 or negative leaves it undefined.",
    lazy="The best constant is the mean.",
    truth_domain=NOT_NEGATIVE,
    output_domain=POSITIVE,
)

METRICS = (
    _loss(
        "root_mean_squared_error",
        _squared,
        np.sqrt,
        self_checking=True,
        summary="The square root of the mean squared error, in the target's units.",
        use="Large errors are much more serious than small ones.",
        trap="One outlier can sway it. Keep mean_absolute_error beside it.",
        lazy="Always answering the mean scores the target's standard deviation.",
        aliases=("rmse",),
    ),
    _loss(
        "mean_squared_error",
        _squared,
        self_checking=True,
        summary="The mean of the squared errors.",
        use="Large errors are much more serious than small ones.",
        trap="Its units are squared, and one outlier can sway it.",
        lazy="Always answering the mean scores the target's variance.",
        aliases=("mse",),
    ),
    _loss(
        "mean_absolute_error",
        _absolute,
        self_checking=True,
        summary="The mean size of the errors, in the target's units.",
        use="Outliers should not dominate.",
        trap="It rewards aiming at the median, so totals of a skewed target come out low.",
        lazy="Always answering the median scores the mean distance from it.",
        aliases=("mae",),
    ),
    Metric(
        "median_absolute_error",
        "numbers",
        _median_error,
        summary="The error that half of the rows stay within.",
        use="The typical row matters, and the truth has wild values.",
        trap="It hides large errors: nearly half of the rows can be arbitrarily wrong.",
        lazy="Always answering the median scores the median distance from it.",
        **_ERROR,
    ),
    Metric(
        "max_error",
        "numbers",
        _max_error,
        self_checking=True,
        summary="The largest error.",
        use="There is a tolerance that no row may exceed.",
        trap="It sees one row and grows with the table, so resampling cannot judge it.",
        lazy="Always answering the middle of the range scores half of the range.",
        resamplable=False,
        **_ERROR,
    ),
    _loss(
        "mean_absolute_percentage_error",
        _relative,
        self_checking=True,
        summary="The mean error as a share of the true value: 0.1 is 10%.",
        use="The rows have very different scales, and none is near 0.",
        trap="It explodes near 0, is undefined at 0, and favours predicting too low.",
        lazy="Always answering 0 scores 1.",
        aliases=("mape",),
        truth_domain=NOT_ZERO,
    ),
    _loss(
        "root_mean_squared_log_error",
        _squared_log,
        np.sqrt,
        summary="The root mean squared error of ln(1 + value).",
        aliases=("rmsle",),
        **_LOGS,
    ),
    _loss(
        "mean_squared_log_error",
        _squared_log,
        summary="The mean squared error of ln(1 + value).",
        aliases=("msle",),
        **_LOGS,
    ),
    Metric(
        "r2",
        "numbers",
        _r2,
        self_checking=True,
        summary="The share of the target's variance that the model accounts for.",
        use="Beside an error, to read it against a lazy model.",
        trap="It has no units, so it does not say whether the errors are small enough.",
        lazy="Always answering the mean scores 0.",
        **_SKILL,
    ),
    Metric(
        "explained_variance",
        "numbers",
        partial(_r2, forgive_offset=True),
        self_checking=True,
        summary="r2 after forgiving a constant offset in the predictions.",
        use="An offset will be corrected later.",
        trap="A model that is always off by the same amount scores 1.",
        lazy="Any constant answer scores 0.",
        **_SKILL,
    ),
    Metric(
        "d2_absolute_error_score",
        "numbers",
        _d2_absolute,
        summary="The share of a lazy model's absolute error that the model removes.",
        use="You want a score like r2 that outliers do not dominate.",
        trap="It has no units, so it does not say whether the errors are small enough.",
        lazy="Always answering the median scores 0.",
        **_SKILL,
    ),
    _loss(
        "pinball@0.9",
        _pinball,
        self_checking=True,
        summary="The mean error, a shortfall weighted by the quantile and an excess by the rest.",
        use="You want a quantile, such as the stock that meets demand 9 days in 10.",
        trap="Most models aim at the mean, and lose to a constant at an extreme quantile.",
        lazy="The best constant is that quantile of the target.",
        parameter=fraction("quantile"),
    ),
    _loss(
        "expectile@0.9",
        _expectile,
        summary="The mean squared error, a shortfall weighted by the level, an excess by the rest.",
        use="Large errors are serious, and more so in one direction.",
        trap="An expectile is not a quantile: 0.9 does not cover 90% of the rows.",
        lazy="The best constant is that expectile of the target.",
        parameter=fraction("level"),
        convention="At level 0.5 it is half of the mean squared error.",
    ),
    _loss(
        "mean_poisson_deviance",
        _poisson,
        summary="The mean deviance of counts whose variance grows with their mean.",
        use="The target counts events.",
        trap="One prediction that is 0 or negative leaves it undefined.",
        lazy="The best constant is the mean.",
        truth_domain=NOT_NEGATIVE,
        output_domain=POSITIVE,
    ),
    _loss(
        "mean_gamma_deviance",
        _gamma,
        summary="The mean deviance of amounts whose spread is in proportion to their mean.",
        use="The target is a positive amount, such as the size of a claim.",
        trap="One prediction that is 0 or negative leaves it undefined.",
        lazy="The best constant is the mean.",
        truth_domain=POSITIVE,
        output_domain=POSITIVE,
    ),
    _loss(
        "mean_tweedie_deviance",
        _tweedie,
        summary="The mean deviance of amounts whose variance grows as their mean to the power 1.5.",
        convention="scikit-learn's function with power=1.5. Its default, 0, is the squared error.",
        **_TWEEDIE,
    ),
    _loss(
        "mean_tweedie_deviance@1.2",
        _tweedie,
        summary="The mean Tweedie deviance at another power: 1 is Poisson's, and 2 is gamma's.",
        parameter=Parameter("power", "from 1 to 3", lambda x: 1 <= x <= 3),
        unfit=_zeros_for_gamma,
        **_TWEEDIE,
    ),
)
