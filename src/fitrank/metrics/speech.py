"""Error rates of transcripts: the edits that turn the reference into the output."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from math import inf
from typing import Any

import numpy as np

from fitrank.errors import import_extra
from fitrank.metrics.declaration import Metric
from fitrank.metrics.inputs import Statistic
from fitrank.metrics.statistics import Means

# A reference with alternatives: a row of slots, each listing the texts that may fill it.
Slots = tuple[tuple[str, ...], ...]
Split = Callable[[str], Sequence[str]]

_RUN_OF_SPACES = re.compile(r"\s\s+")


def _words(text: str) -> list[str]:
    text = _RUN_OF_SPACES.sub(" ", text).strip()
    return text.split(" ") if text else []


def _advance(costs: np.ndarray, tokens: Sequence[str], heard: np.ndarray) -> np.ndarray:
    """The edit distance to each prefix of `heard`, after more tokens of the reference."""
    steps = np.arange(len(costs))
    for token in tokens:
        reached = costs + 1
        np.minimum(reached[1:], costs[:-1] + (heard != token), out=reached[1:])
        costs = np.minimum.accumulate(reached - steps) + steps
    return costs


def _closest(slots: Slots, text: str, split: Split) -> str:
    """The reading with the fewest errors, without trying every combination of alternatives."""

    def tokens(piece: str) -> list[str]:
        # Ending every piece with a space lets characters be joined the way that words are.
        return [*split(piece), *" " * (split is not _words)] if piece else []

    heard = np.array(tokens(text), dtype=object)
    costs = np.arange(len(heard) + 1)
    remaining = [costs]
    for slot in slots[:0:-1]:
        ends = [_advance(remaining[-1], tokens(each)[::-1], heard[::-1]) for each in slot]
        remaining.append(np.min(ends, axis=0))
    chosen = []
    for slot in slots:
        rest = remaining.pop()[::-1]
        ends = [_advance(costs, tokens(each), heard) for each in slot]
        best = int(np.argmin([(end + rest).min() for end in ends]))
        costs = ends[best]
        chosen.append(slot[best])
    return " ".join(filter(None, chosen))


def _digest(split: Split, unit: str, references: Sequence[Any], texts: Sequence[str]) -> Statistic:
    edits = import_extra("rapidfuzz.distance.Levenshtein", "text", "An error rate")
    said = [
        reference if isinstance(reference, str) else _closest(reference, text, split)
        for reference, text in zip(references, texts, strict=True)
    ]
    pairs = zip(map(split, said), map(split, texts), strict=True)
    counts = [(edits.distance(a, b), len(a)) for a, b in pairs]
    errors, lengths = np.array(counts).T

    def details() -> dict[str, float]:
        aligned = map(edits.editops, map(split, said), map(split, texts), strict=True)
        kinds = Counter(tag for each in aligned for tag, _, _ in each.as_list())
        return {
            "errors": int(errors.sum()),
            unit: int(lengths.sum()),
            "substitutions": kinds["replace"],
            "deletions": kinds["delete"],
            "insertions": kinds["insert"],
        }

    return Means([errors, lengths], lambda e, n: np.where(n > 0, e / n, np.nan), details=details)


_RATE: frozendict[str, Any] = frozendict(
    lazy="Saying nothing scores 1.",
    greater_is_better=False,
    bounds=(0, inf),
    undefined="the references are empty",
)
_POOLED = "Errors are pooled over the sentences. Of a reference's alternatives, the closest counts."

METRICS = (
    Metric(
        "wer",
        "transcripts",
        partial(_digest, _words, "words"),
        summary="Words substituted, deleted or inserted, for each word of the reference.",
        use="Speech recognition.",
        trap="A missed comma counts as much as a missed “not”, and insertions can take it above 1.",
        convention=f"Words are split at spaces, and punctuation is kept, as in jiwer. {_POOLED}",
        **_RATE,
    ),
    Metric(
        "cer",
        "transcripts",
        partial(_digest, str.strip, "characters"),
        summary="Characters substituted, deleted or inserted, for each one of the reference.",
        use="Handwriting, scanned print, and languages written without spaces.",
        trap="It looks far lower than wer on the same output.",
        convention=f"Unicode code points, inner spaces included, as in jiwer. {_POOLED}",
        **_RATE,
    ),
)
