"""Text in sorted order, quickly enough for a column of a million identifiers."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from fitrank.tables.cells import TEXT

_WORTH_KEYS = 10_000
_FIRST_BYTES = np.array([2**64 - 256 ** (8 - n) for n in range(9)], np.uint64)


def sort_order(values: pa.Array) -> np.ndarray:
    """Integers sort ten times as fast as text, so Arrow is left only what their keys tie on."""
    if len(values) < _WORTH_KEYS:
        return pc.sort_indices(values).to_numpy().astype(np.intp)
    keys = _keys(values.cast(TEXT))
    order = keys.argsort()
    repeats = np.diff(keys[order]) == 0
    tied = np.append(repeats, False) | np.append(False, repeats)
    rows = np.sort(order[tied])
    order[tied] = rows[pc.sort_indices(values.take(rows)).to_numpy()]
    return order


def _keys(values: pa.LargeStringArray) -> np.ndarray:
    """The eight bytes after those that all the values start with, as a number."""
    ends = [end.encode() for end in pc.min_max(values).as_py().values()]
    _, offsets, content = values.buffers()
    bounds = np.frombuffer(offsets, np.int64, len(values) + 1, values.offset * 8)
    starts = bounds[:-1] + [*map(int.__eq__, *ends), False].index(False)
    padded = np.concatenate([np.frombuffer(content, np.uint8), np.zeros(8, np.uint8)])
    windows = np.ndarray(len(padded) - 7, ">u8", padded, strides=(1,))
    return windows[starts] & _FIRST_BYTES[np.minimum(bounds[1:] - starts, 8)]
