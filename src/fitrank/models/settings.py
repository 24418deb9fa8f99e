"""A setting made concrete: the unfitted steps and model that a trial fits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from statistics import fmean
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fitrank.models.families import declared, of_same_library
from fitrank.models.family import Size
from fitrank.models.identity import TRANSIENT, describe, is_foreign, takes_codes
from fitrank.models.retired import configured
from fitrank.models.targets import TargetForm

CALIBRATION_FOLDS = 5
# A final fit has more rows than a trial that stopped early, and so can use more rounds.
_MORE_ROUNDS = 1.15


@dataclass(frozen=True)
class Part:
    """A named, unfitted estimator. Parts with equal keys give equal results."""

    name: str
    estimator: Any
    key: str

    @property
    def foreign(self) -> bool:
        """Whether it holds code of the user's."""
        return is_foreign(self.key)

    @property
    def transient(self) -> bool:
        """Whether its key means nothing to another process."""
        return TRANSIENT in self.key

    @cached_property
    def writes_to_input(self) -> bool:
        return self.foreign or any(
            name.rpartition("__")[2] in ("copy", "copy_X") and not value
            for name, value in self.estimator.get_params().items()
        )


@dataclass(frozen=True)
class Setting:
    steps: tuple[Part, ...]
    model: Part
    calibrate: str | None = None
    early_stopping: bool = False
    target: TargetForm | None = None
    params: dict[str, Any] = field(default_factory=dict)
    """As users read them."""

    @cached_property
    def key(self) -> str:
        return self._key(self.model.key)

    @cached_property
    def share_key(self) -> str:
        """Equal for settings that can be fitted together."""
        sharing = declared(self.model.estimator).sharing
        if not (sharing and self.shares):
            return self.key
        return self._key(describe(self.model.estimator, without=sharing.axes))

    @cached_property
    def fit_key(self) -> str:
        """Among settings of one `share_key`, equal for those that cost one fit together."""
        model = self.model.estimator
        sharing = declared(model).sharing
        return repr([getattr(model, name, None) for name in (sharing.apart if sharing else ())])

    def _key(self, model: str) -> str:
        options = self.calibrate, self.early_stopping, self.target
        return f"{[step.key for step in self.steps]}{model}{options}"

    @cached_property
    def shares(self) -> bool:
        """Whether `fit_together` has a shortcut for it."""
        estimator = self.model.estimator
        sharing = declared(estimator).sharing
        if not sharing or self.calibrate or self.early_stopping:
            return False
        return takes_codes(estimator) and sharing.suits(estimator)

    @property
    def foreign(self) -> bool:
        return any(part.foreign for part in (*self.steps, self.model))

    @property
    def transient(self) -> bool:
        return any(part.transient for part in (*self.steps, self.model))

    def guess_s(self, size: Size) -> float:
        """A guess at the seconds of one fit on one core."""
        model = self.model.estimator
        family = declared(model)
        try:
            seconds = family.seconds(model, size)
            if self.early_stopping and family.stopping:
                rounds = size.depth() ** 2 / 10 / (model.learning_rate or 0.3)
                seconds *= min(1, rounds / (getattr(model, family.stopping.rounds) or rounds))
        except TypeError, ValueError:
            # A parameter of the wrong kind, which the fit will report.
            seconds = 0
        return (0.002 + seconds) * (CALIBRATION_FOLDS if self.calibrate else 1)

    def final_params(self, rounds: Sequence[int]) -> dict[str, Any]:
        """The parameters of a final fit on more rows, given where the trials stopped."""
        stopping = declared(self.model.estimator).stopping
        assert stopping is not None
        count = max(1, round(_MORE_ROUNDS * fmean(rounds)))
        ceiling = getattr(self.model.estimator, stopping.rounds) or count
        return {stopping.rounds: min(count, ceiling), **stopping.off}

    def finalised(self, learned: Mapping[str, Any]) -> Setting:
        """For the final fit, which takes the rounds that the trials found and all the rows."""
        if not learned:
            return self
        model = _part(self.model.name, self.model.estimator, learned)
        return replace(self, model=model, early_stopping=False)


def make_settings(
    steps: Sequence[tuple[str, Any]], settings: Sequence[Mapping[str, Any]], **options: Any
) -> Iterator[Setting]:
    """One for each set of parameters, whose keys are `step__parameter` or `step`, as in a Pipeline.

    A pipeline in the last place is laid flat, so that its steps are shared like any other.
    """
    made: dict[tuple[str, str], list[Part]] = {}
    for setting in settings:
        parts = []
        for name, estimator in steps:
            prefix = f"{name}__"
            own = {k.removeprefix(prefix): v for k, v in setting.items() if k.startswith(prefix)}
            key = (name, describe([own, name in setting, setting.get(name)]))
            if key not in made:
                last = name == steps[-1][0]
                made[key] = list(_flat(name, setting.get(name, estimator), own, last))
            parts += made[key]
        yield Setting(tuple(parts[:-1]), parts[-1], **options)


def _flat(name: str, estimator: Any, params: Mapping[str, Any], last: bool) -> Iterator[Part]:
    if estimator is None or isinstance(estimator, str):
        return
    part = _part(name, estimator, params)
    if last and type(part.estimator) is Pipeline:
        for number, (inner, step) in enumerate(part.estimator.steps, 1):
            yield from _flat(f"{name}_{inner}", step, {}, number == len(part.estimator))
    else:
        yield part


def _part(name: str, estimator: Any, params: Mapping[str, Any]) -> Part:
    estimator = configured(estimator, params)
    if any(family.threaded for family in of_same_library(estimator)) and estimator.n_jobs is None:
        estimator.set_params(n_jobs=1)
    return Part(name, estimator, describe(estimator))


def seeded(estimator: Any, seed: int) -> Any:
    """A copy in which every estimator that takes a seed, and has none, has this one."""
    unset = {
        name: seed
        for name, value in estimator.get_params().items()
        if name.rpartition("__")[2] == "random_state" and value is None
    }
    return clone(estimator).set_params(**unset)
