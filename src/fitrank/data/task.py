"""Whether a target is a quantity or a class, where the user has not said."""

import numpy as np
lazy import pandas as pd

FEW_CLASSES = 20
_MOST_CODES, _ROWS_A_CLASS = 100, 4
_MOST_ROWS, _MOST_COLUMNS, _LABELS_A_COLUMN = 3_000, 100, 5
# How far apart the rows of neighbouring values are, beside those of other pairs. It is 1 for
# arbitrary codes, and at most a quarter where the features move in step with the target.
_IN_ORDER, _IN_NO_ORDER = 0.4, 0.75


def infer_task(
    column: pd.Series, features: pd.DataFrame | None = None, wants_classes: bool = False
) -> tuple[str, str]:
    """The task that a target without gaps suggests, and the reason.

    `wants_classes` says that the rest of the configuration is for classification.
    """
    distinct = column.nunique()
    if column.dtype.kind not in "iuf":
        return "classification", f"holds {distinct:,} labels"
    if distinct <= 2:
        return "classification", f"holds only {distinct} values"
    y = column.to_numpy()
    if distinct > min(_MOST_CODES, len(y) / _ROWS_A_CLASS) or not is_whole(y):
        return "regression", f"holds {distinct:,} different numbers"
    if distinct == 3 or (wants_classes and distinct <= FEW_CLASSES):
        return "classification", f"holds only {distinct} different whole numbers"
    if _are_codes(y, features):
        return "classification", f"holds {distinct} whole numbers that behave like codes"
    return "regression", f"holds {distinct} whole numbers that behave like counts or ratings"


def is_whole(values: np.ndarray) -> bool:
    return values.dtype.kind != "f" or bool(
        np.all((values == np.rint(values)) & (np.abs(values) < 2**53))
    )


def _are_codes(y: np.ndarray, features: pd.DataFrame | None) -> bool:
    values, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
    apart = None if features is None else _neighbours_apart(codes, features)
    if len(values) > FEW_CLASSES:
        numbered = values[0] in (0, 1) and np.ptp(values) < len(values)
        return bool(numbered and counts.min() >= _ROWS_A_CLASS and (apart or 0) > _IN_NO_ORDER)
    if apart is not None and not _IN_ORDER < apart < _IN_NO_ORDER:
        return apart >= _IN_NO_ORDER
    steps = np.diff(values)
    evenly_spaced = counts[1:][steps > steps.min()].sum() <= 0.1 * len(y)
    return not (evenly_spaced and _has_one_peak(counts))


def _has_one_peak(counts: np.ndarray) -> bool:
    """Whether the counts fall away on both sides of the commonest value, allowing for noise."""
    # The square root of a count has a standard error of a half.
    roots, peak = np.sqrt(counts), int(counts.argmax())
    sides = (roots[peak:], roots[peak::-1])
    falls = all((side - np.minimum.accumulate(side)).max() < 2 for side in sides)
    return bool(falls and np.ptp(roots) > 2.5 and counts.max() >= 2 * counts.min())


def _neighbours_apart(codes: np.ndarray, features: pd.DataFrame) -> float | None:
    """By squared distances between the values' mean rows. None where the features do not say."""
    rows = np.random.default_rng(0).permutation(len(codes))[:_MOST_ROWS]
    X, codes = _standardised(features.iloc[rows, :_MOST_COLUMNS]), codes[rows]
    common = np.flatnonzero(np.bincount(codes) >= _ROWS_A_CLASS)
    if len(common) < 3 or not X.shape[1]:
        return None
    members = codes == common[:, None]
    sizes = members.sum(axis=1)
    means = members @ X / sizes[:, None]
    within = ((members @ X**2).sum() - sizes @ (means**2).sum(axis=1)) / (sizes - 1).sum()
    first, second = np.triu_indices(len(common), 1)
    noise = within * (1 / sizes[first] + 1 / sizes[second]) + 1e-9
    distances = ((means[first] - means[second]) ** 2).sum(axis=1) - noise
    # Rare values have noisy means, and the commonest must not settle it alone.
    weights, next_to = np.maximum(noise, np.median(noise)) ** -2, second == first + 1
    near, far = (np.average(distances, weights=weights * pairs) for pairs in (next_to, ~next_to))
    error = np.average(noise, weights=weights) * np.sqrt(2 / X.shape[1])
    return float(near / far) if max(near, far) > 5 * error and far > 0 else None


def _standardised(features: pd.DataFrame) -> np.ndarray:
    """The ranks of numbers and dates, and the commonest labels of text."""
    columns = []
    for _, cells in features.items():
        if cells.dtype == "category":
            codes = cells.array.codes.astype(np.intp) + 1
            columns += [
                codes == code for code in np.argsort(-np.bincount(codes))[:_LABELS_A_COLUMN]
            ]
        # Row numbers follow the target in a file that is sorted by it.
        elif not (cells.sort_index().is_monotonic_increasing and cells.is_unique):
            columns.append(cells.rank(pct=True).fillna(0.5).to_numpy())
    X = np.array(columns, float).reshape(-1, len(features)).T
    X = X[:, np.ptp(X, axis=0) > 0]
    return (X - X.mean(axis=0)) / X.std(axis=0)
