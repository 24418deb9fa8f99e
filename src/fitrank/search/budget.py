"""How much of a time budget the search may still use, and on what."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from time import monotonic

from fitrank.candidates import Candidate
from fitrank.ranking import Judge
from fitrank.search.batches import Batch, guess_s
from fitrank.search.state import SettingState
from fitrank.workers import Pool

# A final fit has more rows than a fold's, and may have more rounds.
_FINAL_FIT = 1.5
# A model that is slow to fit is often large, and so slow to save.
_SAVING = 0.5
_LONGEST_SAVE_S = 2.0
# The part of the budget that may go to the test scores of candidates that did not win.
_SHARE_FOR_THE_REST = 0.15
# Before a first measurement, a guess must be far too long for a batch to be refused on it.
_BENEFIT_OF_THE_DOUBT = 0.3
# A fit that takes this many times its guess has shown the guess to be wrong.
_WRONG = 5
# A job that is shorter than this says little about its batch, and is left to end.
_SHORT_JOB_S = 1.5


@dataclass(frozen=True)
class Budget:
    """`end` is on the monotonic clock. `closing_s` covers the verdict, saving and the report.

    After the search, each of the winner's `members` takes as long as `final_fits` fits on all the
    training rows.
    """

    seconds: float
    end: float
    closing_s: float
    final_fits: float = 1
    members: int = 1

    @property
    def fits_end(self) -> float:
        return self.end - self.closing_s

    def search_end(self, ranked_s: Sequence[float], n_workers: int) -> float:
        """`ranked_s` has a fold's seconds for each candidate that has finished, the best first."""
        leaders_s, others_s = ranked_s[: self.members], ranked_s[self.members :]
        needed_s = sum(leaders_s) * self.final_fits
        essential = _FINAL_FIT * max(*leaders_s, needed_s / n_workers)
        everyone = _FINAL_FIT * (needed_s + sum(others_s)) / n_workers
        fits = max(essential, min(everyone, _SHARE_FOR_THE_REST * self.seconds))
        return self.fits_end - fits - min(_SAVING * sum(leaders_s), _LONGEST_SAVE_S)


class Timekeeper:
    """Keeps back the time that final fits need. Until a setting has finished, it sets no limit."""

    def __init__(self, budget: Budget, judge: Judge, pool: Pool) -> None:
        self._budget, self._judge, self._pool = budget, judge, pool
        self._n_folds = len(judge.validation.folds)
        # For each candidate with a finished setting: its best merit, and a fold's seconds for it.
        self._best: dict[int, tuple[float, float]] = {}

    def note_finisher(self, state: SettingState, batch: Batch) -> None:
        predictions = state.predictions(self._n_folds)
        score = self._judge.choose(Candidate("", "", 0, (predictions,))).score
        if score is not None:
            # Its trials may have shared their seconds with the rest of the batch.
            seconds = max(*predictions.fit_s, state.seconds * batch.ratio(0))
            found = (self._judge.metric.sign * score, seconds)
            self._best[state.candidate] = max(found, self._best.get(state.candidate, found))

    def deadline(self) -> float:
        if not self._best:
            return math.inf
        ranked_s = [seconds for _, seconds in sorted(self._best.values(), reverse=True)]
        return self._budget.search_end(ranked_s, max(1, self._pool.size))

    def admits(self, batch: Batch, fold: int) -> bool:
        """Whether a batch's job for this fold is worth starting."""
        running = [state for state in batch.states if state.running]
        fold_s = guess_s(running) * batch.ratio(_BENEFIT_OF_THE_DOUBT)
        return not self._best or self._has_room(fold_s, self._n_folds - fold)

    def gives_up(
        self, batch: Batch, fold: int, seconds: float, others: Iterable[SettingState]
    ) -> bool:
        """Whether a job has run too long for its batch to finish, while `others` want its core."""
        if seconds < _SHORT_JOB_S or self._has_room(seconds, self._n_folds - fold - 1):
            return False
        if self._best:
            return any(others)
        # Something must finish, so only a wrong guess is given up, for one that looks quicker.
        guess = guess_s(batch.states)
        return any(max(guess, other.seconds) * _WRONG < seconds for other in others)

    def _has_room(self, fold_s: float, n_folds: int) -> bool:
        """For so many more folds, and for a final fit should the batch win."""
        done = monotonic() + fold_s * math.ceil(n_folds / max(1, self._pool.size))
        return done <= min(self.deadline(), self._budget.fits_end - _FINAL_FIT * fold_s)
