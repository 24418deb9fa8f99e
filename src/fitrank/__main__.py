"""The `fitrank` program: what belongs to the process, around the commands."""

import gc
import io
import signal
import sys
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from types import ModuleType
from typing import Any, NoReturn


class _Scipy:
    def __contains__(self, module: str) -> bool:
        return module.partition(".")[0] == "scipy"


class _LazyScipy(SourceFileLoader):
    """Makes scikit-learn's imports of SciPy lazy. They take 0.4 s, and few runs use most."""

    @classmethod
    def find_spec(cls, name: str, path: Any, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path) if name.startswith("sklearn.") else None
        if not spec or type(spec.loader) is not SourceFileLoader:
            return None
        spec.loader = cls(name, spec.loader.path)
        return spec

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__lazy_modules__"] = _Scipy()
        super().exec_module(module)


def main() -> NoReturn:
    # Imports make many objects and free none, so collecting garbage as often as usual is wasted.
    gc.set_threshold(700_000, 20, 50)
    sys.meta_path.insert(0, _LazyScipy)
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    if isinstance(sys.stdout, io.TextIOWrapper):
        # A label that the terminal's code page lacks must not end the command.
        sys.stdout.reconfigure(errors="replace")
    try:
        from fitrank.cli.main import invoke

        code = invoke()
    except KeyboardInterrupt:
        code = 128 + signal.SIGINT
    gc.freeze()
    sys.exit(code)


if __name__ == "__main__":
    main()
