"""Text as categories, in which yes, Yes and YES are one label."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from fitrank.tables.arrays import to_numpy
from fitrank.tables.cells import Spellings
from fitrank.tables.durations import clock_seconds
from fitrank.tables.table import ManyLabels, Text

MOST_LABELS = 10_000  # past this a column holds identifiers or prose, where case may matter
_SHORT_WORDS = {"y", "n", "no", "t", "f", "m", "ok", "ja", "si", "sí", "on"}
_NUMERAL = re.compile(r"\+?(-?)0*([0-9]+?)(?:\.([0-9]*?)0*)?")
_NARROW = frozendict({code + 0xFEE0: code for code in range(0x21, 0x7F)})  # from full-width ASCII
TRUTHS: Mapping[str, bool] = frozendict(
    dict.fromkeys(("true", "yes", "t", "y", "1"), True)
    | dict.fromkeys(("false", "no", "f", "n", "0"), False)
)


def fold(text: str) -> str:
    """What is left of a name or a label without its case, spacing, width and Unicode form."""
    return unicodedata.normalize("NFC", " ".join(text.translate(_NARROW).split())).casefold()


def merge_spellings(spellings: Spellings) -> dict[str, str]:
    """For each rarer spelling of a label, its commonest one."""
    if spellings.filled.sum() > MOST_LABELS:
        return {}
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    counts = spellings.counts[spellings.filled]
    for label, count in zip(spellings.words.to_pylist(), counts, strict=True):
        groups[fold(label)][label] += count
    # Case tells the genotypes AA, Aa and aa apart, and the letters A and a. So labels that short
    # are merged only when they are everyday answers, or when longer ones show loose typing.
    varied = {key: group for key, group in groups.items() if len(group) > 1 and _is_word(group)}
    short = {key for key in groups if len(key) <= 2}
    if not (short <= _SHORT_WORDS or varied.keys() - short):
        return {}
    return {
        label: group.most_common(1)[0][0]
        for group in varied.values()
        for label, _ in group.most_common()[1:]
    }


def _is_word(spellings: Counter[str]) -> bool:
    """Beside the usual cases a word has at most one of its own (McLeod), and a code has many."""
    forms = {unicodedata.normalize("NFC", spelling) for spelling in spellings}
    return sum(s not in (s.lower(), s.upper(), s.title(), s.capitalize()) for s in forms) <= 1


def match_labels(values: Iterable[str], known: tuple[str, ...]) -> dict[str, str]:
    """For each new spelling, the one known label that it means: TRUE for yes, 20 for 020."""
    if not known:
        return {}
    exact, loose = _index(known)
    found = {value: loose.get(_loosely(value), []) for value in values if value not in exact}
    return {value: labels[0] for value, labels in found.items() if len(labels) == 1}


@lru_cache(maxsize=1024)
def _index(known: tuple[str, ...]) -> tuple[frozenset[str], Mapping[str, list[str]]]:
    loose = defaultdict(list)
    for label in known:
        loose[_loosely(label)].append(label)
    # F beside M is not false, so the words for true and false swap only where all labels are such.
    answers = {TRUTHS.get(spelling): labels for spelling, labels in loose.items()}
    if None not in answers and len(answers) == len(loose):
        loose |= {word: answers[truth] for word, truth in TRUTHS.items() if truth in answers}
    # A small batch may be taken for the other Latin code page than the training table was.
    for label in (label for label in known if not label.isascii()):
        for pages in (("cp1250", "cp1252"), ("cp1252", "cp1250")):
            with suppress(UnicodeError):
                loose.setdefault(_loosely(label.encode(pages[0]).decode(pages[1])), [label])
    return frozenset(known), loose


def _loosely(label: str) -> str:
    if numeral := _NUMERAL.fullmatch(label):
        return f"{numeral[1]}{numeral[2]}.{numeral[3] or ''}".removesuffix(".")
    if label[:1] in "-0123456789P" and (length := clock_seconds(label)) is not None:
        return f"{length} seconds"
    return fold(label)


def to_text(spellings: Spellings, renamed: dict[str, str]) -> Text:
    """The labels are sorted, unless they are so many that it would take longer than the reading."""
    values, filled = spellings.words, spellings.filled
    labels: Sequence[str]
    if len(values) <= MOST_LABELS or renamed:
        words = [renamed.get(value, value) for value in values.to_pylist()]
        labels = sorted(set(words))
        positions = {label: code for code, label in enumerate(labels)}
        found = np.array([positions[word] for word in words], int)
    elif spellings.is_distinct:
        labels, found = ManyLabels(values), np.arange(len(values))
    else:
        encoded = values.dictionary_encode()
        labels, found = ManyLabels(encoded.dictionary), to_numpy(encoded.indices)
    codes = np.full(len(filled), -1, np.min_scalar_type(-len(filled) - 1))
    codes[filled] = found
    return Text(codes.take(spellings.codes), labels)
