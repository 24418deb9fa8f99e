"""Opening the files that are not tables."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from fitrank import tables
from fitrank.errors import DataError
from fitrank.systems.inputs import Options

MAX_FILE_BYTES = 1 << 30


@contextmanager
def reading(path: Any, limit: float = MAX_FILE_BYTES) -> Iterator[Path]:
    """The path, with whatever goes wrong in opening it put into words."""
    try:
        if (size := Path(path).stat().st_size) > limit:
            raise DataError(f"{path} has {size:,} bytes, and the limit is {limit:,}.")
        yield Path(path)
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or error
        raise DataError(f"{tables.without_password(path)} cannot be read: {reason}.") from None


def read_text(path: Any, options: Options) -> tuple[str, tuple[str, ...]]:
    """The text with its line ends as they are, and a note if its code page is a guess."""
    with reading(path) as file:
        if not file.is_file():  # finding the encoding would use a pipe up
            raise DataError(f"{path} is a folder or a pipe. Name a file.")
        text, notes = tables.read_text(file, options.encoding)
    return text, tuple(f"{path}: {note}" for note in notes)


def read_lines(path: Any, options: Options) -> tuple[list[str], tuple[str, ...]]:
    """One character ends the lines of a file: a sentence may hold any other that Unicode has."""
    text, notes = read_text(path, options)
    end = "\n" if "\n" in text else "\r"
    lines = text.removesuffix(end).split(end) if text else []
    return [line.removesuffix("\r") for line in lines], notes
