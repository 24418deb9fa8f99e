"""Scoring each setting, and choosing a candidate's best."""

from dataclasses import dataclass, field, replace

import numpy as np

from fitrank.candidates import Candidate
from fitrank.decisions import Policy, Rule, decide_folds, fit_rule, shortfall
from fitrank.metrics import Metric, Output, Statistic, Unscorable
from fitrank.ranking.predictions import Predictions, Status, Validation

# Decided outputs are kept for the verdict up to this size, and decided again beyond it.
_CACHE_BYTES = 32 << 20


@dataclass(frozen=True)
class Entry:
    """A candidate at its best setting, or the reason why it has none.

    `output` is out of fold, each fold decided by a rule that it had no part in. `rule` is fitted
    on all folds, for new rows. `trial_scores` and `setting_errors` have an entry for each setting.
    `shortfall` says why a constraint is out of reach, if it is.
    """

    candidate: Candidate[Predictions]
    status: Status
    setting: int | None = None
    fold_scores: tuple[float, ...] = ()
    score: float | None = None
    std: float | None = None
    rule: Rule = field(default_factory=Rule)
    output: Output | None = None
    error: str = ""
    trial_scores: tuple[tuple[float, ...], ...] = ()
    setting_errors: tuple[str, ...] = ()
    shortfall: str = ""

    @property
    def label(self) -> str:
        return self.candidate.label

    @property
    def predictions(self) -> Predictions:
        """Those of the chosen setting."""
        assert self.setting is not None
        return self.candidate.settings[self.setting]


class Judge:
    """Scores outputs on the validation folds, by the primary metric and the decision policy."""

    def __init__(self, validation: Validation, metric: Metric, policy: Policy) -> None:
        self.validation = validation
        self.metric = metric
        self.policy = policy
        self._truths = [validation.truth.take(fold) for fold in validation.folds]
        # Each value holds the object whose id is its key, so that the id cannot be reused.
        self._entries: dict[int, Entry] = {}
        self._decided: dict[int, tuple[Output, Output]] = {}
        self._room = _CACHE_BYTES

    def decide(self, output: Output) -> Output:
        """The answers that the policy gives, for an output over the first folds or all."""
        if id(output) in self._decided:
            return self._decided[id(output)][1]
        validation, n_folds = self.validation, self._folds_in(output)
        parts = []
        # Repeat by repeat, because another repeat holds the very rows that a rule is to decide.
        for bounds in validation.repeat_bounds(n_folds):
            rows = slice(bounds[0], bounds[-1])
            part = validation.truth.take(rows), output.take(rows), bounds - bounds[0]
            parts.append(decide_folds(self.policy, self.metric, *part, validation.ordered))
        decided = parts[0] if len(parts) == 1 else Output.stack(parts)
        size = sum(a.nbytes for each in (output, decided) for a in each.arrays().values())
        if n_folds == len(self._truths) and size <= self._room:
            self._decided[id(output)] = output, decided
            self._room -= size
        return decided

    def statistics(self, decided: Output) -> list[tuple[Statistic, float]]:
        """The statistic and the score of each fold that the output covers."""
        folds = self.validation.folds[: self._folds_in(decided)]
        return [
            self.metric.measure(truth, decided.take(fold))
            for truth, fold in zip(self._truths, folds, strict=False)
        ]

    def choose(self, candidate: Candidate[Predictions]) -> Entry:
        """The first best of the settings that finished every fold, as GridSearchCV chooses."""
        if id(candidate) not in self._entries:
            self._entries[id(candidate)] = self._choose(candidate)
        return self._entries[id(candidate)]

    def _folds_in(self, output: Output) -> int:
        return int(np.searchsorted(self.validation.bounds, len(output)))

    def _choose(self, candidate: Candidate[Predictions]) -> Entry:
        scores: list[tuple[float, ...]] = [()] * len(candidate.settings)
        errors = [setting.error for setting in candidate.settings]
        statuses = [setting.status for setting in candidate.settings]
        for index, setting in enumerate(candidate.settings):
            if setting.output is None or not len(setting.output):
                continue
            try:
                decided = setting.output if candidate.baseline else self.decide(setting.output)
                scores[index] = tuple(score for _, score in self.statistics(decided))
            except Unscorable as reason:
                errors[index], statuses[index] = errors[index] or str(reason), "failed"

        finished = [
            index
            for index, folds in enumerate(scores)
            if len(folds) == len(self._truths) and statuses[index] in ("ok", "baseline")
        ]
        best = None
        for index in sorted(finished, key=lambda index: -self.metric.sign * np.mean(scores[index])):
            try:
                entry = self._entry(candidate, index, scores[index])
            except Unscorable as reason:
                errors[index], statuses[index] = str(reason), "failed"
                continue
            # A setting that keeps a constraint comes before a better one that may not.
            best = best if best and entry.shortfall else entry
            if not best.shortfall:
                break
        if best:
            return replace(best, trial_scores=tuple(scores), setting_errors=tuple(errors))

        status = _outcome(statuses)
        # The setting that got furthest speaks for the candidate.
        furthest = sorted(range(len(scores)), key=lambda index: -len(scores[index]))
        reasons = (errors[i] for i in furthest if errors[i] and statuses[i] == status)
        return Entry(
            candidate,
            "baseline" if candidate.baseline else status,
            error=next(reasons, ""),
            trial_scores=tuple(scores),
            setting_errors=tuple(errors),
        )

    def _entry(
        self, candidate: Candidate[Predictions], index: int, scores: tuple[float, ...]
    ) -> Entry:
        own, truth = candidate.settings[index].output, self.validation.truth
        assert own is not None
        mean, std = float(np.mean(scores)), float(np.std(scores))
        if candidate.baseline:
            return Entry(candidate, "baseline", index, scores, mean, std, output=own)
        repeats = self.validation.repeats
        rule, decided = fit_rule(self.policy, self.metric, truth, own, repeats), self.decide(own)
        short = shortfall(self.policy, truth, rule, own, decided, repeats) or ""
        return Entry(candidate, "ok", index, scores, mean, std, rule, decided, shortfall=short)


def _outcome(statuses: list[Status]) -> Status:
    """A candidate has failed only if none of its settings might have finished."""
    if "dropped" in statuses or not statuses:
        return "dropped"
    return "timeout" if "timeout" in statuses else "failed"


def cv_score(entry: Entry, validation: Validation, metric: Metric) -> float:
    """The mean fold score of the chosen setting under any metric. Raises Unscorable."""
    if (output := entry.output) is None:
        raise Unscorable(f"{entry.label} has no setting that finished every fold.")
    truth = validation.truth
    return float(np.mean([metric.score(truth.take(f), output.take(f)) for f in validation.folds]))
