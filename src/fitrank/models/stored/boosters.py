"""Trees in LightGBM's text format, run by its compiled library.

The library is called through its C interface, since importing the Python package imports
scikit-learn and pandas, which takes several times as long as a whole `fitrank predict`.
"""

import ctypes
import re
import weakref
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.util import find_spec
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
lazy import lightgbm

from fitrank.models.stored.forms import Learner, dense

_RAW_SCORES, _LEAVES, _SHAPLEY = 1, 2, 3
# Starting threads costs more than so few rows do.
_FEW_ROWS = 128
# A batch goes through a few trees at a time, which then stay in the processor's cache.
_TREES_A_PASS, _TEXT_A_PASS = 16, 700_000
_FOR_SIZES = frozendict(
    objective="gamma",
    num_iterations=40,
    learning_rate=0.15,
    num_leaves=4,
    min_data_in_leaf=30,
    min_data_per_group=30,
    lambda_l2=10,
    max_bin=31,
    num_threads=1,
    force_col_wise=True,
    verbose=-1,
)


@cache
def _library() -> ctypes.CDLL:
    package = find_spec("lightgbm")
    assert package and package.origin
    library = ctypes.CDLL(str(next(Path(package.origin).parent.rglob("lib_lightgbm.[sd][oyl]*"))))
    library.LGBM_GetLastError.restype = ctypes.c_char_p
    address, number = ctypes.c_void_p, ctypes.c_int
    arguments: list[Any] = [address, address, *[number] * 7, ctypes.c_char_p, address, address]
    library.LGBM_BoosterPredictForMat.argtypes = arguments
    return library


def _check(status: int) -> None:
    if status:
        raise ValueError(_library().LGBM_GetLastError().decode(errors="replace"))


class Booster:
    """A model that the library has read."""

    def __init__(self, text: str) -> None:
        self._handle, rounds = ctypes.c_void_p(), ctypes.c_int()
        read = _library().LGBM_BoosterLoadModelFromString
        _check(read(text.encode(), ctypes.byref(rounds), ctypes.byref(self._handle)))
        weakref.finalize(self, _library().LGBM_BoosterFree, self._handle)
        self._rounds, self._n_scores = rounds.value, int(entry(text, "num_class"))
        self._a_pass = int(np.clip(_TEXT_A_PASS * self._rounds // len(text), 2, _TREES_A_PASS))
        # The library keeps the rounds of a call in the model.
        self._lock = Lock()

    def scores(self, X: np.ndarray) -> np.ndarray:
        X, passes = self._in_passes(X)
        total = np.zeros((len(X), self._n_scores))
        for start, count in passes:
            total += self._call(X, _RAW_SCORES, self._n_scores, start, count)
        return total

    def leaf_sums(self, X: np.ndarray, values: np.ndarray, firsts: np.ndarray) -> np.ndarray:
        """The sum of `values[leaf]` over the trees, whose leaves begin at `firsts`."""
        X, passes = self._in_passes(X)
        total = np.zeros((len(X), values.shape[1]))
        for start, count in passes:
            leaves = self._call(X, _LEAVES, count * self._n_scores, start, count).astype(np.intp)
            total += values.take(leaves.T + firsts[start : start + count, None], 0).sum(axis=0)
        return total

    def effects(self, X: np.ndarray) -> np.ndarray:
        """TreeSHAP, as [score, row, input]."""
        X, width = np.ascontiguousarray(X, float), self._n_scores * (X.shape[1] + 1)
        found = self._call(X, _SHAPLEY, width, 0, self._rounds)
        return found.reshape(len(X), self._n_scores, -1).transpose(1, 0, 2)[..., :-1]

    def _in_passes(self, X: np.ndarray) -> tuple[np.ndarray, list[tuple[int, int]]]:
        # Each pass reads every row again, so a wide table takes fewer.
        size = max(self._rounds if len(X) < _FEW_ROWS else self._a_pass, X.shape[1] // 3, 1)
        starts = range(0, self._rounds, size)
        return np.ascontiguousarray(X, float), [(s, min(size, self._rounds - s)) for s in starts]

    def _call(self, X: np.ndarray, kind: int, width: int, start: int, count: int) -> np.ndarray:
        found, length = np.empty((len(X), width)), ctypes.c_int64()
        threads = b"num_threads=1" if len(X) < _FEW_ROWS and kind != _SHAPLEY else b""
        doubles_by_row = X.ctypes.data, 1, *X.shape, 1
        with self._lock:
            status = _library().LGBM_BoosterPredictForMat(
                self._handle,
                *doubles_by_row,
                *(kind, start, count, threads),
                *(ctypes.byref(length), found.ctypes.data),
            )
        _check(status)
        return found


def entry(text: str, key: str) -> str:
    found = re.search(f"\n{key}=(.*)", text)
    return found[1] if found else ""


def trees_in(text: str) -> str:
    """Without the parameters and importances that follow them."""
    return "".join(text.partition("end of trees\n")[:2])


def size_trees(X: np.ndarray, sizes: np.ndarray, categories: list[int]) -> str:
    """A few small trees whose score is the log of a row's expected size."""
    dataset = lightgbm.Dataset(X, sizes, categorical_feature=categories)
    return trees_in(lightgbm.train(dict(_FOR_SIZES), dataset).model_to_string())


@dataclass(frozen=True, eq=False)
class LightGBM(Learner):
    text: str

    @cached_property
    def _booster(self) -> Booster:
        return Booster(self.text)

    def scores(self, X: Any) -> np.ndarray:
        return self._booster.scores(dense(X))

    @property
    def exact_cost(self) -> float:
        leaves = sum(map(int, re.findall(r"\nnum_leaves=(\d+)", self.text)))
        return np.inf if "\nis_linear=1" in self.text else 2 * leaves

    def effects(self, X: Any, reference: Any, shares: Any) -> np.ndarray:
        effects = self._booster.effects(dense(X))
        return np.array([each @ shares for each in effects])
