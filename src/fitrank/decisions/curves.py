"""Curves as tables: columns of equal length, for one class against the rest.

The class is `truth.positive`, or class 1 of two. Each function takes `points`, about the most
rows to return. A curve is thinned by leaving rows out, so every row that remains is exact.
"""

from collections.abc import Callable
from functools import partial
from operator import attrgetter

import numpy as np

from fitrank.decisions.costs import CELLS, mistakes
from fitrank.decisions.samples import row_weights
from fitrank.decisions.sweep import Sweep, confusions, share, sweep
from fitrank.errors import ConfigError, nearest
from fitrank.metrics import Output, Truth, Unscorable, class_scores

Curve = dict[str, np.ndarray]

# The curves that are read off one sweep, each with its columns besides the threshold.
_SWEPT = frozendict(
    roc=("false_positive_rate", "recall"),
    precision_recall=("recall", "precision"),
    ks=("recall", "false_positive_rate", "gap"),
    gain=("flag_rate", "gain"),
    lift=("flag_rate", "lift"),
)
_MEASURES: frozendict[str, Callable[[Sweep], np.ndarray]] = frozendict(
    gap=lambda swept: swept.recall - swept.false_positive_rate,
    gain=lambda swept: swept.recall,
    lift=lambda swept: share(swept.recall, swept.flag_rate),
)


def _read_off(names: tuple[str, ...], truth: Truth, output: Output, points: int | None) -> Curve:
    """Precision and lift begin at the first threshold that flags a row."""
    swept, first = _sweep(truth, output), int(names[-1] in ("precision", "lift"))
    columns = {name: _MEASURES.get(name, attrgetter(name))(swept)[first:] for name in names}
    return _thin(points, threshold=swept.thresholds[first:], **columns)


def calibration(truth: Truth, output: Output, points: int | None = None) -> Curve:
    """The `observed` share of positives against the `predicted` one, in ten equal bins of rows."""
    truth, output = _counted(truth, output)
    chance, weight = _probabilities(truth, output, "calibration"), row_weights(truth)
    levels = np.linspace(0, 1, min(points or 10, 10) + 1)[1:-1]
    bins = np.quantile(chance, levels, weights=weight, method="inverted_cdf").searchsorted(chance)
    rows, predicted, observed = bin_means(bins, weight, chance, truth.values == _code(truth))
    return {"predicted": predicted, "observed": observed, "rows": rows}


def bin_means(bins: np.ndarray, weight: np.ndarray, *columns: np.ndarray) -> list[np.ndarray]:
    """The weight of each bin that has any, and then each column's means in those bins."""
    total = np.bincount(bins, weight)
    used = total > 0
    means = (np.bincount(bins, weight * column)[used] / total[used] for column in columns)
    return [total[used], *means]


def cost(truth: Truth, output: Output, points: int | None = None) -> Curve:
    """The four cells, the cost and the profit per row, by rising threshold."""
    scores = np.sort(_probabilities(truth, output, "cost"))
    top = max(1.0, np.nextafter(scores[-1], 2))
    if points:
        # Even steps suit a slider, and steps by rank reach a rare class's small probabilities.
        by_rank = scores[np.linspace(0, len(scores) - 1, points // 2).astype(int)]
        scores = np.append(by_rank, np.linspace(0, 1, max(points // 2, 2)).round(12))
    return at_thresholds(truth, output, np.unique(np.append(scores, [0.0, top])))


def at_thresholds(truth: Truth, output: Output, thresholds: np.ndarray) -> Curve:
    """The cost curve at any thresholds. Without costs for two classes, a mistake costs 1."""
    chance = _probabilities(truth, output, "cost")
    code, weight = _code(truth), row_weights(truth)
    member = truth.values == code
    counts = sweep(chance, weight * member, weight * ~member)
    entries = counts.at(thresholds)
    matrices = confusions(counts.hits, counts.false_alarms, 1)[entries]
    cells = {name: matrices[:, int(true), int(flag)] for name, (true, flag) in CELLS.items()}

    prices = truth.costs.cells if truth.costs and truth.n_classes == 2 else None
    if prices is None:
        paid = cells["false_negative"] + cells["false_positive"]
    else:
        miss, false_alarm = mistakes(prices, code)
        money = sweep(chance, weight * member * miss, weight * ~member * false_alarm)
        unflagged = np.where(member, prices[..., code, 1 - code], prices[..., 1 - code, 1 - code])
        paid = weight @ unflagged + (money.false_alarms - money.hits)[entries]
    per_row = paid / weight.sum()
    return {"threshold": np.asarray(thresholds), **cells, "cost": per_row, "profit": 0 - per_row}


def decision(truth: Truth, output: Output, points: int | None = None) -> Curve:
    """Net benefit, (hits - false alarms × t / (1 - t)) / rows. Vickers and Elkin, 2006."""
    levels, hits, false_alarms, positives = _rates(truth, output, points, "decision")
    odds = levels / (1 - levels)
    return {
        "threshold": levels,
        "net_benefit": hits - false_alarms * odds,
        "flag_all": positives - (1 - positives) * odds,
        "flag_none": np.zeros_like(levels),
    }


def murphy(truth: Truth, output: Output, points: int | None = None) -> Curve:
    """The mean cost at threshold t, when a false alarm costs t and a miss 1 - t.

    A model whose curve is lower everywhere is better at every cost ratio (Ehm et al., 2016).
    Twice the area under the curve is the Brier score.
    """
    levels, hits, false_alarms, positives = _rates(truth, output, points, "murphy")
    return {
        "threshold": levels,
        "cost_ratio": (1 - levels) / levels,
        "cost": levels * false_alarms + (1 - levels) * (positives - hits),
        "do_nothing": np.minimum(levels * (1 - positives), (1 - levels) * positives),
    }


CURVES: frozendict[str, Callable[..., Curve]] = frozendict(
    {name: partial(_read_off, columns) for name, columns in _SWEPT.items()}
    | {draw.__name__: draw for draw in (calibration, cost, decision, murphy)}
)


def curve(name: str, truth: Truth, output: Output, points: int | None = None) -> Curve:
    """A curve by its name."""
    if name not in CURVES:
        raise ConfigError(f'There is no curve called "{name}". {nearest(name, CURVES)}')
    return CURVES[name](truth, output, points)


def _code(truth: Truth) -> int:
    if not truth.n_classes:
        raise Unscorable("Curves are for classes, and this task is regression.")
    if truth.positive is None and truth.n_classes > 2:
        raise Unscorable(f"A curve is about one class, and there are {truth.n_classes}. Name one.")
    return truth.flagged_class


def _counted(truth: Truth, output: Output) -> tuple[Truth, Output]:
    """Without the rows of no weight, which would add points that flag nothing more."""
    if truth.weight is None or truth.weight.all():
        return truth, output
    return truth.take(truth.weight > 0), output.take(truth.weight > 0)


def _probabilities(truth: Truth, output: Output, name: str) -> np.ndarray:
    code = _code(truth)
    if output.probabilities is None:
        raise Unscorable(
            f"The {name} curve needs probabilities, which this model does not give. "
            "Add `calibrate: sigmoid` to the model."
        )
    return output.probabilities[:, code].astype(float)


def _sweep(truth: Truth, output: Output) -> Sweep:
    truth, output = _counted(truth, output)
    code, weight = _code(truth), row_weights(truth)
    member = truth.values == code
    if member.all() or not member.any():
        raise Unscorable("This curve needs rows both of its class and of another.")
    if output.probabilities is None and output.margins is not None:
        scores = class_scores(output, code).astype(float)
    else:
        scores = _probabilities(truth, output, "requested")
    return sweep(scores, weight * member, weight * ~member)


def _rates(
    truth: Truth, output: Output, points: int | None, name: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray, float]:
    """Thresholds that all models share, and the hits, false alarms and positives per row."""
    _probabilities(truth, output, name)
    swept, steps = _sweep(truth, output), points or 1000
    levels = np.arange(1, steps) / steps
    entries, total = swept.at(levels), swept.flagged[-1]
    hits = swept.hits / total
    return levels, hits[entries], swept.false_alarms[entries] / total, hits[-1]


def _thin(points: int | None, **columns: np.ndarray) -> Curve:
    """Rows evenly spaced along the curve's length, and those where a column peaks."""
    if points is None or len(columns["threshold"]) <= points:
        return columns
    moves = [np.abs(np.diff(values)) for values in columns.values()]
    length = np.cumsum(np.append(0, sum(share(move, move.sum()) for move in moves)))
    ends = [0, len(length) - 1, *(int(values.argmax()) for values in columns.values())]
    spaced = length.searchsorted(np.linspace(0, length[-1], max(points - len(ends), 2)))
    chosen = np.union1d(spaced, ends)
    return {name: values[chosen] for name, values in columns.items()}
