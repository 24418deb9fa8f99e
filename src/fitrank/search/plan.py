"""The order of the work: which settings are fitted together, and which come first."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean, median

import numpy as np

from fitrank.candidates import Candidate
from fitrank.models import Setting, effort, share_key, stem
from fitrank.search.entrant import Entrant
from fitrank.search.problem import Problem

# Each setting of these is a fit of its own, though they share the matrix that it starts from.
_ADDITIVE = ("SVC", "SVR", "DecisionTree")


@dataclass(eq=False)
class Lane:
    """Settings whose models are fitted together, one job a fold."""

    entrants: list[Entrant]

    @property
    def candidate(self) -> int:
        return self.entrants[0].candidate

    def guess_s(self, entrants: Iterable[Entrant] | None = None) -> float:
        longest: dict[object, float] = defaultdict(float)
        for entrant in self.entrants if entrants is None else entrants:
            model = entrant.blueprint.model.estimator
            apart = entrant if stem(model) in _ADDITIVE else repr(getattr(model, "max_depth", None))
            longest[apart] = max(longest[apart], entrant.effort_s)
        return sum(longest.values())


@dataclass(eq=False)
class Heat:
    """Lanes that go through the folds in step. `kept` holds who went on after so many folds."""

    lanes: list[Lane]
    released: int = 0
    pending: int = 0
    over: bool = False
    kept: dict[int, list[Entrant]] = field(default_factory=dict)

    @property
    def running(self) -> list[Entrant]:
        return [entrant for lane in self.lanes for entrant in lane.entrants if entrant.running]


class Pace:
    """How a lane's seconds compare with the guess: as measured, or else as for its candidate."""

    def __init__(self) -> None:
        self._by_lane: dict[Lane, list[float]] = defaultdict(list)
        self._by_candidate: dict[int, list[float]] = defaultdict(list)

    def record(self, lane: Lane, ratio: float) -> None:
        self._by_lane[lane].append(ratio)
        self._by_candidate[lane.candidate].append(ratio)

    def ratio(self, lane: Lane, unknown: float = 1.0) -> float:
        if measured := self._by_lane[lane]:
            return fmean(measured)
        return median(self._by_candidate[lane.candidate][-50:] or [unknown])


def make_entrants(recipes: Sequence[Candidate[Setting]], problem: Problem) -> list[list[Entrant]]:
    n_rows, n_columns = len(problem.splits[0][0]), int(np.prod(np.shape(problem.X)[1:]))
    return [
        [
            Entrant(c, s, made.params, made, effort(made, n_rows, n_columns, problem.n_classes))
            for s, made in enumerate(each.settings)
        ]
        for c, each in enumerate(recipes)
    ]


def make_lanes(entrants: Sequence[Entrant]) -> list[Lane]:
    together: dict[tuple[int, str], list[Entrant]] = defaultdict(list)
    for entrant in entrants:
        together[entrant.candidate, share_key(entrant.blueprint)].append(entrant)
    return [Lane(members) for members in together.values()]


def heats_by_value(lanes: Sequence[Lane], recipes: Sequence[Candidate[Setting]]) -> list[Heat]:
    """For a time budget: a heat for each lane, cheap and promising ones first.

    A candidate's lanes keep their order, and each comes up when the candidate has had less than
    its share of the time. The cheapest of all opens, so that there is soon something to save.
    """
    spent: dict[int, float] = defaultdict(float)
    turns = {}
    for lane in lanes:
        spent[lane.candidate] += lane.guess_s()
        turns[lane] = spent[lane.candidate] / recipes[lane.candidate].promise
    turns[min(lanes, key=Lane.guess_s)] = 0.0
    return [Heat([lane]) for lane in sorted(lanes, key=turns.__getitem__)]
