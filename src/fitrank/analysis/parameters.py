"""How a candidate's score varied with each of its parameters."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import pandas as pd

from fitrank.analysis.slices import divide
from fitrank.ranking import Entry

_MOST_VALUES = 8


@dataclass(frozen=True)
class ValueScores:
    """The `scores` of the settings that gave `parameter` this value, or one in this range."""

    parameter: str
    value: str
    scores: list[float]
    chosen: bool


def parameter_scores(
    entry: Entry, params: Sequence[Mapping[str, Any]]
) -> tuple[list[ValueScores], int]:
    """The scores at each value of the `params` that varied, and the folds that they rest on.

    A race drops settings early, so all are compared on the folds that every one of them ran.
    """
    scored = {
        index: scores
        for index, scores in enumerate(entry.trial_scores)
        if scores and entry.candidate.settings[index].status in ("ok", "dropped")
    }
    n_folds = min(map(len, scored.values()), default=0)
    means = pd.Series({index: fmean(scores[:n_folds]) for index, scores in scored.items()})
    settings = [params[index] for index in scored]
    found = []
    for name in dict.fromkeys(name for setting in settings for name in setting):
        codes, labels = _divided([setting.get(name, "(not set)") for setting in settings])
        if len(set(codes)) > 1:
            found += [
                ValueScores(name, labels[code], part.tolist(), entry.setting in part.index)
                for code, part in means.groupby(codes)
            ]
    return found, n_folds


def _divided(values: list[Any]) -> tuple[Any, list[str]]:
    if all(type(value) in (int, float) for value in values):
        return divide(pd.Series(values, dtype=float), _MOST_VALUES)
    texts = list(map(str, values))
    return divide(pd.Series(pd.Categorical(texts, list(dict.fromkeys(texts)))), _MOST_VALUES)
