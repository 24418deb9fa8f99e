"""A finished run: all that a results folder holds."""

from dataclasses import dataclass, field
from functools import cached_property

from fitrank.analysis import ColumnEffect, Slice, slice_scores
from fitrank.candidates import Candidate
from fitrank.metrics import Output
from fitrank.predictor import Saved
from fitrank.ranking import Entry, Predictions, Ranking
from fitrank.runs.data_summary import DataSummary
from fitrank.runs.leaderboard import Row, leaderboard_rows
from fitrank.runs.refits import Refit, Refits, output_on_test, refit_of
from fitrank.runs.scenarios import Scenario
from fitrank.runs.scoring import Scoring
from fitrank.runs.verdict import Verdict, make_verdict


@dataclass(frozen=True, eq=False, kw_only=True)
class Run:
    """`importance` gives, by column, the mean and the spread of the loss in test score when that
    column is shuffled. `cached_trials` counts the fits that the cache answered. A run that was
    read without its metric's function has a `stored_ranking` and `stored_slices`.
    """

    scoring: Scoring
    data: DataSummary
    candidates: tuple[Candidate[Predictions], ...]
    refits: Refits
    scenarios: tuple[Scenario, ...]
    leaderboard: list[Row]
    verdict: Verdict
    model: Saved = field(default=Saved.absent("It has not been fitted."))
    seconds: float = 0.0
    cached_trials: int = 0
    importance: dict[str, tuple[float, float]] = field(default_factory=dict)
    effects: list[ColumnEffect] = field(default_factory=list)
    stored_ranking: Ranking | None = None
    stored_slices: list[Slice] = field(default_factory=list)

    @property
    def ranking(self) -> Ranking:
        return self.stored_ranking or self.scoring.rank(self.candidates)

    @property
    def saved(self) -> Entry:
        return self.scoring.to_save(self.ranking)

    @cached_property
    def slices(self) -> list[Slice]:
        scoring = self.scoring
        names = list(dict.fromkeys(scoring.config.evaluation.slices))
        if self.stored_ranking or not names:
            return self.stored_slices
        return slice_scores(
            scoring.side[names], scoring.validation, self.saved.output, scoring.metric, scoring.seed
        )

    def refit(self, entry: Entry) -> Refit | None:
        return refit_of(entry, self.scoring, self.refits)

    def test_output(self, entry: Entry) -> Output:
        return output_on_test(entry, self.scoring, self.refits)


def conclude(
    scoring: Scoring,
    data: DataSummary,
    candidates: tuple[Candidate[Predictions], ...],
    refits: Refits,
    scenarios: tuple[Scenario, ...],
) -> Run:
    """The run that follows from these predictions, as yet without its model."""
    ranking = scoring.rank(candidates)
    return Run(
        scoring=scoring,
        data=data,
        candidates=candidates,
        refits=refits,
        scenarios=scenarios,
        leaderboard=leaderboard_rows(scoring, ranking, refits),
        verdict=make_verdict(scoring, data, ranking, refits, scenarios),
    )
