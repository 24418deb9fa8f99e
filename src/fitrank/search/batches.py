"""Which settings are fitted together, how long that takes, and which come first in a budget."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

from fitrank.candidates import Candidate
from fitrank.models import Setting
from fitrank.search.state import SettingState


@dataclass(eq=False)
class Batch:
    """Settings of one candidate that share their work, one job a fold.

    A ratio is a job's seconds over the guess. `candidate_ratios` is shared with the candidate's
    other batches.
    """

    states: list[SettingState]
    candidate_ratios: list[float]
    ratios: list[float] = field(default_factory=list)

    def record(self, ratio: float) -> None:
        self.ratios.append(ratio)
        self.candidate_ratios.append(ratio)

    def ratio(self, unknown: float = 1.0) -> float:
        return (
            fmean(self.ratios) if self.ratios else median(self.candidate_ratios[-50:] or [unknown])
        )


def grouped[T](items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def make_batches(states: Iterable[SettingState]) -> list[Batch]:
    ratios: dict[int, list[float]] = defaultdict(list)
    groups = grouped(states, lambda state: (state.candidate, state.setting.share_key))
    return [Batch(group, ratios[group[0].candidate]) for group in groups]


def separate_fits(states: Iterable[SettingState]) -> list[list[SettingState]]:
    """The parts of a batch that can be run apart with little loss."""
    return grouped(states, lambda state: state.setting.fit_key)


def guess_s(states: Iterable[SettingState]) -> float:
    """For one fold of these settings of one batch."""
    return sum(max(state.seconds for state in fit) for fit in separate_fits(states))


def by_value(batches: Sequence[Batch], candidates: Sequence[Candidate[Setting]]) -> list[Batch]:
    """For a time budget: cheap and promising ones first.

    A candidate's batches keep their order, and each comes up when the candidate has had less than
    its share of the time. The cheapest of all opens, so that there is soon something to save.
    """
    spent: dict[int, float] = defaultdict(float)
    turns = {}
    for batch in batches:
        candidate = batch.states[0].candidate
        spent[candidate] += guess_s(batch.states)
        turns[batch] = spent[candidate] / candidates[candidate].promise
    turns[min(batches, key=lambda batch: guess_s(batch.states))] = 0.0
    return sorted(batches, key=turns.__getitem__)
