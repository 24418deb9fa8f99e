"""From a model's answers, over the classes that it saw, to an output over all the classes."""

import numpy as np

from fitrank.metrics import Output
from fitrank.models.fitting import Answers

_NEVER = -1e30


def to_output(answers: Answers, present: np.ndarray | None, n_classes: int) -> Output:
    """`present` holds the codes of the classes that the model saw, and is None in regression."""
    if present is None:
        return Output(answers.predicted)
    predicted = present.astype(np.int16 if n_classes < 2**15 else np.int32)[answers.predicted]
    probabilities, margins = answers.probabilities, answers.margins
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
