"""Where a model went wrong out of fold: by class, by threshold, and by row."""

from dataclasses import dataclass, replace

import numpy as np

from fitrank.decisions import Curve, at_thresholds, cost, row_weights, share
from fitrank.metrics import Output, Tally, class_scores, confusion_matrix
from fitrank.ranking import Entry, Validation

_STOPS = 400
_CELLS = ("true_positive", "false_negative", "false_positive", "true_negative")


def confusion(validation: Validation, output: Output) -> np.ndarray:
    """[true, predicted], by weight, for one repeat."""
    return confusion_matrix(validation.truth, output.predicted) / validation.repeats


def pooled(matrix: np.ndarray, kept: np.ndarray) -> np.ndarray:
    """The matrix of the `kept` classes, with all the others as one last class."""
    groups = np.full(len(matrix), len(kept))
    groups[kept] = np.arange(len(kept))
    members = np.eye(groups.max() + 1)[groups]
    return np.asarray(members.T @ matrix @ members)


def class_rates(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """For each class against the rest. The names are those of the curves' columns."""
    hits, rows, flagged = Tally.of(matrix)
    recall, flag_rate = share(hits, rows), flagged / rows.sum()
    return {
        "rows": rows,
        "missed": rows - hits,
        "precision": share(hits, flagged),
        "recall": recall,
        "f1": share(2 * hits, rows + flagged),
        "false_positive_rate": share(flagged - hits, rows.sum() - rows),
        "flag_rate": flag_rate,
        "gain": recall,
        "lift": share(recall, flag_rate),
    }


@dataclass(frozen=True, eq=False)
class Stops:
    """The outcome at each threshold in `table`, for one repeat.

    `used` is the model's own threshold, and None when it has one for each row. With `margins`, the
    thresholds are on a decision function, because the model gives no probabilities. `agrees` says
    that `used` gives the model's very answers.
    """

    table: Curve
    used: float | None
    margins: bool
    agrees: bool


def threshold_stops(validation: Validation, entry: Entry, code: int) -> Stops | None:
    """For two classes, about class `code`. None for a model that gives labels alone."""
    truth, output, rule = replace(validation.truth, positive=code), entry.output, entry.rule
    assert output is not None
    used: float | None = rule.threshold
    if margins := output.probabilities is None:
        if output.margins is None:
            return None
        scores = class_scores(output, code)
        output = Output(output.predicted, np.column_stack([scores, scores]))
        levels, used = np.quantile(scores, np.linspace(0, 1, _STOPS)), 0.0
    else:
        levels = cost(truth, output, _STOPS + 2)["threshold"]
        used = 0.5 if used is None and not rule.least_cost else used
    # Rounded first, so that the figures are exactly those of the threshold that is shown.
    shown = [float(f"{level:.3g}") for level in levels]
    if used is not None:
        shown = [used, *(level for level in shown if level != float(f"{used:.3g}"))]
    table = at_thresholds(truth, output, np.unique(shown))
    table |= {name: table[name] / validation.repeats for name in _CELLS}
    hits = table["true_positive"]
    table["precision"] = share(hits, hits + table["false_positive"])
    table["recall"] = share(hits, hits + table["false_negative"])
    assert output.probabilities is not None
    scores, flagged = output.probabilities[:, code].astype(float), output.predicted == code
    return Stops(table, used, margins, used is not None and np.array_equal(scores >= used, flagged))


@dataclass(frozen=True, eq=False)
class Errors:
    """A regression's first repeat. `rows` are positions in the table."""

    rows: np.ndarray
    true: np.ndarray
    predicted: np.ndarray
    weight: np.ndarray

    @staticmethod
    def of(validation: Validation, output: Output) -> Errors:
        first = validation.first(len(validation.folds) // validation.repeats)
        truth = first.truth
        weight = row_weights(truth)
        errors = Errors(first.rows, truth.values, output.predicted[: len(truth)], weight)
        return errors.take(weight > 0)

    @property
    def residuals(self) -> np.ndarray:
        return np.asarray(self.true - self.predicted)

    def take(self, chosen: np.ndarray) -> Errors:
        return Errors(*(values[chosen] for values in vars(self).values()))

    def largest(self, count: int) -> Errors:
        sizes = -np.abs(self.residuals)
        chosen = np.argpartition(sizes, min(count, len(sizes)) - 1)[:count]
        return self.take(chosen[np.argsort(sizes[chosen], kind="stable")])

    def sample(self, count: int, seed: int) -> Errors:
        size = min(count, len(self.rows))
        return self.take(np.random.default_rng(seed).choice(len(self.rows), size, replace=False))

    def trend(self) -> tuple[np.ndarray, np.ndarray]:
        """The mean prediction and the mean residual, in up to ten equal bins of predictions."""
        n_bins = int(np.clip(len(self.rows) // 20, 2, 10))
        edges = np.quantile(self.predicted, np.arange(1, n_bins) / n_bins)
        bins = edges.searchsorted(self.predicted)
        total, predicted, residuals = (
            np.bincount(bins, self.weight * values)
            for values in (1, self.predicted, self.residuals)
        )
        used = total > 0
        return predicted[used] / total[used], residuals[used] / total[used]
