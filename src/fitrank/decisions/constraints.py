"""A bound on recall, precision or the share flagged, and the decisions that honour it."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np

from fitrank.decisions.sweep import Sweep, share, sweep

# The precision of a handful of top rows is luck, and promises nothing about new ones.
MIN_FLAGGED = 10

# Standard errors by which recall and precision must clear their bound, to hold on new rows.
# Precision needs more: it rises and falls by luck, and the luckiest threshold is the one chosen.
MARGINS = frozendict(recall=1.645, precision=2.05, flag_rate=0.0)
# A precision is promised only if some threshold clears it by this many. The luckiest of all the
# settings' thresholds often passes the usual margin where no threshold is really that precise.
REACH = 3.0

# Sums of weights round, and 9 rows of 10 must still count as 0.9.
SLACK = 1e-12


@dataclass(frozen=True)
class Constraint:
    """Recall or precision of at least `level`, or a share flagged of at most `level`.

    `worth` in the methods is the number of independent rows in one unit of weight. It sets the
    margin, and infinity leaves none.
    """

    kind: Literal["recall", "precision", "flag_rate"]
    level: float

    def __str__(self) -> str:
        return f"{{{self.kind}: {self.level:g}}}"

    def assured(
        self, hits: np.ndarray, flagged: np.ndarray, positives: float, worth: float
    ) -> np.ndarray:
        """The recall or the precision that new rows should reach: Wilson's lower bound."""
        trials = np.asarray(positives if self.kind == "recall" else flagged)
        rate, pull = share(hits, trials), share(np.asarray(MARGINS[self.kind] ** 2 / worth), trials)
        half = np.sqrt(pull * np.maximum(rate * (1 - rate), 0) + pull**2 / 4)
        enough = self.kind == "recall" or flagged >= min(MIN_FLAGGED, positives / 2)
        return np.where(enough, (rate + pull / 2 - half) / (1 + pull), 0.0)

    def _reach(self, swept: Sweep, worth: float) -> np.ndarray:
        """The precision that each threshold shows to be within reach."""
        worth *= (MARGINS["precision"] / REACH) ** 2
        return self.assured(swept.hits, swept.flagged, swept.hits[-1], worth)

    def _met(
        self, hits: np.ndarray, flagged: np.ndarray, positives: float, rows: float, worth: float
    ) -> np.ndarray:
        if self.kind == "flag_rate":
            return share(flagged, np.asarray(rows)) <= self.level + SLACK
        return self.assured(hits, flagged, positives, worth) >= self.level - SLACK

    def _met_along(self, swept: Sweep, worth: float) -> np.ndarray:
        flagged = swept.flagged
        return self._met(swept.hits, flagged, swept.hits[-1], flagged[-1], worth)

    def obstacle(self, swept: Sweep, worth: float) -> str | None:
        """Why no threshold that flags a row honours the bound even on these rows."""
        if self._met_along(swept, math.inf)[1:].any():
            return None
        if self.kind == "flag_rate":
            least = swept.flag_rate[1]
            return (
                f"No threshold flags at most {self.level:g} of the rows: {least:.3g} of them share "
                f"the top score. Raise the constraint to {np.ceil(least * 1000) / 1000:g} or more."
            )
        if not swept.hits[-1]:
            return f"No threshold meets {self}: no validation row is of the positive class."
        assured = self._reach(swept, worth)
        best = _last_highest(assured)
        return (
            f"No threshold reaches a precision of {self.level:g}, so it is out of reach. The most "
            f"that would hold on new rows is {assured[best]:.3f}, at a recall of "
            f"{swept.recall[best]:.3f}. Lower the constraint to {_floor(assured[best]):g} or less."
        )

    def threshold(self, swept: Sweep, preferred: float | None, worth: float) -> float:
        """The threshold nearest to `preferred` that honours the bound, or else the bound's own.

        The bound's own flags the fewest rows for a recall, and the most for the other two.
        Where there is no room for the margin, the result is the threshold that comes closest.
        """
        met = self._met_along(swept, worth)
        if not met.any():
            closeness = self.assured(swept.hits, swept.flagged, swept.hits[-1], worth)
            closeness += self._met_along(swept, math.inf)
            met = closeness >= closeness.max() - SLACK
        entries = np.flatnonzero(met)
        if preferred is not None:
            wanted = int(swept.at(preferred))
            if met[wanted]:
                return preferred
            if self.kind != "precision":
                return swept.cut(int(entries[np.abs(entries - wanted).argmin()]))
            if wanted < entries[0]:
                return swept.cut(int(entries[0]))
            entries = entries[entries < wanted]
        if self.kind == "recall":
            # Rows that add hits and no false alarms are free.
            alarms = swept.false_alarms
            return swept.cut(int(alarms.searchsorted(alarms[entries[0]], side="right")) - 1)
        if self.kind == "precision":
            # Rows after the last hit add only false alarms.
            return swept.cut(int(entries[swept.hits[entries].argmax()]))
        return swept.cut(int(entries[-1]))

    def prices(
        self,
        chance: np.ndarray,
        saving: np.ndarray,
        member: np.ndarray,
        weight: np.ndarray,
        worth: float,
    ) -> tuple[float, float] | None:
        """With costs by row, the least reward for a hit and charge for a flag that meet the bound.

        They are its Lagrange multiplier, so no other way to meet it is expected to cost less.
        `saving` is what flagging each row is expected to save. None if no prices meet it.
        """
        directions = {"recall": (1, 0), "precision": (1, self.level), "flag_rate": (0, 1)}
        per_hit, per_flag = directions[self.kind]
        gain, flagged = per_hit * chance - per_flag, saving >= 0
        hits, false_alarms = weight * member, weight * ~member
        totals = hits.sum(), weight.sum(), worth
        if self._met(hits @ flagged, weight @ flagged, *totals):
            return 0.0, 0.0
        # As the multiplier rises, each of these rows changes sides, at -saving / gain.
        turns = np.flatnonzero(np.where(flagged, gain < 0, gain > 0))
        if not len(turns):
            return None
        way = np.sign(gain[turns])
        moved = sweep(saving[turns] / gain[turns], way * hits[turns], way * false_alarms[turns])
        met = self._met(hits @ flagged + moved.hits, weight @ flagged + moved.flagged, *totals)
        if not met.any():
            return None
        multiplier = min(-moved.cut(int(met.argmax())), 1 - 2 * float(moved.thresholds[-1]))
        return multiplier * per_hit, multiplier * per_flag

    def shortfall(
        self,
        member: np.ndarray,
        weight: np.ndarray,
        flagged: np.ndarray,
        out_of_fold: np.ndarray,
        swept: Sweep,
        worth: float,
    ) -> str | None:
        """Why the bound may fail on new rows, from the final rule's flags and the folds' own."""
        if self.kind == "flag_rate":
            return None
        hits = weight * member
        assured = float(self.assured(hits @ flagged, weight @ flagged, hits.sum(), worth))
        if self.kind == "precision":
            assured = min(assured, float(self._reach(swept, worth).max()))
        seen = float(self.assured(hits @ out_of_fold, weight @ out_of_fold, hits.sum(), math.inf))
        if min(assured, seen) >= self.level - SLACK:
            return None
        return (
            f"A {self.kind} of {self.level:g} is out of reach: it is {seen:.2f} out of fold, and "
            f"these rows can promise only {_floor(min(assured, seen)):g} on new ones. Lower the "
            "constraint, or add rows."
        )

    def blind_range(self, prevalence: float) -> tuple[float, float]:
        """The least and the greatest share that may be flagged without knowing who is positive."""
        if self.kind == "precision":
            return 0.0, float(prevalence >= self.level)
        return (self.level, 1.0) if self.kind == "recall" else (0.0, self.level)

    def blind_flags(self, saving: np.ndarray, prevalence: float) -> np.ndarray:
        """Each row's chance of a flag under the cheapest rule that knows only its stakes."""
        count = np.clip(np.mean(saving >= 0), *self.blind_range(prevalence)) * len(saving)
        last = np.sort(saving)[-max(1, math.ceil(count - 1e-9))]
        above, level = saving > last, saving == last
        return np.asarray(above + level * (count - above.sum()) / level.sum())


def _floor(level: float) -> float:
    return math.floor(level * 100) / 100


def _last_highest(values: np.ndarray) -> int:
    return len(values) - 1 - int(values[::-1].argmax())
