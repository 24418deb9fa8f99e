"""What the monitor found. It is stored as `monitor.json`."""

import logging
from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter

from fitrank.predictor import FORMAT
from fitrank.ranking import Interval
from fitrank.report import monitor_page, monitor_summary
from fitrank.runs import new_folder, write_json


@dataclass(frozen=True)
class Change:
    """A share or a mean, in training and in the batch. It is drift when both sure and large.

    `p_value` allows for every comparison of its column, or of the predictions.
    """

    what: str
    expected: float
    found: float
    effect: float
    p_value: float
    drifted: bool


@dataclass(frozen=True)
class ColumnCheck:
    """`change` is the most telling one, and None when `untested` says why there is none.

    `new_gaps` counts missing cells in a column that had none, and `refused` the rows that the
    model cannot predict because of this column.
    """

    name: str
    drifted: bool
    change: Change | None
    untested: str
    expected_mean: float | None
    mean: float | None
    new_categories: list[str]
    new_category_rows: int
    new_gaps: int
    refused: int


@dataclass(frozen=True)
class ScoreCheck:
    """A metric on the labelled rows. `worse` allows for the noise in both intervals."""

    metric: str
    expected: Interval
    found: Interval
    worse: bool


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


@dataclass(frozen=True, repr=False)
class Monitoring:
    """`drift` says whether anything raised an alarm, and `drifted` names the columns that did.

    `refused` rows could not be predicted. `new_classes` are labels that the model never saw.
    """

    model: str
    source: str
    rows: int
    labelled_rows: int
    drift: bool
    drifted: list[str]
    columns: list[ColumnCheck]
    predictions: list[Change]
    scores: list[ScoreCheck]
    threshold: ThresholdCheck | None
    new_classes: list[str]
    new_class_share: Change | None
    refused: int
    notes: list[str]

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **TypeAdapter(Monitoring).dump_python(self, mode="json")}

    def export(self, folder: str | PathLike[str]) -> Path:
        """Write monitor.json and report.html. A folder that holds anything is never overwritten."""
        with new_folder(folder) as partial:
            write_json(self.to_dict(), partial / "monitor.json")
            try:
                html = monitor_page(self)
            except Exception as error:  # a page that cannot be drawn must not lose the figures
                logging.getLogger("fitrank").warning("The report could not be drawn: %r", error)
            else:
                (partial / "report.html").write_text(html, encoding="utf-8")
        return Path(folder)

    def __repr__(self) -> str:
        return monitor_summary(self)
