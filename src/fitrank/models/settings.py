"""A setting made concrete: the unfitted steps and model that a trial fits."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sklearn.base import clone
from sklearn.pipeline import Pipeline

from fitrank.models.identity import describe, is_foreign, library_of
from fitrank.models.retired import configured


@dataclass(frozen=True)
class Part:
    """A named, unfitted estimator. Parts with equal keys give equal results."""

    name: str
    estimator: Any
    key: str


@dataclass(frozen=True)
class Setting:
    steps: tuple[Part, ...]
    model: Part
    calibrate: str | None = None
    early_stopping: bool = False
    params: dict[str, Any] = field(default_factory=dict)
    """As users read them."""

    @cached_property
    def key(self) -> str:
        keys = [part.key for part in (*self.steps, self.model)]
        return f"{keys}{self.calibrate}{self.early_stopping}"

    @property
    def foreign(self) -> bool:
        return is_foreign(self.key)

    def finalised(self, learned: Mapping[str, Any]) -> Setting:
        """For the final fit, which takes the rounds that the trials found and all the rows."""
        if not learned:
            return self
        return Setting(self.steps, _part(self.model.name, self.model.estimator, learned))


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
    if library_of(estimator) in ("lightgbm", "xgboost") and estimator.n_jobs is None:
        # They would otherwise start a thread on every core, in every worker.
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
