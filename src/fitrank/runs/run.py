"""A finished run: all that a results folder holds."""

from dataclasses import dataclass, field
from typing import Any

from fitrank.predictor import Kept
from fitrank.runs.leaderboard import Row
from fitrank.runs.record import Record
from fitrank.runs.verdict import Verdict


@dataclass(frozen=True, eq=False)
class Run:
    """`importance` gives, by column, the mean and the spread of the loss in test score when that
    column is shuffled. `cached_trials` counts the fits that the cache answered.
    """

    record: Record
    leaderboard: list[Row]
    verdict: Verdict
    model: Kept
    seconds: float
    cached_trials: int = 0
    importance: dict[str, tuple[float, float]] = field(default_factory=dict)

    def __getattr__(self, name: str) -> Any:
        if name == "record":
            raise AttributeError(name)
        return getattr(self.record, name)
