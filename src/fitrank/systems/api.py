"""Score, and compare, outputs from anywhere. Errors are positive.

The truth and the outputs are arrays or frames for tables, lists of strings for text, mappings
for search and COCO, arrays for images and features, or the `pathlib.Path` of whatever
`fitrank score` reads. The truth is None for a metric that has none.

Further options: `target`, `id`, `missing`, `types`, `sheet`, `query`, `time` and `costs` for
tables, `encoding` for files, `ignore_case` for text, `all_judged` for search, `data_range` for
images, and `network` for generated images.
"""

from collections.abc import Mapping, Sequence
from typing import Any

lazy import pandas as pd
lazy from pydantic import ValidationError

from fitrank.errors import ConfigError, nearest
from fitrank.metrics import Metric, get_metric
from fitrank.systems.inputs import Options
from fitrank.systems.sources import Sources
lazy from fitrank.decisions import CostSpec
lazy from fitrank.systems.leaderboard import interval_of, rank_systems


def _cost_spec(costs: Any) -> Any:
    try:
        return CostSpec.validate(costs)
    except ValidationError as error:
        first = error.errors()[0]
        raise ConfigError(
            f"{'.'.join(map(str, ('costs', *first['loc'])))}: {first['msg']}"
        ) from None


def make_sources(truths: Sequence[Any], outputs: dict[str, Any], **options: Any) -> Sources:
    for name in options:
        if name not in Options._fields:
            raise ConfigError(f'There is no option "{name}". {nearest(name, Options._fields)}')
    if options.get("costs") is not None:
        options["costs"] = _cost_spec(options["costs"])
    return Sources([each for each in truths if each is not None], outputs, Options(**options))


def metrics_named(names: str | Sequence[str]) -> list[Metric]:
    return [get_metric(name) for name in ([names] if isinstance(names, str) else names)]


def score(
    metric: str,
    truth: Any,
    predicted: Any,
    *,
    positive: Any = None,
    weight: Any = None,
    **options: Any,
) -> float:
    """One system's score."""
    outputs = {"predicted": predicted}
    sources = make_sources([truth], outputs, positive=positive, weight=weight, **options)
    return sources.measure(get_metric(metric), "predicted").value


def interval(
    metric: str,
    truth: Any,
    predicted: Any,
    *,
    group: Any = None,
    n_resamples: int = 1000,
    seed: int = 0,
    **options: Any,
) -> tuple[float, float]:
    """The score's 95% interval, from resampling the rows, queries, sentences or images.

    Those with the same `group`, a column's name or a value for each, are resampled together.
    """
    sources = make_sources([truth], {"predicted": predicted}, group=group, **options)
    found = interval_of(sources, get_metric(metric), n_resamples, seed)
    return found.low, found.high


def compare(
    truth: Any,
    systems: Mapping[str, Any],
    metric: str | Sequence[str],
    *,
    group: Any = None,
    n_resamples: int = 1000,
    seed: int = 0,
    **options: Any,
) -> pd.DataFrame:
    """The leaderboard of `fitrank score`. The first metric ranks.

    `attrs["notes"]` states the conventions, and `attrs["details"]` holds such figures as the
    substitutions, deletions and insertions behind a word error rate. `attrs["rows_needed"]` says
    how many rows would tell each tied system from rank 1. `group` is as for `interval`.
    """
    if not isinstance(systems, Mapping):
        raise ConfigError("Give the systems as {name: predicted}.")
    metrics = metrics_named(metric)
    sources = make_sources([truth], {str(k): v for k, v in systems.items()}, group=group, **options)
    return rank_systems(sources, metrics, n_resamples, seed).frame()
