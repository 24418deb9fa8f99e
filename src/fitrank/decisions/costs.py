"""The `decision.costs` section, and how it becomes a cost for every outcome."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
lazy import pandas as pd
lazy from pydantic import BeforeValidator, Field, FiniteFloat, TypeAdapter, WrapValidator

from fitrank.errors import ConfigError, DataError, key, nearest
from fitrank.metrics import Costs

CELLS = frozendict(
    false_negative=(True, False),
    false_positive=(False, True),
    true_positive=(True, True),
    true_negative=(False, False),
)
"""Each cell of the confusion matrix: (is the row positive, is it flagged)."""

# An alias is evaluated when it is first used, so pydantic is imported only to validate.
type Number = FiniteFloat
type Cell = Annotated[float | ColumnCost, WrapValidator(_cell)]
type Label = Annotated[str, BeforeValidator(str)]
type PerUnit = Annotated[FiniteFloat, Field(gt=0)]
type Columns = pd.DataFrame | Mapping[str, np.ndarray]


@dataclass(frozen=True)
class ColumnCost:
    """A cost that differs by row: `times` the row's value in `column`."""

    __pydantic_config__: ClassVar = {"extra": "forbid", "coerce_numbers_to_str": True}

    column: str
    times: Number = 1.0

    def values(self, frame: Columns | None) -> np.ndarray:
        names = {} if frame is None else {str(name): name for name in frame}
        if frame is None or self.column not in names:
            hint = nearest(self.column, names) if names else "Pass rows that have it."
            raise DataError(f'The costs need the column "{self.column}", which is missing. {hint}')
        cells = frame[names[self.column]]
        if cells.dtype.kind not in "iufb" and pd.notna(cells).any():
            raise DataError(
                f'The cost column "{self.column}" holds text or dates, and a cost is a number. '
                "Name a column of numbers, or give one cost for all rows."
            )
        values = np.asarray(cells.astype("float64"))
        if gaps := int((~np.isfinite(values)).sum()):
            raise DataError(
                f'The cost column "{self.column}" is missing or infinite in {gaps:,} of '
                f"{len(values):,} rows, and each row is decided by its own cost. "
                "Fill those cells, or remove those rows."
            )
        return values * self.times


def _cell(value: Any, _: Any) -> Any:
    # Left to itself, a union reports one mistake once for each of its members.
    member = ColumnCost if isinstance(value, dict | ColumnCost) else FiniteFloat
    return TypeAdapter(member).validate_python(value)


@dataclass(frozen=True)
class CostSpec:
    """Costs as the user writes them: the four cells, a matrix, or `under` and `over`."""

    __pydantic_config__: ClassVar = {"extra": "forbid"}

    false_negative: Cell | None = None
    false_positive: Cell | None = None
    true_positive: Cell | None = None
    true_negative: Cell | None = None
    matrix: dict[Label, dict[Label, Number]] | None = None
    under: PerUnit | None = None
    over: PerUnit | None = None

    def __post_init__(self) -> None:
        sides = [self.under is not None, self.over is not None]
        if bool(self._cells) + (self.matrix is not None) + any(sides) != 1:
            raise ValueError(
                "give costs in one form: false_negative and false_positive for two classes, "
                "matrix for more classes, or under and over for regression"
            )
        if any(sides) and not all(sides):
            raise ValueError(
                "give both under and over: if one side is free, an extreme answer always wins"
            )

    @staticmethod
    def validate(typed: Any) -> CostSpec:
        """Costs from a user. Raises pydantic's ValidationError."""
        return TypeAdapter(CostSpec).validate_python(typed)

    @property
    def _cells(self) -> dict[str, float | ColumnCost]:
        return {name: cell for name in CELLS if (cell := getattr(self, name)) is not None}

    @property
    def columns(self) -> tuple[str, ...]:
        """The columns that the costs read."""
        named = (cell.column for cell in self._cells.values() if isinstance(cell, ColumnCost))
        return tuple(dict.fromkeys(named))

    def resolve(
        self,
        classes: Sequence | np.ndarray,
        positive: int | None,
        frame: Columns | None = None,
    ) -> Costs:
        """The cost of every outcome, for the rows of `frame`. Regression has no `classes`."""
        labels = [str(label) for label in classes]
        if self.under is not None and self.over is not None:
            if labels:
                raise ConfigError(
                    "under and over are costs for regression, and this task is classification. "
                    "Give false_negative and false_positive, or a matrix."
                )
            return Costs(under=self.under, over=self.over)
        if not labels:
            raise ConfigError(
                "These are costs for classes, and this task is regression. "
                "Give under and over, each the cost of one unit of error."
            )
        if self.matrix is not None:
            return Costs(_matrix(self.matrix, labels))
        if len(labels) != 2:
            raise ConfigError(
                f"false_negative and false_positive are costs for two classes, and the target has "
                f"{len(labels)}. Give matrix: {{true class: {{predicted class: cost}}}}."
            )
        if positive is None:
            raise ConfigError(
                f'The costs are about one class. Set {key("data.positive")} to "{labels[0]}" or '
                f'"{labels[1]}", whichever a false negative misses.'
            )
        values = [
            cell.values(frame) if isinstance(cell, ColumnCost) else cell
            for cell in self._cells.values()
        ]
        cells = np.zeros((*np.broadcast(*values).shape, 2, 2))
        for name, value in zip(self._cells, values, strict=True):
            true, predicted = (positive if yes else 1 - positive for yes in CELLS[name])
            cells[..., true, predicted] = value
        return Costs(cells)


def _matrix(matrix: dict[str, dict[str, float]], labels: list[str]) -> np.ndarray:
    loose = [_loosely(label) for label in labels]
    codes = {name: code for code, name in enumerate(loose) if loose.count(name) == 1}
    codes.update({label: code for code, label in enumerate(labels)})

    def code_of(name: str) -> int:
        if (code := codes.get(name, codes.get(_loosely(name)))) is None:
            raise ConfigError(
                f'The cost matrix names "{name}", which is not a class. {nearest(name, labels)}'
            )
        return code

    cells = np.zeros((len(labels), len(labels)))
    for true, row in matrix.items():
        true_code = code_of(true)
        for predicted, cost in row.items():
            cells[true_code, code_of(predicted)] = cost
    return cells


def _loosely(label: str) -> str | float:
    """YAML and a table may spell one class differently: 1 and 1.0, True and true."""
    try:
        return float(label)
    except ValueError:
        return label.casefold()


def break_even(cells: np.ndarray, positive: int) -> float:
    """The probability from which flagging costs no more than not flagging."""
    miss, false_alarm = mistakes(cells, positive)
    return float(false_alarm / (miss + false_alarm))


def mistakes(cells: np.ndarray, positive: int) -> tuple[np.ndarray, np.ndarray]:
    """What a miss and a false alarm cost, each beyond the right answer for its row."""
    yes, no = positive, 1 - positive
    return cells[..., yes, no] - cells[..., yes, yes], cells[..., no, yes] - cells[..., no, no]


def expected_saving(cells: np.ndarray, positive: int, chance: np.ndarray | float) -> np.ndarray:
    """What flagging saves over not flagging, for a row with this chance of being positive."""
    miss, false_alarm = mistakes(cells, positive)
    return np.asarray(chance * miss - (1 - chance) * false_alarm)


def always_cheapest(cells: np.ndarray) -> int | None:
    """The answer, if there is one, that no other beats whatever the true class is."""
    unbeaten = cells == cells.min(axis=-1, keepdims=True)
    answers = np.flatnonzero(unbeaten.reshape(-1, cells.shape[-1]).all(axis=0))
    return int(answers[0]) if len(answers) else None
