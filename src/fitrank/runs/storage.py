"""A run to and from the files of a results folder."""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from ruamel.yaml import YAML
from ruamel.yaml.composer import Composer

from fitrank.analysis import ColumnEffect, slices_frame
from fitrank.candidates import Candidate
from fitrank.config import Config, changed, dump_config, from_mapping
from fitrank.data import Target
from fitrank.predictor import (
    FORMAT,
    METADATA,
    MODEL_FILE,
    Saved,
    adapter,
    check_files,
    checksums,
    read_metadata,
    refusing_damage,
    versions,
)
from fitrank.ranking import Member, Predictions, Status
from fitrank.runs.arrays import (
    Arrays,
    SplitsHeader,
    convert,
    output_arrays,
    read_output,
    read_splits,
    splits_arrays,
)
from fitrank.runs.data_summary import DataSummary
from fitrank.runs.leaderboard import Row, leaderboard_frame, plain_params, trials_frame
from fitrank.runs.markdown import markdown_table
from fitrank.runs.refits import Refit, SettingKey
from fitrank.runs.run import Run, conclude
from fitrank.runs.scenarios import Kind, Scenario
from fitrank.runs.scoring import Scoring
from fitrank.runs.stored_ranking import StoredRanking, decided_arrays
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
_BY_ROW = ("weight", "copies", "series")


@dataclass(frozen=True)
class _Setting:
    params: dict[str, Any]
    status: Status
    fit_s: tuple[float, ...]
    error: str
    learned: dict[str, Any]
    refit: tuple[float | None, float | None, str] | None
    members: tuple[Member, ...] = ()


@dataclass(frozen=True)
class _Candidate:
    model: str
    reduction: str
    complexity: float
    notes: tuple[str, ...]
    settings: tuple[_Setting, ...]


@dataclass(frozen=True)
class _Scenario:
    kind: Kind
    columns: tuple[str, ...]
    splits: SplitsHeader
    fitted: tuple[SettingKey, ...]


@dataclass(frozen=True, kw_only=True)
class _Index(SplitsHeader):
    """`predictions.json`: what the arrays in `predictions.npz` are about."""

    facts: DataSummary
    target: str
    classes: list[Any]
    positive: int | None
    candidates: tuple[_Candidate, ...]
    scenarios: tuple[_Scenario, ...] = ()
    leaderboard: list[Row]
    importance: dict[str, tuple[float, float]]
    effects: list[ColumnEffect] = field(default_factory=list)
    ranking: StoredRanking | None = None
    own_metrics: StoredRanking | None = None
    """0.2.0 stored a ranking only for registered metrics, and whole only for the primary."""


def write_json(value: Any, path: Path) -> None:
    path.write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def write_results(run: Run, folder: Path) -> None:
    """All but the report and the model, which must be there already to get its checksum."""
    config = run.scoring.config
    for name in ("config.yaml", _AS_RUN):
        (folder / name).write_text(dump_config(config), encoding="utf-8")
    frame = leaderboard_frame(run.leaderboard)
    if "csv" in config.output.formats:
        write_table(frame, folder / "leaderboard.csv")
    if "json" in config.output.formats:
        write_json(run.leaderboard, folder / "leaderboard.json")
    if "markdown" in config.output.formats:
        (folder / "leaderboard.md").write_text(markdown_table(frame), encoding="utf-8")
    write_table(trials_frame(run.candidates, run.ranking), folder / "trials.csv")
    if run.slices:
        slices = slices_frame(run.slices, run.scoring.metric, run.scoring.truth)
        write_table(slices, folder / "slices.csv")
    write_json(adapter(Verdict).dump_python(run.verdict, mode="json"), folder / "verdict.json")
    (folder / "predictions.json").write_bytes(adapter(_Index).dump_json(_index(run)))
    np.savez(folder / "predictions.npz", allow_pickle=False, **_arrays(run))
    if len(run.scoring.side.columns):
        run.scoring.side.to_parquet(folder / "columns.parquet")
    write_json(_metadata(run) | {"files": checksums(folder, _READ_BACK)}, folder / METADATA)


def _metadata(run: Run) -> dict[str, Any]:
    scoring, facts = run.scoring, run.data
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
    def stored(label: str, position: int, setting: Predictions) -> _Setting:
        refit = run.refits.get((label, position))
        timing = (refit.fit_s, refit.predict_us, refit.error) if refit else None
        return convert(setting, _Setting, params=plain_params(setting.params), refit=timing)

    def candidate(each: Candidate[Predictions]) -> _Candidate:
        settings = tuple(stored(each.label, *numbered) for numbered in enumerate(each.settings))
        return convert(each, _Candidate, settings=settings)

    def scenario(each: Scenario) -> _Scenario:
        splits = convert(each.splits, SplitsHeader, n_folds=len(each.splits.folds))
        return convert(each, _Scenario, splits=splits, fitted=tuple(each.refits))

    target = run.scoring.target
    return convert(
        run.scoring.splits,
        _Index,
        n_folds=len(run.scoring.splits.folds),
        facts=run.data,
        target=target.name,
        classes=target.classes.tolist(),
        positive=target.positive,
        candidates=tuple(map(candidate, run.candidates)),
        scenarios=tuple(map(scenario, run.scenarios)),
        leaderboard=run.leaderboard,
        importance=run.importance,
        effects=run.effects,
        ranking=StoredRanking.of(run),
    )


def _arrays(run: Run) -> dict[str, Any]:
    scoring = run.scoring
    arrays = {"target": scoring.target.values} | {name: getattr(scoring, name) for name in _BY_ROW}
    arrays |= splits_arrays(scoring.splits)
    arrays |= decided_arrays(run.ranking)
    for c, candidate in enumerate(run.candidates):
        for s, setting in enumerate(candidate.settings):
            arrays |= output_arrays(setting.output, f"{c}/{s}/folds/")
            if refit := run.refits.get((candidate.label, s)):
                arrays |= output_arrays(refit.output, f"{c}/{s}/test/")
    for n, scenario in enumerate(run.scenarios):
        arrays |= splits_arrays(scenario.splits, f"scenario/{n}/")
        for m, refit in enumerate(scenario.refits.values()):
            arrays |= output_arrays(refit.output, f"scenario/{n}/{m}/")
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
    if config.data.time and any(each.kind == "like_these" for each in index.scenarios):
        # Before the key existed, this scenario was the only sign of a time that was found.
        config = changed(config, evaluation={"drift": True})
    verdict = adapter(Verdict).validate_json((folder / "verdict.json").read_bytes())
    with np.load(folder / "predictions.npz") as archive:
        arrays = dict(archive)
    columns = folder / "columns.parquet"
    side = pd.read_parquet(columns) if columns.exists() else pd.DataFrame()
    classes = pd.Series(index.classes).to_numpy()
    target = Target(index.target, str(config.task), arrays["target"], classes, index.positive)
    splits, stored = read_splits(index, arrays), index.ranking or index.own_metrics
    by_row = {name: arrays.get(name) for name in _BY_ROW}
    unregistered = stored.unregistered() if stored else ()
    scoring = Scoring(config, target, splits=splits, side=side, unregistered=unregistered, **by_row)
    candidates, refits = _candidates(index, arrays)
    scenarios = tuple(
        _scenario(each, arrays, f"scenario/{n}/") for n, each in enumerate(index.scenarios)
    )
    if metadata["format"] == 1 and verdict.saved != verdict.winner:
        # Format 1 gave the winner's figures, whichever model it saved.
        verdict = conclude(scoring, index.facts, candidates, refits, scenarios).verdict
    ranked, slices = partial(scoring.rank, candidates), None
    if stored and (index.ranking or scoring.metric in scoring.unregistered):
        ranked = partial(stored.restore, scoring, candidates, verdict, arrays)
        slices = stored.slices
    return Run(
        scoring=scoring,
        data=index.facts,
        candidates=candidates,
        ranked=ranked,
        refits=refits,
        scenarios=scenarios,
        leaderboard=index.leaderboard,
        verdict=verdict,
        model=Saved.in_folder(folder, trust),
        seconds=metadata["seconds"],
        cached_trials=metadata["cached_trials"],
        importance=index.importance,
        effects=index.effects,
        stored_slices=slices,
    )


class _NoAliases(Composer):
    def return_alias(self, node: Any) -> Any:
        raise ValueError(f"{_AS_RUN} has an alias, and a run writes none")


def _stored_config(file: Path) -> Config:
    """Without the limits on a typed file, since a run lists every column and every setting."""
    yaml = YAML(typ="safe", pure=True)
    yaml.Composer = _NoAliases
    return from_mapping(yaml.load(file)).config


def _candidates(
    index: _Index, arrays: Arrays
) -> tuple[tuple[Candidate[Predictions], ...], dict[SettingKey, Refit]]:
    candidates, refits = [], {}
    for c, stored in enumerate(index.candidates):
        settings = tuple(
            convert(each, Predictions, output=read_output(arrays, f"{c}/{s}/folds/"))
            for s, each in enumerate(stored.settings)
        )
        candidates.append(made := convert(stored, Candidate, settings=settings))
        for s, setting in enumerate(stored.settings):
            if setting.refit:
                refits[made.label, s] = Refit(read_output(arrays, f"{c}/{s}/test/"), *setting.refit)
    return tuple(candidates), refits


def _scenario(stored: _Scenario, arrays: Arrays, prefix: str) -> Scenario:
    refits = {
        key: Refit(read_output(arrays, f"{prefix}{m}/")) for m, key in enumerate(stored.fitted)
    }
    return Scenario(stored.kind, stored.columns, read_splits(stored.splits, arrays, prefix), refits)
