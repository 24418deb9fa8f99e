"""`fitrank run` and `fitrank validate`."""

import logging
from pathlib import Path
from time import monotonic
from typing import Annotated, Any

import typer

from fitrank.cli.console import Quiet, Verbose, log
from fitrank.cli.options import MetricName, NoCache, Out, Positive, Query, TaskName, configured
lazy from fitrank.benchmark import Frames, Plan, export, plan_run, run_plan
lazy from fitrank.config import Source, load_config
lazy from fitrank.report import progress_bar, summary, wrapped
lazy from fitrank.runs import Run, check_free, dated_folder
lazy from fitrank.search import start_ahead

# Python's own start and exit, which a time budget covers too.
_START_UP_S = 0.2


def _option(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help)


def run(
    file: Annotated[
        str,
        typer.Argument(
            help="A configuration, a table or database (with --target), or an embedded table "
            "like iris. Beside a configuration, an option overrides its key."
        ),
    ],
    target: Annotated[str | None, _option("COLUMN", "The column to predict.")] = None,
    task: TaskName = None,
    metric: MetricName = None,
    positive: Positive = None,
    exclude: Annotated[
        list[str] | None, _option("COLUMN", "A column to leave out. Repeatable.")
    ] = None,
    group: Annotated[
        str | None, _option("COLUMN", "Keep each group on one side of every split.")
    ] = None,
    time: Annotated[
        str | None, _option("COLUMN", "Train on the past, and test on the latest rows.")
    ] = None,
    split: Annotated[
        str | None, _option("KIND", "auto looks for groups and time, and random does not.")
    ] = None,
    weight: Annotated[str | None, _option("COLUMN", "The weight of each row.")] = None,
    test: Annotated[str | None, _option("FILE", "Test on this table, and not on a share.")] = None,
    query: Query = None,
    time_budget: Annotated[str | None, _option("SECONDS", "For the whole command.")] = None,
    out: Out = None,
    no_cache: NoCache = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Tune and rank models on a table, and save the best."""
    started = monotonic() - _START_UP_S
    options = {
        "task": task,
        "data.target": target,
        "data.positive": positive,
        "data.exclude": exclude,
        "data.group": group,
        "data.time": time,
        "data.weight": weight,
        "data.query": query,
        "evaluation.split": split,
        "evaluation.test_data": test,
        "evaluation.primary_metric": metric,
        "evaluation.time_budget": time_budget,
    }
    with configured(file, options) as source:
        project = source.config.project
        check_free(out or Path(project.output_dir) / f".{project.name}")
        if not (source.problems or project.cluster):
            start_ahead(project.n_jobs)
        plan = _plan(source)
    try:
        with progress_bar(log.isEnabledFor(logging.INFO)) as progress:
            finished = run_plan(plan, started, not no_cache, progress)
    except KeyboardInterrupt:
        kept = "" if no_cache else " Finished trials are kept: the same command carries on."
        log.warning("Interrupted.%s", kept)
        raise
    deliver(finished, out or dated_folder(project.output_dir, project.name))


def validate(
    config: Annotated[Path, typer.Argument(help="The configuration.")],
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Check a configuration against its data, and fit nothing."""
    for finding in _plan(load_config(config)).data.findings:
        typer.echo(wrapped(f"[{finding.code}] {finding.message}", "  "))
    typer.echo(f"{config} is valid.")


def deliver(finished: Run, folder: Path) -> None:
    """Show the summary, and write the results folder."""
    try:
        export(finished, folder)
    finally:
        typer.echo(summary(finished))
    if finished.cached_trials:
        log.info("The cache answered %s fits.", f"{finished.cached_trials:,}")
    for row in finished.leaderboard:
        if row["notes"]:
            log.debug("%s: %s", row["model"], row["notes"])
    if not finished.model:
        log.warning("No model is saved. %s", finished.model.reason)
    typer.echo(f"\nResults: {folder}")


def _plan(source: Source) -> Plan:
    plan = plan_run(source, Frames())
    splits, data = plan.scoring.splits, plan.data
    settings = sum(len(candidate.settings) for candidate in plan.candidates)
    blend = ", and a blend if it helps" if plan.scoring.config.evaluation.blend else ""
    size = (
        f"{data.source}: {len(splits.train):,} training rows, {len(splits.test):,} test rows, "
        f"{len(data.inputs):,} column{'s' * (len(data.inputs) != 1)}. "
        f"Candidates: {len(plan.candidates)}{blend}. "
        f"Settings: {settings:,}."
    )
    for line in (size, *data.choices):
        log.info("%s", wrapped(line, "  "))
    log.info("")
    return plan
