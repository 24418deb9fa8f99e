"""Which scores the data cannot tell from the best."""

import numpy as np

from fitrank.ranking.resampling import Noise

_RISK = 0.05
_DRAWS = 4000


def without_rounding(gaps: np.ndarray, scale: float) -> np.ndarray:
    return np.where(np.abs(gaps) > 1e-12 * abs(scale), gaps, 0.0)


def tied_after_tuning(
    merits: np.ndarray, luck: np.ndarray, noise: Noise, seed: int, risk: float = _RISK
) -> list[bool]:
    """Which cross-validated merits are tied, each owing some `luck` to its choice of setting.

    The best gets no credit for having tried more settings than another.
    """
    head_start = np.maximum(luck[merits.argmax()] - luck, 0)
    return ties_and_limit(merits, noise.with_training(), seed, risk, head_start)[0]


def ties_and_limit(
    merits: np.ndarray,
    noise: Noise,
    seed: int,
    risk: float = _RISK,
    head_start: np.ndarray | float = 0.0,
) -> tuple[list[bool], float]:
    """Whether each gap behind the best is one that equally good systems would show.

    The best is known only afterwards, and every system is compared with it. So the limit is
    simulated: among equals with this noise, how many standard errors behind does the furthest one
    fall? Those beyond the limit leave, and it is found again for the rest, so that a crowd of bad
    systems does not hide a real gap. The last limit is returned too.
    """
    if noise.units < 2:
        return [True] * len(merits), np.inf
    best = int(merits.argmax())
    gaps = without_rounding(np.maximum(merits[best] - merits - head_start, 0), merits[best])
    errors = noise.gap_errors()
    # A gap that is the same on every unit has no noise, and is certain.
    observed = np.divide(
        gaps, errors[best], out=np.where(gaps > 0, np.inf, 0.0), where=errors[best] > 0
    )
    errors[errors == 0] = np.inf
    rng = np.random.default_rng(seed)
    draws = noise.simulate(_DRAWS, rng)
    misjudged = np.sqrt(rng.chisquare(noise.df, _DRAWS) / noise.df)
    left, limit = np.arange(len(merits)), 0.0
    while True:
        scores = draws[:, left]
        leaders = left[scores.argmax(axis=1)]
        behind = (scores.max(axis=1, keepdims=True) - scores) / errors[:, left][leaders]
        # A system that is left alone, or with its copies, sets no limit of its own.
        limit = float(np.quantile(behind.max(axis=1) / misjudged, 1 - risk)) or limit
        close = observed[left] <= limit
        if close.all():
            return np.isin(np.arange(len(merits)), left).tolist(), limit
        left = left[close]
