"""Charts about the table's columns: which ones the model leans on, and where it does badly."""

from contextlib import suppress

from fitrank.analysis import effort, slice_scores
from fitrank.analysis import rows as counted
from fitrank.metrics import Unscorable
from fitrank.report.charts import Axis, Chart, Guide, Section, Strip, Strips, clipped
from fitrank.report.ranking_charts import score_axis
from fitrank.report.sentences import figure, span
from fitrank.runs import Run

_MOST_COLUMNS = 20


def columns_section(run: Run) -> Section:
    charts = list[Chart]()
    refit, n_test = run.refit(run.saved), len(run.scoring.splits.test)
    n_rows, _ = effort(n_test, len(run.data.inputs), refit.predict_us if refit else None)
    label = run.saved.label
    if run.importance:
        charts.append(_importance(run))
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
    charts += [_slices(run, column) for column in run.scoring.config.evaluation.slices]
    return Section("Columns", charts, [note])


def _importance(run: Run) -> Strips:
    ordered = sorted(run.importance.items(), key=lambda item: -item[1][0])[:_MOST_COLUMNS]
    like = max(abs(loss) for _, (loss, _) in ordered)
    strips = [
        Strip(name, loss, figure(loss, like), (loss - 2 * error, loss + 2 * error))
        for name, (loss, error) in ordered
    ]
    reading = (
        "The further right, the more the score suffers when that column is shuffled (the line is "
        "two standard errors); columns that carry the same information can both look idle."
    )
    axis = Axis(f"How much worse {run.verdict.metric} gets")
    return Strips("importance", "Permutation importance", reading, axis, strips, Guide("", 0.0))


def _slices(run: Run, column: str) -> Strips:
    scoring, output = run.scoring, run.saved.output
    assert output is not None
    strips = []
    for part in slice_scores(
        scoring.side[column], scoring.validation, output, scoring.metric, scoring.seed
    ):
        tag = counted(part.rows)
        if score := part.score:
            ends = (score.low, score.high)
            strips.append(Strip(part.label, score.value, span(score), ends, tag=tag))
        else:
            strips.append(Strip(part.label, None, part.reason, tone="grey", tag=tag))
    overall = None
    with suppress(Unscorable):
        overall = Guide("All rows together", scoring.metric.score(scoring.validation.truth, output))
    reading = (
        f"Each dot is {run.saved.label}'s out-of-fold score on those rows alone, with its 95% "
        "interval; one that stays clear of the dashed line is worth a closer look."
    )
    title = f"Scores by {clipped(column)}"
    return Strips(f"slices:{column}", title, reading, score_axis(scoring.metric), strips, overall)
