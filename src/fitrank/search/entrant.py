"""One setting's way through the folds."""

from dataclasses import dataclass, field, replace
from itertools import accumulate

from fitrank.metrics import Output
from fitrank.models import Setting, final_params
from fitrank.ranking import Predictions
from fitrank.search.problem import Trial
from fitrank.search.store import Store


@dataclass(eq=False)
class Entrant:
    """`effort_s` is a guess at one fit. `dropped` says why it stopped short, if it was told to."""

    candidate: int
    position: int
    params: dict[str, object]
    blueprint: Setting
    effort_s: float
    trials: dict[int, Trial] = field(default_factory=dict)
    dropped: str = ""
    _whole: Output | None = None

    @property
    def finished(self) -> list[Trial]:
        """The trials of the first folds, up to one that failed or is missing."""
        trials: list[Trial] = []
        while (trial := self.trials.get(len(trials))) and trial.status == "ok":
            trials.append(trial)
        return trials

    @property
    def failure(self) -> Trial | None:
        """The earliest, whichever was reported first."""
        failed = [fold for fold, trial in self.trials.items() if trial.status != "ok"]
        return self.trials[min(failed)] if failed else None

    @property
    def running(self) -> bool:
        return not self.dropped and not self.failure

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
        stops = list(accumulate(len(trial.output or ()) for trial in trials))
        for fold, (start, stop) in enumerate(zip([0, *stops], stops, strict=False)):
            self.trials[fold] = replace(trials[fold], output=whole.take(slice(start, stop)))

    def setting(self, n_folds: int) -> Predictions:
        trials, failure = self.finished, self.failure
        output = self.output(n_folds) if trials else None
        fit_s = tuple(trial.fit_s for trial in trials)
        if failure:
            return Predictions(self.params, failure.status, output, fit_s, failure.error)
        if len(trials) < n_folds:
            return Predictions(self.params, "dropped", output, fit_s, self.dropped)
        rounds = [trial.rounds for trial in trials if trial.rounds]
        learned = final_params(self.blueprint.model.estimator, rounds) if rounds else {}
        return Predictions(self.params, "ok", output, fit_s, learned=learned)
