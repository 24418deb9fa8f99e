"""A model as a scikit-learn estimator: raw rows in, the user's own labels out."""

import warnings
from functools import cached_property
from os import PathLike
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.exceptions import NotFittedError
from sklearn.utils.metaestimators import available_if
lazy import pandas as pd
lazy from sklearn.ensemble import VotingClassifier, VotingRegressor
lazy from sklearn.pipeline import Pipeline
lazy from sklearn.preprocessing import LabelEncoder

from fitrank.errors import DataError
from fitrank.predictor.card import Card
from fitrank.predictor.model import Model
from fitrank.predictor.model_file import open_model
from fitrank.tables import Values, count_rows, quoted, to_frame
lazy from fitrank.models import fit_pipeline
lazy from fitrank.predictor.trust import Trust
lazy from fitrank.tables import read_table
lazy from fitrank.training_rows import profile_columns

_BLEND = "fitrank_blend"


def load_model(path: str | PathLike[str], trust: Trust = ()) -> Estimator:
    """The model in a results folder or a model file.

    `trust` gives further types that it may hold, as classes or by their full names. Trusting a
    type imports its module, and so runs that code.
    """
    return Estimator.around(open_model(path, trust))


class Estimator(BaseEstimator, Model):
    def __init__(self, pipeline: Pipeline, card: Card) -> None:
        self.pipeline = pipeline
        self.card = card

    @staticmethod
    def around(model: Model) -> Estimator:
        kind = Regressor if model.classes is None else Classifier
        return kind.__new__(kind)._holding(model)

    def _holding(self, model: Model) -> Self:
        # scikit-learn leaves attributes of its own on an estimator, which must outlast a fit.
        own = {name: each for name, each in vars(self).items() if not _is_cached(name)}
        self.__dict__ = own | vars(model)
        self.feature_names_in_ = np.array([column.name for column in self.card.columns], object)
        self.n_features_in_ = len(self.feature_names_in_)
        return self

    @cached_property
    def pipeline(self) -> Pipeline:
        """A blend's has one step, a voting estimator of its members' pipelines."""
        pipelines = [member.pipeline for member in self.members]
        if len(pipelines) == 1:
            return pipelines[0]
        named = [(f"member{number}", each) for number, each in enumerate(pipelines, 1)]
        if (present := self.members[0].present) is None:
            voting = VotingRegressor(named, weights=list(self.weights))
        else:
            voting = VotingClassifier(named, voting="soft", weights=list(self.weights))
            voting.le_ = LabelEncoder().fit(np.arange(len(present)))
            voting.classes_ = voting.le_.classes_
        voting.estimators_, voting.named_estimators_ = pipelines, dict(named)
        return Pipeline([(_BLEND, voting)])

    def __sklearn_is_fitted__(self) -> bool:
        return "members" in vars(self)

    def __getstate__(self) -> dict[str, Any]:
        return Model.__getstate__(self)

    def fit(self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None) -> Self:
        """Fit the same pipeline on other rows. The decision rule stays as it is.

        The run's weight, group and time columns are taken from `X`, unless given here. What the
        run measured is about the old rows, so there are no intervals or monitoring after.
        """
        card, y, values = self.card, np.asarray(y), Model.typed(self, X)
        weight = self._column(X, card.weight, "sample_weight", sample_weight)
        groups = self._column(X, card.group, "groups", groups)
        time = self._column(X, card.time, "time", None)
        n_rows = count_rows(values)
        for name, own in (("y", y), ("sample_weight", weight), ("groups", groups)):
            if own is not None and len(own) != n_rows:
                raise DataError(f"X has {n_rows:,} rows, and {name} has {len(own):,}.")
        classes = np.unique(y) if isinstance(self, Classifier) else None
        pipelines, weights = [clone(self.pipeline)], None
        if voting := pipelines[0].named_steps.get(_BLEND):
            pipelines, weights = [each for _, each in voting.estimators], voting.weights
        rows = to_frame(self.inputs(values)), y.astype(float) if classes is None else y
        weight = None if weight is None else weight.astype(float)
        fitted = [fit_pipeline(each, *rows, classes, weight, groups, time) for each in pipelines]
        profile = profile_columns(card.inputs, to_frame(values), np.arange(n_rows))
        return self._holding(Model.of(fitted, card.unmeasured(profile), weights))

    def _column(self, X: Any, name: str | None, role: str, given: Any) -> np.ndarray | None:
        if given is not None or name is None:
            return None if given is None else np.asarray(given)
        frame = read_table(X, self.card.read_options, only=[name]).frame
        if name not in frame:
            message = (
                f"The run took its {role} from {quoted(name)}, which X lacks. This fit has none."
            )
            warnings.warn(message, stacklevel=3)
            return None
        cells = frame[name]
        if role != "groups" and cells.isna().any():
            raise DataError(f"{quoted(name)} gives each row its {role}, and has gaps. Fill them.")
        if cells.dtype.kind == "M":
            return np.asarray(cells.to_numpy("datetime64[s]").astype(float))
        return np.asarray(cells.factorize()[0] if role == "groups" else cells)

    def typed(self, rows: Any) -> Values:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError("This is an unfitted copy of a model. Call fit first.")
        values = super().typed(rows)
        for doubt in self.limits.doubts(values):
            warnings.warn(doubt, stacklevel=3)
        return values

    def contributions(self, X: Any, label: Any = None) -> pd.DataFrame:
        """Each column's effect on each row, and `baseline`. A row adds up to the model's answer.

        `attrs` says on which `scale`, for which class (`label`), and whether they are `exact`.
        """
        values, known = self.typed(X), list(getattr(self, "classes_", ()))
        if self.classes is not None and label in known:
            label = self.classes.tolist()[known.index(label)]
        found = self.explain(values, label)
        renamed = "baseline"
        while renamed in found.columns:
            renamed += "_input"
        names = [renamed if name == "baseline" else name for name in found.columns]
        index = X.index if isinstance(X, pd.DataFrame) else None
        cells = np.column_stack([found.effects, found.baseline])
        frame = pd.DataFrame(cells, index, [*names, "baseline"])
        frame.attrs = {"scale": found.scale, "label": found.label, "exact": found.exact}
        return frame


def _is_cached(name: str) -> bool:
    return isinstance(getattr(Estimator, name, None), cached_property)


class Regressor(RegressorMixin, Estimator):
    def predict(self, X: Any) -> np.ndarray:
        return self.output(self.typed(X)).predicted

    def predict_interval(self, X: Any, level: float = 0.9) -> np.ndarray:
        """Columns low and high, between which that share of the true values falls."""
        intervals, values = self.card.intervals_at(level), self.typed(X)
        return intervals.around(self.output(values).predicted, level, values).T


def _gives_probabilities(model: Classifier) -> bool:
    if model.__sklearn_is_fitted__():
        return model.gives_probabilities
    return model.card.rule.calibration is not None or hasattr(model.pipeline, "predict_proba")


def _gives_margins(model: Classifier) -> bool:
    if model.__sklearn_is_fitted__():
        return len(model.members) == 1 and model.members[0].gives[1]
    return hasattr(model.pipeline[-1], "decision_function")


class Classifier(ClassifierMixin, Estimator):
    @property
    def classes_(self) -> np.ndarray:
        return self.card.target.as_given(np.asarray(self.classes))

    @property
    def threshold_(self) -> float | None:
        """A row is flagged when its probability of the positive class is at or above this."""
        return self.card.rule.threshold

    def predict(self, X: Any) -> np.ndarray:
        codes = self.output(self.typed(X)).predicted
        return np.asarray(self.classes_[codes])

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        return np.asarray(self.output(self.typed(X)).probabilities)

    @available_if(_gives_margins)
    def decision_function(self, X: Any) -> np.ndarray:
        return np.asarray(self.own_output(self.typed(X)).margins)
