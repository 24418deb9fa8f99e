"""Each split through each chain of steps once, for all the settings that begin with that chain."""

from collections import OrderedDict
from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn.base import clone
from sklearn.utils import _safe_indexing

from fitrank.models import Part, Sample, at_full_size, cut_down, describe, fit_step
from fitrank.search.problem import Problem

MEMORY_BUDGET = 400_000_000


@dataclass(frozen=True)
class Prepared:
    """A sample after its fitted `steps`. `present` holds the codes of the sample's classes."""

    sample: Sample
    present: np.ndarray | None
    steps: tuple[tuple[str, Any], ...] = ()


class Preparation:
    """Keeps the most recently used samples, within a budget of memory."""

    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        self._recent: OrderedDict[Any, tuple[Prepared, int]] = OrderedDict()

    def prepared(self, split: int, steps: Sequence[Part], final: bool = False) -> Prepared:
        """A final fit gets steps fitted in the usual way, since they are saved, and no `X_new`."""
        key = (split, *((step.name, step.key) for step in steps), final and bool(steps))
        return self._remember(key, lambda: self._prepare(split, steps, final))

    def _remember(self, key: Any, make: Callable[[], Prepared]) -> Prepared:
        if key not in self._recent:
            prepared = make()
            self._recent[key] = prepared, _bytes(prepared.sample.X) + _bytes(prepared.sample.X_new)
        self._recent.move_to_end(key)
        while (
            len(self._recent) > 1 and sum(size for _, size in self._recent.values()) > MEMORY_BUDGET
        ):
            self._recent.popitem(last=False)
        return self._recent[key][0]

    def _prepare(self, split: int, steps: Sequence[Part], final: bool) -> Prepared:
        if not steps:
            return _rows(self.problem, split)
        before, step = self.prepared(split, steps[:-1], final), steps[-1]
        sample = before.sample
        # Others use these rows next.
        own = deepcopy if step.writes_to_input else lambda rows: rows
        full = None if final else at_full_size(step.estimator, getattr(sample.X, "shape", ()))
        if full is None:
            fitted, X = fit_step(step, sample)
        else:
            key = (split, *(each.key for each in steps[:-1]), describe(full))
            whole = self._remember(key, lambda: _with_step(before, clone(full)))
            fitted = cut_down(whole.steps[-1][1], step.estimator)
            X = fitted.transform(own(sample.X))
        X_new = None if final else fitted.transform(own(sample.X_new))
        fitted_steps = (*before.steps, (step.name, fitted))
        return Prepared(replace(sample, X=X, X_new=X_new), before.present, fitted_steps)


def _with_step(before: Prepared, step: Any) -> Prepared:
    sample = before.sample
    return replace(before, steps=(("", step.fit(deepcopy(sample.X), sample.y)),))


def _rows(problem: Problem, split: int) -> Prepared:
    fit, new = problem.splits[split]
    y, present, labels = problem.y[fit], None, None
    if problem.classes is not None:
        present = np.flatnonzero(np.bincount(y))
        y, labels = np.searchsorted(present, y), problem.classes[present]
    weight, group, time = (
        None if values is None else values[fit]
        for values in (problem.weight, problem.group, problem.time)
    )
    X, X_new = _safe_indexing(problem.X, fit), _safe_indexing(problem.X, new)
    sample = Sample(X, y, X_new, labels, weight, group, time, problem.gap, problem.seed)
    return Prepared(sample, present)


def _bytes(X: Any) -> int:
    if hasattr(X, "nnz"):
        return int(12 * X.nnz)
    return int(8 * np.prod(np.shape(X)))
