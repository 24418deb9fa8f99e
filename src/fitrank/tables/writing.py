"""Tables to standard output or to a file, which appears complete or not at all."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO, cast
lazy import gzip
lazy import shutil

import pyarrow as pa
lazy import pandas as pd

from fitrank.errors import ConfigError, DataError, FitRankError
from fitrank.tables.files import read_file
from fitrank.tables.formats import write_delimited, write_parquet, write_workbook
from fitrank.tables.frames import read_frame
from fitrank.tables.options import ReadOptions

Writer = Callable[[Iterable[pa.Table], BinaryIO], None]
_csv = partial(write_delimited, separator=",")


def _gzipped_csv(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    with gzip.GzipFile("", "wb", 6, file) as packed:
        _csv(tables, cast(BinaryIO, packed))


_WRITERS: dict[str, Writer] = {
    ".csv": _csv,
    ".txt": _csv,
    ".csv.gz": _gzipped_csv,
    ".tsv": partial(write_delimited, separator="\t"),
    ".xlsx": write_workbook,
    ".parquet": write_parquet,
}


def write_table(frame: pd.DataFrame, path: str | Path | None) -> None:
    """Write a frame without its index. Floats in text files read back exactly."""
    write_pieces([read_frame(frame).table], path)


def write_pieces(
    tables: Iterable[pa.Table],
    path: str | Path | None,
    may_replace: Callable[[Sequence[str]], bool] | None = None,
) -> None:
    """Write pieces with the same columns, in the format of the path's extension.

    With no path, or "-", they go to standard output as CSV.
    """
    if path is None or str(path) == "-":
        sys.stdout.flush()
        _csv(tables, sys.stdout.buffer)
        sys.stdout.buffer.flush()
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


def _check_replaceable(path: Path, may_replace: Callable[[Sequence[str]], bool]) -> None:
    with suppress(FitRankError):
        if may_replace(next(read_file(path, ReadOptions(), whole=False)).table.column_names):
            return
    raise ConfigError(
        f"{path} exists, and is not what this command writes. Name another file, or add --force."
    )


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name[:40]}.{os.urandom(4).hex()}.part")
    try:
        with draft.open("xb") as file:
            if path.exists():
                shutil.copymode(path, draft)
            yield file
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
