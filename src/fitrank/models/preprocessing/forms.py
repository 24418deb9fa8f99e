"""The forms in which models take their inputs, and the steps that make each."""

from typing import Literal

from fitrank.models.preprocessing.encoder import Encoder
from fitrank.models.preprocessing.imputing import Imputer, Scaler
from fitrank.models.preprocessing.naive_forecast import Method
from fitrank.models.preprocessing.ratios import Ratios
from fitrank.models.preprocessing.skew import Unskew
from fitrank.models.preprocessing.step import Steps

type Form = Literal["native", "engineered", "ordinal", "scaled", "smooth"] | Method
"""docs/preprocessing.md describes each. A naive forecast's only input is that forecast."""


def automatic(encoder: Encoder, form: Form) -> Steps:
    """Every form begins with the same encoder, so that a fold is encoded once for all models."""
    shape = encoder.n_categories, encoder.n_classes
    scale = ("scale", Scaler(n_categories=encoder.n_categories))
    after: dict[Form, Steps] = {
        "native": [],
        "engineered": [("pair", Ratios(*shape))],
        "ordinal": [("impute", Imputer())],
        "scaled": [scale],
        "smooth": [("unskew", Unskew(*shape)), scale],
    }
    return [("encode", encoder), *after[form]]
