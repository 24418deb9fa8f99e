"""When two unfitted estimators are the same, within a run and from one run to the next."""

import hashlib
import sys
from collections.abc import Collection, Mapping
from types import FunctionType
from typing import Any

import numpy as np

from fitrank.models.families import LEARNER_LIBRARIES, of_same_library

LIBRARIES = frozenset({*LEARNER_LIBRARIES, "numpy", "scipy", "fitrank"})
# Marks a description that holds in this process only, and so must never reach the cache.
TRANSIENT = "<transient "
# Marks a user's code, which may read anything, so its name does not say what it will do.
_FOREIGN = "<foreign>"


def describe(value: Any, without: Collection[str] = ()) -> str:
    """Text that two values share only if they behave alike. `without` leaves out parameters."""
    if value is None or isinstance(value, bool | int | float | str | slice | np.generic):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"{type(value).__name__}({','.join(map(describe, value))})"
    if isinstance(value, Mapping):
        return describe([(key, item) for key, item in value.items() if key not in without])
    if isinstance(value, np.ndarray) and value.dtype != object:
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, np.ndarray):
        return f"objects{describe(value.tolist())}"
    if callable(value) and getattr(np, name := getattr(value, "__name__", ""), None) is value:
        return f"numpy.{name}=={np.__version__}"
    if isinstance(value, type | FunctionType):
        return _describe_code(value)
    if hasattr(value, "get_params"):
        state = dict(value.get_params(deep=False))
        # These hold what set_output chose, and the model inside a FrozenEstimator.
        state["<output>"] = getattr(value, "_sklearn_output_config", None)
        if type(value).__name__ != "FrozenEstimator":
            return _describe_code(type(value)) + describe(state, without)
    elif type(value).__module__.startswith("sklearn.model_selection"):
        return _describe_code(type(value)) + describe(vars(value))
    return f"{TRANSIENT}{id(value)}>"


def is_foreign(description: str) -> bool:
    """Whether an estimator involves code from outside the libraries that FitRank is tested with."""
    return _FOREIGN in description or TRANSIENT in description


def takes_codes(estimator: Any) -> bool:
    """Whether class codes can stand in for the user's labels, which is faster."""
    families = of_same_library(estimator)
    if not families or type(estimator).__name__ == "FrozenEstimator":
        return False
    params = estimator.get_params().items()
    return families[0].needs_codes or all(_is_label_free(name, value) for name, value in params)


def _is_label_free(name: str, value: Any) -> bool:
    if name.endswith("class_weight"):
        return not isinstance(value, dict)
    if name.endswith("constant"):
        return value is None
    if hasattr(value, "fit"):
        return takes_codes(value)
    # A function, such as a loss or a scorer, may look at the labels.
    return not callable(value) or name.endswith(("score_func", "dtype"))


def _describe_code(code: type | FunctionType) -> str:
    name, package = f"{code.__module__}.{code.__qualname__}", code.__module__.partition(".")[0]
    if package in LIBRARIES and "<" not in name:
        return f"{name}=={sys.modules[package].__version__}"
    if package == "builtins":
        return name
    if package == "__main__" or not _is_as_in_its_file(code):
        return f"{TRANSIENT}{id(code)}>"
    return f"{name}{_FOREIGN}"


def _is_as_in_its_file(code: type | FunctionType) -> bool:
    """Not so for a lambda, a local class, or whatever a factory or a decorator made."""
    found: Any = sys.modules.get(code.__module__)
    for name in code.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is code
