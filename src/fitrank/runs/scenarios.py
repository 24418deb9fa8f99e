"""What the chosen model scores on new rows of another kind than the folds stand for."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from fitrank.data import Splits
from fitrank.metrics import Unscorable
from fitrank.ranking import Entry, Interval, expected_score, score_interval
from fitrank.runs.outlook import next_period
from fitrank.runs.refits import Refits, refit_of
from fitrank.runs.scoring import Scoring

type Kind = Literal["like_these", "new_groups", "later", "without"]


@dataclass(frozen=True)
class Scenario:
    """Rows like these, new groups or later times of a column, or rows without some columns.

    Each of the `refits` holds a setting's output over all the folds of `splits`.
    """

    kind: Kind
    columns: tuple[str, ...]
    splits: Splits
    refits: Refits = field(default_factory=dict)

    @property
    def cautious(self) -> bool:
        """Whether the promise must hold here too."""
        return self.kind in ("new_groups", "later")


@dataclass(frozen=True)
class ScenarioScore:
    """`score` is None where the model could not be fitted or scored so."""

    kind: Kind
    columns: tuple[str, ...]
    score: Interval | None


def score_in(scenario: Scenario, entry: Entry, scoring: Scoring) -> ScenarioScore:
    scoring = replace(scoring, splits=scenario.splits)
    refit, score, held = refit_of(entry, scoring, scenario.refits), None, scoring.validation
    if refit and refit.output is not None:
        with suppress(Unscorable):
            if len(held.folds) > 1:
                score = expected_score(scoring.judge, refit.output, scoring.seed)
                if held.ordered:
                    periods = scoring.by_fold(scoring.judge.decide(refit.output))
                    score = next_period(score, periods, scoring.metric, scoring.seed)
            else:
                # With no other fold to choose a threshold on, the entry's own is used.
                decided = entry.rule.apply(refit.output, held.truth.costs)
                score = score_interval(
                    scoring.metric, held.truth, decided, held.units, held.ordered, scoring.seed
                )
    return ScenarioScore(scenario.kind, scenario.columns, score)
