"""The search: every setting through the folds, unless the race or the budget stops it."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial

from fitrank.candidates import Candidate
from fitrank.models import Setting
from fitrank.ranking import OUT_OF_TIME, Judge, Predictions, survivors
from fitrank.search.budget import Budget, Timekeeper
from fitrank.search.dispatch import Dispatcher, Ticket
from fitrank.search.entrant import Entrant
from fitrank.search.memory import Memory
from fitrank.search.plan import Heat, Lane, Pace, heats_by_value, make_entrants, make_lanes
from fitrank.search.problem import Job, Trial
from fitrank.search.store import Store

Progress = Callable[[float], None]


class Search:
    """With a `judge` and `race`, settings that fall behind are dropped between folds.

    A decision waits for every trial that it rests on, so the order in which trials end, and with
    it the number of cores, cannot change the result. `on_candidate` hears of each candidate as
    soon as its last trial is in.
    """

    def __init__(
        self,
        recipes: Sequence[Candidate[Setting]],
        dispatcher: Dispatcher,
        judge: Judge | None = None,
        *,
        race: bool = False,
        budget: Budget | None = None,
        memory: Memory | None = None,
        on_candidate: Callable[[Candidate[Predictions]], None] = lambda candidate: None,
        progress: Progress = lambda share: None,
    ) -> None:
        self._recipes, self._dispatcher, self._judge = recipes, dispatcher, judge
        self._race, self._memory = race, memory
        self._on_candidate, self._progress = on_candidate, progress
        problem = dispatcher.problem
        self._n_folds = problem.n_folds
        self._entrants = make_entrants(recipes, problem)
        n_rows = sum(len(new) for _, new in problem.splits[: self._n_folds])
        self._store = Store(sum(map(len, self._entrants)), n_rows, problem.n_classes)
        self._pace = Pace()
        self._candidates: dict[int, Candidate[Predictions]] = {}
        self._heats: list[Heat] = []
        self._open: Counter[int] = Counter()
        self._left: dict[Entrant, float] = {}
        self._left_s = self._total_s = 0.0
        self._lanes: dict[Entrant, Lane] = {}
        self._clock = None
        if budget and judge:
            self._clock = Timekeeper(budget, judge, dispatcher.pool, self._pace)

    def run(self) -> list[Candidate[Predictions]]:
        entrants = [entrant for each in self._entrants for entrant in each]
        while entrants:
            self._run(entrants)
            entrants = self._second_chance()
        return [self._candidate(index) for index in range(len(self._recipes))]

    def _run(self, entrants: list[Entrant]) -> None:
        lanes = make_lanes(entrants)
        self._lanes = {entrant: lane for lane in lanes for entrant in lane.entrants}
        self._heats = heats_by_value(lanes, self._recipes) if self._clock else [Heat(lanes)]
        self._open = Counter(entrant.candidate for entrant in entrants)
        self._left = {entrant: entrant.effort_s * self._n_folds for entrant in entrants}
        self._left_s = self._total_s = sum(self._left.values())
        self._advance()
        deadline = self._clock.deadline if self._clock else lambda: math.inf
        self._dispatcher.run(lambda: not self._left, deadline)
        if self._left:
            self._dispatcher.abandon()
            for entrant in list(self._left):
                entrant.dropped = entrant.dropped or OUT_OF_TIME
                self._close(entrant)

    def _second_chance(self) -> list[Entrant]:
        """Those who lost the race, if a setting that they lost to has since failed."""
        if not (self._race and self._judge):
            return []
        entries = [self._judge.choose(self._candidate(c)) for c in range(len(self._recipes))]
        failed = {
            entrant
            for entrants, entry in zip(self._entrants, entries, strict=True)
            for entrant, error in zip(entrants, entry.setting_errors, strict=True)
            if error and not entrant.dropped
        }
        led = {entrant for heat in self._heats for kept in heat.kept.values() for entrant in kept}
        if not any(entrant.finished for entrant in failed & led):
            return []
        again = [e for each in self._entrants for e in each if e not in failed]
        again = [entrant for entrant in again if entrant.dropped != OUT_OF_TIME]
        for entrant in again:
            entrant.dropped = ""
            self._candidates.pop(entrant.candidate, None)
        return again

    def _advance(self) -> None:
        """Take every heat that has nothing pending to its next folds."""
        for number, heat in enumerate(self._heats):
            while not heat.over and not heat.pending:
                if 0 < heat.released < self._n_folds:
                    earlier = self._heats[:number]
                    if not all(each.over or heat.released in each.kept for each in earlier):
                        break
                    self._thin(heat, earlier)
                heat.over = heat.released == self._n_folds or not heat.running
                if not heat.over:
                    self._release(heat, number)

    def _thin(self, heat: Heat, earlier: list[Heat]) -> None:
        assert self._judge is not None
        n_folds, own = heat.released, heat.running
        rivals = [entrant for each in earlier for entrant in each.kept.get(n_folds, ())]
        field = sorted([*rivals, *own], key=lambda entrant: (entrant.candidate, entrant.position))
        if own and len(field) > 1:
            entries = [(entrant.candidate, entrant.output(n_folds)) for entrant in field]
            goes_on = dict(zip(field, survivors(self._judge, n_folds, entries), strict=True))
            for entrant in own:
                if not goes_on[entrant]:
                    folds = f"{n_folds} of {self._n_folds} folds"
                    entrant.dropped = f"It was behind in the race after {folds}."
                    self._close(entrant)
        heat.kept[n_folds] = heat.running

    def _release(self, heat: Heat, number: int) -> None:
        # Under a budget each heat is one lane, which would keep one core busy and no more.
        stepwise = self._race and not (self._clock and heat.released >= 2)
        folds = range(heat.released, heat.released + 1 if stepwise else self._n_folds)
        heat.released = folds.stop
        for lane in heat.lanes:
            for fold in folds:
                due = [e for e in lane.entrants if e.running and not self._recall(e, fold)]
                if due:
                    heat.pending += len(due)
                    self._dispatcher.add(self._ticket(heat, number, lane, fold, due))
        for entrant in heat.running:
            self._close_if_done(entrant)

    def _recall(self, entrant: Entrant, fold: int) -> bool:
        memory = None if fold in entrant.trials else self._memory
        if memory and (trial := memory.recall(fold, entrant.blueprint)):
            entrant.trials[fold] = trial
        return fold in entrant.trials

    def _ticket(self, heat: Heat, number: int, lane: Lane, fold: int, due: list[Entrant]) -> Ticket:
        guess_s = lane.guess_s(due)
        seconds = guess_s * self._pace.ratio(lane)
        # Longest first, so that the short jobs fill the gaps at the end. A race's one fold stands
        # for those to come when the pool decides whether workers are worth starting.
        ahead = (self._n_folds - fold + 1) / 2 if self._race else 1
        return Ticket(
            Job(fold, tuple(entrant.blueprint for entrant in due)),
            tuple(due),
            (number, -seconds, fold),
            seconds * ahead,
            partial(self._deliver, heat, fold, guess_s / len(due), due[0]),
            partial(self._wanted, lane, fold),
            partial(self._gives_up, lane, fold),
        )

    def _wanted(self, lane: Lane, fold: int, entrant: Entrant) -> bool:
        if self._clock and entrant.running and not self._clock.admits(lane, fold):
            entrant.dropped = OUT_OF_TIME
        failed_before = any(t.status != "ok" for f, t in entrant.trials.items() if f < fold)
        return not entrant.dropped and not failed_before

    def _gives_up(self, lane: Lane, fold: int, seconds: float) -> bool:
        others = (e for e in self._left if e.running and self._lanes[e] is not lane)
        if not (self._clock and self._clock.gives_up(lane, fold, seconds, others)):
            return False
        for entrant in filter(self._left.__contains__, lane.entrants):
            entrant.dropped = entrant.dropped or OUT_OF_TIME
        return True

    def _deliver(
        self,
        heat: Heat,
        fold: int,
        guess_s: float,
        first: Entrant,
        entrant: Entrant,
        trial: Trial | None,
    ) -> None:
        heat.pending -= 1
        if trial:
            entrant.trials[fold] = trial
            if self._memory:
                self._memory.remember(fold, entrant.blueprint, trial)
            if entrant is first and trial.status == "ok":
                self._pace.record(self._lanes[entrant], trial.fit_s / guess_s)
        self._spend(entrant, entrant.effort_s)
        self._close_if_done(entrant)
        if not heat.pending:
            self._advance()

    def _close_if_done(self, entrant: Entrant) -> None:
        if entrant not in self._left:
            return
        if len(entrant.finished) == self._n_folds:
            entrant.pack(self._store)
            if self._clock:
                self._clock.note_finisher(entrant, self._lanes[entrant])
            self._close(entrant)
        elif entrant.dropped or entrant.trials.get(len(entrant.finished)):
            # A failure counts once the folds before it are in, since one of those may fail too.
            self._close(entrant)

    def _close(self, entrant: Entrant) -> None:
        if entrant in self._left:
            self._spend(entrant, math.inf)
            del self._left[entrant]
            self._open[entrant.candidate] -= 1
            if not self._open[entrant.candidate]:
                self._on_candidate(self._candidate(entrant.candidate))

    def _spend(self, entrant: Entrant, seconds: float) -> None:
        if entrant in self._left:
            seconds = min(seconds, self._left[entrant])
            self._left[entrant] -= seconds
            self._left_s -= seconds
            self._progress(1 - self._left_s / self._total_s)

    def _candidate(self, index: int) -> Candidate[Predictions]:
        if index not in self._candidates:
            recipe, entrants = self._recipes[index], self._entrants[index]
            settings = tuple(entrant.setting(self._n_folds) for entrant in entrants)
            stuck = sum(any(not t.converged for t in entrant.finished) for entrant in entrants)
            note = f"{stuck} of {len(settings)} settings stopped at max_iter before converging."
            notes = (*recipe.notes, note) if stuck else recipe.notes
            self._candidates[index] = Candidate(
                recipe.model, recipe.reduction, recipe.complexity, settings, notes=notes
            )
        return self._candidates[index]
