"""Text as categories, in which yes, Yes and YES are one label."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from fitrank.tables.cells import TEXT, Spellings, to_mask
from fitrank.tables.sorting import sort_order

MOST_LABELS = 10_000  # past this a column holds identifiers or prose, where case may matter
_SHORT_WORDS = {"y", "n", "no", "t", "f", "m", "ok", "ja", "si", "sí", "on"}
_NUMERAL = re.compile(r"0*([0-9]+?)(?:\.0*)?")


def fold(text: str) -> str:
    """What is left of a name or a label without its case, its spacing and its Unicode form."""
    return unicodedata.normalize("NFC", " ".join(text.split())).casefold()


def merge_spellings(spellings: Spellings, filled: np.ndarray) -> dict[str, str]:
    """For each rarer spelling of a label, its commonest one."""
    if filled.sum() > MOST_LABELS:
        return {}
    groups: defaultdict[str, Counter[str]] = defaultdict(Counter)
    labels = spellings.values.filter(filled).to_pylist()
    for label, count in zip(labels, spellings.counts[filled], strict=True):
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


def match_labels(values: pa.Array, known: Sequence[str]) -> dict[str, str]:
    """For each new spelling, the one known label that it stands for: YES for yes, 20 for 020."""
    unseen = set(values.to_pylist()).difference(known) if known else set()
    if not unseen:
        return {}
    by_key = defaultdict(list)
    for label in known:
        by_key[_loosely(label)].append(label)
    found = {value: by_key.get(_loosely(value), []) for value in unseen}
    return {value: labels[0] for value, labels in found.items() if len(labels) == 1}


def _loosely(label: str) -> str:
    return numeral[1] if (numeral := _NUMERAL.fullmatch(label)) else fold(label)


def to_categories(
    spellings: Spellings, filled: np.ndarray, renamed: dict[str, str]
) -> pd.Categorical:
    values = spellings.values
    if renamed:
        values = pa.array([renamed.get(value, value) for value in values.to_pylist()], TEXT)
    values = values.filter(filled)
    values = values.take(order := sort_order(values))
    is_new = np.ones(len(values), bool)
    is_new[1:] = to_mask(pc.not_equal(values[1:], values[:-1]))
    codes = np.full(len(filled), -1, np.min_scalar_type(-len(filled) - 1))
    codes[np.flatnonzero(filled)[order]] = is_new.cumsum() - 1
    categories = pd.Index(pd.array(values.filter(is_new), dtype="str"))
    return pd.Categorical.from_codes(codes.take(spellings.codes), categories, validate=False)
