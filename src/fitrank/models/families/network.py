"""A small neural network."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from fitrank.models.family import Family
from fitrank.models.outputs import most_probable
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


def _stored(model: Any) -> Network:
    return Network(model.coefs_, model.intercepts_, model.activation, link=model.out_activation_)


MLP = Family(
    name="mlp",
    summary="A small neural network",
    classifier="sklearn.neural_network.MLPClassifier",
    regressor="sklearn.neural_network.MLPRegressor",
    fixed={"max_iter": 500},
    grid={"hidden_layer_sizes": [[64], [128, 64]], "alpha": [0.0001, 0.1]},
    complexity=9,
    seconds=lambda model, size: 2e-6 * model.max_iter * size.n_rows,
    output=most_probable,
    stored=_stored,
)
