"""What each column looked like in training, in a few dozen numbers."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
lazy import pandas as pd

from fitrank.tables import Column, Text, from_frame
from fitrank.training_rows.parts import (
    DATE,
    HOUR,
    LENGTH,
    WEEKDAY,
    WORDS,
    Cells,
    days,
    gaps,
    part_of,
    words,
)

_QUANTILES = 32
_LABELS = 30
# Beyond this the counts are far surer than any difference that would be called drift.
_MOST_ROWS = 50_000
# When this share of the rows has a label to itself, the column is no category.
_NAMES_ROWS = 0.5
# A word is stored only when so many rows have it that it gives none of them away.
_LEAST_WORD_ROWS = 5


@dataclass(frozen=True)
class Profile:
    """One column. `counts` are of numbers between `cuts`, or of `labels` and then all others.

    `lone` counts the labels seen once, which estimates how often a new one comes up (Good, 1953).
    `clumping` is how many rows are worth one independent row, where rows come in groups. `low`
    and `high` are the extremes of numbers, or of dates in days. Dates and free text are counted
    by their `parts`. A column of which only the gaps can be tested says why in `untested`.
    """

    rows: int
    gaps: int
    counts: tuple[int, ...] = ()
    cuts: tuple[float, ...] = ()
    labels: tuple[str, ...] = ()
    lone: int = 0
    mean: float | None = None
    clumping: float = 1.0
    untested: str = ""
    low: float | None = None
    high: float | None = None
    parts: dict[str, Profile] = field(default_factory=dict)

    def count(self, cells: Cells) -> np.ndarray:
        """What `counts` would be for these cells."""
        if isinstance(cells, Text):
            return np.bincount(self.bins(cells)[cells.codes >= 0], minlength=len(self.labels) + 1)
        # Sorting is several times faster than looking each value up, and puts the gaps last.
        rising = np.sort(cells.astype(float, copy=False))
        return np.diff(rising.searchsorted([*self.cuts, np.inf], "right"), prepend=0)

    def count_words(self, texts: Text) -> np.ndarray:
        """The rows that have each of `labels` as a word, and then the rows that were read."""
        return _count_words(self.labels, words(texts))

    def bins(self, cells: Cells) -> np.ndarray:
        """Each cell's position in `counts`."""
        if not isinstance(cells, Text):
            return np.searchsorted(self.cuts, cells)
        position = {label: i for i, label in enumerate(self.labels)}
        return cells.lookup(position, len(position), len(position))


def profile_columns(
    columns: Sequence[Column],
    frame: pd.DataFrame,
    rows: np.ndarray,
    *,
    groups: np.ndarray | None = None,
    time: str | None = None,
    group: str | None = None,
    identifiers: Collection[str] = (),
    seed: int = 0,
) -> dict[str, Profile]:
    """Of these `rows` of the typed frame. `groups` has a code for each row of the frame."""
    untested = dict.fromkeys(identifiers, "an identifier")
    if group and not time:
        untested[group] = "the group"
    sample: np.ndarray | slice = slice(None)
    if len(rows) > _MOST_ROWS:
        sample = np.sort(np.random.default_rng(seed).choice(len(rows), _MOST_ROWS, replace=False))
    # Series recur, so their rows vary no more from batch to batch for coming in groups.
    codes = None if groups is None or time else groups[rows][sample]
    profiles = {}
    for column in columns:
        name = column.name
        whole = from_frame(frame[[name]])[name][rows]
        reason = "the time" if name == time and column.kind != "date" else untested.get(name, "")
        profile = _profile(whole[sample], codes, reason)
        missing = gaps(whole)
        # Whether a gap is new depends on every row, and so does whether a value is extreme.
        profile = replace(profile, gaps=profile.gaps or int(missing.any()))
        if not isinstance(whole, Text) and not missing.all():
            values = days(whole) if column.kind == "date" else whole
            profile = replace(profile, low=float(np.nanmin(values)), high=float(np.nanmax(values)))
        profiles[name] = profile
    return profiles


def _profile(cells: Cells, groups: np.ndarray | None, untested: str = "") -> Profile:
    missing = gaps(cells)
    profile = Profile(len(cells), int(missing.sum()), clumping=clumping(missing, groups))
    cells, groups = cells[~missing], None if groups is None else groups[~missing]
    if not len(cells):
        return profile
    if isinstance(cells, Text):
        return _of_text(profile, cells, groups, untested)
    if untested:
        return replace(profile, untested=untested)
    if cells.dtype.kind == "M":
        # Dates that come by the month or the quarter fall on any weekday, a few years at a time.
        steps = np.diff(np.unique(np.floor(days(cells))))
        names = (DATE, WEEKDAY, HOUR) if len(steps) and np.median(steps) <= 7 else (DATE, HOUR)
        parts = {part: _profile(part_of(cells, part), groups) for part in names}
        return replace(profile, parts=parts)
    values = cells.astype(float, copy=False)
    return _counted(replace(profile, cuts=_cuts(values), mean=mean_of(values)), values, groups)


def _of_text(profile: Profile, cells: Text, groups: np.ndarray | None, untested: str) -> Profile:
    counts = np.bincount(cells.codes)
    lone = int((counts == 1).sum())
    if lone > _NAMES_ROWS * len(cells):
        texts = words(cells)
        if sum(len(each) > 1 for each in texts) < len(texts) / 2:
            return replace(profile, untested=untested or "an identifier")
        length = _profile(part_of(cells, LENGTH), groups)
        return replace(profile, parts={LENGTH: length, WORDS: _of_words(texts, length.clumping)})
    if untested:
        return replace(profile, untested=untested)
    counted = np.ones(len(cells), bool)
    if (counts > 0).sum() > _LABELS or lone > 0.01 * len(cells):
        # Labels picked for their counts look commoner than they are, so other rows count them.
        counted = np.random.default_rng(0).random(len(cells)) >= 1 / 3
        counts = np.bincount(cells.codes[~counted])
    common = np.argsort(-counts, kind="stable")[:_LABELS]
    labels = tuple(cells.labels[code] for code in common[counts[common] > 0].tolist())
    profile = replace(profile, labels=labels, lone=lone)
    return _counted(profile, cells[counted], None if groups is None else groups[counted])


def _of_words(texts: list[set[str]], clumped: float) -> Profile:
    """As with labels, a third of the rows pick the words and the others count them."""
    found = Counter(chain.from_iterable(map(sorted, texts[::3]))).most_common(_LABELS)
    labels = tuple(word for word, rows in found if rows >= _LEAST_WORD_ROWS)
    counts = _count_words(labels, texts[1::3] + texts[2::3]).tolist()
    return Profile(counts[-1], 0, tuple(counts), labels=labels, clumping=clumped)


def _count_words(labels: Sequence[str], texts: list[set[str]]) -> np.ndarray:
    found = Counter(chain.from_iterable(texts))
    return np.array([*(found[word] for word in labels), len(texts)])


def _counted(profile: Profile, cells: Cells, groups: np.ndarray | None) -> Profile:
    clumped = profile.clumping
    if groups is not None:
        # The ranks of numbers, or each of the commonest labels.
        bins = profile.bins(cells)
        signs = [bins] if profile.cuts else [bins == i for i in range(5)]
        clumped = max(clumped, *(clumping(each, groups) for each in signs))
    return replace(profile, counts=tuple(profile.count(cells).tolist()), clumping=clumped)


def clumping(values: np.ndarray, groups: np.ndarray | None) -> float:
    """The variance of a mean over rows in these groups, against that over independent rows."""
    if groups is None or not len(values) or not (offsets := values - values.mean()).any():
        return 1.0
    sums = np.bincount(groups, offsets)
    return max(1.0, float(sums @ sums / (offsets @ offsets)))


def mean_of(values: np.ndarray) -> float:
    """Divided first, so that the sum of huge numbers cannot overflow."""
    return float((values / len(values)).sum())


def _cuts(values: np.ndarray) -> tuple[float, ...]:
    """Just above each quantile, and just below the least value and any that many rows share.

    The margin lets a value keep its bin after a trip through single precision.
    """
    rising = np.sort(values)
    at = np.unique(rising[np.linspace(0, len(rising) - 1, _QUANTILES + 1).astype(int)])
    shared = np.searchsorted(rising, at, "right") - np.searchsorted(rising, at)
    below = (shared > max(1, len(rising) / _QUANTILES / 2)) | (at == at[0])
    margin = 1e-6 * np.maximum(abs(at), 1e-30)
    if len(at) > 1:
        margin = np.minimum(margin, np.diff(at / 4).min())
    return tuple(np.unique([*(at + margin), *np.nextafter(at - margin, -np.inf)[below]]).tolist())
