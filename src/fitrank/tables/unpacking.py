"""A file, perhaps compressed, as blocks of bytes."""

import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO
lazy import zipfile

from fitrank.errors import DataError, FitRankError
from fitrank.tables import limits
from fitrank.tables.options import ReadOptions

_PACKED = frozendict(
    {
        rb"\x1f\x8b": "gzip",
        rb"BZh[1-9](1AY&SY|\x17rE8P)": "bz2",
        rb"\xfd7zXZ": "lzma",
        rb"\x28\xb5\x2f\xfd": "compression.zstd",
    }
)


@dataclass
class File:
    """A file that is being read."""

    path: Path
    name: str
    """What messages call it."""
    options: ReadOptions
    whole: bool = True
    """Whether all of it will be in memory at once, so that the limits on size apply."""
    labels: Collection[str] = ()
    """Those that the columns had in training."""
    needed: str = ""
    """The name of a column that it must have."""
    notes: list[str] = field(default_factory=list)

    def damaged(self, error: Exception) -> DataError:
        return DataError(f"{self.name} is damaged ({error}). Copy or export it again.")


def first_bytes(file: File) -> bytes:
    with _unpacked(file) as (stream, _):
        return stream.read(64)


def read_blocks(file: File) -> Iterator[bytes]:
    """Each ends at a line feed, if one is near."""
    if file.whole:
        _check_expansion(file)
    with _unpacked(file) as (stream, _):
        while block := stream.read(limits.BLOCK_BYTES) + stream.readline(limits.LINE_CHARACTERS):
            yield block


@contextmanager
def _unpacked(file: File) -> Iterator[tuple[Any, BinaryIO]]:
    """The bytes of the text, and those of the file."""
    with file.path.open("rb") as packed:
        start = packed.peek(16)
        module = next((name for magic, name in _PACKED.items() if re.match(magic, start)), None)
        try:
            stream = import_module(module).open(packed) if module else _only_member(packed, start)
            with stream:
                yield stream, packed
        except FitRankError:
            raise
        except Exception as error:  # each way of packing has errors of its own
            if getattr(error, "strerror", None):
                raise
            raise file.damaged(error) from None


def _only_member(packed: io.BufferedReader, start: bytes) -> Any:
    """The one file in a zip archive. A workbook has several, and is left as it is."""
    if start.startswith(b"PK\3\4") and zipfile.is_zipfile(packed):
        archive = zipfile.ZipFile(packed)
        names = [name for name in archive.namelist() if not re.search("^__MACOSX|/$", name)]
        if len(names) == 1:
            return archive.open(names[0])
    packed.seek(0)
    return packed


def _check_expansion(file: File) -> None:
    """Counting up to the limit would take long, so past a fair sample the rest packs alike."""
    size, compressed = 0, file.path.stat().st_size
    with _unpacked(file) as (stream, packed):
        while stream is not packed and (block := stream.read(2**20)):
            if (size := size + len(block)) > limits.EXPANDED_BYTES // 20:
                expected, limit = size * compressed // packed.tell(), limits.expanded(compressed)
                limits.check(file.name, expected, limit, "bytes when expanded", "Unpack it first.")
