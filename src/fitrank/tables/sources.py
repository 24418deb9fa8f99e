"""What a user names, as blocks of cells: a file, a folder, a glob, a database or standard input."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import BinaryIO
lazy import glob
lazy import tempfile
lazy from urllib.parse import unquote

import pyarrow as pa

from fitrank.errors import ConfigError, DataError, key, nearest
from fitrank.tables import limits
from fitrank.tables.addresses import is_url, without_password
from fitrank.tables.arrays import text
from fitrank.tables.cells import Cells, join, listed
from fitrank.tables.files import SQLITE, read_file
from fitrank.tables.options import ReadOptions
from fitrank.tables.table import Column
from fitrank.tables.unpacking import File
lazy from fitrank.tables.databases import read_url

_TABLES = frozenset({".csv", ".tsv", ".parquet", ".pq", ".jsonl", ".ndjson", ".xlsx"})
_PACKED = frozenset({".gz", ".bz2", ".xz", ".zst", ".zip"})


def is_database(source: str | PathLike[str]) -> bool:
    """Whether this is a URL or a SQLite file."""
    with suppress(OSError, ValueError):
        if (path := Path(source).expanduser()).is_file():
            with path.open("rb") as file:
                return file.read(len(SQLITE)) == SQLITE
    return is_url(str(source))


def read_source(
    source: str | PathLike[str], options: ReadOptions, whole: bool, like: Sequence[Column] = ()
) -> Iterator[Cells]:
    """At least one block. A source that is read whole is held to the limits, and is one block."""
    name = without_password(source)
    if name != str(source) and not is_url(name):
        raise ConfigError(
            f"{name} is neither a file nor a URL. Write a database as postgresql://user@host/name."
        )
    # A test table may be a file beside a training table from a database.
    if options.query and not (whole and like) and not is_database(source):
        raise ConfigError(f"{key('data.query')} is for a database, and {name} is not one.")
    labels = {label for column in like for label in column.labels}
    path = Path(os.path.expanduser(source))  # noqa: PTH111
    template = File(path, name, options, whole, labels, like[0].name if like else "")
    blocks = read_url(str(source), options.query) if is_url(str(source)) else _read_path(template)
    if not whole:
        return blocks
    held, n_rows = [], 0
    for block in blocks:
        held.append(block)
        limits.check_shape(name, n_rows := n_rows + len(block.table), len(block.names))
    return iter([replace(join(held), source=name)])


def _read_path(file: File) -> Iterator[Cells]:
    try:
        if file.name == "-" or file.path.is_fifo() or file.path.is_char_device():
            with _spooled(file) as copy:
                yield from read_file(copy)
        elif file.path.is_file():
            _check_size(file, [file.path])
            yield from read_file(file)
        else:
            _check_size(file, paths := _members(file.path))
            yield from _read_members(file, paths)
    except OSError as error:
        raise DataError(f"{file.name} cannot be read: {error.strerror or error}.") from None


@contextmanager
def _spooled(file: File) -> Iterator[File]:
    """A stream as a file, since some formats are read from their end, or twice."""
    is_input = file.name == "-"
    if is_input and (sys.stdin is None or sys.stdin.isatty()):
        raise ConfigError('"-" stands for standard input, and nothing is piped in. Name a file.')
    with tempfile.TemporaryDirectory() as folder:
        copy = replace(
            file, path=Path(folder, "rows"), name="standard input" if is_input else file.name
        )
        with copy.path.open("wb") as out, _stream(file) as stream:
            while block := stream.read(limits.BLOCK_BYTES):
                out.write(block)
                if file.whole or file.path.is_char_device():
                    _check_size(replace(copy, whole=True), [copy.path])
        yield copy


def _stream(file: File) -> AbstractContextManager[BinaryIO]:
    return nullcontext(sys.stdin.buffer) if file.name == "-" else file.path.open("rb")


def _check_size(file: File, paths: Sequence[Path]) -> None:
    # A query may take a few rows of a large database.
    if file.whole and not is_database(paths[0]):
        size = sum(path.stat().st_size for path in paths)
        limits.check(file.name, size, limits.FILE_BYTES, "bytes", "Take a sample of the rows.")


def _members(path: Path) -> list[Path]:
    """The tables in a folder and below it, or the files that a glob matches, in order of name."""
    if path.is_dir():
        found = [each for each in path.rglob("*") if _is_table(each.relative_to(path))]
        absent = f"{path} is a folder with no CSV, Parquet, JSON lines or xlsx files."
    elif glob.has_magic(str(path)):
        found = [*map(Path, glob.glob(str(path), recursive=True))]  # noqa: PTH207
        found = [each for each in found if not each.name.startswith(("_SUCCESS", "~$"))]
        absent = f"{path}: no file matches."
    else:
        hint = nearest(path.name, (other.name for other in path.parent.glob("*") if other != path))
        found, absent = [], f"{path}: no such file. {hint if hint.startswith('Did') else ''}"
    if not (paths := sorted(each for each in found if each.is_file())):
        where = "" if path.is_absolute() else f" Relative paths start from {Path.cwd()}."
        raise DataError(absent.strip() + where)
    return paths


def _is_table(path: Path) -> bool:
    """Hidden files, and those that Spark and Excel keep for themselves, are not."""
    inner = path.with_suffix("") if path.suffix.lower() in _PACKED else path
    is_hidden = any(part.startswith((".", "_", "~$")) for part in path.parts)
    return inner.suffix.lower() in _TABLES and not is_hidden


def _read_members(source: File, paths: Sequence[Path]) -> Iterator[Cells]:
    """All must have the first one's columns, in any order."""
    names = None
    for path in paths:
        for block in read_file(replace(source, path=path, name=str(path), notes=[])):
            block = _with_partitions(block, path, source.path)
            names = names or block.names
            if sorted(block.names) != sorted(names) or (
                block.names != names and len(set(names)) < len(names)
            ):
                odd = listed(sorted(set(names) ^ set(block.names)) or names)
                raise DataError(
                    f"{path} and {paths[0]} differ in the columns {odd}. Give every file the same "
                    "columns, or choose the files with a glob such as 'sales-*.csv'."
                )
            table = block.table if block.names == names else block.table.select(names)
            yield replace(block, table=table, notes=tuple(f"{path}: {n}" for n in block.notes))


def _with_partitions(cells: Cells, path: Path, root: Path) -> Cells:
    """With a column for each folder such as year=2025 that lies between the root and the file."""
    fixed = next((i for i, part in enumerate(root.parts) if glob.has_magic(part)), len(root.parts))
    for folder in path.parts[fixed:-1]:
        name, _, value = folder.partition("=")
        if name and value and name not in cells.names:
            value = unquote(value).removesuffix("__HIVE_DEFAULT_PARTITION__")
            table = cells.table.append_column(name, pa.repeat(text(value), len(cells.table)))
            cells = replace(cells, table=table, mixed=cells.mixed | {name})
    return cells
