"""Tables to standard output or to a file, which appears complete or not at all."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast
lazy import gzip
lazy import shutil

import pyarrow as pa
lazy import pandas as pd

from fitrank.errors import ConfigError, DataError, FitRankError
from fitrank.tables.formats import write_delimited, write_json_lines, write_parquet, write_workbook
from fitrank.tables.frames import read_frame
from fitrank.tables.options import ReadOptions
from fitrank.tables.sources import is_database, read_source
lazy from fitrank.tables.workbooks import has_one_sheet

Writer = Callable[[Iterable[pa.Table], BinaryIO], None]
_csv = partial(write_delimited, separator=",")


def _gzipped_csv(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", 6, file) as packed:
        _csv(tables, cast(BinaryIO, packed))


_WRITERS: Mapping[str, Writer] = frozendict(
    {
        ".csv": _csv,
        ".txt": _csv,
        ".csv.gz": _gzipped_csv,
        ".tsv": partial(write_delimited, separator="\t"),
        ".jsonl": write_json_lines,
        ".xlsx": write_workbook,
        ".parquet": write_parquet,
    }
)


def write_table(frame: pd.DataFrame, path: str | Path | None) -> None:
    """Write a frame without its index. Floats in text files read back exactly."""
    write_pieces([read_frame(frame).table], path)


def write_pieces(
    tables: Iterable[pa.Table],
    path: str | Path | None,
    may_replace: Callable[[Sequence[str]], bool] | None = None,
) -> None:
    """Write pieces with the same columns, in the format of the path's extension.

    With no path, or "-", they go to standard output as CSV. `may_replace` is given the column
    names of a table that is in the way, and says whether the caller could have written it.
    """
    if path is None or str(path) == "-":
        _write_standard_output(tables)
        return
    path = Path(path).expanduser()
    writer = next((w for end, w in _WRITERS.items() if path.name.lower().endswith(end)), None)
    try:
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            with path.open("wb") as file:
                (writer or _csv)(tables, file)
            return
        if writer is None:
            raise ConfigError(f"{path}: end the name with one of {', '.join(_WRITERS)}.")
        if may_replace and path.exists() and path.stat().st_size:
            _check_replaceable(path, may_replace)
        with replacing(path.resolve()) as file:
            writer(tables, file)
    except BrokenPipeError:
        raise
    except OSError as error:
        reason = error.strerror or error
        raise DataError(f"{path} cannot be written: {reason}. Choose another place.") from error


def _write_standard_output(tables: Iterable[pa.Table]) -> None:
    try:
        sys.stdout.flush()
        _csv(tables, sys.stdout.buffer)
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        with suppress(OSError):  # or else Python would try the rest again at exit
            sys.stdout.close()
        raise DataError(f"Standard output cannot be written: {error.strerror}.") from None


def _check_replaceable(path: Path, may_replace: Callable[[Sequence[str]], bool]) -> None:
    with suppress(FitRankError):
        is_alone = not is_database(path) and (path.suffix.lower() != ".xlsx" or has_one_sheet(path))
        if is_alone and may_replace(next(read_source(path, ReadOptions(), whole=False)).names):
            return
    raise ConfigError(
        f"{path} exists, and is not what this command writes. Name another file, or add --force."
    )


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file to write, which takes the place of `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())  # some file systems say only now that they are full
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
