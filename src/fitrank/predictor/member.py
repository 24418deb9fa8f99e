"""One fitted pipeline of a model, as a library's live objects or as plain data."""

import logging
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
lazy from sklearn.pipeline import Pipeline

from fitrank.metrics import Output
from fitrank.tables import Values, to_frame
lazy from fitrank.models import (
    Fitted,
    StoredPipeline,
    over_all_classes,
    restored_pipeline,
    stored_pipeline,
)
lazy from fitrank.ranking import mix

# A field's annotation is evaluated at once, and an alias is not.
type Live = Pipeline

# Some libraries work in single precision.
_TOLERANCE = 1e-4


@dataclass(frozen=True, eq=False)
class FittedMember:
    """It has `live` or `stored`. `present` holds the codes of those `classes` that it saw."""

    classes: np.ndarray | None
    present: np.ndarray | None
    live: Live | None = None
    stored: StoredPipeline | None = None

    @cached_property
    def pipeline(self) -> Pipeline:
        return restored_pipeline(self.stored) if self.stored else self.live

    @property
    def gives(self) -> tuple[bool, bool]:
        """Whether it has probabilities, and whether it has margins."""
        if self.stored:
            return self.stored.learner.gives
        last = self.pipeline[-1]
        return hasattr(last, "predict_proba"), hasattr(last, "decision_function")

    def output(self, inputs: Values, encoded: dict[bytes, Any]) -> Output:
        if self.stored:
            return self.output_of(self.stored.scores(inputs, encoded))
        return Fitted(self.live, self.classes, self.present).output(to_frame(inputs))

    def output_of(self, scores: np.ndarray) -> Output:
        """Over all the classes, from the scores of its stored learner."""
        assert self.stored
        own = self.stored.learner.output(scores)
        if self.classes is None:
            return own
        return over_all_classes(own, self.present, len(self.classes))

    def as_plain(self, inputs: Values) -> FittedMember:
        """As plain data, if it has such a form and that gives the same answers to these rows."""
        if self.stored:
            return self
        try:
            plain = replace(self, live=None, stored=stored_pipeline(self.live))
            return plain if self._agrees_with(plain, inputs) else self
        except Exception:  # a later library, or an unusual option, may fail in any way
            logging.getLogger("fitrank").debug("A pipeline has no plain form:", exc_info=True)
            return self

    def _agrees_with(self, other: FittedMember, inputs: Values) -> bool:
        try:
            with warnings.catch_warnings(action="ignore"):
                expected = numbers_of(self.output(inputs, {}))
        except ValueError:
            # The rows are made up, and a strict encoder may refuse them.
            return True
        found, margin = numbers_of(other.output(inputs, {})), _TOLERANCE * abs(expected).max()
        return found.shape == expected.shape and np.allclose(found, expected, 0, margin)


def mixed(outputs: Sequence[Output], weights: Sequence[float]) -> Output:
    """A lone member keeps its margins and its own way with ties."""
    return mix(outputs, weights) if len(outputs) > 1 else outputs[0]


def numbers_of(output: Output) -> np.ndarray:
    """Its finest answers, as [row, answer]. A label can turn on the last bit of a score."""
    found = (output.probabilities, output.margins, output.predicted)
    return next(each for each in found if each is not None).reshape(len(output), -1)
