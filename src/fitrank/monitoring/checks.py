"""What the monitor found. It is stored as `monitor.json`."""

from dataclasses import dataclass

from fitrank.ranking import Interval


@dataclass(frozen=True)
class Change:
    """A share or a mean, in training and in the batch. It is drift when both `sure` and large.

    `p_value` allows for every comparison of its column, or of the predictions.
    """

    what: str
    expected: float
    found: float
    effect: float
    p_value: float
    drifted: bool
    sure: bool


@dataclass(frozen=True)
class ColumnCheck:
    """`change` is the most telling one, and None when `untested` says why there is none.

    `missing` compares the shares of gaps, and `new_gaps` counts them in a column that had none.
    `later_rows` have a date after the last of training. The model cannot predict `refused` rows
    because of this column.
    """

    name: str
    drifted: bool
    change: Change | None
    missing: Change
    untested: str
    expected_mean: float | None
    mean: float | None
    new_categories: list[str]
    new_category_rows: int
    new_gaps: int
    later_rows: int
    refused: int


def by_effect(columns: list[ColumnCheck]) -> list[ColumnCheck]:
    return sorted(columns, key=lambda c: (not c.drifted, -c.change.effect if c.change else 0))


@dataclass(frozen=True)
class ScoreCheck:
    """A metric on the batch, measured or estimated. `worse` allows for both intervals' noise."""

    metric: str
    expected: Interval
    found: Interval
    worse: bool
    greater_is_better: bool


@dataclass(frozen=True)
class ThresholdCheck:
    """The decision rule on the labelled rows. `value` is None for a rule with no single threshold.

    `current` is its `measure`, and `reachable` is that of a rule fitted on the batch, or the
    level of the constraint. `suggested` is the threshold that the batch would choose.
    """

    value: float | None
    still_right: bool
    measure: str
    current: float
    reachable: float
    suggested: float | None
    constrained: bool


@dataclass(frozen=True)
class Period:
    """`score` is the primary metric on its labelled rows, and `drifted` names columns."""

    name: str
    rows: int
    labelled_rows: int
    predictions: dict[str, float]
    estimates: list[ScoreCheck]
    score: ScoreCheck | None
    drifted: list[str]


@dataclass(frozen=True, repr=False, kw_only=True)
class Checks:
    """`drift` says whether anything raised an alarm, and `drifted` names the columns that did.

    `estimates` use no labels, `estimated` is the primary metric's, and `no_estimate` says why one
    is absent. `refused` rows could not be predicted. `new_classes` are labels that the model
    never saw.
    """

    model: str
    source: str
    checked_at: str
    rows: int
    labelled_rows: int
    drift: bool
    drifted: list[str]
    columns: list[ColumnCheck]
    predictions: list[Change]
    estimated: Interval | None
    estimates: list[ScoreCheck]
    no_estimate: str
    scores: list[ScoreCheck]
    threshold: ThresholdCheck | None
    time: str | None
    periods: list[Period]
    new_classes: list[str]
    new_class_share: Change | None
    refused: int
    notes: list[str]
