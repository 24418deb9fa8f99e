"""`fitrank report`."""

from pathlib import Path
from typing import Annotated

import typer

from fitrank.cli.console import Quiet, Verbose
lazy from fitrank.report import write_report
lazy from fitrank.runs import read_results


def report(
    run: Annotated[Path, typer.Argument(help="A results folder.")],
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Write a run's report.html again."""
    typer.echo(f"Report: {write_report(read_results(run), run)}")
