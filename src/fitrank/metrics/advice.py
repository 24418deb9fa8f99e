"""Which metrics suit a target, and which cannot judge it, before any result is seen."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fitrank.errors import ConfigError, nearest
from fitrank.metrics.catalogue import all_metrics
from fitrank.metrics.declaration import Metric, Task
from fitrank.metrics.inputs import Truth

# The classes are balanced while the smallest has at least this share of the largest's weight.
BALANCED = 0.5
SHOWN_CLASSES = 8

RMSE, MAE = "root_mean_squared_error", "mean_absolute_error"


@dataclass(frozen=True)
class Advice:
    """The metric that decides, those that watch for its traps, and why."""

    primary: str
    secondary: tuple[str, ...]
    reason: str


_TREE: dict[Task, dict[str, tuple[str, str, tuple[str, ...]]]] = {
    "classification": {
        "any": ("All classes matter alike", "", ()),
        "miss": (
            "One class matters, and a miss is worse",
            "fbeta@2",
            ("precision", "recall", "f1"),
        ),
        "false-alarm": (
            "One class matters, and a false alarm is worse",
            "fbeta@0.5",
            ("precision", "recall", "f1"),
        ),
        "both": ("One class matters, and both mistakes are alike", "f1", ("precision", "recall")),
        "costs": ("The costs of the mistakes are known", "cost", ("precision", "recall")),
        "order": ("The threshold comes later, so a wrong order is the mistake", "roc_auc", ()),
        "probability": ("The probabilities themselves are used", "log_loss", ("accuracy",)),
    },
    "regression": {
        "large": ("Large errors are serious", RMSE, (MAE, "r2")),
        "typical": ("Outliers should not dominate", MAE, (RMSE, "r2")),
        "percent": (
            "The scales differ widely and are never near 0, so percentages matter",
            "mean_absolute_percentage_error",
            (MAE,),
        ),
        "ratio": (
            "The values are positive and very spread out, so ratios matter",
            "root_mean_squared_log_error",
            (MAE,),
        ),
        "costs": ("The costs of too little and of too much are known", "cost", (MAE,)),
    },
}
MISTAKES: dict[Task, dict[str, str]] = {
    task: {answer: branch[0] for answer, branch in branches.items()}
    for task, branches in _TREE.items()
}


def _by_balance(truth: Truth) -> Advice:
    sizes = np.bincount(truth.values, truth.weight)
    shares = sizes[sizes > 0] / sizes.sum()
    spread = (
        f"the smallest has {100 * shares.min():.3g}% of the rows, the largest {shares.max():.0%}"
    )
    if shares.min() >= BALANCED * shares.max():
        reason = f"The classes are balanced ({spread})."
        return Advice("f1_weighted", ("accuracy", "precision_weighted", "recall_weighted"), reason)
    auc = "roc_auc" if truth.n_classes == 2 else "roc_auc_ovr"
    reason = f"The classes are unbalanced ({spread}), and f1_macro counts each of them equally."
    return Advice("f1_macro", ("balanced_accuracy", "accuracy", auc), reason)


def advise(truth: Truth, worst_mistake: str | None = None) -> Advice:
    """The metrics for this target, given an answer to "which mistake costs the most?"."""
    task: Task = "classification" if truth.n_classes else "regression"
    branches = _TREE[task]
    answer = worst_mistake or ("costs" if truth.costs else next(iter(branches)))
    if answer not in branches:
        raise ConfigError(
            f'"{answer}" is not a kind of mistake in {task}. {nearest(answer, branches)}'
        )
    if answer == "any":
        return _by_balance(truth)
    description, primary, secondary = branches[answer]
    if truth.n_classes > 2 and answer in ("miss", "false-alarm", "both"):
        raise ConfigError(
            f'"{answer}" is about one class of two, and there are {truth.n_classes}. '
            'Answer "any", or "costs" to say what each mistake costs.'
        )
    if truth.n_classes > 2 and answer == "order":
        primary = "roc_auc_ovr"
    if truth.n_classes and answer == "costs" and (truth.n_classes > 2 or truth.positive is None):
        secondary = ("precision_macro", "recall_macro")
    return Advice(primary, secondary, f"{description}.")


def _classes(truth: Truth, classes: Sequence, target: str) -> str:
    counts = np.bincount(truth.values, minlength=truth.n_classes)
    shown = [f"{label}: {count:,} rows" for label, count in zip(classes, counts, strict=True)]
    listed = ", ".join(shown[:SHOWN_CLASSES]) + (", ..." if len(shown) > SHOWN_CLASSES else "")
    return f'"{target}" has {truth.n_classes} classes ({listed}).'


def _for_many_classes(metric: Metric) -> str:
    if metric.needs == "scores":
        return "roc_auc_ovr"
    macro = f"{metric.family}_macro"
    if any(other.family == macro for other in all_metrics()):
        return metric.name.replace(metric.family, macro)
    return "balanced_accuracy"


def refusal(
    metric: Metric, truth: Truth, classes: Sequence, target: str, positive: str = "data.positive"
) -> str | None:
    """Why the metric does not fit, and one that does. `positive` is how to name that class."""
    task = "classification" if truth.n_classes else "regression"
    name = f'"{metric.name}"'
    if task not in metric.tasks:
        about = (
            _classes(truth, classes, target) if truth.n_classes else f'"{target}" holds numbers.'
        )
        return (
            f"{name} measures {metric.fields[0]}, and this task is {task}. {about} "
            f"Try {advise(truth).primary}, or see: fitrank list metrics --task {task}"
        )
    if metric.needs_costs and truth.costs is None:
        return (
            f"{name} needs to know what each mistake costs. Set decision.costs, "
            f"or try {advise(truth).primary}."
        )
    if metric.two_classes and truth.n_classes != 2:
        return (
            f"{name} is for two classes, and {_classes(truth, classes, target)} "
            f"Try {_for_many_classes(metric)}."
        )
    if metric.needs_positive and truth.n_classes == 2 and truth.positive is None:
        either = "roc_auc" if metric.needs == "scores" else _for_many_classes(metric)
        return (
            f"{name} is about one class, and it is not obvious which. "
            f"{_classes(truth, classes, target)} Name it with {positive}, or try {either}."
        )
    if metric.unfit and (reason := metric.unfit(truth, *metric.arguments)):
        return f"{name} {reason}"
    if (domain := metric.truth_domain) and (outside := domain.excludes(truth.values)).any():
        return (
            f'{name} is undefined for a true value that is {domain.breach}, and "{target}" has '
            f"{outside.sum():,} of them. Try mean_absolute_error or root_mean_squared_error."
        )
    return None
