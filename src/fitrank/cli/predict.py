"""`fitrank predict`."""

import os
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from fitrank.cli.console import Quiet, Trust, Verbose, log
from fitrank.cli.options import Query
from fitrank.errors import OPTIONS, READING_OPTIONS, ConfigError
lazy from fitrank.predictor import Extras, are_predictions, open_model, predicted_pieces
lazy from fitrank.tables import write_pieces

Saved = Annotated[Path, typer.Argument(help="A results folder or a model file.")]
NewRows = Annotated[
    str,
    typer.Argument(help="The rows: a file, a folder, a glob, a database, or - for standard input."),
]
Encoding = Annotated[str | None, typer.Option(help="The encoding, for a file that needs it.")]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet, by name or number.")]
Level = Annotated[
    float | None,
    typer.Option(metavar="LEVEL", help="In regression, add low and high at a level, like 0.9."),
]
Reasons = Annotated[
    int, typer.Option(metavar="N", help="Add the N columns that moved each prediction most.")
]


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
    interval: Level = None,
    reasons: Reasons = 0,
    force: Annotated[
        bool, typer.Option("--force", help="Replace a file that does not hold predictions.")
    ] = False,
    query: Query = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    trust: Trust = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Add a saved model's predictions to a table."""
    if output and _is_same_file(output.expanduser(), Path(data).expanduser()):
        raise ConfigError(f"{output} is the file that is being read. Name another one after -o.")
    model = open_model(run, trust or ())
    options = replace(model.card.read_options, encoding=encoding, sheet=sheet, query=query)
    pieces = predicted_pieces(model, data, options, Extras(interval, reasons))
    may_replace = None if force else partial(are_predictions, card=model.card)
    try:
        with OPTIONS.set(READING_OPTIONS):
            write_pieces(pieces, output, may_replace)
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
