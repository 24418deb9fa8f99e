"""Learners around other learners: calibration, a transformed target, and steps."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitrank.metrics import Output
from fitrank.models.stored.forms import Attributes, Learner, expit, require
from fitrank.models.stored.steps import as_matrix, transformed

type Convert = Callable[[Any], Learner]


@dataclass(frozen=True, eq=False)
class Calibrated(Learner):
    """The mean of several learners' calibrated probabilities. Its scores are theirs, in a row.

    A learner has a curve for each class, or one for two classes. A sigmoid curve is a slope and
    an intercept, and an isotonic one is [x or y, knot]. A curve reads the learner's margins, or
    else its probabilities. With `probabilities_first` it prefers those, as log odds for a sigmoid.
    """

    learners: list[Learner]
    curves: list[list[np.ndarray]]
    probabilities_first: bool

    def scores(self, X: Any) -> np.ndarray:
        return np.hstack([learner.scores(X) for learner in self.learners])

    @property
    def exact_cost(self) -> float:
        return sum(learner.exact_cost for learner in self.learners)

    def effects(self, X: Any, reference: Any, shares: Any) -> np.ndarray:
        return np.concatenate([each.effects(X, reference, shares) for each in self.learners])

    @property
    def additive(self) -> bool:
        return False

    def output(self, scores: np.ndarray) -> Output:
        parts = zip(self.learners, np.hsplit(scores, len(self.learners)), self.curves, strict=True)
        chances = np.mean([self._calibrated(a.output(b), curves) for a, b, curves in parts], axis=0)
        return Output(chances.argmax(axis=1), chances)

    def _calibrated(self, output: Output, curves: list[np.ndarray]) -> np.ndarray:
        read = output.margins
        if read is None or (self.probabilities_first and output.probabilities is not None):
            read = np.asarray(output.probabilities)[:, -len(curves) :]
            if self.probabilities_first and curves[0].ndim == 1:
                read = read.clip(np.finfo(float).eps, 1 - np.finfo(float).eps)
                read = np.log(read / (1 - read))
        chances = np.column_stack(
            [
                expit(-(curve[0] * x + curve[1])) if curve.ndim == 1 else np.interp(x, *curve)
                for x, curve in zip(read.T, curves, strict=True)
            ]
        )
        if len(curves) == 1:
            return np.hstack([1 - chances, chances])
        chances[chances.sum(axis=1) == 0] = 1
        return np.asarray(chances / chances.sum(axis=1, keepdims=True))


def calibrated(model: Any, convert: Convert) -> Calibrated:
    parts, sigmoid = model.calibrated_classifiers_, model.method == "sigmoid"
    require(sigmoid or model.method == "isotonic", model.method)
    n_classes = len(model.classes_)
    n_curves = n_classes if n_classes > 2 else 1
    require(all(len(part.calibrators) == n_curves for part in parts), "a fold without a class")
    curves = [
        [
            np.array([c.a_, c.b_] if sigmoid else [c.X_thresholds_, c.y_thresholds_], float)
            for c in part.calibrators
        ]
        for part in parts
    ]
    # scikit-learn changed what the curves read in 1.10.
    release = vars(model)["_sklearn_version"] if isinstance(model, Attributes) else "1.10"
    is_newer = [*map(int, release.split(".")[:2])] >= [1, 10]
    return Calibrated([convert(part.estimator) for part in parts], curves, is_newer, link="shares")


@dataclass(frozen=True, eq=False)
class Rescaled(Learner):
    """`shift + scale * link(prediction)`, of a learner that was fitted to a transformed target."""

    learner: Learner
    shift: float
    scale: float

    def scores(self, X: Any) -> np.ndarray:
        return self.learner.scores(X)

    @property
    def exact_cost(self) -> float:
        return self.learner.exact_cost

    def effects(self, X: Any, reference: Any, shares: Any) -> np.ndarray:
        return self.learner.effects(X, reference, shares)

    @property
    def additive(self) -> bool:
        return self.link == "identity" and self.learner.additive

    def output(self, scores: np.ndarray) -> Output:
        linked = super().output(self.learner.output(scores).predicted[:, None])
        return Output(self.shift + self.scale * linked.predicted)


def scaled_target(model: Any, convert: Convert) -> Rescaled:
    inner, shift, scale = convert(model.estimator_), float(model.shift_), float(model.scale_)
    return Rescaled(inner, shift, scale, link="exp" if model.log_ else "identity")


@dataclass(frozen=True, eq=False)
class Piped(Learner):
    """A pipeline inside another learner."""

    learner: Learner
    steps: list[Any]

    def scores(self, X: Any) -> np.ndarray:
        return self.learner.scores(as_matrix(transformed(self.steps, X)))

    @property
    def gives(self) -> tuple[bool, bool]:
        return self.learner.gives

    def output(self, scores: np.ndarray) -> Output:
        return self.learner.output(scores)
