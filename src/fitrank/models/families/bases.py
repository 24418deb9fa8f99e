"""Linear models on a wider basis than the columns themselves."""

lazy from sklearn.preprocessing import PolynomialFeatures

from fitrank.models.family import Family

POLYNOMIAL_REGRESSION = Family(
    name="polynomial_regression",
    summary="Least squares on products of columns",
    basis=lambda: [("poly", PolynomialFeatures(include_bias=False))],
    regressor="sklearn.linear_model.LinearRegression",
    grid={"poly__degree": [2, 3]},
    complexity=3,
)
