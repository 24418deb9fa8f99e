"""The configuration's `preprocessing`, checked against the columns and turned into steps."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import pandas as pd
lazy from sklearn.pipeline import Pipeline

from fitrank.config import Config, Group, Problems, Step
from fitrank.data import list_classes
from fitrank.errors import DataError, nearest
from fitrank.tables import Column, Table
lazy from fitrank.models import AsGiven, declared, input_kind, learner_libraries, library_of
lazy from fitrank.models.preprocessing import (
    ONE_HOT_CATEGORIES,
    Encoder,
    Form,
    Steps,
    automatic,
    grouped,
    make_step,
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
        if form != "none" and self.config.preprocessing == "auto":
            if form == "scaled":
                self._check_width(self._encoder.of_kind("category"), ONE_HOT_CATEGORIES)
            encoder, needs = self._encoder, {}
            if form == "native" and encoder.n_categories:
                needs = declared(estimator).categories(encoder.n_categories, encoder.width)
            return automatic(encoder, form), needs
        groups = _groups(self.config).values()
        if form == "none" or (not groups and not named and _may_take_text(estimator)):
            text = {
                name: self.dtypes.get(name, "str") for name in self._encoder.of_kind("category")
            }
            return [("text", AsGiven(text))] if text else [], {}
        self._check_numbers(groups)
        task, seed = str(self.config.task), self.config.project.random_state
        made = [
            (group.columns, [make_step(s.name, s.options, task, seed) for s in group.steps])
            for group in groups
        ]
        return grouped(made), {}

    @cached_property
    def _encoder(self) -> Encoder:
        kinds = {column.name: input_kind(column) for column in self.inputs}
        return Encoder({name: kind.replace("text", "category") for name, kind in kinds.items()})

    def _check_numbers(self, groups: Collection[Group]) -> None:
        """Every column must have become numbers by the time that a step or the model needs them."""
        other = [column.name for column in self.inputs if input_kind(column) != "number"]
        left = _must_be_numbers(other, groups)
        if left:
            example = self.frame[left[0]].dropna().head(1).astype(str).tolist()
            raise DataError(
                f"Numbers are needed, and there are text or dates in {list_classes(left)} "
                f"(such as {list_classes(example)}). Set preprocessing: auto, or give those "
                "columns an encoder step before any scaler, or list them in data.exclude."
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


def group_problems(config: Config, names: Sequence[str], features: Sequence[str]) -> Problems:
    problems: Problems = []
    for title, group in _groups(config).items():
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
        n: table.frame[n].cat.categories for n in _must_be_numbers(used, _groups(config).values())
    }
    return [
        name
        for name, each in labels.items()
        if each.str.fullmatch(r"[0-9]{1,15}").all() and each.str.match(r"0[0-9]").any()
    ]


def _groups(config: Config) -> Mapping[str, Group]:
    return config.preprocessing if isinstance(config.preprocessing, dict) else {}


def _must_be_numbers(names: Sequence[str], groups: Collection[Group]) -> list[str]:
    """Those that reach a model, or a step that computes, without having been encoded."""
    prepared = {name for group in groups for name in group.columns}
    raw = {name for group in groups if not _encodes_first(group.steps) for name in group.columns}
    return [name for name in names if name in raw or name not in prepared]


def _encodes_first(steps: Sequence[Step]) -> bool:
    for step in steps:
        if step.options.get("strategy") not in ("most_frequent", "constant"):
            return step.name == "encoder"
    return False


def _one_hot_columns(groups: Collection[Group]) -> Iterator[str]:
    for group in groups:
        if any(step.options.get("kind") == "onehot" for step in group.steps):
            yield from group.columns


def _may_take_text(estimator: Any) -> bool:
    wraps = any(hasattr(value, "fit") for value in estimator.get_params().values())
    by_name = type(estimator).__name__.startswith(("HistGradient", "Dummy"))
    foreign = library_of(estimator) not in learner_libraries()
    return isinstance(estimator, Pipeline) or wraps or by_name or foreign
