"""A typed table, and what is remembered of each column so that new rows are read the same way."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
lazy import pandas as pd

Kind = Literal["number", "text", "date"]
type Frame = pd.DataFrame  # a dataclass would import pandas to evaluate the annotation


@dataclass(frozen=True)
class Column:
    """A column's type, and how it was spelled.

    The spelling settles what a later, smaller batch leaves open, such as 03/04/2025 or 1,234.
    """

    name: str
    kind: Kind
    decimal: Literal[".", ","] | None = None
    """The decimal mark of a column of numbers, where its cells showed one."""
    unit: str = ""
    """The currency, percent sign or unit that was typed beside the numbers."""
    day_first: bool | None = None
    """The order of day and month in a column of dates, where its cells showed one."""
    labels: tuple[str, ...] = ()
    """The labels of a text column, unless they are so many that it is hardly a category."""
    was_bool: bool = False
    """Whether these are bools that became floats, so as to hold gaps."""

    span: tuple[float, float] | None = field(default=None, compare=False, repr=False)
    """The least and the greatest number, or year. It tells 5,095 from 5095, and 1948 from 2048."""
    zone: str | None = None
    """The time zone of dates: a name, an offset or "several". Empty for none, None if unknown."""
    is_fraction: bool = False
    """Whether these are a sheet's percentages, which it holds as fractions."""
    written: tuple[tuple[float, str], ...] = ()
    """A numeric target's labels, where some were written in a way of their own, as 1.10 is."""
    held_as: str = ""
    """The type that a target's labels had before they became text: "bytes" or "interval"."""

    @property
    def convention(self) -> str | bool | None:
        """The decimal mark, or whether the day is first."""
        return self.decimal or self.day_first

    @property
    def is_zoned(self) -> bool:
        """Whether a clock time in this column is another one in UTC."""
        return self.zone not in (None, "", "UTC", "Etc/UTC", "+00:00")

    @property
    def sizes(self) -> tuple[float, float]:
        """The least and the greatest absolute value."""
        low, high = self.span or (0, 0)
        return (0 if low <= 0 <= high else min(abs(low), abs(high))), max(abs(low), abs(high))

    def is_of_size(self, values: np.ndarray) -> bool:
        """Whether the largest of these is within ten times of the numbers in training."""
        least, greatest = self.sizes
        return bool(self.span and least / 10 <= np.nanmax(np.abs(values)) <= 10 * greatest)

    def as_written(self, labels: np.ndarray) -> np.ndarray:
        """A target's classes, for a file: as text, if that is the way to keep their spelling."""
        spellings = dict(self.written)
        if not spellings or not all(label in spellings for label in labels.tolist()):
            return labels
        return np.array([spellings[label] for label in labels.tolist()], object)

    def as_given(self, labels: np.ndarray) -> np.ndarray:
        """A target's classes, for Python: equal to the labels of the frame that it came from."""
        if not self.held_as:
            return labels
        restore = str.encode if self.held_as == "bytes" else _interval
        return np.array([*map(restore, labels.tolist())], object)

    @property
    def is_flag(self) -> bool:
        """Whether this is text that says only true or false, and so can stand for 1 or 0."""
        return bool(self.labels) and all(x.lower() in ("true", "false") for x in self.labels)


def _interval(label: str) -> pd.Interval:
    left, right = (int(e) if e.lstrip("-").isdigit() else float(e) for e in label[1:-1].split(", "))
    closed = {"(]": "right", "[)": "left", "[]": "both", "()": "neither"}[label[0] + label[-1]]
    return pd.Interval(left, right, closed)


@dataclass(frozen=True, eq=False)
class Table:
    """Rows with a RangeIndex and str column names.

    Numbers are float64, int64 or bool. Text is a category of str, sorted unless it has too many
    labels to list. Dates are datetime64 with no time zone.
    `notes` say what was found or retyped on the way.
    """

    frame: Frame
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()
    source: str = "the table"

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def take(self, rows: Any) -> Table:
        """The rows at these positions, numbered from 0 again."""
        return replace(self, frame=self.frame.iloc[rows].reset_index(drop=True))


@dataclass(frozen=True, eq=False)
class Text:
    """A column of text: each row's position among the distinct labels, or -1 for a gap."""

    codes: np.ndarray
    labels: Sequence[str]

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, rows: slice | np.ndarray) -> Text:
        return Text(self.codes[rows], self.labels)

    def lookup(self, mapping: Mapping[str, Any], unseen: Any, missing: Any) -> np.ndarray:
        """For each row, what its label maps to."""
        found = [mapping.get(label, unseen) for label in self.labels]
        return np.array([*found, missing])[self.codes]


@dataclass(frozen=True, eq=False)
class ManyLabels(Sequence[str]):
    """Labels that stay in an Arrow array until someone reads them."""

    array: Any

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, at: Any) -> Any:
        return self.array[at].to_pylist() if isinstance(at, slice) else self.array[at].as_py()

    def __iter__(self) -> Iterator[str]:
        return iter(self.array.to_pylist())


type Values = dict[str, np.ndarray | Text]
"""Numbers are float64, int64 or bool, and dates are datetime64[us]."""


def count_rows(values: Values) -> int:
    return len(next(iter(values.values())))


def take(values: Values, rows: slice | np.ndarray) -> Values:
    return {name: cells[rows] for name, cells in values.items()}


def to_frame(values: Values, n_rows: int | None = None) -> pd.DataFrame:
    """Text becomes a category."""
    # A read-only array is a view of the source. A wide frame is faster in one block.
    columns = {
        name: _categorical(each) if isinstance(each, Text) else np.require(each, None, "W")
        for name, each in values.items()
    }
    index = None if n_rows is None else pd.RangeIndex(n_rows)
    return pd.DataFrame(columns, index, copy=len(columns) > 50)


def _categorical(text: Text) -> pd.Categorical:
    labels = pd.Index(pd.array(getattr(text.labels, "array", text.labels), dtype="str"))
    # The public constructor would hash a million identifiers again, to see that they are distinct.
    kind = pd.CategoricalDtype._from_fastpath(labels, ordered=False)
    return pd.Categorical.from_codes(text.codes, dtype=kind, validate=False)


def from_frame(frame: pd.DataFrame) -> Values:
    """The columns of a frame that is typed already. No cell is read anew."""
    values: Values = {}
    for name, column in frame.items():
        if column.dtype.kind == "O":
            labelled = column.astype("category").array
            values[str(name)] = Text(labelled.codes, labelled.categories.astype("str").tolist())
        else:
            values[str(name)] = column.to_numpy()
    return values
