"""The fits that follow the ranking: chosen settings on all the training rows."""

from collections.abc import Mapping
from dataclasses import dataclass

from fitrank.metrics import Output, Unscorable
from fitrank.ranking import Entry, mix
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
    weights = {(each.label, each.setting): each.weight for each in entry.predictions.members}
    return weights or {(entry.label, entry.setting): 1.0}


def refit_of(entry: Entry, scoring: Scoring, refits: Refits) -> Refit | None:
    if entry.candidate.baseline:
        return Refit(scoring.baselines[entry.label][1])
    weights = members(entry)
    if not weights or weights.keys() - refits.keys():
        return None
    parts = [refits[key] for key in weights]
    outputs = [part.output for part in parts if part.output is not None]
    if len(parts) == 1 or len(outputs) < len(parts):
        return min(parts, key=lambda part: part.output is not None)
    return Refit(
        mix(outputs, list(weights.values())),
        sum(part.fit_s or 0 for part in parts),
        sum(part.predict_us or 0 for part in parts) or None,
    )


def output_on_test(entry: Entry, scoring: Scoring, refits: Refits) -> Output:
    """Decided by the rule from the folds. Raises Unscorable when there is none."""
    refit = refit_of(entry, scoring, refits)
    if refit is None or refit.output is None:
        raise Unscorable(refit.error if refit else "It was not fitted on all training rows.")
    return entry.rule.apply(refit.output, scoring.test_truth.costs)
