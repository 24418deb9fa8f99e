"""Linear models on a wider basis than the columns themselves."""

from dataclasses import replace

lazy from sklearn.kernel_approximation import Nystroem
lazy from sklearn.preprocessing import PolynomialFeatures

from fitrank.models.family import Family
from fitrank.models.preprocessing import Relevance, Splines

POLYNOMIAL_REGRESSION = Family(
    name="polynomial_regression",
    summary="Least squares on products of columns",
    basis=lambda task: [("poly", PolynomialFeatures(include_bias=False))],
    regressor="sklearn.linear_model.LinearRegression",
    grid={"poly__degree": [2, 3]},
    complexity=3,
)
GAM = Family(
    name="gam",
    summary="A curve for each column, added up",
    basis=lambda task: [("splines", Splines())],
    classifier="sklearn.linear_model.LogisticRegression",
    regressor="sklearn.linear_model.Ridge",
    fixed={"max_iter": 1000},
    grid={"linear__alpha": [1, 10, 100]},
    complexity=2.5,
    promise=2,
    form="smooth",
)
POISSON_GAM = replace(
    GAM,
    name="poisson_gam",
    summary="Counts, with a curve for each column, multiplied",
    classifier=None,
    regressor="sklearn.linear_model.PoissonRegressor",
    grid={"linear__alpha": [0.001, 0.01, 0.1]},
)
NYSTROEM = replace(
    GAM,
    name="nystroem",
    summary="An RBF kernel on the columns that matter, at any number of rows",
    basis=lambda task: [
        ("relevance", Relevance(classes=task == "classification")),
        ("kernel", Nystroem(n_components=300)),
    ],
    grid={"kernel__gamma": [0.1, 0.5], "linear__alpha": [0.003, 0.03, 0.3]},
    complexity=5,
)
