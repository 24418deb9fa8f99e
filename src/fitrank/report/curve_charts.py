"""The saved model's curves, with the decisions that it makes marked on them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from fitrank.analysis import Stops, class_rates, confusion, greatest
from fitrank.decisions import Curve, curve
from fitrank.metrics import Unscorable
from fitrank.report.charts import COLOURS, Axis, Guide, Plot, Section, Series, Tone
from fitrank.report.mistake_charts import class_names
from fitrank.runs import Run

_POINTS = 150
_MOST_CLASSES = 7
_MAIN = ("cost", "roc", "precision_recall", "calibration")
_UNIT = (0.0, 1.0)
_THRESHOLD = ("threshold",)
_AXES = frozendict(
    false_positive_rate=Axis("Share of the other rows flagged", _UNIT),
    recall=Axis("Share of the class found (recall)", _UNIT),
    gain=Axis("Share of the class found", _UNIT),
    precision=Axis("Share of flags that are right (precision)", _UNIT),
    flag_rate=Axis("Share of all rows flagged", _UNIT),
    lift=Axis("Times better than chance"),
    predicted=Axis("Probability given", _UNIT),
    observed=Axis("Share that were in the class", _UNIT),
)


@dataclass(frozen=True)
class _ByClass:
    """A curve that has a line for each class. `reference` is a label and its line's two ends."""

    name: str
    title: str
    reading: str
    x: str
    y: str
    reference: tuple[str, float, float] | None = None


_BY_CLASS = (
    _ByClass(
        "roc",
        "ROC curve",
        "The nearer a line comes to the top left, the more is found for few false alarms.",
        "false_positive_rate",
        "recall",
        ("Chance", 0, 1),
    ),
    _ByClass(
        "precision_recall",
        "Precision and recall",
        "Moving right finds more of the class, and the height is how many flags are still right.",
        "recall",
        "precision",
    ),
    _ByClass(
        "gain",
        "Cumulative gain",
        "Work down the rows from the highest score, and the height is how much you have found.",
        "flag_rate",
        "gain",
        ("Chance", 0, 1),
    ),
    _ByClass(
        "lift",
        "Lift",
        "The height is how many times more of the class the top rows hold than random rows do.",
        "flag_rate",
        "lift",
        ("Chance", 1, 1),
    ),
    _ByClass(
        "calibration",
        "Calibration",
        "On the diagonal a probability means what it says, and below it the model overstates.",
        "predicted",
        "observed",
        ("Perfect", 0, 1),
    ),
)


def curves_section(run: Run, stops: Stops | None) -> Section:
    validation, saved = run.scoring.validation, run.saved
    assert saved.output is not None
    names, rates = class_names(run), class_rates(confusion(validation, saved.output))
    if len(names) == 2:
        codes = [validation.truth.flagged_class]
        notes = [f'The curves are about "{names[codes[0]]}", out of fold.']
    else:
        asked = np.arange(len(names)) == validation.truth.positive
        codes = greatest(np.where(asked, np.inf, rates["rows"]), _MOST_CLASSES).tolist()
        which = "each class" if len(codes) == len(names) else f"{len(codes)} large classes, each"
        notes = [f"The curves are for {which} against the rest, out of fold."]
    charts = [chart for each in _BY_CLASS for chart in _by_class(run, each, codes, rates)]
    if stops:
        charts = [_cost(stops), *charts, *_by_threshold(run, stops)]
    if saved.output.probabilities is None:
        notes.append(
            f"{saved.label} gives no probabilities, so the curves that need them are absent. "
            "To get them, add calibrate: sigmoid to it."
        )
    main = [chart for chart in charts if chart.name in _MAIN]
    return Section("Curves", main, notes, [chart for chart in charts if chart not in main])


def _quoted(run: Run) -> list[str]:
    """In a legend, a bare 1 would not look like a class."""
    return [f'"{name}"' for name in class_names(run)]


def _curve(run: Run, name: str, code: int) -> Curve:
    truth, output = run.scoring.validation.truth, run.saved.output
    assert output is not None
    return curve(name, replace(truth, positive=code), output, _POINTS)


def _by_class(
    run: Run, kind: _ByClass, codes: Sequence[int], rates: dict[str, np.ndarray]
) -> Iterator[Plot]:
    names, threshold = _quoted(run), run.saved.rule.threshold
    alone = "The model's answers" if threshold is None else f"Saved threshold, {threshold:.3g}"
    lines, marks = [], []
    for code, tone in zip(codes, COLOURS, strict=False):
        with suppress(Unscorable):
            points = _curve(run, kind.name, code)
            lines.append(Series(names[code], *_joined(kind, points), tone))
            if kind.x in rates and rates[kind.y][code] > 0:
                x, y = [rates[kind.x][code]], [rates[kind.y][code]]
                mark = Series("", x, y, tone, "marks")
                marks.append(replace(mark, label=alone, tone="black") if len(codes) == 1 else mark)
    if not lines:
        return
    if kind.reference:
        lines.append(Series(kind.reference[0], _UNIT, kind.reference[1:], "grey"))
    reading = kind.reading
    if marks and len(codes) > 1:
        reading = f"{reading[:-1]}; a dot marks the model's answers."
    guide = None
    if kind.name == "calibration" and threshold is not None:
        guide = Guide(alone, threshold)
    upward = _AXES[kind.y]
    if kind.name == "lift" and max(max(line.y) for line in lines) > 20:
        upward = Axis(f"{upward.label} (log scale)", log=True)
    follows: tuple[str, ...] = ()
    if len(names) == 2:
        follows = _THRESHOLD if kind.name == "calibration" else (kind.x, kind.y)
    yield Plot(kind.name, kind.title, reading, _AXES[kind.x], upward, lines + marks, guide, follows)


def _joined(kind: _ByClass, points: Curve) -> tuple[np.ndarray, np.ndarray]:
    """Tied scores leave long gaps, across which a straight line would overstate a ratio."""
    x, y = points[kind.x], points[kind.y]
    if kind.name == "precision_recall":
        return np.append(0, x).repeat(2)[1:-1], y.repeat(2)
    if kind.name == "lift":
        dense = np.union1d(x, np.geomspace(x[0], 1, 60))
        return dense, np.interp(dense, x, x * y) / dense
    return x, y


def _threshold_axis(stops: Stops) -> Axis:
    return Axis("Threshold on the model's score") if stops.margins else Axis("Threshold", _UNIT)


def _guide(stops: Stops) -> Guide | None:
    if stops.used is None or not np.isfinite(stops.used):
        return None
    return Guide(f"Saved threshold, {stops.used:.3g}", stops.used)


def _cost(stops: Stops) -> Plot:
    reading = "The lowest point is the threshold that did best on these rows."
    x, y = _threshold_axis(stops), Axis("Cost a row")
    line = Series("", stops.table["threshold"], stops.table["cost"])
    return Plot("cost", "Cost by threshold", reading, x, y, [line], _guide(stops), _THRESHOLD)


def _by_threshold(run: Run, stops: Stops) -> Iterator[Plot]:
    code, x, guide = run.scoring.truth.flagged_class, _threshold_axis(stops), _guide(stops)

    def lines(points: Curve, **labels: str) -> list[Series]:
        tones: tuple[Tone, ...] = ("blue", "orange", "grey")
        pairs = zip(labels.items(), tones, strict=False)
        return [Series(label, points["threshold"], points[key], t) for (key, label), t in pairs]

    with suppress(Unscorable):
        names, points = _quoted(run), _curve(run, "ks", code)
        series = lines(points, recall=names[code], false_positive_rate=names[1 - code], gap="Gap")
        reading = (
            "The wider the gap between the two classes' lines, the better the scores part them; "
            f"the widest, {points['gap'].max():.3f}, is the KS statistic."
        )
        y = Axis("Share of the class flagged", _UNIT)
        yield Plot("ks", "Separation (KS)", reading, x, y, series, guide, _THRESHOLD)

        points = _curve(run, "decision", code)
        series = lines(points, net_benefit="The model", flag_all="Flag all", flag_none="Flag none")
        reading = "The model is worth using at thresholds where its line lies above both others."
        top = max(points["net_benefit"].max(), points["flag_all"].max(), 1e-6)
        y = Axis("Net benefit a row", (-0.25 * top, 1.1 * top))
        yield Plot("decision", "Decision curve", reading, x, y, series, guide, _THRESHOLD)

        series = lines(_curve(run, "murphy", code), cost="The model", do_nothing="One fixed answer")
        reading = (
            "If a false alarm costs the threshold and a miss costs 1 minus it, the gap between "
            "the lines is what the model saves."
        )
        title = "Cost at every ratio (Murphy)"
        yield Plot("murphy", title, reading, x, Axis("Cost a row"), series, guide, _THRESHOLD)
