"""Small hand-made searches for the tests of the ranking."""

import numpy as np

from fitrank.candidates import Candidate
from fitrank.decisions import Policy
from fitrank.metrics import Output, get_metric
from fitrank.ranking import Judge, Predictions, Validation, baselines

RMSE = "root_mean_squared_error"


def judge_of(truth, metric, n_folds=5, units=None, threshold=None, **layout):
    rows = np.arange(len(truth))
    bounds = np.arange(n_folds + 1) * len(truth) // n_folds
    validation = Validation(truth, bounds, rows, rows if units is None else units, **layout)
    return Judge(validation, get_metric(metric), Policy(threshold))


def candidate(name, *settings, complexity=1.0, baseline=False):
    """Each setting is a Predictions, or the Output or predictions of a finished one."""

    def finished(each):
        return Predictions({}, "ok", each if isinstance(each, Output) else Output(each), (0.0,) * 5)

    settings = tuple(each if isinstance(each, Predictions) else finished(each) for each in settings)
    return Candidate(name, "none", complexity, settings, baseline)


def lazy_candidates(judge, seed=0):
    truth, folds = judge.validation.truth, judge.validation.folds
    fits = [truth.take(np.delete(np.arange(len(truth)), fold)) for fold in folds]
    outputs = baselines(judge.metric, fits, [f.stop - f.start for f in folds], seed)
    return [candidate(name, Output.stack(parts), baseline=True) for name, parts in outputs.items()]


def right_at(truth, share, rng):
    """Two-class labels that are each right with this chance."""
    return np.where(rng.random(len(truth)) < share, truth.values, 1 - truth.values)


def scored(chance):
    return Output((chance > 0.5).astype(int), np.column_stack([1 - chance, chance]))
