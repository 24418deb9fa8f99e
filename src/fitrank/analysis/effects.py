"""How the main columns move the prediction: partial dependence (Friedman, 2001)."""

from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from fitrank.analysis.dividing import counted, greatest, is_ordered, value_names
from fitrank.analysis.importance import Predict, altered_outputs, answers, effort, shuffle_columns
from fitrank.decisions import Rule
from fitrank.metrics import Metric, Output, Truth

_MOST_COLUMNS, _MOST_VALUES, _MOST_ROWS = 6, 6, 200
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
# A text that fewer rows share is a name or a message, and no category.
_FEWEST_ROWS = 3
# A column that moves the prediction less than this share of what the first does gets no chart.
_LEAST_MOVE = 0.05


@dataclass(frozen=True)
class ColumnEffect:
    """The mean prediction when every row is given one of the `values`, and the `average` as it is.

    Each is a list: one number in regression, and otherwise each class's probability, or its share
    of the answers where the model gives no probabilities.
    """

    column: str
    values: list[str]
    means: list[list[float]]
    average: list[float]


def explain_columns(
    predict: Predict,
    rule: Rule,
    typed: pd.DataFrame,
    truth: Truth,
    metric: Metric,
    seed: int,
    predict_us: float | None,
) -> tuple[dict[str, tuple[float, float]], list[ColumnEffect]]:
    """Each column's importance with its standard error, and the main columns' effects.

    `typed` holds rows that the model has not seen. Either part is empty when the model is too slow.
    """
    shuffled = shuffle_columns(predict, rule, typed, truth, metric, seed, predict_us)
    moves = shuffled.moves
    least = _LEAST_MOVE * max(moves.values(), default=0)
    main = sorted((name for name in moves if moves[name] > least), key=lambda name: -moves[name])
    return shuffled.losses, _effects(predict, rule, typed, truth, main, seed, predict_us)


def _effects(
    predict: Predict,
    rule: Rule,
    typed: pd.DataFrame,
    truth: Truth,
    main: list[str],
    seed: int,
    predict_us: float | None,
) -> list[ColumnEffect]:
    varied = ((name, found) for name in main if len(found := _examples(typed[name])) > 1)
    examples = dict(islice(varied, _MOST_COLUMNS))
    n_rows = min(effort(len(typed), sum(map(len, examples.values())), predict_us)[0], _MOST_ROWS)
    if not (examples and n_rows):
        return []
    rows = np.random.default_rng(seed).choice(len(typed), n_rows, replace=False)
    jobs = [(name, np.full(n_rows, row)) for name in examples for row in examples[name].values()]
    truth = truth.take(rows)
    try:
        outputs = altered_outputs(predict, typed, rows, [(main[0], rows), *jobs])
        average, *rest = (_mean(rule.apply(own, truth.costs), truth) for own in outputs)
    except TimeoutError, ValueError:
        # A pipeline may refuse a mix of values that no real row has.
        return []
    means = iter(rest)
    return [
        ColumnEffect(name, list(found), list(islice(means, len(found))), average)
        for name, found in examples.items()
    ]


def _examples(column: pd.Series) -> dict[str, int]:
    """A few usual values by name, each with a row that holds it."""
    codes, distinct, counts = counted(column)
    if not is_ordered(column):
        common = greatest(counts, _MOST_VALUES)
        chosen = common[counts[common] >= _FEWEST_ROWS]
    elif len(distinct) > _MOST_VALUES:
        chosen = np.unique(np.quantile(codes[codes >= 0], _QUANTILES, method="inverted_cdf"))
    else:
        chosen = np.arange(len(distinct))
    named = dict(zip(value_names(distinct[chosen]), chosen.tolist(), strict=True))
    if (codes < 0).mean() >= _QUANTILES[0]:
        named["(missing)"] = -1
    return {name: int((codes == code).argmax()) for name, code in named.items()}


def _mean(output: Output, truth: Truth) -> list[float]:
    return list(np.average(answers(output, truth), axis=0, weights=truth.weight).tolist())
