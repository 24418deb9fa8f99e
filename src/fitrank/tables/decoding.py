"""A file, perhaps gzipped, as text."""

import gzip
import io
import re
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO, cast

from fitrank.errors import ConfigError, DataError
from fitrank.tables import limits

_UNICODE = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")
# Offered the other Latin code pages, or Big5, detectors take Western text for one of those.
_CODE_PAGES = (
    *("cp1252", "cp1251", "cp1253", "cp1255", "cp1256", "cp874"),
    *("cp932", "cp949", "gb18030"),
)
_BEST_RATIO = 1032  # of deflate


def open_text(
    path: Path, encoding: str | None, limited: bool, newline: str | None = None
) -> tuple[io.TextIOWrapper, tuple[str, ...]]:
    """The text, and a note if its code page is a guess. Stray bytes come as lone surrogates."""
    if limited and _is_gzip(path):
        _check_expansion(path)
    encoding, notes = (encoding, ()) if encoding else _detect(path)
    stream = _open_bytes(path)
    try:
        return io.TextIOWrapper(stream, encoding, "surrogateescape", newline), notes
    except LookupError, ValueError:
        stream.close()
        raise ConfigError(
            f'data.encoding: "{encoding}" is not an encoding. Try utf-8, utf-16 or windows-1252.'
        ) from None


def undecodable(source: str, encoding: str, error: UnicodeError, lines_before: int) -> DataError:
    """The error for text that did not decode, or whose surrogates then did not encode."""
    if isinstance(error, UnicodeEncodeError):
        source += f", line {lines_before + error.object.count(chr(10), 0, error.start) + 1}"
    return DataError(
        f"{source}: this is not {encoding} text. Name the file's encoding in "
        "data.encoding or --encoding (such as windows-1252), or save it as UTF-8."
    )


def _detect(path: Path) -> tuple[str, tuple[str, ...]]:
    telling = (block for block in _blocks(path) if not block.isascii() or b"\0" in block)
    if not (sample := next(telling, None)):
        return "utf-8", ()
    import chardet

    found = chardet.detect(sample, include_encodings=_UNICODE + _CODE_PAGES)["encoding"] or "utf-8"
    if re.match("utf|ascii", found, re.IGNORECASE):
        return found, ()
    words = re.findall(r"\w{0,12}[^\0-\xa0][\w\xa1-\uffff]{0,12}", sample.decode(found, "replace"))
    shown = ", ".join(f'"{word}"' for word in list(dict.fromkeys(words))[:3])
    return found, (
        f"Read as {found}{f', which spells {shown}' if shown else ''}. If letters look wrong, "
        "set data.encoding or --encoding (windows-1250 for Central Europe).",
    )


def _is_gzip(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(2) == b"\x1f\x8b"


def _open_bytes(path: Path) -> BinaryIO:
    return cast(BinaryIO, gzip.open(path)) if _is_gzip(path) else path.open("rb")


def _blocks(path: Path) -> Iterator[bytes]:
    with _open_bytes(path) as file:
        while block := file.read(2**16) + file.readline(2**16):
            yield block


def _check_expansion(path: Path) -> None:
    """The size that gzip records wraps round at 4 GiB, so the bytes are also counted.

    Counting up to the limit would take long, so past a fair sample the rest is taken to pack alike.
    """
    source, what, fix = str(path), "bytes when expanded", "Unpack it first."
    with path.open("rb") as packed, gzip.open(packed) as file:
        compressed = packed.seek(max(0, path.stat().st_size - 4)) + 4
        limit = limits.expanded_bytes(compressed)
        recorded = int.from_bytes(packed.read(), "little")
        if recorded < _BEST_RATIO * compressed:  # or else the file is cut short
            limits.check(source, recorded, limit, what, fix)
        size = packed.seek(0)
        while block := file.read(2**20):
            if (size := size + len(block)) > limits.EXPANDED_BYTES // 20:
                limits.check(source, size * compressed // packed.tell(), limit, what, fix)
