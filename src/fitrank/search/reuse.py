"""Which trials have been run before, on these very rows and folds, with this very code."""

import hashlib
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np
import pandas as pd
import scipy
import sklearn

from fitrank.metrics import Output
from fitrank.models import Setting, describe
from fitrank.search.cache import Cache
from fitrank.search.problem import Problem, Trial
from fitrank.workers import revision

_FACTS = ("fit_s", "converged", "rounds", "predict_us")
_RESUME_WITHIN_S = 24 * 3600
# As loaded, since the files may be replaced while a notebook stays open.
_REVISION = revision("fitrank")


class TrialCache:
    """The cache, as one run sees it. `fingerprint` is a hash of the problem's table.

    Nobody can see what the user's own code reads. So its trials belong to this very run, serve
    only to carry it on after an interruption, and go when it ends.
    """

    def __init__(
        self,
        problem: Problem,
        fingerprint: str,
        settings: Sequence[Setting],
        own_modules: Sequence[str],
    ) -> None:
        self._cache = Cache()
        classes = None if problem.classes is None else problem.classes.tolist()
        columns = list(getattr(problem.X, "columns", ()))
        roles = [problem.y, problem.weight, problem.group, problem.time]
        versions = [sys.version_info[:2], *(each.__version__ for each in (np, scipy, pd, sklearn))]
        facts = [fingerprint, columns, classes, roles, problem.gap, problem.seed]
        whole = describe([facts, versions, _REVISION])
        self._splits = [whole + describe(split) for split in problem.splits]
        lasting = [_hash(setting.key) for setting in settings if not setting.transient]
        self._run = _hash([self._splits, lasting]) + "/"
        self._edits = _hash(sorted(_last_edits(own_modules))) if own_modules else ""
        self.hits = 0

    def get(self, split: int, setting: Setting) -> Trial | None:
        if setting.transient or not (entry := self._cache.get(self._key(split, setting))):
            return None
        facts, arrays = entry
        if time.time() - facts.pop("time") > _RESUME_WITHIN_S and setting.foreign:
            return None
        self.hits += 1
        return Trial("ok", Output(**arrays), **facts)

    def put(self, split: int, setting: Setting, trial: Trial) -> None:
        if trial.output is not None and not setting.transient:
            facts = {name: getattr(trial, name) for name in _FACTS} | {"time": time.time()}
            self._cache.put(self._key(split, setting), facts, trial.output.arrays())

    def close(self, interrupted: bool) -> None:
        if not interrupted:
            self._cache.remove(self._run)
        self._cache.close()

    def _key(self, split: int, setting: Setting) -> str:
        key = _hash([self._splits[split], setting.key])
        return f"{self._run}{self._edits}{key}" if setting.foreign else key


def _last_edits(own_modules: Sequence[str]) -> Iterator[tuple[str, int]]:
    """People often interrupt a run in order to mend their code, and then it is another run."""
    installed = (sys.prefix, sys.base_prefix, str(Path(__file__).parents[1]))
    for name, module in sys.modules.copy().items():
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and (name in own_modules or not file.startswith(installed)):
            with suppress(OSError):
                yield file, Path(file).stat().st_mtime_ns


def _hash(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()
