"""`fitrank score`: rank any systems' outputs."""

import logging
import math
import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from fitrank.cli import completion
from fitrank.cli.console import Quiet, Verbose, log
from fitrank.cli.predict import Encoding, Sheet
from fitrank.errors import ConfigError

if TYPE_CHECKING:
    from fitrank.ranking import Interval
    from fitrank.systems import Leaderboard


def _option(field: str, takes: str | None, text: str, *names: str) -> typer.models.OptionInfo:
    return typer.Option(*names, metavar=takes, help=f"{field}: {text}", show_default=False)


def system_names(paths: list[Path]) -> list[str]:
    """The files' names, with as much of their paths as it takes to tell them apart."""
    whole = [Path(os.path.abspath(path)) for path in paths]  # noqa: PTH100
    if len(set(whole)) < len(whole):
        twice = next(path for path in whole if whole.count(path) > 1)
        raise ConfigError(f"{twice} is given twice. Give each output once.")
    for names in (
        [path.name if path.is_dir() else path.stem for path in whole],
        [path.name for path in whole],
        ["/".join(path.parts[-2:]) for path in whole],
    ):
        if len(set(names)) == len(names):
            return names
    return [path.as_posix() for path in paths]


def _types(given: list[str]) -> dict[str, str]:
    types = dict(each.rpartition("=")[::2] for each in given)
    if "" in types:
        raise ConfigError(f"--type {types['']} names no column. As in: --type price=decimal-comma")
    return types


def _shown(score: Interval) -> str:
    value = f"{score.value:.6g}"
    return value if math.isnan(score.low) else f"{value} ({score.low:.4g} to {score.high:.4g})"


def _conclusion(board: Leaderboard) -> str:
    metric, (best, *others) = board.metrics[0], board.entries
    direction = "higher" if metric.greater_is_better else "lower"
    text = f"{metric.name} {_shown(best.scores[metric.name])}; {direction} is better"
    if not others:
        return f"{best.system} scores {text}. {metric.lazy}"
    if tied := [entry.system for entry in others if entry.tied]:
        gap = f"The data cannot tell it from {', '.join(tied)}."
        gap += f" Expect {_shown(board.expected)} on new data."
    elif math.isnan(best.scores[metric.name].low):
        gap = "Whether its lead is more than noise cannot be judged."
    else:
        gap = "Its lead is more than noise."
    return f"{best.system} ranks first, with {text}. {gap} {metric.lazy}"


def _show(board: Leaderboard) -> None:
    from rich.console import Console
    from rich.table import Column, Table

    names = ("rank", "system", "tied", *(metric.name for metric in board.metrics))
    table = Table(*(Column(name, overflow="fold") for name in names), box=None, pad_edge=False)
    for rank, entry in enumerate(board.entries, 1):
        scores = map(_shown, entry.scores.values())
        table.add_row(str(rank), entry.system, "yes" if entry.tied else "no", *scores)
    console = Console(markup=False, highlight=False, emoji=False)
    if not console.is_terminal:
        console.width = 1000
    console.print(table, "")
    console.print(_conclusion(board).strip())
    for entry in board.entries:
        for name, details in entry.details.items():
            figures = (f"{k.replace('_', ' ')} {round(v, 6):,}" for k, v in details.items())
            console.print(f"{entry.system}, {name}: {', '.join(figures)}")
    if log.isEnabledFor(logging.INFO):
        console.print("\nThe ranges are 95% intervals.", *board.notes, sep="\n")


def score(
    files: Annotated[
        list[Path],
        typer.Argument(metavar="FILE", help="The truth, then each system's output."),
    ],
    metric: Annotated[
        list[str],
        typer.Option(
            "--metric",
            "-m",
            metavar="NAME",
            help="May repeat. The first one ranks.",
            autocompletion=completion.metrics,
        ),
    ],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="A new folder for the leaderboard and the verdict."),
    ] = None,
    no_truth: Annotated[
        bool, typer.Option("--no-truth", help="Every file is an output, as for perplexity.")
    ] = False,
    resamples: Annotated[
        int, typer.Option(metavar="N", min=20, max=100_000, help="For ties and intervals.")
    ] = 1000,
    seed: Annotated[int, typer.Option(metavar="N", min=0, help="Seeds the resamples.")] = 0,
    target: Annotated[str | None, _option("Tables", "COLUMN", "the column of the truth.")] = None,
    positive: Annotated[str | None, _option("Tables", "CLASS", "the class that matters.")] = None,
    id_: Annotated[
        str | None, _option("Tables", "COLUMN", "match rows by this column.", "--id")
    ] = None,
    weight: Annotated[
        str | None, _option("Tables", "COLUMN", "the truth's column of row weights.")
    ] = None,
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
    from fitrank.metrics import get_metric
    from fitrank.runs import check_free, new_folder
    from fitrank.systems import make_sources, rank_systems

    metrics = [get_metric(name) for name in metric]
    for each in metrics:
        if no_truth and each.needs_truth:
            raise ConfigError(f"{each.name} needs the truth. Give it first, without --no-truth.")
    if not no_truth and not any(each.needs_truth for each in metrics):
        raise ConfigError(f"{metrics[0].name} has no truth. Add --no-truth, and give only outputs.")
    truths, outputs = ([], files) if no_truth else ([files[0], *(reference or ())], files[1:])
    if not outputs:
        raise ConfigError("Give the truth and then at least one system's output.")
    options: dict[str, object] = {"network": network} if network else {}
    if costs:
        from fitrank.config import load_decision

        options["costs"] = load_decision(costs).costs
    sources = make_sources(
        truths,
        dict(zip(system_names(outputs), outputs, strict=True)),
        target=target,
        positive=positive,
        id=id_,
        weight=weight,
        missing=missing,
        types=_types(types or []),
        sheet=sheet,
        encoding=encoding,
        ignore_case=ignore_case,
        all_judged=all_judged,
        data_range=data_range,
        **options,
    )
    if out:
        check_free(out)
    board = rank_systems(sources, metrics, resamples, seed)
    if out:
        from fitrank.systems import save

        with new_folder(out) as folder:
            save(board, folder)
    _show(board)
