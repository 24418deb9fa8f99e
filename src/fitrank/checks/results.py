"""All the findings of a run, from what a results folder holds."""

from collections.abc import Iterable, Sequence

import numpy as np

from fitrank.checks import scores, traps
from fitrank.checks.finding import Finding
from fitrank.checks.grid import grid_edge
from fitrank.checks.scores import Tested
from fitrank.ranking import Ranking, Validation

CODES = (
    "target-leak",
    "no-better-than-baseline",
    "metric-fooled",
    "metric-changed",
    "duplicate-rows",
    "test-gap",
    "unstable-folds",
    "miscalibrated",
    "identifier",
    "rare-class",
    "small-test-set",
    "rows-skipped",
    "grid-edge",
)
"""Most serious first, which is the order in which findings are shown."""


def check_run(
    ranking: Ranking,
    validation: Validation,
    classes: Sequence[object] | np.ndarray,
    test: Tested | None = None,
    copies: np.ndarray | None = None,
    previous_metric: str | None = None,
    earlier: Iterable[Finding] = (),
) -> list[Finding]:
    """The findings on the results, merged with the `earlier` ones on the table."""
    labels = list(classes)
    found = [
        *earlier,
        scores.no_better_than_baseline(ranking),
        scores.unstable_folds(ranking, validation),
        traps.metric_fooled(ranking, validation, labels),
        traps.miscalibrated(ranking, validation),
        grid_edge(ranking),
    ]
    if test is not None:
        found += [
            scores.gap_to_test(ranking, validation, test),
            scores.small_test_set(test, labels),
        ]
    if copies is not None:
        found.append(scores.duplicate_rows(ranking, validation, test, copies))
    if previous_metric is not None:
        found.append(traps.metric_changed(ranking, previous_metric))
    return sorted(filter(None, found), key=lambda finding: CODES.index(finding.code))
