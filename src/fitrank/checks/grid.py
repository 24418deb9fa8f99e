"""Whether the winner's grid stopped too soon."""

from numbers import Real
from typing import Any

import numpy as np

from fitrank.checks.finding import Message, check
from fitrank.checks.scores import Evidence, figure, lead
from fitrank.ranking import Ranking

_SHARES = ("ratio", "sample", "features", "fraction")


@check("grid-edge", Evidence, order=130)
def grid_edge(run: Evidence) -> Message:
    """A best value at the end of its list, with the score still clearly improving towards it."""
    winner = run.ranking.winner
    assert winner.setting is not None
    best = winner.candidate.settings[winner.setting].params
    edges = [edge for name in best if (edge := _edge(run.ranking, best, name))]
    if not edges:
        return None
    return (
        f"{winner.label} is best at the edge of its grid. {' '.join(edges)} "
        "The run's config.yaml lists every model's params: edit it, and run it."
    )


def _edge(ranking: Ranking, best: dict[str, Any], name: str) -> str | None:
    winner, value = ranking.winner, best[name]
    others = repr({key: each for key, each in best.items() if key != name})
    line = [
        (setting.params[name], scores)
        for setting, scores in zip(winner.candidate.settings, winner.trial_scores, strict=True)
        if name in setting.params
        and repr({key: each for key, each in setting.params.items() if key != name}) == others
    ]
    # A value such as max_depth: null lies beyond every number.
    if len(line) < 2 or not all(isinstance(v, Real) and not isinstance(v, bool) for v, _ in line):
        return None
    line.sort(key=lambda point: point[0])
    upper = value == line[-1][0]
    if (not upper and value != line[0][0]) or _is_limit(name, value, upper):
        return None
    neighbour, scores = line[-2 if upper else 1]
    if len(scores) < 2:
        return None
    gains = ranking.metric.sign * np.subtract(winner.fold_scores[: len(scores)], scores)
    # Of two values, one is always at the edge, so it takes more to be worth a word.
    material = (0.05 if len(line) > 2 else 0.2) * lead(ranking)
    if gains.mean() <= max(material, 3 * gains.std(ddof=1) / np.sqrt(len(gains))):
        return None
    return (
        f"{name} = {value:g} gains {figure(gains.mean())} in {ranking.metric.name} on "
        f"{neighbour:g}: add {'larger' if upper else 'smaller'} values to its params."
    )


def _is_limit(name: str, value: float, upper: bool) -> bool:
    """Whether the parameter can go no further."""
    if upper:
        return value == 1 and isinstance(value, float) and any(word in name for word in _SHARES)
    least = 2 if name.endswith(("min_samples_split", "max_leaf_nodes")) else 1
    counts = isinstance(value, int) and not name.endswith(("C", "alpha", "gamma"))
    return value <= 0 or (counts and value == least)
