"""Settling and checking the metrics and the decision, which needs only the target and the folds."""

from dataclasses import replace

import numpy as np
import pandas as pd

from fitrank.benchmark.defaults import wants_portfolio
from fitrank.config import Config, KeyPath, Problems
from fitrank.data import Target, list_classes
from fitrank.decisions import Policy
from fitrank.decisions import refusal as decision_refusal
from fitrank.errors import ConfigError, DataError
from fitrank.metrics import Advice, Metric, advise, get_metric, refusal
from fitrank.runs import Scoring, make_truth

_PRIMARY_KEY = ("evaluation", "primary_metric")
_PRIMARY = {"classification": "f1_weighted", "regression": "root_mean_squared_error"}
_SECONDARY = {
    "classification": ("accuracy", "precision_weighted", "recall_weighted"),
    "regression": ("r2", "mean_absolute_error"),
}


def unknown_metrics(config: Config) -> Problems:
    """What can be said of the metrics when there is no target to try them on."""
    return _look_up(config.evaluation.primary_metric, config.evaluation.metrics or [])[1]


def settle_metrics(
    config: Config,
    target: Target,
    weight: np.ndarray | None,
    frame: pd.DataFrame,
    naive_error: np.ndarray | None = None,
) -> tuple[Advice | None, Problems]:
    """The metrics, with a reason if they were chosen here, and the problems of the decision too."""
    try:
        if config.decision.costs and target.name in config.decision.costs.columns:
            raise ConfigError(
                f'"{target.name}" is the target, which a decision cannot go by. '
                "Name another column."
            )
        truth = make_truth(config, target, weight, frame, naive_error)
    except ConfigError as error:
        return None, [(("decision", "costs"), str(error)), *unknown_metrics(config)]

    primary, secondary, why = config.evaluation.primary_metric, config.evaluation.metrics, ""
    defaults = _SECONDARY[target.task]
    if primary is None and (wants_portfolio(config) or truth.costs):
        advice = advise(replace(truth, weight=None))
        primary, defaults = advice.primary, (*advice.secondary, *defaults)[:3]
        why = f"The metric is {primary}. {advice.reason}"
    secondary = list(defaults) if secondary is None else secondary
    metrics, problems = _look_up(primary or _PRIMARY[target.task], secondary)
    for path, metric in metrics.items():
        if reason := refusal(metric, truth, target.classes.tolist(), target.name):
            problems.append((path, reason))
    if problems:
        return None, problems

    asked = Policy(config.decision.threshold)
    if reason := decision_refusal(asked, metrics[_PRIMARY_KEY], truth, target.classes):
        key = "costs" if config.decision.threshold is None and truth.costs else "threshold"
        problems.append((("decision", key), reason))
    primary, *others = dict.fromkeys(metric.name for metric in metrics.values())
    return Advice(primary, tuple(others), why), problems


def check_folds(scoring: Scoring) -> None:
    """Refuses folds so short of a class that the primary metric could score no candidate."""
    target, folds = scoring.target, scoring.splits.folds
    classes = target.classes.tolist()
    short = sum(np.ptp(target.values[held]) == 0 for _, held in folds) if classes else 0
    if not short:
        return
    lazy = [scoring.judge.choose(candidate) for candidate, _ in scoring.baselines.values()]
    if all(entry.score is None for entry in lazy):
        raise DataError(
            f"In {short} of the {len(folds)} folds, the validation rows are all of one class, and "
            f'{scoring.metric.name} is undefined there. "{target.name}" has '
            f"{list_classes(classes, target.counts.tolist())}. Lower evaluation.cv, add rows of "
            "the rare class, or rank by log_loss."
        )


def _look_up(primary: str | None, secondary: list[str]) -> tuple[dict[KeyPath, Metric], Problems]:
    """The metrics by their keys, and the problems of the names that are none."""
    named: Problems = [(_PRIMARY_KEY, primary)] if primary else []
    named += [(("evaluation", "metrics", i), name) for i, name in enumerate(secondary)]
    metrics, problems = {}, Problems()
    for path, name in named:
        try:
            metrics[path] = get_metric(name)
        except ConfigError as error:
            problems.append((path, str(error)))
    return metrics, problems
