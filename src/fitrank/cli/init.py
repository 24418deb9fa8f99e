"""`fitrank init`: a starter file for a table."""

import re
import sys
from dataclasses import replace
from pathlib import Path
from shlex import quote
from typing import Annotated, Any

import typer

from fitrank.cli.console import Quiet, Verbose, log
from fitrank.cli.options import Positive, Query, TaskName, naming_options, table_key
from fitrank.errors import ConfigError
lazy from fitrank.cli import questions
lazy from fitrank.config import from_mapping, write_starter
lazy from fitrank.data import Dataset, Roles, list_classes, make_dataset
lazy from fitrank.decisions import CostSpec, Policy
lazy from fitrank.decisions import refusal as decision_refusal
lazy from fitrank.metrics import Advice, Truth, advise, get_metric, refusal
lazy from fitrank.tables import ReadOptions, load_dataset, read_table, replacing, without_password

_MISTAKE_HELP = (
    "Which mistake costs the most? For classes: any, miss, false-alarm, both, costs, order, "
    "probability. For numbers: large, typical, percent, ratio, costs. Asked on a terminal."
)
_COST_HELP = (
    "What a mistake costs; repeat it. As in false_negative=5, false_negative=0.6*amount, "
    "under=2, or cat:dog=3 with more than two classes."
)


def init(
    data: Annotated[
        str,
        typer.Option(
            metavar="FILE", help="A table, a database, or an embedded table such as iris."
        ),
    ],
    target: Annotated[str, typer.Option(metavar="COLUMN", help="The column to predict.")],
    query: Query = None,
    task: TaskName = None,
    mistake: Annotated[str | None, typer.Option(metavar="ANSWER", help=_MISTAKE_HELP)] = None,
    positive: Positive = None,
    cost: Annotated[list[str] | None, typer.Option(metavar="NAME=COST", help=_COST_HELP)] = None,
    output: Annotated[
        Path, typer.Option("--output", "-o", metavar="FILE", help="The file to write.")
    ] = Path("fitrank.yaml"),
    force: Annotated[bool, typer.Option("--force", help="Replace the file if it exists.")] = False,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Write a commented configuration that runs as it is."""
    if output.exists() and Path(data).exists() and output.samefile(data):
        raise ConfigError(f"{output} is the table itself. Give -o another name.")
    if output.exists() and not force:
        raise ConfigError(f"{output} exists. Pass --force to replace it, or -o for another name.")
    if cost and mistake not in (None, "costs"):
        raise ConfigError(f"--cost ranks by cost, and --mistake {mistake} does not. Keep one.")
    of_classes = positive is not None or questions.are_about_classes(mistake, cost or [])
    with naming_options(["task", "data.target", "data.positive", "data.query"]):
        source, dataset = _read(
            data, query, Roles(target, task, positive, wants_classes=of_classes)
        )
        dataset, advice, costs = _settle(dataset, "costs" if cost else mistake, cost or [])
    found, about = dataset.target, list(dataset.notes[:1] if task is None else ())
    shown = without_password(data)
    section: dict[str, Any] = {
        source: shown,
        **({"query": query} if query else {}),
        "target": target,
    }
    if len(found.classes):
        about.append(f"Its classes: {list_classes(found.classes.tolist(), found.counts.tolist())}.")
    if found.positive is not None:
        section["positive"] = found.positive_label
    name = re.sub(r"\W+", "_", Path(shown).name.partition(".")[0])[:40].strip("_") or "fitrank"
    about_target = " ".join(about) or f'"{target}" holds numbers.'
    text = write_starter(name, section, found.task, about_target, advice, costs)
    try:
        with replacing(output) as file:
            file.write(text.encode())
    except OSError as error:
        raise ConfigError(f"Cannot write {output}: {error.strerror}. Give another -o.") from None
    log.info("%s\nThe metric is %s. %s", about_target, advice.primary, advice.reason)
    if shown != data:
        log.warning(
            "The password is not written. Add it to data.path, or use the driver's own "
            "setting, such as PGPASSWORD."
        )
    typer.echo(f"Wrote {output}. Next: fitrank run {quote(str(output))}")


def _on_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def _read(data: str, query: str | None, roles: Roles) -> tuple[str, Dataset]:
    """The key of `data` that names the table, and the table."""
    key, target, task = table_key(data), roles.target, roles.task
    source = from_mapping({"data": {key: data, "query": query, "target": target}, "task": task})
    source.check()
    # Another column's spelling is settled in the file, so it must not stop the file being written.
    table = (
        load_dataset(data)
        if key == "dataset"
        else read_table(data, ReadOptions(target=target, query=query), only=[target])
    )
    return key, make_dataset(table, replace(roles, task=source.config.task))


def _settle(
    dataset: Dataset, mistake: str | None, costs: list[str]
) -> tuple[Dataset, Advice, CostSpec | None]:
    """Ask for whatever the options leave open, where there is someone to ask."""
    target, asking = dataset.target, _on_terminal()
    if mistake is None and asking:
        mistake = questions.until_valid(lambda: _ask_mistake(dataset))
    about_one = mistake in (*questions.ABOUT_ONE_CLASS, "costs") and len(target.classes) == 2
    if about_one and target.positive is None:
        if not asking:
            listed = list_classes(target.classes.tolist(), target.counts.tolist())
            raise ConfigError(f'"{mistake}" is about one class. Name it with --positive: {listed}.')
        chosen = questions.until_valid(lambda: questions.ask_positive(target))
        dataset = replace(dataset, target=replace(target, positive=chosen))
    if mistake != "costs" or costs:
        return dataset, *_advise(dataset, mistake, costs if mistake == "costs" else None)
    if not asking:
        raise ConfigError(f"--mistake costs needs --cost, as in: {questions.cost_example(target)}")
    return dataset, *questions.until_valid(
        lambda: _advise(dataset, "costs", questions.ask_costs(dataset.target))
    )


def _ask_mistake(dataset: Dataset) -> str:
    mistake = questions.ask_mistake(dataset.target)
    if mistake != "costs" and not len(dataset.target.classes):
        _advise(dataset, mistake, None)
    return mistake


def _advise(
    dataset: Dataset, mistake: str | None, answers: list[str] | None
) -> tuple[Advice, CostSpec | None]:
    """The metrics and the costs, refused now if the run would refuse them."""
    target, classes = dataset.target, dataset.target.classes.tolist()
    spec = None if answers is None else questions.read_costs(answers, target)
    costs = spec.resolve(classes, target.positive, dataset.table.frame) if spec else None
    truth = Truth(target.values, len(classes), target.positive, costs=costs)
    advice = advise(truth, mistake)
    metric = get_metric(advice.primary)
    unfit = refusal(metric, truth, classes, target.name, "--positive")
    if reason := unfit or decision_refusal(Policy(), metric, truth, classes):
        raise ConfigError(reason)
    return advice, spec
