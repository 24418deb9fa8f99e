"""`fitrank compare`: rank saved models on the same labelled rows."""

from pathlib import Path
from typing import Annotated

import typer

from fitrank.cli import score
from fitrank.cli.console import Quiet, Trust, Verbose
from fitrank.cli.options import Positive, Query
from fitrank.cli.predict import Encoding, Sheet
lazy from fitrank.runs import check_free
lazy from fitrank.systems import rank_models


def compare(
    context: typer.Context,
    runs: Annotated[
        list[str], typer.Argument(metavar="RUN", help="Results folders or model files.")
    ],
    data: Annotated[
        str,
        typer.Option(
            "--data", metavar="FILE", help="Rows with labels, that no model was trained on."
        ),
    ],
    metric: score.Metrics = None,
    out: score.Out = None,
    target: Annotated[
        str | None, typer.Option(metavar="COLUMN", help="The truth, if it has another name.")
    ] = None,
    positive: Positive = None,
    costs: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A decision section whose costs score every model."),
    ] = None,
    weight: score.Weight = None,
    group: score.Group = None,
    no_group: score.NoGroup = False,
    time: score.Time = None,
    n_resamples: score.Resamples = 1000,
    seed: score.Seed = 0,
    query: Query = None,
    encoding: Encoding = None,
    sheet: Sheet = None,
    trust: Trust = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Rank saved models on the same new labelled rows."""
    if out:
        check_free(out)
    options = score.scoring_options(context, "runs", "data")
    score.present(rank_models(runs, data, metric, **options), out)
