"""The `fitrank` command. Each command imports what it needs when it runs, so that help is quick."""

from collections.abc import Sequence
from typing import Annotated

import typer

from fitrank.cli import (
    catalogues,
    compare,
    explain,
    init,
    monitor,
    predict,
    report,
    rerank,
    run,
    score,
    serve,
    upkeep,
)
from fitrank.cli.console import Quiet, Verbose, fit_to_show, log, start_logging
from fitrank.errors import FitRankError
from fitrank.version import __version__

INTERRUPTED = 130

app = typer.Typer(
    name="fitrank",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for command in (
    run.run,
    run.validate,
    init.init,
    predict.predict,
    serve.serve,
    monitor.monitor,
    rerank.rerank,
    report.report,
    score.score,
    compare.compare,
    explain.explain,
):
    app.command()(command)
app.command("list")(catalogues.list_)
app.command()(upkeep.cache)
app.command()(upkeep.schema)
app.command()(upkeep.mlflow)


def _version(wanted: bool) -> None:
    if wanted:
        typer.echo(f"fitrank {__version__}")
        raise typer.Exit


@app.callback()
def _options(
    quiet: Quiet = False,
    verbose: Verbose = False,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Which model should I use on my table, and how far can I trust that answer?"""


def invoke(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit code."""
    start_logging()
    try:
        return int(app(arguments, prog_name="fitrank", standalone_mode=False) or 0)
    except FitRankError as error:
        log.error("%s", error)
        return error.exit_code
    except KeyboardInterrupt, typer.Abort:
        return INTERRUPTED
    except Exception as error:
        if not hasattr(error, "show"):
            raise
        # A usage error. Its own exit code, 2, means bad data here.
        error.message = fit_to_show(error.message)  # type: ignore[attr-defined]
        error.show()
        return 1
