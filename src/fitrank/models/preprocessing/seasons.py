"""The level, slope and seasons of many series at once.

A history is a matrix of series by steps of time, with NaN where there is no value.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

_BLOCKS = 8
# Half-lives of the level are tried from under one step to the whole history.
_N_HALF_LIVES = 7
# Shares of the slope of all series, and of how far a series' own slope differs from that.
_SLOPES = ((0, 0), (0.5, 0), (1, 0), (0.5, 0.5), (1, 0.5), (1, 1))
# What a cycle counts for beside the next. The first is the usual.
_OLDER_CYCLE = (0.8, 0.4, 0.1)
_CLEARLY = 1.05
_FEW_STEPS = 10
# How strongly the ways to smooth that did best are favoured, when there are many series.
_SHARPEST = 40


@dataclass(frozen=True)
class Lines:
    """`levels` and `slopes` are [series, origin], and each profile is [series, place in cycle]."""

    origins: np.ndarray
    levels: np.ndarray
    slopes: np.ndarray
    profiles: Sequence[np.ndarray] = ()
    relative: bool = False
    floor: float | None = None


def by_series(y: np.ndarray, series: np.ndarray, when: np.ndarray) -> np.ndarray:
    """The history. Rows of one series at one time are averaged."""
    shape = (int(series.max()) + 1, int(when.max()) + 1)
    cells = np.ravel_multi_index((series, when), shape)
    sums, counts = (np.bincount(cells, each, shape[0] * shape[1]) for each in (y, None))
    return _ratio(sums, counts, np.nan).reshape(shape)


def last_value(history: np.ndarray, cycles: Sequence[int], dated: bool) -> Lines:
    levels = _latest(history)[:, None]
    return Lines(np.array([history.shape[1]]), levels, np.zeros_like(levels))


def seasonal_naive(history: np.ndarray, cycles: Sequence[int], dated: bool) -> Lines:
    """The latest value at the same place in the cycle, or the last value where there is none."""
    cycle = _best_cycle(history if dated else np.diff(history), cycles)
    cycle = cycle or (min(cycles, default=1) if dated else 1)
    latest = _latest(_folded(history, cycle).transpose(0, 2, 1))
    profile = np.roll(latest, history.shape[1], axis=1)
    profile = np.where(np.isnan(profile), _latest(history)[:, None], profile)
    zeros = np.zeros((len(history), 1))
    return Lines(np.array([history.shape[1]]), zeros, zeros, [profile])


def seasonal_trend(history: np.ndarray, cycles: Sequence[int], dated: bool) -> Lines:
    """Classical decomposition, with each series' seasons and slope shrunk to those of all.

    Seasons are factors where no value is negative, and are added otherwise.
    """
    relative = bool(np.nanmin(history) >= 0)
    centres = 0 if relative else np.nanmean(history, axis=1, keepdims=True)
    sizes = np.nanmean(np.abs(history - centres), axis=1, keepdims=True)
    values, profiles = _ratio(history - centres, sizes, np.nan), []
    weights = np.isfinite(values).astype(float)
    if not dated:
        cycles = [*filter(None, [_best_cycle(np.diff(values), cycles)])]
    shorter = 1
    for cycle in (each for each in cycles if each <= history.shape[1]):
        profile = _profile(values, weights, cycle, shorter, relative)
        effects, shorter = profile[:, np.arange(history.shape[1]) % cycle], cycle
        if relative:
            # A low season says little about the level.
            values, weights = values / effects, weights * effects
        else:
            values = values - effects
        profiles.append(profile if relative else profile * sizes)
    origins, levels, slopes = _lines(np.nan_to_num(values), weights)
    floor = 0.0 if relative else None
    return Lines(origins, levels * sizes + centres, slopes * sizes, profiles, relative, floor)


METHODS = frozendict({each.__name__: each for each in (last_value, seasonal_naive, seasonal_trend)})


def _best_cycle(values: np.ndarray, cycles: Sequence[int]) -> int | None:
    """The one whose values come back most closely. A longer one must be clearly better."""
    best, least = None, np.inf
    for cycle in (each for each in cycles if 1.5 * each <= values.shape[1]):
        if (error := _mean_change(values, cycle)) < 0.75 * least:
            best, least = cycle, error
    return best


def _mean_change(values: np.ndarray, lag: int) -> float:
    """Infinite where no two known values are so far apart."""
    later, earlier = values[:, lag:], values[:, :-lag]
    changes: np.ndarray = later - earlier
    return float(np.nanmean(abs(changes))) if np.isfinite(changes).any() else np.inf


def _profile(
    values: np.ndarray, weights: np.ndarray, cycle: int, shorter: int, relative: bool
) -> np.ndarray:
    """Each place's departure from the moving average, smoothed over a `shorter` cycle if long."""
    trend = _moving_average(values, weights, cycle)
    if relative:
        trend = trend.clip(1e-3)
        departures, weights = values / trend - 1, weights * trend
    else:
        departures = values - trend
    departures, weights = (np.nan_to_num(_folded(each, cycle)) for each in (departures, weights))
    window = shorter if cycle > 30 * shorter else 1
    turns = np.arange(weights.shape[1])[::-1, None] * min(1, 6 / weights.shape[1])
    ways = [weights * older**turns for older in _OLDER_CYCLE]
    trust, best = 0.0, ways[0]
    if values.shape[1] >= 2.5 * cycle and window == 1:
        tried = [_last_turn(departures, each, weights[:, -1]) for each in ways]
        at = int(np.argmin([error * _CLEARLY**n for n, (error, _) in enumerate(tried)]))
        trust, best = tried[at][1] if at else 0.0, ways[at]
    profile = np.roll(_shrunk(departures, best, window, trust), values.shape[1], axis=1)
    return np.asarray((1 + profile).clip(1e-3) if relative else profile)


def _last_turn(
    departures: np.ndarray, weights: np.ndarray, last: np.ndarray
) -> tuple[float, float]:
    """The error with which the earlier turns give the last, and the share of them that is best."""
    earlier = _ratio((weights * departures)[:, :-1].sum(axis=1), weights[:, :-1].sum(axis=1))
    actual = departures[:, -1]
    share = _ratio(np.sum(last * earlier * actual), np.sum(last * earlier**2)).clip(0, 1)
    return float(np.sum(last * (actual - share * earlier) ** 2)), float(share)


def _shrunk(departures: np.ndarray, weights: np.ndarray, window: int, least: float) -> np.ndarray:
    """Mean departures, drawn towards those of all series by the share that is noise (James-Stein).

    At `least` this share of a series' own is left.
    """
    sums, totals, squares, counts = (
        window * uniform_filter1d(each.sum(axis=1), window, mode="wrap")
        for each in (weights * departures, weights, weights**2, (weights > 0) * 1.0)
    )
    seen = counts > 0.5
    own, n_seen = _ratio(sums, totals * seen), seen.sum(axis=1)
    shared = _ratio(own.sum(axis=0), seen.sum(axis=0))
    apart = _ratio(((own - shared) ** 2 * seen).sum(axis=1), n_seen)
    scatter = (weights * (departures - own[:, None]) ** 2).sum(axis=(1, 2))
    free = ((totals - _ratio(squares, totals)) * (counts > 1.5)).sum(axis=1) / window
    in_a_mean = _ratio(_ratio(squares * seen, totals**2).sum(axis=1), n_seen)
    # A single turn shows no noise, so there half of what sets a series apart is taken for it.
    noise = np.where(free > 0, _ratio(scatter, free) * in_a_mean, apart / 2)
    trust = (1 - _ratio(noise, apart, 1)).clip(least)[:, None]
    shared_trust = (1 - _ratio(noise.mean() / len(own), np.mean(shared**2), 1)).clip(least)
    return np.asarray(shared_trust * shared + trust * (own - shared) * seen)


def _moving_average(values: np.ndarray, weights: np.ndarray, cycle: int) -> np.ndarray:
    """Over a whole cycle. Near the ends it goes on by the mean change from cycle to cycle."""
    n_steps = values.shape[1]
    changes = values[:, cycle:] - values[:, :-cycle]
    slopes = _ratio(np.nansum(changes, axis=1), np.isfinite(changes).sum(axis=1) * cycle)
    line = slopes[:, None] * np.arange(n_steps)
    first = (np.arange(n_steps) - cycle // 2).clip(0, n_steps - cycle)
    sums, totals = (
        (running := np.pad(each.cumsum(axis=1), ((0, 0), (1, 0))))[:, first + cycle]
        - running[:, first]
        for each in (weights * np.nan_to_num(values - line), weights)
    )
    return np.asarray(line + _ratio(sums, totals))


def _lines(values: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Origins, and at each a level and a slope from the values before it.

    Ways to smooth are averaged, by how well each would have forecast the blocks that followed.
    """
    n_steps = values.shape[1]
    origins = np.unique(np.linspace(0, n_steps, _BLOCKS + 1)[1:].round().clip(1).astype(np.int64))
    steps = np.arange(n_steps)[:, None] - origins
    own, shared = _slopes(values, weights, steps)
    ways, errors = [], []
    for half_life in np.geomspace(0.3, n_steps, _N_HALF_LIVES):
        means, centres = _smoothed(values, weights, origins, half_life)
        for of_shared, of_own in _SLOPES:
            slopes = of_shared * shared + of_own * (own - shared)
            ways.append((means - slopes * centres, slopes))
            errors.append(_error(values, weights, origins, *ways[-1]))
    misses = np.array(errors) / max(min(errors), 1e-12) - 1
    shares = np.exp(-(misses - misses.min()) * min(_SHARPEST, 10 * np.sqrt(len(values))))
    levels, slopes = np.average(ways, axis=0, weights=shares)
    return origins, levels, slopes


def _smoothed(
    values: np.ndarray, weights: np.ndarray, origins: np.ndarray, half_life: float
) -> tuple[np.ndarray, np.ndarray]:
    """Before each origin: the exponentially weighted mean, and its mean step from the origin."""
    means, centres = np.zeros((2, len(values), len(origins)))
    known, steps = weights > 0, np.arange(values.shape[1])
    for at, origin in reversed(list(enumerate(origins))):
        # Ages count from a series' own last value, so that one that has paused keeps its level.
        last = origin - 1 - known[:, origin - 1 :: -1].argmax(axis=1)
        ages = (last[:, None] - steps[:origin]).clip(0)
        recent = weights[:, :origin] * (0.5 ** (steps[:origin] / half_life))[ages]
        totals = recent.sum(axis=1)
        # A series that has not begun takes what is first known of it.
        later = min(at + 1, len(origins) - 1)
        means[:, at] = _ratio((recent * values[:, :origin]).sum(axis=1), totals, means[:, later])
        centres[:, at] = _ratio(recent @ (steps[:origin] - origin), totals)
    return means, centres


def _slopes(
    values: np.ndarray, weights: np.ndarray, steps: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """By least squares before each origin: each series' own, and that of all together."""
    before = (steps < 0) * 0.5 ** (-steps.clip(max=0) / (len(steps) / 2))
    totals, sums = weights @ before, (weights * values) @ before
    centres = _ratio(weights @ (before * steps), totals)
    moves = (weights * values) @ (before * steps) - centres * sums
    spans = weights @ (before * steps**2) - centres**2 * totals
    # A few steps show no trend.
    spans = spans.clip(0) + _FEW_STEPS
    return moves / spans, moves.sum(axis=0) / spans.sum(axis=0)


def _error(
    values: np.ndarray,
    weights: np.ndarray,
    origins: np.ndarray,
    levels: np.ndarray,
    slopes: np.ndarray,
) -> float:
    """Over two blocks from each origin. Later ones count for more, having more behind them."""
    total, reach = 0.0, 2 * int(origins[0])
    for at, origin in enumerate(origins[:-1]):
        actual = values[:, origin : origin + reach]
        forecast = levels[:, [at]] + slopes[:, [at]] * np.arange(actual.shape[1])
        total += origin * np.sum(weights[:, origin : origin + reach] * (actual - forecast) ** 2)
    return float(np.sqrt(total))


def _folded(values: np.ndarray, cycle: int) -> np.ndarray:
    """As [series, turn, place in the cycle]. The last turn ends with the last step."""
    padded = np.pad(values, ((0, 0), (-values.shape[1] % cycle, 0)), constant_values=np.nan)
    return padded.reshape(len(values), -1, cycle)


def _latest(values: np.ndarray) -> np.ndarray:
    """The last along the last axis that is not NaN."""
    backwards = values[..., ::-1]
    return np.take_along_axis(backwards, np.isfinite(backwards).argmax(-1)[..., None], -1)[..., 0]


def _ratio(above: np.ndarray, below: np.ndarray, otherwise: np.ndarray | float = 0) -> np.ndarray:
    return np.where(below > 0, above / np.where(below > 0, below, 1), otherwise)
