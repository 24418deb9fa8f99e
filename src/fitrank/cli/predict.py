"""`fitrank predict`."""

import os
import sys
from pathlib import Path
from typing import Annotated

import typer

from fitrank.cli.console import Quiet, Trust, Verbose, log
from fitrank.errors import ConfigError

Saved = Annotated[Path, typer.Argument(help="A results folder or a model file.")]
NewRows = Annotated[Path, typer.Argument(help="The rows: delimited text, xlsx or Parquet.")]
Encoding = Annotated[str | None, typer.Option(help="The encoding, for a file that needs it.")]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet, by name or number.")]


def predict(
    run: Saved,
    data: NewRows,
    output: Annotated[
        Path | None,
        typer.Option(
            "-o",
            "--output",
            "--out",
            metavar="FILE",
            help="A .csv, .csv.gz, .tsv, .xlsx or .parquet file. By default, standard output.",
        ),
    ] = None,
    interval: Annotated[
        float | None,
        typer.Option(metavar="LEVEL", help="In regression, add low and high at a level, like 0.9."),
    ] = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    trust: Trust = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Add a saved model's predictions to a table."""
    if output and _is_same_file(output.expanduser(), data.expanduser()):
        raise ConfigError(f"{output} is the file that is being read. Name another one after -o.")

    from fitrank.predictor import load_model, predicted_pieces
    from fitrank.tables import write_pieces

    model = load_model(run, trust or ())
    try:
        write_pieces(predicted_pieces(model, data, interval, encoding, sheet, log.info), output)
    except BrokenPipeError:
        # A reader such as `head` has all that it wants. Python would flush once more at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return
    if output and str(output) != "-":
        log.info("Predictions: %s", output)


def _is_same_file(first: Path, second: Path) -> bool:
    try:
        return first.samefile(second)
    except OSError:
        return False
