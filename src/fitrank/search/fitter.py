"""All the fits of one run: the search, and any others that are asked for."""

import math
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Self

from fitrank.candidates import Candidate
from fitrank.models import Setting
from fitrank.ranking import Judge, Predictions
from fitrank.search.budget import Budget, Timekeeper
from fitrank.search.pools import open_pool, seconds_to_keep_here, setup_for
from fitrank.search.problem import Problem, Trial
from fitrank.search.scheduler import Request, Scheduler
from fitrank.search.search import Progress, Search
lazy from fitrank.search.reuse import TrialCache

type Fit = tuple[int, str]
"""Names a fit that was asked for, by its split and its setting's key."""


class Fitter:
    """`cache` is a fingerprint of the table, or None for no cache.

    `isolate` keeps the user's own estimators out of this process even with one core.
    """

    def __init__(
        self,
        problem: Problem,
        candidates: Sequence[Candidate[Setting]],
        *,
        n_jobs: int | None = None,
        cluster: str | None = None,
        fit_timeout: float | None = None,
        budget: Budget | None = None,
        cache: str | None = None,
        isolate: bool = False,
    ) -> None:
        self._problem, self._candidates, self._budget = problem, candidates, budget
        settings = [setting for candidate in candidates for setting in candidate.settings]
        setup, foreign = setup_for(problem, settings), any(each.foreign for each in settings)
        self._workers = open_pool(setup, problem, n_jobs, cluster)
        self._cache = TrialCache(problem, cache, settings, setup.own_modules) if cache else None
        # Only a fit in a worker can be stopped, or crash without harm.
        isolate = bool(cluster or fit_timeout or budget or (foreign and (isolate or n_jobs != 1)))
        small_s = partial(seconds_to_keep_here, self._workers, foreign)
        self._scheduler = Scheduler(self._workers, (lambda: 0) if isolate else small_s, fit_timeout)
        self._trials: dict[Fit, Trial] = {}
        self._pending: set[Fit] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        self._workers.close()
        if self._cache:
            self._cache.close(interrupted=isinstance(error, KeyboardInterrupt | SystemExit))

    @property
    def cached_trials(self) -> int:
        return self._cache.hits if self._cache else 0

    def search(
        self,
        judge: Judge | None = None,
        *,
        race: bool = False,
        keep_each: bool = False,
        on_candidate: Callable[[Candidate[Predictions]], None] = lambda candidate: None,
        progress: Progress = lambda share: None,
    ) -> list[Candidate[Predictions]]:
        """A race and a budget need the judge.

        With `keep_each`, the race takes every candidate to the last fold unless it is hopeless.
        """
        budget = self._budget
        search = Search(
            self._problem,
            self._candidates,
            self._scheduler,
            clock=Timekeeper(budget, judge, self._workers) if budget and judge else None,
            cache=self._cache,
            on_candidate=on_candidate,
            progress=progress,
        )
        found = search.race(judge, keep_each) if race and judge else search.every_fold()
        # Workers need not wait while the caller ranks.
        self._scheduler.start_jobs()
        return found

    def submit(
        self, setting: Setting, split: int, *, model: bool = False, priority: float = 0
    ) -> Fit:
        """Unless the fitted `model` is needed, the cache can answer. A lower priority goes first.

        A fit that is asked for during the search shares its workers.
        """
        fit, cache = (split, setting.key), self._cache
        if cache and not model and fit not in self._trials and (trial := cache.get(split, setting)):
            self._trials[fit] = trial
        known = self._trials.get(fit)
        enough = known and (known.model or known.status != "ok" or not model)
        if not enough and fit not in self._pending:
            self._pending.add(fit)
            seconds = self._problem.guess_s(setting, split)
            self._scheduler.add(
                Request(
                    split=split,
                    settings={fit: setting},
                    seconds=seconds,
                    deliver=partial(self._deliver, setting),
                    priority=(priority, -seconds),
                    final=True,
                )
            )
        return fit

    def wait(self, fits: Sequence[Fit]) -> list[Trial]:
        return [trial for trial in self._wait(fits, math.inf) if trial]

    def wait_within_budget(self, fits: Sequence[Fit]) -> list[Trial | None]:
        return self._wait(fits, self._budget.fits_end if self._budget else math.inf)

    def _wait(self, fits: Sequence[Fit], deadline: float) -> list[Trial | None]:
        self._scheduler.run(lambda: self._pending.isdisjoint(fits), lambda: deadline)
        return [self._trials.get(fit) for fit in fits]

    def _deliver(self, setting: Setting, trials: Mapping[Fit, Trial | None]) -> None:
        ((fit, trial),) = trials.items()
        self._pending.discard(fit)
        if trial:
            self._trials[fit] = trial
            if self._cache:
                self._cache.put(fit[0], setting, trial)
