"""Which reader serves which metric, and reading each source once however many metrics ask."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from fitrank.errors import ConfigError, DataError
from fitrank.metrics import Metric, Needs, Statistic, Unscorable
from fitrank.systems.inputs import Input, Options, Paired, is_path
lazy from fitrank.systems import coco, columns, features, pictures, regions, tables, texts, trec


class _Reader(NamedTuple):
    load_truth: Callable[[Any, str, Options], Input] | None
    load_output: Callable[[Any, str, Options], Input]
    pair: Callable[[Metric, Input, Input, Options], Paired]


@cache
def _reader(needs: Needs) -> _Reader:
    match needs:
        case "labels" | "scores" | "probabilities" | "numbers":
            return _Reader(columns.load_truth, columns.load_output, tables.pair)
        case "rankings":
            return _Reader(trec.load_judgements, trec.load_run, trec.pair)
        case "transcripts" | "translations":
            return _Reader(texts.load_sentences, texts.load_sentences, texts.pair_sentences)
        case "log_probabilities":
            return _Reader(None, texts.load_log_probabilities, texts.pair_log_probabilities)
        case "regions":
            return _Reader(regions.load_truth, regions.load_output, regions.pair)
        case "detections":
            return _Reader(coco.load_annotations, coco.load_detections, coco.pair)
        case "images":
            return _Reader(pictures.load_images, pictures.load_images, pictures.pair_images)
        case "class_probabilities":
            return _Reader(None, features.load_probabilities, features.pair)
        case "features":
            return _Reader(features.load_features, features.load_features, features.pair)


def _name(source: Any, otherwise: str) -> str:
    is_file = os.path.exists(source) if isinstance(source, str) else is_path(source)  # noqa: PTH110
    return str(source) if is_file else otherwise


class Sources:
    """The truths and the systems' outputs of one comparison, as paths or in memory."""

    def __init__(self, truths: Sequence[Any], outputs: dict[str, Any], options: Options) -> None:
        self.truths, self.outputs, self.options = truths, outputs, options
        self._loaded: dict[tuple[Callable, str | None], Input] = {}

    def _load_truth(self, metric: Metric, load: Callable[..., Input]) -> Input:
        if not self.truths:
            raise ConfigError(f"{metric.name} needs the truth, and none was given.")
        if len(self.truths) > 1 and load is not texts.load_sentences:
            raise ConfigError(f"{metric.name} takes one truth. --reference is for metrics of text.")
        loaded = [load(x, _name(x, "truth"), self.options) for x in self.truths]
        return loaded[0] if len(loaded) == 1 else texts.merge_references(loaded)

    def _input(self, metric: Metric, system: str | None) -> Input:
        """A system's output, or with None the truth."""
        reader = _reader(metric.needs)
        load = reader.load_truth if system is None else reader.load_output
        assert load
        if (data := self._loaded.get((load, system))) is None:
            if system is None:
                data = self._load_truth(metric, load)
            else:
                source = self.outputs[system]
                data = load(source, _name(source, system), self.options)
            self._loaded[load, system] = data
        return data

    def paired(self, metric: Metric, system: str) -> Paired:
        if self.options.weight is not None and not metric.tasks:
            raise ConfigError(f"Weights are for the rows of a table, and {metric.name} has none.")
        first = self._input(metric, None if metric.needs_truth else next(iter(self.outputs)))
        if not len(first.units):
            raise DataError(f"{first.name} is empty, so there is nothing to score.")
        pair = _reader(metric.needs).pair
        return pair(metric, first, self._input(metric, system), self.options)

    def notes(self) -> list[str]:
        """What reading has skipped, retyped or assumed so far."""
        return [note for data in self._loaded.values() for note in data.notes]

    def measure(self, metric: Metric, system: str) -> tuple[Statistic, float, Paired]:
        paired = self.paired(metric, system)
        try:
            return *metric.measure(paired.truth, paired.output, checked=True), paired
        except Unscorable as error:
            paired.postponed()
            raise DataError(f"{_name(self.outputs[system], system)}: {error}") from error
