"""All the findings of a run, from what a results folder holds."""

from collections.abc import Iterable, Sequence

import numpy as np

# Importing a module declares its checks.
from fitrank.checks import columns, grid, rows, traps  # noqa: F401
from fitrank.checks.finding import Finding, by_seriousness, findings_on
from fitrank.checks.scores import Evidence, Tested
from fitrank.ranking import Ranking, Validation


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
    evidence = Evidence(ranking, validation, list(classes), test, copies, previous_metric)
    return by_seriousness([*earlier, *findings_on(evidence)])
