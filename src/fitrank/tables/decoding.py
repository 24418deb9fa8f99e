"""A file's bytes as UTF-8 text."""

import codecs
import re
from collections.abc import Collection, Iterator
from itertools import chain, islice, product
from pathlib import Path

lazy import chardet

from fitrank.errors import ConfigError, DataError, key
from fitrank.tables import limits
from fitrank.tables.cells import quoted
from fitrank.tables.options import ReadOptions
from fitrank.tables.unpacking import File, read_blocks

# Offered the ISO, Mac and DOS code pages too, chardet misreads more small tables.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1250", "cp1251", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
    *("cp932", "cp949", "gb18030"),
)
_WESTERN, _CENTRAL, _TURKISH = "Windows-1252", "Windows-1250", "Windows-1254"
# Plain cells drown out the few that tell, and a sign that stands alone, such as £, passes for Ł.
_HAS_LETTER = re.compile(rb"[\xc0-\xff]|[A-Za-z][\x80-\xbf]|[\x80-\xbf][A-Za-z\x80-\xbf]")
# Where Western languages put the letters that are others in Windows-1250, as ñ is the Polish ń.
# chardet alone takes Sète, Peña and Bodø for Central European.
_WESTERN_USE = re.compile(
    r"""(?<![aeoáéíóúý]) (è(?![aeiouyáéíóúý]) | [ìòù]\b | ø(?![aeiouáíéý]) | (?<!i)æ)
    | o[èù]\b | ê(?=[clmnptv]|s?\b) | û[lrt] | [aeou]ï | œ[iu] | rð
    | ñ(?=[aeiouáéíóú]) | ã[oe] | [çhmt]ã\b | õe | [ºª]\b | £(?![^\W\d]) | ¿(?=[^,]*\?)
    | [àáâäåçéëíîóôöúüß¡°²µ«»´‘’“”–—…€©®\xa0]""",
    re.VERBOSE | re.IGNORECASE,
)


def read_text(path: Path, encoding: str | None = None) -> tuple[str, tuple[str, ...]]:
    """The text with its line ends as they are, and a note if its code page is a guess."""
    file = File(path, str(path), ReadOptions(encoding=encoding))
    return b"".join(_decoded(file)).decode().removeprefix("\ufeff"), tuple(file.notes)


def read_lines(file: File) -> Iterator[bytes]:
    """Blocks of whole lines, each of which ends in a line feed."""
    lines = rest = b""
    for number, block in enumerate(filter(None, _decoded(file))):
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
    encoding, decoder = file.options.encoding, None
    for number, block in enumerate(chain(read_blocks(file), [b""])):
        if not encoding and block.isascii() and b"\0" not in block:
            yield block
            continue
        encoding = encoding or _detect(block, file)
        decoder = decoder or _decoder(encoding)
        try:
            yield decoder.decode(block, final=not block).encode()
        except UnicodeError as error:
            before = chain(islice(read_blocks(file), number), [block[: getattr(error, "start", 0)]])
            line = 1 + sum(each.count(b"\n") for each in before)
            raise DataError(
                f"{file.name}, line {line}: this is not {encoding} text. Name its encoding in "
                f"{_option()} (such as windows-1252), or save it as UTF-8."
            ) from None


def _detect(block: bytes, file: File) -> str:
    """chardet's choice. The same bytes are often words in two code pages, so a close call stops."""
    lines = [line for line in block.splitlines() if not line.isascii()][:2000]
    words = dict.fromkeys(filter(_HAS_LETTER.search, re.split(rb'[,;\t"]', b",".join(lines))))
    scores = _scores(block if b"\0" in block else b",".join(words))
    if (found := next(iter(scores))).lower().startswith("utf"):
        return found
    least = scores[found] / (2 if len(words) > 1 else 20)  # one word proves little
    rivals = [name for name in (_WESTERN, _CENTRAL) if scores.get(name, 0) > least]
    if found != _WESTERN:
        found = _settle(found, rivals, words, block, file)
    shown = ", ".join(quoted(word.decode(found, "replace")) for word in islice(words, 3))
    file.notes[:] = [
        f"Read as {found}{shown and f', which spells {shown}'}. If letters look wrong, "
        f"set {_option()} (windows-1252 for Western Europe, windows-1250 for Central)."
    ]
    return found


def _scores(text: bytes) -> dict[str, float]:
    """Each encoding that could be the text's, from the likeliest."""
    guesses = chardet.detect_all(
        text,
        ignore_threshold=True,
        prefer_superset=True,
        include_encodings=_ENCODINGS,
        empty_input_encoding=_WESTERN,
    )
    scores: dict[str, float] = {}
    for guess in guesses:
        scores.setdefault(guess["encoding"] or "utf-8", guess["confidence"])
    return scores


def _settle(
    found: str, rivals: list[str], words: Collection[bytes], block: bytes, file: File
) -> str:
    """By a label from training, by Western spelling, or by the language of the plain cells."""
    doubts = []
    for rival, word in product(rivals, words):
        one, other = (word.decode(name, "replace").strip() for name in (found, rival))
        if one != other:
            if one in file.labels or other in file.labels:
                return found if one in file.labels else rival
            doubts.append(f"{quoted(one)} in {found} is {quoted(other)} in {rival}")
    is_western = _WESTERN_USE.sub("", b",".join(words).decode(_WESTERN, "replace")).isascii()
    if is_western and (_WESTERN in rivals or found == _CENTRAL):
        return _WESTERN
    if not doubts:
        return found
    cells = dict.fromkeys(re.split(rb"[,;\t\n0-9.]+", block))
    in_context = next(iter(_scores(b" ".join(sorted(cells, key=bytes.isascii)))))
    # English cells suggest Western whatever the rest, and no plain cell tells of another script.
    if in_context in (_CENTRAL, _TURKISH) and in_context in (found, *rivals):
        return in_context
    raise DataError(
        f"{file.name}: {doubts[0]}, and the file may be either. "
        f"Name its encoding in {_option()}, or save it as UTF-8."
    )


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
