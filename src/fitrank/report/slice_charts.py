"""Whom the model fails: its figures by slice, and the gaps that are beyond noise."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from fitrank.analysis import FEWEST_ROWS, RATES, Slice
from fitrank.data import row_count
from fitrank.report.charts import Chart, Grid, Guide, Section, Strip, Strips
from fitrank.report.mistake_charts import class_names
from fitrank.report.ranking_charts import score_axis
from fitrank.report.text import clipped, figure, span
from fitrank.runs import Run

_MOST_GAPS = 8


def slices_section(run: Run) -> Section:
    charts, gaps = list[Chart](), list[str]()
    for _, each in groupby(run.slices, lambda part: part.column):
        slices = list(each)
        charts.append(_scores(run, slices))
        if run.scoring.truth.n_classes == 2:
            charts.append(_rates(run, slices))
        gaps += _gaps(slices)
    if len(gaps) > _MOST_GAPS:
        gaps[_MOST_GAPS:] = [f"{len(gaps) - _MOST_GAPS} more slices are marked below."]
    note = "These gaps are too large to be chance, allowing for all the comparisons made."
    if not gaps:
        note = (
            "No slice differs from the others by more than chance explains. A wide interval can "
            "still hide a gap that matters."
        )
    elif any("flag_rate" in part.gaps for part in run.slices):
        note += (
            " A flag rate also differs where the true cases are more common. Recall and the false "
            "positive rate compare like with like."
        )
    return Section("Slices", charts, [note], findings=gaps)


def _gaps(slices: list[Slice]) -> Iterator[str]:
    scored, others = [each for each in slices if each.scores], "on average in the other slices"
    if len(scored) == 2:
        # The second slice's gaps only mirror the first's.
        small, large = sorted(scored, key=lambda each: each.rows)
        scored, others = [small], f'where it is "{clipped(large.value)}"'
    for each in scored:
        told = []
        for name, average in each.gaps.items():
            value = each.scores[name].value
            pair = (_percent(x) if name in RATES else figure(x, value) for x in (value, average))
            told.append(f"{_words(name)} is {' against '.join(pair)}")
        if told:
            told[0] += f" {others}"
            yield f'Where {clipped(each.column)} is "{clipped(each.value)}", {"; ".join(told)}.'


def _words(name: str) -> str:
    return name.replace("_", " ") if name in RATES else name


def _percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.0995 else f"{share:.0%}"


def _scores(run: Run, slices: list[Slice]) -> Strips:
    metric, column, strips = run.scoring.metric, slices[0].column, []
    for part in slices:
        tag = row_count(part.rows)
        if not (score := part.scores.get(metric.name)):
            reason = "too few rows" if part.rows < FEWEST_ROWS else "undefined"
            strips.append(Strip(part.value, None, reason, tone="grey", tag=tag))
            continue
        strip = Strip(part.value, score.value, span(score), (score.low, score.high), tag=tag)
        if (others := part.gaps.get(metric.name)) is not None:
            worse = metric.sign * (score.value - others) < 0
            tag += ", worse" if worse else ", better"
            strip = replace(strip, tone="red" if worse else "green", tag=tag)
        strips.append(strip)
    overall = Guide("All rows, as in the ranking", run.ranking.intervals[run.saved.label].value)
    reading = (
        f"Each dot is {run.saved.label}'s out-of-fold score on those rows alone, with its 95% "
        "interval; only a gap beyond noise is marked as worse or better."
    )
    title = f"Scores by {clipped(column)}"
    return Strips(f"slices:{column}", title, reading, score_axis(metric), strips, overall)


def _rates(run: Run, slices: list[Slice]) -> Grid:
    column, flag = slices[0].column, class_names(run)[run.scoring.truth.flagged_class]
    return Grid(
        f"rates:{column}",
        f"Flags by {clipped(column)}",
        f'How often rows are flagged as "{flag}", how many flags are right, how many true cases '
        "are found, and how many other rows are flagged, with 95% intervals; an arrow marks a gap "
        "beyond noise.",
        ["Slice", *(_words(name).capitalize() for name in RATES)],
        [[part.value, *(_cell(part, name) for name in RATES)] for part in slices],
        [[0.6 * (name in part.gaps) for name in RATES] for part in slices],
    )


def _cell(part: Slice, name: str) -> str:
    if not (score := part.scores.get(name)):
        return "–"
    text = _percent(score.value)
    if name in part.gaps:
        text += " ↑" if score.value > part.gaps[name] else " ↓"
    if score.low == score.high:
        return text
    return f"{text}\n{_percent(score.low)[:-1]}–{_percent(score.high)}"
