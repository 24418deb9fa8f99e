"""`fitrank score`: rank any systems' outputs."""

import logging
from pathlib import Path
from typing import Annotated, Any

import typer
lazy from rich.console import Console
lazy from rich.table import Column, Table

from fitrank.cli import completion
from fitrank.cli.console import Quiet, Verbose, log
from fitrank.cli.predict import Encoding, Sheet
from fitrank.errors import ConfigError
lazy from fitrank import systems
lazy from fitrank.config import load_decision
lazy from fitrank.metrics import get_metric
lazy from fitrank.runs import check_free, new_folder
lazy from fitrank.tables import is_url


def _option(field: str, takes: str | None, text: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, metavar=takes, help=f"{field}: {text}", show_default=False)


_METRIC = typer.Option(
    "--metric",
    "-m",
    metavar="NAME",
    help="May repeat. The first one ranks.",
    autocompletion=completion.metrics,
)
Metrics = Annotated[list[str] | None, _METRIC]
Out = Annotated[
    Path | None,
    typer.Option(metavar="DIR", help="A new folder for the leaderboard and the verdict."),
]
Resamples = Annotated[
    int,
    typer.Option("--resamples", metavar="N", min=20, max=100_000, help="For ties and intervals."),
]
Seed = Annotated[int, typer.Option(metavar="N", min=0, help="Seeds the resamples.")]
Weight = Annotated[str | None, _option("Tables", "COLUMN", "the truth's column of row weights.")]
Group = Annotated[str | None, _option("Tables", "COLUMN", "rows that belong together.")]
NoGroup = Annotated[
    bool, _option("Tables", None, "do not group by an identifier that repeats.", "--no-group")
]
Time = Annotated[str | None, _option("Tables", "COLUMN", "resample stretches of this time.")]


def scoring_options(context: typer.Context, *others: str) -> dict[str, Any]:
    """The options that were typed, but for `others`, as the Python functions take them."""
    skipped = ("metric", "out", "quiet", "verbose", *others)
    options = {
        k: v for k, v in context.params.items() if k not in skipped and v not in (None, (), [])
    }
    if options.pop("no_group"):
        if "group" in options:
            raise ConfigError("Give --group or --no-group, not both.")
        options["group"] = False
    if "costs" in options:
        options["costs"] = load_decision(options["costs"]).costs
    if "types" in options:
        options["types"] = types = dict(each.rpartition("=")[::2] for each in options["types"])
        if "" in types:
            raise ConfigError(
                f"--type {types['']} names no column. As in: --type price=decimal-comma"
            )
    return options


def present(board: systems.Leaderboard, out: Path | None) -> None:
    """Save the leaderboard, if there is a folder for it, and print it."""
    if out:
        with new_folder(out) as folder:
            systems.save(board, folder)
    header, *rows = systems.cells(board)
    table = Table(*(Column(name, overflow="fold") for name in header), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*row)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000
    console.print(table, "")
    console.print(*systems.sentences(board), sep="\n")
    if log.isEnabledFor(logging.INFO):
        console.print("\nThe ranges are 95% intervals.", *board.notes, sep="\n")


def score(
    context: typer.Context,
    files: Annotated[
        list[str],
        typer.Argument(metavar="FILE", help="The truth, then each system's output."),
    ],
    metric: Annotated[list[str], _METRIC],
    out: Out = None,
    no_truth: Annotated[
        bool,
        typer.Option("--no-truth", help="Every file is an output, as for mean and perplexity."),
    ] = False,
    n_resamples: Resamples = 1000,
    seed: Seed = 0,
    target: Annotated[
        str | None,
        _option("Tables", "COLUMN", "the column of the truth, or for mean of the scores."),
    ] = None,
    positive: Annotated[str | None, _option("Tables", "CLASS", "the class that matters.")] = None,
    id: Annotated[str | None, _option("Tables", "COLUMN", "match rows by this column.")] = None,
    weight: Weight = None,
    group: Group = None,
    no_group: NoGroup = False,
    time: Time = None,
    costs: Annotated[
        Path | None, _option("Tables", "FILE", "a file with a decision section.")
    ] = None,
    missing: Annotated[
        list[str] | None, _option("Tables", "TEXT", "the spellings that mean missing. May repeat.")
    ] = None,
    types: Annotated[
        list[str] | None,
        _option("Tables", "COLUMN=TYPE", "a type, as in data.types. May repeat.", "--type"),
    ] = None,
    query: Annotated[
        list[str] | None, _option("Tables", "SQL", "the rows of a database. One for each, in turn.")
    ] = None,
    sheet: Sheet = None,
    encoding: Encoding = None,
    reference: Annotated[
        list[Path] | None, _option("Text", "FILE", "a further truth. May repeat.")
    ] = None,
    ignore_case: Annotated[
        bool | None,
        _option(
            "Text", None, "by default, only trn files ignore case.", "--ignore-case/--keep-case"
        ),
    ] = None,
    all_judged: Annotated[
        bool,
        _option(
            "Search", None, "score exactly the judged queries, 0 if unanswered.", "--all-judged"
        ),
    ] = False,
    data_range: Annotated[
        float | None, _option("Images", "SPAN", "the span of pixel values.")
    ] = None,
    network: Annotated[
        str | None,
        _option("Images", "MODEL", "the Hugging Face model that reads generated images."),
    ] = None,
    quiet: Quiet = False,
    verbose: Verbose = False,
) -> None:
    """Score and rank any systems' outputs, with ties and intervals."""
    metrics = [get_metric(name) for name in metric]
    for each in metrics:
        if no_truth and each.needs_truth:
            raise ConfigError(f"{each.name} needs the truth. Give it first, without --no-truth.")
    if not no_truth and not any(each.needs_truth for each in metrics):
        raise ConfigError(f"{metrics[0].name} has no truth. Add --no-truth, and give only outputs.")
    paths = [each if is_url(each) else Path(each) for each in files]
    truths, outputs = ([], paths) if no_truth else ([paths[0], *(reference or ())], paths[1:])
    if not outputs:
        raise ConfigError("Give the truth and then at least one system's output.")
    options = scoring_options(context, "files", "no_truth", "reference", "n_resamples", "seed")
    named = dict(zip(systems.system_names(outputs), outputs, strict=True))
    sources = systems.make_sources(truths, named, **options)
    if out:
        check_free(out)
    present(systems.rank_systems(sources, metrics, n_resamples, seed), out)
