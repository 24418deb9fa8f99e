"""The batch's predictions against those that were made out of fold.

The saved model is a refit, so it is held to what one more fold's model would do: the difference
that the folds' models show among themselves counts as noise.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from fitrank.analysis import Habit, Signal
from fitrank.metrics import Output
from fitrank.monitoring.results import Change
from fitrank.tables import quoted, spell

# In standard deviations. The means of normal columns are this far apart at a small Cohen's h.
LEAST_EFFECT = 0.25


class PredictionTally:
    def __init__(self, habits: Sequence[Habit]) -> None:
        self.habits = habits
        self.rows = 0
        # Of each signal's distance from its expected mean, and of the square of that.
        self.sums = np.zeros((len(habits), 2))

    def add(self, output: Output) -> None:
        self.rows += len(output)
        for sums, habit in zip(self.sums, self.habits, strict=True):
            offsets = np.clip(habit.signal.of(output) - habit.mean, -1e140, 1e140)
            sums += offsets.sum(), offsets @ offsets

    def check(self, classes: Sequence[object], risk: float) -> list[Change]:
        if not self.rows:
            return []
        changes = []
        for (shift, square), habit in zip(
            (self.sums / self.rows).tolist(), self.habits, strict=True
        ):
            p_value = min(1.0, _p(habit, shift, square - shift**2, self.rows) * len(self.habits))
            # A weak model's predictions hardly vary, and any wobble in them would look large.
            scale = math.sqrt(max(habit.variance, habit.truth_variance / 4))
            size = abs(shift) / scale if scale else 0.0
            drifted = p_value < risk and size >= LEAST_EFFECT
            name = _name(habit.signal, classes)
            changes.append(Change(name, habit.mean, habit.mean + shift, size, p_value, drifted))
        return changes


def _p(habit: Habit, shift: float, variance: float, rows: int) -> float:
    """Welch's test, in which only the part of the noise that is read off the folds is unsure."""
    of_a_fold = habit.variance * habit.clumping / habit.fold_rows
    of_the_model = max(habit.between - of_a_fold, 0.0) * (1 + 1 / habit.folds)
    of_the_level = max(habit.truth_variance / habit.folds / habit.fold_rows, of_a_fold)
    of_the_batch = max(habit.variance, variance) * habit.clumping / rows
    if not (total := of_the_model + of_the_level + of_the_batch):
        return float(not shift)
    df = max(habit.folds - 1, 1) / max(of_the_model / total, 1e-3) ** 2
    return float(2 * stdtr(df, -abs(shift) / math.sqrt(total)))


def _name(signal: Signal, classes: Sequence[object]) -> str:
    if signal.kind == "value":
        return "mean prediction"
    if signal.kind == "distance":
        return "spread of the predictions"
    label = quoted(spell(classes[int(signal.about)]))
    return f"share predicted {label}" if signal.kind == "share" else f"mean probability of {label}"
