"""A typed table, and what is remembered of each column so that new rows are read the same way."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

Kind = Literal["number", "text", "date"]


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

    @property
    def is_flag(self) -> bool:
        """Whether this is text that says only true or false, and so can stand for 1 or 0."""
        return bool(self.labels) and all(x.lower() in ("true", "false") for x in self.labels)


@dataclass(frozen=True, eq=False)
class Table:
    """Rows with a RangeIndex and str column names.

    Numbers are float64, int64 or bool. Text is a category with sorted str categories. Dates are
    datetime64 with no time zone. `notes` say what was found or retyped on the way.
    """

    frame: pd.DataFrame
    columns: tuple[Column, ...]
    notes: tuple[str, ...] = ()
    source: str = "the table"

    def __len__(self) -> int:
        return len(self.frame)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    def take(self, rows: ArrayLike) -> Table:
        """The rows at these positions, numbered from 0 again."""
        return replace(self, frame=self.frame.iloc[rows].reset_index(drop=True))
