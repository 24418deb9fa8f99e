"""What is known of the candidates that never finished: their first folds."""

from dataclasses import dataclass
from statistics import fmean

from fitrank.ranking.entries import Entry
from fitrank.ranking.predictions import OUT_OF_TIME
from fitrank.ranking.ranking import Ranking


@dataclass(frozen=True)
class Dropped:
    """`score` is that of its furthest setting on the first `folds`, and None without any.

    It compares with `winner_score`, on those same folds, and with no score over all of them.
    """

    label: str
    out_of_time: bool
    folds: int = 0
    score: float | None = None
    winner_score: float | None = None


def dropped_candidates(ranking: Ranking) -> list[Dropped]:
    return [_dropped(entry, ranking) for entry in ranking.entries if entry.status == "dropped"]


def _dropped(entry: Entry, ranking: Ranking) -> Dropped:
    settings = entry.candidate.settings
    out_of_time = any(setting.error == OUT_OF_TIME for setting in settings)
    pairs = zip(settings, entry.trial_scores, strict=True)
    begun = [scores for setting, scores in pairs if scores and setting.status == "dropped"]
    if not begun:
        return Dropped(entry.label, out_of_time)
    best = max(begun, key=lambda scores: (len(scores), ranking.metric.sign * fmean(scores)))
    winner = fmean(ranking.winner.fold_scores[: len(best)])
    return Dropped(entry.label, out_of_time, len(best), fmean(best), winner)
