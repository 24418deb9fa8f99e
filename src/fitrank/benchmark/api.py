"""`Benchmark`: the main job from Python."""

from collections.abc import Mapping, Sequence
from os import PathLike, fspath
from time import monotonic
from typing import Any, Self

from fitrank.benchmark.job import plan_run, run_plan
from fitrank.benchmark.reading import Frames
from fitrank.benchmark.results import Results
from fitrank.config import Config, Data, from_mapping, load_config
from fitrank.report import progress_bar


class Benchmark:
    """Tunes and ranks models on one table.

    `data` is a frame, an array, a path, or the `data` section. The other keywords are the sections
    of a configuration, and the keys of `data`, such as `positive`, `group` or `dataset`.
    """

    def __init__(
        self,
        data: Any = None,
        target: str | None = None,
        task: str | None = None,
        models: Sequence[Any] | None = None,
        **keys: Any,
    ) -> None:
        section = {key: keys.pop(key) for key in list(keys) if key in Data.model_fields}
        if target is not None:
            section["target"] = target
        if isinstance(data, str | PathLike):
            section, data = section | {"path": fspath(data)}, None
        elif isinstance(data, Mapping) and {"path", "dataset"} & set(data) and _is_section(data):
            section, data = {**data, **section}, None
        evaluation, test = keys.get("evaluation"), None
        if isinstance(evaluation, Mapping) and hasattr(evaluation.get("test_data"), "shape"):
            test, keys["evaluation"] = evaluation["test_data"], {**evaluation, "test_data": None}
        self._source = from_mapping({**keys, "data": section, "task": task, "models": models})
        self._frames = Frames(data, test)

    @classmethod
    def from_yaml(cls, path: str | PathLike[str]) -> Self:
        benchmark = cls.__new__(cls)
        benchmark._source, benchmark._frames = load_config(path), Frames()
        return benchmark

    def validate(self) -> Config:
        """Check everything against the data, fit nothing, and return the choices made."""
        return plan_run(self._source, self._frames).scoring.config

    def run(self, *, cache: bool = False) -> Results:
        """Nothing is written, unless `cache` lets it share finished trials with other runs."""
        started = monotonic()
        plan = plan_run(self._source, self._frames)
        with progress_bar() as progress:
            return Results(run_plan(plan, started, cache, progress), self._frames)


def _is_section(data: Mapping[str, Any]) -> bool:
    """As opposed to a mapping of columns, one of which happens to be called path."""
    return isinstance(data.get("path") or data.get("dataset"), str | PathLike)
