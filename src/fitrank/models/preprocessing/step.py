"""A transformer whose fitted state is plain data, and which needs no scikit-learn to be used."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
lazy from sklearn.utils import InputTags, Tags, TargetTags, TransformerTags

from fitrank.tables import from_frame

type Steps = list[tuple[str, Any]]
type Sources = list[tuple[str, ...]]
"""For each output, the user's columns that it came from."""


def typed(rows: Any) -> dict[str, Any]:
    """Typed columns by name, from a frame or as they are."""
    return rows if isinstance(rows, dict) else from_frame(rows)


@dataclass(eq=False)
class Step:
    """The fields are the parameters. What is learned has a name that ends in an underscore."""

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
