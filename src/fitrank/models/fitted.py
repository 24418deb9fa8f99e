"""A blueprint after fitting: typed rows in, an output over all the classes out."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from fitrank.metrics import Output
from fitrank.models.fitting import answer, takes_codes
from fitrank.models.outputs import to_output


@dataclass(frozen=True)
class Fitted:
    """`present` holds the codes of those `classes` that it saw. Both are None in regression."""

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
            return to_output(answer(model, X, None, coded=True), None, 0)
        answers = answer(model, X, self.classes[self.present], takes_codes(model))
        return to_output(answers, self.present, len(self.classes))
