"""What we conclude from a record. It is stored as `verdict.json`."""

from contextlib import suppress
from dataclasses import dataclass, field

from fitrank.checks import Finding, Tested, check_run
from fitrank.decisions import Outcome, outcome
from fitrank.metrics import Unscorable
from fitrank.ranking import (
    CostRange,
    Dropped,
    Interval,
    cost_range,
    dropped_candidates,
    score_interval,
    winners_under,
)
from fitrank.runs.record import Record


@dataclass(frozen=True)
class Verdict:
    """`expected`, `test`, `threshold` and `outcome` are the winner's.

    `outcome` is out of fold. `winners_by_metric` says who would lead under each secondary metric.
    `unfinished` counts, by label, the settings that a race or a budget dropped, and `dropped`
    has the candidates that were left with none.
    """

    metric: str
    winner: str
    recommended: str
    tied: list[str]
    expected: Interval
    test: Interval | None
    threshold: float | None
    findings: list[Finding]
    saved: str = ""
    outcome: Outcome | None = None
    cost_range: CostRange | None = None
    winners_by_metric: dict[str, str] = field(default_factory=dict)
    unfinished: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    dropped: list[Dropped] = field(default_factory=list)


def make_verdict(record: Record) -> Verdict:
    scoring, ranking, facts = record.scoring, record.ranking, record.data
    validation, winner, tested = scoring.validation, ranking.winner, _tested(record)
    # The metric that was chosen before any result was seen, however many re-rankings ago.
    before = facts.ranked_before[0] if facts.ranked_before else None
    findings = check_run(
        ranking, validation, scoring.target.classes, tested, record.copies, before, facts.findings
    )
    assert winner.setting is not None and winner.output is not None
    own = winner.candidate.settings[winner.setting].output
    summed = None
    if own and (validation.truth.n_classes or validation.truth.costs):
        summed = outcome(validation.truth, own, winner.output, validation.folds, validation.repeats)
    left = {c.label: sum(s.status == "dropped" for s in c.settings) for c in record.candidates}
    return Verdict(
        scoring.metric.name,
        winner.label,
        ranking.recommended.label,
        list(ranking.tied),
        ranking.expected,
        tested.score if tested else None,
        winner.rule.threshold,
        findings,
        record.saved.label,
        summed,
        cost_range(scoring.judge, ranking),
        {
            each.metric: each.winner
            for each in winners_under(ranking, validation, scoring.secondary)
        },
        {label: count for label, count in left.items() if count},
        list(ranking.notes),
        dropped_candidates(ranking),
    )


def _tested(record: Record) -> Tested | None:
    scoring, rows = record.scoring, record.scoring.splits.test
    with suppress(Unscorable):
        truth, output = scoring.test_truth, record.test_output(record.ranking.winner)
        units, ordered = scoring.units(rows), scoring.splits.ordered
        score = score_interval(scoring.metric, truth, output, units, ordered, scoring.seed)
        return Tested(rows, truth, output, score)
    return None
