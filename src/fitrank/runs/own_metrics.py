"""What a run worked out with a registered metric, kept for readers that lack its function."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Never

from fitrank.analysis import Slice
from fitrank.decisions import Rule
from fitrank.errors import ConfigError
from fitrank.metrics import BUILT_IN, Metric, Needs, all_metrics
from fitrank.ranking import Entry, Interval, Ranking, Status
from fitrank.runs.arrays import Arrays, output_arrays, read_output
from fitrank.runs.run import Run


@dataclass(frozen=True)
class _Metric:
    name: str
    needs: Needs
    summary: str
    greater_is_better: bool
    needs_positive: bool
    resamplable: bool

    def refuse(self, *_: object) -> Never:
        raise ConfigError(
            f'This needs the function of the metric "{self.name}". In Python, call '
            "register_metric as the run did, and then load the results."
        )


@dataclass(frozen=True)
class _Entry:
    status: Status
    setting: int | None
    fold_scores: tuple[float, ...]
    score: float | None
    std: float | None
    rule: Rule
    error: str
    trial_scores: tuple[tuple[float, ...], ...]
    setting_errors: tuple[str, ...]
    shortfall: str


@dataclass(frozen=True)
class OwnMetrics:
    """The registered `metrics`, and all that the report needs of their arithmetic, by label."""

    metrics: tuple[_Metric, ...]
    entries: dict[str, _Entry]
    intervals: dict[str, Interval]
    expectations: dict[str, Interval]
    beats_baseline: bool
    slices: list[Slice]


def own_metrics(run: Run) -> OwnMetrics | None:
    ranking, used = run.ranking, (run.scoring.metric, *run.scoring.secondary)
    if not (own := [metric for metric in used if metric.family not in BUILT_IN]):
        return None
    return OwnMetrics(
        metrics=tuple(_narrowed(metric, _Metric) for metric in own),
        entries={entry.label: _narrowed(entry, _Entry) for entry in ranking.entries},
        intervals=ranking.intervals,
        expectations=ranking.expectations,
        beats_baseline=ranking.beats_baseline,
        slices=run.slices,
    )


def decided_arrays(run: Run) -> Arrays:
    """The answers of each candidate whose threshold the metric may have chosen."""
    arrays: dict[str, Any] = {}
    for position, entry in enumerate(run.ranking.entries):
        if run.scoring.metric.family not in BUILT_IN and entry.rule != Rule():
            arrays |= output_arrays(entry.output, f"decided/{position}/")
    return arrays


def without_functions(run: Run, stored: OwnMetrics, arrays: Arrays) -> Run:
    """The run as it stands, where this process has not registered its metrics."""
    known = {metric.name for metric in all_metrics()}
    absent = [
        Metric(digest=each.refuse, use="", trap="", lazy="", **vars(each))
        for each in stored.metrics
        if each.name not in known
    ]
    run = replace(run, scoring=replace(run.scoring, unregistered=tuple(absent)))
    if run.scoring.metric not in absent:
        return run
    entries = _entries(run, stored, arrays)
    baselines = (each for each in entries if each.candidate.baseline and each.score is not None)
    by_label, verdict = {entry.label: entry for entry in entries}, run.verdict
    ranking = Ranking(
        run.scoring.metric,
        tuple(entries),
        winner=by_label[verdict.winner],
        recommended=by_label[verdict.recommended],
        tied=tuple(verdict.tied),
        intervals=stored.intervals,
        expectations=stored.expectations,
        beats_baseline=stored.beats_baseline,
        best_baseline=next(baselines, None),
    )
    return replace(run, stored_ranking=ranking, stored_slices=stored.slices)


def _entries(run: Run, stored: OwnMetrics, arrays: Arrays) -> Sequence[Entry]:
    baselines = (candidate for candidate, _ in run.scoring.baselines.values())
    candidates = {each.label: each for each in (*run.candidates, *baselines)}
    entries = []
    for position, (label, each) in enumerate(stored.entries.items()):
        entry = Entry(candidates[label], **vars(each))
        if entry.setting is not None:
            decided = read_output(arrays, f"decided/{position}/")
            entry = replace(entry, output=decided or entry.predictions.output)
        entries.append(entry)
    return entries


def _narrowed(value: object, kind: Any) -> Any:
    return kind(**{each.name: getattr(value, each.name) for each in fields(kind)})
