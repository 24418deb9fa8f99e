"""Permutation importance of the table's own columns (Breiman, 2001), in a fixed time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from time import perf_counter

import numpy as np
import pandas as pd

from fitrank.decisions import Rule
from fitrank.metrics import Metric, Output, Truth, Unscorable

type Predict = Callable[[pd.DataFrame], Output]

SECONDS = 0.25
_FEWEST_ROWS, _MOST_ROWS, _MOST_SHUFFLES = 40, 2000, 5
_PARTS = 10
_CELLS_A_CALL = 2_000_000
# A call has a fixed cost of about this many rows, which `predict_us` spreads over the test rows.
_ROWS_OF_OVERHEAD = 200


@dataclass(frozen=True)
class Shuffled:
    """What shuffling each column does.

    `losses` say how much worse the score gets, each with its standard error. `moves` say how far a
    row's prediction shifts on average, which needs no labels and so is far less noisy.
    """

    losses: dict[str, tuple[float, float]] = field(default_factory=dict)
    moves: dict[str, float] = field(default_factory=dict)


def effort(n_rows: int, n_columns: int, predict_us: float | None) -> tuple[int, int]:
    """How many test rows, and shuffles of each column, there is time for. (0, 0) if too few.

    It reads only what a results folder keeps, so a report can say what the figures rest on.
    """
    row_us = (predict_us or 0) * n_rows / (n_rows + _ROWS_OF_OVERHEAD) + 0.5 + 0.01 * n_columns
    affordable = int(SECONDS * 1e6 / row_us / (n_columns + 1))
    rows = min(n_rows, _MOST_ROWS, affordable)
    if rows < max(2, min(n_rows, _FEWEST_ROWS)):
        return 0, 0
    return rows, min(affordable // rows, _MOST_SHUFFLES, max(1, 2 * _MOST_ROWS // rows))


def shuffle_columns(
    predict: Predict,
    rule: Rule,
    typed: pd.DataFrame,
    truth: Truth,
    metric: Metric,
    seed: int,
    predict_us: float | None,
) -> Shuffled:
    """`typed` holds rows that the model has not seen. The result is empty when it is too slow.

    There are no losses where the metric has no value on these rows. Their error is a jackknife over
    tenths of the rows, so it counts the luck of the rows as well as that of the shuffle.
    """
    names = list(typed)
    n_rows, shuffles = effort(len(truth), len(names), predict_us)
    if not n_rows:
        return Shuffled()
    rng = np.random.default_rng(seed)
    # Even steps through the sorted target keep the share of each class.
    by_target = np.lexsort((rng.random(len(truth)), truth.values))
    rows = by_target[(2 * np.arange(n_rows) + 1) * len(truth) // (2 * n_rows)]
    truth = truth.take(rows)
    parts = min(_PARTS, n_rows)
    counts = 1.0 * (np.arange(n_rows) % parts != np.arange(parts)[:, None])

    def merits(own: Output) -> np.ndarray:
        # A row keeps its own costs, even when their column is the one that is shuffled.
        try:
            statistic, score = metric.measure(truth, rule.apply(own, truth.costs))
        except Unscorable:
            return np.full(parts + 1, np.nan)
        without = statistic.resampled(counts) if metric.resamplable else np.full(parts, score)
        return metric.sign * np.append(score, without)

    orders = [rng.permutation(rows) for _ in range(shuffles)]
    outputs = altered_outputs(predict, typed, rows, [(names[0], rows), *product(names, orders)])
    try:
        intact = next(outputs)
        merit, before = merits(intact), answers(intact, truth)
        changes = [
            np.append(merit - merits(own), np.abs(answers(own, truth) - before).mean())
            for own in outputs
        ]
    except TimeoutError, ValueError:
        # A pipeline may refuse a mix of values that no real row has.
        return Shuffled()
    means = np.reshape(changes, (len(names), shuffles, -1)).mean(axis=1)
    by_name, scored = dict(zip(names, means, strict=True)), np.isfinite(means[:, 0]).all()
    return Shuffled(
        losses={name: _with_error(each[:-1]) for name, each in by_name.items() if scored},
        moves={name: float(each[-1]) for name, each in by_name.items()},
    )


def answers(output: Output, truth: Truth) -> np.ndarray:
    """For each row its number, or each class's probability, or else a 1 for the class given."""
    if output.probabilities is not None:
        return output.probabilities
    values = output.predicted[:, None]
    return 1.0 * (values == np.arange(truth.n_classes)) if truth.n_classes else values


def _with_error(losses: np.ndarray) -> tuple[float, float]:
    without = losses[1:][np.isfinite(losses[1:])]
    variance = without.var() * (len(without) - 1) if len(without) else 0.0
    return float(losses[0]), float(np.sqrt(variance))


def altered_outputs(
    predict: Predict, frame: pd.DataFrame, rows: np.ndarray, jobs: Sequence[tuple[str, np.ndarray]]
) -> Iterator[Output]:
    """For each job, the output for `rows` with its column read from its other rows.

    Many jobs share one call.
    """
    n_rows, step = len(rows), max(1, _CELLS_A_CALL // (len(rows) * frame.shape[1]))
    give_up = perf_counter() + 8 * SECONDS
    for start in range(0, len(jobs), step):
        if perf_counter() > give_up:
            raise TimeoutError
        batch = jobs[start : start + step]
        same = np.tile(rows, (len(batch), 1))
        moved = {name: same.copy() for name, _ in batch}
        for index, (name, order) in enumerate(batch):
            moved[name][index] = order
        columns = {name: frame[name].array.take(moved.get(name, same).ravel()) for name in frame}
        output = predict(pd.DataFrame(columns, copy=False))
        for first in range(0, len(output), n_rows):
            yield output.take(slice(first, first + n_rows))
