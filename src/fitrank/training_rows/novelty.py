"""Cells of a kind that training never showed: new categories and new gaps."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from fitrank.data import is_free_text, list_classes, row_count
from fitrank.tables import Column, Text
from fitrank.training_rows.parts import Cells, gaps
from fitrank.training_rows.profile import Profile

_MOST_NAMED = 1000


def unseen(column: Column, cells: Cells) -> np.ndarray:
    """Which cells hold a new category. None does in a column whose labels were too many to keep."""
    if not (column.labels and isinstance(cells, Text)):
        return np.zeros(len(cells), bool)
    return cells.lookup(dict.fromkeys(column.labels, False), True, False)


@dataclass
class Novelty:
    """A running count for one column. `named` holds the rows of the first new categories."""

    column: Column
    profile: Profile | None
    gaps: int = 0
    unseen: int = 0
    named: Counter[str] = field(default_factory=Counter)

    def add(self, cells: Cells) -> None:
        self.gaps += int(np.count_nonzero(gaps(cells)))
        if isinstance(cells, Text) and (new := unseen(self.column, cells)).any():
            self.unseen += int(new.sum())
            counts = np.bincount(cells.codes[new])
            for code in np.argsort(-counts, kind="stable")[:_MOST_NAMED].tolist():
                label = cells.labels[code]
                if counts[code] and (label in self.named or len(self.named) < _MOST_NAMED):
                    self.named[label] += int(counts[code])

    @property
    def new_gaps(self) -> int:
        """The gaps in a column that had none."""
        return self.gaps if self.profile and not self.profile.gaps else 0

    @property
    def new_categories(self) -> list[str]:
        """Commonest first. Every identifier and every free text is new, so none is named."""
        if self.profile and (self.profile.untested or self.profile.parts):
            return []
        return [label for label, _ in self.named.most_common()]

    def notes(self) -> list[str]:
        name, notes = self.column.name, []
        if (labels := self.new_categories) and not is_free_text(self.column.labels):
            notes.append(
                f'"{name}" has a category that training did not in {row_count(self.unseen)}: '
                f"{list_classes(labels)}."
            )
        if self.new_gaps:
            notes.append(
                f'"{name}" is missing in {row_count(self.gaps)}, and never was in training.'
            )
        return notes
