"""Where a run's fits take place: in this process while the work is small, or else in workers."""

import math
import os
import sys
from collections.abc import Iterator, Sequence
from functools import partial
from types import FunctionType

lazy import psutil

from fitrank.workers import warm_up
lazy from fitrank.models import LIBRARIES, Part, Setting
lazy from fitrank.search.preparation import MEMORY_BUDGET, Preparation
lazy from fitrank.search.problem import Problem
lazy from fitrank.workers import ClusterPool, LocalPool, Pool, Setup, is_warm, usable_cores

_ALWAYS = ("fitrank.search.trials", "pandas", "scipy.linalg")
_USUALLY = ("sklearn.ensemble", "sklearn.compose", "sklearn.impute")
# Less work than this is over before a worker could help.
_SMALL_S = 1.0
_SMALL_WHEN_WARM_S = 0.2
# On one core a worker adds no speed, but a long job is worth shielding from a crash.
_SMALL_ON_ONE_CORE_S = 30.0
_WORKER_BYTES = 300_000_000


def start_ahead(n_jobs: int | None) -> None:
    """Import what workers need on a spare core, while this process imports and reads."""
    if n_jobs != 1 and os.process_cpu_count() != 1:
        warm_up((*_ALWAYS, *_USUALLY))


def setup_for(problem: Problem, settings: Sequence[Setting]) -> Setup:
    parts = {part.key: part for each in settings for part in (*each.steps, each.model)}
    modules = sorted({module for part in parts.values() for module in _modules(part)})
    known = {*LIBRARIES, *sys.stdlib_module_names}
    libraries = [module for module in modules if module.partition(".")[0] in known]
    own = [module for module in modules if module not in (*libraries, "__main__")]
    return Setup(partial(Preparation, problem), (*_ALWAYS, *libraries), tuple(own))


def _modules(part: Part) -> Iterator[str]:
    yield type(part.estimator).__module__
    for value in part.estimator.get_params().values() if part.foreign else ():
        if isinstance(value, type | FunctionType) or hasattr(value, "get_params"):
            yield value.__module__


def open_pool(setup: Setup, problem: Problem, n_jobs: int | None, cluster: str | None) -> Pool:
    if cluster:
        return ClusterPool(setup, cluster)
    cells = problem.n_columns * len(problem.y)
    each = _WORKER_BYTES + 32 * cells + min(MEMORY_BUDGET, 40 * cells)
    affordable = max(1, psutil.virtual_memory().available // each)
    return LocalPool(setup, min(n_jobs or usable_cores(), affordable))


def seconds_to_keep_here(pool: Pool, foreign: bool) -> float:
    """Where nothing calls for a worker, the user's own code stays here, as in scikit-learn."""
    if foreign:
        return math.inf
    if pool.size == 1:
        return _SMALL_ON_ONE_CORE_S
    return _SMALL_WHEN_WARM_S if is_warm() else _SMALL_S
