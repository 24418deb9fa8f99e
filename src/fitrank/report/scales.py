"""Where a chart's numbers and ticks fall, in per cent of its frame."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, log10

import numpy as np

from fitrank.report.charts import Axis, Numbers, Plot, Strips

_MOST_TICKS = 6
_MARGIN = 0.05
_TINY = 1e-300
_PREFIXES = frozendict({3: "k", 6: "M", 9: "G"})


@dataclass(frozen=True)
class Scale:
    """On a `log` scale, `low` and `high` are powers of ten."""

    low: float
    high: float
    log: bool = False

    @staticmethod
    def of(axis: Axis, parts: Iterable[Numbers]) -> Scale:
        values = np.concatenate([axis.limits] if axis.limits else [axis.covers, *parts])
        values = np.log10(values[values > 0]) if axis.log else values
        values = values[np.isfinite(values)]
        low, high = (float(values.min()), float(values.max())) if len(values) else (0.0, 1.0)
        if axis.log:
            margin = max(_MARGIN * (high - low), (1 - high + low) / 2)
        elif high - low <= max(1e-9 * abs(high), _TINY):
            margin = _MARGIN * abs(high) if abs(high) > _TINY else 1.0
        else:
            margin = 0.0 if axis.limits else _MARGIN * (high - low)
        return Scale(low - margin, high + margin, axis.log)

    @property
    def limits(self) -> tuple[float, float]:
        return (10**self.low, 10**self.high) if self.log else (self.low, self.high)

    def at(self, values: Numbers | float) -> np.ndarray:
        placed = np.log10(np.maximum(values, _TINY)) if self.log else np.asarray(values, float)
        shares = np.nan_to_num((placed - self.low) / (self.high - self.low))
        return np.asarray((100 * shares.clip(-1e3, 1e3)).round(2))

    def ticks(self) -> list[tuple[float, str]]:
        """Round values, with labels that are short enough not to touch."""
        if self.log:
            low, high = self.limits
            powers = range(floor(self.low), ceil(self.high) + 1)
            multiples = (1, 3) if self.high - self.low < 2.5 else (1,)
            values = [v for p in powers for m in multiples if low <= (v := m * 10.0**p) <= high]
            values = values[:: ceil(len(values) / 5)]
            return [(value, _label(value, value, value)) for value in values]
        size = max(abs(self.low), abs(self.high))
        unit = 10.0 ** floor(log10((self.high - self.low) / _MOST_TICKS))
        for step in (unit * multiple for multiple in (1, 2, 5, 10, 20, 50)):
            steps = range(ceil(self.low / step - 1e-9), floor(self.high / step + 1e-9) + 1)
            ticks = [(n * step, _label(n * step, step, size)) for n in steps]
            if len(ticks) <= _MOST_TICKS and sum(len(text) + 2 for _, text in ticks) <= 34:
                break
        return ticks


def _label(value: float, step: float, size: float) -> str:
    if not value:
        return "0"
    last = floor(log10(step) + 1e-9)
    if not 1e-4 <= size < 1e12:
        return f"{value:.{floor(log10(size) + 1e-9) - last + 1}g}"
    power = 3 * floor(log10(size) / 3) if size >= 1e4 and last >= 2 else 0
    return f"{value / 10**power:,.{max(0, power - last)}f}{_PREFIXES.get(power, '')}"


def x_scale(chart: Plot | Strips) -> Scale:
    parts: list[Numbers] = [[chart.guide.at]] if chart.guide else []
    if isinstance(chart, Plot):
        return Scale.of(chart.x, [*parts, *(series.x for series in chart.series)])
    for strip in chart.strips:
        parts += [[] if strip.value is None else [strip.value], strip.span or (), strip.dots]
    return Scale.of(chart.x, parts)


def y_scale(chart: Plot) -> Scale:
    return Scale.of(chart.y, [series.y for series in chart.series])
