"""`fitrank rerank`."""

from pathlib import Path
from typing import Annotated

import typer

from fitrank.cli.console import Quiet, Trust, Verbose
from fitrank.cli.options import MetricName, NoCache, Out, Positive
from fitrank.cli.run import deliver
from fitrank.errors import ConfigError
lazy from fitrank import benchmark
lazy from fitrank.config import load_decision
lazy from fitrank.runs import check_free, dated_folder, read_results


def rerank(
    run: Annotated[Path, typer.Argument(help="A results folder.")],
    metric: MetricName = None,
    positive: Positive = None,
    costs: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A file with a decision section.")
    ] = None,
    no_refit: Annotated[
        bool, typer.Option("--no-refit", help="Leave empty the test scores that need a fit.")
    ] = False,
    out: Out = None,
    no_cache: NoCache = False,
    trust: Trust = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Rank a run again from its stored predictions."""
    if not (metric or costs or positive):
        raise ConfigError("Say what changes: --metric, --costs or --positive.")

    if out:
        check_free(out)
    again = benchmark.rerank(
        read_results(run, trust or ()),
        metric,
        positive=positive,
        decision=load_decision(costs) if costs else None,
        refit=not no_refit,
        cache=not no_cache,
    )
    name = again.scoring.config.project.name
    deliver(again, out or dated_folder(run.absolute().parent, name))
