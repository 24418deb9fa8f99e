"""Each column against its profile. Only counts are kept, so a batch may be of any size."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from fitrank.data import list_classes
from fitrank.monitoring.checks import Change, ColumnCheck
from fitrank.monitoring.shares import SMALL_EFFECT, effect, mix_p, share_p
from fitrank.tables import Column, Text, quoted
from fitrank.training_rows import (
    DATE,
    HOUR,
    WEEKDAY,
    WORDS,
    Novelty,
    Profile,
    gaps,
    mean_of,
    part_of,
)

# Near an end of a range, a trifling shift makes a large effect, so a share must also move this far.
_LEAST_MOVE = 0.05
_MOST_NAMED = 100
# A batch that spans fewer days has its own mix of weekdays or hours, whatever has changed.
_LEAST_DAYS = frozendict({WEEKDAY: 28, HOUR: 7})


@dataclass(frozen=True)
class _Test:
    """Comparisons that together may take a `part` of a column's `risk` of a false alarm."""

    risk: float
    part: float
    clumping: float
    least_move: float = _LEAST_MOVE

    def __call__(
        self,
        name: Callable[[int], str],
        before: np.ndarray,
        now: np.ndarray,
        sizes: tuple[int, int],
        p_values: np.ndarray | None = None,
    ) -> Change:
        """The most telling change among these pairs of counts."""
        before, now = before / sizes[0], now / sizes[1]
        if p_values is None:
            p_values = share_p(before, sizes[0] / self.clumping, now, sizes[1] / self.clumping)
        p_values, effects = np.minimum(p_values * len(now) / self.part, 1), effect(before, now)
        sure, moves = p_values < self.risk, abs(now - before)
        drifted = sure & (effects >= SMALL_EFFECT) & (moves >= self.least_move)
        at = int((moves + 2 * sure + 2 * drifted).argmax())
        figures = (each[at].item() for each in (before, now, effects, p_values, drifted, sure))
        return Change(name(at), *figures)


class ColumnTally:
    """The column that `is_time` is meant to move on."""

    def __init__(self, column: Column, profile: Profile, is_time: bool) -> None:
        self.column, self.profile, self.is_time = column, profile, is_time
        self.novelty = Novelty(column, profile)
        # The column itself is the part with no name.
        self.parts = profile.parts or ({"": profile} if profile.counts else {})
        self.counts = {name: np.zeros(len(p.counts), np.int64) for name, p in self.parts.items()}
        self.rows = self.refused = self.later = self.recent = 0
        self.mean = 0.0
        self.first, self.last = np.inf, -np.inf

    def add(self, cells: np.ndarray | Text) -> None:
        self.rows += len(cells)
        earlier_gaps = self.novelty.gaps
        self.novelty.add(cells)
        if self.novelty.gaps > earlier_gaps:
            cells = cells[~gaps(cells)]
        for name, profile in self.parts.items() if len(cells) else ():
            if name == WORDS and isinstance(cells, Text):
                self.counts[name] += profile.count_words(cells)
                continue
            values = part_of(cells, name) if name else cells
            self.counts[name] += profile.count(values)
            if name in ("", DATE) and not isinstance(values, Text):
                self._add_numbers(values, is_date=name == DATE)

    def _add_numbers(self, values: np.ndarray, is_date: bool) -> None:
        share = len(values) / (self.rows - self.novelty.gaps)
        self.mean = (1 - share) * self.mean + share * mean_of(values)
        low, high = self.profile.low, self.profile.high
        if is_date and low is not None and high is not None:
            self.later += int((values > high).sum())
            self.recent += int((values + 1 > high - (high - low) / 10).sum())
            self.first, self.last = min(self.first, values.min()), max(self.last, values.max())

    def check(self, risk: float) -> ColumnCheck:
        """`risk` is the chance of a false alarm that this column may take."""
        profile, novelty = self.profile, self.novelty
        missing = _Test(risk, 0.2, profile.clumping, 0)(
            lambda _: "missing",
            np.array([profile.gaps]),
            np.array([novelty.gaps]),
            (profile.rows, self.rows),
        )
        changes = [missing]
        for name in self.parts:
            changes += self._changes(name, risk, 1 / len(self.parts))
        change = max(changes, key=lambda c: (c.drifted, c.sure, abs(c.found - c.expected)))
        return ColumnCheck(
            name=self.column.name,
            drifted=bool(self.refused or change.drifted),
            change=None if profile.untested and not change.sure else change,
            missing=missing,
            untested=profile.untested,
            expected_mean=profile.mean,
            mean=self.mean if profile.cuts and self.rows > novelty.gaps else None,
            new_categories=novelty.new_categories[:_MOST_NAMED],
            new_category_rows=novelty.unseen if novelty.new_categories else 0,
            new_gaps=novelty.new_gaps,
            later_rows=self.later,
            refused=self.refused,
        )

    def _moves_on(self) -> bool:
        """Whether the dates carry on from those of training, as those of new rows should."""
        low, high = self.profile.low or 0, self.profile.high or 0
        follows = self.recent >= 0.9 * (self.rows - self.novelty.gaps)
        return self.is_time or (follows and self.mean - high <= max((high - low) / 2, 365))

    def _changes(self, name: str, risk: float, share: float) -> Iterator[Change]:
        """Each kind of comparison takes a part of the risk, and the parts add up to at most 1."""
        profile, now = self.parts[name], self.counts[name]
        before = np.array(profile.counts)
        sizes = int(before.sum()), int(now.sum())
        brief = name in _LEAST_DAYS and self.last - self.first + 1 < _LEAST_DAYS[name]
        if brief or not all(sizes):
            return
        test = _Test(risk, 0.8 * share, profile.clumping)
        if name == WORDS:
            if words := profile.labels:
                texts = int(before[-1]), int(now[-1])
                yield test(
                    lambda at: f"text with {quoted(words[at])}", before[:-1], now[:-1], texts
                )
        elif cuts := profile.cuts:
            # Of dates that move on, only those before the first of training are a surprise.
            tested = 1 if name == DATE and self._moves_on() else len(cuts)
            below = before.cumsum()[:tested], now.cumsum()[:tested]
            yield test(lambda at: _in_words(name, cuts[at]), *below, sizes)
        else:
            yield from self._of_categories(profile, now, _Test(risk, 0.3 * share, profile.clumping))

    def _of_categories(self, profile: Profile, now: np.ndarray, test: _Test) -> Iterator[Change]:
        before = np.array(profile.counts)
        sizes = int(before.sum()), int(now.sum())
        rest = "a rare or new category" if before[-1] else "a new category"
        yield test([*map(quoted, profile.labels), rest].__getitem__, before, now, sizes)
        filled, unseen = profile.rows - profile.gaps, self.novelty.unseen
        if unseen / sizes[1] > profile.lone / filled:
            counts = np.array([profile.lone]), np.array([unseen])
            of_new = _Test(test.risk, 0.2, test.clumping, 0)
            yield of_new(lambda _: "a new category", *counts, (filled, sizes[1]))
        # Many categories may each move a little. Those that gained are judged as one.
        gains = now / sizes[1] > before / sizes[0]
        if gains.sum() > 1:
            labels = [*profile.labels, "others"]
            name = f"one of {list_classes([labels[i] for i in np.flatnonzero(gains)])}"
            p_value = np.array([mix_p(before / test.clumping, now / test.clumping)])
            gained = before[gains].sum(keepdims=True), now[gains].sum(keepdims=True)
            yield test(lambda _: name, *gained, sizes, p_value)


def _in_words(part: str, cut: float) -> str:
    """What the rows under a cut are, in terms of the value that it was set beside."""
    if part == DATE:
        return f"before {np.datetime64(int(np.floor(cut)) + 1, 'D')}"
    if part == HOUR:
        return f"before {int(np.floor(cut)) + 1}:00"
    value = float(f"{cut:.5g}") if abs(cut) > 1e-30 else 0.0
    limit = f"{'at most' if cut >= value else 'below'} {value:g}"
    return f"{limit} characters long" if part else limit
