"""When two unfitted estimators are the same, within a run and from one run to the next."""

import ast
import hashlib
import re
import sys
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from types import FunctionType
from typing import Any

import numpy as np

from fitrank.models.families import learner_libraries, library_of, of_same_library  # noqa: F401

LIBRARIES = frozenset({*learner_libraries(), "numpy", "scipy", "fitrank"})
# Marks a description that holds in this process only, and so must never reach the cache.
TRANSIENT = "<transient "


def describe(value: Any, without: Collection[str] = ()) -> str:
    """Text that two values share only if they behave alike. `without` leaves out parameters."""
    if value is None or isinstance(value, bool | int | float | str | slice | np.generic):
        return repr(value)
    if isinstance(value, list | tuple):
        return f"{type(value).__name__}({','.join(map(describe, value))})"
    if isinstance(value, Mapping):
        return describe([(key, item) for key, item in value.items() if key not in without])
    if isinstance(value, np.ndarray) and value.dtype != object:
        return f"{value.dtype}{value.shape}{hashlib.sha256(value.tobytes()).hexdigest()}"
    if isinstance(value, np.ndarray):
        return f"objects{describe(value.tolist())}"
    if callable(value) and getattr(np, name := getattr(value, "__name__", ""), None) is value:
        return f"numpy.{name}=={np.__version__}"
    if isinstance(value, type | FunctionType):
        return _describe_code(value)
    if hasattr(value, "get_params"):
        state = dict(value.get_params(deep=False))
        # These hold what set_output chose, and the model inside a FrozenEstimator.
        state["<output>"] = getattr(value, "_sklearn_output_config", None)
        if type(value).__name__ != "FrozenEstimator":
            return _describe_code(type(value)) + describe(state, without)
    elif type(value).__module__.startswith("sklearn.model_selection"):
        return _describe_code(type(value)) + describe(vars(value))
    return f"{TRANSIENT}{id(value)}>"


def is_foreign(description: str) -> bool:
    """Whether an estimator involves code from outside the libraries that FitRank is tested with."""
    return "<source " in description or TRANSIENT in description


def takes_codes(estimator: Any) -> bool:
    """Whether class codes can stand in for the user's labels, which is faster."""
    families = of_same_library(estimator)
    if not families or type(estimator).__name__ == "FrozenEstimator":
        return False
    params = estimator.get_params().items()
    return families[0].needs_codes or all(_is_label_free(name, value) for name, value in params)


def _is_label_free(name: str, value: Any) -> bool:
    if name.endswith("class_weight"):
        return not isinstance(value, dict)
    if name.endswith("constant"):
        return value is None
    if hasattr(value, "fit"):
        return takes_codes(value)
    # A function, such as a loss or a scorer, may look at the labels.
    return not callable(value) or name.endswith(("score_func", "dtype"))


def sources_in(description: str) -> dict[str, str]:
    """The user's packages that a description rests on, each with its hash."""
    return dict(re.findall(r"(\w+)[\w.]*<source (\w+)>", description))


def _describe_code(code: type | FunctionType) -> str:
    name, package = f"{code.__module__}.{code.__qualname__}", code.__module__.partition(".")[0]
    if package in LIBRARIES and "<" not in name:
        return f"{name}=={sys.modules[package].__version__}"
    if package == "builtins":
        return name
    in_a_file = package != "__main__" and _is_as_in_its_file(code)
    if not (source := in_a_file and source_hash(package)):
        return f"{TRANSIENT}{id(code)}>"
    return f"{name}<source {source}>"


def _is_as_in_its_file(code: type | FunctionType) -> bool:
    """Not so for a lambda, a local class, or whatever a factory or a decorator made."""
    found: Any = sys.modules.get(code.__module__)
    for name in code.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is code


def source_hash(package: str) -> str | None:
    """A hash of a package's files, and of all that they import, as they were when it was loaded.

    None when the package has no files, or when they have changed since this process first looked.
    """
    module = sys.modules.get(package)
    places = [*getattr(module, "__path__", [])] or [getattr(module, "__file__", None)]
    if not places[0] or not Path(places[0]).exists():
        return None
    files, digest = _first_look(package, tuple(places))
    return digest if files == _stamps(file for file, _ in files) else None


def _stamps(files: Iterator[Path]) -> tuple[tuple[Path, int], ...]:
    return tuple((file, file.stat().st_mtime_ns if file.exists() else 0) for file in files)


@cache
def _first_look(package: str, places: tuple[str, ...]) -> tuple[tuple[tuple[Path, int], ...], str]:
    digest, seen, local = hashlib.sha256(), {package}, []
    waiting = [places]
    while waiting:
        for file in _files(waiting.pop()):
            content = file.read_bytes()
            digest.update(file.name.encode() + content)
            if "site-packages" not in file.parts:
                local.append(file)
            for name in sorted(_imports(file, content) - seen - sys.stdlib_module_names):
                seen.add(name)
                if name in LIBRARIES or not (found := _places(name)):
                    continue
                if "site-packages" in Path(found[0]).parts and name in _distributions():
                    digest.update(f"{name}{[version(d) for d in _distributions()[name]]}".encode())
                else:
                    waiting.append(found)
    return _stamps(iter(local)), digest.hexdigest()


_distributions = cache(packages_distributions)


def _places(package: str) -> tuple[str, ...]:
    """Where it would be imported from. Nothing is imported."""
    try:
        spec = find_spec(package)
    except ImportError, ValueError:
        return ()
    return (*(spec.submodule_search_locations or [str(spec.origin)]),) if spec else ()


def _files(places: tuple[str, ...]) -> Iterator[Path]:
    for place in map(Path, places):
        found = sorted(place.rglob("*")) if place.is_dir() else [place]
        yield from (
            file for file in found if file.suffix in (".py", ".so", ".pyd") and file.is_file()
        )


def _imports(file: Path, content: bytes) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(content))) if file.suffix == ".py" else []
    except SyntaxError, ValueError:
        return set()
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [n.module or "" for n in nodes if isinstance(n, ast.ImportFrom) and not n.level]
    names += [
        str(node.args[0].value)
        for node in nodes
        if isinstance(node, ast.Call) and node.args and isinstance(node.args[0], ast.Constant)
        if ast.unparse(node.func).endswith(("import_module", "__import__"))
    ]
    return {name.partition(".")[0] for name in names} - {""}
