"""Finding the columns that add up to the target."""

import numpy as np

_MAX_TERMS = 60
_MAX_TERMS_WIDE = 20


def unit_sum(values: np.ndarray, y: np.ndarray) -> np.ndarray | None:
    """Weights of 1, -1 and 0 with which two or more columns give `y`, up to a constant."""
    missing = ~np.isfinite(values)
    # A gap in a part may hide a number that the total includes, or may stand for none.
    attempts = [np.ones(len(y), bool)]
    if missing.any():
        attempts.append(~missing[:, missing.mean(axis=0) < 0.3].any(axis=1))
    for rows in attempts:
        if rows.sum() < 20:
            continue
        filled = np.where(missing[rows], 0, values[rows])
        weights = _fit(filled, y[rows])
        weights = np.where(np.abs(np.abs(weights) - 1) < 0.05, np.sign(weights), 0)
        if np.count_nonzero(weights) >= 2 and adds_up(filled @ weights, y[rows]):
            return weights
    return None


def adds_up(total: np.ndarray, y: np.ndarray) -> bool:
    """Whether they are equal but for a constant, rounding and the odd mistyped row."""
    residual = y - total
    residual -= np.median(residual)
    deviation = np.abs(y - np.median(y)).mean()
    close = np.abs(residual) <= 2e-3 * deviation
    return bool(close.mean() >= 0.99 and np.abs(residual).mean() < 0.05 * deviation)


def _fit(values: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Least squares on columns chosen one by one, which copes with wide and collinear tables."""
    centred, residual = values - values.mean(axis=0), y - y.mean()
    lengths = np.sqrt(np.einsum("ij,ij->j", centred, centred))
    centred /= np.where(lengths > 0, lengths, 1)
    target, unexplained = residual, (lengths > 0).astype(float)
    most = _MAX_TERMS if values.shape[1] <= 500 else _MAX_TERMS_WIDE
    basis = np.zeros((min(most, values.shape[1], len(y) // 2), len(y)))
    overlap, chosen = residual @ centred, list[int]()
    for step in range(len(basis)):
        gain = np.where(unexplained > 1e-12, overlap**2 / np.maximum(unexplained, 1e-12), 0)
        if not gain.max() > 0 or residual @ residual <= 1e-14 * (target @ target):
            break
        chosen.append(int(gain.argmax()))
        direction = centred[:, chosen[-1]]
        direction = direction - (basis[:step] @ direction) @ basis[:step]
        basis[step] = direction / np.linalg.norm(direction)
        shared, amount = basis[step] @ centred, basis[step] @ residual
        residual = residual - amount * basis[step]
        overlap, unexplained = overlap - amount * shared, unexplained - shared**2
        unexplained[chosen[-1]] = 0
    weights = np.zeros(values.shape[1])
    if chosen and residual @ residual <= 0.01 * (target @ target):
        weights[chosen] = np.linalg.lstsq(centred[:, chosen], target)[0] / lengths[chosen]
    return weights
