"""What free text says about the target, as a few columns that any model can take."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
lazy from scipy import sparse

from fitrank.models.preprocessing.ngrams import MAX_CHARACTERS, Counts, count_terms, is_word
from fitrank.models.preprocessing.step import Sources, Step, as_text, as_values
from fitrank.tables import Text, Values
lazy from fitrank.models.preprocessing.term_weights import fit_weights

_MOST_FLAGS = 32
_MOST_SCORES = 100
# A word is one term among the dozens of n-grams that it holds, so it is given more weight.
_WORD_WEIGHT = 4
_MOST_TERMS, _MOST_WEIGHTS = 100_000, 3_000_000
_CHARACTERS_AT_ONCE, _CHARACTERS_TO_FIT = 250_000, 4_000_000


@dataclass(eq=False)
class Words(Step):
    """For each column: a linear model's scores on its TF-IDF, its length, and flags for words.

    `columns` gives each name its number of flags, which mark its commonest words. There is one
    score for numbers or two classes, and otherwise one for each of the commonest classes.
    """

    columns: Mapping[str, int]
    n_classes: int = 0

    @property
    def n_scores(self) -> int:
        return min(self.n_classes, _MOST_SCORES) if self.n_classes > 2 else 1

    def sources(self, before: Sources | None = None) -> Sources:
        return [(name,) for name, n in self.columns.items() for _ in range(self.n_scores + 1 + n)]

    def cross_fit(self, values: Values, y: Any, beside: np.ndarray | None, cv: Any) -> np.ndarray:
        """Fit, and give each row the scores of a model that did not see it.

        The model also gets the columns `beside`, so that the scores hold what only the words say.
        `cv` is a number of folds, or the folds.
        """
        texts = [as_text(values[name]) for name in self.columns]
        rows = _rows_to_fit(texts)
        self.terms_, self.rarities_, self.flagged_ = (list[np.ndarray]() for _ in range(3))
        matrices = [
            self._learn(text[rows], n) for text, n in zip(texts, self.columns.values(), strict=True)
        ]
        self.weights_, self.offsets_, scores = fit_weights(
            matrices, beside, np.asarray(y), rows, self.n_classes > 0, self.n_scores, cv
        )
        result, at = self.transform(values), 0
        for held_out, n_flags in zip(scores, self.columns.values(), strict=True):
            result[rows, at : at + self.n_scores] = held_out
            at += self.n_scores + 1 + n_flags
        return result

    def _learn(self, column: Text, n_flags: int) -> Any:
        """Choose a column's terms, and return its rows' TF-IDF."""
        labels, codes = _distinct(column)
        pieces, repeats = list(_counted(labels)), np.bincount(codes)
        tallies = [_tally(each.terms, repeats[part][each.texts]) for part, each in pieces]
        found, n_rows = _tally(*map(np.concatenate, zip(*tallies, strict=True)))
        order = np.argsort(-n_rows, kind="stable")
        used = np.zeros(len(found), bool)
        used[order[: min(_MOST_TERMS, _MOST_WEIGHTS // self.n_scores)]] = True
        # A term of one row teaches nothing. The first is there for a column that has no others.
        used[order[1:]] &= n_rows[order[1:]] > 1
        flagged = np.full(len(found), -1, np.int8)
        words = order[is_word(found[order])][:n_flags]
        flagged[words] = np.arange(len(words))
        rarities = (1 + np.log((1 + len(codes)) / (1 + n_rows[used]))).astype(np.float32)
        rarities[is_word(found[used])] *= _WORD_WEIGHT
        self.terms_.append(found[used])
        self.rarities_.append(rarities)
        self.flagged_.append(flagged[used])
        blocks = []
        for part, counts in pieces:
            owners, places, entries = self._tf_idf(-1, counts)
            indices = owners.astype(np.int32), places.astype(np.int32)
            blocks.append(sparse.csr_array((entries, indices), (len(labels[part]), len(rarities))))
        del pieces
        return sparse.vstack(blocks, "csr")[codes]

    def transform(self, X: Any) -> np.ndarray:
        values, blocks = as_values(X), []
        for at, (name, n_flags) in enumerate(self.columns.items()):
            labels, codes = _distinct(as_text(values[name]))
            block = np.zeros((len(labels), self.n_scores + 1 + n_flags))
            for part, counts in _counted(labels):
                self._describe(at, counts, block[part])
            block[:, self.n_scores] = np.log1p([min(len(x), MAX_CHARACTERS) for x in labels])
            blocks.append(block[codes])
        return np.hstack(blocks)

    def _tf_idf(self, at: int, counts: Counts) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The text, place and value of each known term: by log counts, and of length 1 a text."""
        terms = self.terms_[at]
        places = terms.searchsorted(counts.terms).clip(max=len(terms) - 1)
        known = terms[places] == counts.terms
        owners, places = counts.texts[known], places[known]
        entries = (1 + np.log(counts.counts[known])) * self.rarities_[at][places]
        return owners, places, entries / np.sqrt(np.bincount(owners, entries**2))[owners]

    def _describe(self, at: int, counts: Counts, block: np.ndarray) -> None:
        owners, places, entries = self._tf_idf(at, counts)
        for score, weights in enumerate(self.weights_[at]):
            block[:, score] = np.bincount(owners, entries * weights[places], len(block))
        block[:, : self.n_scores] -= self.offsets_[at]
        flags = self.flagged_[at][places].astype(np.intp)
        block[owners[flags >= 0], self.n_scores + 1 + flags[flags >= 0]] = 1


def flags_for(labels: Sequence[str]) -> int:
    """How many words to flag: none, unless a few make up most of these texts, as genres do."""
    sample = [label[:500] for label in labels[:: len(labels) // 1000 + 1]]
    terms = count_terms(sample).terms
    counts = np.sort(np.unique_counts(terms[is_word(terms)]).counts)
    return min(len(counts), _MOST_FLAGS) if counts[-_MOST_FLAGS:].sum() > counts.sum() / 2 else 0


def _tally(terms: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    found, which = np.unique(terms, return_inverse=True)
    return found, np.bincount(which, weights)


def _distinct(column: Text) -> tuple[list[str], np.ndarray]:
    """The labels that these rows use, a gap being empty, and each row's place among them."""
    used, codes = np.unique(column.codes, return_inverse=True)
    return [column.labels[code] if code >= 0 else "" for code in used.tolist()], codes


def _counted(labels: Sequence[str]) -> Iterator[tuple[slice, Counts]]:
    """A piece at a time, since counting takes many times the memory of the text."""
    start, size = 0, 0
    for stop, label in enumerate(labels, 1):
        size += min(len(label), MAX_CHARACTERS) + 2
        if size >= _CHARACTERS_AT_ONCE or stop == len(labels):
            yield slice(start, stop), count_terms(labels[start:stop])
            start, size = stop, 0


def _rows_to_fit(texts: Sequence[Text]) -> np.ndarray:
    """All of them, or a sample where there is much text. The others are scored like new rows."""
    sizes = sum(
        np.array([*map(len, text.labels), 0]).clip(8, MAX_CHARACTERS)[text.codes] for text in texts
    )
    order = np.random.default_rng(0).permutation(len(texts[0]))
    return np.sort(order[np.asarray(sizes)[order].cumsum() <= _CHARACTERS_TO_FIT])
