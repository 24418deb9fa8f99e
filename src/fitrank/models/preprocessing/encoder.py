"""The first step of automatic preprocessing: every column as numbers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Self

import numpy as np

from fitrank.models.preprocessing.dates import PARTS, calendar, supported_ranges
from fitrank.models.preprocessing.imputing import Scaler
from fitrank.models.preprocessing.naive_forecast import Forecast
from fitrank.models.preprocessing.step import Sources, Step, as_numbers, as_text, as_values, restore
from fitrank.models.preprocessing.words import Words
from fitrank.tables import Text, Values

# Keeps scalers and trees, which work in single precision, clear of overflow.
_LARGEST = 1e30
# Trees take numbers that differ by under 1e-7 for equal, so other sizes are brought near to 1.
_USUAL_SIZES = (1e-3, 1e15)
_MOST_BESIDE_TEXT = 200


@dataclass(eq=False)
class Encoder(Step):
    """Categories as codes, numbers, dates as their parts, a forecast, and what the words say.

    `columns` gives each name its kind: category, number, date, counter (a time that is a number)
    or text. Text that is called a number is read as true or false.

    Code 0 is the commonest category. A gap is a category like any other. Those past the first
    `max_categories`, and those not seen in fitting, share the code `max_categories`.

    `forecast` holds the parameters of a `Forecast`. `words`, `n_classes` and `cv` are for `Words`.
    """

    columns: Mapping[str, str]
    max_categories: int = 250
    forecast: Mapping[str, Any] | None = None
    words: Mapping[str, int] = field(default_factory=dict)
    n_classes: int = 0
    cv: Any = 5

    def of_kind(self, *kinds: str) -> list[str]:
        return [name for name, each in self.columns.items() if each in kinds]

    @property
    def n_categories(self) -> int:
        """How many of the outputs, from the first, are codes."""
        return len(self.of_kind("category"))

    @property
    def width(self) -> int:
        return len(self.sources())

    def sources(self, before: Sources | None = None) -> Sources:
        dates = [name for name in self.of_kind("date") for _ in PARTS]
        names = [*self.of_kind("category"), *self.of_kind("number", "counter"), *dates]
        forecast = Forecast(**self.forecast).sources() if self.forecast else []
        return [*((name,) for name in names), *forecast, *self._unfitted_words().sources()]

    def fit(self, X: Any, y: Any = None) -> Self:
        self.fit_transform(X, y)
        return self

    def fit_transform(self, X: Any, y: Any = None) -> np.ndarray:
        """Unlike `transform`, this scores no row's words by that row's own target."""
        values = as_values(X)
        self.categories_ = [self._commonest(values[name]) for name in self.of_kind("category")]
        self.factors_ = np.array(
            [_factor(values[name]) for name in self.of_kind("number", "counter")]
        )
        self.counted_ = [np.percentile(values[name], [0, 100]) for name in self.of_kind("counter")]
        self.dated_ = [supported_ranges(values[name]) for name in self.of_kind("date")]
        self.inner_ = [Forecast(**self.forecast).fit(values, y).state()] if self.forecast else []
        vars(self).pop("_layout", None)
        result = self.transform(values)
        if self.words:
            words = self._unfitted_words()
            start = self.width - len(words.sources())
            beside = None
            if start <= _MOST_BESIDE_TEXT:
                beside = Scaler(n_categories=self.n_categories).fit_transform(result[:, :start])
            result[:, start:] = words.cross_fit(values, y, beside, self.cv)
            self.inner_.append(words.state())
            del self._layout
        return result

    def _unfitted_words(self) -> Words:
        return Words(self.words, self.n_classes)

    def _commonest(self, cells: Text | np.ndarray) -> list[str | None]:
        column = as_text(cells)
        counts = np.bincount(column.codes.astype(np.intp) + 1)
        order = np.argsort(-counts, kind="stable")[: self.max_categories]
        return [column.labels[at - 1] if at else None for at in order.tolist() if counts[at]]

    @cached_property
    def _layout(self) -> _Layout:
        numbers = self.of_kind("number", "counter")
        categories = zip(self.of_kind("category"), self.categories_, strict=True)
        counters = zip(self.of_kind("counter"), self.counted_, strict=True)
        return _Layout(
            codes={name: {x: code for code, x in enumerate(each)} for name, each in categories},
            numbers=numbers,
            rescaled=np.flatnonzero(self.factors_ != 1).tolist(),
            counters={numbers.index(name): limits for name, limits in counters},
            dates=dict(zip(self.of_kind("date"), self.dated_, strict=True)),
            inner=[restore(state) for state in self.inner_],
            width=self.width,
        )

    def transform(self, X: Any) -> np.ndarray:
        layout, values, other = self._layout, as_values(X), self.max_categories
        result = np.empty((layout.width, len(values[next(iter(self.columns))])))
        for at, (name, code_of) in enumerate(layout.codes.items()):
            result[at] = as_text(values[name]).lookup(code_of, other, code_of.get(None, other))
        at = len(layout.codes) + len(layout.numbers)
        self._write_numbers(values, result[len(layout.codes) : at])
        for name, ranges in layout.dates.items():
            parts = calendar(values[name], whole_years=ranges is None)
            result[at : (at := at + len(PARTS))] = parts if ranges is None else parts.clip(*ranges)
        for step in layout.inner:
            outputs = step.transform(values).T
            result[at : (at := at + len(outputs))] = outputs
        return result.T

    def _write_numbers(self, values: Values, block: np.ndarray) -> None:
        layout = self._layout
        for row, name in enumerate(layout.numbers):
            column = values[name]
            block[row] = as_numbers(column) if isinstance(column, Text) else column
        block[np.isinf(block)] = np.nan
        for row, limits in layout.counters.items():
            block[row] = block[row].clip(*limits)
        for row in layout.rescaled:
            block[row] *= self.factors_[row]
        block.clip(-_LARGEST, _LARGEST, out=block)


@dataclass(frozen=True, kw_only=True)
class _Layout:
    """What `transform` would otherwise work out again for every row that it is asked about."""

    codes: dict[str, dict[Any, int]]
    numbers: list[str]
    rescaled: list[int]
    counters: dict[int, np.ndarray]
    dates: dict[str, np.ndarray | None]
    inner: list[Step]
    width: int


def _factor(column: Text | np.ndarray) -> float:
    """A power of two, so that multiplying by it loses nothing."""
    if isinstance(column, Text) or column.dtype.kind == "b":
        return 1.0
    sizes = np.abs(column[:: len(column) // 20_000 + 1], dtype=float)
    sizes = sizes[np.isfinite(sizes) & (sizes > 0)]
    size = np.sort(sizes)[len(sizes) * 3 // 4] if len(sizes) else 1
    if _USUAL_SIZES[0] <= size <= _USUAL_SIZES[1]:
        return 1.0
    return float(2.0 ** -max(np.rint(np.log2(size)), -400))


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
    vars(encoder).update(
        categories_=[list(labels) for labels in categories],
        factors_=np.ones(len(numbers)),
        counted_=[],
        dated_=[None] * len(dates),
        inner_=[],
    )
    return encoder
