"""Charts of the saved model's out-of-fold mistakes, for classes and for numbers."""

from collections.abc import Callable

import numpy as np

from fitrank.analysis import Errors, class_rates, confusion, greatest, pooled
from fitrank.decisions import share
from fitrank.report.charts import Axis, Chart, Grid, Plot, Section, Series
from fitrank.report.sentences import promises_harder_rows
from fitrank.report.text import amount, clipped, figure, price, rate
from fitrank.runs import Run

_MOST_IN_MATRIX, _MOST_CLASSES = 10, 30
_LONGEST_HEADER = 30
_MOST_POINTS, _MOST_TIMES, _LARGEST = 1500, 200, 10


def mistakes_section(run: Run) -> Section:
    scoring, saved = run.scoring, run.saved
    validation = scoring.validation
    assert saved.output is not None
    notes = [
        f"These are {saved.label}'s answers for {len(validation.rows) // validation.repeats:,} "
        "training rows, each given by a fit that had not seen the row."
    ]
    if promises_harder_rows(run):
        notes.append(
            "The figure at the top is for harder rows, so expect more mistakes than these."
        )
    if scoring.weight is not None:
        notes.append("Rows count by their weight.")
    if not validation.truth.n_classes:
        return Section("Mistakes", _numbers(run, Errors.of(validation, saved.output)), notes)
    names, matrix = class_names(run), confusion(validation, saved.output)
    rates = class_rates(matrix)
    if len(names) > _MOST_CLASSES:
        notes.append(f"Of {len(names)} classes, those with the most missed rows are scored.")
    charts = [_matrix(matrix, names), _classes(rates, names)]
    if 2 < len(names) <= _MOST_IN_MATRIX and (costs := validation.truth.costs):
        charts.append(_prices(np.asarray(costs.cells), names))
    return Section("Mistakes", charts, notes)


def class_names(run: Run) -> list[str]:
    return [clipped(label, 40) for label in run.scoring.target.classes.tolist()]


def _matrix(matrix: np.ndarray, names: list[str]) -> Grid:
    diagonal = "the diagonal"
    if len(names) > _MOST_IN_MATRIX:
        diagonal += ", but for its pooled last cell,"
        common = greatest(matrix.sum(axis=1), _MOST_IN_MATRIX - 1)
        matrix = pooled(matrix, common)
        names = [*(names[code] for code in common), f"({len(names) - len(common)} others)"]
    reading = (
        f"Each row is a true class and each column an answer, so {diagonal} is right and the "
        "rest is wrong; a bluer cell holds more of its row."
    )
    table, shades = _square(matrix, names, amount), share(matrix, matrix.sum(1, keepdims=True))
    return Grid("confusion", "Confusion matrix", reading, *table, shades, over="Predicted")


def _prices(cells: np.ndarray, names: list[str]) -> Grid:
    reading = "Each cell is what that answer costs for a row of that true class."
    table, shades = _square(cells, names, price), share(cells.clip(0), cells.max())
    return Grid("prices", "Prices", reading, *table, shades, over="Predicted")


def _square(cells: np.ndarray, names: list[str], shown: Callable) -> tuple[list[str], list]:
    """The header and the rows, with letters standing in for names that would not fit."""
    header = names
    if len(names) > 3 and sum(map(len, names)) > _LONGEST_HEADER:
        header = [chr(ord("A") + index) for index in range(len(names))]
        names = [f"{letter}: {name}" for letter, name in zip(header, names, strict=True)]
    rows = [[name, *map(shown, row)] for name, row in zip(names, cells.tolist(), strict=True)]
    return ["True class", *header], rows


def _classes(rates: dict[str, np.ndarray], names: list[str]) -> Grid:
    codes, shown = greatest(rates["missed"], _MOST_CLASSES), ("precision", "recall", "f1")
    scores = np.column_stack([rates[name] for name in shown])
    return Grid(
        "classes",
        "Scores by class",
        "Precision is how often that answer is right, recall is how much of that class is found, "
        "and F1 is high only when both are.",
        ["Class", "Rows", "Precision", "Recall", "F1"],
        [[names[c], amount(rates["rows"][c]), *map(rate, scores[c])] for c in codes],
        [[0, *0.7 * np.nan_to_num(scores[code])] for code in codes],
    )


def _numbers(run: Run, errors: Errors) -> list[Chart]:
    scoring = run.scoring
    some, target = errors.sample(_MOST_POINTS, scoring.seed), clipped(scoring.target.name, 30)
    dots = f"{len(some.rows):,} rows"
    if len(some.rows) < len(errors.rows):
        dots += ", drawn at random"
    predicted, ends = Axis(f"Predicted {target}"), [some.predicted.min(), some.predicted.max()]
    against_true = Plot(
        "predicted",
        "Predicted against true",
        "Each dot is a row; the nearer the dots lie to the dashed line, the better.",
        predicted,
        Axis(f"True {target}"),
        [
            Series(dots, some.predicted, some.true, "blue", "cloud"),
            Series("No error", ends, ends, "black"),
        ],
    )
    residuals = Plot(
        "residuals",
        "Residuals",
        "Dots above zero were predicted too low; a mean that leaves zero shows bias, and a funnel "
        "shows errors that grow with the prediction.",
        predicted,
        Axis("True minus predicted"),
        [
            Series(dots, some.predicted, some.residuals, "blue", "cloud"),
            Series("No error", ends, [0, 0], "black"),
            Series("Mean residual", *errors.trend(), "red"),
        ],
    )
    charts = [against_true, residuals, _largest(errors.largest(_LARGEST))]
    return [_over_time(errors, target), *charts] if scoring.splits.ordered else charts


def _over_time(errors: Errors, target: str) -> Plot:
    times, true, predicted = errors.over_time(_MOST_TIMES)
    return Plot(
        "over_time",
        "Over time",
        "Each stretch was predicted from the rows before it; where the lines part, the model "
        "missed a season or a trend.",
        Axis("The table's times in order, from the first that was predicted"),
        Axis(f"Mean {target}"),
        [Series("True", times, true), Series("Predicted", times, predicted, "orange")],
    )


def _largest(errors: Errors) -> Grid:
    like = np.abs(errors.residuals).max()
    cells = zip(errors.rows, errors.true, errors.predicted, errors.residuals, strict=True)
    return Grid(
        "largest_errors",
        "The largest errors",
        "Look these rows up, counting from 1 among those that have a target: a large error is "
        "often a slip in the data.",
        ["Row", "True", "Predicted", "True minus predicted"],
        [[f"{row + 1:,}", *(figure(x, like) for x in numbers)] for row, *numbers in cells],
    )
