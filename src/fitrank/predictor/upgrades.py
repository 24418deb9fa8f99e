"""Which libraries wrote a model, and whether its live objects still work under other versions."""

import logging
import sys
import warnings
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib import import_module
from typing import Any
lazy import platform

import numpy as np
lazy from threadpoolctl import threadpool_limits

from fitrank.errors import DataError
from fitrank.predictor.integrity import brief
from fitrank.predictor.model import Model
from fitrank.predictor.reference import dates_of
from fitrank.tables import Column, Text
from fitrank.training_rows import days
from fitrank.version import __version__
lazy from fitrank.models import LEARNER_LIBRARIES

_ROWS = 48
_MOST_CELLS = 20_000
_TOLERANCE = 1e-5


def _libraries() -> dict[str, str]:
    """The name that pip knows, by the name that is imported."""
    modules = ("sklearn", "numpy", "scipy", "pandas", *LEARNER_LIBRARIES)
    return {module: module.replace("sklearn", "scikit-learn") for module in modules}


def versions() -> dict[str, str]:
    """Of Python, FitRank, and those libraries that are in use."""
    loaded = {name: sys.modules[key] for key, name in _libraries().items() if key in sys.modules}
    own = {"fitrank": __version__, "python": platform.python_version()}
    return own | {name: module.__version__ for name, module in loaded.items()}


def live_header(model: Model, schema: bytes) -> dict[str, Any]:
    """The versions that live objects need, and the means to check them under others."""
    unused = [n for n in LEARNER_LIBRARIES if f'"__module__": "{n}.'.encode() not in schema]
    needed = {name: number for name, number in versions().items() if name not in unused}
    return {"versions": needed, "probe": asdict(_make_probe(model))}


def checked(load: Callable[[], Model], header: Mapping[str, Any], file: object, own: bool) -> Model:
    """Under other versions it must still give its stored answers. It may have its `own` types."""
    probe, changed = Probe(**header["probe"]), " ".join(_changed_since(header["versions"]))
    try:
        model = load()
        if changed and not probe.answers:
            raise ValueError("it cannot check itself")
        if changed and not probe.passed_by(model):
            raise ValueError("it no longer gives the answers that were stored with it")
    except (ImportError, AttributeError, TypeError, ValueError, KeyError) as error:
        if changed:
            advice = "It was saved with other versions. Run its configuration again, or install "
            advice += f"those: pip install {changed}"
        elif own and isinstance(error, ImportError | AttributeError):
            advice = "The module that defines its types must be one that Python can import."
        else:
            raise
        raise DataError(f"{file} cannot be used here: {brief(error)}. {advice}") from error
    if changed:
        message = "%s was saved with %s, and gives the same answers with what is installed."
        logging.getLogger("fitrank").info(message, file, changed)
    return model


def _changed_since(saved: Mapping[str, str]) -> list[str]:
    """The libraries that are not installed as they were, each as pip takes it."""
    return [
        f"{name}=={saved[name]}"
        for module, name in _libraries().items()
        if name in saved and saved[name] != _installed(module)
    ]


def _installed(module: str) -> str | None:
    try:
        return str(import_module(module).__version__)
    except ImportError:
        return None


@dataclass(frozen=True)
class Probe:
    """Made-up rows, with dates as days since 1970, and a model's answers unless it refused them."""

    rows: dict[str, list[Any]]
    answers: list[float]

    def passed_by(self, model: Model) -> bool:
        try:
            found, stored = _answers(model, self.rows), np.array(self.answers)
        except DataError:
            # A refusal would name a row that the user never gave.
            return False
        # A library may have gained margins, which come after the probabilities.
        found = found[: len(stored)]
        if found.shape != stored.shape:
            return False
        return bool(np.allclose(found, stored, rtol=_TOLERANCE, atol=_TOLERANCE / 10))


def _make_probe(model: Model) -> Probe:
    n_rows = max(4, min(_ROWS, _MOST_CELLS // len(model.card.inputs)))
    rows = {name: _listed(cells) for name, cells in model.reference(n_rows).items()}
    # A pipeline that takes numbers for categories may refuse all but whole ones.
    whole = {name: [round(x) if isinstance(x, float) else x for x in rows[name]] for name in rows}
    for attempt in (rows, whole):
        with suppress(DataError):
            return Probe(attempt, _answers(model, attempt).tolist())
    return Probe(rows, [])


def _listed(cells: np.ndarray | Text) -> list[Any]:
    if isinstance(cells, Text):
        return [cells.labels[code] if code >= 0 else None for code in cells.codes]
    numbers = days(cells) if cells.dtype.kind == "M" else cells
    return [None if np.isnan(number) else number for number in numbers.tolist()]


def _typed(column: Column, cells: list[Any]) -> np.ndarray | Text:
    if column.kind == "text":
        labels = sorted(set(cells) - {None})
        return Text(np.array([-1 if x is None else labels.index(x) for x in cells]), labels)
    numbers = np.array(cells, float)
    return dates_of(numbers) if column.kind == "date" else numbers


def _answers(model: Model, rows: dict[str, list[Any]]) -> np.ndarray:
    values = {column.name: _typed(column, rows[column.name]) for column in model.card.inputs}
    # Which of two neighbours at one distance is taken can depend on the number of threads.
    with warnings.catch_warnings(action="ignore"), threadpool_limits(1):
        output = model.own_output(values)
    # A label can turn on the last bit of a score, so scores are compared where there are any.
    scores = [each for each in (output.probabilities, output.margins) if each is not None]
    answers = np.concatenate([each.ravel() for each in scores or [output.predicted]])
    return np.nan_to_num(answers.astype(float))
