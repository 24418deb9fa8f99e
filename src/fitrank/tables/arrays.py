"""Between Arrow and NumPy.

Arrow's own `array`, `scalar` and `to_numpy` import pandas, which takes longer than all the rest of
a small prediction. So does any of its functions that is given a Python or NumPy value.
"""

from collections.abc import Iterable

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TEXT = pa.large_string()


def texts(words: Iterable[str]) -> pa.Array:
    encoded = [word.encode(errors="backslashreplace") for word in words]
    offsets = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(TEXT, len(encoded), buffers)


def text(word: str) -> pa.Scalar:
    return texts([word])[0]


def text_buffers(cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    """Where each cell starts and the last one ends, and the bytes. Neither is a copy."""
    _, offsets, content = cells.buffers()
    kind = np.int64 if cells.type == TEXT else np.int32
    ends = np.frombuffer(offsets, kind, cells.offset + len(cells) + 1)
    return ends[cells.offset :], np.frombuffer(content or b"", np.uint8)


def initials(cells: pa.ChunkedArray) -> np.ndarray:
    """The first byte of each text, or 0. Many times quicker than any of Arrow's tests of text."""
    found = [np.empty(0, np.uint8)]
    for ends, content in map(text_buffers, filter(len, cells.chunks)):
        first = content.take(ends[:-1], mode="clip") if len(content) else np.uint8(0)
        found.append(first * (ends[:-1] < ends[1:]))
    return np.concatenate(found)


def to_arrow(values: np.ndarray) -> pa.Array:
    """Numbers, bools, dates or durations. NaN and NaT become null."""
    if values.dtype == bool:
        return to_arrow(values.view(np.uint8)).cast(pa.bool_())
    content = pa.py_buffer(np.ascontiguousarray(values).view(np.uint8))
    array = pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, content])
    return without(array, gaps) if (gaps := values != values).any() else array


def without(array: pa.Array, gaps: np.ndarray) -> pa.Array:
    """With nulls in these places."""
    return pc.if_else(to_arrow(gaps), pa.nulls(1, array.type)[0], array)


def to_numpy(array: pa.Array | pa.ChunkedArray) -> np.ndarray:
    """Numbers, bools, timestamps or durations. Null becomes NaN, False or NaT."""
    if isinstance(array, pa.ChunkedArray):
        chunks = array.chunks or [pa.nulls(0, array.type)]
        return np.concatenate([to_numpy(chunk) for chunk in chunks])
    kind = array.type
    gap: np.ndarray = np.array([np.nan])
    if pa.types.is_boolean(kind):
        array, gap = array.cast(pa.uint8()), np.array([False])
    elif pa.types.is_temporal(kind):
        letter = "M" if pa.types.is_timestamp(kind) else "m"
        array, gap = array.view(pa.int64()), np.array(["NaT"], f"{letter}8[{kind.unit}]")
    elif array.null_count:
        array = array.cast(pa.float64(), safe=False)
    else:
        return np.from_dlpack(array)
    if array.null_count:
        filler = pa.Array.from_buffers(array.type, 1, [None, pa.py_buffer(gap.tobytes())])
        array = pc.coalesce(array, filler[0])
    return np.from_dlpack(array).view(gap.dtype)


def keep[Rows: (pa.Array, pa.ChunkedArray, pa.Table)](rows: Rows, wanted: np.ndarray) -> Rows:
    """Those of a mask, or at these positions."""
    return (rows.filter if wanted.dtype == bool else rows.take)(to_arrow(wanted))


def try_cast[Rows: (pa.Array, pa.ChunkedArray)](cells: Rows, kind: pa.DataType) -> Rows | None:
    """The cells as this type, if it holds every one exactly."""
    try:
        if len(cells) > 100:
            cells[:100].cast(kind)  # a cast that fails is slow, so most fail here
        return cells.cast(kind)
    except pa.ArrowInvalid:
        return None


def matches(values: pa.Array, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(values, pattern))


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def among(values: pa.Array | pa.ChunkedArray, words: Iterable[str]) -> np.ndarray:
    return to_numpy(pc.is_in(values, texts(words).cast(values.type)))
