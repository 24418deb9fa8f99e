"""The report's first screen: which model to use, what it will cost, against what, and how sure."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from fitrank.decisions import Constraint
from fitrank.report.charts import Axis, Guide, Strip, Strips, Tone
from fitrank.report.mistake_charts import class_names
from fitrank.report.prices import prices_in_words
from fitrank.report.sentences import (
    baseline_in_words,
    beats_rival,
    caveats,
    found,
    leak,
    promises_harder_rows,
    rival_of,
    rows_in_words,
)
from fitrank.report.text import clipped, figure, listed
from fitrank.runs import Run

type Tile = tuple[str, str, str]

_LIMITS = frozendict(
    recall="At least {} of the cases are to be caught.",
    precision="At least {} of the flags are to be right.",
    flag_rate="At most {} of the rows are to be flagged.",
)


@dataclass(frozen=True)
class Opening:
    """Each tile is a name, a figure, and a line under it. `legend` says what the figures mean."""

    title: str
    tone: Tone
    lead: str
    tiles: list[Tile]
    comparison: Strips | None
    caveats: list[str]
    legend: str


def opening(run: Run) -> Opening:
    metric, target = run.scoring.metric, clipped(run.scoring.target.name)
    members, proven = run.saved.predictions.members, beats_rival(run)
    model = f"a blend of {len(members)} models" if members else run.saved.label
    tone, word, reason = _confidence(run)
    title = f"Use {model} to predict “{target}”"
    if not proven:
        naive = (rival := rival_of(run)) and not rival.candidate.baseline
        blind = "a naive forecast" if naive else "a blind answer"
        title = f"No model clearly beats {blind} for “{target}”"
    meaning = "" if metric.needs_costs else f"{metric.name}: {metric.summary}"
    better = f"{'Higher' if metric.greater_is_better else 'Lower'} is better."
    return Opening(
        title,
        tone,
        lead=" ".join([*_place(run, "It" if proven else run.saved.label), *_decision(run)]),
        tiles=[*_figures(run), ("How sure", word, " ".join([reason, *_test(run)]))],
        comparison=_comparison(run),
        caveats=caveats(run),
        legend=" ".join(filter(None, [meaning, better, "Ranges are 95% intervals."])),
    )


def _place(run: Run, subject: str) -> Iterator[str]:
    """Other models are named without their figures, so that the first screen has one model's."""
    verdict = run.verdict
    count = sum(not entry.candidate.baseline for entry in run.ranking.entries)
    others = [label for label in verdict.tied if label != verdict.winner]
    if run.saved.label != verdict.winner:
        yield f"{subject} is simpler than {verdict.winner}, which ranks first, and may be as good."
    elif count == 1:
        yield f"{subject} was the only candidate."
    elif not others:
        yield f"{subject} ranks first of {count} candidates."
    else:
        yield f"{subject} ranks first of {count}, though {listed(others)} may be as good."
        if verdict.alternative:
            yield f"The verdict in full has the figures of the simpler {verdict.alternative.label}."


def _decision(run: Run) -> Iterator[str]:
    rule, positive = run.saved.rule, run.scoring.truth.positive
    limit = run.scoring.config.decision.threshold
    if prices := prices_in_words(run):
        yield prices
    if isinstance(limit, Constraint):
        yield _LIMITS[limit.kind].format(f"{100 * limit.level:g}%")
    if positive is not None and rule.threshold is not None:
        flag = class_names(run)[positive]
        yield f'A row is flagged as "{flag}" from a probability of {rule.threshold:.3g}.'
    elif rule.least_cost and isinstance(limit, Constraint):
        yield "Rows are flagged by how much that is likely to save."
    elif rule.least_cost:
        yield "Each row gets the answer that is likely to cost least."


def _figures(run: Run) -> Iterator[Tile]:
    metric, expected, rival = run.scoring.metric, run.verdict.expected, rival_of(run)
    value, low, high = (figure(x, expected.value) for x in vars(expected).values())
    kinds = (each for each in run.verdict.scenarios if each.kind in ("new_groups", "later"))
    rows = next((rows_in_words(each) for each in kinds if each.score == expected), "on new rows")
    reach = f"Likely {low} to {high} {rows}." if low != high else f"That is {rows}."
    name = "cost a row" if metric.needs_costs else metric.name.replace("_", " ")
    name = re.sub(r"\b(roc|auc|f1|r2|wape|mase)\b", lambda word: word[0].upper(), name)
    yield f"Expected {name}", value, reach
    if rival and rival.score is not None:
        told = f"{baseline_in_words(run, rival.label)}."
        if not metric.greater_is_better and 0 <= expected.value < rival.score:
            saves = "saves" if metric.needs_costs else "lowers that by"
            told += f" The model {saves} about {1 - expected.value / rival.score:.0%}."
        yield "Without a model", figure(rival.score, expected.value), told
    summed = run.verdict.outcome
    if summed and summed.cost is not None and not metric.needs_costs:
        blind = figure(summed.do_nothing_cost or 0, summed.cost)
        yield "Cost a row", figure(summed.cost), f"In cross-validation. Without a model, {blind}."


def _confidence(run: Run) -> tuple[Tone, str, str]:
    """The gravest doubt speaks."""
    if not beats_rival(run):
        return "red", "Not proven", "Any gain over using no model could be chance."
    if not run.scoring.metric.resamplable:
        return "orange", "Not measured", "This metric has no intervals."
    if run.saved.shortfall:
        return "orange", "Check first", "The limit that was set is out of reach."
    if any(each.score is None and each.kind != "without" for each in run.verdict.scenarios):
        return "orange", "Check first", "It could not be scored on every kind of new row."
    if found(run, "test-gap", "metric-fooled") or any(leak(run)):
        return "orange", "Check first", "A finding below puts the figure in doubt."
    return "green", "A clear gain", "The lead over using no model is beyond chance."


def _test(run: Run) -> Iterator[str]:
    expected, test = run.verdict.expected, run.verdict.test
    if test is None or promises_harder_rows(run):
        return
    check = f"A check on {len(run.scoring.splits.test):,} held-back rows"
    if test.low <= expected.high and expected.low <= test.high and not found(run, "test-gap"):
        yield f"{check} agrees with the expected figure."
    else:
        yield f"{check} gave {figure(test.value, expected.value)}."


def _comparison(run: Run) -> Strips | None:
    expected, rival = run.verdict.expected, rival_of(run)
    if not rival or rival.score is None:
        return None
    strips = [
        Strip("With the model", expected.value, "", (expected.low, expected.high)),
        Strip("Without", rival.score, "", tone="grey"),
    ]
    return Strips("", "", "", Axis(""), strips, Guide("", 0.0), bars=True)
