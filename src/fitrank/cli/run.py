"""`fitrank run` and `fitrank validate`."""

import logging
from contextlib import nullcontext
from pathlib import Path
from time import monotonic
from typing import TYPE_CHECKING, Annotated, Any

import typer

from fitrank.cli import completion
from fitrank.cli.console import Quiet, Verbose, log
from fitrank.cli.shortcut import in_terms_of_options, table_key
from fitrank.errors import ConfigError

if TYPE_CHECKING:
    from fitrank.benchmark import Plan
    from fitrank.config import Source
    from fitrank.runs import Run

# Python's own start and exit, which a time budget covers too.
_START_UP_S = 0.2

Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The results folder to write.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
Positive = Annotated[str | None, typer.Option(metavar="CLASS", help="The class that matters.")]
TaskName = Annotated[
    str | None,
    typer.Option(
        metavar="KIND", help="classification or regression.", autocompletion=completion.tasks
    ),
]
MetricName = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="The metric that ranks.", autocompletion=completion.metrics),
]


def _column(help: str) -> Any:
    return typer.Option(metavar="COLUMN", help=help)


def run(
    file: Annotated[
        Path,
        typer.Argument(
            help="A configuration, a table (with --target), or an embedded one like iris."
        ),
    ],
    target: Annotated[str | None, _column("The column to predict.")] = None,
    task: TaskName = None,
    metric: MetricName = None,
    positive: Positive = None,
    exclude: Annotated[list[str] | None, _column("A column to leave out. Repeatable.")] = None,
    group: Annotated[str | None, _column("Keep each group on one side of every split.")] = None,
    time: Annotated[str | None, _column("Train on the past, and test on the latest rows.")] = None,
    time_budget: Annotated[
        str | None, typer.Option(metavar="SECONDS", help="For the whole command.")
    ] = None,
    out: Out = None,
    no_cache: NoCache = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Tune and rank models on a table, and save the best."""
    started = monotonic() - _START_UP_S
    data = {
        "target": target,
        "positive": positive,
        "exclude": exclude,
        "group": group,
        "time": time,
    }
    evaluation = {"primary_metric": metric, "time_budget": time_budget}
    source = _source(file, {"data": data, "task": task, "evaluation": evaluation})
    project = source.config.project

    from fitrank.runs import check_free, dated_folder
    from fitrank.search import start_ahead

    check_free(out or Path(project.output_dir) / f".{project.name}")
    if not (source.problems or project.cluster):
        start_ahead(project.n_jobs)

    with nullcontext() if _is_configuration(file) else in_terms_of_options():
        plan = _plan(source)

    from fitrank.benchmark import run_plan
    from fitrank.report import progress_bar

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
    from fitrank.config import load_config
    from fitrank.report import wrapped

    plan = _plan(load_config(config))
    for finding in plan.data.findings:
        typer.echo(wrapped(f"[{finding.code}] {finding.message}", "  "))
    typer.echo(f"{config} is valid.")


def deliver(finished: Run, folder: Path) -> None:
    """Show the summary, and write the results folder."""
    from fitrank.benchmark import export
    from fitrank.predictor import Absent
    from fitrank.report import summary

    try:
        export(finished, folder)
    finally:
        typer.echo(summary(finished))
    if finished.cached_trials:
        log.info("The cache answered %s fits.", f"{finished.cached_trials:,}")
    for row in finished.leaderboard:
        if row["notes"]:
            log.debug("%s: %s", row["model"], row["notes"])
    if isinstance(finished.model, Absent):
        log.warning("No model is saved. %s", finished.model.reason)
    typer.echo(f"\nResults: {folder}")


def _is_configuration(file: Path) -> bool:
    return file.suffix.lower() in (".yaml", ".yml")


def _source(file: Path, given: dict[str, Any]) -> Source:
    from fitrank.config import from_mapping, load_config

    options = [given["task"], *given["data"].values(), *given["evaluation"].values()]
    if _is_configuration(file) and any(options):
        raise ConfigError(
            f"{file} is a configuration, so options such as --target, --metric and "
            "--time-budget belong inside it."
        )
    key = table_key(str(file))
    if given["data"]["target"] or key == "dataset":
        data = {name: value for name, value in given["data"].items() if value is not None}
        return from_mapping(given | {"data": data | {key: str(file)}})
    if any(options):
        raise ConfigError(f"Name the column to predict: fitrank run {file} --target COLUMN")
    return load_config(file)


def _plan(source: Source) -> Plan:
    from fitrank.benchmark import Rows, plan_run
    from fitrank.report import wrapped

    plan = plan_run(source, Rows())
    splits, facts = plan.scoring.splits, plan.data
    settings = sum(len(unfitted.settings) for unfitted in plan.candidates)
    size = (
        f"{facts.source}: {len(splits.train):,} training rows, {len(splits.test):,} test rows, "
        f"{len(facts.inputs):,} columns. Candidates: {len(plan.candidates)}. "
        f"Settings: {settings:,}."
    )
    for line in (size, *facts.choices):
        log.info("%s", wrapped(line, "  "))
    log.info("")
    return plan
