"""What the decisions come to, in the user's terms: counts, cost per row and savings."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitrank.decisions.constraints import Constraint
from fitrank.decisions.costs import expected_saving
from fitrank.decisions.policy import Policy
from fitrank.decisions.rule import Rule
from fitrank.decisions.samples import row_weights
from fitrank.decisions.shift import quantile
from fitrank.metrics import Output, Truth, confusion_matrix, get_metric


@dataclass(frozen=True)
class Outcome:
    """`confusion[true][predicted]` counts rows by their weight, and is empty in regression.

    The rest is per row, and None without costs. The default is what the model does with no rule:
    a threshold of 0.5 on its own probabilities for two classes, and its own answer otherwise.
    Doing nothing is giving every row `do_nothing_answer`, the class code or number that is
    cheapest on these very rows. With costs by row it may be cheaper still to go by each row's
    stakes and the classes' shares, and under a constraint some rows may have to be flagged at
    random. The answer is then None. A saving can be negative.
    """

    confusion: tuple[tuple[float, ...], ...]
    cost: float | None = None
    default_cost: float | None = None
    saving_over_default: float | None = None
    do_nothing_answer: int | float | None = None
    do_nothing_cost: float | None = None
    saving_over_do_nothing: float | None = None


def outcome(
    truth: Truth,
    own: Output,
    decided: Output,
    folds: Sequence[slice] = (slice(None),),
    repeats: int = 1,
    policy: Policy | None = None,
) -> Outcome:
    """Sum up a model's `own` output and what a rule `decided` from it.

    Costs are means over `folds`, as on the leaderboard. Counts are those of one repeat.
    """
    n = truth.n_classes
    confusion: tuple[tuple[float, ...], ...] = ()
    if n:
        counts = confusion_matrix(truth, decided.predicted) / repeats
        confusion = tuple(map(tuple, counts.tolist()))
    if truth.costs is None:
        return Outcome(confusion)

    def mean_cost(predicted: np.ndarray) -> float:
        score = get_metric("cost").score
        return float(np.mean([score(truth.take(f), Output(predicted[f])) for f in folds]))

    answer: int | float | None = _cheapest_answer(truth)
    cost, default = mean_cost(decided.predicted), mean_cost(_default(truth, own))
    blind = mean_cost(np.full(len(truth), answer))
    if policy and policy.constraint:
        answer, blind = _within(policy.constraint, truth, folds)
    elif truth.costs.cells is not None and truth.costs.by_row:
        sizes = np.bincount(truth.values, truth.weight, n)
        by_stakes = mean_cost((sizes @ truth.costs.cells).argmin(axis=1))
        if by_stakes < blind:
            answer, blind = None, by_stakes
    return Outcome(confusion, cost, default, default - cost, answer, blind, blind - cost)


def _within(bound: Constraint, truth: Truth, folds: Sequence[slice]) -> tuple[int | None, float]:
    """The cheapest blind rule that obeys a constraint: its one answer, if any, and its cost."""
    assert truth.costs and truth.costs.cells is not None and truth.positive is not None
    cells, yes = np.broadcast_to(truth.costs.cells, (len(truth), 2, 2)), truth.positive
    weight = row_weights(truth)
    prevalence = float(np.average(truth.values == yes, weights=weight))
    flags = bound.blind_flags(expected_saving(cells, yes, prevalence), prevalence)
    own = cells[np.arange(len(truth)), truth.values]
    paid = flags * own[:, yes] + (1 - flags) * own[:, 1 - yes]
    answer = yes if (flags == 1).all() else None if flags.any() else 1 - yes
    return answer, float(np.mean([np.average(paid[f], weights=weight[f]) for f in folds]))


def _default(truth: Truth, own: Output) -> np.ndarray:
    if truth.n_classes != 2 or truth.positive is None or own.probabilities is None:
        return own.predicted
    return Rule(0.5, truth.positive).apply(own).predicted


def _cheapest_answer(truth: Truth) -> int | float:
    assert truth.costs is not None
    costs = truth.costs
    weight = row_weights(truth)
    if costs.cells is None:
        order = np.argsort(truth.values)
        return float(quantile(truth.values[order], weight[order], costs.quantile))
    if costs.by_row:
        return int((weight @ costs.cells[np.arange(len(truth)), truth.values]).argmin())
    return int((np.bincount(truth.values, weight, truth.n_classes) @ costs.cells).argmin())
