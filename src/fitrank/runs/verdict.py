"""What we conclude from a ranking. It is stored as `verdict.json`."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace

from fitrank.checks import Evidence, Finding, Tested, by_seriousness, findings_on
from fitrank.decisions import Outcome, outcome
from fitrank.metrics import Unscorable
from fitrank.ranking import (
    CostRange,
    Dropped,
    Entry,
    Interval,
    Ranking,
    cost_range,
    dropped_candidates,
    score_interval,
    winners_under,
)
from fitrank.runs.data_summary import DataSummary
from fitrank.runs.outlook import next_period
from fitrank.runs.refits import Refits, output_on_test
from fitrank.runs.scenarios import Scenario, ScenarioScore, broken_constraint, score_in
from fitrank.runs.scoring import Scoring


@dataclass(frozen=True)
class Alternative:
    """A tied candidate that is not the saved one, with its own figures."""

    label: str
    expected: Interval
    test: Interval | None
    threshold: float | None


@dataclass(frozen=True, kw_only=True)
class Verdict:
    """`expected`, `test`, `threshold`, `outcome` and `scenarios` are those of the `saved` model.

    `scenarios` says what to expect on each kind of new rows, the kind that the folds stand for
    first, and `expected` is the cautious one. `outcome` is out of fold. `winners_by_metric` says
    who would lead under each secondary metric. `unfinished` counts, by label, the settings that a
    race or a budget dropped, and `dropped` has the candidates that were left with none.
    """

    metric: str
    winner: str
    recommended: str
    saved: str = ""
    tied: list[str]
    expected: Interval
    test: Interval | None
    threshold: float | None
    findings: list[Finding]
    scenarios: list[ScenarioScore] = field(default_factory=list)
    alternative: Alternative | None = None
    outcome: Outcome | None = None
    cost_range: CostRange | None = None
    winners_by_metric: dict[str, str] = field(default_factory=dict)
    unfinished: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)


def make_verdict(
    scoring: Scoring,
    data: DataSummary,
    ranking: Ranking,
    refits: Refits,
    scenarios: Sequence[Scenario],
) -> Verdict:
    saved, validation = scoring.to_save(ranking), scoring.validation
    tested = _tested(saved, scoring, ranking, refits)
    expected, scores = _expected(saved, tested, scoring, ranking, scenarios)
    # The metric that was chosen before any result was seen, however many re-rankings ago.
    before = data.ranked_before[0] if data.ranked_before else None
    as_if_first, classes = replace(ranking, winner=saved), list(scoring.target.classes)
    evidence = Evidence(as_if_first, validation, classes, tested, scoring.copies, before)
    leaders = winners_under(ranking, validation, scoring.secondary)
    unfinished = {
        entry.label: sum(each.status == "dropped" for each in entry.candidate.settings)
        for entry in ranking.entries
    }
    broken = (broken_constraint(each, saved, scoring) for each in scenarios)
    return Verdict(
        metric=scoring.metric.name,
        winner=ranking.winner.label,
        recommended=ranking.recommended.label,
        saved=saved.label,
        tied=list(ranking.tied),
        expected=expected,
        test=tested.score if tested else None,
        threshold=saved.rule.threshold,
        findings=by_seriousness([*data.findings, *findings_on(evidence)]),
        scenarios=scores,
        alternative=_alternative(scoring, ranking, refits, scenarios),
        outcome=_outcome(saved, scoring),
        cost_range=cost_range(scoring.judge, ranking),
        winners_by_metric={each.metric: each.winner for each in leaders},
        unfinished={label: count for label, count in unfinished.items() if count},
        notes=[*filter(None, broken), *ranking.notes_on(saved)],
        dropped=dropped_candidates(ranking),
    )


def _expected(
    entry: Entry,
    tested: Tested | None,
    scoring: Scoring,
    ranking: Ranking,
    scenarios: Sequence[Scenario],
) -> tuple[Interval, list[ScenarioScore]]:
    """The cautious figure, and the figure for each kind of new rows."""
    data, own = scoring.config.data, ranking.expected_of(entry)
    first = ScenarioScore("like_these", (), own)
    if data.time and entry.output is not None:
        # The test rows are the latest period. They chose nothing, so they may speak for the next.
        periods = scoring.by_fold(entry.output) + (
            [(tested.truth, tested.output)] if tested else []
        )
        drifts = scoring.config.evaluation.drift
        own = next_period(own, periods, scoring.metric, scoring.seed, drifts=drifts)
        first = ScenarioScore("later", (data.time,), own)
    elif data.group:
        first = ScenarioScore("new_groups", (data.group,), own)
    scores = [score_in(scenario, entry, scoring) for scenario in scenarios]
    promises = [each.score for s, each in zip(scenarios, scores, strict=True) if s.cautious]
    worst = min(filter(None, [own, *promises]), key=lambda each: scoring.metric.sign * each.value)
    return worst, [first, *scores]


def _alternative(
    scoring: Scoring, ranking: Ranking, refits: Refits, scenarios: Sequence[Scenario]
) -> Alternative | None:
    if ranking.winner is ranking.recommended:
        return None
    other = ranking.recommended if scoring.to_save(ranking) is ranking.winner else ranking.winner
    tested = _tested(other, scoring, ranking, refits)
    expected, _ = _expected(
        other, tested, scoring, ranking, [s for s in scenarios if s.kind != "without"]
    )
    return Alternative(
        other.label, expected, tested.score if tested else None, other.rule.threshold
    )


def _outcome(entry: Entry, scoring: Scoring) -> Outcome | None:
    held = scoring.validation
    assert entry.setting is not None and entry.output is not None
    own = entry.candidate.settings[entry.setting].output
    if not own or not (held.truth.n_classes or held.truth.costs):
        return None
    return outcome(held.truth, own, entry.output, held.folds, held.repeats, scoring.judge.policy)


def _tested(entry: Entry, scoring: Scoring, ranking: Ranking, refits: Refits) -> Tested | None:
    rows = scoring.splits.test
    with suppress(Unscorable):
        truth = replace(scoring.test_truth, averaged=ranking.averaged)
        output = output_on_test(entry, scoring, refits)
        units, ordered = scoring.units(rows), scoring.splits.ordered
        score = score_interval(scoring.metric, truth, output, units, ordered, scoring.seed)
        return Tested(rows, truth, output, score)
    return None
