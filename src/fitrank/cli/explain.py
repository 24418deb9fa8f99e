"""`fitrank explain` and `fitrank list metrics`."""

import math
import shutil
import textwrap
from typing import Annotated

import typer

from fitrank.cli import completion
from fitrank.errors import ConfigError, nearest
lazy from fitrank.metrics import FIELDS, Metric, all_metrics, get_metric


def _wrapped(start: str, text: str) -> str:
    width = max(min(shutil.get_terminal_size((100, 24)).columns, 100), len(start) + 30)
    hanging = " " * len(start)
    return textwrap.fill(text, width, initial_indent=start, subsequent_indent=hanging) or start


def _span(metric: Metric) -> str:
    low, high = metric.bounds
    if math.isfinite(low):
        return f"{low:g} to {high:g}" if math.isfinite(high) else f"{low:g} or more"
    return f"at most {high:g}" if math.isfinite(high) else "any number"


def _explanation(metric: Metric) -> dict[str, str]:
    """Each thing to know about a metric, under its heading."""
    needs = ["labels or numbers" if metric.both_tasks else metric.needs.replace("_", " ")]
    needs += ["two classes"] * metric.two_classes + ["a positive class"] * metric.needs_positive
    parameter = metric.parameter
    parts = {
        "Measures": metric.summary,
        "Use it when": metric.use,
        "Trap": metric.trap,
        "A lazy model": metric.lazy,
        "Range": f"{_span(metric).capitalize()}; {metric.better} is better.",
        "Needs": f"{', '.join(needs).capitalize()} ({' or '.join(metric.fields)}).",
        "Parameter": parameter and f"In {metric.pattern}, {parameter.symbol} is {parameter.rule}.",
        "Convention": metric.convention,
        "Other names": ", ".join(metric.aliases),
    }
    return {heading: text for heading, text in parts.items() if text}


def explain(
    metric: Annotated[
        str,
        typer.Argument(help="A name, such as f1 or ndcg@10.", autocompletion=completion.metrics),
    ],
) -> None:
    """Say what a metric measures, when to use it, and its trap."""
    # A metric can be explained without a value for its parameter, and as the list spells it.
    examples = {each.family: each for each in reversed(all_metrics())}
    examples |= {each.pattern: each for each in all_metrics()}
    found = examples.get(metric) or get_metric(metric)
    typer.secho(found.pattern if metric in examples else found.name, bold=True)
    for heading, text in _explanation(found).items():
        typer.echo(_wrapped(f"  {heading:<14}", text))


def list_metrics(task: str | None = None) -> None:
    """Print the metrics of a task, or of search, text or vision, or all of them."""
    if task not in (None, *FIELDS.values()):
        raise ConfigError(f'"{task}" is not a task. {nearest(task, FIELDS.values())}')
    metrics = [metric for metric in all_metrics() if task in (None, *metric.fields)]
    width = max(len(metric.pattern) for metric in metrics)
    for field in [task] if task else dict.fromkeys(metric.fields[0] for metric in metrics):
        typer.secho(f"{field:<{width + 4}}better", bold=True)
        for metric in (each for each in metrics if field in each.fields):
            typer.echo(_wrapped(f"  {metric.pattern:<{width}}  {metric.better:<8}", metric.summary))
        typer.echo()
    typer.echo("For a metric's use and its trap: fitrank explain METRIC")
