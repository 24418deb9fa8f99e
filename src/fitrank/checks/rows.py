"""Findings about the target's rows, known before anything is fitted."""

import numpy as np

from fitrank.checks.finding import Message, check
from fitrank.data import Dataset, list_classes
from fitrank.errors import key


@check("rows-skipped", Dataset, order=120)
def rows_skipped(dataset: Dataset) -> Message:
    if not dataset.skipped:
        return None
    name, total = dataset.target.name, len(dataset) + dataset.skipped
    message = (
        f'"{name}" is missing in {dataset.skipped:,} of {total:,} rows, which are left out. If '
        "those differ from the rest, the scores do not cover them. If a real label was read as "
        "missing, set data.missing."
    )
    return message, (name,)


@check("rare-class", Dataset, order=100)
def untrained_class(dataset: Dataset) -> Message:
    target, held_out = dataset.target, dataset.held_out
    if held_out is None or not len(target.classes):
        return None
    tested = np.bincount(target.values[held_out], minlength=len(target.classes))
    if not (only := tested == target.counts).any():
        return None
    listed = list_classes(target.classes[only].tolist(), tested[only].tolist())
    message = (
        f'Only {key("evaluation.test_data")} has {listed} in "{target.name}". No candidate learns '
        "such a class, so the test score counts those rows as mistakes. Check the spelling, or "
        "add the class to the training rows."
    )
    return message, (target.name,)


@check("rare-class", Dataset, order=100)
def rare_class(dataset: Dataset) -> Message:
    target = dataset.target
    if not len(target.classes):
        return None
    counts = target.counts
    rare = np.flatnonzero((counts < 10) | ((counts < 50) & (counts < 0.01 * counts.sum())))
    if not len(rare):
        return None
    rare = rare[np.argsort(counts[rare], kind="stable")]
    listed = list_classes(target.classes[rare].tolist(), counts[rare].tolist())
    message = (
        f'Among {counts.sum():,} rows, "{target.name}" has few of {listed}. They are kept, but a '
        "fold may hold none, and a macro average swings on them. Add rows, or merge rare classes."
    )
    return message, (target.name,)
