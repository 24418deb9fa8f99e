"""Typed columns as NumPy arrays, so that predicting needs no pandas."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy import pandas as pd


@dataclass(frozen=True, eq=False)
class Text:
    """A column of text: each row's position among the distinct labels, or -1 for a gap."""

    codes: np.ndarray
    labels: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | np.ndarray) -> Text:
        return Text(self.codes[rows], self.labels)

    def lookup(self, mapping: Mapping[str, Any], unseen: Any, missing: Any) -> np.ndarray:
        """For each row, what its label maps to."""
        found = [mapping.get(label, unseen) for label in self.labels]
        return np.array([*found, missing])[self.codes]


type Values = dict[str, np.ndarray | Text]
"""Numbers are float64, int64 or bool, and dates are datetime64[us]."""


def to_frame(values: Values) -> pd.DataFrame:
    """Text becomes a category."""
    # A read-only array is a view of the source. A wide frame is faster in one block.
    columns = {
        name: _categorical(each) if isinstance(each, Text) else np.require(each, None, "W")
        for name, each in values.items()
    }
    return pd.DataFrame(columns, copy=len(columns) > 50)


def _categorical(text: Text) -> pd.Categorical:
    labels = pd.Index(pd.array(text.labels, dtype="str"))
    return pd.Categorical.from_codes(text.codes, labels, validate=False)


def from_frame(frame: pd.DataFrame) -> Values:
    """The columns of a frame that is typed already. No cell is read anew."""
    values: Values = {}
    for name, column in frame.items():
        if column.dtype.kind == "O":
            labelled = column.astype("category").array
            values[str(name)] = Text(labelled.codes, labelled.categories.astype("str").tolist())
        else:
            values[str(name)] = column.to_numpy()
    return values
