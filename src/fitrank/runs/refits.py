"""The fits that follow the ranking: chosen settings on all the training rows."""

from collections.abc import Mapping
from dataclasses import dataclass

from fitrank.metrics import Output, Unscorable
from fitrank.ranking import Entry
from fitrank.runs.scoring import Scoring

type SettingKey = tuple[str, int]
"""A candidate's label, and the position of one of its settings."""


@dataclass(frozen=True)
class Refit:
    """A setting fitted once more, and its own output for the rows that were held back."""

    output: Output | None
    fit_s: float | None = None
    predict_us: float | None = None
    error: str = ""


type Refits = Mapping[SettingKey, Refit]


def members(entry: Entry) -> dict[SettingKey, float]:
    """The settings that make up an entry's model, with their weights."""
    if entry.setting is None:
        return {}
    return {(entry.label, entry.setting): 1.0}


def refit_of(entry: Entry, scoring: Scoring, refits: Refits) -> Refit | None:
    if entry.candidate.baseline:
        return Refit(scoring.baselines[entry.label][1])
    weights = members(entry)
    if not weights or weights.keys() - refits.keys():
        return None
    return refits[next(iter(weights))]


def output_on_test(entry: Entry, scoring: Scoring, refits: Refits) -> Output:
    """Decided by the rule from the folds. Raises Unscorable when there is none."""
    refit = refit_of(entry, scoring, refits)
    if refit is None or refit.output is None:
        raise Unscorable(refit.error if refit else "It was not fitted on all training rows.")
    return entry.rule.apply(refit.output, scoring.test_truth.costs)
