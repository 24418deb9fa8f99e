"""The workers, the cache and the final fits of one run."""

import math
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from statistics import fmean

from fitrank.benchmark.planning import Plan
from fitrank.models import Fitted, sources_in
from fitrank.ranking import Entry
from fitrank.runs import Record, Refit
from fitrank.search import Budget, Dispatcher, Finals, Key, LocalPool, Memory, Pool, Problem

_NO_TIME = "The time budget left no room to fit it on all training rows."


@dataclass(frozen=True)
class Models:
    """The saved candidate fitted on the training rows, and as it is to be saved."""

    on_train: Fitted | None
    to_save: Fitted | None
    error: str = ""


@dataclass(frozen=True)
class Fitter:
    plan: Plan
    dispatcher: Dispatcher
    memory: Memory | None
    finals: Finals

    def request(
        self, entry: Entry, *, every_row: bool = False, model: bool = False, turn: float = 0
    ) -> Key:
        """Ask for the final fit of a candidate's chosen setting."""
        candidate, position = entry.candidate, entry.setting
        assert position is not None
        names = (candidate.model, candidate.reduction)
        unfitted = next(
            each for each in self.plan.candidates if (each.model, each.reduction) == names
        )
        setting = candidate.settings[position]
        blueprint = unfitted.settings[position].finalised(setting.learned)
        # Its trials may have shared their seconds with other settings.
        seconds = 1.3 * max(fmean(each.fit_s or [0]) for each in candidate.settings)
        split = self.plan.test_split + every_row
        return self.finals.request(split, blueprint, seconds, model=model, turn=turn)

    def finish(self, record: Record, budget: Budget | None = None) -> tuple[Record, Models]:
        """The record with a test output for every ranked candidate, and the model to save."""
        every_row = record.scoring.config.output.refit == "all"
        on_train = self.request(record.saved, model=True, turn=-2)
        to_save = self.request(record.saved, every_row=every_row, model=True, turn=-3)
        winner = self.request(record.ranking.winner, turn=-1)
        missing = [s for s in record.ranking.entries if s.status == "ok" and not record.refit(s)]
        keys = [self.request(s, turn=rank if budget else 0) for rank, s in enumerate(missing)]
        self.finals.wait([on_train, to_save, winner])
        self.finals.wait(keys, budget.fits_end if budget else math.inf)

        refits = dict(record.refits)
        for entry, key in zip(missing, keys, strict=True):
            assert entry.setting is not None
            trial = self.finals.trial(key)
            refits[entry.label, entry.setting] = (
                Refit(trial.output, trial.fit_s, trial.predict_us, trial.error)
                if trial
                else Refit(None, error=_NO_TIME)
            )
        first, last = self.finals.trial(on_train), self.finals.trial(to_save)
        assert first and last
        return record.with_refits(refits), Models(first.model, last.model, last.error)


@contextmanager
def fitter_for(plan: Plan, cache: bool, *, here: bool = False) -> Iterator[Fitter]:
    """`here` ignores `project.cluster`: a stored run must not decide where the table is sent."""
    problem, timeout = plan.problem(), plan.scoring.config.evaluation.fit_timeout
    with ExitStack() as stack:
        memory = None
        if cache:
            memory = stack.enter_context(closing(Memory(problem, plan.data.fingerprint)))
        dispatcher = stack.enter_context(
            closing(Dispatcher(problem, _pool(plan, problem, cache, here), timeout))
        )
        if plan.scoring.config.output.save_best_model:
            # This takes half a second, which would otherwise come after the last fit.
            dispatcher.chores.append(partial(import_module, "skops.io"))
        yield Fitter(plan, dispatcher, memory, Finals(dispatcher, memory))


def _pool(plan: Plan, problem: Problem, cache: bool, here: bool) -> Pool:
    config = plan.scoring.config
    n_jobs, evaluation = config.project.n_jobs, config.evaluation
    foreign = {
        each.key for unfitted in plan.candidates for each in unfitted.settings if each.foreign
    }
    sources = sources_in("".join(foreign))
    if config.project.cluster and not here:
        from fitrank.search import ClusterPool

        return ClusterPool(config.project.cluster, sources)
    # With n_jobs: 1, estimators from Python stay in the caller's process, as in scikit-learn. But
    # the cache goes by a module's files, and only a new process is sure to run what they now say.
    imported = any(spec.class_ for spec in config.models or ())
    limited = bool(evaluation.fit_timeout or evaluation.time_budget)
    isolate = limited or bool(foreign and (imported or n_jobs != 1 or (cache and sources)))
    return LocalPool(problem, n_jobs, isolate, reuse=not foreign)
