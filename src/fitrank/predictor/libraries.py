"""The versions of the libraries that wrote a run or a model, and which have changed since."""

import sys
from collections.abc import Mapping
from importlib import import_module
lazy import platform

from fitrank.version import __version__
lazy from fitrank.models import LEARNER_LIBRARIES


def _libraries() -> dict[str, str]:
    """The name that pip knows, by the name that is imported."""
    modules = ("sklearn", "numpy", "scipy", "pandas", *LEARNER_LIBRARIES)
    return {module: module.replace("sklearn", "scikit-learn") for module in modules}


def versions() -> dict[str, str]:
    """Of Python, FitRank, and those libraries that are in use."""
    loaded = {name: sys.modules[key] for key, name in _libraries().items() if key in sys.modules}
    own = {"fitrank": __version__, "python": platform.python_version()}
    return own | {name: module.__version__ for name, module in loaded.items()}


def changed_since(saved: Mapping[str, str]) -> list[str]:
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
