"""The steps that a configuration names for its groups of columns."""

from collections.abc import Mapping, Sequence
from typing import Any

from sklearn.compose import ColumnTransformer
from sklearn.impute import SimpleImputer
from sklearn.model_selection import KFold, StratifiedKFold
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import (
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
)

from fitrank.models.preprocessing.step import Steps

_SCALERS = {"standard": StandardScaler, "minmax": MinMaxScaler, "robust": RobustScaler}


def make_step(name: str, options: Mapping[str, Any], task: str, seed: int) -> Any:
    """The transformer for `imputer`, `scaler` or `encoder`."""
    if name == "imputer":
        return SimpleImputer(**options)
    kind = options.get("kind")
    if name == "scaler":
        return _SCALERS[kind or "standard"]()
    if kind == "ordinal":
        return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    if kind == "target":
        regression = task == "regression"
        folds = (KFold if regression else StratifiedKFold)(shuffle=True, random_state=seed)
        return TargetEncoder(target_type="continuous" if regression else "auto", cv=folds)
    return OneHotEncoder(handle_unknown="ignore", sparse_output=False)


def grouped(groups: Sequence[tuple[Sequence[str], Sequence[Any]]]) -> Steps:
    """Each group of columns through its transformers, in order, and then the other columns."""
    parts = [
        (
            f"group{number}",
            Pipeline([(f"step{i}", step) for i, step in enumerate(steps)])
            if steps
            else "passthrough",
            list(columns),
        )
        for number, (columns, steps) in enumerate(groups)
    ]
    return [("prepare", ColumnTransformer(parts, remainder="passthrough", sparse_threshold=0))]
