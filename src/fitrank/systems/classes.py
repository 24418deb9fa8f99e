"""Labels of any type as class codes."""

from functools import reduce
from itertools import count
from typing import Any

import numpy as np

from fitrank.data import find_label, list_classes
from fitrank.systems.inputs import Input, as_numbers

MAX_CLASSES = 100_000
ZERO_ONE = [0, 1]


def is_missing(label: Any) -> bool:
    return label is None or (not isinstance(label, str) and str(label) in ("nan", "<NA>", "NaT"))


def _whole(data: Input, values: np.ndarray) -> np.ndarray:
    with np.errstate(invalid="ignore"):
        whole = values.astype(np.int64)
    if (odd := whole != values).any():
        as_numbers(data, values)
        data.fail(
            odd.argmax(),
            f"{values[odd.argmax()]:g} is not a class. This metric judges classes: apply a "
            "threshold first, or choose one for scores (roc_auc) or for numbers (r2).",
        )
    return whole


def _as_words(text: np.ndarray) -> list[np.ndarray]:
    """Fixed-width text as columns of integers, which NumPy compares many times faster.

    pandas and Arrow convert such text before they encode it, and take 30 times as long.
    """
    letters = np.ascontiguousarray(text).view(np.uint32)
    narrow = np.min_scalar_type(letters.max())
    width = text.itemsize // 4 * narrow.itemsize
    packed = np.zeros(len(letters) + 8, narrow)
    packed[:-8] = letters
    return [
        np.ndarray(len(text), "<u8", packed, start, (width,))
        & np.uint64(256 ** min(8, width - start) - 1)
        for start in range(0, width, 8)
    ]


def _by_comparison(values: np.ndarray, most: int) -> tuple[np.ndarray, list] | None:
    """Codes from one comparison a class, if a glance finds all the classes and they are few."""
    step, kind = len(values) // 50 + 1, values.dtype.kind
    rows = dict(zip(values[::step].tolist(), count(0, step)))
    if not 2 <= len(rows) <= most or (kind == "f" and not all(x.is_integer() for x in rows)):
        return None
    found = sorted(rows)
    columns = _as_words(values) if kind == "U" and len(values) > 2000 else [values]
    members = [
        reduce(np.logical_and, (column == column[rows[label]] for column in columns))
        for label in found
    ]
    if sum(map(np.count_nonzero, members)) < len(values):
        return None
    codes = members[1].view(np.uint8)
    for code in range(2, len(found)):
        codes += members[code].view(np.uint8) * code
    return codes, [int(label) for label in found] if kind == "f" else found


def _by_counting(values: np.ndarray, bits: int) -> tuple[np.ndarray, list] | None:
    """Codes for whole numbers that lie close together."""
    if np.can_cast(values.dtype, np.intp):
        values = values.astype(np.intp, copy=False)
    low, high = (0, bits) if 0 < bits < 256 else (int(values.min()), int(values.max()))
    if high - low >= MAX_CLASSES:
        return None
    values = (values - low if low else values).astype(np.intp, copy=False)
    present = np.bincount(values) > 0
    codes = values if present.all() else (present.cumsum() - 1).take(values)
    return codes, [low + each for each in np.flatnonzero(present).tolist()]


def encode(data: Input, values: np.ndarray) -> tuple[np.ndarray, list]:
    """Codes, and the sorted classes that they stand for. Labels 0 and 1 always make two."""
    kind = values.dtype.kind
    if kind == "b":
        return values.view(np.uint8), [False, True]
    if kind in "fU" and (found := _by_comparison(values, 16)):
        return found
    if kind in "iuf":
        values = _whole(data, values) if kind == "f" else values
        # One pass finds the commonest case, in which the labels are their own codes.
        bits = int(np.bitwise_or.reduce(values))
        if 0 <= bits <= 1:
            return values.astype(np.uint8), ZERO_ONE
        if found := _by_comparison(values, 2) or _by_counting(values, bits):
            return found
    return _encode_objects(data, values.tolist())


def _encode_objects(data: Input, labels: list) -> tuple[np.ndarray, list]:
    try:
        found = list(dict.fromkeys(labels))
    except TypeError:
        data.fail(0, "each row must hold one label.")
    if any(map(is_missing, found)):
        data.fail([*map(is_missing, labels)].index(True), "the label is missing.")
    if len(found) > MAX_CLASSES:
        data.fail(labels.index(found[MAX_CLASSES]), f"there are over {MAX_CLASSES:,} classes.")
    try:
        found.sort()
    except TypeError:
        odd = next((i for i, x in enumerate(labels) if type(x) is not type(labels[0])), 0)
        data.fail(odd, f"{labels[odd]!r} and {labels[0]!r} are labels of different types.")
    codes = {label: code for code, label in enumerate(found)}
    return np.fromiter(map(codes.__getitem__, labels), np.intp, len(labels)), found


def recode(
    data: Input, values: np.ndarray, classes: list, closed: bool, loose: bool
) -> tuple[np.ndarray, list]:
    """Predicted labels as codes of the true classes, with new ones added unless `closed`.

    If `loose`, as in a file, Yes stands for yes. In memory, that difference is the user's own.
    """
    codes, found = encode(data, values)
    if found == classes:
        return codes, classes
    known = {label: code for code, label in enumerate(classes)}
    extended, mapping = list(classes), np.zeros(len(found), np.intp)
    used = np.flatnonzero(np.bincount(codes)).tolist()
    for code in used:
        label = found[code]
        target = known.get(label)
        if target is None and len(classes) * len(used) <= 10**6:
            target = find_label(label, classes)
            if target is not None and not loose and {type(label), type(classes[target])} == {str}:
                data.fail(
                    (codes == code).argmax(), f'the truth spells "{label}" as "{classes[target]}".'
                )
        if target is None:
            target = len(extended)
            extended.append(label)
        mapping[code] = target
    foreign = isinstance(extended[-1], str) != isinstance(classes[0], str)
    if len(extended) > len(classes) and (closed or foreign):
        row = (mapping[codes] >= len(classes)).argmax()
        data.fail(row, f'"{found[codes[row]]}" is not one of the classes: {list_classes(classes)}.')
    return mapping.take(codes), extended
