"""`fitrank report`."""

from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

from fitrank.cli.console import Quiet, Verbose
from fitrank.errors import ConfigError
lazy from fitrank.report import write_report
lazy from fitrank.runs import read_results


def report(
    run: Annotated[Path, typer.Argument(help="A results folder.")],
    force: Annotated[
        bool, typer.Option("--force", help="Replace a report.html that FitRank did not write.")
    ] = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Write a run's report.html again."""
    results, page = read_results(run), run / "report.html"
    if page.exists() and not (force or _is_report(page)):
        raise ConfigError(f"{page} exists, and is not a report. Move it, or add --force.")
    typer.echo(f"Report: {write_report(results, run)}")


def _is_report(page: Path) -> bool:
    with suppress(OSError):
        content = page.read_bytes().lower()
        return content.startswith(b"<!doctype html>") and b"fitrank" in content
    return False
