"""The batch's predictions against those that were made out of fold.

The saved model is a refit, so it is held to what one more fold's model would do: the difference
that the folds' models show among themselves counts as noise.
"""

import math
from collections.abc import Sequence

import numpy as np
from scipy.special import stdtr

from fitrank.metrics import Output
from fitrank.monitoring.checks import Change
from fitrank.tables import quoted, spell
from fitrank.training_rows import Signal, SignalProfile

# In standard deviations. The means of normal columns are this far apart at a small Cohen's h.
LEAST_EFFECT = 0.25


class PredictionTally:
    def __init__(self, profiles: Sequence[SignalProfile]) -> None:
        self.profiles = profiles
        self.rows = 0
        # Of each signal's distance from its expected mean, and of the square of that.
        self.sums = np.zeros((len(profiles), 2))

    def add(self, output: Output) -> None:
        self.rows += len(output)
        for sums, profile in zip(self.sums, self.profiles, strict=True):
            offsets = np.clip(profile.signal.of(output) - profile.mean, -1e140, 1e140)
            sums += offsets.sum(), offsets @ offsets

    def check(self, classes: np.ndarray | None, risk: float) -> list[Change]:
        if not self.rows:
            return []
        changes = []
        for (shift, square), profile in zip(
            (self.sums / self.rows).tolist(), self.profiles, strict=True
        ):
            p_value = min(
                1.0, _p(profile, shift, square - shift**2, self.rows) * len(self.profiles)
            )
            # A weak model's predictions hardly vary, and any wobble in them would look large.
            scale = math.sqrt(max(profile.variance, profile.truth_variance / 4))
            size = abs(shift) / scale if scale else 0.0
            sure = p_value < risk
            drifted = sure and size >= LEAST_EFFECT
            name = signal_name(profile.signal, classes)
            changes.append(
                Change(name, profile.mean, profile.mean + shift, size, p_value, drifted, sure)
            )
        return changes


def _p(profile: SignalProfile, shift: float, variance: float, rows: int) -> float:
    """Welch's test, in which only the part of the noise that is read off the folds is unsure."""
    of_a_fold = profile.variance * profile.clumping / profile.fold_rows
    of_the_model = max(profile.between - of_a_fold, 0.0) * (1 + 1 / profile.folds)
    of_the_level = max(profile.truth_variance / profile.folds / profile.fold_rows, of_a_fold)
    of_the_batch = max(profile.variance, variance) * profile.clumping / rows
    if not (total := of_the_model + of_the_level + of_the_batch):
        return float(not shift)
    df = max(profile.folds - 1, 1) / max(of_the_model / total, 1e-3) ** 2
    return float(2 * stdtr(df, -abs(shift) / math.sqrt(total)))


def signal_name(signal: Signal, classes: np.ndarray | None) -> str:
    if signal.kind == "value":
        return "mean prediction"
    if signal.kind == "distance":
        return "spread of the predictions"
    assert classes is not None
    label = quoted(spell(classes.tolist()[int(signal.about)]))
    return f"share predicted {label}" if signal.kind == "share" else f"mean probability of {label}"
