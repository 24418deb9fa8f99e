"""Whether a share of the rows has changed, and by how much."""

import numpy as np
from scipy.special import chdtrc, xlogy

# Cohen's small effect. It is 50% against 60%, 10% against 17%, or none against 1%.
SMALL_EFFECT = 0.2

type Shares = float | np.ndarray


def effect(before: Shares, now: Shares) -> np.ndarray:
    """Cohen's h between two shares."""
    first, second = (np.arcsin(np.sqrt(np.clip(share, 0, 1))) for share in (before, now))
    return np.asarray(2 * abs(first - second))


def share_p(before: Shares, n_before: float, now: Shares, n_now: float) -> np.ndarray:
    """Two-sided p-values for pairs of shares, by the G-test with Yates's correction.

    It is close to Fisher's exact test, and takes numbers of rows that are not whole.
    """
    hits: np.ndarray = np.array([before * n_before, now * n_now])
    sizes: np.ndarray = np.array([n_before, n_now]).reshape(2, *[1] * (hits.ndim - 1))
    pooled: np.ndarray = hits.sum(axis=0) / sizes.sum()
    seen: np.ndarray = np.array([hits, sizes - hits])
    even: np.ndarray = np.array([sizes * pooled, sizes * (1 - pooled)])
    seen = np.maximum(seen - np.clip(seen - even, -0.5, 0.5), 0)
    ratio = np.divide(seen, even, out=np.ones_like(seen), where=even > 0)
    return np.asarray(chdtrc(1, np.maximum(2 * xlogy(seen, ratio).sum(axis=(0, 1)), 0)))


def mix_p(before: np.ndarray, now: np.ndarray) -> float:
    """The p-value of Pearson's chi-squared for two rows of counts. Thin cells are pooled."""
    table = np.array([before, now])
    thin = table.sum(axis=0) * table.sum(axis=1).min() / table.sum() < 5
    table = np.column_stack([table[:, ~thin], table[:, thin].sum(axis=1)])
    even = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    full = even.min(axis=0) >= 5
    if full.sum() < 2:
        return 1.0
    return float(chdtrc(full.sum() - 1, ((table - even)[:, full] ** 2 / even[:, full]).sum()))
