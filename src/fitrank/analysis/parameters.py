"""How a candidate's score varied with each of its parameters."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np
import pandas as pd

from fitrank.analysis.dividing import divide
from fitrank.ranking import Entry

_MOST_VALUES = 8


@dataclass(frozen=True)
class ValueScores:
    """The `scores` of the settings that gave `parameter` this value, or one in this range.

    A score on the first folds cannot be set beside one on all, so a dropped setting has none.
    """

    parameter: str
    value: str
    scores: list[float]
    chosen: bool


def parameter_scores(entry: Entry, params: Sequence[Mapping[str, Any]]) -> Iterator[ValueScores]:
    """For each parameter that varied. `params` has each setting's, as plain values."""
    settings = entry.candidate.settings
    finished = {
        index: fmean(scores)
        for index, scores in enumerate(entry.trial_scores)
        if len(scores) == len(entry.fold_scores) and not entry.setting_errors[index]
    }
    tried = [i for i, each in enumerate(settings) if i in finished or each.status == "dropped"]
    for name in dict.fromkeys(name for index in tried for name in params[index]):
        codes, labels = _divided([params[index].get(name, "(not set)") for index in tried])
        for code in np.unique(codes) if np.ptp(codes) else ():
            own = np.compress(codes == code, tried).tolist()
            scores = [finished[index] for index in own if index in finished]
            yield ValueScores(name, labels[code], scores, entry.setting in own)


def _divided(values: list[Any]) -> tuple[np.ndarray, list[str]]:
    if all(type(value) in (int, float) for value in values):
        return divide(pd.Series(values, dtype=float), _MOST_VALUES)
    texts = list(map(str, values))
    return divide(pd.Series(pd.Categorical(texts, list(dict.fromkeys(texts)))), _MOST_VALUES)
