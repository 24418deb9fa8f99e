"""Naive Bayes."""

from dataclasses import dataclass

import numpy as np

from fitrank.models.family import Family
from fitrank.models.stored.forms import Learner


@dataclass(frozen=True, eq=False)
class NaiveBayes(Learner):
    """`means` and `variances` are [class, input]."""

    means: np.ndarray
    variances: np.ndarray
    priors: np.ndarray

    def scores(self, X: np.ndarray) -> np.ndarray:
        distances = [
            (X - mean) ** 2 @ (1 / variance)
            for mean, variance in zip(self.means, self.variances, strict=True)
        ]
        widths = np.log(2 * np.pi * self.variances).sum(axis=1)
        return np.asarray(np.log(self.priors) - (np.column_stack(distances) + widths) / 2)


NAIVE_BAYES = Family(
    name="naive_bayes",
    summary="Gaussian naive Bayes",
    classifier="sklearn.naive_bayes.GaussianNB",
    grid={"var_smoothing": [1e-9, 1e-8, 1e-7]},
    complexity=1.5,
    seconds=lambda model, size: 2e-8 * size.cells,
    stored=lambda model: NaiveBayes(model.theta_, model.var_, model.class_prior_, link="softmax"),
)
