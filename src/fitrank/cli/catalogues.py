"""`fitrank list`."""

import json
import textwrap
from collections.abc import Mapping
from typing import Annotated, Any

import typer

from fitrank.cli import completion
from fitrank.cli.explain import list_metrics
from fitrank.errors import ConfigError, nearest
lazy from fitrank.models import FAMILIES, REDUCTIONS, TASKS

_KINDS = ("models", "reductions", "metrics")
_NAME_WIDTH = 26


def list_(
    kind: Annotated[
        str, typer.Argument(help="models, reductions or metrics.", autocompletion=lambda: _KINDS)
    ],
    task: Annotated[
        str | None,
        typer.Option(help="Only those that suit this task.", autocompletion=completion.tasks),
    ] = None,
) -> None:
    """List the models, the reductions or the metrics."""
    if kind not in _KINDS:
        raise ConfigError(f'There is no list of "{kind}". {nearest(kind, _KINDS)}')
    if kind == "metrics":
        list_metrics(task)
    elif task not in (None, *TASKS):
        raise ConfigError(f'"{task}" is not a task. {nearest(task, TASKS)}')
    elif kind == "reductions":
        for reduction in REDUCTIONS.values():
            _show(reduction.name, reduction.summary, reduction.grid)
    else:
        for family in FAMILIES.values():
            if task is None:
                summary = f"{family.summary} ({', '.join(family.tasks)})"
                _show(family.name, summary, family.grids.get(family.tasks[0], {}))
            elif task in family.tasks:
                _show(family.name, family.summary, family.grids.get(task, {}))


def _show(name: str, summary: str, grid: Mapping[str, Any]) -> None:
    typer.echo(f"{name:<{_NAME_WIDTH}}{summary}")
    values = ", ".join(f"{key}: {json.dumps(each)}" for key, each in grid.items()).replace('"', "")
    indent = " " * (_NAME_WIDTH + 2)
    for line in textwrap.wrap(values, 100, initial_indent=indent, subsequent_indent=indent):
        typer.echo(line)
