"""The configuration's `preprocessing`, checked against the columns and turned into steps."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd
from sklearn.pipeline import Pipeline

from fitrank.benchmark.groups import groups_of, must_be_numbers
from fitrank.config import Config, Group
from fitrank.data import list_classes
from fitrank.errors import DataError
from fitrank.models import LEARNERS, AsGiven, input_kind, library_of
from fitrank.models.preprocessing import (
    ONE_HOT_CATEGORIES,
    Encoder,
    Form,
    Steps,
    automatic,
    grouped,
    make_step,
    native_categories,
)
from fitrank.tables import Column

# 4 GB of numbers, in each worker.
MAX_ENCODED_CELLS = 500_000_000


@dataclass(frozen=True)
class Preprocessing:
    """`dtypes` are those that the text columns came in, where the table was a frame."""

    config: Config
    inputs: tuple[Column, ...]
    frame: pd.DataFrame
    dtypes: Mapping[str, str]

    def steps_for(self, estimator: Any, form: Form, named: bool) -> tuple[Steps, dict[str, Any]]:
        """The steps before a model, and the parameters that the model needs with them."""
        if self.config.preprocessing == "auto":
            if form == "scaled":
                self._check_width(self._encoder.of_kind("category"), ONE_HOT_CATEGORIES)
            needs = native_categories(estimator, self._encoder) if form == "native" else {}
            return automatic(self._encoder, form), needs
        groups = groups_of(self.config).values()
        if not groups and not named and _may_take_text(estimator):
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
        left = must_be_numbers(other, groups)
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


def _one_hot_columns(groups: Collection[Group]) -> Iterator[str]:
    for group in groups:
        if any(step.options.get("kind") == "onehot" for step in group.steps):
            yield from group.columns


def _may_take_text(estimator: Any) -> bool:
    wraps = any(hasattr(value, "fit") for value in estimator.get_params().values())
    by_name = type(estimator).__name__.startswith(("HistGradient", "Dummy"))
    foreign = library_of(estimator) not in LEARNERS
    return isinstance(estimator, Pipeline) or wraps or by_name or foreign
