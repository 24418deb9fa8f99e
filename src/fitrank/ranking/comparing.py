"""How a ranking changes under another metric, and how far two rankings agree."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from fitrank.metrics import Metric, Unscorable
from fitrank.ranking.entries import cv_score
from fitrank.ranking.predictions import Validation
from fitrank.ranking.ranking import Ranking


@dataclass(frozen=True)
class Leader:
    """Who comes first under another metric, with each candidate at the setting already chosen.

    `ranks` is by label, best first, and lacks those that the metric cannot score.
    """

    metric: str
    winner: str
    ranks: dict[str, int]


@dataclass(frozen=True)
class Agreement:
    """The correlations are over the `shared` labels, and are None with fewer than two.

    `ranks` gives each shared label's rank in the first ranking and in the second.
    """

    same_winner: bool
    kendall_tau: float | None
    spearman: float | None
    shared: tuple[str, ...]
    ranks: dict[str, tuple[int, int]]


def winners_under(
    ranking: Ranking, validation: Validation, metrics: Sequence[Metric]
) -> list[Leader]:
    """Who would lead under each metric, leaving out a metric that can score nobody."""
    leaders = []
    for metric in metrics:
        scores = {}
        for entry in ranking.entries:
            if entry.status == "ok":
                with suppress(Unscorable):
                    scores[entry.label] = cv_score(entry, validation, metric)
        if order := sorted(scores, key=lambda label: -metric.sign * scores[label]):
            ranks = {label: rank for rank, label in enumerate(order, 1)}
            leaders.append(Leader(metric.name, order[0], ranks))
    return leaders


def agreement(labels_a: Sequence[str], labels_b: Sequence[str]) -> Agreement:
    """How far two rankings agree, each given as its labels from best to worst."""
    in_b = {label: rank for rank, label in enumerate(labels_b, 1)}
    ranks = {label: (a, in_b[label]) for a, label in enumerate(labels_a, 1) if label in in_b}
    same_winner = (1, 1) in ranks.values()
    if (n := len(ranks)) < 2:
        return Agreement(same_winner, None, None, tuple(ranks), ranks)
    second = np.argsort(np.argsort([b for _, b in ranks.values()]))
    swapped = int(np.triu(second[:, None] > second).sum())
    tau = 1 - 4 * swapped / (n * (n - 1))
    rho = 1 - 6 * int(((second - np.arange(n)) ** 2).sum()) / (n * (n**2 - 1))
    return Agreement(same_winner, tau, rho, tuple(ranks), ranks)
