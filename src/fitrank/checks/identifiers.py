"""Columns that name rows rather than describe them."""

import re

import numpy as np
import pandas as pd

from fitrank.data import has_words, is_whole

_MIN_ROWS = 20
_OWNERS = "p|u|s|c|uu|gu|row|user|cust|customer|client|account|patient|order|item|record|member"
_NAMES_A_ROW = re.compile(rf"({_OWNERS})?id|key|identifier|serial")
# A table with one row a year counts up like a row number, and that is its main feature.
_NAMES_A_QUANTITY = re.compile(
    r"[txyn]|(year|quarter|month|week|day|hour|minute|second|time|age|rank|step|period|dose)s?"
)
_LONG_CODE = 8


def is_identifier(column: pd.Series, y: np.ndarray, n_table_rows: int) -> bool:
    """Codes that hardly repeat, or whole numbers that count the rows.

    A measurement can differ in every row too, so other whole numbers must both be called an ID
    and behave like one.
    """
    if column.dtype.kind in "bM" or (known := int(column.count())) < max(_MIN_ROWS, len(y) / 2):
        return False
    words = re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+", str(column.name))
    words = [word.lower() for word in words] or [""]
    named = any(_NAMES_A_ROW.fullmatch(word) for word in (words[0], words[-1]))
    if column.dtype.kind not in "iuf":
        unique = column.nunique() > (0.5 if named else 0.9) * known
        return unique and not has_words(column.dropna().iloc[:: known // 500 + 1].tolist())
    values = column.to_numpy()
    values, y = values[finite := np.isfinite(values)], y[finite]
    if len(values) < _MIN_ROWS or not is_whole(values):
        return False
    span = float(values.max()) - float(values.min()) + 1
    counts_rows = 0.9 * len(values) <= span <= 1.3 * n_table_rows
    counts_rows &= named or not any(map(_NAMES_A_QUANTITY.fullmatch, words))
    if counts_rows and column.nunique() > 0.98 * known:
        return True
    return named and column.nunique() > 0.5 * known and _behaves_like_a_code(values, y)


def _behaves_like_a_code(values: np.ndarray, y: np.ndarray) -> bool:
    """Given out in order, or long and of one length, or telling nothing of the target."""
    shortest, longest = (len(str(int(each))) for each in (values.min(), values.max()))
    if (values[1:] >= values[:-1]).all() or _LONG_CODE <= shortest == longest:
        return True
    ranks = pd.Series(y).rank().to_numpy()[np.argsort(values, kind="stable")]
    parts = np.array_split(ranks - ranks.mean(), 5)
    # Chi-squared with four degrees of freedom, which passes 18.5 by chance once in a thousand.
    return bool(sum(len(part) * part.mean() ** 2 for part in parts) <= 18.5 * ranks.var())
