"""A user's own function, made to serve wherever a built-in metric does."""

import inspect
import math
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np

from fitrank.errors import ConfigError, nearest
from fitrank.metrics.catalogue import BUILT_IN, add_metric
from fitrank.metrics.declaration import FIELDS, TABLE_TASKS, Metric, Needs, Task, Unscorable
from fitrank.metrics.inputs import Output, Statistic, Truth
from fitrank.metrics.order import class_scores
from fitrank.metrics.statistics import Means, Weighted


def _take(units: Any, rows: np.ndarray) -> Any:
    if units is None or isinstance(units, np.ndarray):
        return None if units is None else units[rows]
    return [units[row] for row in rows]


@dataclass(frozen=True)
class _Function:
    name: str
    function: Callable[..., Any]
    needs: Needs
    per_unit: bool
    needs_positive: bool

    @cached_property
    def _takes_weights(self) -> bool:
        return "sample_weight" in inspect.signature(self.function).parameters

    def _arrays(self, truth: Truth, output: Output) -> tuple[np.ndarray, Any]:
        """Copies, since a function that sorts or clips in place must not alter stored outputs."""
        if not truth.n_classes:
            return truth.values.copy(), output.predicted.copy()
        names = np.arange(truth.n_classes) if truth.labels is None else truth.labels
        code = truth.flagged_class
        if truth.n_classes == 2 and (self.needs_positive or self.needs != "labels"):
            names = (np.arange(2) == code).astype(int)
        if self.needs == "labels":
            return names[truth.values], names[output.predicted]
        if self.needs == "probabilities":
            output = Output(output.predicted, output.probabilities)
        if truth.n_classes == 2:
            return names[truth.values], class_scores(output, code).copy()
        return names[truth.values], np.array(output.scores)

    def _call(self, actual: Any, predicted: Any, **weight: np.ndarray) -> np.ndarray:
        try:
            result = np.asarray(self.function(actual, predicted, **weight), float)
        except Exception as error:
            raise Unscorable(f"{self.name} failed: {type(error).__name__}: {error}") from error
        if result.shape != ((len(predicted),) if self.per_unit else ()):
            wanted = (
                "a value for each unit" if self.per_unit else "one number, unless per_unit=True"
            )
            raise Unscorable(f"{self.name} returned shape {result.shape}, and must give {wanted}.")
        return result

    def digest(self, truth: Any, output: Any) -> Statistic:
        weight = None
        if isinstance(output, Output):
            weight = truth.weight
            truth, output = self._arrays(truth, output)
        if self.per_unit:
            return Means([self._call(truth, output)], weight=weight)
        if weight is not None and not self._takes_weights:
            raise Unscorable(
                f"{self.name} takes no row weights. Give its function a sample_weight argument."
            )
        # The two sets of a metric such as FID are not paired, so only the output is resampled.
        paired = self.needs != "features"

        def on(counts: np.ndarray) -> float:
            rows = np.repeat(np.arange(len(output)), counts.astype(int))
            weights = {} if weight is None else {"sample_weight": weight[rows]}
            actual = _take(truth, rows) if paired else truth
            return float(self._call(actual, _take(output, rows), **weights))

        def attempt(counts: np.ndarray) -> float:
            try:
                return on(counts)
            except Unscorable:
                return np.nan

        whole = cache(lambda: on(np.ones(len(output))))
        doubled = cache(lambda: attempt(np.full(len(output), 2)))

        def evaluate(counts: np.ndarray | None) -> Any:
            if counts is None:
                return whole()
            values = np.array([*map(attempt, counts)])
            # A resample need not have as many units as the data, which matters to a total.
            is_total = whole() and np.isclose(doubled(), 2 * whole(), atol=0)
            return values / counts.mean(1) if is_total else values

        return Weighted(len(output), evaluate)


def declare(
    name: str, function: Callable, needs: Needs, one_class: bool, per_unit: bool, **known: Any
) -> None:
    """Add the function to the catalogue, with the fields of a `Metric` that are `known`."""
    summary = known.pop("summary", "") or (inspect.getdoc(function) or "").partition("\n")[0]
    known = {"use": "", "trap": "", "lazy": "", "bounds": (-math.inf, math.inf)} | known
    known["costly"] = not per_unit
    digest = _Function(name, function, needs, per_unit, one_class).digest
    add_metric(
        Metric(
            name, needs, digest, summary, needs_positive=one_class, two_classes=one_class, **known
        )
    )


def register_metric(
    name: str,
    function: Callable[..., Any] | None = None,
    *,
    task: Task | None = None,
    needs: Needs | None = None,
    greater_is_better: bool = True,
    per_unit: bool = False,
    needs_positive: bool = False,
    bounds: tuple[float, float] = (-math.inf, math.inf),
    resamplable: bool = True,
    summary: str = "",
    use: str = "",
    trap: str = "",
    lazy: str = "",
) -> Any:
    """Add `function(truth, predicted) -> score` to the catalogue. Also works as a decorator.

    Say what it reads with `needs`, or give a `task` to mean that task's labels or numbers. With
    `per_unit` it returns a value for each row, whose mean is the score, and is called only once
    however many resamples there are. Otherwise it needs a `sample_weight` argument to honour
    row weights. Registering a name again replaces it.
    """
    if not re.fullmatch(r"(?!neg_)[a-z][a-z0-9_]*", str(name)):
        raise ConfigError(
            f'"{name}" cannot name a metric. Use lower-case letters, digits and _, without neg_.'
        )
    if name in BUILT_IN:
        raise ConfigError(f'"{name}" is a built-in metric. Choose another name.')
    if task not in (None, *TABLE_TASKS):
        raise ConfigError(f'"{task}" is not a task. {nearest(task, TABLE_TASKS)}')
    reads: Needs = needs or ("numbers" if task == "regression" else "labels")
    if reads not in FIELDS:
        raise ConfigError(f'A metric cannot need "{reads}". {nearest(reads, FIELDS)}')
    if task and FIELDS[reads] != task:
        raise ConfigError(f"A metric that needs {reads} is for {FIELDS[reads]}, not for {task}.")
    texts = {"summary": summary, "use": use, "trap": trap, "lazy": lazy}
    scale = {"greater_is_better": greater_is_better, "bounds": bounds, "resamplable": resamplable}

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        declare(name, function, reads, needs_positive, per_unit, **texts, **scale)
        return function

    return register if function is None else register(function)
