"""All the fits of one run: the search, and any others that are asked for."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Self

import numpy as np

from fitrank.candidates import Candidate
from fitrank.models import Setting, effort
from fitrank.ranking import Judge, Predictions
from fitrank.search.budget import Budget
from fitrank.search.dispatch import Dispatcher
from fitrank.search.finals import Finals, Key
from fitrank.search.memory import Memory
from fitrank.search.pool import LocalPool, Pool
from fitrank.search.problem import Problem, Trial
from fitrank.search.search import Progress, Search
lazy from fitrank.search.cluster import ClusterPool

type Fit = Key


class Fitter:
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
        parts = (p for c in candidates for p in (*c.settings[0].steps, c.settings[0].model))
        modules = {type(part.estimator).__module__ for part in parts} - {"__main__"}
        self._problem = problem = replace(problem, modules=tuple(modules))
        self._candidates, self._budget = candidates, budget
        foreign = any(setting.foreign for each in candidates for setting in each.settings)
        isolate = bool(fit_timeout or budget or (foreign and (isolate or n_jobs != 1)))
        pool: Pool = (
            ClusterPool(cluster, foreign)
            if cluster
            else LocalPool(problem, n_jobs, isolate, reuse=not foreign)
        )
        self._memory = Memory(problem, cache) if cache else None
        self._dispatcher = Dispatcher(problem, pool, fit_timeout)
        self._finals = Finals(self._dispatcher, self._memory)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._dispatcher.close()
        if self._memory:
            self._memory.close()

    @property
    def cached_trials(self) -> int:
        return self._memory.hits if self._memory else 0

    def search(
        self,
        judge: Judge | None = None,
        *,
        race: bool = False,
        keep_each: bool = False,
        on_candidate: Callable[[Candidate[Predictions]], None] = lambda candidate: None,
        progress: Progress = lambda share: None,
    ) -> list[Candidate[Predictions]]:
        found = Search(
            self._candidates,
            self._dispatcher,
            judge,
            race=race,
            budget=self._budget,
            memory=self._memory,
            on_candidate=on_candidate,
            progress=progress,
        ).run()
        self._dispatcher.start_jobs()
        return found

    def submit(
        self, setting: Setting, split: int, *, model: bool = False, priority: float = 0
    ) -> Fit:
        problem = self._problem
        n_rows, n_columns = len(problem.splits[split][0]), int(np.prod(np.shape(problem.X)[1:]))
        seconds = effort(setting, n_rows, n_columns, problem.n_classes)
        return self._finals.request(split, setting, seconds, model=model, turn=priority)

    def wait(self, fits: Sequence[Fit]) -> list[Trial]:
        self._finals.wait(fits)
        return [trial for fit in fits if (trial := self._finals.trial(fit))]

    def wait_within_budget(self, fits: Sequence[Fit]) -> list[Trial | None]:
        self._finals.wait(fits, self._budget.fits_end if self._budget else math.inf)
        return [self._finals.trial(fit) for fit in fits]

    def when_idle(self, chore: Callable[[], object]) -> None:
        self._dispatcher.chores.append(chore)
