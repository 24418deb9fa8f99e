"""Messages, which go to stderr, and the options that say how many there are."""

import logging
from typing import Annotated

import typer

from fitrank.errors import printable
lazy from fitrank.tables import hide_passwords

log = logging.getLogger("fitrank")


def _quiet(wanted: bool) -> None:
    if wanted:
        log.setLevel(logging.WARNING)


def _verbose(wanted: bool) -> None:
    if wanted:
        log.setLevel(logging.DEBUG)


# Both are accepted before the command and after it.
Quiet = Annotated[
    bool, typer.Option("-q", "--quiet", callback=_quiet, help="No progress and no messages.")
]
Verbose = Annotated[bool, typer.Option("-v", "--verbose", callback=_verbose, help="More messages.")]
Trust = Annotated[
    list[str] | None,
    typer.Option(metavar="TYPE", help="A further type that the saved model may hold. Repeatable."),
]


def fit_to_show(message: str) -> str:
    """Without control characters, or the password of a URL that was typed in a path's place."""
    return printable(hide_passwords(message), keep="\n")


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        typer.echo(fit_to_show(self.format(record)), err=True)


def start_logging() -> None:
    log.handlers, log.propagate = [_Stderr()], False
    log.setLevel(logging.INFO)
