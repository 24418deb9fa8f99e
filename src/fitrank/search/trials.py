"""Running one job: together where the settings can share work, and otherwise one by one."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from time import perf_counter

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from fitrank.models import Fitted, Setting, fit_model, sharing_for, to_output
from fitrank.search.preparation import Preparation, private
from fitrank.search.problem import Job, Problem, Trial

_LONGEST_ERROR = 400


def run_job(preparation: Preparation, job: Job) -> list[Trial]:
    """A trial for each blueprint. A failure is a result, never an exception."""
    if not job.final and sharing_for(job.blueprints[0]):
        with suppress(Exception):
            return _together(preparation, job)
    return [_alone(preparation, job, blueprint) for blueprint in job.blueprints]


def _together(preparation: Preparation, job: Job) -> list[Trial]:
    first = job.blueprints[0]
    sharing = sharing_for(first)
    assert sharing is not None
    trials = []
    with _watching() as caught:
        prepared = preparation.prepared(job.split, first.steps)
        start = perf_counter()
        models = [blueprint.model.estimator for blueprint in job.blueprints]
        for answers in sharing.run(models, private(prepared.sample, first.model)):
            output = to_output(answers, prepared.present, preparation.problem.n_classes)
            trials.append(Trial("ok", output, converged=_converged(caught)))
    return [replace(trial, fit_s=(perf_counter() - start) / len(trials)) for trial in trials]


def _alone(preparation: Preparation, job: Job, blueprint: Setting) -> Trial:
    problem, start = preparation.problem, perf_counter()
    try:
        with _watching() as caught:
            prepared = preparation.prepared(job.split, blueprint.steps, job.final)
            sample = private(prepared.sample, blueprint.model)
            start = perf_counter()
            model, rounds = fit_model(blueprint, sample)
            trial = Trial("ok", None, perf_counter() - start, "", _converged(caught), rounds)
            pipeline = Pipeline([*prepared.steps, (blueprint.model.name, model)])
            fitted = Fitted(pipeline, problem.classes, prepared.present)
            if not job.final:
                return replace(trial, output=fitted.output_of_prepared(sample.X_new))
            return _predict(replace(trial, model=fitted), fitted, problem, job.split)
    except (Exception, SystemExit) as error:
        return Trial("failed", fit_s=perf_counter() - start, error=explain(error))


def _predict(trial: Trial, fitted: Fitted, problem: Problem, split: int) -> Trial:
    """Timed from typed rows on, as in use. Rows that it cannot predict do not cost the model."""
    if not len(rows := problem.splits[split][1]):
        return trial
    X, start = _safe_indexing(problem.X, rows), perf_counter()
    try:
        output = fitted.output(X)
    except Exception as error:
        return replace(trial, error=explain(error))
    return replace(trial, output=output, predict_us=1e6 * (perf_counter() - start) / len(rows))


@contextmanager
def _watching() -> Iterator[list[warnings.WarningMessage]]:
    with warnings.catch_warnings(record=True) as caught, np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        warnings.simplefilter("always", ConvergenceWarning)
        yield caught


def _converged(caught: list[warnings.WarningMessage]) -> bool:
    warned = any(issubclass(warning.category, ConvergenceWarning) for warning in caught)
    caught.clear()
    return not warned


def explain(error: BaseException) -> str:
    """One line for the leaderboard."""
    text = " ".join(str(error).split())
    if isinstance(error, MemoryError):
        return f"It ran out of memory. {text}".strip()
    if "Input X contains NaN" in text:
        return (
            "The table has missing values, and this model takes none. "
            "Add an imputer step, or set preprocessing: auto."
        )
    return f"{type(error).__name__}: {text[:_LONGEST_ERROR]}"
