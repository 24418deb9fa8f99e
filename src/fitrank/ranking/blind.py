"""The baselines: blind rules, which learn from the target alone."""

from collections.abc import Sequence

import numpy as np
lazy from scipy.stats import expectile

from fitrank.decisions import Constraint, Policy, regression_aim
from fitrank.metrics import Costs, Metric, Output, Truth

# These take part only where no other baseline gives the same answers.
_IF_NEW = ("flag_nothing", "flag_at_random", "cheapest_guess")


def baselines(
    metric: Metric,
    fit_truths: Sequence[Truth],
    sizes: Sequence[int],
    seed: int,
    costs: Sequence[Costs | None] | None = None,
    policy: Policy | None = None,
) -> dict[str, list[Output]]:
    """Each baseline's output for each pair of a training truth and a number of rows to predict.

    `costs` are those of the rows to predict. They matter only where costs differ by row, since
    a blind rule can then act on the stakes without knowing anything about the outcome.
    Under the `policy`'s constraint, only rules that obey it take part.
    """
    rng = np.random.default_rng(seed)
    bound = policy.constraint if policy else None
    parts = [
        _guess_classes(metric, truth, size, stakes, bound, rng)
        if truth.n_classes
        else _guess_numbers(metric, truth, size)
        for truth, size, stakes in zip(fit_truths, sizes, costs or [None] * len(sizes), strict=True)
    ]
    found: dict[str, list[Output]] = {}
    for name in parts[0]:
        outputs = [part[name] for part in parts if name in part]
        if len(outputs) == len(parts) and not (
            name in _IF_NEW and any(_same(outputs, other) for other in found.values())
        ):
            found[name] = outputs
    return found


def _same(a: list[Output], b: list[Output]) -> bool:
    return all(np.allclose(x.predicted, y.predicted, 1e-12, 0) for x, y in zip(a, b, strict=True))


def _guess_classes(
    metric: Metric,
    truth: Truth,
    size: int,
    stakes: Costs | None,
    bound: Constraint | None,
    rng: np.random.Generator,
) -> dict[str, Output]:
    totals = np.bincount(truth.values, truth.weight, truth.n_classes)
    shares = totals / totals.sum()
    labels = {
        "majority_class": np.full(size, shares.argmax()),
        "random_guess": rng.choice(truth.n_classes, size, p=shares),
    }
    if truth.positive is not None and (metric.needs_positive or truth.costs):
        labels["flag_everything"] = np.full(size, truth.positive)
    expected = None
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
    if bound:
        assert truth.positive is not None
        labels = _obeying(bound, labels, shares, truth.positive, expected, rng)
    # The class shares are the best probabilities that a rule which knows nothing can give.
    probabilities = np.broadcast_to(shares, (size, truth.n_classes))
    return {name: Output(predicted, probabilities) for name, predicted in labels.items()}


def _obeying(
    bound: Constraint,
    labels: dict[str, np.ndarray],
    shares: np.ndarray,
    yes: int,
    expected: np.ndarray | None,
    rng: np.random.Generator,
) -> dict[str, np.ndarray]:
    """The rules that obey the bound, and those at its limits. `expected` is each answer's cost."""
    size = len(labels["majority_class"])
    low, high = bound.blind_range(shares[yes])
    order = rng.permutation(size)

    def flagging(chances: np.ndarray | float) -> np.ndarray:
        # Rows take turns, so that the share flagged is exact.
        due = np.floor(np.cumsum(np.broadcast_to(chances, size)[order]) + 1e-6)
        flagged = np.empty(size, bool)
        flagged[order] = np.diff(due, prepend=0) > 0
        return np.where(flagged, yes, 1 - yes)

    flag_rates = {
        "majority_class": shares.argmax() == yes,
        "random_guess": shares[yes],
        "flag_everything": 1,
    }
    allowed = {
        k: labels[k] for k, rate in flag_rates.items() if k in labels and low <= rate <= high
    }
    if not low:
        allowed["flag_nothing"] = flagging(0)
    if bound.kind != "precision":
        allowed["flag_at_random"] = flagging(bound.level)
    if expected is not None:
        saving = np.broadcast_to(expected[..., 1 - yes] - expected[..., yes], size)
        allowed["cheapest_guess"] = flagging(bound.blind_flags(saving, shares[yes]))
    return allowed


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
    return float(expectile(truth.values, level, weights=truth.weight))
