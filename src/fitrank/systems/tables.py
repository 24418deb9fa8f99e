"""A table's truth and a system's columns, checked and turned into what a metric reads."""

from typing import Any

import numpy as np

from fitrank.data import completed, list_classes, positive_class
from fitrank.errors import ConfigError, DataError
from fitrank.metrics import Domain, Metric, Output, Truth, naive_errors, refusal
from fitrank.systems.classes import ZERO_ONE, encode, recode
from fitrank.systems.columns import PREFIX, column, matched
from fitrank.systems.inputs import Input, Options, Paired, as_numbers, order_like
from fitrank.systems.scores import as_output, cut_for, for_both, offered, owner_of
lazy from fitrank.systems.groups import group_codes, time_codes

_NAME_IT = "--positive (in Python, positive=)"


def pair(metric: Metric, truth: Input, output: Input, options: Options) -> Paired:
    if truth.ids is None:
        order_like(truth, output)
    else:
        of_roles = [column(truth.units.table, truth.name, name, "") for name in truth.roles]
        output = matched(truth, output, [truth.units.weight, *of_roles])
    if metric.needs_costs and options.costs is None:
        raise ConfigError("cost needs to know what each mistake costs. Give --costs, or costs=.")
    by_amount = metric.needs_costs and (options.costs.under, options.costs.over) != (None, None)
    if metric.needs == "numbers" or by_amount:
        return _numbers(metric, truth, output, options)
    if (cut := cut_for(metric, output.units)) is None and metric.needs == "labels":
        return _labels(metric, truth, output, options)
    return _class_scores(metric, truth, output, options, cut)


def pair_ratings(metric: Metric, first: Input, output: Input, options: Options) -> Paired:
    ratings = matched(first, output, []).units.values
    passes_or_fails = all(np.isin(each, (0, 1)).all() for each in (first.units.values, ratings))
    return Paired(None, ratings, bounds=(0, 1) if passes_or_fails else None)


def _costs(metric: Metric, truth: Input, options: Options, classes: Any, positive: Any) -> Any:
    if not metric.needs_costs:
        return None
    return options.costs.resolve(np.array(classes), positive, truth.units.table)


def _numbers(metric: Metric, truth: Input, output: Input, options: Options) -> Paired:
    if output.units.values is None or output.units.values.ndim != 1:
        raise DataError(f'{metric.name} needs one "prediction" a row, which {output.name} lacks.')

    def checked() -> list[np.ndarray]:
        return [
            _within(metric, truth, metric.truth_domain),
            _within(metric, output, metric.output_domain),
        ]

    # On a million rows, looking for bad ones takes as long as the score does.
    sides = [truth.units.values, output.units.values]
    if not (metric.self_checking and sides[0].dtype == sides[1].dtype == float):
        sides = checked()
    scale, notes = None, []
    if metric.needs_naive_error and options.time is not None:
        scale = naive_errors(sides[0], time_codes([truth], options), group_codes([truth], options))
        notes = [f"Here the steps that scale {metric.name} are those of {truth.name}."]
    costs = _costs(metric, truth, options, [], None)
    actual = Truth(sides[0], weight=truth.units.weight, costs=costs, naive_error=scale)
    return Paired(actual, Output(sides[1]), tuple(notes), checked)


def _within(metric: Metric, data: Input, domain: Domain | None) -> np.ndarray:
    values = as_numbers(data, data.units.values).astype(float, copy=False)
    if domain and (outside := domain.excludes(values)).any():
        problem = f"{metric.name} is undefined for a value that is {domain.breach}."
        data.fail(outside.argmax(), f"{problem} Try mean_absolute_error.")
    return values


def _truth(
    metric: Metric, truth: Input, options: Options, codes: np.ndarray, classes: list
) -> tuple[Truth, tuple[str, ...]]:
    obvious = classes is ZERO_ONE and options.positive is None
    positive = 1 if obvious else positive_class(classes, options.positive)
    costs = _costs(metric, truth, options, classes, positive)
    actual = Truth(codes, len(classes), positive, truth.units.weight, costs, np.array(classes))
    if problem := refusal(metric, actual, classes, options.target or truth.name, _NAME_IT):
        raise ConfigError(problem)
    return actual, () if positive is None else (f'The positive class is "{classes[positive]}".',)


def _predicted(
    truth: Input, output: Input, classes: list, two_classes: bool
) -> tuple[np.ndarray, list]:
    closed = two_classes and len(classes) == 2
    loose = truth.units.from_file or output.units.from_file
    return recode(output, output.units.values, classes, closed, loose)


def _labels(metric: Metric, truth: Input, output: Input, options: Options) -> Paired:
    codes, classes = encode(truth, truth.units.values)
    if output.units.values.ndim != 1:
        raise DataError(f"{metric.name} needs one label a row, and {output.name} has several.")
    predicted, classes = _predicted(truth, output, classes, metric.two_classes)
    actual, notes = _truth(metric, truth, options, codes, classes)
    return Paired(actual, Output(predicted), notes)


def _class_scores(
    metric: Metric, truth: Input, output: Input, options: Options, cut: float | None
) -> Paired:
    codes, classes = encode(truth, truth.units.values)
    scores, classes, probable = offered(metric, output, classes)
    columns, owner = output.units, None
    if scores.ndim == 1 and columns.probability is not None and columns.values is not None:
        predicted, classes = _predicted(truth, output, classes, True)
        owner = owner_of(scores, predicted)
    if scores.ndim == 1 and len(classes) == 1:  # a few rows may all be of one class
        classes = completed(classes[0], options.positive)
    if (width := 2 if scores.ndim == 1 else scores.shape[1]) != len(classes):
        raise DataError(
            f"{truth.name} has {len(classes):,} classes ({list_classes(classes)}), and "
            f"{output.name} has scores for {width}. Give a column for each class, in sorted "
            f'order, or name the columns "{PREFIX}<class>".'
        )
    actual, notes = _truth(metric, truth, options, codes, classes)
    if scores.ndim == 1:
        if owner is not None and owner != actual.positive:
            scores = for_both(scores, owner)
            notes += (
                f'In {output.name}, "probability" is that of "{classes[owner]}", which is '
                "predicted where it is high.",
            )
        elif actual.positive is None:
            raise ConfigError(
                f"{output.name} has one score a row, and it is not obvious for which class: "
                f"{list_classes(classes, np.bincount(codes).tolist())}. Name it with {_NAME_IT}."
            )
    if metric.needs == "labels":
        flags = actual.positive is not None
        rule = f"the positive class from {cut:g} up" if flags else "its most probable class"
        notes += (f"For {metric.name}, each row of {output.name} is given {rule}.",)
    return Paired(actual, as_output(metric, scores, probable, actual.positive, cut), notes)
