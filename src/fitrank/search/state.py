"""One setting's way through the folds."""

from dataclasses import dataclass, field, replace
from itertools import accumulate, pairwise

from fitrank.metrics import Output
from fitrank.models import Setting
from fitrank.ranking import Predictions
from fitrank.search.problem import Trial
from fitrank.search.store import Store


@dataclass(eq=False)
class SettingState:
    """Only the trials of its first `allowed` folds count. Any others were run ahead, on a guess.

    `candidate` and `position` are indexes. `seconds` is a guess at one fit. `requested` holds the
    folds that wait or run. `dropped` says why it stopped short, if it was told to.
    """

    candidate: int
    position: int
    setting: Setting
    seconds: float
    allowed: int = 0
    requested: set[int] = field(default_factory=set)
    trials: dict[int, Trial] = field(default_factory=dict)
    dropped: str = ""
    _whole: Output | None = None

    @property
    def finished(self) -> list[Trial]:
        """The trials of the first folds, up to one that failed or is missing."""
        trials: list[Trial] = []
        for fold in range(self.allowed):
            if not (trial := self.trials.get(fold)) or trial.status != "ok":
                break
            trials.append(trial)
        return trials

    @property
    def failure(self) -> Trial | None:
        """It counts once the folds before it are in, since one of those may fail too."""
        fold = len(self.finished)
        return self.trials.get(fold) if fold < self.allowed else None

    @property
    def running(self) -> bool:
        return not self.dropped and not self.failure

    @property
    def waiting(self) -> bool:
        """For a trial that it is allowed."""
        return self.running and len(self.finished) < self.allowed

    def may_use(self, fold: int) -> bool:
        failed = (trial.status != "ok" for at, trial in self.trials.items() if at < fold)
        return not self.dropped and not any(failed)

    def lacks(self, fold: int) -> bool:
        return fold not in self.trials and fold not in self.requested and self.may_use(fold)

    def output(self, n_folds: int) -> Output:
        parts = [trial.output for trial in self.finished[:n_folds] if trial.output is not None]
        if self._whole is not None:
            return self._whole.take(slice(sum(map(len, parts))))
        return Output.stack(parts)

    def pack(self, store: Store) -> None:
        """Once every fold is in, join the outputs, and let the trials share that one copy."""
        if self._whole is not None:
            return
        trials = self.finished
        self._whole = whole = store.keep(self.output(len(trials)))
        bounds = accumulate((len(trial.output or ()) for trial in trials), initial=0)
        for fold, rows in enumerate(pairwise(bounds)):
            self.trials[fold] = replace(trials[fold], output=whole.take(slice(*rows)))

    def predictions(self, n_folds: int) -> Predictions:
        trials, failure, params = self.finished, self.failure, self.setting.params
        output = self.output(n_folds) if trials else None
        fit_s = tuple(trial.fit_s for trial in trials)
        if failure:
            return Predictions(params, failure.status, output, fit_s, failure.error)
        if len(trials) < n_folds:
            return Predictions(params, "dropped", output, fit_s, self.dropped)
        rounds = [trial.rounds for trial in trials if trial.rounds]
        learned = self.setting.final_params(rounds) if rounds else {}
        return Predictions(params, "ok", output, fit_s, learned=learned)
