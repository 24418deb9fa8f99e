"""`fitrank explain` and `fitrank list metrics`."""

import shutil
import textwrap
from typing import Annotated

import typer

from fitrank.cli import completion
lazy from fitrank.metrics import all_metrics, explanation, get_metric, metrics_for


def _wrapped(start: str, text: str) -> str:
    width = max(min(shutil.get_terminal_size((100, 24)).columns, 100), len(start) + 30)
    hanging = " " * len(start)
    return textwrap.fill(text, width, initial_indent=start, subsequent_indent=hanging) or start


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
    for heading, text in explanation(found).items():
        typer.echo(_wrapped(f"  {heading:<14}", text))


def list_metrics(task: str | None = None) -> None:
    """Print the metrics of a task, or of search, text or vision, or all of them."""
    metrics = metrics_for(task)
    width = max(len(metric.pattern) for metric in metrics)
    for field in [task] if task else dict.fromkeys(metric.fields[0] for metric in metrics):
        typer.secho(f"{field:<{width + 4}}better", bold=True)
        for metric in metrics_for(field):
            typer.echo(_wrapped(f"  {metric.pattern:<{width}}  {metric.better:<8}", metric.summary))
        typer.echo()
    typer.echo("For a metric's use and its trap: fitrank explain METRIC")
