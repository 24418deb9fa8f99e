"""Calibration for many classes: one curve that all classes share, and an offset for each.

The curve undoes too much or too little confidence, and the offsets undo class weights. This is
temperature scaling with biases, fitted as a penalised multinomial regression.

Arrays here are [class, row]: NumPy is slow to reduce along a short last axis.
"""

from dataclasses import dataclass

import numpy as np

from fitrank.decisions.samples import Samples, thinned
from fitrank.metrics import Output, Truth

# The curve is a sum of log(p + floor). The first floor leaves a sound model as it is, and the
# others forgive the zeros of a forest or of naive Bayes.
FLOORS = (1e-6, 0.01, 1.0)
SLOPE_PRIOR = 1.0
OFFSET_PRIOR = 0.5

# So few parameters need no more rows times classes than this.
MAX_CELLS = 200_000


@dataclass(frozen=True)
class Scaling:
    """`unit` is the size of the margins, for a model that gives no probabilities."""

    unit: float
    slopes: tuple[float, ...]
    offsets: tuple[float, ...]

    def apply(self, output: Output) -> np.ndarray:
        """Calibrated probabilities."""
        own = _own(output, self.unit)
        parts = (s * np.log(own + floor) for s, floor in zip(self.slopes, FLOORS, strict=True))
        return _softmax(sum(parts, np.array(self.offsets)[:, None])).T


def _softmax(logits: np.ndarray) -> np.ndarray:
    powers = np.exp(logits - logits.max(axis=0))
    return powers / powers.sum(axis=0)


def _own(output: Output, unit: float) -> np.ndarray:
    if output.probabilities is not None:
        return output.probabilities.T.astype(float, order="C")
    assert output.margins is not None
    return _softmax(output.margins.T.astype(float, order="C") / unit)


def fit_scalings(truth: Truth, output: Output, samples: Samples) -> list[Scaling]:
    """Each sample's scaling."""
    taken, stands_for = thinned(truth, max(20, MAX_CELLS // truth.n_classes**2))
    values, output, samples = truth.values[taken], output.take(taken), samples.take(taken)
    weight = samples.weight * stands_for / stands_for.mean()
    unit = 1.0
    if output.probabilities is None and output.margins is not None:
        # A class that a fold never saw has a margin of minus infinity.
        seen = np.where(np.isfinite(output.margins), output.margins, np.nan)
        unit = float(np.nanstd(seen, axis=1).mean()) or 1.0
    features = np.log(_own(output, unit) + np.reshape(FLOORS, (-1, 1, 1)))

    scalings = []
    found = np.zeros(len(FLOORS) + truth.n_classes)
    found[0] = 0.5
    for rows in samples.rows():
        # Samples overlap, so the last one's answer is a step or two from this one's.
        found = _fit(features.compress(rows, axis=-1), values[rows], weight[rows], found)
        slopes, offsets = np.split(found, [len(FLOORS)])
        scalings.append(Scaling(unit, tuple(slopes.tolist()), tuple(offsets.tolist())))
    return scalings


def _fit(
    features: np.ndarray, values: np.ndarray, weight: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """Slopes, then offsets, by Newton's method with halved steps."""
    k, n_classes, n = features.shape
    precision = np.repeat([SLOPE_PRIOR, OFFSET_PRIOR], [k, n_classes])
    unchanged = np.eye(1, k + n_classes)[0]
    true = values, np.arange(n)
    observed = np.append(features[:, *true] @ weight, np.bincount(values, weight, n_classes))

    def evaluate(point: np.ndarray) -> tuple[np.ndarray, float]:
        chance = _softmax(np.tensordot(point[:k], features, 1) + point[k:, None])
        penalty = precision @ (point - unchanged) ** 2 / 2
        return chance, penalty - weight @ np.log(chance[true] + 1e-300)

    point, (chance, loss) = start, evaluate(start)
    for _ in range(50):
        mass = chance * weight
        pulls = features * mass
        means = np.einsum("kcn,cn->kn", features, chance)
        expected = mass.sum(axis=1)
        gradient = observed - np.append(means @ weight, expected) - precision * (point - unchanged)
        curvature = np.diag(precision)
        curvature[:k, :k] += pulls.reshape(k, -1) @ features.reshape(k, -1).T
        curvature[:k, :k] -= (means * weight) @ means.T
        curvature[:k, k:] = pulls.sum(axis=2) - means @ mass.T
        curvature[k:, :k] = curvature[:k, k:].T
        curvature[k:, k:] += np.diag(expected) - mass @ chance.T
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < 0.5:
            return point + step
        while (tried := evaluate(point + step))[1] > loss and np.abs(step).max() > 1e-9:
            step /= 2
        point, (chance, loss) = point + step, tried
    return point
