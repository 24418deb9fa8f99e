"""`fitrank monitor`."""

from pathlib import Path
from typing import Annotated

import typer

from fitrank.cli.console import Quiet, Trust, Verbose
from fitrank.cli.options import Query
from fitrank.cli.predict import Encoding, Saved, Sheet
lazy from fitrank import monitoring
lazy from fitrank.runs import check_free, dated_folder

DRIFT_FOUND = 4


def monitor(
    run: Saved,
    data: Annotated[str, typer.Argument(help="The rows: a file, a folder, a glob or a database.")],
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write monitor.json and the report.")
    ] = None,
    time: Annotated[
        str | None,
        typer.Option(metavar="COLUMN", help="For the trend. By default, the model's own time."),
    ] = None,
    query: Query = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    trust: Trust = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Check new rows for drift and estimate the score. Exits with 4 on drift."""
    if out:
        check_free(out)
    found = monitoring.monitor(
        run, data, time=time, query=query, encoding=encoding, sheet=sheet, trust=trust or ()
    )
    typer.echo(repr(found))
    typer.echo(f"\nResults: {found.export(out or dated_folder('runs', 'monitor'))}")
    if found.drift:
        raise typer.Exit(DRIFT_FOUND)
