"""Fitting one model the plain way, and reading its answers."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import expit, softmax
from sklearn.base import clone
from sklearn.utils.validation import has_fit_parameter

from fitrank.models.identity import library_of
from fitrank.models.sample import Sample
from fitrank.models.settings import Setting
from fitrank.models.stopping import fit_watched, stops_by_itself

CALIBRATION_FOLDS = 5
LEARNERS = ("sklearn", "lightgbm", "xgboost")

# These predict the class of highest probability, so one prediction serves for both.
_MOST_PROBABLE = (
    *("sklearn.ensemble._forest", "sklearn.neighbors._class", "sklearn.calibration"),
    *("sklearn.neural_network", "lightgbm", "xgboost"),
)
_BOOSTING = ("sklearn.ensemble._gb", "sklearn.ensemble._hist")


@dataclass(frozen=True)
class Answers:
    """A model's output, over the classes of its sample. `rounds` is where it stopped early."""

    predicted: np.ndarray
    probabilities: np.ndarray | None = None
    margins: np.ndarray | None = None
    rounds: int | None = None

    @staticmethod
    def most_probable(probabilities: np.ndarray) -> Answers:
        return Answers(probabilities.argmax(axis=1), probabilities)

    @staticmethod
    def boosted(model: Any, margins: np.ndarray) -> Answers:
        """From the decision function of scikit-learn's boosting under log loss."""
        if margins.size > len(margins):
            return Answers(margins.argmax(axis=1), softmax(margins, axis=1), margins)
        margins = margins.ravel()
        # The two kinds of boosting break an exact tie in opposite directions.
        predicted = margins > 0 if type(model).__name__.startswith("Hist") else margins >= 0
        chance = expit(margins)
        return Answers(predicted.astype(np.intp), np.column_stack([1 - chance, chance]), margins)


def takes_weights(estimator: Any) -> bool:
    return bool(has_fit_parameter(estimator, "sample_weight"))


def gives_margins(model: Any) -> bool:
    known = type(model).__module__.startswith(_MOST_PROBABLE)
    return not known and hasattr(model, "decision_function")


def takes_codes(estimator: Any) -> bool:
    """Whether class codes can stand in for the user's labels, which is faster."""
    if library_of(estimator) not in LEARNERS or type(estimator).__name__ == "FrozenEstimator":
        return False
    if library_of(estimator) == "xgboost":
        return True
    return all(_label_free(name, value) for name, value in estimator.get_params().items())


def _label_free(name: str, value: Any) -> bool:
    if name.endswith("class_weight"):
        return not isinstance(value, dict)
    if name.endswith("constant"):
        return value is None
    if hasattr(value, "fit"):
        return takes_codes(value)
    # A function, such as a loss or a scorer, may look at the labels.
    return not callable(value) or name.endswith(("score_func", "dtype"))


def fit(estimator: Any, sample: Sample, y: np.ndarray | None = None) -> Any:
    """Fit a copy on the sample, with its weights if the estimator takes them."""
    estimator, y = clone(estimator), sample.y if y is None else y
    if sample.structured and stops_by_itself(estimator, len(y)):
        fit_watched(estimator, sample, y)
    elif sample.weight is not None and takes_weights(estimator):
        estimator.fit(sample.X, y, sample_weight=sample.weight)
    else:
        estimator.fit(sample.X, y)
    return estimator


def fit_model(blueprint: Setting, sample: Sample) -> tuple[Any, int | None]:
    """The blueprint's model fitted on a prepared sample, and the rounds at which it stopped."""
    estimator, y = blueprint.model.estimator, sample.y
    if sample.labels is not None and not takes_codes(estimator):
        y = sample.labels[y]
    if blueprint.early_stopping:
        estimator = clone(estimator)
        return estimator, fit_watched(estimator, sample, y)
    if not blueprint.calibrate:
        return fit(estimator, sample, y), None

    from sklearn.calibration import CalibratedClassifierCV

    folds = sample.folds(CALIBRATION_FOLDS) if sample.structured else None
    calibrated = CalibratedClassifierCV(estimator, method=blueprint.calibrate, cv=folds)
    # The folds' row numbers have no place in a saved model.
    return fit(calibrated, sample, y).set_params(cv=None), None


def answer(model: Any, X: Any, labels: np.ndarray | None, coded: bool) -> Answers:
    """What a fitted model says about some rows. `coded` tells how it was given its classes."""
    if labels is None:
        predicted = np.asarray(model.predict(X), dtype=float)
        return Answers(predicted.reshape(X.shape[0]))
    if type(model).__module__.startswith(_BOOSTING) and model.loss == "log_loss":
        return Answers.boosted(model, model.decision_function(X))
    probabilities = margins = None
    if hasattr(model, "predict_proba"):
        probabilities = np.asarray(model.predict_proba(X), dtype=float)
        if type(model).__module__.startswith(_MOST_PROBABLE):
            return Answers.most_probable(probabilities[:, : len(labels)])
    if gives_margins(model):
        margins = np.asarray(model.decision_function(X), dtype=float)
    predicted = np.asarray(model.predict(X)).reshape(X.shape[0])
    if not coded:
        codes = np.searchsorted(labels, predicted).clip(max=len(labels) - 1)
        if (labels[codes] != predicted).any():
            raise ValueError("it predicted a class that it was not fitted on")
        predicted = codes
    return Answers(predicted.astype(np.intp), probabilities, margins)
