"""What a search found, and what follows from it for the test rows."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np

from fitrank.candidates import Candidate
from fitrank.checks import Finding
from fitrank.metrics import Output, Unscorable
from fitrank.ranking import Entry, Predictions, Ranking, rank
from fitrank.runs.scoring import Scoring
from fitrank.tables import Column


@dataclass(frozen=True)
class Refit:
    """A setting fitted on all the training rows, and its own output for the test rows."""

    output: Output | None
    fit_s: float | None = None
    predict_us: float | None = None
    error: str = ""


@dataclass(frozen=True)
class DataSummary:
    """What the table showed. `choices` says what was decided for the user, and why.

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


@dataclass(frozen=True, eq=False)
class Record:
    """`refits` are by a candidate's label and a setting's position. Rows with equal `copies` are
    copies of each other."""

    scoring: Scoring
    data: DataSummary
    candidates: tuple[Candidate[Predictions], ...]
    copies: np.ndarray | None = None
    refits: dict[tuple[str, int], Refit] = field(default_factory=dict)

    def __getstate__(self) -> dict[str, object]:
        """The ranking is worked out again, since its metric cannot be pickled."""
        return {each.name: getattr(self, each.name) for each in fields(self)}

    @cached_property
    def ranking(self) -> Ranking:
        """It rests on the folds alone."""
        lazy = [candidate for candidate, _ in self.scoring.baselines.values()]
        return rank(self.scoring.judge, [*self.candidates, *lazy], self.scoring.seed)

    @property
    def saved(self) -> Entry:
        """The candidate whose model is kept."""
        recommended = self.scoring.config.output.model == "recommended"
        return self.ranking.recommended if recommended else self.ranking.winner

    def refit(self, entry: Entry) -> Refit | None:
        if entry.candidate.baseline:
            return Refit(self.scoring.baselines[entry.label][1])
        if entry.setting is None:
            return None
        return self.refits.get((entry.label, entry.setting))

    def test_output(self, entry: Entry) -> Output:
        """Decided by the rule from the folds. Raises Unscorable when there is none."""
        refit = self.refit(entry)
        if refit is None or refit.output is None:
            raise Unscorable(refit.error if refit else "It was not fitted on all training rows.")
        return entry.rule.apply(refit.output, self.scoring.test_truth.costs)

    def with_refits(self, refits: dict[tuple[str, int], Refit]) -> Record:
        record = replace(self, refits=refits)
        # The ranking does not read the refits, so it need not be worked out again.
        vars(record)["ranking"] = self.ranking
        return record
