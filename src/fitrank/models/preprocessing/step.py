"""A transformer whose fitted state is plain data, and which needs no scikit-learn to be used."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from pkgutil import resolve_name
from typing import Any, Self

import numpy as np
lazy from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

from fitrank.tables import Text, from_frame

type Steps = list[tuple[str, Any]]
type Sources = list[tuple[str, ...]]
"""For each output, the user's columns that it came from."""

# The module of each step that a saved model may name. Nothing else is ever imported for one.
STEP_MODULES = frozendict(
    Encoder="encoder",
    Forecast="naive_forecast",
    Imputer="imputing",
    Ratios="ratios",
    Relevance="bases",
    Scaler="imputing",
    Splines="bases",
    Unskew="skew",
    Words="words",
)
_TRUTHS = frozendict(true=1.0, false=0.0)


def as_values(rows: Any) -> dict[str, Any]:
    """Typed columns by name, from a frame or as they are."""
    return rows if isinstance(rows, dict) else from_frame(rows)


def as_text(column: Text | np.ndarray) -> Text:
    """Numbers that name things get labels, which are the same for 7 and 7.0."""
    if isinstance(column, Text):
        return column
    found, codes = np.unique(column, return_inverse=True)
    labels = [
        str(int(x) if isinstance(x, int | float) and x % 1 == 0 else x) for x in found.tolist()
    ]
    return Text(np.where(column == column, codes, -1), labels)


def as_numbers(flags: Text) -> np.ndarray:
    """True and false as 1 and 0. Anything else is a gap."""
    spelled = {label: _TRUTHS.get(label.lower(), np.nan) for label in flags.labels}
    return flags.lookup(spelled, np.nan, np.nan)


@dataclass(eq=False)
class Step:
    """The fields are the parameters. What is learned has a name that ends in an underscore.

    Saved models hold both, so they keep their names, and new ones need defaults in the class.
    """

    def fit(self, X: Any, y: Any = None) -> Self:
        raise NotImplementedError

    def transform(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def sources(self, before: Sources) -> Sources:
        """Given the sources of the inputs."""
        raise NotImplementedError

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        return self.fit(X, y).transform(X)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **params: Any) -> Self:
        if unknown := params.keys() - self.get_params().keys():
            raise ValueError(f"{type(self).__name__} has no parameter {min(unknown)}")
        vars(self).update(params)
        return self

    def state(self) -> dict[str, Any]:
        """Strings, numbers, None and arrays of numbers, in lists and dictionaries."""
        learned = {name: value for name, value in vars(self).items() if name.endswith("_")}
        return {"step": type(self).__name__, "params": self.get_params(), "learned": learned}

    def __getstate__(self) -> dict[str, Any]:
        # Private attributes are look-up tables, made again when they are needed.
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}

    def __sklearn_tags__(self) -> Tags:
        return Tags(
            estimator_type=None,
            target_tags=TargetTags(required=False),
            transformer_tags=TransformerTags(),
            input_tags=InputTags(allow_nan=True),
        )


def restore(state: Mapping[str, Any]) -> Step:
    """The fitted step that gave this state. Raises ValueError for one that no step gives."""
    try:
        module = f"fitrank.models.preprocessing.{STEP_MODULES[state['step']]}"
        step: Step = resolve_name(f"{module}:{state['step']}")(**state["params"])
        learned = state["learned"]
    except (KeyError, TypeError) as error:
        raise ValueError(f"it holds an unknown step ({error})") from error
    if not all(name.endswith("_") and not name.startswith("_") for name in learned):
        raise ValueError("one of its steps holds something that no step learns")
    vars(step).update(learned)
    return step
