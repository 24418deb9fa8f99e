"""What the monitor found, in words."""

from collections.abc import Iterator

from fitrank.data import list_classes, row_count
from fitrank.monitoring.checks import (
    Change,
    Checks,
    ColumnCheck,
    ScoreCheck,
    ThresholdCheck,
    by_effect,
)
from fitrank.report import clipped, figure, span, wrapped

_MOST_LINES = 20
BLIND_SPOT = (
    "An estimate follows changes in the mix of rows. It cannot see a change in how the target "
    "follows from the columns, or errors on rows unlike any in training: only labels show those."
)


def summary(found: Checks) -> str:
    lines = [*alarms(found)]
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES:] = [("more", f"{len(lines) - _MOST_LINES:,} more are in monitor.json.")]
    tagged = [f"[{tag}] {text}" for tag, text in lines]
    told = [*reassurances(found), *found.notes]
    return "\n".join(wrapped(line, "  ") for line in (headline(found), *tagged, *told))


def headline(found: Checks) -> str:
    batch = f"{row_count(found.rows)} of {found.source}"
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


def alarms(found: Checks) -> Iterator[tuple[str, str]]:
    """A tag and a sentence for each thing that needs a look, the gravest first."""
    for score in found.scores:
        if score.worse:
            yield "score", _score(score)
    for score in _estimates(found):
        if score.worse:
            yield "estimate", _estimate(score)
    if found.threshold and not found.threshold.still_right:
        yield "threshold", _threshold(found.threshold)
    if share := found.new_class_share:
        yield (
            "new-class",
            f"{percent(share.found)} of the labels are classes that the model never saw, and are "
            f"not scored: {list_classes(found.new_classes)}.",
        )
    if found.refused:
        causes = list_classes([column.name for column in found.columns if column.refused])
        why = f", for gaps or new categories in {causes}" if causes else ""
        yield "refused", f"{found.model} cannot predict {row_count(found.refused)}{why}."
    for change in found.predictions:
        if change.drifted:
            now, before = means(change)
            yield "predictions", f"The {change.what} is {now}, and {before} was expected."
    for column in by_effect(found.columns):
        if column.change and column.change.drifted:
            yield "drift", _column(column, column.change)
    for column in found.columns:
        name = f'"{clipped(column.name)}"'
        if labels := list_classes([clipped(label) for label in column.new_categories]):
            where = row_count(column.new_category_rows)
            yield "new-category", f"{name} has a new category in {where}: {labels}."
        if column.new_gaps:
            yield (
                "new-gaps",
                f"{name} is missing in {row_count(column.new_gaps)}, and never was before.",
            )


def reassurances(found: Checks) -> Iterator[str]:
    yield from (_score(score) for score in found.scores if not score.worse)
    if found.threshold and found.threshold.still_right:
        yield _threshold(found.threshold)
    yield from (_estimate(score) for score in _estimates(found) if not score.worse)
    if _estimates(found):
        yield BLIND_SPOT
    if not found.labelled_rows:
        yield "No row has a label, so the score is not checked."
        if found.no_estimate:
            yield f"There is no {'other ' * bool(found.estimates)}estimate. {found.no_estimate}"
    if small := [
        c.name for c in by_effect(found.columns) if c.change and c.change.sure and not c.drifted
    ]:
        yield f"Changed beyond chance, but too little to be drift: {list_classes(small)}."
    yield from _trend(found)
    if untested := [column.name for column in found.columns if column.untested]:
        yield f"Tested only for gaps, being identifiers or the like: {list_classes(untested)}."


def _score(score: ScoreCheck) -> str:
    verdict = "That is worse than chance explains" if score.worse else "That shows no clear loss"
    return f"{score.metric} is {_beside_expected(score)}. {verdict}."


def _estimates(found: Checks) -> list[ScoreCheck]:
    """An estimate is worth telling until every row has its label."""
    return found.estimates if found.labelled_rows < found.rows - found.refused else []


def _estimate(score: ScoreCheck) -> str:
    loss = " That is worse than chance explains." if score.worse else ""
    return f"Without labels, {score.metric} is estimated at {_beside_expected(score)}.{loss}"


def _beside_expected(score: ScoreCheck) -> str:
    return f"{span(score.found)}, and {span(score.expected)} was expected; {direction(score)}"


def direction(score: ScoreCheck) -> str:
    return f"{'higher' if score.greater_is_better else 'lower'} is better"


def _trend(found: Checks) -> Iterator[str]:
    if not (periods := found.periods):
        return
    by = f'By "{clipped(found.time)}", in {len(periods)} periods'
    signs = {
        "columns drifted": [each for each in periods if each.drifted],
        "the score was worse": [each for each in periods if each.score and each.score.worse],
    }
    told = [
        f"{sign} in {len(some)}, first in {some[0].name}" for sign, some in signs.items() if some
    ]
    yield f"{by}: {'; '.join(told) or 'none stands out'}."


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
        f'"{clipped(column.name)}" is {change.what} in {percent(change.found)} of the rows, '
        f"against {percent(change.expected)} in training."
    )
    if column.mean is None or column.expected_mean is None or change.what == "missing":
        return text
    return f"{text} Its mean went from {figure(column.expected_mean)} to {figure(column.mean)}."


def means(change: Change) -> tuple[str, str]:
    if change.what.startswith("share"):
        return percent(change.found), percent(change.expected)
    like = max(abs(change.expected), abs(change.found))
    return figure(change.found, like), figure(change.expected, like)


def percent(share: float) -> str:
    return "under 0.1%" if 1e-12 < share < 0.0005 else f"{abs(share):.1%}"
