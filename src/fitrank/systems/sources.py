"""Which reader serves which metric, and reading each source once however many metrics ask."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from typing import Any

from fitrank.errors import ConfigError, DataError
from fitrank.metrics import Metric, Needs, Statistic, Unscorable
from fitrank.systems.given import Given, Options, Paired, is_path

# The functions that load the truth, load an output and pair them, imported when first needed.
_TABLES = ("columns.load_truth", "columns.load_output", "tables.pair")
_SENTENCES = ("texts.load_sentences", "texts.load_sentences", "texts.pair_sentences")
_READERS: dict[Needs, tuple[str, str, str]] = {
    "labels": _TABLES,
    "scores": _TABLES,
    "probabilities": _TABLES,
    "numbers": _TABLES,
    "rankings": ("trec.load_judgements", "trec.load_run", "trec.pair"),
    "transcripts": _SENTENCES,
    "translations": _SENTENCES,
    "log_probabilities": ("", "texts.load_log_probabilities", "texts.pair_log_probabilities"),
    "regions": ("regions.load_truth", "regions.load_output", "regions.pair"),
    "detections": ("coco.load_annotations", "coco.load_detections", "coco.pair"),
    "images": ("pictures.load_images", "pictures.load_images", "pictures.pair_images"),
    "class_probabilities": ("", "features.load_probabilities", "features.pair"),
    "features": ("features.load_features", "features.load_features", "features.pair"),
}


@cache
def _function(path: str) -> Callable[..., Any]:
    module, name = path.split(".")
    return getattr(import_module(f"fitrank.systems.{module}"), name)


def _name(source: Any, otherwise: str) -> str:
    is_file = os.path.exists(source) if isinstance(source, str) else is_path(source)  # noqa: PTH110
    return str(source) if is_file else otherwise


class Sources:
    """The truths and the systems' outputs of one comparison, as paths or in memory."""

    def __init__(self, truths: Sequence[Any], outputs: dict[str, Any], options: Options) -> None:
        self.truths, self.outputs, self.options = truths, outputs, options
        self._loaded: dict[tuple[str, str | None], Given] = {}

    def _load_truth(self, metric: Metric, reader: str) -> Given:
        if not self.truths:
            raise ConfigError(f"{metric.name} needs the truth, and none was given.")
        if len(self.truths) > 1 and _READERS[metric.needs] is not _SENTENCES:
            raise ConfigError(f"{metric.name} takes one truth. --reference is for metrics of text.")
        loaded = [_function(reader)(x, _name(x, "truth"), self.options) for x in self.truths]
        return loaded[0] if len(loaded) == 1 else _function("texts.merge_references")(loaded)

    def _given(self, metric: Metric, system: str | None) -> Given:
        """A system's output, or with None the truth."""
        reader = _READERS[metric.needs][system is not None]
        if (given := self._loaded.get((reader, system))) is None:
            if system is None:
                given = self._load_truth(metric, reader)
            else:
                source = self.outputs[system]
                given = _function(reader)(source, _name(source, system), self.options)
            self._loaded[reader, system] = given
        return given

    def paired(self, metric: Metric, system: str) -> Paired:
        if self.options.weight is not None and not metric.tasks:
            raise ConfigError(f"Weights are for the rows of a table, and {metric.name} has none.")
        first = self._given(metric, None if metric.needs_truth else next(iter(self.outputs)))
        if not len(first.units):
            raise DataError(f"{first.name} is empty, so there is nothing to score.")
        pair = _function(_READERS[metric.needs][2])
        return pair(metric, first, self._given(metric, system), self.options)

    def notes(self) -> list[str]:
        """What reading has skipped, retyped or assumed so far."""
        return [note for given in self._loaded.values() for note in given.notes]

    def measure(self, metric: Metric, system: str) -> tuple[Statistic, float, Paired]:
        paired = self.paired(metric, system)
        try:
            return *metric.measure(paired.truth, paired.output, checked=True), paired
        except Unscorable as error:
            paired.postponed()
            raise DataError(f"{_name(self.outputs[system], system)}: {error}") from error
