"""What the monitor found, in words and as a page."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from fitrank.analysis import rows
from fitrank.data import list_classes
from fitrank.report.charts import Axis, Chart, Grid, Guide, Section, Strip, Strips, clipped
from fitrank.report.sentences import figure, span
from fitrank.report.terminal import wrapped

if TYPE_CHECKING:
    from fitrank.monitoring import (
        Change,
        ColumnCheck,
        Monitoring,
        ScoreCheck,
        ThresholdCheck,
    )

_MOST_LINES, _MOST_STRIPS = 20, 30


def monitor_summary(found: Monitoring) -> str:
    lines = [*alarms(found)]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [("more", f"{len(lines) - _MOST_LINES:,} more are in monitor.json.")]
    tagged = [f"[{tag}] {text}" for tag, text in lines]
    told = [*reassurances(found), *found.notes]
    return "\n".join(wrapped(line, "  ") for line in (headline(found), *tagged, *told))


def monitor_page(found: Monitoring) -> str:
    from fitrank.report.html import render

    tested = sum(column.change is not None for column in found.columns)
    tiles = [
        ("Rows", f"{found.rows:,}", f"{found.labelled_rows:,} with a label"),
        ("Columns that drifted", f"{len(found.drifted):,}", f"of {tested:,} tested"),
        *((s.metric, figure(s.found.value), f"expected {span(s.expected)}") for s in found.scores),
    ]
    return render(
        "monitor.html",
        found=found,
        headline=headline(found),
        tiles=tiles,
        alarms=list(alarms(found))[: 5 * _MOST_LINES],
        told=[*reassurances(found), *found.notes],
        sections=[section for section in _sections(found) if section.charts],
    )


def headline(found: Monitoring) -> str:
    batch = f"{rows(found.rows)} of {found.source}"
    if not found.drift:
        return f"No drift in {batch}."
    what = {
        list_classes([clipped(name) for name in found.drifted]): found.drifted,
        "the predictions": any(change.drifted for change in found.predictions),
        "the score": any(score.worse for score in found.scores),
        "the classes": found.new_class_share and found.new_class_share.drifted,
        "rows that cannot be predicted": found.refused,
    }
    return f"Drift in {batch}: {'; '.join(name for name, drifted in what.items() if drifted)}."


def alarms(found: Monitoring) -> Iterator[tuple[str, str]]:
    """A tag and a sentence for each thing that needs a look, the gravest first."""
    for score in found.scores:
        if score.worse:
            yield "score", _score(score)
    if found.threshold and not found.threshold.still_right:
        yield "threshold", _threshold(found.threshold)
    if share := found.new_class_share:
        yield (
            "new-class",
            f"{_percent(share.found)} of the labels are classes that the model never saw, and are "
            f"not scored: {list_classes(found.new_classes)}.",
        )
    if found.refused:
        causes = list_classes([column.name for column in found.columns if column.refused])
        why = f", for gaps or new categories in {causes}" if causes else ""
        yield "refused", f"{found.model} cannot predict {rows(found.refused)}{why}."
    for change in found.predictions:
        if change.drifted:
            now, before = _means(change)
            yield "predictions", f"The {change.what} is {now}, and {before} was expected."
    for column in _by_effect(found):
        if column.change and column.change.drifted:
            yield "drift", _column(column, column.change)
    for column in found.columns:
        name = f'"{clipped(column.name)}"'
        if labels := list_classes([clipped(label) for label in column.new_categories]):
            where = rows(column.new_category_rows)
            yield "new-category", f"{name} has a new category in {where}: {labels}."
        if column.new_gaps:
            yield "new-gaps", f"{name} is missing in {rows(column.new_gaps)}, and never was before."


def reassurances(found: Monitoring) -> Iterator[str]:
    yield from (_score(score) for score in found.scores if not score.worse)
    if found.threshold and found.threshold.still_right:
        yield _threshold(found.threshold)
    if not found.labelled_rows:
        yield "No row has a label, so the score is not checked."
    if untested := [column.name for column in found.columns if column.untested]:
        yield f"Not tested, being dates, identifiers or the like: {list_classes(untested)}."


def _score(score: ScoreCheck) -> str:
    verdict = "That is worse than chance explains" if score.worse else "That shows no clear loss"
    figures = f"{span(score.found)}, and {span(score.expected)} was expected"
    return f"{score.metric} is {figures}. {verdict}."


def _threshold(check: ThresholdCheck) -> str:
    rule = "The decision rule" if check.value is None else f"The threshold {check.value:.3g}"
    other = "the constraint is" if check.constrained else "one fitted to this batch gives"
    figures = (
        f"{check.measure} is {figure(check.current)}, and {other} "
        f"{figure(check.reachable, check.current)}"
    )
    if check.still_right:
        return f"{rule} is still right, as far as these rows can tell: {figures}."
    advice = "" if check.suggested is None else f" These rows would choose {check.suggested:.3g}."
    return f"{rule} is no longer right: {figures}.{advice}"


def _column(column: ColumnCheck, change: Change) -> str:
    text = (
        f'"{clipped(column.name)}" is {change.what} in {_percent(change.found)} of the rows, '
        f"against {_percent(change.expected)} in training."
    )
    if column.mean is None or column.expected_mean is None or change.what == "missing":
        return text
    return f"{text} Its mean went from {figure(column.expected_mean)} to {figure(column.mean)}."


def _sections(found: Monitoring) -> Iterator[Section]:
    yield Section("Score", [_score_chart(score) for score in found.scores])
    columns = [(column.name, column.change) for column in _by_effect(found) if column.change]
    charts: list[Chart] = []
    if columns:
        reading = "A column has drifted when it is past the line and chance does not explain it."
        strips = [_strip(name, change) for name, change in columns[:_MOST_STRIPS]]
        axis = Axis("Effect size (Cohen's h)", _reach(strips))
        charts.append(
            Strips("columns", "How far each moved", reading, axis, strips, Guide("small", 0.2))
        )
        header = ["Rows where", "Training", "Batch", "p"]
        table = [
            [
                f"{clipped(name)} is {clipped(c.what)}",
                _percent(c.expected),
                _percent(c.found),
                _p(c),
            ]
            for name, c in columns[:_MOST_STRIPS]
        ]
        reading = "For each column, the share of rows that changed most."
        charts.append(Grid("shares", "What changed", reading, header, table))
    more = len(columns) - _MOST_STRIPS
    yield Section("Columns", charts, [f"{more:,} more are in monitor.json."] if more > 0 else [])
    yield Section("Predictions", list(_prediction_charts(found.predictions)))


def _score_chart(score: ScoreCheck) -> Chart:
    before, now = score.expected, score.found
    strips = [
        Strip(
            "Expected", before.value, figure(before.value), (before.low, before.high), tone="grey"
        ),
        Strip(
            "This batch",
            now.value,
            figure(now.value, before.value),
            (now.low, now.high),
            tone="red" if score.worse else "blue",
            tag="worse" if score.worse else "",
        ),
    ]
    reading = "The lines are 95% intervals, and a gap well beyond both is a real change."
    return Strips(score.metric, score.metric, reading, Axis(score.metric), strips)


def _prediction_charts(changes: list[Change]) -> Iterator[Chart]:
    if not changes:
        return
    strips = [_strip(change.what, change) for change in changes]
    reading = (
        "The predictions have drifted when one is past the line and chance does not explain it."
    )
    axis = Axis("Effect size (standard deviations)", _reach(strips))
    yield Strips("predictions", "How far they moved", reading, axis, strips, Guide("small", 0.25))
    table = [[change.what, *_means(change)[::-1], _p(change)] for change in changes]
    reading = "What the model answered for training rows that it had not seen, and for this batch."
    yield Grid("answers", "What changed", reading, ["", "Expected", "Batch", "p"], table)


def _by_effect(found: Monitoring) -> list[ColumnCheck]:
    return sorted(found.columns, key=lambda c: (not c.drifted, -c.change.effect if c.change else 0))


def _strip(label: str, change: Change) -> Strip:
    if change.drifted:
        return Strip(label, change.effect, figure(change.effect, 0.5), tone="red", tag="drift")
    return Strip(label, change.effect, figure(change.effect, 0.5))


def _reach(strips: list[Strip]) -> tuple[float, float]:
    return 0.0, 1.05 * max(0.4, *(strip.value or 0 for strip in strips))


def _means(change: Change) -> tuple[str, str]:
    if change.what.startswith("share"):
        return _percent(change.found), _percent(change.expected)
    like = max(abs(change.expected), abs(change.found))
    return figure(change.found, like), figure(change.expected, like)


def _percent(share: float) -> str:
    return "under 0.1%" if 1e-12 < share < 0.0005 else f"{abs(share):.1%}"


def _p(change: Change) -> str:
    return "< 0.0001" if change.p_value < 1e-4 else f"{change.p_value:.2g}"
