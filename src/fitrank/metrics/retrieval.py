"""Metrics of search results, as trec_eval defines them.

The truth holds each query's judgements, {document: grade}, and the output each query's documents
from best to worst.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from math import inf, log2
from typing import Any

import numpy as np

from fitrank.metrics.declaration import CUTOFF, Metric
from fitrank.metrics.inputs import Statistic
from fitrank.metrics.statistics import Means, share

# The rank and the grade of each relevant document that was found, best rank first.
Hits = list[tuple[int, float]]


def _dcg(hits: Any, *_: object) -> float:
    return sum(grade / log2(rank + 1) for rank, grade in hits)


def _ndcg(hits: Hits, relevant: list[float], k: int | None) -> float:
    return share(_dcg(hits), _dcg(enumerate(sorted(relevant, reverse=True)[:k], 1)))


def _average_precision(hits: Hits, relevant: list[float], k: int | None) -> float:
    return share(sum(found / rank for found, (rank, _) in enumerate(hits, 1)), len(relevant))


def _digest(
    formula: Callable,
    judgements: Sequence[Mapping[str, float]],
    rankings: Sequence[Sequence[str]],
    cutoff: float | None = None,
) -> Statistic:
    k = None if cutoff is None else int(cutoff)
    values = []
    for grades, ranking in zip(judgements, rankings, strict=True):
        relevant = {document: grade for document, grade in grades.items() if grade > 0}
        hits = [(rank, relevant[d]) for rank, d in enumerate(ranking[:k], 1) if d in relevant]
        values.append(formula(hits, list(relevant.values()), k))
    return Means([np.array(values, float)])


_CONVENTION = (
    "A grade above 0 is relevant, and an unjudged document is not. Scores that are equal in "
    "single precision are ordered by document id, descending. A query with nothing relevant "
    "scores 0."
)
_GAIN = f"The gain is the grade itself, divided by log2(rank + 1). {_CONVENTION}"


def _forms(name: str, formula: Callable, **declared: Any) -> tuple[Metric, Metric]:
    """The metric on whole lists, and on the first k results."""
    declared.setdefault("convention", _CONVENTION)
    declared["lazy"] = "Random results score close to 0 in a large collection."
    whole = Metric(name, "rankings", partial(_digest, formula), **declared)
    summary = f"{whole.summary.removesuffix('.')}, in the first k results."
    return whole, replace(whole, name=f"{name}@10", parameter=CUTOFF, summary=summary)


METRICS = (
    *_forms(
        "mrr",
        lambda hits, *_: 1 / hits[0][0] if hits else 0,
        summary="The mean of 1 / the rank of the first relevant document.",
        use="One good answer is enough.",
        trap="It ignores everything after the first relevant document.",
    ),
    *_forms(
        "map",
        _average_precision,
        summary="The mean precision at the rank of each relevant document.",
        use="All the relevant documents are wanted, and early.",
        trap="It ignores grades, and counts a good document that nobody judged as a mistake.",
    ),
    *_forms(
        "dcg",
        _dcg,
        summary="The sum of the documents' grades, discounted by rank.",
        use="Relevance has grades, and queries with many good answers should count for more.",
        trap="It has no upper limit, so a few easy queries can dominate.",
        bounds=(0, inf),
        convention=_GAIN,
    ),
    *_forms(
        "ndcg",
        _ndcg,
        summary="DCG as a share of that of the best possible order.",
        use="Relevance has grades, and the top of the list matters most.",
        trap="Tools that take 2^grade - 1 as the gain give other figures.",
        convention=_GAIN,
    ),
    _forms(
        "precision",
        lambda hits, relevant, k: len(hits) / k,
        summary="The share of the places that hold a relevant document.",
        use="Users see one page of results.",
        trap="It ignores the order, and cannot reach 1 with fewer than k relevant documents.",
    )[1],
    _forms(
        "recall",
        lambda hits, relevant, k: share(len(hits), len(relevant)),
        summary="The share of the relevant documents that are found.",
        use="A later stage reorders the results.",
        trap="It ignores the order, and only rises with k.",
    )[1],
)
