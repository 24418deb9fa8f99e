"""What the monitor found, as a page."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime

from fitrank.monitoring.checks import Change, Checks, Period, ScoreCheck, by_effect
from fitrank.monitoring.predictions import LEAST_EFFECT
from fitrank.monitoring.shares import SMALL_EFFECT
from fitrank.monitoring.summary import (
    BLIND_SPOT,
    alarms,
    direction,
    headline,
    means,
    percent,
    reassurances,
)
from fitrank.report import (
    Axis,
    Chart,
    Grid,
    Guide,
    Section,
    Strip,
    Strips,
    clipped,
    figure,
    render,
    span,
)

_MOST_ALARMS, _MOST_STRIPS = 100, 30
_SIZES = (
    "Drift is past the line and beyond chance. A change that is real but small is beyond chance "
    "only, and one with no tag may be chance."
)


def page(found: Checks) -> str:
    measured = {score.metric for score in found.scores}
    tiles = [
        ("Rows", f"{found.rows:,}", f"{found.labelled_rows:,} with a label"),
        ("Columns that drifted", f"{len(found.drifted):,}", f"of {len(found.columns):,}"),
        *(_tile(score, "") for score in found.scores),
        *(_tile(each, ", estimated") for each in found.estimates if each.metric not in measured),
    ]
    predictions = Section("Predictions", list(_predictions(found.predictions)))
    sections = [_scores(found), _trend(found), _columns(found), predictions]
    return render(
        "monitor.html",
        found=found,
        date=f"{datetime.fromisoformat(found.checked_at):%Y-%m-%d %H:%M %Z}",
        headline=headline(found),
        tiles=tiles,
        alarms=list(alarms(found))[:_MOST_ALARMS],
        told=[*reassurances(found), *found.notes],
        sections=[section for section in sections if section.charts],
    )


def _tile(score: ScoreCheck, how: str) -> tuple[str, str, str]:
    under = f"expected {span(score.expected)}; {direction(score)}"
    return score.metric + how, figure(score.found.value), under


def _scores(found: Checks) -> Section:
    named = [("Estimated", each) for each in found.estimates]
    named += [("From labels", each) for each in found.scores]
    charts = _score_charts((score.metric, label, score) for label, score in named)
    return Section("Score", charts, [BLIND_SPOT] if found.estimates else [])


def _score_charts(scores: Iterable[tuple[str, str, ScoreCheck]]) -> list[Chart]:
    """A chart for each title, with a labelled strip for each score under the expected one."""
    charts: dict[str, Strips] = {}
    reading = "The lines are 95% intervals, and a gap well beyond both is a real change."
    for title, label, score in scores:
        before, now = score.expected, score.found
        first = Strip(
            "Expected", before.value, figure(before.value), (before.low, before.high), tone="grey"
        )
        own = Strip(label, now.value, figure(now.value, before.value), (now.low, now.high))
        own = replace(own, tone="red", tag="worse") if score.worse else own
        strips = [*(charts[title].strips if title in charts else [first]), own]
        axis = Axis(f"{score.metric} ({direction(score)})")
        charts[title] = Strips(title, title, reading, axis, strips, Guide("", before.value))
    return list(charts.values())


def _trend(found: Checks) -> Section:
    charts = _score_charts(
        (f"{score.metric}, {how}", period.name, score)
        for period in found.periods
        for how, scores in (("estimated", period.estimates), ("from labels", [period.score]))
        for score in filter(None, scores)
    )
    if found.periods:
        header = ["Period", "Rows", *found.periods[0].predictions, "Columns that drifted"]
        reading = "Each period is held against training by itself."
        table = [_period_row(period) for period in found.periods]
        charts.append(Grid("periods", f"By {clipped(found.time)}", reading, header, table))
    return Section("Trend", charts)


def _period_row(period: Period) -> list[str]:
    shown = (
        percent(value) if name.startswith("share") else figure(value)
        for name, value in period.predictions.items()
    )
    drifted = ", ".join(clipped(name, 20) for name in period.drifted[:2])
    if (more := len(period.drifted) - 2) > 0:
        drifted += f" and {more:,} more"
    return [period.name, f"{period.rows:,}", *shown, drifted]


def _columns(found: Checks) -> Section:
    changes = [(column.name, column.change) for column in by_effect(found.columns) if column.change]
    shown, charts = changes[:_MOST_STRIPS], list[Chart]()
    if shown:
        strips = [_strip(name, change) for name, change in shown]
        axis, guide = Axis("Effect size (Cohen's h)", _reach(strips)), Guide("small", SMALL_EFFECT)
        charts.append(Strips("columns", "How far each moved", _SIZES, axis, strips, guide))
        table = [_shares(f"{clipped(name)} is {clipped(c.what)}", c) for name, c in shown]
        reading = "For each column, the share of rows that changed most."
        header = ["Rows where", "Training", "Batch", "p"]
        charts.append(Grid("shares", "What changed", reading, header, table))
    risen = [c for c in found.columns if c.missing.sure and c.missing.found > c.missing.expected]
    if table := [_shares(c.name, c.missing) for c in risen[:_MOST_STRIPS]]:
        reading = "The columns in which more cells are missing than chance explains."
        header = ["Column", "Training", "Batch", "p"]
        charts.append(Grid("missing", "Missing values", reading, header, table))
    more = len(changes) - len(shown)
    return Section("Columns", charts, [f"{more:,} more are in monitor.json."] if more else [])


def _shares(label: str, change: Change) -> list[str]:
    return [label, percent(change.expected), percent(change.found), _p(change)]


def _predictions(changes: list[Change]) -> Iterator[Chart]:
    if not changes:
        return
    strips = [_strip(change.what, change) for change in changes]
    axis = Axis("Effect size (standard deviations)", _reach(strips))
    guide = Guide("small", LEAST_EFFECT)
    yield Strips("predictions", "How far they moved", _SIZES, axis, strips, guide)
    table = [[change.what, *means(change)[::-1], _p(change)] for change in changes]
    reading = "What the model answered for training rows that it had not seen, and for this batch."
    yield Grid("answers", "What changed", reading, ["", "Expected", "Batch", "p"], table)


def _strip(label: str, change: Change) -> Strip:
    text = figure(change.effect, 0.5)
    if change.drifted:
        return Strip(label, change.effect, text, tone="red", tag="drift")
    if change.sure:
        return Strip(label, change.effect, text, tone="orange", tag="real but small")
    return Strip(label, change.effect, text)


def _reach(strips: list[Strip]) -> tuple[float, float]:
    return 0.0, 1.05 * max(0.4, *(strip.value or 0 for strip in strips))


def _p(change: Change) -> str:
    return "< 0.0001" if change.p_value < 1e-4 else f"{change.p_value:.2g}"
