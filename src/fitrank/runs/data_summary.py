"""What a run remembers of its dataset, since the table itself is not stored."""

from dataclasses import dataclass

from fitrank.checks import Finding
from fitrank.tables import Column


@dataclass(frozen=True)
class DataSummary:
    """`choices` says what was decided for the user, and why.

    The paths are absolute, and None for a table that was in memory. `inputs` are the columns that
    the models were given. `ranked_before` lists the metrics of the runs that this one re-ranks.
    """

    source: str
    path: str | None
    test_path: str | None
    fingerprint: str
    inputs: tuple[Column, ...]
    target: Column
    cost_columns: tuple[Column, ...]
    skipped: int
    choices: tuple[str, ...] = ()
    findings: tuple[Finding, ...] = ()
    ranked_before: tuple[str, ...] = ()
