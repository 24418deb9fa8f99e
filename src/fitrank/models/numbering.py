"""The first step of automatic preprocessing in a model of format 1, whose file names this class."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from fitrank.models.preprocessing import Encoder, from_numbering


class Numbering(TransformerMixin, BaseEstimator):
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

    def fit(self, X: Any, y: Any = None) -> Self:
        counted = Encoder(dict.fromkeys(self.text, "category"), self.max_categories)
        self.categories_ = counted.fit(X).categories_ if self.text else []
        return self

    def transform(self, X: Any) -> np.ndarray:
        columns = self.text, self.numbers, self.dates
        return from_numbering(*columns, self.max_categories, self.categories_).transform(X)
