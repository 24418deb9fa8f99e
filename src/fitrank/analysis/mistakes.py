"""Where a model went wrong out of fold: by class, by threshold, and by row."""

from dataclasses import dataclass, replace

import numpy as np

from fitrank.decisions import CELLS, Curve, at_thresholds, bin_means, row_weights, share
from fitrank.metrics import Output, Tally, Truth, class_scores, confusion_matrix
from fitrank.ranking import Entry, Validation

_EVEN, _BY_RANK = 1000, 200


def confusion(validation: Validation, output: Output) -> np.ndarray:
    """[true, predicted], by weight, for one repeat."""
    return confusion_matrix(validation.truth, output.predicted) / validation.repeats


def pooled(matrix: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The matrix of the `chosen` classes, with all the others as one last class."""
    groups = np.full(len(matrix), len(chosen))
    groups[chosen] = np.arange(len(chosen))
    members = np.eye(groups.max() + 1)[groups]
    return np.asarray(members.T @ matrix @ members)


def class_rates(matrix: np.ndarray) -> dict[str, np.ndarray]:
    """For each class against the rest. The names are those of the curves' columns.

    A class that is never the answer has no precision.
    """
    hits, rows, flagged = Tally.of(matrix)
    recall, flag_rate = share(hits, rows), flagged / rows.sum()
    return {
        "rows": rows,
        "missed": rows - hits,
        "precision": np.where(flagged > 0, share(hits, flagged), np.nan),
        "recall": recall,
        "f1": share(2 * hits, rows + flagged),
        "false_positive_rate": share(flagged - hits, rows.sum() - rows),
        "flag_rate": flag_rate,
        "gain": recall,
        "lift": share(recall, flag_rate),
    }


@dataclass(frozen=True, eq=False)
class Stops:
    """The four cells and the cost at each threshold in `table`, for one repeat.

    `fixed` has the same for flagging every row, for the model's own answers, and for flagging none.
    Where a cell's cost differs by row, both also have `paid_<cell>`, its total. `used` is the
    model's own threshold, and None when it has one for each row. With `margins`, the thresholds are
    on a decision function, because the model gives no probabilities. `agrees` says that `used`
    gives the model's very answers.
    """

    table: Curve
    fixed: Curve
    used: float | None
    margins: bool
    agrees: bool


def threshold_stops(validation: Validation, entry: Entry) -> Stops | None:
    """None unless there are two classes, and the model gives more than labels."""
    output, rule, code = entry.output, entry.rule, validation.truth.flagged_class
    assert output is not None
    margins = output.probabilities is None
    if validation.truth.n_classes != 2 or (margins and output.margins is None):
        return None
    used: float | None
    if output.probabilities is None:
        scores = class_scores(output, code).astype(float)
        used, levels = 0.0, np.quantile(scores, np.linspace(0, 1, 2 * _BY_RANK))
    else:
        scores = output.probabilities[:, code].astype(float)
        used = rule.threshold if rule.decides else 0.5
        # Steps by rank reach a rare class's small probabilities.
        by_rank = np.quantile(scores, np.linspace(0, 1, _BY_RANK))
        levels = np.append(by_rank, np.linspace(0, 1, _EVEN + 1))
    # Rounded first, so that the figures are exactly those of the threshold that is shown.
    shown = [float(f"{level:.3g}") for level in levels]
    if used is not None:
        shown = [used, *(level for level in shown if level != float(f"{used:.3g}"))]
    flagged = output.predicted == code
    return Stops(
        _outcomes(validation, scores, np.unique(shown)),
        _outcomes(validation, 1.0 * flagged, np.array([0.0, 0.5, 2.0])),
        used,
        margins,
        agrees=used is not None and np.array_equal(scores >= used, flagged),
    )


def _outcomes(validation: Validation, scores: np.ndarray, thresholds: np.ndarray) -> Curve:
    code = validation.truth.flagged_class
    truth = replace(validation.truth, positive=code)
    output = Output(truth.values, np.column_stack([scores, scores]))
    table = at_thresholds(truth, output, thresholds)
    totals = {name: table[name] for name in CELLS}
    if truth.costs and truth.costs.by_row:
        for name, price in cell_prices(truth).items():
            if price.any():
                paid = replace(truth, weight=row_weights(truth) * price, costs=None)
                totals[f"paid_{name}"] = at_thresholds(paid, output, thresholds)[name]
    each = {name: np.asarray(values / validation.repeats) for name, values in totals.items()}
    return each | {"threshold": thresholds, "cost": table["cost"]}


def cell_prices(truth: Truth) -> dict[str, np.ndarray]:
    """What each outcome costs, for all rows or for each. Without costs, a mistake costs 1."""
    cells = truth.costs.cells if truth.costs and truth.costs.cells is not None else 1 - np.eye(2)
    codes = {True: truth.flagged_class, False: 1 - truth.flagged_class}
    return {
        name: np.asarray(cells[..., codes[true], codes[flag]])
        for name, (true, flag) in CELLS.items()
    }


@dataclass(frozen=True, eq=False)
class Errors:
    """A regression's first repeat. `rows` are positions in the table, and `units` may be times."""

    rows: np.ndarray
    units: np.ndarray
    true: np.ndarray
    predicted: np.ndarray
    weight: np.ndarray

    @staticmethod
    def of(validation: Validation, output: Output) -> Errors:
        first = validation.first(validation.per_repeat)
        true, weight = first.truth.values, row_weights(first.truth)
        errors = Errors(first.rows, first.units, true, output.predicted[: len(true)], weight)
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
        _, predicted, residuals = bin_means(bins, self.weight, self.predicted, self.residuals)
        return predicted, residuals

    def over_time(self, most: int) -> list[np.ndarray]:
        """The mean time, truth and prediction at each time, or in `most` stretches of them."""
        steps = self.units - self.units.min()
        bins = steps // (steps.max() // most + 1)
        return list(bin_means(bins, self.weight, steps + 1, self.true, self.predicted)[1:])
