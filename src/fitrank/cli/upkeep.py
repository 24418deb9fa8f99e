"""`fitrank cache`, `fitrank schema` and `fitrank mlflow`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from fitrank.errors import ConfigError, nearest
lazy from fitrank.config import json_schema
lazy from fitrank.runs import log_to_mlflow
lazy from fitrank.search import cache_folder, cache_limit, cache_size, clear_cache

_ACTIONS = ("info", "clear")


def cache(
    action: Annotated[
        str, typer.Argument(help="info or clear.", autocompletion=lambda: _ACTIONS)
    ] = "info",
) -> None:
    """Show where finished trials are kept, or clear them."""
    if action not in _ACTIONS:
        raise ConfigError(f'The cache has no action "{action}". {nearest(action, _ACTIONS)}')
    if action == "clear":
        clear_cache()
    typer.echo(f"{cache_folder()}: {cache_size() / 1e6:,.1f} MB of {cache_limit() / 1e6:,.0f} MB")


def schema() -> None:
    """Print the JSON Schema of a configuration, for editors."""
    typer.echo(json.dumps(json_schema(), indent=1))


def mlflow(
    run: Annotated[Path, typer.Argument(help="A results folder.")],
    experiment: Annotated[str | None, typer.Option(help="The project's name unless given.")] = None,
    tracking_uri: Annotated[
        str | None, typer.Option(help="MLflow's own default unless given.")
    ] = None,
) -> None:
    """Log a run to MLflow, and print the id that it gets there."""
    typer.echo(log_to_mlflow(run, experiment, tracking_uri))
