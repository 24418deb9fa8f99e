"""What each column does to a model's answers, found in a fixed time by altering unseen rows.

The methods are permutation importance (Breiman, 2001) and partial dependence (Friedman, 2001).
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import batched, islice, product
from time import perf_counter

import numpy as np
import pandas as pd

from fitrank.analysis.dividing import counted, greatest, is_ordered, value_names
from fitrank.decisions import Rule
from fitrank.metrics import Metric, Output, Truth, Unscorable

type Predict = Callable[[pd.DataFrame], Output]
type Losses = dict[str, tuple[float, float]]

_SECONDS = 0.25
_FEWEST_ROWS, _MOST_ROWS, _MOST_SHUFFLES, _PARTS = 40, 2000, 5, 10
_MOST_EFFECTS, _MOST_VALUES, _MOST_EFFECT_ROWS = 6, 6, 200
_CELLS_A_CALL = 2_000_000
# A call has a fixed cost of about this many rows, which `predict_us` spreads over the test rows.
_ROWS_OF_OVERHEAD = 200
_QUANTILES = (0.05, 0.25, 0.5, 0.75, 0.95)
# A text that fewer rows share is a name or a message, and no category.
_FEWEST_ALIKE = 3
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


def effort(n_rows: int, n_columns: int, predict_us: float | None) -> tuple[int, int]:
    """How many test rows, and shuffles of each column, there is time for. (0, 0) if too few.

    It reads only what a results folder keeps, so a report can say what the figures rest on.
    """
    row_us = (predict_us or 0) * n_rows / (n_rows + _ROWS_OF_OVERHEAD) + 0.5 + 0.01 * n_columns
    affordable = int(_SECONDS * 1e6 / row_us / (n_columns + 1))
    rows = min(n_rows, _MOST_ROWS, affordable)
    if rows < max(2, min(n_rows, _FEWEST_ROWS)):
        return 0, 0
    return rows, min(affordable // rows, _MOST_SHUFFLES, max(1, 2 * _MOST_ROWS // rows))


def explain_columns(
    predict: Predict,
    rule: Rule,
    typed: pd.DataFrame,
    truth: Truth,
    metric: Metric,
    seed: int,
    predict_us: float | None,
) -> tuple[Losses, list[ColumnEffect]]:
    """Each column's importance with its standard error, and the main columns' effects.

    `typed` holds rows that the model has not seen. Either part is empty when the model is too slow.
    """
    altering = _Altering(predict, rule, typed, truth, seed, predict_us)
    losses: Losses = {}
    effects = []
    # A pipeline may refuse a mix of values that no real row has.
    with suppress(TimeoutError, ValueError):
        losses, moves = altering.shuffled(metric)
        least = _LEAST_MOVE * max(moves.values(), default=0)
        main = [name for name in moves if moves[name] > least]
        effects = altering.effects(sorted(main, key=lambda name: -moves[name]))
    return losses, effects


@dataclass(frozen=True)
class _Altering:
    predict: Predict
    rule: Rule
    typed: pd.DataFrame
    truth: Truth
    seed: int
    predict_us: float | None

    def shuffled(self, metric: Metric) -> tuple[Losses, dict[str, float]]:
        """How much worse the score gets, and how far a row's prediction moves, which is less noisy.

        There are no losses where the metric has no value. Their error is a jackknife over tenths of
        the rows, so it counts the luck of the rows as well as that of the shuffle.
        """
        names, size = list(self.typed), len(self.truth)
        n_rows, shuffles = effort(size, len(names), self.predict_us)
        if not n_rows:
            return {}, {}
        rng = np.random.default_rng(self.seed)
        # Even steps through the sorted target keep the share of each class.
        by_target = np.lexsort((rng.random(size), self.truth.values))
        rows = by_target[(2 * np.arange(n_rows) + 1) * size // (2 * n_rows)]
        truth, parts = self.truth.take(rows), min(_PARTS, n_rows)
        counts = 1.0 * (np.arange(n_rows) % parts != np.arange(parts)[:, None])

        def merits(output: Output) -> np.ndarray:
            try:
                statistic, score = metric.measure(truth, output)
            except Unscorable:
                return np.full(parts + 1, np.nan)
            without = statistic.resampled(counts) if metric.resamplable else np.full(parts, score)
            return metric.sign * np.append(score, without)

        orders = [rng.permutation(rows) for _ in range(shuffles)]
        outputs = self._outputs(rows, list(product(names, orders)))
        merit, before = merits(intact := next(outputs)), _answers(intact, truth)
        changes = [
            np.append(merit - merits(each), np.abs(_answers(each, truth) - before).mean())
            for each in outputs
        ]
        means = np.reshape(changes, (len(names), shuffles, -1)).mean(axis=1)
        losses = zip(names, map(_with_error, means[:, :-1]), strict=True)
        moves = dict(zip(names, means[:, -1].tolist(), strict=True))
        return dict(losses) if np.isfinite(means[:, 0]).all() else {}, moves

    def effects(self, names: list[str]) -> list[ColumnEffect]:
        varied = ((name, found) for name in names if len(found := _examples(self.typed[name])) > 1)
        examples, size = dict(islice(varied, _MOST_EFFECTS)), len(self.truth)
        n_rows, _ = effort(size, sum(map(len, examples.values())), self.predict_us)
        if not (examples and (n_rows := min(n_rows, _MOST_EFFECT_ROWS))):
            return []
        rows = np.random.default_rng(self.seed).choice(size, n_rows, replace=False)
        jobs = [(name, np.full(n_rows, at)) for name in examples for at in examples[name].values()]
        truth = self.truth.take(rows)
        means = (
            np.average(_answers(each, truth), axis=0, weights=truth.weight).tolist()
            for each in self._outputs(rows, jobs)
        )
        average = next(means)
        return [
            ColumnEffect(name, list(found), list(islice(means, len(found))), average)
            for name, found in examples.items()
        ]

    def _outputs(
        self, rows: np.ndarray, jobs: Sequence[tuple[str, np.ndarray]]
    ) -> Iterator[Output]:
        """For `rows` as they are, and then with each job's column read from its other rows.

        Many jobs share one call. A row keeps its own costs, even when their column is altered.
        """
        frame, costs = self.typed, self.truth.take(rows).costs
        step = max(1, _CELLS_A_CALL // (len(rows) * frame.shape[1]))
        give_up = perf_counter() + 8 * _SECONDS
        for batch in batched([(jobs[0][0], rows), *jobs], step, strict=False):
            if perf_counter() > give_up:
                raise TimeoutError
            same = np.tile(rows, (len(batch), 1))
            moved = {name: same.copy() for name, _ in batch}
            for index, (name, order) in enumerate(batch):
                moved[name][index] = order
            taken = {name: frame[name].array.take(moved.get(name, same).ravel()) for name in frame}
            output = self.predict(pd.DataFrame(taken, copy=False))
            for first in range(0, len(output), len(rows)):
                yield self.rule.apply(output.take(slice(first, first + len(rows))), costs)


def _answers(output: Output, truth: Truth) -> np.ndarray:
    """For each row its number, or each class's probability, or else a 1 for the class given."""
    if output.probabilities is not None:
        return output.probabilities
    values = output.predicted[:, None]
    return 1.0 * (values == np.arange(truth.n_classes)) if truth.n_classes else values


def _with_error(losses: np.ndarray) -> tuple[float, float]:
    without = losses[1:][np.isfinite(losses[1:])]
    variance = without.var() * (len(without) - 1) if len(without) else 0.0
    return float(losses[0]), float(np.sqrt(variance))


def _examples(column: pd.Series) -> dict[str, int]:
    """A few usual values by name, each with a row that holds it."""
    codes, distinct, counts = counted(column)
    if not is_ordered(column):
        common = greatest(counts, _MOST_VALUES)
        chosen = common[counts[common] >= _FEWEST_ALIKE]
    elif len(distinct) > _MOST_VALUES:
        chosen = np.unique(np.quantile(codes[codes >= 0], _QUANTILES, method="inverted_cdf"))
    else:
        chosen = np.arange(len(distinct))
    named = dict(zip(value_names(distinct[chosen]), chosen.tolist(), strict=True))
    if (codes < 0).mean() >= _QUANTILES[0]:
        named["(missing)"] = -1
    return {name: int((codes == code).argmax()) for name, code in named.items()}
