"""A file, perhaps compressed, as UTF-8 text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, BinaryIO
lazy import gzip

lazy import chardet

from fitrank.errors import ConfigError, DataError, key
from fitrank.tables import limits

# Offered the ISO, Mac and DOS code pages too, chardet misreads more small tables.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "cp949", "gb18030"),
)
# Plain lines drown out a few accents, and the pound sign of a price passes for the Polish Ł.
_MISLEADING = rb"(?m)^[\x01-\x09\x0b-\x7f]*+\n|(?<![\x80-\xff])\xa3(?=[ 0-9),;\t\r\n])"


@dataclass
class File:
    """A file that is being read."""

    path: Path
    name: str
    """What messages call it."""
    encoding: str | None = None
    whole: bool = True
    """Whether all of it will be in memory at once, so that the limits on size apply."""
    notes: list[str] = field(default_factory=list)


def read_text(path: Path, encoding: str | None = None) -> tuple[str, tuple[str, ...]]:
    """The text with its line ends as they are, and a note if its code page is a guess."""
    file = File(path, str(path), encoding)
    return b"".join(_decoded(file)).decode().removeprefix("\ufeff"), tuple(file.notes)


def read_lines(file: File) -> Iterator[bytes]:
    """Blocks of whole lines, each of which ends in a line feed."""
    rest = b""
    for number, block in enumerate(_decoded(file)):
        block = rest + (block if number else block.removeprefix(codecs.BOM_UTF8))
        if b"\r" in block:  # one at the very end may be half of a line end
            block = block.replace(b"\r\n", b"\n")
            block = block[:-1].replace(b"\r", b"\n") + block[-1:]
        end = block.rfind(b"\n") + 1
        longest = max(len(block) - end, end - block.rfind(b"\n", 0, end - 1))
        fix = "Check that it is a table with a row on each line."
        limits.check(file.name, longest, limits.LINE_CHARACTERS, "characters a line", fix)
        if end:
            yield block[:end]
        rest = block[end:]
    if rest:
        yield rest.removesuffix(b"\r") + b"\n"


def _decoded(file: File) -> Iterator[bytes]:
    """ASCII is the same in every code page, so the first block that has more names the encoding."""
    if file.whole:
        _check_expansion(file)
    encoding, decoder = file.encoding, None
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
    telling = re.sub(_MISLEADING, b"", block)
    found = chardet.detect(telling, include_encodings=_ENCODINGS, prefer_superset=True)["encoding"]
    if found and not found.lower().startswith("utf"):
        text = block[: 2**16].decode(found, "replace") + telling[:999].decode(found, "replace")
        words = re.findall(r"\w{0,12}[^\0-\xa0][\w\xa1-\uffff]{0,12}", text)
        shown = ", ".join(f'"{word}"' for word in list(dict.fromkeys(words))[:3])
        file.notes.append(
            f"Read as {found}{f', which spells {shown}' if shown else ''}. If letters look wrong, "
            f"set {_option()} (windows-1252 for Western Europe, windows-1250 for Central)."
        )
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
        if packed.peek(2).startswith(b"\x1f\x8b"):
            with gzip.open(packed) as stream:
                yield stream, packed
        else:
            yield packed, packed


def _check_expansion(file: File) -> None:
    """Counting up to the limit would take long, so past a fair sample the rest packs alike."""
    size, compressed = 0, file.path.stat().st_size
    with _unpacked(file) as (stream, packed):
        while stream is not packed and (block := stream.read(2**20)):
            if (size := size + len(block)) > limits.EXPANDED_BYTES // 20:
                expected, limit = size * compressed // packed.tell(), limits.expanded(compressed)
                limits.check(file.name, expected, limit, "bytes when expanded", "Unpack it first.")


def open_text(
    path: Path, encoding: str | None, limited: bool, newline: str | None = None
) -> tuple[io.StringIO, tuple[str, ...]]:
    text, notes = read_text(path, encoding)
    return io.StringIO(text, newline), notes


def undecodable(source: str, encoding: str, error: UnicodeError, lines_before: int) -> DataError:
    return DataError(f"{source}: this is not {encoding} text.")
