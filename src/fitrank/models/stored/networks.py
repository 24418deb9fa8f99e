"""Multi-layer perceptrons."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitrank.models.stored.forms import Learner, expit

_ACTIVATIONS: frozendict[str, Callable[[np.ndarray], np.ndarray]] = frozendict(
    identity=np.asarray, logistic=expit, tanh=np.tanh, relu=lambda x: np.maximum(x, 0)
)


@dataclass(frozen=True, eq=False)
class Network(Learner):
    weights: list[np.ndarray]
    biases: list[np.ndarray]
    activation: str

    def scores(self, X: Any) -> np.ndarray:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            X = _ACTIVATIONS[self.activation](X @ weights + biases)
        return np.asarray(X @ self.weights[-1] + self.biases[-1])


def network(model: Any) -> Network:
    return Network(model.coefs_, model.intercepts_, model.activation, link=model.out_activation_)
