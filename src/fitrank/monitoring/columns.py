"""Each column against its profile. Only counts are kept, so a batch may be of any size."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from fitrank.analysis import Novelty, Profile, cut_in_words, mean_of
from fitrank.data import list_classes
from fitrank.monitoring.results import Change, ColumnCheck
from fitrank.monitoring.shares import SMALL_EFFECT, effect, mix_p, share_p
from fitrank.tables import Column, quoted

# Near an end of a range, a trifling shift makes a large effect, so a share must also move this far.
_LEAST_MOVE = 0.05
_MOST_NAMED = 100


class ColumnTally:
    def __init__(self, column: Column, profile: Profile) -> None:
        self.column, self.profile = column, profile
        self.novelty = Novelty(column, profile)
        self.counts = np.zeros(len(profile.counts), np.int64)
        self.rows = self.refused = 0
        self.mean = 0.0

    def add(self, cells: pd.Series) -> None:
        self.rows += len(cells)
        self.novelty.add(cells)
        if not len(self.counts) or not len(bins := self.profile.bins(cells)):
            return
        self.counts += np.bincount(bins, minlength=len(self.counts))
        if self.profile.cuts:
            part = len(bins) / self.counts.sum()
            self.mean = float(
                (1 - part) * self.mean + part * mean_of(cells.dropna().to_numpy(float))
            )

    def check(self, risk: float) -> ColumnCheck:
        """`risk` is the chance of a false alarm that this column may take."""
        profile, novelty = self.profile, self.novelty
        changes = [] if profile.untested else list(self._changes(risk))
        change = max(changes, key=_weight, default=None)
        return ColumnCheck(
            self.column.name,
            bool(self.refused or (change and change.drifted)),
            change,
            profile.untested,
            profile.mean,
            self.mean if profile.cuts and self.counts.any() else None,
            novelty.new_categories[:_MOST_NAMED],
            novelty.unseen if novelty.new_categories else 0,
            novelty.new_gaps,
            self.refused,
        )

    def _changes(self, risk: float) -> Iterator[Change]:
        """Each kind of comparison takes a part of the risk, and the parts add up to at most 1."""
        profile, novelty = self.profile, self.novelty

        def compare(
            names: Sequence[str],
            before: np.ndarray,
            now: np.ndarray,
            sizes: tuple[int, int],
            part: float,
            least: float = 0.0,
            p_values: np.ndarray | None = None,
        ) -> Iterator[Change]:
            before, now = before / sizes[0], now / sizes[1]
            if p_values is None:
                n_before, n_now = (size / profile.clumping for size in sizes)
                p_values = share_p(before, n_before, now, n_now)
            p_values, effects = np.minimum(p_values * len(names) / part, 1), effect(before, now)
            drifted = (p_values < risk) & (effects >= SMALL_EFFECT) & (abs(now - before) >= least)
            columns = (each.tolist() for each in (before, now, effects, p_values, drifted))
            return map(Change, names, *columns, strict=True)

        gaps = np.array([[profile.gaps], [novelty.gaps]])
        yield from compare(["missing"], gaps[0], gaps[1], (profile.rows, self.rows), 0.2)
        before, now = np.array(profile.counts), self.counts
        if not all(sizes := (int(before.sum()), int(now.sum()))):
            return
        if profile.cuts:
            names = list(map(cut_in_words, profile.cuts))
            below = before.cumsum()[:-1], now.cumsum()[:-1]
            yield from compare(names, *below, sizes, 0.8, _LEAST_MOVE)
            return
        names = [
            *map(quoted, profile.labels),
            "a rare or new category" if before[-1] else "a new category",
        ]
        yield from compare(names, before, now, sizes, 0.3, _LEAST_MOVE)
        filled = profile.rows - profile.gaps
        if novelty.unseen / sizes[1] > profile.lone / filled:
            new = np.array([[profile.lone], [novelty.unseen]])
            yield from compare(["a new category"], new[0], new[1], (filled, sizes[1]), 0.2)
        # Many categories may each move a little. Those that gained are judged as one.
        gains = now / sizes[1] > before / sizes[0]
        if gains.sum() > 1:
            labels = [*profile.labels, "others"]
            name = f"one of {list_classes([labels[i] for i in np.flatnonzero(gains)])}"
            p_value = np.array([mix_p(before / profile.clumping, now / profile.clumping)])
            gained = before[gains].sum(keepdims=True), now[gains].sum(keepdims=True)
            yield from compare([name], *gained, sizes, 0.3, _LEAST_MOVE, p_value)


def _weight(change: Change) -> tuple[bool, float]:
    return change.drifted, abs(change.found - change.expected)
