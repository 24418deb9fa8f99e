"""Saved models as systems: each answers the same labelled rows, by its own decision rule."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from fitrank.data import find_label, list_classes, row_count
from fitrank.errors import OPTIONS, READING_OPTIONS, ConfigError, DataError
from fitrank.metrics import Metric, get_metric
from fitrank.predictor import Card, Model, Refused, open_model
from fitrank.systems.api import make_sources, metrics_named
from fitrank.systems.columns import Columns
from fitrank.systems.inputs import is_path
from fitrank.systems.leaderboard import Leaderboard, rank_systems
from fitrank.systems.sources import system_names
from fitrank.tables import (
    Column,
    ReadOptions,
    Values,
    from_frame,
    quoted,
    read_rows,
    read_table,
    spell,
    to_frame,
)
from fitrank.training_rows import metric_of_model, row_hashes

_FEWEST_GROUPS, _MOST_NEW_CLASSES = 5, 1000


def compare_models(
    models: Sequence[Any] | Mapping[str, Any],
    data: Any,
    metric: str | Sequence[str] | None = None,
    **options: Any,
) -> pd.DataFrame:
    """The leaderboard of `fitrank compare`: saved models on the same labelled rows.

    A model is `Results`, a model, a results folder or a model file, and a mapping names them.
    The options are those of the command. `attrs` is as for `compare`, and `attrs["findings"]`
    says which models were trained on some of the rows.
    """
    return rank_models(models, data, metric, **options).frame()


def rank_models(
    models: Sequence[Any] | Mapping[str, Any],
    data: Any,
    metric: str | Sequence[str] | None = None,
    *,
    target: str | None = None,
    query: str | None = None,
    encoding: str | None = None,
    sheet: str | int | None = None,
    trust: Collection[str] = (),
    n_resamples: int = 1000,
    seed: int = 0,
    **options: Any,
) -> Leaderboard:
    opened = _open(models, trust)
    target = _target(opened, target)
    asked = ReadOptions(encoding=encoding, sheet=sheet, query=query)
    frame, notes = _read(opened, data, target, asked)
    options = {name: value for name, value in options.items() if value is not None}
    metrics = metrics_named(metric) if metric else _metrics(opened, "costs" in options, notes)
    if unfit := [each.name for each in metrics if not each.tasks]:
        raise ConfigError(f"{unfit[0]} does not judge models of tables. See: fitrank list metrics")
    if not (labelled := _labelled(opened, frame[target], notes)).all():
        frame = frame[labelled]
        for role in ("weight", "group", "time"):
            if role in options and np.asarray(options[role]).shape == labelled.shape:
                options[role] = np.asarray(options[role])[labelled]
    outputs, findings = {}, []
    for name, model in opened.items():
        values = _typed(model.card, frame)
        outputs[name] = _answers(name, model, values, frame[target])
        if model.card.hashes is None:
            notes.append(f"{name} has no record of its training rows, so none could be looked for.")
        elif message := _overlap(name, model.card, to_frame(values)):
            findings.append({"code": "trained-on-rows", "message": message, "columns": []})
    as_trained = _as_trained(opened, frame, notes)
    if "group" in options:  # which the models' time would overrule
        as_trained.pop("time", None)
    options = as_trained | options
    sources = make_sources([frame], outputs, target=target, **options)
    board = rank_systems(sources, metrics, n_resamples, seed)
    return replace(board, notes=(*notes, *board.notes), findings=tuple(findings))


def _open(models: Sequence[Any] | Mapping[str, Any], trust: Collection[str]) -> dict[str, Model]:
    if isinstance(models, Mapping):
        named = {str(name): model for name, model in models.items()}
    elif isinstance(models, list | tuple) and all(map(is_path, models)):
        named = dict(zip(system_names(models), models, strict=True))
    else:
        raise ConfigError("Give the models as a list of their paths, or as {name: model}.")
    if not named:
        raise ConfigError("A comparison needs at least one model.")
    return {name: open_model(model, trust) for name, model in named.items()}


def _target(models: dict[str, Model], named: str | None) -> str:
    (first, model), *others = models.items()
    for name, other in others:
        if (other.classes is None) != (model.classes is None):
            raise ConfigError(f"Of {first} and {name}, one predicts classes and one numbers.")
        if not named and other.card.target.name != model.card.target.name:
            raise ConfigError(
                f"{first} predicts {quoted(model.card.target.name)}, and {name} predicts "
                f"{quoted(other.card.target.name)}. If those are the same, name the column that "
                "holds the truth with --target."
            )
    return named or model.card.target.name


def _read(
    models: dict[str, Model], data: Any, target: str, asked: ReadOptions
) -> tuple[pd.DataFrame, list[str]]:
    """Once, since a second query may give another order. Each model then types its own columns."""
    cards = [model.card for model in models.values()]
    columns: dict[str, Column] = {}
    for card in cards:
        for column in (*card.columns, *card.cost_columns, replace(card.target, name=target)):
            # Text can still be read as a number, but a number has lost its spelling.
            if columns.setdefault(column.name, column).kind != "text" == column.kind:
                columns[column.name] = column
    missing = cards[0].missing if len({card.missing for card in cards}) == 1 else None
    types = {name: kind for card in reversed(cards) for name, kind in card.types.items()}
    types = {name: kind for name, kind in types.items() if name in columns}
    task = None if next(iter(models.values())).classes is not None else "regression"
    asked = replace(asked, missing=missing, types=types, target=target, task=task)
    with OPTIONS.set(READING_OPTIONS):
        table = read_table(data, asked, like=list(columns.values()), only=set(columns))
    if target not in table.frame:
        raise DataError(
            f"{table.source} has no column {quoted(target)}. Models are compared on rows "
            "with labels: name their column with --target, or try fitrank monitor."
        )
    return table.frame, list(table.notes)


def _labelled(models: dict[str, Model], truth: pd.Series, notes: list[str]) -> np.ndarray:
    """The rows that can be scored. A class that no model saw is no test of any of them."""
    if missing := int(truth.isna().sum()):
        notes.append(f"Left out, for want of a label: {row_count(missing)}.")
    known = [model.classes.tolist() for model in models.values() if model.classes is not None]
    labels = truth.dropna().unique().tolist() if known else []
    if len(labels) > sum(map(len, known)) + _MOST_NEW_CLASSES:
        raise DataError(
            f"{quoted(truth.name)} has {len(labels):,} classes, far more than the models."
        )
    if new := [x for x in labels if all(find_label(x, classes) is None for classes in known)]:
        rows = row_count(int(truth.isin(new).sum()))
        notes.append(f"Left out, being of classes that no model saw ({list_classes(new)}): {rows}.")
    if not (labelled := (truth.notna() & ~truth.isin(new)).to_numpy()).any():
        raise DataError(f"No row can be scored by {quoted(truth.name)}. {notes[-1]}")
    return np.asarray(labelled)


def _typed(card: Card, frame: pd.DataFrame) -> Values:
    """Text takes this model's spellings. A time has left its zone, and must not be read again."""
    dates = [c for c in card.columns if c.name in frame and frame[c.name].dtype.kind == "M"]
    values = from_frame(frame[[column.name for column in dates]])
    if others := [column for column in card.columns if column not in dates]:
        values |= read_rows(frame, others, card.read_options)
    return values


def _metrics(models: dict[str, Model], has_costs: bool, notes: list[str]) -> list[Metric]:
    """Those that the models were chosen by, and the cost where there are costs."""
    chosen, metrics = dict.fromkeys(model.card.metric for model in models.values()), []
    for name in chosen:
        try:
            metrics.append(metric_of_model(name))
        except ConfigError as error:
            notes.append(str(error))
    if has_costs or any(model.card.costs for model in models.values()):
        metrics.append(get_metric("cost"))
    if not metrics:
        raise ConfigError(f"{notes[-1]} Or name another with --metric.")
    if len(chosen) > 1:
        notes.append(f"The models were chosen by different metrics. {metrics[0].name} ranks here.")
    return metrics


def _as_trained(models: dict[str, Model], frame: pd.DataFrame, notes: list[str]) -> dict[str, Any]:
    """The options of scoring, each from the first model that has it."""
    options: dict[str, Any] = {}
    for name, model in models.items():
        card, trained = model.card, model.card.expectations
        if card.positive is not None and model.classes is not None:
            options.setdefault("positive", model.classes.tolist()[card.positive])
        if card.costs and options.setdefault("costs", card.costs) != card.costs:
            notes.append(f"{name} was trained under other costs than those that score it here.")
        for role in ("weight", "group", "time") if trained else ():
            if (column := getattr(trained, role)) in frame:
                options.setdefault(role, column)
            elif column:
                notes.append(f"The rows lack {quoted(column)}, the {role} that {name} had.")
    # A few groups or times show nothing of how they differ, so the rows must speak for themselves.
    for role in ("time", "group"):
        if role in options and frame[options[role]].nunique() >= _FEWEST_GROUPS:
            break
        options.pop(role, None)
    return options


def _answers(name: str, model: Model, values: Values, truth: pd.Series) -> Columns:
    try:
        output = model.output(values)
    except Refused as error:
        raise DataError(error.at(f"{name}, row {truth.index[error.row] + 1}")) from error
    if model.classes is None:
        return Columns(output.predicted)
    scores = output.margins if output.probabilities is None else output.probabilities
    by_class, margins = {}, output.probabilities is None
    if scores is not None:
        scores = np.column_stack([-scores, scores]) if scores.ndim == 1 else scores
        by_class = dict(zip(map(spell, model.classes.tolist()), scores.T, strict=True))
        known, never = list(by_class), np.full(len(scores), scores.min() - 1 if margins else 0.0)
        new = (spell(x) for x in truth.unique().tolist() if find_label(x, known) is None)
        by_class |= dict.fromkeys(new, never)
    predicted = model.classes[output.predicted]
    return Columns(predicted, by_class=by_class, from_file=True, margins=margins)


def _overlap(name: str, card: Card, typed: pd.DataFrame) -> str | None:
    assert card.hashes
    found, looked_up = card.hashes.find(row_hashes(card.inputs, typed))
    if not card.hashes.beyond_chance(found, looked_up):
        return None
    share = f"{found:,}"
    if looked_up < len(typed):
        share = f"about {float(f'{len(typed) * found / looked_up:.2g}'):,.0f}"
    chance = card.hashes.repeats
    twins = f" Chance would repeat about {chance:.0%} of them." if chance >= 0.01 else ""
    return (
        f"{name} was trained on {share} of these {row_count(len(typed))}, so its score flatters "
        f"it.{twins} Compare on rows that no model has seen."
    )
