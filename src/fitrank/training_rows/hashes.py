"""Hashes by which to tell whether a model was trained on some rows, without storing any."""

import math
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
lazy import pandas as pd

from fitrank.tables import Column

_MOST_HASHES = 1 << 15


@dataclass(frozen=True)
class RowHashes:
    """The low halves of the smallest 64-bit hashes, which are those with a high half up to `top`.

    A row's hash decides whether it is in this sample, so any other table can be sampled alike.
    `repeats` is the share of the training rows that have a twin among them, which estimates how
    often a new row equals one of them by chance.
    """

    top: int
    stored: str
    repeats: float
    rows: int

    def find(self, hashes: np.ndarray) -> tuple[int, int]:
        """How many of these `row_hashes` are a training row's, and how many could be looked up."""
        sampled = hashes[hashes >> 32 <= self.top].astype(np.uint32)
        known = np.frombuffer(b64decode(self.stored), "<u4")
        return int(np.isin(sampled, known).sum()), len(sampled)

    def beyond_chance(self, found: int, looked_up: int) -> bool:
        """Whether new rows would seldom equal so many training rows, or share their hashes."""
        chance = self.repeats + len(b64decode(self.stored)) / 4 / 2**32
        # Twins come in pairs, which doubles the variance of their share.
        variance = chance * (1 - chance) * (looked_up + 2 * looked_up**2 / self.rows)
        return bool(found > looked_up * chance + 3.5 * math.sqrt(variance))


def row_hashes(columns: Sequence[Column], frame: pd.DataFrame) -> np.ndarray:
    """Numbers count in single precision, so that a trip through a file changes nothing."""
    hashes = np.zeros(len(frame), np.uint64)
    for column in columns:
        cells = frame[column.name]
        if column.kind == "number":
            with np.errstate(over="ignore"):
                values = cells.to_numpy(float).astype(np.float32) + np.float32(0)
            cells = pd.Series(np.where(np.isnan(values), np.float32(np.inf), values))
        elif column.kind == "date":
            cells = cells.dt.as_unit("us")
        own = pd.util.hash_pandas_object(cells, index=False).to_numpy()
        hashes = pd.util.hash_array(hashes + own + np.uint64(1))
    return hashes


def hash_rows(columns: Sequence[Column], frame: pd.DataFrame, rows: np.ndarray) -> RowHashes:
    """Of these `rows` of the typed frame. The target is left out, so a hash cannot give it away."""
    distinct, counts = np.unique(row_hashes(columns, frame)[rows], return_counts=True)
    top = int(distinct[_MOST_HASHES] >> 32) - 1 if len(distinct) > _MOST_HASHES else 2**32 - 1
    stored = b64encode(distinct[distinct >> 32 <= top].astype("<u4").tobytes()).decode()
    return RowHashes(top, stored, float(counts[counts > 1].sum() / len(rows)), len(rows))
