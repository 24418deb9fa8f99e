"""The exceptions that users see, and the words that they share."""

from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from importlib import import_module
from types import ModuleType
lazy from difflib import get_close_matches
lazy from importlib import metadata

lazy from packaging.requirements import Requirement

OPTIONS: ContextVar[Mapping[str, str]] = ContextVar("options", default=frozendict())
"""The command's option for each key, while options stand in for a configuration."""

READING_OPTIONS: frozendict[str, str] = frozendict(
    {f"data.{name}": f"--{name}" for name in ("missing", "sheet", "encoding", "query")}
    | {"data.types": "--type", "data.exclude": ""}
)
"""For a command that reads a table and has no configuration. It can exclude no column."""


class FitRankError(Exception):
    """A problem that the user can fix. The message says what was found and what to do."""

    exit_code = 1


class ConfigError(FitRankError):
    """The configuration or the command is wrong."""


class DataError(FitRankError):
    """A table, a file of outputs, a model or a results folder cannot be used."""

    exit_code = 2


class SearchError(FitRankError):
    """Every candidate failed."""

    exit_code = 3


def key(name: str) -> str:
    """A key of the configuration as the user would type it: data.positive, or --positive."""
    return OPTIONS.get().get(name, name)


def printable(text: str, keep: str = "") -> str:
    """A user's text with a space for each control character, other than those to `keep`."""
    return "".join(c if c.isprintable() or c in keep else " " for c in text)


def nearest(name: object, valid: Iterable[str]) -> str:
    """A sentence that names the closest valid name, or the choices when none is close."""
    choices = {choice.casefold(): choice for choice in valid}
    if close := get_close_matches(str(name).casefold(), choices, n=1, cutoff=0.5):
        return f'Did you mean "{choices[close[0]]}"?'
    shown = list(choices.values())
    return f"Choose from: {', '.join(shown[:20])}{', ...' if len(shown) > 20 else ''}."


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional library, or say which extra brings it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ConfigError(
            f"{purpose} needs {module.partition('.')[0]}, which comes with the {extra} extra. "
            f"Run: pip install {_requirements(extra)}"
        ) from error


def _requirements(extra: str) -> str:
    """The extra's own libraries, since a wheel or a git URL leaves no folder to install from."""
    try:
        declared = [Requirement(line) for line in metadata.requires("fitrank") or ()]
    except metadata.PackageNotFoundError:
        declared = []
    wanted = [each for each in declared if each.marker and each.marker.evaluate({"extra": extra})]
    return " ".join(f'"{each.name}{each.specifier}"' for each in wanted) or f'".[{extra}]"'
