"""A file, perhaps compressed, as UTF-8 text."""

import codecs
import io
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Any, BinaryIO
lazy import zipfile

lazy import chardet

from fitrank.errors import ConfigError, DataError, FitRankError, key
from fitrank.tables import limits
from fitrank.tables.options import ReadOptions

# Offered the ISO, Mac and DOS code pages too, chardet misreads more small tables.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "cp949", "gb18030"),
)
_POUND = rb"(?<![\x80-\xff])\xa3(?=[ 0-9),;\t\r\n])"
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
    notes: list[str] = field(default_factory=list)

    def damaged(self, error: Exception) -> DataError:
        return DataError(f"{self.name} is damaged ({error}). Copy or export it again.")


def first_bytes(file: File) -> bytes:
    with _unpacked(file) as (stream, _):
        return stream.read(64)


def read_text(path: Path, encoding: str | None = None) -> tuple[str, tuple[str, ...]]:
    """The text with its line ends as they are, and a note if its code page is a guess."""
    file = File(path, str(path), ReadOptions(encoding=encoding))
    return b"".join(_decoded(file)).decode().removeprefix("\ufeff"), tuple(file.notes)


def read_lines(file: File) -> Iterator[bytes]:
    """Blocks of whole lines, each of which ends in a line feed."""
    lines = rest = b""
    for number, block in enumerate(_decoded(file)):
        block = rest + (block if number else block.removeprefix(codecs.BOM_UTF8))
        if b"\r" in block:  # one at the very end may be half of a line end
            block = block.replace(b"\r\n", b"\n")
            block = block[:-1].replace(b"\r", b"\n") + block[-1:]
        end = block.rfind(b"\n") + 1
        longest = max(len(block) - end, end - block.rfind(b"\n", 0, end - 1))
        fix = "Check that it is a table with a row on each line."
        limits.check(file.name, longest, limits.LINE_CHARACTERS, "characters a line", fix)
        if lines:
            yield lines
        lines, rest = block[:end], block[end:]
    if lines := lines + (rest and rest.removesuffix(b"\r") + b"\n"):
        yield lines


def _decoded(file: File) -> Iterator[bytes]:
    """ASCII is the same in every code page, so the first block that has more names the encoding."""
    if file.whole:
        _check_expansion(file)
    encoding, decoder = file.options.encoding, None
    with _unpacked(file) as (stream, _):
        while block := stream.read(limits.BLOCK_BYTES) + stream.readline(limits.LINE_CHARACTERS):
            if not encoding and block.isascii() and b"\0" not in block:
                yield block
                continue
            encoding = encoding or _detect(block, file)
            decoder = decoder or _decoder(encoding)
            try:
                yield decoder.decode(block, final=not stream.peek(1)).encode()
            except UnicodeError as error:
                read = stream.tell() - len(block) + getattr(error, "start", 0)
                raise DataError(
                    f"{file.name}, line {_line_at(file, read)}: this is not {encoding} text. Name "
                    f"its encoding in {_option()} (such as windows-1252), or save it as UTF-8."
                ) from None


def _detect(block: bytes, file: File) -> str:
    # Numbers and repeats drown out the words, and a price's pound sign passes for the Polish Ł.
    cells = dict.fromkeys(re.split(rb"[,;\t\n0-9.]+", re.sub(_POUND, b"", block)))
    telling = block if b"\0" in block else b" ".join(sorted(cells, key=bytes.isascii))
    found = chardet.detect(telling, include_encodings=_ENCODINGS, prefer_superset=True)["encoding"]
    if found and not found.lower().startswith("utf"):
        text = telling[:999].decode(found, "replace")
        words = re.findall(r"\w{0,12}[^\0-\xa0][\w\xa1-\uffff]{0,12}", text)
        shown = ", ".join(f'"{word}"' for word in list(dict.fromkeys(words))[:3])
        note = (
            f"Read as {found}{f', which spells {shown}' if shown else ''}. If letters look wrong, "
            f"set {_option()} (windows-1252 for Western Europe, windows-1250 for Central)."
        )
        file.notes[:] = [note]
    return found or "utf-8"


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    try:
        "".encode(encoding)  # refuses codecs such as base64
        return codecs.getincrementaldecoder(encoding)()
    except LookupError, ValueError:
        raise ConfigError(
            f'{key("data.encoding")}: "{encoding}" is not an encoding. '
            "Try utf-8, utf-16 or windows-1252."
        ) from None


def _option() -> str:
    return " or ".join(dict.fromkeys([key("data.encoding"), "--encoding"]))


def _line_at(file: File, position: int) -> int:
    with _unpacked(file) as (stream, _):
        sizes = (min(2**20, position - start) for start in range(0, position, 2**20))
        return 1 + sum(stream.read(size).count(b"\n") for size in sizes)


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
