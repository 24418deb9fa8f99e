"""Charts about the table's columns: which ones the model leans on, and which way they move it."""

import numpy as np

from fitrank.analysis import ColumnEffect, effort, greatest
from fitrank.report.charts import Axis, Chart, Grid, Guide, Section, Strip, Strips
from fitrank.report.mistake_charts import class_names
from fitrank.report.text import clipped, figure
from fitrank.runs import Run

_MOST_COLUMNS, _MOST_CLASSES = 20, 4


def columns_section(run: Run) -> Section:
    # One scale for all, so that a weak column looks weak.
    means = [row[_position(run)] for effect in run.effects for row in effect.means]
    charts = [_effect(run, effect, (min(means), max(means))) for effect in run.effects]
    caution = (
        "These columns move the prediction most. The charts show what the model does, which need "
        "not be what causes what."
    )
    notes = [caution, _importance_note(run)] if charts else [_importance_note(run)]
    return Section("Columns", [*charts, _importance(run)] if run.importance else charts, notes)


def _importance_note(run: Run) -> str:
    """What the importance rests on, or why it is absent."""
    refit, n_test = run.refit(run.saved), len(run.scoring.splits.test)
    n_rows, _ = effort(n_test, len(run.data.inputs), refit.predict_us if refit else None)
    label = run.saved.label
    if run.importance:
        part = f"all {n_test:,}" if n_rows == n_test else f"{n_rows:,} of the {n_test:,}"
        note = f"Importance is measured on {part} test rows, with {label} fitted without them."
        if len(run.importance) > _MOST_COLUMNS:
            note += f" The first {_MOST_COLUMNS} of {len(run.importance):,} columns are shown."
    elif not run.scoring.config.output.report:
        note = "Importance is absent: it is measured during a run, unless output.report is false."
    elif not (refit and refit.predict_us):
        note = f"Importance is absent: {label} was not fitted on all the training rows."
    elif not n_rows:
        note = f"Importance is absent: {label} predicts too slowly to shuffle each column in time."
    elif run.data.ranked_before:
        note = "Importance is absent: it needs the table, and this ranking was made without it."
    else:
        note = f"Importance is absent: {label} could not be scored on shuffled test rows in time."
    return note


def _importance(run: Run) -> Strips:
    ordered = sorted(run.importance.items(), key=lambda item: -item[1][0])[:_MOST_COLUMNS]
    like = max(abs(loss) for _, (loss, _) in ordered)
    strips = [
        Strip(
            name,
            loss,
            figure(loss, like),
            (loss - 2 * error, loss + 2 * error),
            tone="blue" if loss > 2 * error else "grey",
        )
        for name, (loss, error) in ordered
    ]
    reading = (
        "The further right, the more the score suffers when that column is shuffled; a grey bar is "
        "within two standard errors (the line) of nothing, and columns that carry the same "
        "information can both look idle."
    )
    axis = Axis(f"How much worse {run.verdict.metric} gets")
    title = "What the score leans on"
    return Strips("importance", title, reading, axis, strips, Guide("", 0.0), bars=True)


def _effect(run: Run, effect: ColumnEffect, axis_covers: tuple[float, float]) -> Chart:
    truth, output = run.scoring.truth, run.saved.output
    title = f"How {clipped(effect.column)} moves the prediction"
    name, means = f"effect:{effect.column}", np.array(effect.means)
    what = "probability" if output and output.probabilities is not None else "share of answers"
    if truth.n_classes > 2:
        codes, names = greatest(np.ptp(means, axis=0), _MOST_CLASSES), class_names(run)
        rows = [
            [value, *(f"{share:.0%}" for share in row)]
            for value, row in zip(effect.values, means[:, codes], strict=True)
        ]
        reading = f"The mean {what} if every row had that value."
        over = "Class" if len(codes) == len(names) else "The classes that move most"
        header = ["Value", *(names[code] for code in codes)]
        return Grid(name, title, reading, header, rows, means[:, codes], over=over)
    code = _position(run)
    average, label = effect.average[code], f"Mean predicted {clipped(run.scoring.target.name, 30)}"
    if truth.n_classes:
        label = f'Mean {what} of "{class_names(run)[code]}"'
    strips = [
        Strip(value, mean, figure(mean, average), tone="blue" if mean >= average else "orange")
        for value, mean in zip(effect.values, means[:, code].tolist(), strict=True)
    ]
    reading = "The mean prediction if every row had that value."
    guide = Guide(f"The rows as they are, {figure(average)}", average)
    return Strips(name, title, reading, Axis(label, covers=axis_covers), strips, guide, bars=True)


def _position(run: Run) -> int:
    return run.scoring.truth.flagged_class if run.scoring.truth.n_classes else 0
