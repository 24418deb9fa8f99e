"""An estimator's output, which is over the classes that it saw until it is widened to all."""

from typing import Any

import numpy as np
lazy from scipy.special import expit, softmax

from fitrank.metrics import Output

_NEVER = -1e30


def of_probabilities(probabilities: np.ndarray) -> Output:
    return Output(probabilities.argmax(axis=1), probabilities)


def of_log_odds(margins: np.ndarray, *, tie: int = 0) -> Output:
    """From a booster's margins under log loss. Of two classes, `tie` wins at even odds."""
    if margins.size > len(margins):
        return Output(margins.argmax(axis=1), softmax(margins, axis=1), margins)
    margins = margins.ravel()
    predicted, chance = margins >= 0 if tie else margins > 0, expit(margins)
    return Output(predicted.astype(np.intp), np.column_stack([1 - chance, chance]), margins)


def most_probable(classifier: Any, X: Any) -> Output:
    """For a classifier that predicts the class of highest probability."""
    probabilities = np.asarray(classifier.predict_proba(X), dtype=float)
    return of_probabilities(probabilities[:, : len(classifier.classes_)])


def over_all_classes(own: Output, present: np.ndarray | None, n_classes: int) -> Output:
    """`present` holds the codes of the classes that the model saw, and is None in regression."""
    if present is None:
        return own
    predicted = present.astype(np.int16 if n_classes < 2**15 else np.int32)[own.predicted]
    probabilities, margins = own.probabilities, own.margins
    if margins is not None:
        if margins.size == len(predicted) and len(present) == 2:
            margins = margins.ravel()
            margins = margins if n_classes == 2 else np.column_stack([-margins, margins])
        elif margins.shape[1:] != (len(present),):
            margins = None
        elif n_classes == 2 and len(present) == 2:
            margins = margins[:, 1] - margins[:, 0]
    if len(present) < n_classes:
        probabilities = _widen(probabilities, present, n_classes, 0.0)
        margins = _widen(margins, present, n_classes, _NEVER) if n_classes > 2 else None
    return Output(predicted, probabilities, margins)


def _widen(
    values: np.ndarray | None, present: np.ndarray, n_classes: int, absent: float
) -> np.ndarray | None:
    if values is None:
        return None
    wide = np.full((len(values), n_classes), absent)
    wide[:, present] = values
    return wide
