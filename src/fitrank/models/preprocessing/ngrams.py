"""Counting the character n-grams and the words of texts, by their hashes.

scikit-learn's vectorisers would do, but a saved model must predict without importing them.
These hashes are part of a stored model, so they can never change.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

MAX_CHARACTERS = 5_000
_LONGEST_GRAM = 5
_HASH_BITS = 40
_WORD = 1 << (_HASH_BITS - 1)
_ODD = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Counts:
    """An entry for each text and each term in it, sorted by text and then by term."""

    texts: np.ndarray
    terms: np.ndarray
    counts: np.ndarray


def is_word(terms: np.ndarray) -> np.ndarray:
    return terms >= _WORD


def count_terms(texts: Sequence[str]) -> Counts:
    """Runs of one to five characters, and words, without regard to case or spacing."""
    padded = [f" {' '.join(text[:MAX_CHARACTERS].casefold().split())} " for text in texts]
    encoded = "".join(padded).encode("utf-32-le", "surrogatepass")
    characters = np.frombuffer(encoded, "<u4").astype(np.uint64)
    owners = np.repeat(np.arange(len(padded)) << _HASH_BITS, [len(text) for text in padded])
    keys, hashes = [], np.zeros(len(characters), np.uint64)
    for last in range(min(_LONGEST_GRAM, len(characters))):
        hashes = _mix(hashes[: len(characters) - last] + characters[last:])
        first = owners[: len(hashes)]
        keys.append((first | _shortened(hashes))[first == owners[last:]])
    inside = np.strings.isalnum(np.frombuffer(encoded, "<U1"))
    # The padding makes every word begin and end inside its own text.
    starts, stops = (np.flatnonzero(inside[1:] != inside[:-1]) + 1).reshape(-1, 2).T
    places = np.flatnonzero(inside) - np.repeat(starts, stops - starts)
    letters = _mix(_mix(places.astype(np.uint64)) + characters[inside])
    words = np.add.reduceat(letters, np.flatnonzero(places == 0))
    keys.append(owners[starts] | _shortened(words) | _WORD)
    found, counts = np.unique(np.concatenate(keys), return_counts=True)
    return Counts(found >> _HASH_BITS, found & ((1 << _HASH_BITS) - 1), counts)


def _mix(values: np.ndarray) -> np.ndarray:
    values = values * _ODD
    return values ^ (values >> np.uint64(32))


def _shortened(hashes: np.ndarray) -> np.ndarray:
    return ((hashes * _ODD) >> np.uint64(65 - _HASH_BITS)).view(np.int64)
