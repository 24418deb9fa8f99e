"""Which trials have been run before, on these very rows and folds, with this very code."""

import hashlib
import sys

import numpy as np
import pandas as pd
import scipy
import sklearn

from fitrank.metrics import Output
from fitrank.models import Setting, describe
from fitrank.search.cache import Cache
from fitrank.search.edition import own_code
from fitrank.search.problem import Problem, Trial

_FACTS = ("fit_s", "converged", "rounds", "predict_us")


class Memory:
    """The cache, as one problem sees it. `fingerprint` is a hash of the problem's table."""

    def __init__(self, problem: Problem, fingerprint: str) -> None:
        self._cache = Cache()
        classes = None if problem.classes is None else problem.classes.tolist()
        columns = list(getattr(problem.X, "columns", ()))
        roles = [problem.y, problem.weight, problem.group, problem.time]
        versions = [sys.version_info[:2], *(each.__version__ for each in (np, scipy, pd, sklearn))]
        facts = [fingerprint, columns, classes, roles, problem.gap, problem.seed]
        whole = describe([facts, versions, own_code()])
        self._splits = [whole + describe(split) for split in problem.splits]
        self.hits = 0

    def recall(self, split: int, blueprint: Setting) -> Trial | None:
        key = self._key(split, blueprint)
        if not (entry := key and self._cache.get(key)):
            return None
        self.hits += 1
        facts, arrays = entry
        return Trial("ok", Output(**arrays), **facts)

    def remember(self, split: int, blueprint: Setting, trial: Trial) -> None:
        if trial.output is not None and (key := self._key(split, blueprint)):
            facts = {name: getattr(trial, name) for name in _FACTS}
            self._cache.put(key, facts, trial.output.arrays())

    def close(self) -> None:
        self._cache.close()

    def _key(self, split: int, blueprint: Setting) -> str | None:
        if blueprint.foreign:
            return None
        return hashlib.sha256((self._splits[split] + blueprint.key).encode()).hexdigest()
