"""What the declaration of a family of models can say."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from math import inf, log2
from numbers import Integral, Real
from pkgutil import resolve_name
from typing import Any

import numpy as np
lazy from sklearn.pipeline import Pipeline

from fitrank.errors import import_extra
from fitrank.metrics import Output
from fitrank.models.preprocessing import Form, Steps
from fitrank.models.sample import Sample

type Grid = Mapping[str, Any]
type Factory = Callable[[], tuple[Any, Grid]]

TASKS = ("classification", "regression")
UNKNOWN_COMPLEXITY = 10.0


@dataclass(frozen=True)
class Size:
    """How large a fit is. `n_classes` is 0 in regression."""

    n_rows: int
    n_columns: int
    n_classes: int = 0

    @property
    def cells(self) -> int:
        return self.n_rows * self.n_columns

    @property
    def outputs(self) -> int:
        return self.n_classes if self.n_classes > 2 else 1

    def depth(self, limit: int | None = None) -> float:
        """Of a tree on these rows."""
        return min(limit or inf, log2(self.n_rows + 2))

    def boosting_s(self, rounds: int, most_leaves: int) -> float:
        """A guess at the seconds of a library that boosts trees on binned columns."""
        leaves = min(most_leaves, self.n_rows / 20) / 31
        per_tree = 4e-4 * leaves + 3e-9 * self.cells * leaves**0.3
        return float(rounds * self.outputs * per_tree)


@dataclass(frozen=True, kw_only=True)
class Sharing:
    """A shortcut for estimators that differ only in `axes`, with the answers of separate fits.

    It is taken when every other parameter is named in `safe` or has its default, and `applies`
    agrees. `run` yields the answers of each estimator in turn. When it raises, they are fitted one
    by one, so it need not explain bad parameters or data, but it must not accept what a fit would
    refuse. Each value of the axes in `apart` still costs about one fit.
    """

    axes: Collection[str]
    safe: Collection[str]
    applies: Callable[[Any], bool]
    run: Callable[[Sequence[Any], Sample], Iterator[Output]]
    apart: Collection[str] = ()

    def suits(self, estimator: Any) -> bool:
        params, defaults = estimator.get_params(deep=False), _defaults(estimator.__class__)
        # A generator would carry its state from one fit into the next.
        if not isinstance(params.pop("random_state", None), Integral | None):
            return False
        others = params.keys() - {*self.axes, *self.safe}
        known = all(repr(params[name]) == defaults.get(name) for name in others)
        return known and self.applies(estimator)


@cache
def _defaults(cls: type) -> dict[str, str]:
    return {name: repr(value) for name, value in cls().get_params(deep=False).items()}


@dataclass(frozen=True, kw_only=True)
class Stopping:
    """Early stopping for a booster, whose parameter `rounds` is then a ceiling.

    `fit` takes the estimator, the rows to fit on, the rows to watch and a patience in rounds, and
    returns the best number of rounds. `by_itself` tells whether, on so many rows, it would hold
    some out at random. `off` keeps a final fit from stopping.
    """

    rounds: str
    fit: Callable[[Any, Sample, Sample, int], int]
    by_itself: Callable[[Any, int], bool] = lambda estimator, n_rows: False
    off: Grid = frozendict()

    def run(self, estimator: Any, sample: Sample, y: np.ndarray) -> int:
        """Fit until the loss stops falling on held-out rows that respect groups and time."""
        fit, held = (sample.take(rows, y) for rows in sample.holdout)
        patience = int(np.clip(2 / (estimator.learning_rate or 0.3), 10, 100))
        return self.fit(estimator, fit, held, patience)


@dataclass(frozen=True, kw_only=True)
class Family:
    """A named model. A declaration imports no learner until one is built."""

    name: str
    summary: str = ""
    classifier: str | Factory | None = None
    """The estimator's import path, or a user's function that gives an estimator and its grid."""
    regressor: str | Factory | None = None
    extra: str | None = None
    """The extra that brings its library."""
    fixed: Grid = frozendict()
    """Where the estimator starts from other values than its library's defaults."""
    basis: Callable[[str], Steps] | None = None
    """For a task, the steps that go before the estimator, which is then named `linear`."""
    grid: Grid = frozendict()
    class_weights: bool = False
    """Whether balanced class weights join the grid in classification."""
    keywords: Collection[str] = ()
    """Parameters that the estimator takes without listing them."""

    complexity: float = UNKNOWN_COMPLEXITY
    """Of two tied candidates, the lower is recommended."""
    promise: float = 1.0
    """How much of a time budget it deserves beside the others."""
    seconds: Callable[[Any, Size], float] = lambda estimator, size: 0.5
    """A guess at one fit on one core, to within a factor of a few."""

    form: Form = "scaled"
    """What `preprocessing: auto` gives it."""
    categories: Callable[[int, int], dict[str, Any]] = lambda n_categories, width: {}
    """The parameters that mark the first columns, of so many in all, as category codes."""
    check: Callable[[Any, Sample], None] = lambda estimator, sample: None
    """Raises a clear error where the library's would be obscure."""
    needs_codes: bool = False
    """Whether its library refuses classes other than 0, 1, 2 and so on."""
    threaded: bool = False
    """Whether its library takes every core unless `n_jobs` is set."""

    sharing: Sharing | None = None
    stopping: Stopping | None = None
    output: Callable[[Any, Any], Output | None] = lambda classifier, X: None
    """All that a fitted classifier says about some rows, where one prediction gives it."""
    stored: Callable[[Any], Any] | None = None
    """Turns a fitted estimator into the plain numbers that a saved model holds.

    The family's file may define a new kind of `Learner` for it.
    """
    trusted: Collection[str] = ()
    """Its library's classes that a model file may hold, when a pipeline has no stored form."""

    @property
    def estimators(self) -> dict[str, str | Factory]:
        both = zip(TASKS, (self.classifier, self.regressor), strict=True)
        return {task: estimator for task, estimator in both if estimator}

    @property
    def tasks(self) -> tuple[str, ...]:
        return tuple(self.estimators)

    @property
    def grids(self) -> dict[str, Grid]:
        """The default grid for each task. A user's family has none until it is built."""
        balance = {"class_weight": [None, "balanced"]} if self.class_weights else {}
        return {
            task: dict(self.grid) | (balance if task == "classification" else {})
            for task, estimator in self.estimators.items()
            if isinstance(estimator, str)
        }

    def build(self, task: str) -> tuple[Any, Grid]:
        """An estimator and its default grid."""
        if not isinstance(path := self.estimators[task], str):
            return path()
        if self.extra:
            import_extra(path.partition(".")[0], self.extra, self.name)
        estimator = resolve_name(path)(**self.fixed)
        if self.basis:
            estimator = Pipeline([*self.basis(task), ("linear", estimator)])
        return estimator, self.grids[task]


def is_count(value: Any) -> bool:
    return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= 1


def is_positive(value: Any) -> bool:
    return isinstance(value, Real) and 0 < float(value) < inf
