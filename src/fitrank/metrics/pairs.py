"""Where each positive row stands among the others, found with one sort for all resamples."""

from functools import cached_property
from typing import Any, NamedTuple
lazy from concurrent.futures import ThreadPoolExecutor

import numpy as np

_MANY = 400_000


class Mass(NamedTuple):
    """How much of one side scores below each positive, how much no higher, and how much in all."""

    below: np.ndarray
    upto: np.ndarray
    total: Any

    def weighted(self, weight: np.ndarray) -> Mass:
        """From counts of rows to their weights, which come by rising score."""
        running = np.empty((*weight.shape[:-1], weight.shape[-1] + 1))
        running[..., 0] = 0
        np.cumsum(weight, axis=-1, out=running[..., 1:])
        below = running.take(self.below, axis=-1)
        upto = below if self.upto is self.below else running.take(self.upto, axis=-1)
        return Mass(below, upto, running[..., -1:])


def _sort(keys: np.ndarray) -> None:
    """In place. It is most of a large score's time, and NumPy lets two threads share it."""
    if len(keys) < _MANY:
        keys.sort()
        return
    keys.partition(half := len(keys) // 2)
    with ThreadPoolExecutor(1) as pool:
        upper = pool.submit(keys[half:].sort)
        keys[:half].sort()
    upper.result()


def _sorted_sides(positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """By rising score, whether each row is positive, and whether the next one ties with it.

    Sorting values is several times faster than sorting row numbers by them. The bits of floats of
    one sign sort as the floats do, so shifting the sign out makes room for the side, exactly.
    """
    # Adding zero makes a copy, and turns -0.0 into 0.0.
    values = np.add(scores, 0.0, dtype=float)
    keys, split = values.view(np.uint64), 0
    negative = values < 0 if values.min() < 0 else None
    keys <<= 1
    keys |= positive
    if negative is not None:
        split = int(np.count_nonzero(negative))
        keys = np.concatenate([keys.compress(negative) ^ ~np.uint64(1), keys.compress(~negative)])
        _sort(keys[:split])
    _sort(keys[split:])
    sides = (keys.astype(np.uint8) & 1).view(bool)
    keys >>= 1
    ties = keys[1:] == keys[:-1]
    if 0 < split < len(keys):
        ties[split - 1] = False
    return sides, ties


class Order:
    """Each side's rows, counted against each positive in the order of rising score."""

    def __init__(self, positive: np.ndarray, scores: np.ndarray) -> None:
        self._positive, self._scores = positive, scores
        sides, ties = _sorted_sides(positive, scores)
        places = sides.nonzero()[0]
        counted = np.arange(len(places) + 1)
        own_below, own_upto = counted[:-1], counted[1:]
        # Among equal scores the negatives come first.
        other_below = other_upto = places - own_below
        if ties.any():
            edges = np.concatenate([[0], (~ties).nonzero()[0] + 1, [len(sides)]])
            own = np.concatenate([[0], sides.cumsum()])[edges]
            members = own[1:] - own[:-1]
            own_below, own_upto = own[:-1].repeat(members), own[1:].repeat(members)
            other_below = (edges - own)[:-1].repeat(members)
        self.positives = Mass(own_below, own_upto, np.array([len(places)], float))
        self.negatives = Mass(other_below, other_upto, len(sides) - self.positives.total)

    @cached_property
    def rows(self) -> list[np.ndarray]:
        """The positives' row numbers, then the negatives', by rising score. Weights need them."""
        sides = self._positive.nonzero()[0], (~self._positive).nonzero()[0]
        return [rows[self._scores[rows].argsort()] for rows in sides]


class Pairs:
    """An order under some weights: None, one a row, or a row of them for each resample."""

    def __init__(self, order: Order, weight: np.ndarray | None) -> None:
        self._order, self._own, self.negatives = order, None, order.negatives
        if weight is not None:
            self._own, others = (weight.take(rows, axis=-1) for rows in order.rows)
            self.negatives = order.negatives.weighted(others)

    def positives(self) -> Mass:
        counted = self._order.positives
        return counted if self._own is None else counted.weighted(self._own)

    def mean(self, values: np.ndarray) -> Any:
        """The weighted mean over the positives."""
        if self._own is None:
            return values.sum() / values.shape[-1]
        return np.vecdot(self._own, values) / self._own.sum(-1)

    def concordance(self) -> Any:
        """The share of the pairs in which the positive scores higher."""
        return self.mean(self.negatives.below) / self.negatives.total[..., 0]

    def discordance(self) -> Any:
        return self.mean(self.negatives.total - self.negatives.upto) / self.negatives.total[..., 0]

    def auc(self) -> Any:
        below, upto, total = self.negatives
        wins = self.mean(below) if upto is below else self.mean(below + upto) / 2
        return wins / total[..., 0]
