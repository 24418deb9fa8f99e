"""A finished run: all that a results folder holds."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from functools import cached_property, partial

from fitrank.analysis import ColumnEffect, Slice, slice_scores
from fitrank.candidates import Candidate
from fitrank.predictor import Saved
from fitrank.ranking import Entry, Predictions, Ranking
from fitrank.runs.data_summary import DataSummary
from fitrank.runs.leaderboard import Row, leaderboard_rows
from fitrank.runs.refits import Refit, Refits, refit_of
from fitrank.runs.scenarios import Scenario
from fitrank.runs.scoring import Scoring
from fitrank.runs.verdict import Verdict, make_verdict


@dataclass(frozen=True, eq=False, kw_only=True)
class Run:
    """`importance` gives, by column, the mean and the spread of the loss in test score when that
    column is shuffled. `cached_trials` counts the fits that the cache answered. A run that was
    read from a folder puts off the work of `ranked` until its ranking is asked for.
    """

    scoring: Scoring
    data: DataSummary
    candidates: tuple[Candidate[Predictions], ...]
    ranked: Ranking | Callable[[], Ranking]
    refits: Refits
    scenarios: tuple[Scenario, ...]
    leaderboard: list[Row]
    verdict: Verdict
    model: Saved = field(default=Saved.absent("It has not been fitted."))
    seconds: float = 0.0
    cached_trials: int = 0
    importance: dict[str, tuple[float, float]] = field(default_factory=dict)
    effects: list[ColumnEffect] = field(default_factory=list)
    stored_slices: list[Slice] | None = None

    def __getstate__(self) -> dict[str, object]:
        """Without a `Ranking`, whose metric holds functions that cannot be pickled."""
        again = partial(self.scoring.rank, self.candidates)
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        return state if callable(self.ranked) else state | {"ranked": again}

    @cached_property
    def ranking(self) -> Ranking:
        return self.ranked() if callable(self.ranked) else self.ranked

    @property
    def saved(self) -> Entry:
        return next(each for each in self.ranking.entries if each.label == self.verdict.saved)

    @cached_property
    def slices(self) -> list[Slice]:
        scoring = self.scoring
        names = list(dict.fromkeys(scoring.config.evaluation.slices))
        if self.stored_slices is not None or not names:
            return self.stored_slices or []
        return slice_scores(
            scoring.side[names], scoring.validation, self.saved.output, scoring.metric, scoring.seed
        )

    def refit(self, entry: Entry) -> Refit | None:
        return refit_of(entry, self.scoring, self.refits)


def conclude(
    scoring: Scoring,
    data: DataSummary,
    candidates: tuple[Candidate[Predictions], ...],
    refits: Refits,
    scenarios: tuple[Scenario, ...],
    ranking: Ranking | None = None,
) -> Run:
    """The run that follows from these predictions, as yet without its model."""
    ranking = ranking or scoring.rank(candidates)
    return Run(
        scoring=scoring,
        data=data,
        candidates=candidates,
        ranked=ranking,
        refits=refits,
        scenarios=scenarios,
        leaderboard=leaderboard_rows(scoring, ranking, refits),
        verdict=make_verdict(scoring, data, ranking, refits, scenarios),
    )
