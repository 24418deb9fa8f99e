"""The first step of automatic preprocessing: every column as numbers."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, TransformerMixin

DATE_PARTS = ("year", "month", "day", "day_of_week", "day_of_year", "hour")
# Keeps scalers and trees, which work in single precision, clear of overflow.
_LARGEST = 1e30


class Numbering(TransformerMixin, BaseEstimator):
    """Text columns as codes, then numbers as they are, then dates as their calendar parts.

    Code 0 is the commonest category. A gap is a category like any other. Those past the first
    `max_categories`, and those not seen in fitting, share the code `max_categories`.
    """

    def __init__(
        self,
        text: tuple[str, ...] = (),
        numbers: tuple[str, ...] = (),
        dates: tuple[str, ...] = (),
        max_categories: int = 250,
    ) -> None:
        self.text = text
        self.numbers = numbers
        self.dates = dates
        self.max_categories = max_categories

    @property
    def width(self) -> int:
        return len(self.text) + len(self.numbers) + len(self.dates) * len(DATE_PARTS)

    def fit(self, X: pd.DataFrame, y: Any = None) -> Numbering:
        self.categories_: list[list[str | None]] = []
        for name in self.text:
            column = X[name].astype("category").array
            counts = np.bincount(column.codes.astype(np.intp) + 1)
            commonest = np.argsort(-counts, kind="stable")[: self.max_categories]
            kept = commonest[counts[commonest] > 0]
            self.categories_.append([column.categories[i - 1] if i else None for i in kept])
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        result = np.empty((len(X), self.width), order="F")
        columns = iter(result.T)
        for name, kept in zip(self.text, self.categories_, strict=True):
            column = X[name].astype("category").array
            code_of = {category: code for code, category in enumerate(kept)}
            # A gap has the code -1, which picks the last entry.
            present = [*column.categories.tolist(), None]
            codes = np.array([code_of.get(category, self.max_categories) for category in present])
            next(columns)[:] = codes[column.codes]
        for name in self.numbers:
            values = next(columns)
            values[:] = X[name].to_numpy(dtype=float, na_value=np.nan)
            values[np.isinf(values)] = np.nan
            np.clip(values, -_LARGEST, _LARGEST, out=values)
        for name in self.dates:
            for part in DATE_PARTS:
                next(columns)[:] = getattr(X[name].dt, part).to_numpy(float, na_value=np.nan)
        return result
