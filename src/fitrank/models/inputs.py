"""The frame that a pipeline is given, in training and ever after."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

from fitrank.models.preprocessing import as_numbers
from fitrank.tables import Column, Kind, Text


def input_kind(column: Column) -> Kind:
    return "number" if column.is_flag else column.kind


def model_inputs(frame: pd.DataFrame, columns: Sequence[Column]) -> pd.DataFrame:
    """These columns of a typed frame, with true and false as 1 and 0."""
    inputs = frame[[column.name for column in columns]]
    for column in columns:
        if column.is_flag:
            cells = inputs[column.name].array
            inputs[column.name] = as_numbers(Text(cells.codes, cells.categories))
    return inputs


class AsGiven(TransformerMixin, BaseEstimator):
    """Text columns in the dtypes that they came in, for a pipeline that picks columns by dtype."""

    def __init__(self, dtypes: Mapping[str, str]) -> None:
        self.dtypes = dtypes

    def fit(self, X: pd.DataFrame, y: Any = None) -> AsGiven:
        return self

    def transform(self, X: pd.DataFrame) -> pd.DataFrame:
        return X.astype(self.dtypes)
