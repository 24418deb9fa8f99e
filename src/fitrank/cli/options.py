"""The options that stand for keys of a configuration."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, get_args

import typer

from fitrank.cli import completion
from fitrank.errors import OPTIONS, ConfigError, FitRankError
lazy from fitrank.config import (
    Data,
    DatasetName,
    Decision,
    Evaluation,
    Source,
    from_mapping,
    load_config,
)
lazy from fitrank.tables import without_password

Out = Annotated[Path | None, typer.Option(metavar="DIR", help="The results folder to write.")]
NoCache = Annotated[bool, typer.Option("--no-cache", help="Neither read nor write the cache.")]
Positive = Annotated[str | None, typer.Option(metavar="CLASS", help="The class that matters.")]
Query = Annotated[
    str | None, typer.Option(metavar="SQL", help="The query that gives a database's rows.")
]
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

# Any other option is the last part of its key.
_SHORTENED = frozendict(test_data="test", primary_metric="metric")
_OTHER_KEYS = "A key that has no option goes in a configuration, which `fitrank init` starts."


def table_key(name: str) -> str:
    """The key of `data` that this name is a value for. A file comes before an embedded table."""
    return "dataset" if name in get_args(DatasetName) and not Path(name).is_file() else "path"


@contextmanager
def configured(file: str, options: Mapping[str, Any]) -> Iterator[Source]:
    """The configuration for a file or a table, with `options` by key, None being not given.

    Inside the block, errors name the options that were or can be typed.
    """
    typed = {name: value for name, value in options.items() if value is not None}
    key = table_key(file)
    is_table = "data.target" in typed or key == "dataset"
    if file.lower().endswith((".yaml", ".yml")) or not (is_table or typed):
        with naming_options(typed):
            yield load_config(file, typed)
        return
    if not is_table:
        shown = without_password(file)
        raise ConfigError(f"Name the column to predict: fitrank run {shown} --target COLUMN")
    try:
        with naming_options(options):
            yield from_mapping({}, typed | {f"data.{key}": file})
    except FitRankError as error:
        if any(name in str(error) for name in _keys() if name not in options):
            raise type(error)(f"{error}\n{_OTHER_KEYS}") from None
        raise


@contextmanager
def naming_options(keys: Iterable[str]) -> Iterator[None]:
    """Inside the block, messages call these keys by their options."""
    with OPTIONS.set({name: _option(name.rpartition(".")[2]) for name in keys}):
        yield


def _option(word: str) -> str:
    return f"--{_SHORTENED.get(word, word).replace('_', '-')}"


def _keys() -> Iterator[str]:
    for name, section in (("data", Data), ("evaluation", Evaluation), ("decision", Decision)):
        yield from (f"{name}.{key}" for key in section.model_fields)
