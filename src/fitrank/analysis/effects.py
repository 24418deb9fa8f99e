"""How the main columns move the prediction: partial dependence (Friedman, 2001)."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd

from fitrank.analysis.importance import Predict, altered_outputs, effort
from fitrank.analysis.slices import is_ordered, value_names
from fitrank.decisions import Rule
from fitrank.metrics import Output, Truth

_MOST_COLUMNS, _MOST_VALUES, _MOST_ROWS = 6, 6, 200
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
# A text that fewer rows share is a name or a message, and no category.
_FEWEST_ROWS = 3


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


def column_effects(
    predict: Predict,
    rule: Rule,
    typed: pd.DataFrame,
    truth: Truth,
    importance: Mapping[str, tuple[float, float]],
    seed: int,
    predict_us: float | None,
) -> list[ColumnEffect]:
    """For the columns of most `importance`. The result is empty when the model is too slow."""
    useful = [name for name, (loss, _) in importance.items() if loss > 0]
    main = sorted(useful, key=lambda name: -importance[name][0])[:_MOST_COLUMNS]
    examples = {name: found for name in main if len(found := _examples(typed[name])) > 1}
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
    codes, distinct = pd.factorize(column, sort=True)
    counts = np.bincount(codes[codes >= 0], minlength=len(distinct))
    if not is_ordered(column):
        common = np.argsort(-counts, kind="stable")[:_MOST_VALUES]
        chosen = np.sort(common[counts[common] >= _FEWEST_ROWS])
    elif len(distinct) > _MOST_VALUES:
        chosen = np.unique(np.quantile(codes[codes >= 0], _QUANTILES, method="inverted_cdf"))
    else:
        chosen = np.arange(len(distinct))
    named = dict(zip(value_names(distinct[chosen]), chosen, strict=True))
    if (codes < 0).mean() >= _QUANTILES[0]:
        named["(missing)"] = -1
    return {name: int((codes == code).argmax()) for name, code in named.items()}


def _mean(output: Output, truth: Truth) -> list[float]:
    values = output.probabilities
    if values is None:
        values = output.predicted[:, None]
        values = values == np.arange(truth.n_classes) if truth.n_classes else values
    return list(np.average(values, axis=0, weights=truth.weight).tolist())
