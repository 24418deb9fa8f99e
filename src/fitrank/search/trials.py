"""Running one job: together where the settings can share work, and otherwise one by one."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import replace
from time import perf_counter

import numpy as np
from sklearn import config_context
from sklearn.exceptions import ConvergenceWarning
from sklearn.pipeline import Pipeline
from sklearn.utils import _safe_indexing

from fitrank.models import Fitted, Setting, fit_model, fit_together, over_all_classes
from fitrank.search.preparation import Preparation
from fitrank.search.problem import Job, Problem, Trial

_LONGEST_ERROR = 400


def run_job(job: Job, preparation: Preparation) -> list[Trial]:
    """A trial for each setting. A failure is a result, never an exception."""
    if not job.final and job.settings[0].shares:
        with suppress(Exception):
            return _together(preparation, job)
    return [_alone(preparation, job, setting) for setting in job.settings]


def without_models(trials: list[Trial], error: Exception) -> list[Trial]:
    """A model that cannot leave its worker does not cost its predictions."""
    reason = f"The fitted model cannot leave its worker ({error}). Set project.n_jobs: 1."
    return [replace(trial, model=None, error=reason) for trial in trials]


def _together(preparation: Preparation, job: Job) -> list[Trial]:
    trials = []
    with _watching() as caught:
        prepared = preparation.prepared(job.split, job.settings[0].steps)
        start = perf_counter()
        for own in fit_together(job.settings, prepared.sample):
            output = over_all_classes(own, prepared.present, preparation.problem.n_classes)
            trials.append(Trial("ok", output, converged=_converged(caught)))
    return [replace(trial, fit_s=(perf_counter() - start) / len(trials)) for trial in trials]


def _alone(preparation: Preparation, job: Job, setting: Setting) -> Trial:
    problem, start = preparation.problem, perf_counter()
    try:
        # A final fit's parameters have been through the folds.
        with _watching() as caught, config_context(skip_parameter_validation=job.final or None):
            prepared = preparation.prepared(job.split, setting.steps, job.final)
            sample, start = prepared.sample, perf_counter()
            # Others predict these rows next.
            new = deepcopy(sample.X_new) if setting.model.writes_to_input else sample.X_new
            model, rounds = fit_model(setting, sample)
            trial = Trial("ok", None, perf_counter() - start, "", _converged(caught), rounds)
            pipeline = Pipeline([*prepared.steps, (setting.model.name, model)])
            fitted = Fitted(pipeline, problem.classes, prepared.present)
            if not job.final:
                return replace(trial, output=fitted.output_of_prepared(new))
            return _predict(replace(trial, model=fitted), fitted, problem, job.split)
    except (Exception, SystemExit) as error:
        return Trial("failed", fit_s=perf_counter() - start, error=reason_for(error))


def _predict(trial: Trial, fitted: Fitted, problem: Problem, split: int) -> Trial:
    """Timed from typed rows on, as in use. Rows that it cannot predict do not cost the model."""
    if not len(rows := problem.splits[split][1]):
        return trial
    X, start = _safe_indexing(problem.X, rows), perf_counter()
    try:
        output = fitted.output(X)
    except Exception as error:
        return replace(trial, error=reason_for(error))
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


def reason_for(error: BaseException) -> str:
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
