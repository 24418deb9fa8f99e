"""Telling free text from categories and from identifiers, by the values alone."""

import re
from collections.abc import Sequence

_SAMPLE, _LONGEST = 500, 300
# More labels than a linear model gets columns for.
_FEW_LABELS = 40
_SEPARATORS = re.compile(r"[\s|,;]+")
_LETTER, _DIGIT = re.compile(r"[^\W\d_]"), re.compile(r"\d")
# Thai, Lao, Burmese, Khmer, Japanese and Chinese put no spaces between words.
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]")


def has_words(labels: Sequence[str]) -> bool:
    """Whether these are phrases or lists, and not codes or one phrase around a number."""
    phrases = [_words(label) for label in labels[:: len(labels) // _SAMPLE + 1]]
    return len(set(phrases)) > 1 and sum(map(len, phrases)) >= 1.5 * len(phrases)


def is_free_text(labels: Sequence[str]) -> bool:
    """Whether a column with these distinct labels says more by its words than by its labels."""
    return len(labels) > _FEW_LABELS and has_words(labels)


def _words(label: str) -> tuple[str, ...]:
    parts = _SEPARATORS.split(_UNSPACED.sub(r" \g<0> ", label[:_LONGEST]))
    return tuple(part for part in parts if _LETTER.search(part) and not _DIGIT.search(part))
