"""Fitting steps and models on a sample, and reading their answers."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import TargetEncoder
lazy from sklearn.calibration import CalibratedClassifierCV

from fitrank.metrics import Output
from fitrank.models.families import declared
from fitrank.models.identity import takes_codes
from fitrank.models.outputs import most_probable, over_all_classes
from fitrank.models.preprocessing import Encoder
from fitrank.models.sample import Sample
from fitrank.models.settings import CALIBRATION_FOLDS, Part, Setting, make_settings
from fitrank.models.targets import ScaledTarget

_ENCODER_FOLDS = 5


@dataclass(frozen=True)
class Fitted:
    """A setting after fitting: typed rows in, an output over all the classes out.

    `present` holds the codes of those `classes` that it saw. Both are None in regression.
    """

    pipeline: Pipeline
    classes: np.ndarray | None
    present: np.ndarray | None

    def output(self, X: Any) -> Output:
        for _, step in self.pipeline.steps[:-1]:
            X = step.transform(X)
        return self.output_of_prepared(X)

    def output_of_prepared(self, X: Any) -> Output:
        model = self.pipeline.steps[-1][1]
        if self.classes is None:
            return Output(np.asarray(model.predict(X), dtype=float).reshape(X.shape[0]))
        own = _classify(model, X, self.classes[self.present])
        return over_all_classes(own, self.present, len(self.classes))


def fit_step(part: Part, sample: Sample) -> tuple[Any, Any]:
    """The fitted step, and the sample's rows after it."""
    sample, step = _safe_from(part, sample), clone(part.estimator)
    y = sample.labels[sample.y] if sample.labels is not None and part.foreign else sample.y
    grouped = sample.group is not None and any(_target_encoders(step))
    if grouped:
        # A row's encoding must not come from the other rows of its own group.
        _set_encoder_folds(step, replace(sample, time=None).folds(_ENCODER_FOLDS))
    if hasattr(step, "fit_transform"):
        X = step.fit_transform(sample.X, y)
    else:
        X = step.fit(sample.X, y).transform(sample.X)
    if grouped:
        _set_encoder_folds(step, _ENCODER_FOLDS)
    return step, X


def _target_encoders(step: Any) -> Iterator[Any]:
    if isinstance(step, TargetEncoder) or (isinstance(step, Encoder) and step.words):
        yield step
    for name in ("steps", "transformers", "transformers_"):
        for _, inner, *_ in getattr(step, name, ()):
            yield from _target_encoders(inner)


def _set_encoder_folds(step: Any, folds: Any) -> None:
    for encoder in _target_encoders(step):
        encoder.cv = folds


def _safe_from(part: Part, sample: Sample) -> Sample:
    """The sample, or a copy for an estimator that might write to it, since others use it next."""
    return deepcopy(sample) if part.writes_to_input else sample


def fit_together(settings: Sequence[Setting], sample: Sample) -> Iterator[Output]:
    """The answers of settings that share a key. If this raises, fit them one by one."""
    first = settings[0]
    sharing = declared(first.model.estimator).sharing
    assert sharing and first.shares
    estimators = [each.model.estimator for each in settings]
    sample = _safe_from(first.model, sample)
    if not first.target:
        return sharing.run(estimators, sample)
    units = ScaledTarget(None, first.target)
    found = sharing.run(estimators, replace(sample, y=units.scaled(sample.y)))
    return (Output(units.restored(each.predicted)) for each in found)


def fit_model(setting: Setting, sample: Sample) -> tuple[Any, int | None]:
    """The setting's model fitted on a prepared sample, and the rounds at which it stopped."""
    if setting.target:
        model = ScaledTarget(setting.model.estimator, setting.target)
        sample = replace(sample, y=model.scaled(sample.y))
        model.estimator_, rounds = fit_model(replace(setting, target=None), sample)
        return model, rounds
    estimator, sample = setting.model.estimator, _safe_from(setting.model, sample)
    family, y = declared(estimator), sample.y
    family.check(estimator, sample)
    if sample.labels is not None and not takes_codes(estimator):
        y = sample.labels[y]
    if setting.calibrate:
        folds = sample.folds(CALIBRATION_FOLDS) if sample.structured else None
        calibrated = CalibratedClassifierCV(estimator, method=setting.calibrate, cv=folds)
        # The folds' row numbers have no place in a saved model.
        return sample.fit(calibrated, y).set_params(cv=None), None
    if (stopping := family.stopping) and (
        setting.early_stopping or (sample.structured and stopping.by_itself(estimator, len(y)))
    ):
        rounds = stopping.run(estimator := clone(estimator), sample, y)
        return estimator, rounds if setting.early_stopping else None
    return sample.fit(estimator, y), None


def fit_pipeline(
    pipeline: Pipeline,
    X: Any,
    y: np.ndarray,
    classes: np.ndarray | None,
    weight: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    time: np.ndarray | None = None,
) -> Fitted:
    """A copy of a `Fitted`'s pipeline, fitted on other rows as a run would fit it.

    `y` holds numbers, or labels from the sorted `classes`.
    """
    *steps, (name, model) = pipeline.steps
    options, present, labels = {}, None, None
    if type(model) is CalibratedClassifierCV and model.cv is None and model.ensemble == "auto":
        model, options = model.estimator, {"calibrate": model.method}
    elif type(model) is ScaledTarget:
        model, options = model.estimator, {"target": model.form}
    if classes is not None:
        labels, y = np.unique(y, return_inverse=True)
        present = np.searchsorted(classes, labels)
    if groups is not None:
        groups = np.unique(groups, return_inverse=True)[1]
    (setting,) = make_settings([*steps, (name, model)], [{}], **options)
    sample, fitted = Sample(X, y, None, labels, weight, groups, time), list[tuple[str, Any]]()
    for part in setting.steps:
        step, X = fit_step(part, sample)
        sample, fitted = replace(sample, X=X), [*fitted, (part.name, step)]
    return Fitted(Pipeline([*fitted, (name, fit_model(setting, sample)[0])]), classes, present)


def _classify(model: Any, X: Any, labels: np.ndarray) -> Output:
    if (output := declared(model).output(model, X)) is not None:
        return output
    if type(model) is CalibratedClassifierCV:
        return most_probable(model, X)
    probabilities = margins = None
    if hasattr(model, "predict_proba"):
        probabilities = np.asarray(model.predict_proba(X), dtype=float)
    if hasattr(model, "decision_function"):
        margins = np.asarray(model.decision_function(X), dtype=float)
    predicted = np.asarray(model.predict(X)).reshape(X.shape[0])
    if not takes_codes(model):
        codes = np.searchsorted(labels, predicted).clip(max=len(labels) - 1)
        if (labels[codes] != predicted).any():
            raise ValueError("it predicted a class that it was not fitted on")
        predicted = codes
    return Output(predicted.astype(np.intp), probabilities, margins)
