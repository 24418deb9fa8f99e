"""Charts of the candidates: their order, their folds, their speed and their parameters."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from fitrank.analysis import parameter_scores
from fitrank.metrics import Metric
from fitrank.ranking import Entry
from fitrank.report.charts import Axis, Grid, Guide, Numbers, Section, Strip, Strips, Tone
from fitrank.report.text import figure, span
from fitrank.runs import Row, Run, plain_params, row_label

MOST_CANDIDATES = 60
_MOST_COMPARED, _MOST_STRIPS, _MOST_DOTS = 15, 600, 25


def score_axis(metric: Metric) -> Axis:
    return Axis(f"{metric.name} ({metric.better} is better)")


def ranking_section(run: Run) -> Section:
    ranked = _ranked(run)
    notes = []
    if len(ranked) > _MOST_COMPARED:
        notes = [
            f"Of {len(ranked)} ranked candidates, the other metrics and the folds are shown for "
            f"the first {_MOST_COMPARED}."
        ]
    if len(ranked) > MOST_CANDIDATES:
        notes += [f"The other charts stop at {MOST_CANDIDATES}. The leaderboard files have all."]
    charts = [_ranking(run), *_blend(run)]
    return Section("Ranking", charts, notes, [*_other_metrics(run), _folds(run)])


def speed_section(run: Run) -> Section:
    fit = _speed(run, "fit_time", "fit_s", "Time to fit", "Seconds")
    predict = _speed(run, "predict_time", "predict_us", "Time to predict", "Microseconds a row")
    note = "Times are for each candidate's chosen setting, on the machine that made the run."
    return Section("Speed", [fit, predict], [note])


def parameters_section(run: Run) -> Section:
    entries = sorted(_ranked(run), key=lambda entry: entry.label != run.saved.label)
    charts = [chart for entry in entries for chart in _parameters(run, entry)]
    fitting = np.cumsum([len(chart.strips) for chart in charts]) <= _MOST_STRIPS
    shown = charts[: fitting.sum()]
    notes = ["How each candidate's score varied with its settings."]
    if not charts:
        notes = ["No ranked candidate tried more than one setting."]
    elif len(shown) < len(charts):
        notes += [f"{len(charts) - len(shown)} more candidates are in trials.csv."]
    return Section("Parameters", [], notes, shown)


def _ranked(run: Run) -> list[Entry]:
    return [entry for entry in run.ranking.entries if entry.status == "ok"]


def _state(run: Run, label: str) -> tuple[Tone, str]:
    verdict = run.verdict
    if label == run.saved.label:
        return "blue", "first, saved" if label == verdict.winner else "tied, saved"
    if label == verdict.winner:
        return "sky", "first"
    if label in verdict.tied:
        return "sky", "tied, simpler" if label == verdict.recommended else "tied"
    return "black", ""


def _ranking(run: Run) -> Strips:
    ranking, metric = run.ranking, run.scoring.metric

    def strip(label: str, name: str, tone: Tone, tag: str) -> Strip:
        each = ranking.intervals[label]
        text = span(each, ranking.winner.score)
        return Strip(name, each.value, text, (each.low, each.high), tone=tone, tag=tag)

    strips = [
        strip(entry.label, f"{rank}. {entry.label}", *_state(run, entry.label))
        for rank, entry in enumerate(_ranked(run)[:MOST_CANDIDATES], 1)
    ]
    blind = [e.label for e in ranking.entries if e.candidate.baseline and e.score is not None]
    strips += [strip(label, label, "grey", "baseline") for label in blind]
    reading = (
        "The dot is the mean score over the folds and the line its 95% interval; "
        "the data cannot tell a tied candidate from the first, and a baseline learns nothing."
    )
    axis = _without_strays(run, strips)
    best = Guide("The best score", ranking.intervals[ranking.winner.label].value)
    title = f"Candidates by {metric.name}"
    return Strips("ranking", title, reading, axis, strips, best)


def _blend(run: Run) -> Iterator[Strips]:
    for entry in _ranked(run):
        if members := entry.predictions.members:
            strips = [Strip(each.label, each.weight, f"{each.weight:.0%}") for each in members]
            reading = "The blend's prediction is the mean of these candidates', by these weights."
            title, start = "What the blend is made of", Guide("", 0.0)
            yield Strips("blend", title, reading, Axis("Weight"), strips, start, bars=True)


def _without_strays(run: Run, strips: list[Strip]) -> Axis:
    """A candidate far worse than doing nothing would squeeze all the others into one point."""
    ranking, axis = run.ranking, score_axis(run.scoring.metric)
    if ranking.best_baseline is None:
        return axis
    best, base = (ranking.intervals[e.label] for e in (ranking.winner, ranking.best_baseline))
    ends = np.concatenate([[*(s.span or ()), *s.dots] for s in strips])
    distance, reach = np.abs(ends - best.value), np.ptp([best.low, best.high, base.low, base.high])
    near = ends[distance <= 3 * reach]
    if distance.max() <= 6 * reach or not len(near) or not np.ptp(near):
        return axis
    margin = 0.08 * np.ptp(near)
    limits = (near.min() - margin, near.max() + margin)
    return Axis(f"{axis.label}; far worse scores are off the scale", limits)


def _other_metrics(run: Run) -> Iterator[Grid]:
    scoring, rows = run.scoring, [row for row in run.leaderboard if row["rank"]]
    if not scoring.secondary or len(rows) < 2:
        return
    metrics = (scoring.metric, *scoring.secondary)
    columns = [_ranks(rows, metric) for metric in metrics]
    ranks = list(zip(*columns, strict=True))[:_MOST_COMPARED]
    yield Grid(
        "metrics",
        "Ranks under the other metrics",
        "Each cell is the rank of the candidate's chosen setting under that metric, so a row that "
        "is blue all the way across does not owe its place to the choice of metric.",
        ["Candidate", *(metric.name for metric in metrics)],
        [
            [row_label(row), *(str(rank or "–") for rank in each)]
            for row, each in zip(rows, ranks, strict=False)
        ],
        [[0.9 / rank if rank else 0 for rank in each] for each in ranks],
    )


def _ranks(rows: list[Row], metric: Metric) -> list[int | None]:
    """Equal scores share a rank."""
    scores = [row[f"cv_{metric.name}"] for row in rows]
    order = sorted((x for x in scores if x is not None), reverse=metric.greater_is_better)
    return [None if score is None else order.index(score) + 1 for score in scores]


def _folds(run: Run) -> Strips:
    strips = []
    for rank, entry in enumerate(_ranked(run)[:_MOST_COMPARED], 1):
        scores, tone = entry.fold_scores, _state(run, entry.label)[0]
        low, high = min(scores), max(scores)
        text = f"{figure(low, entry.score)} to {figure(high, entry.score)}"
        label = f"{rank}. {entry.label}"
        strips.append(Strip(label, entry.score, text, dots=_thinned(scores), tone=tone))
    reading = (
        "Each small dot is one fold and the large dot their mean; the wider they lie, the more "
        "the score depends on which rows were held out."
    )
    axis = _without_strays(run, strips)
    return Strips("folds", "Scores fold by fold", reading, axis, strips)


def _thinned(scores: Numbers) -> np.ndarray:
    steps = np.linspace(0, len(scores) - 1, min(len(scores), _MOST_DOTS)).round().astype(int)
    return np.sort(scores)[steps]


def _speed(run: Run, name: str, column: str, title: str, unit: str) -> Strips:
    metric, strips = run.scoring.metric, []
    for row in [row for row in run.leaderboard if row["rank"]][:MOST_CANDIDATES]:
        label, time = row_label(row), row[column] or None
        text = f"{float(f'{time:.2g}'):,g}" if time else "not timed"
        score, tone = figure(row[f"cv_{metric.name}"], run.saved.score), _state(run, label)[0]
        strips.append(Strip(f"{row['rank']}. {label}", time, text, tone=tone, tag=score))
    reading = f"Further left is quicker, and beside each name is its {metric.name}."
    return Strips(name, title, reading, Axis(f"{unit} (log scale)", log=True), strips)


def _parameters(run: Run, entry: Entry) -> Iterator[Strips]:
    params = [plain_params(setting.params) for setting in entry.candidate.settings]
    strips = []
    for each in parameter_scores(entry, params):
        strip = Strip(each.value, None, "dropped early", tone="black", group=each.parameter)
        if each.scores:
            best = (max if run.scoring.metric.greater_is_better else min)(each.scores)
            text, dots = figure(best, entry.score), _thinned(each.scores)
            strip = replace(strip, value=best, text=text, dots=dots)
        strips.append(replace(strip, tone="blue", tag="chosen") if each.chosen else strip)
    reading = (
        "Small dots are the settings with that value that ran every fold, and the large dot is "
        "the best of them; a parameter matters when its large dots lie apart."
    )
    if strips:
        # Without the interval in view, a difference far below the noise would fill the chart.
        noise = run.ranking.intervals[entry.label]
        axis = replace(_without_strays(run, strips), covers=(noise.low, noise.high))
        yield Strips(f"parameters:{entry.label}", entry.label, reading, axis, strips)
