"""A plain function or a scikit-learn scorer, given where a metric's name is expected."""

import inspect
import re
import warnings
from collections.abc import Callable, Hashable
from contextlib import suppress
from functools import partial, update_wrapper
from itertools import count
from typing import Any

import numpy as np
lazy from sklearn.metrics import get_scorer, get_scorer_names

from fitrank.errors import ConfigError
from fitrank.metrics.catalogue import BUILT_IN, get_metric
from fitrank.metrics.custom import declare
from fitrank.metrics.declaration import Needs

# What each function so far was filed under, so that two never share a name.
_NAMES: dict[Hashable, str] = {}


def metric_name(metric: Any) -> str:
    """The name of a metric. A `function(truth, predicted)` or a `make_scorer` is registered."""
    if isinstance(metric, str):
        return metric
    if not callable(metric):
        raise ConfigError(f"A metric is a name, a function or a scorer, and {metric!r:.40} is not.")
    is_scorer = hasattr(metric, "_score_func")
    function, options = (metric._score_func, metric._kwargs) if is_scorer else (metric, {})
    if isinstance(function, partial) and not function.args:
        options, function = function.keywords | options, function.func
    label = getattr(function, "__name__", type(function).__name__)
    parameters = inspect.signature(function).parameters
    try:
        inspect.signature(function).bind("truth", "predicted", **options)
    except TypeError as error:
        raise ConfigError(
            f"As a metric, {label} must take the truth and the predictions ({error}). "
            "For further arguments, use sklearn.metrics.make_scorer."
        ) from None
    needs = _response(metric) if is_scorer else _needs([*parameters][1:2])
    if name := _built_in(function, options, needs, metric._sign if is_scorer else None):
        return name

    bound = update_wrapper(partial(function, **options), function)
    if needs != "labels" and "pos_label" in options:
        raise ConfigError(
            f"{label} is given the scores of the positive class. Leave pos_label out, and name "
            "that class with data.positive (in Python, positive=)."
        )
    one_class = "pos_label" in parameters and "pos_label" not in options and needs == "labels"
    one_class &= options.get("average", "binary") == "binary"
    greater = metric._sign > 0 if is_scorer else _greater_is_better(bound, label, needs)
    name = _name(label, (_identity(function), repr(options), needs, greater))
    both_tasks = needs == "labels" and not one_class
    declare(name, bound, needs, one_class, False, greater_is_better=greater, both_tasks=both_tasks)
    return name


def _response(scorer: Any) -> Needs:
    methods = np.atleast_1d(scorer._response_method).tolist()
    if "decision_function" in methods:
        return "scores"
    return "probabilities" if methods[0] == "predict_proba" else "labels"


def _needs(second_parameter: list[str]) -> Needs:
    """By scikit-learn's names: y_score, y_proba, or else y_pred."""
    word = "".join(second_parameter).lower()
    return "probabilities" if "prob" in word else "scores" if "score" in word else "labels"


def _built_in(function: Callable, options: dict, needs: Needs, sign: int | None) -> str | None:
    """The name of scikit-learn's own scorer of this, which is faster and needs no registering."""
    if not getattr(function, "__module__", "").startswith("sklearn.metrics"):
        return None
    defaults = {key: each.default for key, each in inspect.signature(function).parameters.items()}
    for name in get_scorer_names():
        scorer = get_scorer(name)
        theirs = {key: value for key, value in scorer._kwargs.items() if value is not None}
        same = scorer._score_func is function and repr(defaults | theirs) == repr(
            defaults | options
        )
        if same and (sign is None or (sign, needs) == (scorer._sign, _response(scorer))):
            return get_metric(name).name
    return None


def _greater_is_better(function: Callable, label: str, needs: Needs) -> bool:
    """Whether right answers score higher than wrong ones, on the first example that tells."""
    codes = np.arange(12) % 2
    examples: list[tuple[np.ndarray, ...]] = [(codes, 0.1 + 0.8 * codes, 0.9 - 0.8 * codes)]
    if needs == "labels":
        amounts, words = np.geomspace(1, 1e4, 12), np.array(["no", "yes"], object)
        examples = [(amounts, amounts, amounts[::-1]), (codes, codes, 1 - codes)]
        examples.append((words[codes], words[codes], words[1 - codes]))
    for truth, *answers in examples:
        # The function may be written for other labels than these, and raise anything.
        with suppress(Exception), warnings.catch_warnings(action="ignore"):
            right, wrong = (float(function(truth.copy(), each.copy())) for each in answers)
            if abs(right - wrong) > 1e-9:
                return right > wrong
    raise ConfigError(
        f"Is a higher {label} better, or a lower one? Trying it did not show. Say which with "
        f"sklearn.metrics.make_scorer({label}, greater_is_better=...)."
    )


def _identity(function: Callable) -> Hashable:
    """Equal for a function that is defined again, as in a notebook, and for no other."""
    if not inspect.isfunction(function):
        return id(function)
    if "<" not in function.__qualname__:
        return function.__module__, function.__qualname__
    cells = [id(cell.cell_contents) for cell in function.__closure__ or ()]
    return function.__code__, repr((cells, function.__defaults__, function.__kwdefaults__))


def _name(label: str, key: Hashable) -> str:
    stem = re.sub(r"[^a-z0-9]+", "_", label.lower()).strip("_").replace("lambda", "custom")
    if stem in BUILT_IN or not re.match(r"(?!neg_)[a-z]", stem):
        stem = f"custom_{stem}".rstrip("_")
    names = (f"{stem}_{n}" if n > 1 else stem for n in count(1))
    return _NAMES.setdefault(key, next(name for name in names if name not in _NAMES.values()))
