"""A model's answers, over the classes that it saw, and its output over all the classes."""

from dataclasses import dataclass

import numpy as np
lazy from scipy.special import expit, softmax

lazy from fitrank.metrics import Output

_NEVER = -1e30


@dataclass(frozen=True)
class Answers:
    predicted: np.ndarray
    probabilities: np.ndarray | None = None
    margins: np.ndarray | None = None

    @staticmethod
    def most_probable(probabilities: np.ndarray) -> Answers:
        return Answers(probabilities.argmax(axis=1), probabilities)

    @staticmethod
    def of_log_odds(margins: np.ndarray, *, tie: int = 0) -> Answers:
        """From a booster's margins under log loss. Of two classes, `tie` wins at even odds."""
        if margins.size > len(margins):
            return Answers(margins.argmax(axis=1), softmax(margins, axis=1), margins)
        margins = margins.ravel()
        predicted, chance = margins >= 0 if tie else margins > 0, expit(margins)
        return Answers(predicted.astype(np.intp), np.column_stack([1 - chance, chance]), margins)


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
