"""A GridSearchCV's trials, run on the engine where that is sure to give the same values."""

import warnings
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import accumulate, pairwise
from time import perf_counter
from typing import Any

import numpy as np
from joblib import effective_n_jobs
from sklearn.base import clone, is_classifier, is_regressor
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import cross_validate
from sklearn.pipeline import Pipeline
from sklearn.utils.multiclass import type_of_target

from fitrank.candidates import Candidate
from fitrank.metrics import Truth
from fitrank.models import Setting, make_settings
from fitrank.ranking import Predictions
from fitrank.search import Fitter, Problem
from fitrank.searchcv.scorers import Scorer, by_name, stored_scorer

# One setting's values by fold, under the keys that cross_validate uses.
type Scores = dict[str, np.ndarray]


@dataclass(frozen=True)
class Task:
    estimator: Any
    settings: Sequence[Mapping[str, Any]]
    X: Any
    y: Any
    splits: Sequence[tuple[np.ndarray, np.ndarray]]
    scoring: Any
    n_jobs: int | None
    error_score: Any


def run_task(task: Task) -> list[Scores] | None:
    """None when the task is one for scikit-learn itself, if only to raise its own error."""
    try:
        truth, unfitted = _truth(task), _candidate(task)
    except ValueError, TypeError, IndexError, AttributeError:
        return None
    models = {type(each.model.estimator) for each in unfitted.settings}
    found = {
        name: stored_scorer(each, models, truth) for name, each in by_name(task.scoring).items()
    }
    scorers = {name: scorer for name, scorer in found.items() if scorer}
    if not scorers or len(scorers) < len(found):
        return None

    problem = Problem(task.X, truth.values, truth.labels, tuple(task.splits), len(task.splits))
    with Fitter(problem, [unfitted], n_jobs=effective_n_jobs(task.n_jobs)) as fitter:
        (candidate,) = fitter.search()
    truths = [truth.take(held) for _, held in task.splits]
    scores = [_scores(setting, truths, scorers) for setting in candidate.settings]
    if not any(scores):
        return None
    return [own or _plainly(task, each) for own, each in zip(scores, task.settings, strict=True)]


def _truth(task: Task) -> Truth:
    y = np.asarray(task.y)
    if y.ndim != 1 or not hasattr(task.X, "shape") or not task.splits:
        raise ValueError("not one target for a table")
    if is_regressor(task.estimator) and y.dtype.kind in "iuf" and np.isfinite(y).all():
        return Truth(y.astype(float))
    if not is_classifier(task.estimator) or type_of_target(y) not in ("binary", "multiclass"):
        raise ValueError("neither classes nor numbers")
    labels, codes = np.unique(y, return_inverse=True)
    if len(labels) < 2 or any(len(np.unique(codes[fit])) < len(labels) for fit, _ in task.splits):
        raise ValueError("scikit-learn has its own ways with a class that a fit lacks")
    positive = labels.tolist().index(1) if len(labels) == 2 and 1 in labels.tolist() else None
    return Truth(codes, len(labels), positive, labels=labels)


def _candidate(task: Task) -> Candidate[Setting]:
    estimator, settings = task.estimator, task.settings
    names = {name for name, _ in estimator.steps} if type(estimator) is Pipeline else set()
    if names and all(key.partition("__")[0] in names for each in settings for key in each):
        steps = estimator.steps
    else:
        steps = [("model", estimator)]
        settings = [{f"model__{key}": value for key, value in each.items()} for each in settings]
    return Candidate("", "", 0, tuple(make_settings(steps, settings)))


def _scores(setting: Predictions, truths: Sequence[Truth], scorers: Mapping[str, Scorer]) -> Scores:
    """Empty if anything went wrong."""
    if setting.status != "ok" or setting.output is None:
        return {}
    bounds, start = pairwise(accumulate(map(len, truths), initial=0)), perf_counter()
    pairs = [(t, setting.output.take(slice(*each))) for t, each in zip(truths, bounds, strict=True)]
    with suppress(Exception):
        scores = {f"test_{k}": np.array([f(*pair) for pair in pairs]) for k, f in scorers.items()}
        score_time = np.full(len(pairs), (perf_counter() - start) / len(pairs))
        return {"fit_time": np.array(setting.fit_s), "score_time": score_time, **scores}
    return {}


def _plainly(task: Task, params: Mapping[str, Any]) -> Scores:
    """For a setting that failed, so that its folds, warnings and errors are scikit-learn's."""
    estimator = clone(task.estimator).set_params(**clone(dict(params), safe=False))
    options = {"scoring": task.scoring, "cv": task.splits, "error_score": task.error_score}
    try:
        return dict(cross_validate(estimator, task.X, task.y, **options))
    except ValueError as error:
        if task.error_score == "raise":
            raise
        warnings.warn(f"Every fit of {params} failed. {error}", FitFailedWarning, stacklevel=2)
    never, zero = np.full(len(task.splits), task.error_score, float), np.zeros(len(task.splits))
    scores = {f"test_{name}": never for name in by_name(task.scoring)}
    return {"fit_time": zero, "score_time": zero, **scores}
