"""A system's probabilities or scores for the classes of a table."""

from typing import Any

import numpy as np

from fitrank.data import find_label
from fitrank.errors import DataError
from fitrank.metrics import Metric, Output
from fitrank.systems.columns import PREFIX, Columns
from fitrank.systems.inputs import Input, as_numbers, as_probabilities


def _class_columns(output: Input, classes: list) -> tuple[np.ndarray, list]:
    """The probabilities in the order of the classes, then those of classes with no true row."""
    by_class = output.units.by_class
    names = list(by_class)
    found = [find_label(label, names) for label in classes]
    if None in found:
        raise DataError(f'{output.name} has no column "{PREFIX}{classes[found.index(None)]}".')
    others = [name for code, name in enumerate(names) if code not in found]
    ordered = [names[code] for code in found if code is not None] + others
    return np.array([as_numbers(output, by_class[name]) for name in ordered]).T, classes + others


def _refuse_hard_labels(metric: Metric, output: Input, values: np.ndarray, classes: list) -> None:
    def only_labels(part: np.ndarray) -> bool:
        return bool(np.isin(part, [0, 1, *(x for x in classes if not isinstance(x, str))]).all())

    kind = values.dtype.kind
    if kind in "biu" or (kind == "f" and metric.needs == "scores"):
        # The first row nearly always settles it.
        hard = values[0] in (0, 1, *classes) and only_labels(values)
    else:
        hard = kind != "f" and find_label(values[0], classes) is not None
    if hard:
        raise DataError(
            f"{output.name} holds hard labels, and {metric.name} needs {metric.needs}. Give a "
            '"probability" column, or the whole result of predict_proba; or score it by f1_macro.'
        )


def offered(metric: Metric, output: Input, classes: list) -> tuple[np.ndarray, list, bool]:
    """The scores on offer, the classes that they cover, and whether they are probabilities."""
    columns: Columns = output.units
    if columns.by_class and (len(columns.by_class) > 1 or columns.probability is None):
        matrix, classes = _class_columns(output, classes)
        if not columns.margins:
            return as_probabilities(output, matrix), classes, True
        if metric.needs != "scores":
            raise DataError(
                f"{output.name} gives no probabilities, which {metric.name} needs. "
                "Try roc_auc, or train it with `calibrate: sigmoid`."
            )
        return matrix, classes, False
    if columns.probability is not None:
        return as_probabilities(output, columns.probability), classes, True
    values = columns.values
    assert values is not None
    if values.ndim == 1:
        _refuse_hard_labels(metric, output, values, classes)
    if metric.needs == "scores":
        return as_numbers(output, values).astype(float, copy=False), classes, False
    return as_probabilities(output, values), classes, True


def cut_for(metric: Metric, columns: Columns) -> float | None:
    """The probability at which a label metric flags a row, or None when it reads predictions."""
    values = columns.values
    if metric.threshold:
        stated = columns.probability is not None or columns.by_class or values is None
        if stated or (values is not None and values.dtype.kind == "f"):
            return metric.threshold
    return 0.5 if values is None else None


def owner_of(probability: np.ndarray, predicted: np.ndarray) -> int | None:
    """The class that is predicted where a lone probability is high, if the two columns agree.

    `predict` writes that of its run's positive class, which need not be the obvious one.
    """
    sides = [probability[predicted == code] for code in (0, 1)]
    if not all(map(len, sides)):
        return None
    # Costs by row, and some models, decide a few rows against the order of the probabilities.
    low, high = np.transpose([np.quantile(side, (0.1, 0.9)) for side in sides])
    return next((code for code in (0, 1) if low[code] > high[1 - code]), None)


def as_output(metric: Metric, scores: np.ndarray, probable: bool, owner: Any, cut: Any) -> Output:
    """`owner` is the class that a lone score is of, and that is flagged from `cut` up."""
    unused = np.zeros(len(scores), np.uint8)
    if metric.needs == "labels":
        if scores.ndim == 2 and (owner is None or scores.shape[1] > 2):
            return Output(scores.argmax(1))
        flagged = (scores if scores.ndim == 1 else scores[:, owner]) >= cut
        return Output((flagged if owner else ~flagged).view(np.uint8))
    if scores.ndim == 2:
        return Output(unused, scores) if probable else Output(unused, margins=scores)
    if metric.needs == "scores":
        return Output(unused, margins=scores if owner else -scores)
    return Output(unused, for_both(scores, owner))


def for_both(probability: np.ndarray, owner: int) -> np.ndarray:
    both = np.empty((2, len(probability)), probability.dtype)
    both[owner] = probability
    np.subtract(1, probability, out=both[1 - owner])
    return both.T
