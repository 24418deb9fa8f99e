"""The configuration's `preprocessing`, checked against the columns and turned into steps."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
lazy import pandas as pd
lazy from sklearn.compose import ColumnTransformer, make_column_selector
lazy from sklearn.impute import SimpleImputer
lazy from sklearn.model_selection import KFold, StratifiedKFold
lazy from sklearn.pipeline import Pipeline
lazy from sklearn.preprocessing import (
    MinMaxScaler,
    OneHotEncoder,
    OrdinalEncoder,
    RobustScaler,
    StandardScaler,
    TargetEncoder,
)

from fitrank.benchmark.features import forecast_options, groups_of
from fitrank.config import Config, Group, Problems, Step
from fitrank.data import is_free_text, list_classes
from fitrank.errors import ConfigError, DataError, key, nearest
from fitrank.tables import Column, Table
lazy from fitrank.models import (
    FORECASTS,
    LEARNER_LIBRARIES,
    N_PAIRS,
    ONE_HOT_CATEGORIES,
    AsGiven,
    Encoder,
    Forecast,
    Form,
    Steps,
    automatic,
    declared,
    flags_for,
    input_kind,
    library_of,
)

# 4 GB of numbers, in each worker.
MAX_ENCODED_CELLS = 500_000_000


@dataclass(frozen=True)
class Preprocessing:
    """`dtypes` are those that the text columns came in, where the table was a frame."""

    config: Config
    inputs: tuple[Column, ...]
    frame: pd.DataFrame
    dtypes: Mapping[str, str]

    def steps_for(
        self, estimator: Any, form: Form | Literal["none"], named: bool
    ) -> tuple[Steps, dict[str, Any]]:
        """The steps before a model, and the parameters that the model needs with them."""
        family = declared(estimator)
        if family.form in FORECASTS:
            return [("forecast", self._forecast(form))], {}
        if self.config.preprocessing == "auto" and _picks_columns_by_name(estimator):
            form = "none"
        if form != "none" and self.config.preprocessing == "auto":
            encoder, needs = self._encoder, {}
            if form in ("scaled", "smooth"):
                self._check_width(encoder.of_kind("category"), ONE_HOT_CATEGORIES)
            if form in ("native", "engineered") and encoder.n_categories:
                width = encoder.width + (N_PAIRS if form == "engineered" else 0)
                needs = family.categories(encoder.n_categories, width)
            return automatic(encoder, form), needs
        groups = groups_of(self.config).values()
        if form == "none" or (not groups and not named and _may_take_text(estimator)):
            names = [column.name for column in self.inputs if input_kind(column) == "text"]
            text = {name: self.dtypes.get(name, "str") for name in names}
            return [("text", AsGiven(text))] if text else [], {}
        self._check_numbers(groups)
        parts = [
            (f"group{number}", self._pipeline(group), list(group.columns))
            for number, group in enumerate(groups)
        ]
        prepare = ColumnTransformer(parts, remainder="passthrough", sparse_threshold=0)
        return [("prepare", prepare)], {}

    def _pipeline(self, group: Group) -> Any:
        steps = [(f"step{at}", self._step(step, group)) for at, step in enumerate(group.steps)]
        return Pipeline(steps) if steps else "passthrough"

    def _step(self, step: Step, group: Group) -> Any:
        if step.name != "text":
            task, seed = str(self.config.task), self.config.project.random_state
            return _transformer(step, task, seed)
        words = {name: flags_for(self._labels(name)) for name in group.columns}
        return Encoder(dict.fromkeys(words, "text"), words=words, n_classes=self._n_classes)

    def _forecast(self, form: Any) -> Forecast:
        options = self._encoder.forecast if self.config.preprocessing == "auto" else None
        if options is None or form not in FORECASTS:
            raise ConfigError(
                f"A forecast needs preprocessing: auto, no reduction, and {key('data.time')} at "
                f"regular steps. With several rows at a time, {key('data.group')} must name the "
                "series. Neither may be excluded."
            )
        return Forecast(**options, method=form)

    @cached_property
    def _encoder(self) -> Encoder:
        kinds = {column.name: self._kind(column) for column in self.inputs}
        words = {
            name: flags_for(self._labels(name)) if kind == "text" else 0
            for name, kind in kinds.items()
            if kind == "text" or (kind == "category" and self._has_too_many_labels(name))
        }
        forecast = forecast_options(self.config, self.frame, self.inputs)
        return Encoder(kinds, forecast=forecast, words=words, n_classes=self._n_classes)

    def _kind(self, column: Column) -> str:
        data, kind = self.config.data, input_kind(column)
        if data.time and column.name == data.group and kind != "date":
            return "category"
        if kind == "number" and column.name == data.time:
            return "counter"
        if kind == "text" and not is_free_text(self._labels(column.name)):
            return "category"
        return kind

    def _has_too_many_labels(self, name: str) -> bool:
        """For each to get a code. The level of a series comes from its forecast instead."""
        return name != self.config.data.group and len(self._labels(name)) > Encoder.max_categories

    def _labels(self, name: str) -> list[str]:
        return list(map(str, self.frame[name].astype("category").cat.categories.tolist()))

    @cached_property
    def _n_classes(self) -> int:
        classes = self.config.task == "classification"
        return self.frame[self.config.data.target].nunique() if classes else 0

    def _check_numbers(self, groups: Collection[Group]) -> None:
        """Every column must have become numbers by the time that a step or the model needs them."""
        other = [column.name for column in self.inputs if input_kind(column) != "number"]
        left = _must_be_numbers(other, groups)
        if left:
            example = self.frame[left[0]].dropna().head(1).astype(str).tolist()
            raise DataError(
                f"Numbers are needed, and there are text or dates in {list_classes(left)} "
                f"(such as {list_classes(example)}). Set preprocessing: auto, or give those "
                "columns an encoder or text step before any scaler, or list them in "
                f"{key('data.exclude')}."
            )
        self._check_width(list(_one_hot_columns(groups)), len(self.frame))

    def _check_width(self, one_hot: Sequence[str], most: int) -> None:
        widths = {name: min(most, self.frame[name].nunique()) for name in one_hot}
        if sum(widths.values()) * len(self.frame) > MAX_ENCODED_CELLS:
            widest = max(widths, key=widths.__getitem__)
            raise DataError(
                f'One-hot encoding would make {sum(widths.values()):,} columns ("{widest}" alone '
                f"{widths[widest]:,}) of {len(self.frame):,} rows, and the limit is "
                f"{MAX_ENCODED_CELLS:,} cells. Use encoder: ordinal or target, or exclude it."
            )


def _transformer(step: Step, task: str, seed: int) -> Any:
    """For `imputer`, `scaler` or `encoder`."""
    if step.name == "imputer":
        return SimpleImputer(**step.options)
    kind = step.options.get("kind")
    if step.name == "scaler":
        scalers = {"standard": StandardScaler, "minmax": MinMaxScaler, "robust": RobustScaler}
        return scalers[kind or "standard"]()
    if kind == "ordinal":
        return OrdinalEncoder(handle_unknown="use_encoded_value", unknown_value=-1)
    if kind == "target":
        regression = task == "regression"
        folds = (KFold if regression else StratifiedKFold)(shuffle=True, random_state=seed)
        return TargetEncoder(target_type="continuous" if regression else "auto", cv=folds)
    return OneHotEncoder(handle_unknown="ignore", sparse_output=False)


def group_problems(config: Config, names: Sequence[str], features: Sequence[str]) -> Problems:
    problems: Problems = []
    for title, group in groups_of(config).items():
        if any(step.name == "text" for step in group.steps[1:]):
            problems.append((("preprocessing", title, "steps"), "text must be the first step."))
        for index, name in enumerate(group.columns):
            path = ("preprocessing", title, "columns", index)
            if name not in names:
                problems.append((path, f'There is no column "{name}". {nearest(name, names)}'))
            elif name not in features:
                problems.append((path, f'"{name}" is not a feature, so it cannot be prepared.'))
    return problems


def codes_used_as_numbers(config: Config, table: Table) -> list[str]:
    """Columns such as 020, 030, kept as text for their zeros, that the steps treat as numbers."""
    if config.preprocessing == "auto":
        return []
    data = config.data
    settled = {*data.types, *data.exclude, data.target, data.group, data.fold}
    text = [c.name for c in table.columns if c.kind == "text" and c.name not in settled]
    used = [name for name in text if data.features == "all" or name in data.features]
    labels = {
        n: table.frame[n].cat.categories for n in _must_be_numbers(used, groups_of(config).values())
    }
    return [
        name
        for name, each in labels.items()
        if each.str.fullmatch(r"[0-9]{1,15}").all() and each.str.match(r"0[0-9]").any()
    ]


def _must_be_numbers(names: Sequence[str], groups: Collection[Group]) -> list[str]:
    """Those that reach a model, or a step that computes, without having been encoded."""
    prepared = {name for group in groups for name in group.columns}
    raw = {name for group in groups if not _encodes_first(group.steps) for name in group.columns}
    return [name for name in names if name in raw or name not in prepared]


def _encodes_first(steps: Sequence[Step]) -> bool:
    for step in steps:
        if step.options.get("strategy") not in ("most_frequent", "constant"):
            return step.name in ("encoder", "text")
    return False


def _one_hot_columns(groups: Collection[Group]) -> Iterator[str]:
    for group in groups:
        if any(step.options.get("kind") == "onehot" for step in group.steps):
            yield from group.columns


def _picks_columns_by_name(estimator: Any) -> bool:
    """Whether it is a pipeline that works only on a frame."""
    first = estimator.steps[0][1] if isinstance(estimator, Pipeline) else None
    if not isinstance(first, ColumnTransformer):
        return False
    chosen = (np.array(columns, object).ravel() for _, _, columns in first.transformers)
    return any(isinstance(each, str | make_column_selector) for some in chosen for each in some)


def _may_take_text(estimator: Any) -> bool:
    wraps = any(hasattr(value, "fit") for value in estimator.get_params().values())
    by_name = type(estimator).__name__.startswith(("HistGradient", "Dummy"))
    foreign = library_of(estimator) not in LEARNER_LIBRARIES
    return isinstance(estimator, Pipeline) or wraps or by_name or foreign
