"""Telling a sound results folder or model from a damaged one, or one of a later format."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any
lazy import hashlib

from pydantic import TypeAdapter

from fitrank.errors import DataError, FitRankError
from fitrank.tables import without_password
from fitrank.version import __version__

FORMAT = 2
METADATA = "metadata.json"
_ADVICE = "Restore it from a copy, or run its configuration again."
_LONGEST_CAUSE = 200


@cache
def adapter(kind: type) -> TypeAdapter[Any]:
    """Checks stored JSON against a dataclass. Building one takes longer than using it."""
    return TypeAdapter(kind)


def brief(error: BaseException) -> str:
    """A cause, to go inside a sentence."""
    return " ".join(str(error).split())[:_LONGEST_CAUSE].rstrip(".") or type(error).__name__


@contextmanager
def refusing_damage(path: Path, verdict: str = "is damaged") -> Iterator[None]:
    """Readers fail on damaged bytes with errors of every kind."""
    try:
        yield
    except FitRankError:
        raise
    except PermissionError as error:
        raise DataError(f"Cannot read {error.filename or path}: {error.strerror}.") from None
    except MemoryError:
        raise DataError(f"There is not enough memory to open {path}.") from None
    except Exception as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else brief(error)
        raise DataError(f"{path} {verdict} ({cause}). {_ADVICE}") from error


def read_metadata(folder: Path) -> dict[str, Any]:
    if not folder.exists():
        raise DataError(f"There is no results folder at {without_password(folder)}.")
    if not (folder / METADATA).is_file():
        raise DataError(f"{folder} is not a whole results folder: it has no {METADATA}.")
    with refusing_damage(folder / METADATA):
        metadata: dict[str, Any] = json.loads((folder / METADATA).read_bytes())
        check_format(metadata["format"], folder)
    return metadata


def check_format(found: int, name: object) -> None:
    if found > FORMAT:
        raise DataError(
            f"{name} is in format {found}, and this FitRank ({__version__}) reads up to "
            f"format {FORMAT}. Install a newer FitRank."
        )


def checksums(folder: Path, names: Iterable[str]) -> dict[str, str]:
    return {name: _checksum(folder / name) for name in names if (folder / name).is_file()}


def check_files(folder: Path, stored: Mapping[str, str], names: Iterable[str]) -> None:
    """Files that are only for people to read have no checksum, and may be edited or removed."""
    for name in names:
        file = folder / name
        if not file.is_file():
            # A model is large, and the results are whole without it.
            if name in stored and file.suffix != ".skops":
                raise DataError(f"{file} is missing. {_ADVICE}")
        elif _checksum(file) != stored.get(name):
            raise DataError(f"{file} is damaged: it is not as the run wrote it. {_ADVICE}")


def _checksum(file: Path) -> str:
    if file.suffix in (".json", ".yaml"):
        # Git changes line ends between systems.
        return hashlib.sha256(file.read_bytes().replace(b"\r\n", b"\n")).hexdigest()
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
