"""The search: every setting through the folds, unless the race or the budget stops it."""

import math
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from itertools import chain

from fitrank.candidates import Candidate
from fitrank.models import FORECASTS, Setting
from fitrank.ranking import OUT_OF_TIME, Judge, Predictions
from fitrank.search.batches import Batch, by_value, grouped, guess_s, make_batches, separate_fits
from fitrank.search.budget import Timekeeper
from fitrank.search.problem import Problem, Trial
from fitrank.search.race import Race
from fitrank.search.scheduler import Request, Scheduler
from fitrank.search.state import SettingState
from fitrank.search.store import Store
lazy from fitrank.search.reuse import TrialCache

type Progress = Callable[[float], None]

# A job longer than this part of one worker's share of the search would hold up the end.
_LONGEST_JOB = 0.25
# Stopping a job costs its worker, so a shorter one is left to end.
_WORTH_STOPPING_S = 0.3


class Search:
    """`on_candidate` hears of each candidate as soon as its last trial is in."""

    def __init__(
        self,
        problem: Problem,
        candidates: Sequence[Candidate[Setting]],
        scheduler: Scheduler,
        *,
        clock: Timekeeper | None,
        cache: TrialCache | None,
        on_candidate: Callable[[Candidate[Predictions]], None],
        progress: Progress,
    ) -> None:
        self._candidates, self._scheduler, self._n_folds = candidates, scheduler, problem.n_folds
        self._clock, self._cache = clock, cache
        self._on_candidate, self._progress = on_candidate, progress
        self._states = [
            [SettingState(c, s, it, problem.guess_s(it, 0)) for s, it in enumerate(each.settings)]
            for c, each in enumerate(candidates)
        ]
        batches = make_batches(chain(*self._states))
        self._batches = by_value(batches, candidates) if clock else batches
        self._batch_of = {state: batch for batch in batches for state in batch.states}
        self._turns = {batch: turn if clock else 0 for turn, batch in enumerate(self._batches)}
        self._total_s = self._n_folds * sum(guess_s(batch.states) for batch in batches)
        n_rows = sum(len(new) for _, new in problem.splits[: self._n_folds])
        self._store = Store(len(self._batch_of), n_rows, problem.n_classes)
        self._race: Race | None = None
        self._results: dict[int, Candidate[Predictions]] = {}
        # For each setting that is not done, the seconds that it may yet take.
        self._left: dict[SettingState, float] = {}
        self._left_s = self._at_first_s = 0.0
        self._open: Counter[int] = Counter()

    def every_fold(self) -> list[Candidate[Predictions]]:
        for state in self._batch_of:
            state.allowed = self._n_folds
        return self._run(list(self._batch_of))

    def race(self, judge: Judge, keep_each: bool) -> list[Candidate[Predictions]]:
        """If a setting that others have lost to fails, they are raced again without it."""
        states = list(chain.from_iterable(batch.states for batch in self._batches))
        # A naive forecast costs nothing, and every model of a series is read against it.
        spared = {at for at, each in enumerate(self._candidates) if each.model in FORECASTS}
        while True:
            groups = grouped(states, lambda state: self._turns[self._batch_of[state]])
            self._race = Race(judge, groups, keep_each, spared)
            results = self._run(states)
            failed = {
                state
                for own, result in zip(self._states, results, strict=True)
                for state, error in zip(own, judge.choose(result).setting_errors, strict=True)
                if error and not state.dropped
            }
            if failed.isdisjoint(self._race.leaders):
                return results
            states = [s for s in states if s not in failed and s.dropped != OUT_OF_TIME]
            for state in states:
                state.dropped, state.allowed = "", 0
                self._results.pop(state.candidate, None)

    def _run(self, states: list[SettingState]) -> list[Candidate[Predictions]]:
        self._open = Counter(state.candidate for state in states)
        self._left = {state: state.seconds * self._n_folds for state in states}
        self._left_s = self._at_first_s = sum(self._left.values())
        self._follow(states)
        deadline = self._clock.deadline if self._clock else lambda: math.inf
        self._scheduler.run(lambda: not self._left, deadline, self._work_ahead)
        if self._left:
            self._scheduler.abandon()
            for state in self._batch_of:
                state.requested.clear()
            for state in list(self._left):
                state.dropped = state.dropped or OUT_OF_TIME
                self._close(state)
        return [self._result(index) for index in range(len(self._candidates))]

    def _follow(self, changed: list[SettingState]) -> None:
        """Ask for the trials that these settings are allowed, and close those that are done."""
        while changed := [state for state in dict.fromkeys(changed) if state in self._left]:
            for states in grouped(changed, self._batch_of.__getitem__):
                for fold in range(max(state.allowed for state in states)):
                    due = [state for state in states if fold < state.allowed and state.lacks(fold)]
                    for part in self._parts([s for s in due if not self._recall(s, fold)]):
                        self._scheduler.add(self._request(part, fold))
            for state in changed:
                if not state.running or len(state.finished) == self._n_folds:
                    self._close(state)
            changed = self._race.advance(changed) if self._race else []

    def _work_ahead(self) -> Request[SettingState] | None:
        """A trial that the race has yet to allow, so that no worker waits for a decision."""
        if not (race := self._race):
            return None
        likely = [state for state in self._left if state in race.leaders]
        for states in (likely, self._left):
            for fold in range(self._n_folds):
                batches = grouped((s for s in states if s.lacks(fold)), self._batch_of.__getitem__)
                if parts := [part for each in batches for part in self._parts(each)]:
                    return self._request(max(parts, key=guess_s), fold)
        return None

    def _recall(self, state: SettingState, fold: int) -> bool:
        if self._cache and (trial := self._cache.get(fold, state.setting)):
            state.trials[fold] = trial
        return fold in state.trials

    def _parts(self, states: list[SettingState]) -> list[list[SettingState]]:
        """One job, or several where there are many workers for a long one."""
        fits, n_workers = separate_fits(states), self._scheduler.workers.size
        longest_s = _LONGEST_JOB * self._total_s / n_workers if n_workers > 1 else math.inf
        n_parts = min(len(fits), 1 + int(guess_s(states) / longest_s))
        return [list(chain(*fits[first::n_parts])) for first in range(n_parts)]

    def _request(self, states: list[SettingState], fold: int) -> Request[SettingState]:
        batch, guess = self._batch_of[states[0]], guess_s(states)
        seconds = guess * batch.ratio()
        for state in states:
            state.requested.add(fold)
        return Request(
            split=fold,
            settings={state: state.setting for state in states},
            seconds=seconds,
            # Longest first, so that the short jobs fill the gaps at the end.
            priority=(self._turns[batch], -seconds, fold),
            deliver=partial(self._deliver, batch, fold),
            wanted=partial(self._wanted, batch, fold),
            gives_up=partial(self._gives_up, states, fold, seconds),
        )

    def _wanted(self, batch: Batch, fold: int, state: SettingState) -> bool:
        if self._clock and state.running and not self._clock.admits(batch, fold):
            state.dropped = OUT_OF_TIME
        return state.may_use(fold) and not self._recall(state, fold)

    def _gives_up(self, states: list[SettingState], fold: int, guess: float, spent: float) -> bool:
        if not any(state.may_use(fold) for state in states):
            return max(guess, spent) > _WORTH_STOPPING_S
        batch = self._batch_of[states[0]]
        others = (s for s in self._left if s.running and self._batch_of[s] is not batch)
        if not (self._clock and self._clock.gives_up(batch, fold, spent, others)):
            return False
        for state in filter(self._left.__contains__, states):
            state.dropped = state.dropped or OUT_OF_TIME
        return True

    def _deliver(self, batch: Batch, fold: int, found: Mapping[SettingState, Trial | None]) -> None:
        for state, trial in found.items():
            state.requested.discard(fold)
            self._spend(state, state.seconds)
            if trial:
                state.trials[fold] = trial
                if self._cache:
                    self._cache.put(fold, state.setting, trial)
        if fitted := {s: trial.fit_s for s, trial in found.items() if trial and trial.output}:
            batch.record(sum(fitted.values()) / guess_s(fitted))
        self._follow(list(found))

    def _close(self, state: SettingState) -> None:
        if len(state.finished) == self._n_folds:
            state.pack(self._store)
            if self._clock:
                self._clock.note_finisher(state, self._batch_of[state])
        self._spend(state, math.inf)
        del self._left[state]
        self._open[state.candidate] -= 1
        if not self._open[state.candidate]:
            self._on_candidate(self._result(state.candidate))

    def _spend(self, state: SettingState, seconds: float) -> None:
        if state in self._left:
            seconds = min(seconds, self._left[state])
            self._left[state] -= seconds
            self._left_s -= seconds
            self._progress(1 - self._left_s / self._at_first_s)

    def _result(self, index: int) -> Candidate[Predictions]:
        if index not in self._results:
            unfitted, states = self._candidates[index], self._states[index]
            settings = tuple(state.predictions(self._n_folds) for state in states)
            stuck = sum(any(not trial.converged for trial in state.finished) for state in states)
            note = f"{stuck} of {len(settings)} settings stopped at max_iter before converging."
            notes = (*unfitted.notes, note) if stuck else unfitted.notes
            self._results[index] = Candidate(
                unfitted.model, unfitted.reduction, unfitted.complexity, settings, notes=notes
            )
        return self._results[index]
