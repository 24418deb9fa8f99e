"""What the chosen model scores on new rows of another kind than the folds stand for."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from fitrank.data import Splits
from fitrank.decisions import Rule
from fitrank.metrics import Output, Unscorable, get_metric
from fitrank.ranking import Entry, Interval, Validation, expected_score, score_interval
from fitrank.runs.outlook import next_period
from fitrank.runs.refits import Refit, Refits, refit_of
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
    """`score` is None where the model could not be fitted or scored so.

    After a ranking without refits, it may be that of the candidate `borrowed_from`.
    """

    kind: Kind
    columns: tuple[str, ...]
    score: Interval | None
    borrowed_from: str | None = None


def score_in(scenario: Scenario, entry: Entry, scoring: Scoring) -> ScenarioScore:
    scoring, named = replace(scoring, splits=scenario.splits), (scenario.kind, scenario.columns)
    if refit := refit_of(entry, scoring, scenario.refits):
        # A model fitted without some columns would get a rule of its own, if there are folds.
        anew = scenario.kind == "without" and len(scenario.splits.folds) > 1
        rule = None if anew else entry.rule
        return ScenarioScore(*named, _score(refit, rule, scoring, drifts=scenario.cautious))
    # The worst of the models that were fitted so is a better guess than a random split's score.
    others = [
        (score, label)
        for (label, _), refit in scenario.refits.items()
        if scenario.cautious and (score := _score(refit, None, scoring, drifts=True))
    ]
    worst = min(others, key=lambda pair: scoring.metric.sign * pair[0].value, default=(None, None))
    return ScenarioScore(*named, *worst)


def cautious_answers(
    scenario: Scenario, entry: Entry, scoring: Scoring
) -> tuple[Validation, Output] | None:
    """A cautious scenario's rows, and the entry's answers to them under its own rule."""
    if not scenario.cautious:
        return None
    scoring = replace(scoring, splits=scenario.splits)
    if not (refit := refit_of(entry, scoring, scenario.refits)) or not refit.output:
        return None
    return scoring.validation, entry.rule.apply(refit.output, scoring.validation.truth.costs)


def broken_constraint(scenario: Scenario, entry: Entry, scoring: Scoring) -> str | None:
    """A threshold from random folds may miss its recall or precision on new groups or later."""
    bound = scoring.judge.policy.constraint
    if not bound or bound.kind == "flag_rate":
        return None
    if not (answered := cautious_answers(scenario, entry, scoring)):
        return None
    held, decided = answered
    with suppress(Unscorable):
        seen = get_metric(bound.kind).score(held.truth, decided)
        if seen < bound.level:
            which, role = ("later", "time") if scenario.kind == "later" else ("new", "group")
            return (
                f"A {bound.kind} of {bound.level:g} is out of reach for a {which} "
                f'"{scenario.columns[0]}", where it is {seen:.2f}. To decide for such rows, set '
                f"data.{role} to that column."
            )
    return None


def _score(refit: Refit, rule: Rule | None, scoring: Scoring, drifts: bool) -> Interval | None:
    """With no `rule`, each fold is decided by one from the others."""
    held, metric, seed = scoring.validation, scoring.metric, scoring.seed
    if (output := refit.output) is None:
        return None
    with suppress(Unscorable):
        decided = rule.apply(output, held.truth.costs) if rule else scoring.judge.decide(output)
        if len(held.folds) == 1:
            return score_interval(metric, held.truth, decided, held.units, held.ordered, seed)
        score = expected_score(scoring.judge, decided, seed)
        if not held.ordered:
            return score
        return next_period(score, scoring.by_fold(decided), metric, seed, drifts=drifts)
    return None
