"""`fitrank monitor`."""

from pathlib import Path
from typing import Annotated

import typer

from fitrank.cli.console import Quiet, Trust, Verbose
from fitrank.cli.predict import Encoding, NewRows, Saved, Sheet

DRIFT_FOUND = 4


def monitor(
    run: Saved,
    data: NewRows,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Where to write monitor.json and the report.")
    ] = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    trust: Trust = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Check new rows for drift, and exit with 4 if there is any."""
    from fitrank.monitoring import api
    from fitrank.runs import check_free, dated_folder

    if out:
        check_free(out)
    found = api.monitor(run, data, encoding=encoding, sheet=sheet, trust=trust or ())
    typer.echo(repr(found))
    typer.echo(f"\nResults: {found.export(out or dated_folder('runs', 'monitor'))}")
    if found.drift:
        raise typer.Exit(DRIFT_FOUND)
