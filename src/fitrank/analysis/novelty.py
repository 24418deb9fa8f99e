"""Cells of a kind that training never showed: new categories and new gaps."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from fitrank.analysis.profile import Profile
from fitrank.data import list_classes
from fitrank.tables import Column

_MOST_NAMED = 1000


def unseen(column: Column, cells: pd.Series) -> np.ndarray:
    """Which cells hold a new category. None does in a column whose labels were too many to keep."""
    if not column.labels:
        return np.zeros(len(cells), bool)
    # A gap has the code -1, which picks the last entry.
    is_new = np.append(~cells.cat.categories.isin(column.labels), False)
    return np.asarray(is_new[cells.cat.codes.to_numpy()])


@dataclass
class Novelty:
    """A running count for one column. `named` holds the rows of the first new categories."""

    column: Column
    profile: Profile | None
    gaps: int = 0
    unseen: int = 0
    named: Counter[str] = field(default_factory=Counter)

    def add(self, cells: pd.Series) -> None:
        self.gaps += int(cells.isna().sum())
        if (new := unseen(self.column, cells)).any():
            self.unseen += int(new.sum())
            for label, count in cells[new].value_counts().head(_MOST_NAMED).items():
                if count and (label in self.named or len(self.named) < _MOST_NAMED):
                    self.named[label] += count

    @property
    def new_gaps(self) -> int:
        """The gaps in a column that had none."""
        return self.gaps if self.profile and not self.profile.gaps else 0

    @property
    def new_categories(self) -> list[str]:
        """Commonest first. Every identifier is new, so none is named."""
        if self.profile and self.profile.untested:
            return []
        return [label for label, _ in self.named.most_common()]

    def notes(self) -> list[str]:
        name, notes = self.column.name, []
        if labels := self.new_categories:
            notes.append(
                f'"{name}" has a category that training did not in {rows(self.unseen)}: '
                f"{list_classes(labels)}."
            )
        if self.new_gaps:
            notes.append(f'"{name}" is missing in {rows(self.gaps)}, and never was in training.')
        return notes


def rows(count: int) -> str:
    return "1 row" if count == 1 else f"{count:,} rows"
