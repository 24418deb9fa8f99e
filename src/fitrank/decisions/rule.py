"""The rule that turns a model's output into decisions, wherever the model is used."""

from dataclasses import dataclass, replace

import numpy as np

from fitrank.decisions.calibration import Calibration
from fitrank.decisions.costs import expected_saving
from fitrank.decisions.scaling import Scaling
from fitrank.decisions.shift import Shift
from fitrank.errors import DataError
from fitrank.metrics import Costs, Output


@dataclass(frozen=True)
class Rule:
    """Calibrate, then decide. `Rule()` changes nothing.

    Without a `calibration`, the model's own probabilities are used. A row is flagged when its
    probability of class `positive` is at or above `threshold`. With `least_cost`, each row gets
    the answer of least expected cost instead. Costs by row meet a constraint through a reward
    `per_hit` and a charge `per_flag`. `shift` moves a regression's predictions.
    """

    threshold: float | None = None
    positive: int = 1
    calibration: Calibration | Scaling | None = None
    least_cost: bool = False
    shift: Shift | None = None
    per_hit: float = 0.0
    per_flag: float = 0.0

    @property
    def decides(self) -> bool:
        """Whether the classes follow from the probabilities, in place of the model's own."""
        return self.threshold is not None or self.least_cost

    def apply(self, output: Output, costs: Costs | None = None) -> Output:
        """The probabilities that users see, and the decisions that follow from them."""
        if self.shift is not None:
            return replace(output, predicted=self.shift.apply(output.predicted))
        if not self.decides:
            return output
        probabilities = self.calibration.apply(output) if self.calibration else output.probabilities
        if probabilities is None:
            raise DataError("This decision rule needs probabilities, and the model gave none.")
        if self.threshold is not None:
            predicted = self._labels(probabilities[:, self.positive] >= self.threshold)
        elif costs is None or costs.cells is None:
            raise DataError("This decision rule needs the costs of the rows that it decides.")
        elif costs.by_row:
            chance = probabilities[:, self.positive]
            saving = expected_saving(costs.cells, self.positive, chance)
            predicted = self._labels(saving + self.per_hit * chance >= self.per_flag)
        else:
            predicted = (probabilities @ costs.cells).argmin(axis=1)
        codes = np.promote_types(output.predicted.dtype, np.min_scalar_type(probabilities.shape[1]))
        return Output(predicted.astype(codes), probabilities, output.margins)

    def _labels(self, flagged: np.ndarray) -> np.ndarray:
        return flagged if self.positive else ~flagged
