"""Charts as matplotlib figures."""

import io
import textwrap
from itertools import groupby
from typing import Any

import numpy as np
from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.text import Text

from fitrank.report.charts import COLOURS, DASHES, Chart, Grid, Plot, Strips, Tone
from fitrank.report.scales import Scale, x_scale, y_scale
from fitrank.report.text import clipped

_WIDTH, _ROW = 7.5, 0.28
# matplotlib's own font has no Chinese, Japanese, Korean or Indic letters.
_OTHER_SCRIPTS = (
    "Noto Sans CJK JP",
    "Noto Sans Devanagari",
    "Arial Unicode MS",
    "Microsoft YaHei",
    "Malgun Gothic",
    "Nirmala UI",
)


class ChartFigure(Figure):
    """It shows itself in a notebook, with no need for pyplot."""

    def _repr_png_(self) -> bytes:
        image = io.BytesIO()
        self.savefig(image, format="png")
        return image.getvalue()


def draw(chart: Chart) -> Figure:
    installed = set(get_font_names())
    fonts = [*rcParams["font.family"], *(name for name in _OTHER_SCRIPTS if name in installed)]
    with rc_context({"font.family": fonts, "font.size": 9}):
        figure = ChartFigure(figsize=(_WIDTH, 5), layout="constrained")
        axes = figure.add_subplot()
        figure.suptitle(chart.title, fontweight="bold")
        figure.supxlabel(textwrap.fill(chart.reading, 105), fontsize=8, color="#56606e")
        if isinstance(chart, Plot):
            _plot(axes, chart)
        elif isinstance(chart, Strips):
            _strips(axes, chart)
        elif isinstance(chart, Grid):
            _grid(axes, chart)
        # A user's $x_$ is text, and no formula.
        for text in figure.findobj(Text):
            text.set(parse_math=False, usetex=False)
    return figure


def _mark(tone: Tone) -> dict[str, Any]:
    hollow = {"markerfacecolor": "white"} if tone == "grey" else {"markeredgecolor": "white"}
    return {"marker": "o", "markersize": 8, "linestyle": "", "color": COLOURS[tone]} | hollow


def _axis(axes: Axes, side: str, label: str, scale: Scale) -> None:
    values, texts = zip(*scale.ticks(), strict=True)
    axes.set(**{f"{side}scale": "log" if scale.log else "linear"})
    getattr(axes, f"set_{side}ticks")(values, texts)
    axes.set(**{f"{side}lim": scale.limits, f"{side}label": clipped(label)})
    axes.minorticks_off()
    getattr(axes, f"{side}axis").grid(color="#e9ecf0")
    axes.set_axisbelow(True)


def _legend(axes: Axes, chart: Plot | Strips, entries: list[tuple[Any, str]]) -> None:
    if guide := chart.guide:
        line = axes.axvline(guide.at, color=COLOURS["black"], linewidth=1, linestyle=":")
        entries = [*entries, (line, guide.label)]
    if entries := [entry for entry in entries if entry[1]]:
        beside = {"loc": "upper left", "bbox_to_anchor": (1, 1)}
        above = {"loc": "lower right", "bbox_to_anchor": (1, 1)}
        place: dict[str, Any] = beside if isinstance(chart, Plot) else above
        handles = [handle for handle, _ in entries]
        legend = axes.legend(handles, [" "] * len(entries), frameon=False, **place)
        # Set afterwards, because a legend hides a label that begins with an underscore.
        for text, (_, label) in zip(legend.get_texts(), entries, strict=True):
            text.set_text(clipped(label, 32))


def _plot(axes: Axes, chart: Plot) -> None:
    entries = []
    for series in chart.series:
        colour, dashes = COLOURS[series.tone], DASHES.get(series.tone, ())
        style: dict[str, Any] = {
            "line": {"color": colour, "dashes": [length / 2 for length in dashes]},
            "cloud": {"color": colour, "marker": ".", "linestyle": "", "alpha": 0.3},
            "marks": _mark(series.tone) | {"clip_on": False},
        }
        (line,) = axes.plot(series.x, series.y, **style[series.style])
        entries.append((line, series.label))
    _axis(axes, "x", chart.x.label, x_scale(chart))
    _axis(axes, "y", chart.y.label, y_scale(chart))
    _legend(axes, chart, entries)


def _strips(axes: Axes, chart: Strips) -> None:
    scale, labels = x_scale(chart), []
    low, high = scale.limits
    for level, strip in enumerate(chart.strips):
        colour = COLOURS[strip.tone]
        if chart.bars and chart.guide and strip.value is not None:
            start = chart.guide.at
            axes.barh(level, strip.value - start, 0.5, start, color=colour, alpha=0.3)
        if strip.span:
            axes.plot(strip.span, [level, level], color=colour, linewidth=2.5, alpha=0.6)
        axes.plot(strip.dots, [level] * len(strip.dots), ".", color=colour, alpha=0.45)
        if (value := strip.value) is not None:
            marker = "<" if value < low else ">" if value > high else "o"
            style: dict[str, Any] = _mark(strip.tone) | {"marker": marker, "clip_on": False}
            axes.plot(min(max(value, low), high), level, **style)
        name = clipped(f"{strip.group} = {strip.label}" if strip.group else strip.label, 40)
        labels.append(f"{name} ({strip.tag})" if strip.tag else name)
    sizes = [len(list(group)) for _, group in groupby(strip.group for strip in chart.strips)]
    for end in np.cumsum(sizes)[:-1]:
        axes.axhline(end - 0.5, color="#c5cbd3", linewidth=0.8)
    _axis(axes, "x", chart.x.label, scale)
    _name_rows(axes, labels)
    axes.secondary_yaxis("right").set_ticks(range(len(labels)), [s.text for s in chart.strips])
    _legend(axes, chart, [])


def _grid(axes: Axes, chart: Grid) -> None:
    corner, *header = chart.header
    shades = np.zeros((len(chart.rows), len(header))) if chart.shades is None else chart.shades
    colours = LinearSegmentedColormap.from_list("shades", ["white", COLOURS["sky"]])
    axes.imshow(np.asarray(shades), colours, vmin=0, vmax=1, aspect="auto")
    for level, (_, *cells) in enumerate(chart.rows):
        for column, cell in enumerate(cells):
            axes.text(column, level, cell, ha="center", va="center")
    width = max(6, 76 // len(header))
    axes.set_xticks(range(len(header)), [textwrap.fill(clipped(name), width) for name in header])
    axes.xaxis.tick_top()
    axes.xaxis.set_label_position("top")
    axes.set(xlabel=chart.over, ylabel=corner)
    lines = 1 + any("\n" in cell for row in chart.rows for cell in row[1:])
    _name_rows(axes, [clipped(row[0], 40) for row in chart.rows], lines)


def _name_rows(axes: Axes, labels: list[str], lines: int = 1) -> None:
    axes.set_yticks(range(len(labels)), labels)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    figure = axes.get_figure(root=True)
    assert figure is not None
    height = 1.9 + _ROW * max(lines * len(labels), 3)
    figure.set_size_inches(_WIDTH + 0.04 * max(map(len, labels)), height)
