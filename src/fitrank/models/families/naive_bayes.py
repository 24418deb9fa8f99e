"""Naive Bayes."""

from fitrank.models.family import Family
from fitrank.models.stored.linear import naive_bayes

NAIVE_BAYES = Family(
    name="naive_bayes",
    summary="Gaussian naive Bayes",
    classifier="sklearn.naive_bayes.GaussianNB",
    grid={"var_smoothing": [1e-9, 1e-8, 1e-7]},
    complexity=1.5,
    seconds=lambda model, size: 2e-8 * size.cells,
    stored=naive_bayes,
)
