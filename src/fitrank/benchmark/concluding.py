"""From a record to a finished run."""

from fitrank.predictor import Kept
from fitrank.runs import Record, Run, leaderboard_rows, make_verdict


def conclude(record: Record, model: Kept) -> Run:
    return Run(record, leaderboard_rows(record), make_verdict(record), model, seconds=0.0)
