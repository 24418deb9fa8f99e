"""Which reader serves which metric, and reading each source once however many metrics ask."""

import os
from collections.abc import Callable, Sequence
from functools import cache
from itertools import cycle
from pathlib import Path
from typing import Any, NamedTuple

from fitrank.errors import OPTIONS, READING_OPTIONS, ConfigError, DataError
from fitrank.metrics import Metric, Needs, Statistic, Unscorable
from fitrank.systems.inputs import Input, Options, Paired, is_path
lazy from fitrank.systems import coco, columns, features, pictures, regions, tables, texts, trec
lazy from fitrank.systems.groups import Groups, find_groups
lazy from fitrank.tables import is_database, is_url, without_password

_AS_OPTIONS = READING_OPTIONS | {"data.time": "--time"}


class Measured(NamedTuple):
    statistic: Statistic
    value: float
    paired: Paired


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
        case "ratings":
            return _Reader(None, columns.load_ratings, tables.pair_ratings)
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
    if not is_path(source):
        return otherwise
    # A metric of text may have been handed a sentence, where it takes a list of them.
    names_a_source = not isinstance(source, str) or is_url(source) or os.path.exists(source)  # noqa: PTH110
    return without_password(source) if names_a_source else otherwise


def system_names(sources: Sequence[Any]) -> list[str]:
    """The files' names, with as much of their paths as it takes to tell them apart."""
    whole = [Path(os.path.abspath(without_password(each))) for each in sources]  # noqa: PTH100
    for at, path in enumerate(whole):
        if whole.count(path) > 1 and not is_database(sources[at]):
            raise ConfigError(f"{path} is given twice. Give each one once.")
    for names in (
        [path.name if path.is_dir() else path.stem for path in whole],
        [path.name for path in whole],
        ["/".join(path.parts[-2:]) for path in whole],
        [without_password(each) for each in sources],
    ):
        if len(set(names)) == len(names):
            return names
    return [f"{path.stem} {turn}" for turn, path in enumerate(whole, 1)]  # queries of one database


def _queries(sources: list[Any], query: str | Sequence[str] | None) -> list[str | None]:
    """Each source's query. The databases among them take one each, in turn, or share one."""
    queries = [query] if isinstance(query, str) else list(query or ())
    if not queries:
        return [None] * len(sources)
    databases = [is_path(each) and is_database(each) for each in sources]
    if not any(databases) or len(queries) not in (1, sum(databases)):
        raise ConfigError(
            f"--query is for databases, one for each in turn. Queries: {len(queries)}. "
            f"Databases among the sources: {sum(databases)}."
        )
    turns = cycle(queries)
    return [next(turns) if each else None for each in databases]


class Sources:
    """The truths and the systems' outputs of one comparison, as paths or in memory."""

    def __init__(self, truths: Sequence[Any], outputs: dict[str, Any], options: Options) -> None:
        self.truths, self.outputs, self.options = truths, outputs, options
        queries = _queries([*truths, *outputs.values()], options.query)
        self._query = dict(zip([*[None] * len(truths), *outputs], queries, strict=True))
        self._loaded: dict[tuple[Callable, str | None], Input] = {}
        self._groups: dict[Callable, Groups] = {}

    def _load(self, metric: Metric, load: Callable, source: Any, system: str | None) -> Input:
        name = _name(source, system or "truth")
        if isinstance(source, str) and not _of_tables(metric) and is_url(source):
            raise ConfigError(f"{name} is a URL, and {metric.name} reads files.")
        options = self.options
        if is_path(source):
            # As labels, 1.1 and 1.10 are two. As numbers they are one.
            task = "regression" if metric.needs in ("numbers", "ratings") else None
            options = options._replace(query=self._query[system], task=task)
        return load(source, name, options)

    def _load_truth(self, metric: Metric, load: Callable) -> Input:
        if not self.truths:
            raise ConfigError(f"{metric.name} needs the truth, and none was given.")
        if len(self.truths) > 1 and load is not texts.load_sentences:
            raise ConfigError(f"{metric.name} takes one truth. --reference is for metrics of text.")
        loaded = [self._load(metric, load, each, None) for each in self.truths]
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
                data = self._load(metric, load, self.outputs[system], system)
            self._loaded[load, system] = data
        return data

    def reference(self, metric: Metric) -> Input:
        """What sets the order of the units: the truth, or else the first system's output."""
        return self._input(metric, None if metric.needs_truth else next(iter(self.outputs)))

    def groups(self, metric: Metric) -> Groups:
        if (pair := _reader(metric.needs).pair) not in self._groups:
            inputs = [self.reference(metric)]
            if metric.tasks and not self.options.id:  # as `predict` writes it, with every column
                inputs.append(self._input(metric, next(iter(self.outputs))))
            self._groups[pair] = find_groups(inputs, self.options)
        return self._groups[pair]

    def notes(self) -> list[str]:
        """What reading has skipped, retyped or assumed so far."""
        return [note for data in self._loaded.values() for note in data.notes]

    def measure(self, metric: Metric, system: str) -> Measured:
        if self.options.weight is not None and not metric.tasks:
            raise ConfigError(f"Weights are for the rows of a truth, and {metric.name} takes none.")
        with OPTIONS.set(_AS_OPTIONS):
            if not len((first := self.reference(metric)).units):
                raise DataError(f"{first.name} is empty, so there is nothing to score.")
            pair = _reader(metric.needs).pair
            paired = pair(metric, first, self._input(metric, system), self.options)
            try:
                return Measured(*metric.measure(paired.truth, paired.output, checked=True), paired)
            except Unscorable as error:
                paired.postponed()
                raise DataError(f"{_name(self.outputs[system], system)}: {error}") from error


def _of_tables(metric: Metric) -> bool:
    return bool(metric.tasks) or metric.needs == "ratings"
