"""Metrics of written text: against several references, by its likelihood, or by a judge."""

from collections import Counter
from collections.abc import Sequence
from itertools import repeat
from math import inf
from typing import Any

import numpy as np

from fitrank.errors import import_extra
from fitrank.metrics.declaration import Metric
from fitrank.metrics.inputs import Statistic
from fitrank.metrics.statistics import Means, of_sums, share

CHRF_ORDER, CHRF_BETA = 6, 2


def _bleu(references: Sequence[Sequence[str]], texts: Sequence[str]) -> Statistic:
    # `effective_order` bears only on sentence scores, of which nothing but the counts is kept.
    bleu = import_extra("sacrebleu", "text", "bleu").BLEU(effective_order=True)
    sentences = map(bleu.sentence_score, texts, references, strict=True)

    def corpus(sums: np.ndarray) -> float:
        *counts, written, wanted = sums.round().astype(int).tolist()
        found = bleu.compute_bleu(counts[:4], counts[4:], written, wanted, "exp")
        return min(found.score / 100, 1.0)

    return of_sums(
        [[*each.counts, *each.totals, each.sys_len, each.ref_len] for each in sentences],
        lambda sums: np.apply_along_axis(corpus, -1, sums),
    )


def _overlap(written: Counter, wanted: Counter) -> tuple[int, int, int]:
    shared = sum(map(min, written.values(), map(wanted.get, written, repeat(0)), strict=True))
    return written.total() if wanted else 0, wanted.total(), shared


def _f_score(sums: Any) -> Any:
    """From (written, wanted, shared) n-grams of each order. Popović, 2015."""
    written, wanted, shared = (sums[..., start::3] for start in range(3))
    orders = ((written > 0) & (wanted > 0)).sum(-1)
    precision, recall = (share(share(shared, n).sum(-1), orders) for n in (written, wanted))
    return share((1 + CHRF_BETA**2) * precision * recall, CHRF_BETA**2 * precision + recall)


def _chrf(references: Sequence[Sequence[str]], texts: Sequence[str]) -> Statistic:
    # sacrebleu keeps chrF's counts private, and resampling needs them, so they are tallied here.
    ngrams = import_extra("sacrebleu.metrics.helpers", "text", "chrf").extract_all_char_ngrams
    rows, sentence = [], []
    for number, (options, text) in enumerate(zip(references, texts, strict=True)):
        written = ngrams(text, CHRF_ORDER)
        for option in options:
            rows.append(sum(map(_overlap, written, ngrams(option, CHRF_ORDER), strict=True), ()))
            sentence.append(number)
    counts = np.array(rows, float)
    best_first = np.lexsort((-_f_score(counts), sentence))
    return of_sums(counts[best_first[np.searchsorted(sentence, range(len(texts)))]], _f_score)


def _perplexity(truth: None, texts: Sequence[np.ndarray]) -> Statistic:
    logs, tokens = np.array([(each.sum(), len(each)) for each in texts]).T
    return Means(
        [logs, tokens],
        lambda log, count: np.exp(-log / count),
        details=lambda: {"tokens": int(tokens.sum())},
    )


METRICS = (
    Metric(
        "bleu",
        "translations",
        _bleu,
        summary="The share of runs of 1 to 4 words that a reference has, less a cost for brevity.",
        use="Translation, to compare with published figures.",
        trap="It gives nothing for a good paraphrase, and moves with the tokeniser.",
        lazy="Unrelated text scores close to 0.",
        convention="From 0 to 1, over the whole corpus, with sacrebleu's defaults: the 13a "
        "tokeniser, which does not split Chinese or Japanese, and exponential smoothing.",
    ),
    Metric(
        "chrf",
        "translations",
        _chrf,
        summary="An F-score on runs of 1 to 6 characters, which favours recall.",
        use="Translation, above all into languages with many word forms or no spaces.",
        trap="It rewards overlap in spelling, whatever the meaning.",
        lazy="Unrelated text in the right language scores well above 0.",
        convention="From 0 to 1, over the whole corpus, with sacrebleu's defaults: β = 2, "
        "no word n-grams, spaces ignored, and each sentence's closest reference.",
    ),
    Metric(
        "perplexity",
        "log_probabilities",
        _perplexity,
        summary="The number of equally likely tokens that the model is, in effect, choosing among.",
        use="Language models that share a tokeniser, on the same texts.",
        trap="It is per token, so models with different tokenisers do not compare.",
        lazy="Guessing evenly scores the size of the vocabulary.",
        greater_is_better=False,
        bounds=(1, inf),
        undefined="there are no tokens",
        convention="exp(-mean log-probability) over all tokens pooled, from natural logarithms.",
    ),
    Metric(
        "mean",
        "ratings",
        lambda truth, ratings: Means([ratings]),
        summary="The mean of the scores that a judge gave to a system's answers.",
        use="A person, a model or a test suite has scored each answer, higher being better.",
        trap="It inherits the judge's biases, which no interval shows.",
        lazy="It depends on the judge. Have a trivial system judged too.",
        bounds=(-inf, inf),
    ),
)
