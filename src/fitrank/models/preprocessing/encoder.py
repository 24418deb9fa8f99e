"""The first step of automatic preprocessing: every column as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from fitrank.models.preprocessing.dates import PARTS, calendar
from fitrank.models.preprocessing.step import Sources, Step, typed
from fitrank.tables import Text

# Keeps scalers and trees, which work in single precision, clear of overflow.
_LARGEST = 1e30
_TRUTHS = frozendict(true=1.0, false=0.0)


@dataclass(eq=False)
class Encoder(Step):
    """Categories as codes, then numbers as they are, then dates as their calendar parts.

    `columns` gives each name its kind: category, number or date. Text that is called a number
    is read as true or false.

    Code 0 is the commonest category. A gap is a category like any other. Those past the first
    `max_categories`, and those not seen in fitting, share the code `max_categories`.
    """

    columns: Mapping[str, str]
    max_categories: int = 250

    def of_kind(self, kind: str) -> list[str]:
        return [name for name, each in self.columns.items() if each == kind]

    @property
    def n_categories(self) -> int:
        """How many of the outputs, from the first, are codes."""
        return len(self.of_kind("category"))

    @property
    def width(self) -> int:
        return len(self.sources())

    def sources(self, before: Sources | None = None) -> Sources:
        widths = {"category": 1, "number": 1, "date": len(PARTS)}
        return [
            (name,) for kind, n in widths.items() for name in self.of_kind(kind) for _ in range(n)
        ]

    def fit(self, X: Any, y: Any = None) -> Self:
        vars(self).pop("_plan", None)
        values = typed(X)
        self.categories_ = [self._commonest(values[name]) for name in self.of_kind("category")]
        return self

    def _commonest(self, column: Text) -> list[str | None]:
        counts = np.bincount(column.codes.astype(np.intp) + 1)
        order = np.argsort(-counts, kind="stable")[: self.max_categories]
        return [column.labels[at - 1] if at else None for at in order if counts[at]]

    @cached_property
    def _plan(self) -> tuple[dict[str, dict[Any, int]], list[str], list[str], int]:
        codes = {
            name: {label: code for code, label in enumerate(labels)}
            for name, labels in zip(self.of_kind("category"), self.categories_, strict=True)
        }
        return codes, self.of_kind("number"), self.of_kind("date"), self.width

    def transform(self, X: Any) -> np.ndarray:
        (codes, numeric, dates, width), values, other = self._plan, typed(X), self.max_categories
        result = np.empty((width, len(values[next(iter(self.columns))])))
        for at, (name, code_of) in enumerate(codes.items()):
            result[at] = values[name].lookup(code_of, other, code_of.get(None, other))
        block = result[len(codes) : (at := len(codes) + len(numeric))]
        for row, name in enumerate(numeric):
            block[row] = _truths(column) if isinstance(column := values[name], Text) else column
        block[np.isinf(block)] = np.nan
        block.clip(-_LARGEST, _LARGEST, out=block)
        for name in dates:
            result[at : (at := at + len(PARTS))] = calendar(values[name])
        return result.T


def _truths(flags: Text) -> np.ndarray:
    spelled = {label: _TRUTHS.get(label.lower(), np.nan) for label in flags.labels}
    return flags.lookup(spelled, np.nan, np.nan)


def from_numbering(
    text: Sequence[str],
    numbers: Sequence[str],
    dates: Sequence[str],
    max_categories: int,
    categories: Sequence[Sequence[str | None]],
) -> Encoder:
    """The encoder that gives the outputs of a `Numbering` step in a model of format 1."""
    kinds = {"category": text, "number": numbers, "date": dates}
    encoder = Encoder({name: kind for kind in kinds for name in kinds[kind]}, max_categories)
    encoder.categories_ = [list(labels) for labels in categories]
    return encoder
