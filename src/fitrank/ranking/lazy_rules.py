"""What a lazy model answers: rules that learn from the target alone."""

from collections.abc import Sequence

import numpy as np

from fitrank.decisions import regression_aim
from fitrank.metrics import Costs, Metric, Output, Truth


def baselines(
    metric: Metric,
    fit_truths: Sequence[Truth],
    sizes: Sequence[int],
    seed: int,
    costs: Sequence[Costs | None] | None = None,
) -> dict[str, list[Output]]:
    """Each baseline's output for each pair of a training truth and a number of rows to predict.

    `costs` are those of the rows to predict. They matter only where costs differ by row, since
    a lazy rule can then act on the stakes without knowing anything about the outcome.
    """
    rng = np.random.default_rng(seed)
    parts = [
        _guess_classes(metric, truth, size, stakes, rng)
        if truth.n_classes
        else _guess_numbers(metric, truth, size)
        for truth, size, stakes in zip(fit_truths, sizes, costs or [None] * len(sizes), strict=True)
    ]
    found = {name: [part[name] for part in parts] for name in parts[0]}
    if cheapest := found.pop("cheapest_guess", None):
        repeats = (_same(cheapest, other) for other in found.values())
        if not any(repeats):
            found["cheapest_guess"] = cheapest
    return found


def _same(a: list[Output], b: list[Output]) -> bool:
    return all(np.allclose(x.predicted, y.predicted, 1e-12, 0) for x, y in zip(a, b, strict=True))


def _guess_classes(
    metric: Metric, truth: Truth, size: int, stakes: Costs | None, rng: np.random.Generator
) -> dict[str, Output]:
    totals = np.bincount(truth.values, truth.weight, truth.n_classes)
    shares = totals / totals.sum()
    labels = {
        "majority_class": np.full(size, shares.argmax()),
        "random_guess": rng.choice(truth.n_classes, size, p=shares),
    }
    if truth.positive is not None and (metric.needs_positive or truth.costs):
        labels["flag_everything"] = np.full(size, truth.positive)
    if truth.costs and truth.costs.cells is not None:
        cells = truth.costs.cells
        if stakes and stakes.by_row:
            expected = np.einsum("t,rtp->rp", shares, np.asarray(stakes.cells))
        elif truth.costs.by_row:
            paid = cells[np.arange(len(truth)), truth.values]
            expected = np.average(paid, axis=0, weights=truth.weight)
        else:
            expected = shares @ cells
        labels["cheapest_guess"] = np.full(size, expected.argmin(axis=-1))
    # The class shares are the best probabilities that a rule which knows nothing can give.
    probabilities = np.broadcast_to(shares, (size, truth.n_classes))
    return {name: Output(predicted, probabilities) for name, predicted in labels.items()}


def _guess_numbers(metric: Metric, truth: Truth, size: int) -> dict[str, Output]:
    constants = {
        "mean": float(np.average(truth.values, weights=truth.weight)),
        "median": _quantile(truth, 0.5),
    }
    if aim := regression_aim(metric, truth):
        level, is_expectile = aim
        constants["cheapest_guess"] = (_expectile if is_expectile else _quantile)(truth, level)
    return {name: Output(np.full(size, value)) for name, value in constants.items()}


def _quantile(truth: Truth, level: float) -> float:
    if truth.weight is None:
        return float(np.quantile(truth.values, level, method="averaged_inverted_cdf"))
    return float(np.quantile(truth.values, level, weights=truth.weight, method="inverted_cdf"))


def _expectile(truth: Truth, level: float) -> float:
    from scipy.stats import expectile

    return float(expectile(truth.values, level, weights=truth.weight))
