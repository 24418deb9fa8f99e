"""How far scores would move on other rows, from random weights that all systems share.

Each resample counts each unit once or three times, on the toss of a coin: a multiplier bootstrap.
It has the variance of the ordinary bootstrap once its deviations are doubled, costs one random bit
a unit, and never loses a rare class or a whole small fold.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from fitrank.metrics import Statistic
from fitrank.ranking.predictions import Validation

# Counts reach a statistic this many at a time, which bounds memory and stays in the cache.
_CHUNK = 1 << 17
_COUNTS_OF_BYTE = 1.0 + 2.0 * np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1)

# Neighbouring times err together, so time is resampled in a few long blocks.
_BLOCKS = 8
_BLOCKS_PER_FOLD = 3


@dataclass(frozen=True)
class Noise:
    """The sampling noise of some scores: `factors.T @ factors` is their covariance.

    `df` is the degrees of freedom of that estimate, and `units` the number of things resampled.
    """

    factors: np.ndarray
    df: float
    units: int

    @property
    def errors(self) -> np.ndarray:
        """The standard error of each score."""
        return np.linalg.norm(self.factors, axis=0)

    def gap_errors(self) -> np.ndarray:
        """The standard error of the difference between scores i and j, at [i, j]."""
        covariance = self.factors.T @ self.factors
        both = np.add.outer(covariance.diagonal(), covariance.diagonal())
        variance = both - 2 * covariance
        return np.sqrt(np.where(variance > 1e-14 * both, variance, 0.0))

    def of(self, columns: np.ndarray | slice) -> Noise:
        return Noise(self.factors[:, columns], self.df, self.units)

    def with_training(self) -> Noise:
        """The noise of gaps in cross-validation, where each row also trains the other folds.

        Resampling holds the fitted models still, and so misses that part. Its size depends on the
        learner, so it also lengthens the tails. docs/validity.md measures this allowance.
        """
        return Noise(1.2 * self.factors, 1 / (1 / self.df + 1 / 12), self.units)

    def simulate(self, n: int, rng: np.random.Generator) -> np.ndarray:
        """Normal errors with this covariance, a row for each draw."""
        root = np.linalg.qr(self.factors, mode="r")
        half = rng.standard_normal((n // 2, len(root))) @ root
        return np.concatenate([half, -half])


def _toss(n_resamples: int, n_units: int, rng: np.random.Generator) -> np.ndarray:
    """A coin for each unit in each resample, eight to a byte."""
    words = rng.bit_generator.random_raw((n_resamples, -(-n_units // 64)))
    return words.astype("<u8", copy=False).view(np.uint8)


def _counts(coins: np.ndarray, n_rows: int, units: np.ndarray | None) -> np.ndarray:
    counts = _COUNTS_OF_BYTE.take(coins, axis=0).reshape(len(coins), -1)
    return counts[:, :n_rows] if units is None else counts.take(units, axis=1)


def _chunks(n_resamples: int, n_rows: int) -> Iterator[slice]:
    step = max(1, _CHUNK // n_rows)
    for start in range(0, n_resamples, step):
        yield slice(start, min(start + step, n_resamples))


def _deviations(values: np.ndarray) -> np.ndarray:
    """Resampled scores along the first axis, as factors of their covariance."""
    defined = np.isfinite(values)
    n = np.maximum(defined.sum(axis=0), 2)
    # Starting from one of the values keeps a constant's deviations at exactly zero.
    values = np.where(defined, values, -np.inf)
    values = np.subtract(values, values.max(axis=0), out=np.zeros_like(values), where=defined)
    return 2 * defined * (values - values.sum(axis=0) / n) / np.sqrt(n - 1)


def _blocks(times: np.ndarray, n_blocks: int) -> np.ndarray:
    """Codes for stretches of time with about as many rows each. Equal times stay together."""
    before = np.searchsorted(np.sort(times), times)
    return np.unique(before * n_blocks // len(times), return_inverse=True)[1]


def _combined_df(n_units: int, n_resamples: int) -> float:
    return 1 / (1 / max(n_units - 1, 1) + 1 / max(n_resamples - 1, 1))


def _small_sample(n_units: int) -> float:
    return float(np.sqrt(n_units / max(n_units - 1, 1)))


def resamples_for(n_rows: int) -> int:
    """Two hundred resamples give an interval's width to 5%, and many rows are not worth more."""
    return 1000 if n_rows <= 2000 else 200


def sample_noise(
    statistics: Sequence[Statistic],
    units: np.ndarray | None,
    ordered: bool,
    n_resamples: int,
    seed: int,
) -> Noise:
    """The noise of several systems' scores on the same rows."""
    n_rows = n_units = len(statistics[0])
    if ordered:
        units = _blocks(np.arange(n_rows) if units is None else units, _BLOCKS)
    if units is not None:
        distinct, units = np.unique(units, return_inverse=True)
        n_units = len(distinct)
    rng = np.random.default_rng(seed)
    values = np.empty((n_resamples, len(statistics)))
    for chunk in _chunks(n_resamples, n_rows):
        counts = _counts(_toss(chunk.stop - chunk.start, n_units, rng), n_rows, units)
        for column, statistic in enumerate(statistics):
            values[chunk, column] = statistic.resampled(counts)
    factors = _deviations(values) * _small_sample(n_units)
    return Noise(factors, _combined_df(n_units, n_resamples), n_units)


class FoldResampler:
    """The noise of mean fold scores. Every output meets the same resamples, so gaps are paired.

    Folds that share no unit are independent, so each one's resamples are factors of their own and
    `n_factors` costs a fraction of as many passes over the rows. Repeats share their units, and
    are resampled together.
    """

    def __init__(self, validation: Validation, n_factors: int, seed: int) -> None:
        folds = validation.folds
        units = validation.units
        present = [np.unique(units[fold]) for fold in folds]
        self._n_units = len(np.unique(np.concatenate(present)))
        self._passes = sum(map(len, present)) / self._n_units
        self._shared = self._passes > 1 and not validation.ordered
        self._n_factors = n_factors
        rng = np.random.default_rng(seed)

        self._units: list[np.ndarray | None]
        if self._shared:
            self._units = [units[fold] for fold in folds]
            self._coins = [_toss(n_factors, int(units.max()) + 1, rng)] * len(folds)
            self._sizes = np.array([len(each) for each in present])
            return
        codes = [
            _blocks(units[fold], _BLOCKS_PER_FOLD)
            if validation.ordered
            else np.searchsorted(distinct, units[fold])
            for fold, distinct in zip(folds, present, strict=True)
        ]
        self._sizes = np.array([int(each.max()) + 1 for each in codes])
        self._units = [c if n < len(c) else None for c, n in zip(codes, self._sizes, strict=True)]
        each_fold = max(4, -(-n_factors // len(folds)))
        self._coins = [_toss(each_fold, size, rng) for size in self._sizes.tolist()]
        self._n_units, self._passes = int(self._sizes.sum()), 1.0

    def factors(self, folds: Sequence[tuple[Statistic, float]]) -> np.ndarray:
        """One output's column of the noise, from the statistic and the score of each fold."""
        return self.factors_of(self.resampled(folds), np.array([score for _, score in folds]))

    def resampled(self, folds: Sequence[tuple[Statistic, float]]) -> np.ndarray:
        """The score in each resample of each fold, and NaN in the folds that were not run."""
        n_folds, n_resamples = len(self._coins), len(self._coins[0])
        values = np.full((n_resamples, n_folds), np.nan)
        for k, (statistic, _) in enumerate(folds):
            for chunk in _chunks(n_resamples, len(statistic)):
                counts = _counts(self._coins[k][chunk], len(statistic), self._units[k])
                values[chunk, k] = statistic.resampled(counts)
        return values

    def factors_of(self, values: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """The column of the noise for these resampled values and fold scores."""
        n_folds = len(self._coins)
        within = _deviations(values)
        within = within.sum(axis=1) if self._shared else within.ravel()
        # Resampling inside folds misses how units differ between folds, which is all that there
        # is to see when a fold holds a single group.
        between = np.zeros(n_folds)
        between[: len(scores)] = scores - scores.mean()
        between *= np.sqrt(self._passes / self._sizes)
        return np.concatenate([within, between]) * _small_sample(self._n_units) / n_folds

    def noise(self, columns: Sequence[np.ndarray]) -> Noise:
        df = _combined_df(self._n_units, self._n_factors)
        return Noise(np.column_stack(columns), df, self._n_units)
