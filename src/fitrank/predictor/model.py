"""The model that a run leaves: raw rows in, the user's own labels out."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin, clone
from sklearn.pipeline import Pipeline
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from fitrank.metrics import Costs, Output
from fitrank.models import Fitted, gives_margins, model_inputs, takes_codes
from fitrank.predictor.card import Card
from fitrank.predictor.refusals import Refused, answer_or_refuse
from fitrank.tables import conform


class Model(BaseEstimator):
    """A pipeline with the reading before it and the decision rule after it."""

    def __init__(self, pipeline: Pipeline, card: Card) -> None:
        self.pipeline = pipeline
        self.card = card

    @staticmethod
    def of(fitted: Fitted, card: Card) -> Model:
        kind = Regressor if fitted.classes is None else Classifier
        return kind(fitted.pipeline, card)._holding(fitted)

    def _holding(self, fitted: Fitted) -> Self:
        self.fitted_ = fitted
        self.feature_names_in_ = np.array([column.name for column in self.card.columns], object)
        self.n_features_in_ = len(self.feature_names_in_)
        return self

    def fit(self, X: Any, y: Any) -> Self:
        """Fit the same pipeline on other rows. The decision rule stays as it is.

        What the run measured is about the old rows, so there are no intervals or monitoring after.
        """
        pipeline, y, classes, present = clone(self.pipeline), np.asarray(y), None, None
        if isinstance(self, Classifier):
            classes, codes = np.unique(y, return_inverse=True)
            y, present = codes if takes_codes(pipeline[-1]) else y, np.arange(len(classes))
        pipeline.fit(model_inputs(self.typed(X), self.card.inputs), y)
        self.pipeline, self.card = pipeline, self.card.unmeasured()
        return self._holding(Fitted(pipeline, classes, present))

    def typed(self, X: Any) -> pd.DataFrame:
        """Raw rows with each needed column read as it was in training."""
        return conform(X, self.card.columns, self.card.read_options)

    def own_output(self, typed: pd.DataFrame) -> Output:
        """The pipeline's answers, before the decision rule."""
        check_is_fitted(self)
        fitted, card = self.fitted_, self.card
        return answer_or_refuse(
            lambda rows: fitted.output(model_inputs(rows, card.inputs)), typed, card
        )

    def output(self, typed: pd.DataFrame) -> Output:
        rule, own = self.card.rule, self.own_output(typed)
        return rule.apply(own, self.costs(typed) if rule.least_cost else None)

    def costs(self, typed: pd.DataFrame) -> Costs | None:
        card, classes = self.card, self.fitted_.classes
        for column in card.cost_columns:
            if column.name in typed and (gaps := typed[column.name].isna()).any():
                problem = "the cell is missing, and each row is decided by its own cost. Fill it."
                raise Refused(int(gaps.argmax()), column.name, problem)
        labels = np.array([]) if classes is None else classes
        return card.costs.resolve(labels, card.positive, typed) if card.costs else None


class Regressor(RegressorMixin, Model):
    def predict(self, X: Any) -> np.ndarray:
        return self.output(self.typed(X)).predicted

    def predict_interval(self, X: Any, level: float = 0.9) -> np.ndarray:
        """Columns low and high, between which that share of the true values falls."""
        return np.column_stack(self.card.spread_for(level).around(self.predict(X), level))


def _gives_probabilities(model: Classifier) -> bool:
    rule = model.card.rule
    decides = rule.threshold is not None or rule.least_cost
    return decides or hasattr(model.pipeline[-1], "predict_proba")


class Classifier(ClassifierMixin, Model):
    @property
    def classes_(self) -> np.ndarray:
        return np.asarray(self.fitted_.classes)

    @property
    def threshold_(self) -> float | None:
        """A row is flagged when its probability of the positive class is at or above this."""
        return self.card.rule.threshold

    def predict(self, X: Any) -> np.ndarray:
        return np.asarray(self.classes_[self.output(self.typed(X)).predicted])

    @available_if(_gives_probabilities)
    def predict_proba(self, X: Any) -> np.ndarray:
        return np.asarray(self.output(self.typed(X)).probabilities)

    @available_if(lambda model: gives_margins(model.pipeline[-1]))
    def decision_function(self, X: Any) -> np.ndarray:
        return np.asarray(self.own_output(self.typed(X)).margins)
