"""A run to and from the files of a results folder."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer

from fitrank.candidates import Candidate
from fitrank.config import Config, dump_config, from_mapping
from fitrank.data import Splits, Target
from fitrank.metrics import Output
from fitrank.predictor import (
    FORMAT,
    METADATA,
    MODEL_FILE,
    adapter,
    check_files,
    checksums,
    kept_in,
    read_metadata,
    refusing_damage,
    versions,
)
from fitrank.ranking import Predictions, Status
from fitrank.runs.leaderboard import Row, leaderboard_frame, plain_params, trials_frame
from fitrank.runs.markdown import markdown_table
from fitrank.runs.record import DataSummary, Record, Refit
from fitrank.runs.run import Run
from fitrank.runs.scoring import Scoring
from fitrank.runs.verdict import Verdict
from fitrank.tables import write_table

# config.yaml is the user's to edit and run again, so the run is read from a copy.
_AS_RUN = "as_run.yaml"
_READ_BACK = (
    _AS_RUN,
    "verdict.json",
    "predictions.json",
    "predictions.npz",
    "columns.parquet",
    MODEL_FILE,
)


@dataclass(frozen=True)
class _Setting:
    params: dict[str, Any]
    status: Status
    fit_s: tuple[float, ...]
    error: str
    learned: dict[str, Any]
    refit: tuple[float | None, float | None, str] | None


@dataclass(frozen=True)
class _Candidate:
    model: str
    reduction: str
    complexity: float
    notes: tuple[str, ...]
    settings: tuple[_Setting, ...]


@dataclass(frozen=True)
class _Index:
    """`predictions.json`: what the arrays in `predictions.npz` are about."""

    facts: DataSummary
    target: str
    classes: list[Any]
    positive: int | None
    n_folds: int
    repeats: int
    ordered: bool
    gap: float
    candidates: tuple[_Candidate, ...]
    leaderboard: list[Row]
    importance: dict[str, tuple[float, float]]


def write_json(value: Any, path: Path) -> None:
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def write_results(run: Run, folder: Path) -> None:
    """All but the report and the model, which must be there already to get its checksum."""
    record, config = run.record, run.record.scoring.config
    for name in ("config.yaml", _AS_RUN):
        (folder / name).write_text(dump_config(config), encoding="utf-8")
    frame = leaderboard_frame(run.leaderboard)
    if "csv" in config.output.formats:
        write_table(frame, folder / "leaderboard.csv")
    if "json" in config.output.formats:
        write_json(run.leaderboard, folder / "leaderboard.json")
    if "markdown" in config.output.formats:
        (folder / "leaderboard.md").write_text(markdown_table(frame), encoding="utf-8")
    write_table(trials_frame(record), folder / "trials.csv")
    write_json(adapter(Verdict).dump_python(run.verdict, mode="json"), folder / "verdict.json")
    (folder / "predictions.json").write_bytes(adapter(_Index).dump_json(_index(run)))
    np.savez(folder / "predictions.npz", allow_pickle=False, **_arrays(record))
    if len(record.scoring.side.columns):
        record.scoring.side.to_parquet(folder / "columns.parquet")
    write_json(_metadata(run) | {"files": checksums(folder, _READ_BACK)}, folder / METADATA)


def _metadata(run: Run) -> dict[str, Any]:
    scoring, facts = run.record.scoring, run.record.data
    return {
        "format": FORMAT,
        "created": datetime.now(UTC).isoformat(timespec="seconds"),
        "versions": versions(),
        "data": facts.source,
        "data_hash": facts.fingerprint,
        "rows": {
            "used": len(scoring.target.values),
            "train": len(scoring.splits.train),
            "test": len(scoring.splits.test),
            "skipped": facts.skipped,
        },
        "seconds": run.seconds,
        "cached_trials": run.cached_trials,
    }


def _index(run: Run) -> _Index:
    record = run.record
    target, splits = record.scoring.target, record.scoring.splits

    def stored(candidate: Candidate[Predictions], position: int, setting: Predictions) -> _Setting:
        refit = record.refits.get((candidate.label, position))
        timing = (refit.fit_s, refit.predict_us, refit.error) if refit else None
        params = plain_params(setting.params)
        return _Setting(
            params, setting.status, setting.fit_s, setting.error, setting.learned, timing
        )

    candidates = tuple(
        _Candidate(
            c.model,
            c.reduction,
            c.complexity,
            c.notes,
            tuple(stored(c, position, setting) for position, setting in enumerate(c.settings)),
        )
        for c in record.candidates
    )
    return _Index(
        record.data,
        target.name,
        target.classes.tolist(),
        target.positive,
        len(splits.folds),
        splits.repeats,
        splits.ordered,
        splits.gap,
        candidates,
        run.leaderboard,
        run.importance,
    )


def _arrays(record: Record) -> dict[str, Any]:
    scoring, splits = record.scoring, record.scoring.splits
    arrays = {
        "target": scoring.target.values,
        "weight": scoring.weight,
        "copies": record.copies,
        "units": splits.units,
        "group": splits.group,
        "train": splits.train,
        "test": splits.test,
    }
    for number, (fit, held) in enumerate(splits.folds):
        arrays |= {f"fit/{number}": fit.astype(np.uint32), f"held/{number}": held.astype(np.uint32)}
    for c, candidate in enumerate(record.candidates):
        for s, setting in enumerate(candidate.settings):
            refit = record.refits.get((candidate.label, s))
            tested = refit.output if refit else None
            for part, output in (("folds", setting.output), ("test", tested)):
                fields = output.arrays() if output else {}
                arrays |= {f"{c}/{s}/{part}/{name}": values for name, values in fields.items()}
    return {name: values for name, values in arrays.items() if values is not None}


def read_results(path: str | PathLike[str], trust: Collection[str] = ()) -> Run:
    folder = Path(path)
    metadata = read_metadata(folder)
    with refusing_damage(folder):
        check_files(folder, metadata["files"], _READ_BACK)
        return _read(folder, metadata, trust)


def _read(folder: Path, metadata: Mapping[str, Any], trust: Collection[str]) -> Run:
    config = _stored_config(folder / _AS_RUN)
    index = adapter(_Index).validate_json((folder / "predictions.json").read_bytes())
    verdict = adapter(Verdict).validate_json((folder / "verdict.json").read_bytes())
    with np.load(folder / "predictions.npz") as stored:
        arrays = dict(stored)
    columns = folder / "columns.parquet"
    side = pd.read_parquet(columns) if columns.exists() else pd.DataFrame()
    classes = pd.Series(index.classes).to_numpy()
    target = Target(index.target, str(config.task), arrays["target"], classes, index.positive)
    scoring = Scoring(config, target, arrays.get("weight"), _splits(index, arrays), side)
    record = _record(index, arrays, Record(scoring, index.facts, (), arrays.get("copies")))
    model = kept_in(folder, trust)
    seconds, cached = metadata["seconds"], metadata["cached_trials"]
    return Run(record, index.leaderboard, verdict, model, seconds, cached, index.importance)


class _NoAliases(Composer):
    def return_alias(self, node: Any) -> Any:
        raise ValueError(f"{_AS_RUN} has an alias, and a run writes none")


def _stored_config(file: Path) -> Config:
    """Without the limits on a typed file, since a run lists every column and every setting."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer = _NoAliases
    return from_mapping(yaml.load(file)).config


def _splits(index: _Index, arrays: Mapping[str, np.ndarray]) -> Splits:
    folds = tuple(
        (arrays[f"fit/{number}"].astype(np.int64), arrays[f"held/{number}"].astype(np.int64))
        for number in range(index.n_folds)
    )
    train, test, units = arrays["train"], arrays["test"], arrays["units"]
    group = arrays.get("group")
    return Splits(train, test, folds, index.repeats, units, index.ordered, group, index.gap)


def _record(index: _Index, arrays: Mapping[str, np.ndarray], empty: Record) -> Record:
    def output(prefix: str) -> Output | None:
        names = ("predicted", "probabilities", "margins")
        fields = {name: arrays[key] for name in names if (key := f"{prefix}/{name}") in arrays}
        return Output(**fields) if fields else None

    candidates, refits = [], {}
    for c, stored in enumerate(index.candidates):
        settings = tuple(
            Predictions(x.params, x.status, output(f"{c}/{s}/folds"), x.fit_s, x.error, x.learned)
            for s, x in enumerate(stored.settings)
        )
        made = Candidate(
            stored.model, stored.reduction, stored.complexity, settings, False, stored.notes
        )
        candidates.append(made)
        for s, setting in enumerate(stored.settings):
            if setting.refit:
                refits[made.label, s] = Refit(output(f"{c}/{s}/test"), *setting.refit)
    return replace(empty, candidates=tuple(candidates), refits=refits)
