"""The named models: every `Family` that a file in this folder declares, and those of users."""

from collections.abc import Callable
from dataclasses import replace
from importlib import import_module
from pkgutil import iter_modules
from typing import Any

from fitrank.errors import ConfigError, nearest
from fitrank.models.family import TASKS, UNKNOWN_COMPLEXITY, Factory, Family

_MODULES = [import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__)]
_BUILT_IN = sorted(
    (each for module in _MODULES for each in vars(module).values() if type(each) is Family),
    key=lambda family: family.complexity,
)
FAMILIES = {family.name: family for family in _BUILT_IN}

_BY_CLASS = frozendict(
    ((path.partition(".")[0], path.rpartition(".")[2]), family)
    for family in _BUILT_IN
    for path in family.estimators.values()
    if isinstance(path, str) and not family.basis
)
_UNDECLARED = Family(name="")

LEARNER_LIBRARIES = tuple(dict.fromkeys(name for name, _ in _BY_CLASS if name != "fitrank"))
"""The import names of the libraries that the built-in families come from."""


def library_of(thing: Any) -> str:
    return type(thing).__module__.partition(".")[0]


def declared(estimator: Any) -> Family:
    """The built-in family of exactly this class, or else one that claims nothing."""
    return _BY_CLASS.get((library_of(estimator), type(estimator).__name__), _UNDECLARED)


def of_same_library(estimator: Any) -> list[Family]:
    own = library_of(estimator)
    return [family for (library, _), family in _BY_CLASS.items() if library == own]


def stored_form(class_name: str) -> Callable[[Any], Any] | None:
    return next((each.stored for (_, name), each in _BY_CLASS.items() if name == class_name), None)


def get_family(name: str, task: str) -> Family:
    suitable = [family.name for family in FAMILIES.values() if task in family.tasks]
    if name not in FAMILIES:
        raise ConfigError(f'"{name}" is not a model. {nearest(name, suitable)}')
    if name not in suitable:
        raise ConfigError(
            f'"{name}" is a {FAMILIES[name].tasks[0]} model, and this task is {task}. '
            f"See: fitrank list models --task {task}"
        )
    return FAMILIES[name]


def family_of(estimator: Any, task: str, name: str | None = None) -> Family:
    """A family for an estimator that has no name, with the traits of its named kin if any."""
    kin = replace(declared(estimator), classifier=None, regressor=None)
    return _with_factory(kin, task, lambda: (estimator, {}), name=name or type(estimator).__name__)


def register_model[F: Factory](
    name: str, task: str | None = None, *, complexity: float = UNKNOWN_COMPLEXITY
) -> Callable[[F], F]:
    """Give a name to a factory that takes no arguments and returns an estimator and its grid."""
    if task is not None and task not in TASKS:
        raise ConfigError(f'"{task}" is not a task. {nearest(task, TASKS)}')
    if name in ("auto", "blend", *(family.name for family in _BUILT_IN)):
        raise ConfigError(f'"{name}" is a built-in model. Choose another name.')

    def register(factory: F) -> F:
        summary = (factory.__doc__ or "").strip().partition("\n")[0]
        # One name may be registered once for each task.
        known = FAMILIES.get(name, _UNDECLARED)
        FAMILIES[name] = _with_factory(
            known, task, factory, name=name, summary=summary, complexity=complexity
        )
        return factory

    return register


def _with_factory(family: Family, task: str | None, factory: Factory, **changes: Any) -> Family:
    return replace(
        family,
        classifier=family.classifier if task == "regression" else factory,
        regressor=family.regressor if task == "classification" else factory,
        **changes,
    )
