"""A small neural network."""

from fitrank.models.family import Family
from fitrank.models.outputs import most_probable
from fitrank.models.stored.networks import network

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
    stored=network,
)
